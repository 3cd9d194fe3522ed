"""A profile is cut, rewritten, replaced or deleted while `report` or a viewer has it open."""

import itertools
import json
import os
from pathlib import Path

import pytest
from answers import empty_cache
from api_client import Timeline, get, send
from background import in_background
from built_traces import tiny_profile
from stepping import run_stepped
from waiting import wait_until
from xspace_writer import MS, Space


def profile(name):
    """Names of one length give files of one size, in which all lies at the same place."""
    space = Space()
    for index in range(20):
        space.thread("tf_XLAEigen/1").add(name, index * MS, MS, hlo_op=name, hlo_module=name)
    return space.encode()


OLD, NEW = profile("old"), profile("new")


def put_old(file):
    file.write_bytes(OLD)
    # Long enough ago for any file system's clock to show the next write.
    os.utime(file, (1e9, 1e9))


def replace(file):
    file.with_suffix(".draft").write_bytes(NEW)
    file.with_suffix(".draft").replace(file)


CHANGES = {
    "cut": lambda file: os.truncate(file, len(OLD) // 2),
    "rewritten": lambda file: file.write_bytes(NEW),
    "replaced": replace,
    "deleted": Path.unlink,
}


@pytest.mark.parametrize("change", CHANGES)
def test_report_at_each_read(fleetprof, tmp_path, change):
    file = tmp_path / "h.xplane.pb"
    (tmp_path / "other.xplane.pb").write_bytes(profile("own"))
    report = ["report", tmp_path, "--table=hlo_ops", "--json"]

    def fresh_answer(status=0):
        empty_cache()
        return fleetprof(*report, status=status).stdout

    put_old(file)
    before = fresh_answer()
    CHANGES[change](file)
    status_after = 3 if change == "cut" else 0
    after = fresh_answer(status_after)
    assert "old" in before
    assert "old" not in after

    for step in itertools.count():
        put_old(file)
        empty_cache()
        reads = itertools.count()

        def on_call(call, reads=reads, step=step):
            if call.name == "pread64" and call.file() == str(file) and next(reads) == step:
                CHANGES[change](file)

        done = run_stepped(report, on_call)
        if next(reads) <= step:
            break
        if change in ("replaced", "deleted"):
            assert (done.returncode, done.stdout) == (0, before)
        else:
            assert done.returncode == 3
            assert "h.xplane.pb: " in done.stderr
            assert "own" in done.stdout
            assert "old" not in done.stdout
        assert fleetprof(*report, status=status_after).stdout == after
    assert step >= 3


@pytest.mark.parametrize("change", CHANGES)
def test_a_viewer_never_mixes_two_versions(serve, tmp_path, change):
    file = tmp_path / "h.xplane.pb"
    put_old(file)
    (tmp_path / "other.xplane.pb").write_bytes(profile("own"))
    old = Timeline(serve(tmp_path))
    place = old.find("old")
    event = old.about(place)

    CHANGES[change](file)
    target = f"/api/timeline/event?session={old.session}&version={old.layout['version']}"
    reply = send(old.url, "GET", f"{target}&track={place['track']}&at={place['at']}")
    # An open file that was replaced or deleted keeps its bytes, until the next listing.
    is_intact = change in ("replaced", "deleted")
    assert reply.status == 409 or (is_intact and json.loads(reply.body) == event)

    sql = "SELECT DISTINCT arg(id, 'hlo_op') AS op FROM events ORDER BY 1"
    answer = get(old.url, "query", session=old.session, sql=sql, refresh=1)
    is_there = change in ("rewritten", "replaced")
    assert [row["op"] for row in answer["rows"]] == ["new"] * is_there + ["own"]
    assert len(answer["problems"]) == (change == "cut")


@pytest.mark.parametrize("route", ["query", "export"])
def test_a_session_deleted_since_the_last_listing_is_not_the_servers_fault(serve, bucket, route):
    bucket.put("s/h.xplane.pb", OLD)
    url = serve(bucket.url)
    get(url, "sessions")
    bucket.delete("s/h.xplane.pb")
    assert send(url, "GET", f"/api/{route}?session=s&sql=SELECT+*+FROM+events").status in (404, 409)


def test_a_viewer_lets_go_of_deleted_files(tmp_path):
    """Their space on the disk comes back only then."""
    with in_background("serve", tmp_path, "--port=0") as viewer:
        url = viewer.stdout.readline().strip()
        counts = itertools.count(1)

        def held():
            links = map(os.path.realpath, Path(f"/proc/{viewer.pid}/fd").iterdir())
            return [link for link in links if "first.xplane.pb" in link]

        def is_free_though_never_idle():
            (tmp_path / "next.draft").write_bytes(tiny_profile(next(counts)))
            (tmp_path / "next.draft").replace(tmp_path / "next.xplane.pb")
            Timeline(url)
            return not held()

        (tmp_path / "first.xplane.pb").write_bytes(OLD)
        Timeline(url)
        assert held()
        (tmp_path / "first.xplane.pb").unlink()
        wait_until(is_free_though_never_idle)
