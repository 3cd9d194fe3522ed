"""`fleetprof query` and /api/query."""

import csv
import http.client
import io
import json
import time
from urllib.parse import urlencode, urlsplit

import pytest
from api_client import get
from built_traces import write_steps
from samples import BUILT, SHARED
from xspace_writer import Space, Unsigned

from tools.paths import ROOT

NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.fixture
def logs(tmp_path):
    write_steps(tmp_path / "run" / "worker0.xplane.pb")
    return tmp_path


@pytest.mark.parametrize("name", [*SHARED, *BUILT, "fresh-jax"])
def test_events_are_those_of_the_report(report_of, query, sample, name):
    report = report_of(sample(name))
    rows = query(sample(name), "SELECT host, count(*) AS n FROM events GROUP BY host")
    assert {row["host"]: row["n"] for row in rows} == {
        host["name"]: host["events"] for host in report["hosts"]
    }


def test_events_add_up_to_the_tables(query, sample):
    rows = query(
        sample("nvidia-tf-bert"),
        """SELECT k.count, k.total_us, count(*) AS events, sum(duration_us) AS events_us
           FROM (SELECT name, sum(count) AS count, sum(total_us) AS total_us
                 FROM kernels GROUP BY name) k
           JOIN events e ON e.long_name = k.name AND e.device IS NOT NULL GROUP BY k.name""",
    )
    assert len(rows) > 10
    for row in rows:
        assert (row["events"], row["events_us"]) == (row["count"], pytest.approx(row["total_us"]))


def test_every_table_has_the_rows_that_report_gives(fleetprof, query, table, sample):
    path = sample("built-tpu-training")
    for listed in json.loads(fleetprof("report", path, "--table", "--json").stdout):
        assert query(path, f"SELECT * FROM {listed['name']}") == table(path, listed["name"])


@pytest.mark.parametrize("name", ["tpu-inference", "nvidia-tf-bert", "built-tpu-training"])
def test_a_table_by_itself_is_the_one_made_with_all_others(table, serve, sample, name):
    """By itself, a table may spare the work on most of each host's summary."""
    url = serve(sample(name))
    (session,) = (each["name"] for each in get(url, "sessions"))
    for listed in get(url, "tables", session=session):
        with_others = get(url, "table", session=session, name=listed["name"])["rows"]
        assert table(sample(name), listed["name"]) == with_others, listed["name"]


def test_a_table_takes_its_program_and_op_as_arguments(query, table, sample):
    path = sample("tpu-inference")
    op = table(path, "neighbours")[-1]
    flags = "--program", op["program_id"], "--op", op["op"], "--depth", "1"
    rows = query(path, f"SELECT * FROM neighbours('{op['program_id']}', '{op['op']}', 1)")
    assert rows == table(path, "neighbours", *flags) != table(path, "neighbours")


def test_a_long_result_is_one_document(fleetprof, query, logs):
    sql = NUMBERS + "SELECT i, '}' AS \"a\nb\" FROM n LIMIT 20001"
    assert [row["i"] for row in query(logs, sql)] == list(range(1, 20002))
    lines = list(csv.reader(io.StringIO(fleetprof("query", logs, "-", "--csv", input=sql).stdout)))
    assert lines == [["i", "a\nb"], *([str(i), "}"] for i in range(1, 20002))]
    assert query(logs, "SELECT 1 WHERE 0") == []


def test_text_is_exact_aligned_and_harmless(fleetprof, logs):
    sql = "SELECT 1234.5 AS t_ms, char(27) AS x UNION ALL SELECT 0.125, NULL"
    lines = fleetprof("query", logs, sql).stdout.splitlines()
    assert lines == ["    t_ms  x", r"1234.500  \x1b", "   0.125  -"]


def test_exit_statuses(fleetprof, logs):
    assert "events has id" in fleetprof("query", logs, "SELECT dur FROM events", status=2).stderr
    assert "only read" in fleetprof("query", logs, "DELETE FROM events", status=2).stderr
    assert "kernels has no rows" in fleetprof("query", logs, "SELECT * FROM kernels").stderr
    fleetprof("query", logs, "SELECT 1", "--session", "other", status=1)
    (logs / "run" / "worker1.xplane.pb").write_bytes(b"")
    for name in "events", "steps":
        sql = f"SELECT DISTINCT host FROM {name}"
        partial = fleetprof("query", logs, sql, status=3)
        assert "worker0" in partial.stdout
        assert "worker1.xplane.pb" in partial.stderr
        fleetprof("query", logs / "run" / "worker1.xplane.pb", sql, status=1)


def test_memory_is_limited(fleetprof, logs):
    wide = ", ".join(f"zeroblob(2e8) || {i}" for i in range(8))
    assert "memory" in fleetprof("query", logs, f"SELECT {wide}", status=1).stderr


def test_large_integers_keep_their_digits(query, serve, tmp_path):
    space = Space()
    space.thread("t").add("e", 0, 1, a=2**63 - 1, b=Unsigned(2**64 - 1), c=7)
    space.write(tmp_path / "run" / "a.xplane.pb")
    sql = "SELECT value FROM arguments"
    assert [row["value"] for row in query(tmp_path, sql)] == [2**63 - 1, str(2**64 - 1), 7]
    rows = get(serve(tmp_path), "query", session="run", sql=sql)["rows"]
    assert [row["value"] for row in rows] == [str(2**63 - 1), str(2**64 - 1), 7]


def test_the_route_states_its_limits(query, serve, logs):
    url = serve(logs, "--query-time-limit", "300ms")
    reply = get(url, "query", session="run", sql="SELECT * FROM events")
    assert (reply["rows"], reply["cut"]) == (query(logs, "SELECT * FROM events"), False)
    reply = get(url, "query", session="run", sql=NUMBERS + "SELECT i FROM n", limit=3)
    assert (len(reply["rows"]), reply["cut"]) == (3, True)
    stopped = get(url, "query", 422, session="run", sql=NUMBERS + "SELECT max(i) FROM n")
    assert "time limit of 300 ms" in stopped["error"]["message"]
    get(url, "query", 400, session="run", sql="PRAGMA compile_options")
    get(url, "query", 400, session="run", sql="SELECT 1", limit=100_001)


def test_slow_queries_hold_up_nothing_else_and_end_with_their_clients(serve, logs):
    url = serve(logs, "--query-time-limit", "10m")

    def send(sql):
        connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=30)
        connection.request("GET", "/api/query?" + urlencode({"session": "run", "sql": sql}))
        return connection

    def status_of_another():
        time.sleep(0.05)
        connection = send("SELECT 1")
        status = connection.getresponse().status
        connection.close()
        return status

    slow = [send(NUMBERS + "SELECT max(i) FROM n") for _ in range(5)]
    assert any(status_of_another() == 429 for _ in range(200))
    assert get(url, "report", session="run")["events"] == 10
    for connection in slow:
        connection.close()
    assert any(status_of_another() == 200 for _ in range(200))


def test_the_docs_explain_every_column(query, logs):
    docs = (ROOT / "docs" / "sql.md").read_text()
    for row in query(logs, "SELECT * FROM columns WHERE table_name IN ('events', 'arguments')"):
        assert f"| `{row['name']}` | {row['meaning']} |" in docs
