"""Has clients browse a viewer on a folder, and one on a bucket, while their sessions change.

It fails on a 5xx, on an answer that is wrong or older than docs/buckets.md allows, and on a viewer
whose memory, descriptors or threads grow.
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from tools.emulators import FAKE_GCS, running_fake_gcs
from tools.soak.client import Client, Tally
from tools.soak.logs import Bucket, ChangingLogs, Folder, Place
from tools.viewer import resident_mb, running_viewer, status_of

SECONDS_BETWEEN_CHANGES = 0.5
SHORTEST_RUN_TO_SHOW_GROWTH = 120
NOISE = {"memory (MB)": 4, "descriptors": 16, "threads": 4}
"""By how much each may rise, beyond a tenth, from the run's second quarter to its last."""


@dataclass
class Outcome:
    lines: list[str]
    faults: list[str]


def usage_of(pid: int) -> dict[str, float]:
    return {
        "memory (MB)": resident_mb(pid),
        "descriptors": len(list(Path(f"/proc/{pid}/fd").iterdir())),
        "threads": status_of(pid, "Threads"),
    }


def judge_answers(tallies: list[Tally]) -> Outcome:
    statuses = sum((tally.statuses for tally in tallies), Counter[int]())
    if statuses[200] < 2:
        return Outcome([], ["next to nothing was answered", *tallies[0].faults])
    shares = statistics.quantiles((s for tally in tallies for s in tally.seconds), n=100)
    by_status = ", ".join(f"{count:,} of {status}" for status, count in sorted(statuses.items()))
    lines = [
        f"replies: {by_status}",
        f"time to reply: median {shares[49] * 1e3:.1f} ms, 99% within {shares[98] * 1e3:.0f} ms",
        f"facts checked: {sum(tally.checks for tally in tallies):,}; the oldest had been untrue "
        f"for {max(tally.oldest for tally in tallies):.2f} s",
    ]
    return Outcome(lines, [fault for tally in tallies for fault in tally.faults])


def judge_growth(samples: list[dict[str, float]]) -> Outcome:
    outcome = Outcome([], [])
    size = len(samples) // 4
    for name, noise in NOISE.items():
        values = [sample[name] for sample in samples]
        quarters = [statistics.median(values[i * size : (i + 1) * size]) for i in range(4)]
        medians = ", ".join(f"{each:.0f}" for each in quarters)
        outcome.lines.append(f"{name}, by quarter: {medians}; at most {max(values):.0f}")
        if quarters[3] > quarters[1] * 1.1 + noise:
            outcome.faults.append(f"{name} grew from {quarters[1]:.0f} to {quarters[3]:.0f}")
    return outcome


def soak(place: Place, environment: dict[str, str], options: argparse.Namespace) -> Outcome:
    logs = ChangingLogs(place, random.Random(options.seed))
    stop = threading.Event()
    samples = []
    with running_viewer(place.url, environment=environment) as viewer:
        seeds = range(options.seed * options.clients, (options.seed + 1) * options.clients)
        clients = [Client(viewer.port, logs.history, options.freshness, s, stop) for s in seeds]
        with ThreadPoolExecutor(len(clients)) as pool:
            try:
                for client in clients:
                    pool.submit(client.browse)
                end = time.monotonic() + options.seconds
                while time.monotonic() < end:
                    time.sleep(SECONDS_BETWEEN_CHANGES)
                    logs.change()
                    samples.append(usage_of(viewer.pid))
            finally:
                stop.set()

    outcome = judge_answers([client.tally for client in clients])
    changes = ", ".join(f"{count} {what}" for what, count in logs.changes.items())
    outcome.lines.insert(0, f"sessions: {changes}")
    if options.seconds >= SHORTEST_RUN_TO_SHOW_GROWTH:
        growth = judge_growth(samples)
        return Outcome(outcome.lines + growth.lines, outcome.faults + growth.faults)
    outcome.lines.append(f"growth: not judged in under {SHORTEST_RUN_TO_SHOW_GROWTH} s")
    return outcome


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tools.soak", description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--clients", type=int, default=32, help="of each viewer")
    parser.add_argument("--freshness", type=float, default=3, help="an answer's greatest age in s")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if not FAKE_GCS.exists():
        sys.exit("fake-gcs-server is not installed: `make soak` builds it where there is Go")

    print(f"{options.clients} clients on each of two viewers for {options.seconds:g} s", flush=True)
    with tempfile.TemporaryDirectory(prefix="fleetprof-soak-") as home, running_fake_gcs() as gcs:
        # The viewers share a cache that is small enough to fill, and see no real credentials.
        environment = {"HOME": home, "STORAGE_EMULATOR_HOST": gcs, "NO_GCE_CHECK": "true"}
        environment |= {"FLEETPROF_CACHE_GB": "0.01", "PATH": os.defpath}
        places: dict[str, Place] = {"folder": Folder(Path(home, "logs")), "bucket": Bucket(gcs)}
        with ThreadPoolExecutor() as pool:
            outcomes = list(pool.map(lambda p: soak(p, environment, options), places.values()))

    for name, outcome in zip(places, outcomes, strict=True):
        print(f"\n{name}: {f'{len(outcome.faults):,} FAULTS' if outcome.faults else 'passed'}")
        for line in outcome.lines + outcome.faults[:10] + outcome.faults[10:][-3:]:
            print(f"  {line}")
    return 1 if any(outcome.faults for outcome in outcomes) else 0


if __name__ == "__main__":
    sys.exit(main())
