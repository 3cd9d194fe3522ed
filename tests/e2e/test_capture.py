"""Captures of real training jobs. JAX sends its traces; TensorFlow writes them itself."""

import json
import os
import re
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from capturing import (
    addresses,
    event_names_in_xprof,
    files_under,
    finish,
    open_window,
    statuses,
    task_environment,
)

from tools.jobs import free_ports, running_job

SECOND_NS = 10**9


@pytest.fixture(scope="module", params=["jax", "tensorflow"])
def framework(request):
    return request.param


@pytest.fixture(scope="module")
def workers(framework):
    program = {"jax": "jax_train", "tensorflow": "tensorflow_alone"}[framework]
    with running_job(program, [0.02, 0.02]) as started:
        yield started


def test_stores_a_file_for_each_process_that_xprof_reads(fleetprof, xprof, workers, tmp_path):
    done = fleetprof("capture", "-l", "my logs", "-n", *addresses(workers), "-d1s", cwd=tmp_path)

    (session,) = (tmp_path / "my logs/plugins/profile").iterdir()
    assert re.fullmatch(r"session_\d{4}(_\d\d){5}", session.name)
    assert files_under(tmp_path) == [session / f"{w.host_name}.xplane.pb" for w in workers]
    assert [path.name for path in (tmp_path / "my logs").iterdir()] == ["plugins"]
    *host_lines, last_line = done.stdout.splitlines()
    assert [line.split()[:2] for line in host_lines] == [[w.host_name, "stored"] for w in workers]
    assert last_line == f"Stored 2 hosts in {session}"
    assert not any(list(worker.folder.iterdir()) for worker in workers)
    assert "load_batch" in event_names_in_xprof(xprof, files_under(session)[0])


def test_windows_overlap_and_follow_the_delay(fleetprof, workers, tmp_path):
    launched = time.time_ns()
    fleetprof("capture", "-l", tmp_path, "-n", ",".join(addresses(workers)), "-d1000", "--delay=1s")

    windows = [task_environment(path) for path in files_under(tmp_path)]
    starts = [window["profile_start_time"] for window in windows]
    assert min(starts) >= launched + SECOND_NS
    assert max(starts) < min(window["profile_stop_time"] for window in windows)


def test_one_process_is_named_by_its_host_alone(fleetprof, workers, tmp_path):
    flags = ["-n", "localhost", "LOCALHOST", "-p", workers[0].profiler_port, "--session-id=first"]
    result = json.loads(fleetprof("capture", "-l", tmp_path, *flags, "-d500", "--json").stdout)

    stored = tmp_path / "plugins/profile/first/localhost.xplane.pb"
    assert (result["session"], result["location"]) == ("first", str(stored.parent))
    assert [(host["file"], host["bytes"]) for host in result["hosts"]] == [
        (str(stored), stored.stat().st_size)
    ]

    before = stored.read_bytes()
    again = fleetprof("capture", "-l", tmp_path, *flags, status=1)
    assert "already holds a capture" in again.stderr
    assert stored.read_bytes() == before


def test_simultaneous_captures_into_one_directory_lose_nothing(fleetprof, workers, tmp_path):
    def capture(worker):
        return fleetprof("capture", "-l", tmp_path, "-n", worker.address, "-d500")

    with ThreadPoolExecutor() as pool:
        list(pool.map(capture, workers))
    assert len({path.parent for path in files_under(tmp_path)}) == 2


def test_failed_hosts_are_explained_and_the_others_kept(fleetprof, workers, tmp_path):
    (closed,) = free_ports(1)
    hosts = tmp_path / "hosts.txt"
    listed = f"# hosts\r\n{workers[0].address} slots=1\r\n127.0.0.1:{closed}"
    hosts.write_bytes(listed.encode("utf-16"))
    proxied = os.environ | {"http_proxy": f"http://127.0.0.1:{closed}", "no_proxy": ""}
    logs = tmp_path / "logs"
    done = fleetprof("capture", "-l", logs, "--hosts-file", hosts, "-d500", status=3, env=proxied)

    assert f"127.0.0.1:{closed}: refused" in done.stderr
    assert "start_server" in done.stderr
    assert "Stored 1 of 2 hosts" in done.stdout
    assert [path.name for path in files_under(logs)] == [f"{workers[0].host_name}.xplane.pb"]


@pytest.mark.parametrize(("stop", "duration"), [(signal.SIGINT, "0"), (signal.SIGTERM, "1h")])
def test_a_signal_ends_the_window_and_keeps_the_data(workers, tmp_path, stop, duration):
    with open_window("-l", tmp_path, "-n", *addresses(workers), "-d", duration) as capture:
        time.sleep(1)
        capture.send_signal(stop)
        assert finish(capture, status=0) == ["stored", "stored"]
    assert all(b"load_batch" in path.read_bytes() for path in files_under(tmp_path))


def test_a_host_that_is_being_captured_is_busy(fleetprof, workers, tmp_path):
    with open_window("-l", tmp_path, "-n", workers[0].address, "-d0") as first:
        second = fleetprof(
            "capture", "-l", tmp_path, "-n", *addresses(workers), "-d500", "--json", status=3
        )
        assert statuses(second.stdout) == ["busy", "stored"]
        first.send_signal(signal.SIGINT)
        assert finish(first, status=0) == ["stored"]


def test_tracer_levels_reach_the_workload(fleetprof, workers, tmp_path):
    flags = ["--host-tracer-level=0", "--retries=0", "--json"]
    done = fleetprof("capture", "-l", tmp_path, "-n", workers[0].address, "-d300", *flags, status=1)
    assert statuses(done.stdout) == ["empty trace"]


def test_without_a_shared_disk(fleetprof, framework, workers, tmp_path):
    """This path leads each process to a folder of its own, as a path does on two machines."""
    worker = workers[0]
    command = ["capture", "-l", "/proc/self/cwd/logs", "-n", worker.address, "-d500", "--json"]
    if framework == "jax":
        assert statuses(fleetprof(*command, cwd=tmp_path).stdout) == ["stored"]
        return

    (host,) = json.loads(fleetprof(*command, cwd=tmp_path, status=1).stdout)["hosts"]
    (left,) = files_under(worker.folder)
    assert host["status"] == "left on the host"
    assert str(Path("/proc/self/cwd") / left.relative_to(worker.folder)) in host["message"]
    assert files_under(tmp_path) == []

    shutil.rmtree(worker.folder / "logs")
    (worker.folder / "logs").touch()
    assert statuses(fleetprof(*command, cwd=tmp_path, status=1).stdout) == ["cannot write"]
    (worker.folder / "logs").unlink()
