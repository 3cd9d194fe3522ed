"""A cold report on PyTorch's traces, beside Holistic Trace Analysis (HTA)."""

import gzip
import json
from pathlib import Path
from typing import Any

from tools.bench.measure import Check, Run, evict_from_page_cache, measure, median_seconds
from tools.bench.visitor import empty_cache
from tools.paths import FLEETPROF, ROOT, venv_python

FOUR_RANKS = ROOT.parent / "shared" / "traces" / "ddp-4rank-rocm-split"
LARGE_SESSION_BYTES = 2e9
LEAST_SPEED_UP = 30

# It prints the seconds that it takes once Python and pandas have started.
HTA = """
import sys, time
from hta.trace_analysis import TraceAnalysis
started = time.perf_counter()
analysis = TraceAnalysis(trace_dir=sys.argv[1])
analysis.get_temporal_breakdown(visualize=False)
analysis.get_comm_comp_overlap(visualize=False)
print(time.perf_counter() - started)
"""

REPEAT_MICROSECONDS = 200_000
"""The capture is shorter than this, so each repeat begins that much later."""


def shifted(event: dict[str, Any], repeat: int, steps: int) -> dict[str, Any]:
    """The event as it would be in a later repeat of the capture's steps."""
    later = event | {"ts": round(event["ts"] + repeat * REPEAT_MICROSECONDS, 3)}
    if event["name"].startswith("ProfilerStep#"):
        later["name"] = f"ProfilerStep#{int(event['name'].partition('#')[2]) + repeat * steps}"
    if "id" in event:
        later["id"] += repeat * 100_000
    if arguments := event.get("args"):
        counted = arguments.keys() & {"correlation", "External id", "Sequence number", "Ev Idx"}
        later["args"] = arguments | {key: arguments[key] + repeat * 100_000 for key in counted}
    return later


def write_repeated(source: Path, target: Path, size: float) -> None:
    """Repeats a rank's steps until its JSON has that many bytes."""
    text = gzip.decompress(source.read_bytes())
    trace = json.loads(text)
    events = trace.pop("traceEvents")
    steps = len({event["name"] for event in events if event["name"].startswith("ProfilerStep#")})
    with gzip.open(target, "wt", compresslevel=6) as file:
        file.write(json.dumps(trace)[:-1] + ', "traceEvents": [')
        for repeat in range(round(size / len(text))):
            later = [shifted(event, repeat, steps) for event in events]
            file.write((", " if repeat else "") + json.dumps(later)[1:-1])
        file.write("]}")


def unpacked_mb(file: Path) -> float:
    with gzip.open(file) as opened:
        return opened.seek(0, 2) / 1e6


def cold_report(scratch: Path, folder: Path) -> Run:
    for file in folder.iterdir():
        evict_from_page_cache(file)
    return measure([FLEETPROF, "report", folder, "--json"], empty_cache(scratch))


def compare(name: str, scratch: Path, folder: Path, trials: int) -> list[Check]:
    size = sum(unpacked_mb(file) for file in folder.iterdir())
    ours = [cold_report(scratch, folder) for _ in range(3 * trials)]
    seconds, peak = median_seconds(ours), max(run.peak_mb for run in ours)
    most = size / 5 + 100
    checks = [
        Check(f"Memory on {name}", f"{peak:,.0f} MB", f"at most {most:,.0f} MB", peak <= most)
    ]
    print(f"  {name}, {size:,.0f} MB of JSON: {seconds:.3f} s and {peak:,.0f} MB", flush=True)
    if not venv_python("hta").exists():
        return [*checks, Check(f"Report on {name}", "HTA is not installed", "", met=False)]
    theirs = [measure([venv_python("hta"), "-c", HTA, folder]) for _ in range(trials)]
    analysing = sorted(float(run.output.split()[-1]) for run in theirs)[trials // 2]
    print(f"    HTA: {analysing:.1f} s, and {median_seconds(theirs):.1f} s with its start")
    ratio = analysing / seconds
    target = f"at least {LEAST_SPEED_UP} times"
    return [
        Check(f"Report on {name}", f"{ratio:.0f} times HTA", target, ratio >= LEAST_SPEED_UP),
        *checks,
    ]


def run(scratch: Path) -> list[Check]:
    if not FOUR_RANKS.is_dir():
        print("  Left out: ../shared/traces is absent.")
        return []
    checks = compare("four ranks", scratch, FOUR_RANKS, trials=3)
    large = scratch / "large"
    large.mkdir()
    ranks = sorted(FOUR_RANKS.iterdir())
    for rank in ranks:
        write_repeated(rank, large / rank.name, LARGE_SESSION_BYTES / len(ranks))
    return checks + compare("a 2 GB session", scratch, large, trials=1)
