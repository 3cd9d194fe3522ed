"""Runs commands under a stopwatch, and holds results to their targets."""

import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from tools.jobs import WORKER_ENVIRONMENT


@dataclass(frozen=True)
class Run:
    seconds: float
    peak_mb: float
    output: str


@dataclass(frozen=True)
class Check:
    name: str
    measured: str
    target: str
    met: bool


def measure(command: Sequence[str | Path], environment: dict[str, str] | None = None) -> Run:
    """GNU time reports the memory, since a forked child would inherit this process's peak."""
    with tempfile.NamedTemporaryFile("r") as usage:
        started = time.perf_counter()
        done = subprocess.run(
            ["/usr/bin/time", "--format=%M", f"--output={usage.name}", *command],
            env=os.environ | WORKER_ENVIRONMENT | (environment or {}),
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - started
        if done.returncode != 0:
            raise RuntimeError(
                f"{command[0]} exited with {done.returncode}:\n{done.stderr[-2000:]}"
            )
        return Run(seconds, int(usage.read()) * 1024 / 1e6, done.stdout)


def median_seconds(runs: Sequence[Run]) -> float:
    return statistics.median(run.seconds for run in runs)


def evict_from_page_cache(file: Path) -> None:
    with file.open("rb") as opened:
        os.fsync(opened.fileno())
        os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
