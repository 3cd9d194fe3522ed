"""Captures through `fleetprof run` while a rank, the job's own profiler or `run` itself fails."""

import os
import signal
import time

import pytest
from background import ended, in_background
from capturing import open_window
from running import listener_of, problems_of, traces_in, under_run
from waiting import wait_until

from tools.paths import venv_python
from tools.torchrun import TorchJob, machine_flags

pytestmark = pytest.mark.pytorch

JOB = TorchJob("ddp", ranks=2, slow_rank=1, loader_seconds=0.1)

# Ranks with no collectives. Each does what the file named after it says, until the file changes.
OBEDIENT_JOB = """
import contextlib, os, pathlib, sys, time, torch
from tools.workers.options import READY, exit_with_parent

exit_with_parent()
file = pathlib.Path(sys.argv[1], os.environ["RANK"])
while (order := file.read_text()) != "end":
    if order == "vanish":
        os._exit(0)
    with torch.profiler.profile() if order == "profile" else contextlib.nullcontext():
        print(READY, order, flush=True)
        while file.read_text() == order:
            if order != "rest":
                torch.ones(8).sum()
            time.sleep(0.01)
"""


def capture_flags(machine, logs, duration="500ms"):
    return ["-l", logs, "-n", machine.address, "-d", duration]


def capture(fleetprof, machine, logs, *flags, status=0):
    done = fleetprof("capture", *capture_flags(machine, logs), "--json", *flags, status=status)
    return problems_of(done.stdout)


@pytest.fixture
def obedient(request, tmp_path):
    """Two ranks at work, and a function that gives some of them an order."""

    def order(text, *ranks):
        for rank in ranks:
            (tmp_path / "next").write_text(text)
            (tmp_path / "next").rename(tmp_path / str(rank))

    def order_and_wait(text, *ranks):
        before = machine.launch.ready_ranks()
        order(text, *ranks)
        if text not in ("end", "vanish"):
            machine.wait_for_ranks(before + len(ranks))

    order("work", 0, 1)
    (tmp_path / "job.py").write_text(OBEDIENT_JOB)
    torchrun = [venv_python("pytorch"), "-m", "torch.distributed.run", "--nproc-per-node=2"]
    torchrun += getattr(request, "param", [])
    with under_run([*torchrun, *machine_flags(1)[0], tmp_path / "job.py", tmp_path]) as machine:
        machine.wait_for_ranks(2)
        yield machine, order_and_wait


@pytest.mark.extended
def test_the_jobs_own_profiler_comes_first(fleetprof, obedient, tmp_path):
    machine, order = obedient
    order("profile", 1)
    done = fleetprof("capture", *capture_flags(machine, tmp_path / "before"), status=3)
    assert "  1 of 2 ranks  INCOMPLETE\n" in done.stdout
    assert "incomplete: rank1: a profiler was already running in the process\n" in done.stderr
    assert list(traces_in(tmp_path / "before")) == ["rank0"]

    order("work", 1)
    with open_window(*capture_flags(machine, tmp_path / "during", "3s")) as window:
        order("profile", 0)
        order("work", 0)
        status, problems = problems_of(ended(window, 3)[0])
    assert (status, list(problems)) == ("incomplete", ["rank0"])
    assert "when the job starts its own profiler" in problems["rank0"]

    assert capture(fleetprof, machine, tmp_path / "after") == ("stored", {})
    order("end", 0, 1)
    assert machine.launch.process.wait() == 0


@pytest.mark.extended
def test_ranks_that_deliver_nothing_are_named(fleetprof, obedient, tmp_path):
    machine, order = obedient
    logs = tmp_path / "logs"
    idle = "nothing ran in the process during the window: it was idle, or hung"
    order("rest", 0, 1)
    assert capture(fleetprof, machine, logs, "--retries=0", status=1) == (
        "empty trace",
        {"rank0": idle, "rank1": idle},
    )

    order("work", 0)
    stopped = machine.rank(1)
    os.kill(stopped, signal.SIGSTOP)
    try:
        assert capture(fleetprof, machine, logs, status=3) == (
            "incomplete",
            {"rank1": "the process does not respond: it may be stopped"},
        )
    finally:
        os.kill(stopped, signal.SIGCONT)
    assert list(traces_in(logs)) == ["rank0"]

    with open_window(*capture_flags(machine, logs, "2s")) as window:
        order("vanish", 1)
        assert problems_of(ended(window, 3)[0]) == (
            "incomplete",
            {"rank1": "the process ended before it wrote its trace"},
        )
    assert capture(fleetprof, machine, logs, status=3) == (
        "incomplete",
        {"rank1": "the process has ended, or has yet to import PyTorch"},
    )


@pytest.mark.extended
def test_a_job_that_ends_in_the_window_is_not_held_up_and_its_crash_is_explained(
    obedient, tmp_path
):
    machine, order = obedient
    with open_window(*capture_flags(machine, tmp_path / "logs", "1m")) as window:
        order("end", 0, 1)
        status, problems = problems_of(ended(window, 1)[0])
    assert status == "error"
    assert set(problems.values()) == {"the process ended before it wrote its trace"}
    # The crash is PyTorch's own, in a destructor. If a release mends it, docs/run.md must follow.
    assert machine.launch.process.wait(30) == 1
    assert "SIGSEGV" in machine.launch.output().partition("fleetprof: warning")[0]
    assert "fleetprof: warning: a rank ended during a capture" in machine.launch.output()


@pytest.mark.extended
@pytest.mark.parametrize("obedient", [["--max-restarts=1"]], indirect=True)
def test_ranks_that_torchrun_restarts_are_captured(fleetprof, obedient, tmp_path):
    machine, _ = obedient
    os.kill(machine.rank(1), signal.SIGKILL)
    machine.wait_for_ranks(4)
    assert capture(fleetprof, machine, tmp_path / "logs") == ("stored", {})
    pids = [
        {event["pid"] for event in trace["traceEvents"] if event.get("cat") == "cpu_op"}
        for trace in traces_in(tmp_path / "logs").values()
    ]
    assert pids == [{machine.rank(0)}, {machine.rank(1)}]


@pytest.mark.extended
def test_the_job_outlives_the_listener_and_run_itself(fleetprof, tmp_path):
    with under_run(JOB.command()) as machine:
        machine.wait_for_ranks(2)
        run, folder, rank = machine.launch.process, machine.folder(), machine.rank(0)

        with in_background("capture", *capture_flags(machine, tmp_path), "--json") as lost:
            wait_until(machine.is_tracing, "a rank warms up")
            os.kill(listener_of(run), signal.SIGKILL)
            assert problems_of(ended(lost, 1)[0]) == ("died mid-capture", {})
        wait_until(lambda: "has been started again" in machine.launch.output())

        # Replies to the polls that queue meanwhile would leave the ranks seconds behind for good.
        os.kill(listener_of(run), signal.SIGSTOP)
        time.sleep(4)
        os.kill(listener_of(run), signal.SIGCONT)

        run.kill()
        run.wait()
        assert capture(fleetprof, machine, tmp_path) == ("stored", {})
        assert rank in {event["pid"] for event in traces_in(tmp_path)["rank0"]["traceEvents"]}
    wait_until(lambda: not folder.exists(), "the listener removes the folder")
