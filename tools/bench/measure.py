"""Runs commands under a stopwatch, and holds results to their targets."""

import os
import resource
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
    cpu_seconds: float


@dataclass(frozen=True)
class Check:
    name: str
    measured: str
    target: str
    met: bool
    strain: float = 0
    """How much of its allowance it uses, where that is a number. Above 1 is a miss."""


def at_most(name: str, value: float, limit: float, unit: str, digits: int = 1) -> Check:
    measured, target = f"{value:,.{digits}f} {unit}", f"at most {limit:,.{digits}f}"
    return Check(name, measured, target, value <= limit, value / limit)


def at_least(name: str, value: float, limit: float, unit: str, digits: int = 1) -> Check:
    measured, target = f"{value:,.{digits}f} {unit}", f"at least {limit:,.{digits}f}"
    return Check(name, measured, target, value >= limit, limit / value)


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(
    command: Sequence[str | Path],
    environment: dict[str, str] | None = None,
    keep_output: bool = True,
) -> Run:
    """GNU time reports the memory, since a forked child would inherit this process's peak."""
    with tempfile.NamedTemporaryFile("r") as usage:
        started, cpu_before = time.perf_counter(), children_cpu_seconds()
        done = subprocess.run(
            ["/usr/bin/time", "--format=%M", f"--output={usage.name}", *command],
            env=os.environ | WORKER_ENVIRONMENT | (environment or {}),
            stdout=subprocess.PIPE if keep_output else subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            text=True,
            check=False,
        )
        seconds = time.perf_counter() - started
        if done.returncode != 0:
            raise RuntimeError(
                f"{command[0]} exited with {done.returncode}:\n{done.stderr[-2000:]}"
            )
        peak_mb = int(usage.read()) * 1024 / 1e6
        return Run(seconds, peak_mb, done.stdout or "", children_cpu_seconds() - cpu_before)


def median_seconds(runs: Sequence[Run]) -> float:
    return statistics.median(run.seconds for run in runs)


def evict_from_page_cache(file: Path) -> None:
    with file.open("rb") as opened:
        os.fsync(opened.fileno())
        os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
