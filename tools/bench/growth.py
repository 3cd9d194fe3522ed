"""How a cold report's time grows with hosts, groups, devices, steps, ops and the cache."""

import json
import os
import shutil
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from pathlib import Path

from tools.bench.measure import Check, Run, at_most, measure
from tools.bench.mesh_job import SHARDS, SLOW_HOST, WRITERS, write_job, write_one_host
from tools.bench.visitor import empty_cache
from tools.paths import CMAKE_BUILD, FLEETPROF

MOST_GROWTH = 12
TRIALS = 3
HOSTS = (100, 1000, 10_000)
LISTING_MS = 30

Writer = Callable[[Path, int], None]


def in_one_group(framework: str, folder: Path, hosts: int) -> None:
    write_job(folder, framework, hosts, shards=hosts)


def in_groups_of_four(framework: str, folder: Path, hosts: int) -> None:
    write_job(folder, framework, hosts, SHARDS)


def with_steps(framework: str, folder: Path, steps: int) -> None:
    write_job(folder, framework, hosts=8, shards=SHARDS, steps=steps)


SERIES: dict[str, tuple[Writer, tuple[int, ...]]] = {
    **{f"hosts, {f}, one group": (partial(in_one_group, f), HOSTS) for f in WRITERS},
    **{f"hosts, {f}, groups of four": (partial(in_groups_of_four, f), HOSTS) for f in WRITERS},
    **{f"steps, {f}": (partial(with_steps, f), (100, 1000, 10_000)) for f in WRITERS},
    "devices": (lambda folder, n: write_one_host(folder, 1000, n), (400, 4000, 40_000)),
    "ops": (lambda folder, n: write_one_host(folder, n // 2, 256), (1000, 10_000, 100_000)),
}


def report(folder: Path, environment: dict[str, str]) -> Run:
    return measure([FLEETPROF, "report", folder, "--json"], environment)


def tenfold(name: str, sizes: tuple[int, ...], seconds: list[float]) -> Iterator[Check]:
    times = ", ".join(f"{n:,}: {each:.3f} s" for n, each in zip(sizes, seconds, strict=True))
    print(f"  {name:36}{times}", flush=True)
    for size, (small, large) in zip(sizes[1:], pairwise(seconds), strict=True):
        yield at_most(f"10x the {name}, to {size:,}", large / small, MOST_GROWTH, "times the CPU")


def grow(name: str, scratch: Path) -> Iterator[Check]:
    write, sizes = SERIES[name]
    seconds = []
    for size in sizes:
        write(folder := scratch / "job", size)
        runs = [report(folder, empty_cache(scratch)) for _ in range(TRIALS)]
        seconds.append(statistics.median(run.cpu_seconds for run in runs))
        shutil.rmtree(folder)
        if name.startswith("hosts"):
            named = json.loads(runs[0].output)["findings"][0]["hosts"]
            if named != [f"rank{SLOW_HOST}"]:
                yield Check(f"{size:,} {name}", f"blames {named[:2]}", "the slow host", False)
    yield from tenfold(name, sizes, seconds)


def with_a_full_cache(scratch: Path) -> Iterator[Check]:
    """As many hosts as the cache has entries, so that each new summary pushes an old one out."""
    sizes, entry_bytes = (400, 4000), 1000
    seconds = []
    for size in sizes:
        write_job(folder := scratch / "job", "XLA", size, SHARDS)
        runs = []
        for _ in range(TRIALS):
            cache = empty_cache(scratch)
            report(folder, cache)
            (entries,) = Path(cache["XDG_CACHE_HOME"]).glob("*/objects-*")
            for entry in list(entries.iterdir()):
                entry.unlink()
            for number in range(10 * size):
                (old := entries / f"{number:064x}").write_bytes(bytes(entry_bytes))
                os.utime(old, (0, 0))
            runs.append(report(folder, cache | {"FLEETPROF_CACHE_GB": f"{size * entry_bytes}e-8"}))
        seconds.append(statistics.median(run.cpu_seconds for run in runs))
        shutil.rmtree(folder)
    yield from tenfold("hosts and cache entries", sizes, seconds)


def slow_mount(folder: Path, listing_ms: int) -> dict[str, str]:
    """The environment in which each listing under `folder` takes that long."""
    shim = CMAKE_BUILD / "tools" / "libslow_mount.so"
    return {"LD_PRELOAD": str(shim), "SLOW_MOUNT": str(folder), "SLOW_MOUNT_MS": str(listing_ms)}


def on_a_slow_mount(scratch: Path) -> Check:
    checkpoints = 500
    for step in range(checkpoints):
        (scratch / "mount" / "checkpoints" / str(step)).mkdir(parents=True)
    write_job(scratch / "mount" / "run", "XLA", hosts=8, shards=SHARDS)
    run = report(
        scratch / "mount", empty_cache(scratch) | slow_mount(scratch / "mount", LISTING_MS)
    )
    print(f"  {checkpoints} folders at {LISTING_MS} ms a listing: {run.seconds:.2f} s")
    waits = run.seconds * 1000 / LISTING_MS
    return at_most(f"A slow mount with {checkpoints} folders", waits, checkpoints / 20, "listings")


def run(scratch: Path) -> list[Check]:
    checks = [check for name in SERIES for check in grow(name, scratch)]
    return [*checks, *with_a_full_cache(scratch), on_a_slow_mount(scratch)]
