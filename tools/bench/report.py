"""A cold report of a real JAX trace, beside XProf's cold overview."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

from tools.bench.measure import Check, Run, evict_from_page_cache, measure, median_seconds
from tools.bench.traces import capture_scan
from tools.paths import FLEETPROF, venv_python

LEAST_MB = 60
ROUNDS = 3

# XProf is timed from inside, so that starting Python and importing are not held against it.
XPROF_OVERVIEW = """
import json, sys, time
from xprof.convert import raw_to_tool_data
started = time.perf_counter()
data, _ = raw_to_tool_data.xspace_to_tool_data([sys.argv[1]], "overview_page", {})
seconds = time.perf_counter() - started
step_ms = float(json.loads(data)[1]["p"]["steptime_ms_average"])
print(json.dumps({"seconds": seconds, "step_ms": step_ms}))
"""


def cold_copy(trace: Path, folder: Path) -> Path:
    """In a folder of its own, because XProf keeps its caches beside its input."""
    folder.mkdir()
    copy = Path(shutil.copy(trace, folder))
    evict_from_page_cache(copy)
    return copy


def run(scratch: Path) -> list[Check]:
    trace = capture_scan(scratch, LEAST_MB)
    ours: list[Run] = []
    theirs: list[Run] = []
    for index in range(ROUNDS):
        copy = cold_copy(trace, scratch / f"fleetprof{index}")
        ours.append(measure([FLEETPROF, "report", copy, "--json"]))
        copy = cold_copy(trace, scratch / f"xprof{index}")
        whole = measure([venv_python("xprof"), "-c", XPROF_OVERVIEW, copy])
        overview = json.loads(whole.output.splitlines()[-1])
        theirs.append(replace(whole, seconds=overview["seconds"]))

    report = json.loads(ours[0].output)
    file_mb = trace.stat().st_size / 1e6
    print(f"A trace of {file_mb:.1f} MB and {report['events']:,} events, {ROUNDS} cold runs each:")
    for name, runs in (("fleetprof report", ours), ("XProf overview", theirs)):
        peak_mb = max(each.peak_mb for each in runs)
        print(f"  {name:17}{median_seconds(runs):8.3f} s{peak_mb:8.0f} MB")

    ratio = median_seconds(theirs) / median_seconds(ours)
    peak_mb = max(each.peak_mb for each in ours)
    step_ms = report["steps"]["mean_ms"]
    # XProf rounds to a tenth of a millisecond.
    agree = abs(step_ms - overview["step_ms"]) <= 0.05 + 0.001 * step_ms
    return [
        Check("Cold report against XProf", f"{ratio:.1f} times faster", "at least 20", ratio >= 20),
        Check(
            "Peak memory",
            f"{peak_mb:.0f} MB",
            f"at most {file_mb + 100:.0f} MB",
            peak_mb <= file_mb + 100,
        ),
        Check("Mean step", f"{step_ms:.2f} ms", f"XProf's {overview['step_ms']} ms", agree),
    ]
