"""`collect` on JSON traces, packed profiles and archives."""

import json
import signal

import pytest
from background import ended, in_background, wait_for_line
from built_traces import timed_profile
from capturing import hosts_by_session
from packing import archive, packed
from places import Folder
from rank_traces import capture, named, put_all
from waiting import wait_until

HANDLER = "log/box_{pid}.{time}.pt.trace.json.gz"
WHOLE = {
    **capture("titan/iteration_10/rank{rank}_trace.json", [0]),
    **capture("any/control.json.zst", [0]),
    **capture(HANDLER, [0]),
    "jax/a.xplane.pb.gz": packed(".gz", timed_profile(0, 1, events=99)),
    "old.tar": archive(".tar", capture("rank{rank}.json", [0])),
}


@pytest.fixture
def source(tmp_path):
    return Folder(tmp_path / "source")


def test_traces_are_shipped_and_other_json_and_archives_stay(fleetprof, source, place):
    others = {"config.json": b"{}", "rank0_metrics.json": json.dumps({"loss": [1] * 99}).encode()}
    put_all(source, WHOLE, others, {"weights.zip": archive(".zip", {"w": b"1"})})
    fleetprof("collect", source.url, "-l", place.url)
    assert {key: place.get(key) for key in place.keys()} == WHOLE  # noqa: SIM118
    assert len(hosts_by_session(fleetprof, place.url)) == len(WHOLE)


def test_a_file_is_shipped_once_it_is_whole(source, folder):
    put_all(source, {key: content[: len(content) // 2] for key, content in WHOLE.items()})
    with in_background("collect", source.url, "-l", folder.url, "--follow") as process:
        wait_for_line(process, "Shipping from")
        # This one waits longer than any of the others would.
        source.put("plugins/profile/s/late.bin", b"late")
        wait_until(folder.keys)
        assert folder.keys() == ["plugins/profile/s/late.bin"]
        put_all(source, WHOLE)
        wait_until(lambda: set(WHOLE) < set(folder.keys()))
        process.send_signal(signal.SIGTERM)
        ended(process, 0)
    assert len(folder.keys()) == len(WHOLE) + 1
    assert {key: folder.get(key) for key in WHOLE} == WHOLE


def test_a_trace_that_stays_cut_is_set_aside_and_still_counts_as_its_rank(
    fleetprof, report_of, source, folder
):
    files = capture("rank{rank}.json.gz", [0, 1])
    put_all(source, files, {"rank1.json.gz": files["rank1.json.gz"][:-200]})
    fleetprof("collect", source.url, "-l", folder.url, status=3)
    assert "rank1.json.gz.incomplete" in folder.keys()  # noqa: SIM118
    report = report_of(folder.url)
    assert [host["name"] for host in report["hosts"]] == named([0, 1])
    assert "cut off" in report["problems"][0]["message"]

    put_all(source, files)
    fleetprof("collect", source.url, "-l", folder.url)
    report = report_of(folder.url)
    assert [host["name"] for host in report["hosts"]] == named([0, 1])
    assert [each["message"] for each in report["problems"]] == [
        "not read: it is a copy of rank1.json.gz"
    ]


@pytest.mark.parametrize("pattern", [HANDLER, "iteration_%/rank{rank}_trace.json"])
def test_a_session_id_keeps_captures_apart(fleetprof, tmp_path, place, pattern):
    workers = [Folder(tmp_path / f"node{rank}") for rank in (0, 1)]
    # They follow each other closely, and rank 1 missed the first.
    for number, ranks in enumerate([[0], [0, 1], [0, 1]]):
        for rank in ranks:
            own = pattern.replace("%", str(8 + number))
            put_all(workers[rank], capture(own, [rank], number * 0.06, world_size=2, seconds=0.05))
    for _ in range(2):
        for worker in workers:
            fleetprof("collect", worker.url, "-l", place.url, "--session-id", "job")
        assert hosts_by_session(fleetprof, place.url) == {
            "job": named([0]),
            "job_2": named([0, 1]),
            "job_3": named([0, 1]),
        }
