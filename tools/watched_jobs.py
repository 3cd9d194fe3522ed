"""Real jobs for `fleetprof watch`, with faults that are switched on and off while they run."""

import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tools.jobs import START_TIMEOUT_SECONDS, free_ports, running_job
from tools.paths import FLEETPROF
from tools.torchrun import TorchJob, launched
from tools.workers.faults import CONTROL, STEP_LOG

RANKS = 2


@dataclass(frozen=True)
class WatchedJob:
    addresses: list[str]
    hosts: list[str]
    """Each rank's name in a report."""
    control: Path

    def plant(self, kind: str, seconds: float = 1, rank: int | None = None) -> None:
        (self.control / (kind if rank is None else f"{kind}.{rank}")).write_text(str(seconds))

    def heal(self) -> None:
        for file in self.control.iterdir():
            if file.name != STEP_LOG:
                file.unlink()

    def step_ends(self) -> list[float]:
        """Unix times, by the job's own clock."""
        return [float(line) for line in (self.control / STEP_LOG).read_text().split("\n")[:-1]]

    def wait_for_a_pause(self, seconds: float) -> None:
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while time.time() - self.step_ends()[-1] < seconds:
            if time.monotonic() > deadline:
                raise RuntimeError("The job never paused.")
            time.sleep(0.02)


@contextmanager
def watched_jax(
    input_seconds: float, environment: Mapping[str, str] | None = None
) -> Iterator[WatchedJob]:
    with (
        tempfile.TemporaryDirectory(prefix="fleetprof-control-") as control,
        running_job(
            "jax_watched", [input_seconds] * RANKS, {CONTROL: control, **(environment or {})}
        ) as workers,
    ):
        addresses = [worker.address for worker in workers]
        yield WatchedJob(addresses, [worker.host_name for worker in workers], Path(control))


@contextmanager
def watched_pytorch(input_seconds: float) -> Iterator[WatchedJob]:
    address = f"127.0.0.1:{free_ports(1)[0]}"
    job = TorchJob("watched", ranks=RANKS, loader_seconds=input_seconds)
    with (
        tempfile.TemporaryDirectory(prefix="fleetprof-control-") as control,
        launched(
            [FLEETPROF, "run", "--listen", address, "--", *job.command()], {CONTROL: control}
        ) as launch,
    ):
        watched = WatchedJob([address], [f"rank{rank}" for rank in range(RANKS)], Path(control))
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while launch.ready_ranks() < RANKS:
            if time.monotonic() > deadline:
                raise RuntimeError(f"The job did not start:\n{launch.output()[-3000:]}")
            time.sleep(0.1)
        try:
            yield watched
        finally:
            watched.heal()


@contextmanager
def running_watcher(logs: Path, addresses: Sequence[str], flags: Sequence[str]) -> Iterator[Path]:
    """Yields the file that takes its lines of JSON."""
    output = logs.with_name(f"{logs.name}.out")
    command: list[str | Path] = [FLEETPROF, "watch", "--json", "-l", logs, *flags, "-n", *addresses]
    with (
        output.open("w") as lines,
        subprocess.Popen(command, stdout=lines, stderr=subprocess.DEVNULL) as watcher,
    ):
        try:
            yield output
        finally:
            watcher.terminate()
    if watcher.returncode != 0:
        raise RuntimeError(f"The watcher ended with status {watcher.returncode}.")
