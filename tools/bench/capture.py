"""How closely the windows of real workers start together."""

import json
from pathlib import Path

from tools.bench.measure import Check, measure
from tools.jobs import running_job
from tools.paths import FLEETPROF

WORKERS = 3
CAPTURES = 5


def run(scratch: Path) -> list[Check]:
    spreads_ms = []
    with running_job("jax_train", [0.005] * WORKERS) as workers:
        for attempt in range(CAPTURES):
            logs = scratch / str(attempt)
            addresses = [worker.address for worker in workers]
            measure([FLEETPROF, "capture", "-l", logs, "-d", "500", "-n", *addresses])
            hosts = json.loads(measure([FLEETPROF, "report", logs, "--json"]).output)["hosts"]
            starts = [int(host["start_unix_ns"]) for host in hosts]
            spreads_ms.append((max(starts) - min(starts)) / 1e6)
    print(f"Spread of {WORKERS} start times:", ", ".join(f"{ms:.2f} ms" for ms in spreads_ms))
    worst = max(spreads_ms)
    return [Check("Start times, widest spread", f"{worst:.2f} ms", "at most 10 ms", worst <= 10)]
