"""A thousand hosts with replies of 10 MB, of which one in twenty fails and one is late."""

import json
import os
import time
from collections import Counter
from pathlib import Path

from tools.bench.measure import Check, measure
from tools.paths import FLEETPROF
from tools.tracer_hosts import host_name, running_failing_fleet

HOSTS = 1000
REPLY_BYTES = 10_000_000
WINDOW_SECONDS = 2
TIMEOUT_SECONDS = 10


def run(scratch: Path) -> list[Check]:
    logs, usage = scratch / "logs", scratch / "usage"
    command: list[str | Path] = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={usage}"]
    command += [FLEETPROF, "capture", "-l", logs]
    command += [f"--duration={WINDOW_SECONDS}s", f"--timeout={TIMEOUT_SECONDS}s"]
    with running_failing_fleet(HOSTS, REPLY_BYTES) as fleet:
        began = time.time()
        _, outcome = fleet.capture(command)
        ended = time.time()
    peak_mb = int(usage.read_text()) * 1024 / 1e6
    expected = fleet.expected_statuses()
    wrong = Counter(h["status"] for h in outcome["hosts"] if h["status"] != expected[h["address"]])
    right = HOSTS - wrong.total()
    if wrong:
        print("Unexpected outcomes:", dict(wrong))
    files = sorted(logs.rglob("*.xplane.pb"))

    whole = measure([FLEETPROF, "report", logs, "--json"])
    report = json.loads(whole.output)
    starts = [int(host["start_unix_ns"]) / 1e9 for host in report["hosts"]]
    spread_ms = (max(starts) - min(starts)) * 1000
    named = [straggler["host"] for straggler in report["stragglers"]]
    # Hung hosts are waited for until the timeout, and good ones until they are stored.
    last_stored = max(file.stat().st_mtime for file in files)
    overrun = ended - max(min(starts) + WINDOW_SECONDS + TIMEOUT_SECONDS, last_stored)

    tenth = scratch / "tenth"
    tenth.mkdir()
    for file in files[::10]:
        os.link(file, tenth / file.name)
    tenth_seconds = measure([FLEETPROF, "report", tenth, "--json"]).seconds

    gigabytes = sum(file.stat().st_size for file in files) / 1e9
    print(f"The window opened after {min(starts) - began:.2f} s.")
    print(f"{len(files)} files, {gigabytes:.1f} GB, were stored after {last_stored - began:.1f} s.")
    print(f"The report took {whole.seconds:.2f} s and {whole.peak_mb:.0f} MB.")
    print(f"That of a tenth of the hosts took {tenth_seconds:.2f} s.")
    planted = [host_name(fleet.straggler)]
    return [
        Check("Hosts with the right outcome", str(right), str(HOSTS), right == HOSTS),
        Check(
            "Spread of their start times", f"{spread_ms:.1f} ms", "at most 50 ms", spread_ms <= 50
        ),
        Check("The client's peak memory", f"{peak_mb:.0f} MB", "under 500 MB", peak_mb < 500),
        Check("The command ends late by", f"{overrun:.2f} s", "at most 1 s", overrun <= 1),
        Check("Stragglers named", ", ".join(named) or "none", planted[0], named == planted),
    ]
