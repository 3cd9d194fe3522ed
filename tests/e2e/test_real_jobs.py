"""Planted delays in real jobs are recovered, with their host and cause."""

import json

import pytest
from capturing import event_names_in_xprof
from samples import capture_job

FAST, SLOW = 0.002, 0.082
PLANTED_MS = 1000 * (SLOW - FAST)


@pytest.mark.parametrize(
    ("program", "input_seconds", "collective"),
    [
        ("jax_train", [FAST, SLOW, FAST], "all-reduce"),
        ("jax_pipelined", [FAST, SLOW], "psum"),
        ("tensorflow_train", [SLOW, FAST], "CollectiveReduceV2"),
    ],
)
def test_planted_delay_is_recovered(fleetprof, xprof, tmp_path, program, input_seconds, collective):
    workers, session = capture_job(tmp_path, program, input_seconds, "-d", "3s")
    report = json.loads(fleetprof("report", session, "--json").stdout)
    slow_host = workers[input_seconds.index(SLOW)].host_name

    assert report["problems"] == []
    assert report["steps"]["count"] >= 5
    assert not report["steps"]["inferred"]
    (straggler,) = report["stragglers"]
    assert (straggler["host"], straggler["cause"]) == (slow_host, "load_batch")
    # The workers share few cores, so the fast ones lose some of their lead to each other.
    assert straggler["lost_ms"] == pytest.approx(PLANTED_MS, rel=0.35)
    assert report["finding"].startswith(slow_host)
    assert report["top_ops"][0]["name"].startswith(collective)
    assert report["top_ops"][0]["kind"] == "collective"

    assert [host["name"] for host in report["hosts"]] == [each.host_name for each in workers]
    for host in report["hosts"]:
        waited_ms = 0 if host["name"] == slow_host else PLANTED_MS
        assert host["collective_wait_ms"] == pytest.approx(waited_ms, abs=0.35 * PLANTED_MS)
        assert host["collective_ms"] >= host["collective_wait_ms"]
        assert abs(host["clock_offset_ms"]) < 20, "they share one machine's clock"

    stored = session / f"{slow_host}.xplane.pb"
    assert any(name.startswith(collective) for name in event_names_in_xprof(xprof, stored))


def test_the_demo_names_its_slow_worker(demo):
    assert f"{demo.slow_host} holds the job up" in demo.output
    assert "load_batch takes" in demo.output
    assert len(list(demo.log_directory.glob("plugins/profile/session_*/*.xplane.pb"))) == 3
