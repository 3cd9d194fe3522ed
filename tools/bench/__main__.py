"""Runs the benchmarks, lists the worst first, and fails if one misses its target."""

import argparse
import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from tools.bench import (
    buckets,
    capture,
    commands,
    fleet,
    frames,
    growth,
    interfaces,
    memory,
    peers,
    pytorch,
    serving,
    sizing,
    start_up,
    timeline,
    tracer,
    watch,
)
from tools.bench.measure import Check
from tools.bench.workloads import WORKLOADS
from tools.paths import BUILD

BENCHMARKS: dict[str, Callable[[Path], list[Check]]] = {
    "start-up": start_up.run,
    "capture": capture.run,
    "peers": peers.run,
    "commands": commands.run,
    "interfaces": interfaces.run,
    "pytorch": pytorch.run,
    "python": frames.run,
    "growth": growth.run,
    "buckets": buckets.run,
    "memory": memory.run,
    "serving": serving.run,
    "sizing": sizing.run,
    "timeline": timeline.run,
    "tracer": tracer.run,
    "fleet": fleet.run,
    "watch-cost": watch.run_cost,
    "watch-fleet": watch.run_fleet,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=BENCHMARKS, nargs="+", default=list(BENCHMARKS))
    parser.add_argument("--events", type=int, default=timeline.EVENTS, help="of the timeline")
    parser.add_argument("--workloads", choices=WORKLOADS | interfaces.SESSIONS, nargs="+")
    options = parser.parse_args()

    def chosen(names: Iterable[str]) -> list[str]:
        return [name for name in names if name in (options.workloads or names)]

    benchmarks = BENCHMARKS | {
        "peers": partial(peers.run, workloads=chosen(WORKLOADS)),
        "commands": partial(commands.run, names=chosen(commands.WORKLOADS)),
        "interfaces": partial(interfaces.run, sessions=chosen(interfaces.SESSIONS)),
        "timeline": partial(timeline.run, events=options.events),
    }
    checks: list[Check] = []
    for name in options.only:
        print(f"\n== {name}", flush=True)
        # Under build/, since a temporary folder may be in memory and so never cold.
        with tempfile.TemporaryDirectory(prefix="bench-", dir=BUILD) as folder:
            # Nothing goes to the user's own cache, where it would push real entries out.
            os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
            scratch = Path(folder, "scratch")
            scratch.mkdir()
            checks += benchmarks[name](scratch)

    print()
    for check in sorted(checks, key=lambda check: (check.met, -check.strain)):
        verdict = "met" if check.met else "MISSED"
        print(f"{check.name:72} {check.measured:24}{check.target:24}{verdict}")
    return 0 if all(check.met for check in checks) else 1


if __name__ == "__main__":
    sys.exit(main())
