"""Real traces."""

import math
from pathlib import Path

from tools.bench.measure import measure
from tools.jobs import running_job
from tools.paths import FLEETPROF

USUAL_MB_PER_SECOND = 33


def capture_training(logs: Path) -> Path:
    """One host of a default capture of the demo's kind of job."""
    with running_job("jax_train", [0, 0]) as (worker, _):
        measure([FLEETPROF, "capture", "-l", logs, "-n", worker.address])
    return next(logs.rglob("*.xplane.pb"))


def capture_transformer(logs: Path, seconds: float, *flags: str) -> Path:
    with running_job("jax_transformer", [0]) as (worker,):
        window = f"--duration={seconds}s"
        measure([FLEETPROF, "capture", "-l", logs, window, "-n", worker.address, *flags])
    return next(logs.rglob("*.xplane.pb"))


def capture_scan(scratch: Path, least_mb: float) -> Path:
    """Captures the JAX scan for as long as it takes to pass `least_mb`."""
    with running_job("jax_scan", [0]) as (worker,):
        window_ms = 1000 * least_mb / USUAL_MB_PER_SECOND
        for attempt in range(6):
            logs = scratch / f"capture{attempt}"
            window = str(math.ceil(window_ms))
            measure([FLEETPROF, "capture", "-l", logs, "-d", window, "-n", worker.address])
            (trace,) = logs.rglob("*.xplane.pb")
            if trace.stat().st_size >= least_mb * 1e6:
                return trace
            window_ms *= min(1.2 * least_mb * 1e6 / trace.stat().st_size, 4)
    raise RuntimeError(f"no capture reached {least_mb} MB")
