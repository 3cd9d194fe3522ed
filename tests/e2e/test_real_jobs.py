"""Planted delays in real jobs are recovered, with their host and cause."""

import json
import subprocess
from pathlib import Path

import pytest
from capturing import addresses, event_names_in_xprof

from tools.jobs import running_job
from tools.paths import FLEETPROF

FAST, SLOW = 0.002, 0.082
PLANTED_MS = 1000 * (SLOW - FAST)


def capture_and_report(fleetprof, logs, program, input_seconds, tries=3):
    with running_job(program, input_seconds) as workers:
        command = [FLEETPROF, "capture", "-l", logs, "-d", "3s", "-n", *addresses(workers)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    # TensorFlow's own profiler sometimes crashes a multi-worker job; docs/capture.md has the cause.
    if program == "tensorflow_train" and "died mid-capture" in done.stdout and tries > 1:
        return capture_and_report(fleetprof, logs / "again", program, input_seconds, tries - 1)
    assert done.returncode == 0, done.stderr
    return workers, json.loads(fleetprof("report", logs, "--json").stdout)


@pytest.mark.parametrize(
    ("program", "input_seconds", "collective"),
    [
        ("jax_train", [FAST, SLOW, FAST], "all-reduce"),
        ("jax_pipelined", [FAST, SLOW], "psum"),
        ("tensorflow_train", [SLOW, FAST], "CollectiveReduceV2"),
    ],
)
def test_planted_delay_is_recovered(fleetprof, tmp_path, program, input_seconds, collective):
    workers, report = capture_and_report(fleetprof, tmp_path, program, input_seconds)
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

    stored = Path(report["location"]) / f"{slow_host}.xplane.pb"
    assert any(name.startswith(collective) for name in event_names_in_xprof(stored, tmp_path))


def test_the_demo_names_its_slow_worker(demo):
    assert f"{demo.slow_host} holds the job up" in demo.output
    assert "load_batch takes" in demo.output
    assert len(list(demo.log_directory.glob("plugins/profile/session_*/*.xplane.pb"))) == 3
