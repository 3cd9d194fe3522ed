"""How much memory a viewer needs for a session, which decides the machine that it can run on."""

from pathlib import Path

from tools.bench.large_session import write_session
from tools.bench.measure import Check
from tools.bench.visitor import empty_cache, visiting

EVENTS = [5_000_000, 50_000_000]
# The default limit on a machine with 4 GiB, such as an e2-medium.
LIMIT_BYTES = 3 << 30


def run(scratch: Path) -> list[Check]:
    logs = scratch / "logs"
    logs.mkdir()
    peak = 0.0
    for events in EVENTS:
        write_session(logs, events)
        stored = sum(file.stat().st_size for file in logs.iterdir()) / 1e6
        limit = f"--memory-limit={LIMIT_BYTES >> 30}Gi"
        with visiting(logs, empty_cache(scratch), limit) as visitor:
            visitor.browse()
            visitor.get("tables")
            peak = visitor.viewer_peak_mb()
        print(f"About {events:,} events in {stored:,.0f} MB: {peak:,.0f} MB of memory at most")
    most = LIMIT_BYTES / 1e6
    return [Check("A viewer on 4 GiB", f"{peak:,.0f} MB", f"at most {most:,.0f} MB", peak <= most)]
