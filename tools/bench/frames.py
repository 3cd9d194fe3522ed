"""Ten million events as a pandas frame, beside a cold report of the same files."""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tools.bench.large_session import write_session
from tools.bench.measure import Check, evict_from_page_cache, measure
from tools.bench.memory import DETAILS
from tools.bench.traces import capture_scan
from tools.bench.visitor import empty_cache
from tools.bench.workloads import repeat
from tools.paths import FLEETPROF, PYTHON

EVENTS = 10_000_000
MOST_REPORTS = 4
RUNS = 5


def write_jax(folder: Path) -> None:
    capture_scan(folder.parent, 370).rename(folder / "host.xplane.pb")


def write_repeated(profile: str, megabytes: int, folder: Path) -> None:
    repeat(profile, megabytes, folder / "host.xplane.pb")


WORKLOADS: dict[str, Callable[[Path], None]] = {
    "jax-cpu": write_jax,
    "tpu": partial(write_repeated, "tpu-inference", 310),
    "gpu": partial(write_repeated, "nvidia-tf-bert", 820),
    "four hosts": partial(write_session, events=EVENTS, details=DETAILS),
}


def time_frame(path: str) -> None:
    """Runs in a process of its own, which has pandas loaded already, as a notebook has."""
    import pandas  # noqa: F401

    import fleetprof

    started = time.perf_counter()
    frame = fleetprof.open(path).query("SELECT * FROM events").to_pandas()
    # The frame's memory is mapped, so reading one value of each page is part of the cost.
    for name in frame:
        frame[name].array[::256].copy()
    print(json.dumps([time.perf_counter() - started, len(frame)]))


def compare(name: str, folder: Path, scratch: Path) -> Check:
    def cold() -> dict[str, str]:
        for file in folder.iterdir():
            evict_from_page_cache(file)
        return empty_cache(scratch)

    package = {"PYTHONPATH": f"{PYTHON}:{PYTHON.parent}", "PATH": str(FLEETPROF.parent)}
    reports, frames = [], []
    for _ in range(RUNS):
        report = measure([FLEETPROF, "report", folder, "--json"], cold())
        timed = measure([sys.executable, "-m", __name__, folder], cold() | package)
        seconds, rows = json.loads(timed.output)
        if rows != json.loads(report.output)["events"]:
            raise RuntimeError(f"the frame of {name} has {rows} rows, unlike its report")
        reports.append(report.seconds)
        frames.append(seconds)
    report_seconds, frame_seconds = statistics.median(reports), statistics.median(frames)
    print(
        f"  {name:12}{rows:>11,} events: report {report_seconds:.2f} s, frame {frame_seconds:.2f} s"
    )
    ratio = frame_seconds / report_seconds
    target = f"at most {MOST_REPORTS}"
    return Check(f"Events to pandas, {name}", f"{ratio:.1f} reports", target, ratio <= MOST_REPORTS)


def run(scratch: Path) -> list[Check]:
    checks = []
    for name, write in WORKLOADS.items():
        (folder := scratch / name).mkdir()
        try:
            write(folder)
        except FileNotFoundError as absent:
            print(f"  {name} is left out: {absent}")
            continue
        checks.append(compare(name, folder, scratch))
    return checks


if __name__ == "__main__":
    time_frame(sys.argv[1])
