"""Pages, downloads and series of a table, against the command line."""

from urllib.parse import urlencode
from urllib.request import urlopen

import pytest
from api_client import get
from built_traces import write_allocations

EVENTS, SPIKE = 5000, 3210


@pytest.fixture
def ask(serve, tmp_path):
    write_allocations(tmp_path / "s" / "host.xplane.pb", EVENTS, SPIKE)
    url = serve(tmp_path)

    def ask_for(route="table", **parameters):
        return get(url, route, **({"session": "s", "name": "memory"} | parameters))

    ask_for.url = url
    return ask_for


def test_pages_are_parts_of_the_sorted_and_filtered_rows(ask, table, tmp_path):
    rows = table(tmp_path, "memory")
    assert ask()["rows"] == rows
    passing = [row for row in rows if row["used_bytes"] > 1400 and "op3" in row["op"]]
    passing.sort(key=lambda row: -row["used_bytes"])
    choice = {"sort": "-used_bytes", "filter": "used_bytes>1400 OP3"}
    page = ask(**choice, offset=7, limit=20)
    assert (page["total"], page["matching"], page["rows"]) == (EVENTS, len(passing), passing[7:27])
    assert ask(**choice, offset=2**32 - 1, limit=2**32 - 1)["rows"] == []

    write_allocations(tmp_path / "s" / "host.xplane.pb", 10, 0)
    assert ask(limit=0, refresh=1)["total"] == 10
    ask(version=page["version"], status=409)


@pytest.mark.parametrize("form", ["csv", "json"])
def test_a_download_is_what_the_command_prints(ask, fleetprof, tmp_path, form):
    query = urlencode({"session": "s", "name": "memory", "format": form})
    with urlopen(f"{ask.url}api/table/download?{query}") as reply:
        assert f"memory.{form}" in reply.headers["Content-Disposition"]
        lines = reply.read().decode().splitlines()
    printed = fleetprof("report", tmp_path, "--table", "memory", f"--{form}").stdout
    assert lines == printed.splitlines()
    assert len(lines) > EVENTS


def test_a_series_is_bounded_by_its_width_and_keeps_a_spike(ask):
    series = ask("table/series", x="start_ms", y="used_bytes", by="host,allocator", width=20)
    [points], [peak] = series["points"], series["peaks"]
    assert len(points) <= 4 * 20
    assert [SPIKE / 1000, 10**9] in points
    assert peak["op"] == f"=op{SPIKE}"

    ties = {"x": "start_ms", "y": "used_bytes", "width": 20, "filter": "used_bytes<2000"}
    assert ask("table/series", **ties)["peaks"][0]["op"] == "=op4999"
    assert ask("table/series", **ties, first_peak=1)["peaks"][0]["op"] == "=op499"


def test_mistakes_are_named(ask):
    series = {"route": "table/series", "x": "start_ms", "y": "used_bytes", "width": 9}
    for word, parameters in {
        "nope": {"sort": "-nope"},
        "limit": {"limit": -1},
        "not a tree": {"unfold": "all"},
        "toggle": {"toggle": "1,x"},
        "xml": {"route": "table/download", "format": "xml"},
        "width": series | {"width": 10**6},
        "rank": series | {"by": "rank"},
        "after": series | {"from": 2, "to": 1},
    }.items():
        assert word in ask(status=400, **parameters)["error"]["message"]


def test_the_definitions_need_no_session(ask):
    definitions = get(ask.url, "tables/definitions")
    assert [each["name"] for each in definitions] == [each["name"] for each in ask("tables")]
    trees = {"op_profile", "input_stages", "layers", "communication", "memory_use"}
    assert {each["name"] for each in definitions if each["tree"]} == trees
