"""What an annotation costs, beside the two clock reads that it cannot do without."""

import json
from pathlib import Path

from tools.bench.measure import Check, measure
from tools.paths import BUILD

PROGRAM = BUILD / "release" / "tools" / "tracer_costs"
FLAGS = [
    "--benchmark_format=json",
    "--benchmark_repetitions=9",
    "--benchmark_min_time=0.1",
    "--benchmark_enable_random_interleaving=true",
]


def run(_scratch: Path) -> list[Check]:
    results = json.loads(measure([PROGRAM, *FLAGS]).output)["benchmarks"]
    ns = {
        result["run_name"].partition("/")[0]: result["cpu_time"]
        for result in results
        if result.get("aggregate_name") == "median"
    }
    for name in sorted(ns):
        print(f"{name:28}{ns[name]:7.2f} ns")
    off = max(cost for name, cost in ns.items() if name.endswith("off"))
    above = ns["annotation, on"] - ns["two clock reads"]
    return [
        Check("Annotation, off, the dearest kind", f"{off:.2f} ns", "at most 2 ns", off <= 2),
        Check(
            "Annotation, on, less two clock reads", f"{above:.1f} ns", "at most 30 ns", above <= 30
        ),
    ]
