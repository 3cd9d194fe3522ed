"""How much memory a viewer needs for a session, which decides the machine that it can run on."""

import json
import re
from pathlib import Path
from urllib.parse import quote, urlencode

from tools.bench.large_session import HOSTS, write_session
from tools.bench.measure import Check
from tools.bench.serving import fetch, running_viewer

EVENTS = [5_000_000, 50_000_000]
# An e2-standard-2 has 8 GiB, of which the viewer's caches may take a quarter.
TARGET_MB = 6000


def peak_mb_with_all_views(logs: Path) -> float:
    with running_viewer(logs) as (port, pid):
        session = urlencode({"session": json.loads(fetch(port, "/api/sessions"))[0]["name"]})
        version = json.loads(fetch(port, f"/api/timeline/tracks?{session}"))["version"]
        routes = ["report?", "tables?", "timeline/search?search=n&"]
        routes += [f"timeline/derived?hosts={host}&" for host in range(HOSTS)]
        for route in routes:
            fetch(port, f"/api/{route}{session}&version={quote(version)}")
        status = Path(f"/proc/{pid}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+)", status)[0]) * 1024 / 1e6


def run(scratch: Path) -> list[Check]:
    peak = 0.0
    for events in EVENTS:
        write_session(scratch, events)
        stored = sum(file.stat().st_size for file in scratch.iterdir()) / 1e6
        peak = peak_mb_with_all_views(scratch)
        print(f"About {events:,} events in {stored:,.0f} MB: {peak:,.0f} MB of memory at most")
    name = "A viewer of the largest session"
    return [Check(name, f"{peak:,.0f} MB", f"under {TARGET_MB:,} MB", peak < TARGET_MB)]
