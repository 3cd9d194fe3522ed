"""Real torchrun jobs, captured through `fleetprof run`."""

import json
import re
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

import pytest
from api_client import post, watch_capture
from background import ended, in_background, wait_for_line
from capturing import files_under, finish, open_window, statuses, task_environment
from running import names_in, start_ms, traces_in, under_run
from waiting import wait_until

from tools.jobs import running_job
from tools.paths import venv_python
from tools.torchrun import TorchJob, machine_flags

pytestmark = pytest.mark.pytorch

# The delay leaves the cores idle for most of a step, as a job on GPUs does.
JOB = TorchJob("ddp", ranks=2, slow_rank=1, loader_seconds=0.1, loader_workers=1)
RANKS = ["rank0", "rank1"]

# Ranks that no variable numbers, each with a data loader whose worker imports PyTorch afresh.
SPAWNING_JOB = """
import sys, time, torch, torch.distributed as dist
from tools.workers.options import announce_when_warm, exit_with_parent

def train(rank):
    dist.init_process_group("gloo", init_method="file://" + sys.argv[1], rank=rank, world_size=2)
    data = torch.ones(10**6)
    for step, batch in enumerate(
        torch.utils.data.DataLoader(data, num_workers=1, multiprocessing_context="spawn")
    ):
        dist.all_reduce(batch)
        announce_when_warm(step)
        time.sleep(0.05)

if __name__ == "__main__":
    exit_with_parent()
    torch.multiprocessing.spawn(train, nprocs=2)
"""


@pytest.fixture(scope="module")
def machine():
    with under_run(JOB.command()) as running:
        running.wait_for_ranks(2)
        yield running
        assert "ERROR" not in running.launch.output()


def capture(fleetprof, logs, *addresses_and_flags, **options):
    return fleetprof("capture", "-l", logs, "-d", "1s", "-n", *addresses_and_flags, **options)


def assert_one_instant(traces, world_size):
    assert list(traces) == [f"rank{rank}" for rank in range(world_size)]
    for rank, trace in enumerate(traces.values()):
        assert trace["distributedInfo"] == {"rank": rank, "world_size": world_size}
        assert trace["host_name"] == socket.gethostname()
        assert list(trace).index("distributedInfo") < list(trace).index("traceEvents")
        assert {"gloo:all_reduce", "Optimizer.step#AdamW.step"} <= names_in(trace)
    starts = [start_ms(trace) for trace in traces.values()]
    print(f"The starts differ by {max(starts) - min(starts):.3f} ms")
    assert max(starts) - min(starts) < 10


@pytest.mark.alone
def test_each_rank_is_stored_and_all_start_at_one_instant(fleetprof, machine, tmp_path):
    done = capture(fleetprof, tmp_path, machine.address)
    assert re.match(r"127.0.0.1  stored  [\d.]+ kB  2 ranks\nStored 1 host in ", done.stdout)
    traces = traces_in(tmp_path)
    assert_one_instant(traces, 2)
    for rank, trace in enumerate(traces.values()):
        ops = [event for event in trace["traceEvents"] if event.get("cat") == "cpu_op"]
        assert {op["pid"] for op in ops} == {machine.rank(rank)}
        assert [32, 256] in [shape for op in ops for shape in op["args"].get("Input Dims", [])]
    assert not any(machine.folder().rglob("*.json*"))


@pytest.mark.extended
def test_captures_follow_each_other_at_once_with_other_options(fleetprof, machine, tmp_path):
    def kinds(*flags):
        logs = tmp_path / str(len(flags))
        done = capture(fleetprof, logs, machine.address, "--json", *flags)
        (host,) = json.loads(done.stdout)["hosts"]
        files = files_under(logs)
        assert host["ranks"] == [
            {"name": name, "file": str(file), "bytes": file.stat().st_size, "message": None}
            for name, file in zip(RANKS, files, strict=True)
        ]
        assert (host["file"], host["bytes"]) == (None, sum(file.stat().st_size for file in files))
        events = traces_in(logs)["rank1"]["traceEvents"]
        has_shapes = any("Input Dims" in event.get("args", {}) for event in events)
        return {event.get("cat") for event in events} | ({"shapes"} if has_shapes else set())

    optional = {"python_function", "shapes"}
    assert kinds("--python-tracer-level=1", "--device-tracer-level=0") >= optional | {"cpu_op"}
    assert kinds("--option=record_shapes=false") & optional == set()


@pytest.mark.jax
@pytest.mark.alone
@pytest.mark.extended
def test_it_shares_a_window_with_jax(fleetprof, machine, tmp_path):
    with running_job("jax_train", [0.1]) as (worker,):
        done = capture(fleetprof, tmp_path, machine.address, worker.address, "--json")
    host = json.loads(done.stdout)["hosts"][1]
    assert host["ranks"] is None
    profile = Path(host["file"])
    jax_start_ms = task_environment(profile)["profile_start_time"] // 10**6
    profile.unlink()
    assert [abs(start_ms(t) - jax_start_ms) < 10 for t in traces_in(tmp_path).values()] == [
        True
    ] * 2


def test_the_viewer_captures_it(machine, serve, tmp_path):
    url = serve(tmp_path)
    started = post(url, "capture", {"hosts": machine.address, "duration_ms": 500})
    (host,) = watch_capture(url, started)["hosts"]
    assert (host["status"], [rank["name"] for rank in host["ranks"]]) == ("stored", RANKS)
    assert list(traces_in(tmp_path)) == RANKS


@pytest.mark.extended
def test_a_second_capture_is_turned_away_and_ctrl_c_keeps_the_first(fleetprof, machine, tmp_path):
    with open_window("-l", tmp_path / "first", "-n", machine.address, "-d", "2s") as first:
        first.send_signal(signal.SIGINT)
        second = capture(fleetprof, tmp_path / "second", machine.address, "--json", status=1)
        assert statuses(second.stdout) == ["busy"]
        wait_for_line(first, "PyTorch cannot stop early")
        assert finish(first, 0) == ["stored"]
    assert list(traces_in(tmp_path / "first")) == RANKS


@pytest.mark.extended
def test_a_cancelled_capture_leaves_nothing_and_frees_the_job(fleetprof, machine, tmp_path):
    flags = ["-l", tmp_path, "-n", machine.address, "-d", "500ms", "--json"]
    with in_background("capture", *flags) as cancelled:
        wait_until(machine.is_tracing, "a rank warms up")
        cancelled.send_signal(signal.SIGINT)
        assert statuses(ended(cancelled, 1)[0]) == ["cancelled"]
    wait_until(lambda: not any((machine.folder() / "traces").iterdir()), "the window has passed")
    assert files_under(tmp_path) == []
    capture(fleetprof, tmp_path, machine.address)
    assert list(traces_in(tmp_path)) == RANKS


@pytest.mark.alone
@pytest.mark.extended
def test_two_machines_start_at_one_instant(fleetprof, report_of, tmp_path):
    with ExitStack() as stack:
        # As Slurm and Kubeflow do, each launcher is given a rank of its own.
        machines = [
            stack.enter_context(
                under_run(JOB.command(*flags), {"RANK": str(node), "WORLD_SIZE": "2"})
            )
            for node, flags in enumerate(machine_flags(2))
        ]
        for each in machines:
            each.wait_for_ranks(2)
        done = capture(fleetprof, tmp_path, *(each.address for each in machines))
        for each in machines:
            each.launch.process.stdin.close()
    assert done.stdout.count("  2 ranks\n") == 2
    assert_one_instant(traces_in(tmp_path), 4)
    report = report_of(tmp_path)
    assert [(host["name"], host["rank"]) for host in report["hosts"]] == [
        (f"rank{rank}", rank) for rank in range(4)
    ]
    assert report["problems"] == []
    assert report["steps"]["count"] > 0


@pytest.mark.extended
def test_ranks_that_no_variable_numbers_are_named_by_process(fleetprof, tmp_path):
    script = tmp_path / "train.py"
    script.write_text(SPAWNING_JOB)
    command = [venv_python("pytorch"), script, tmp_path / "store"]
    with under_run(command, {"SLURM_PROCID": "0", "SLURM_STEP_NUM_TASKS": "1"}) as machine:
        machine.wait_for_ranks(2)
        capture(fleetprof, tmp_path / "logs", machine.address)
    traces = traces_in(tmp_path / "logs")
    assert len(traces) == 2
    for name, trace in traces.items():
        (pid,) = {e["pid"] for e in trace["traceEvents"] if e["name"] == "gloo:all_reduce"}
        assert name == f"{socket.gethostname()}_{pid}"
        assert "distributedInfo" not in trace
