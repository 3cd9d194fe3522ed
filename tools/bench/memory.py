"""Sessions that are larger than memory, and opening a session again after a restart."""

import json
import os
import time
from collections.abc import Callable
from pathlib import Path

from tools.bench.large_session import write_session
from tools.bench.measure import Check, measure
from tools.bench.visitor import empty_cache, visiting
from tools.paths import FLEETPROF

LIMIT = ["--memory-limit", "2G"]
LIMIT_MB = 2000
SESSION_BYTES = 20e9
FILE_BYTES = 5 << 30
EVENTS = 15_000_000
# With this an event takes about 60 bytes, as in a real JAX trace.
DETAILS = "regs:32 static_shared:0 grid:128,1,1 block:256,1,1"


def folder_of_links(folder: Path, file: Path, count: int) -> Path:
    folder.mkdir()
    for host in range(count):
        os.link(file, folder / f"worker{host}.xplane.pb")
    return folder


def reopening(scratch: Path, host: Path) -> list[Check]:
    def report(*flags: str) -> Callable[[dict[str, str]], float]:
        return lambda cache: measure([FLEETPROF, "report", host, *flags], cache).seconds

    def picture(cache: dict[str, str]) -> float:
        started = time.perf_counter()
        with visiting(host, cache) as visitor:
            visitor.get("report")
            visitor.first_picture()
            return time.perf_counter() - started

    checks = []
    openings = {"summary": report(), "op table": report("--table", "hlo_ops"), "viewer": picture}
    for name, seconds in openings.items():
        cache = empty_cache(scratch)
        cold = seconds(cache)
        again = sorted(seconds(cache) for _ in range(3))[1]
        print(f"  {name:10}cold {cold:5.2f} s, again {1000 * again:4.0f} ms")
        most = max(0.2, cold / 10)
        target = f"at most {1000 * most:.0f} ms"
        checks.append(Check(f"The {name} again", f"{1000 * again:.0f} ms", target, again <= most))
    return checks


def within_limit(name: str, peak_mb: float, equal: bool) -> Check:
    measured = f"{peak_mb:,.0f} MB, {'equal' if equal else 'DIFFERENT'}"
    return Check(name, measured, f"{LIMIT_MB:,} MB, equal", equal and peak_mb <= LIMIT_MB)


def reporting(name: str, scratch: Path, path: Path) -> Check:
    free, limited = (
        measure([FLEETPROF, "report", path, "--json", *flags], empty_cache(scratch))
        for flags in ([], LIMIT)
    )
    print(
        f"  {name}, {json.loads(free.output)['events']:,} events: {free.seconds:.1f} s and"
        f" {free.peak_mb:,.0f} MB; under the limit {limited.seconds:.1f} s"
        f" and {limited.peak_mb:,.0f} MB"
    )
    return within_limit(f"Report of {name}", limited.peak_mb, limited.output == free.output)


def browsing(scratch: Path, session: Path) -> Check:
    seen = []
    for flags in ([], LIMIT):
        started = time.perf_counter()
        with visiting(session, empty_cache(scratch), *flags) as visitor:
            seen.append(visitor.browse())
            peak, seconds = visitor.viewer_peak_mb(), time.perf_counter() - started
        print(f"  Browsing {' '.join(flags) or 'with no flag'}: {seconds:.0f} s, {peak:,.0f} MB")
    return within_limit("Browsing it", peak, seen[0] == seen[1])


def one_large_file(scratch: Path, host: Path) -> Path:
    """The host with as many copies of its GPU as that takes."""
    large = scratch / "large.xplane.pb"
    content = host.read_bytes()
    # The GPU's plane comes first: a key, five bytes of length, and the plane.
    length = sum((byte & 0x7F) << 7 * place for place, byte in enumerate(content[1:6]))
    gpu = content[: 6 + length]
    with large.open("wb") as file:
        file.write(content)
        for copy in range(1, FILE_BYTES // len(gpu) + 1):
            file.write(gpu.replace(b"/device:GPU:0", b"/device:GPU:%x" % copy, 1))
    return large


def run(scratch: Path) -> list[Check]:
    write_session(scratch, EVENTS, DETAILS, hosts=1)
    host = scratch / "worker0.xplane.pb"
    print(f"  One host of {host.stat().st_size / 1e6:,.0f} MB")
    checks = reopening(scratch, host)

    large = one_large_file(scratch, host)
    checks.append(reporting(f"a file of {large.stat().st_size / 2**30:.1f} GiB", scratch, large))
    large.unlink()

    hosts = int(SESSION_BYTES // host.stat().st_size) + 1
    session = folder_of_links(scratch / "session", host, hosts)
    name = f"{hosts} hosts, {hosts * host.stat().st_size / 1e9:.1f} GB"
    return [*checks, reporting(name, scratch, session), browsing(scratch, session)]
