"""Every command, table, route, shape of SQL and Python call, beside a cold report."""

import math
import shutil
import statistics
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from tools.bench import pytorch
from tools.bench.calls import REPORT, all_calls, run_command
from tools.bench.measure import Check, at_most, measure, median_seconds
from tools.bench.mesh_job import SHARDS, write_job
from tools.bench.workloads import PROGRAMS, WORKLOADS, Workload, capture_model, repeat

ROWS_SHOWN = 12
UNNOTICED_SECONDS = 0.025
"""A quicker report counts as this long, since it is mostly the start of a process."""


def copy_ranks(folder: Path) -> None:
    shutil.copytree(pytorch.FOUR_RANKS, folder, copy_function=shutil.copyfile)
    folder.chmod(0o755)


def repeat_rank(folder: Path) -> None:
    source = min(pytorch.FOUR_RANKS.iterdir())
    folder.mkdir()
    pytorch.write_repeated(source, folder / source.name, 300e6)


SESSIONS: dict[str, Callable[[Path], object]] = {
    "tpu-small": Workload(partial(repeat, "tpu-inference", 1)).make,
    "tpu-300mb": Workload(partial(repeat, "tpu-inference", 300)).make,
    "gpu-200mb": Workload(partial(repeat, "nvidia-tf-bert", 200)).make,
    "transformer-small": Workload(partial(capture_model, 0.5, [])).make,
    **{name: WORKLOADS[name].make for name in ("transformer", "python-stacks", "many-ops")},
    "mesh": lambda folder: write_job(folder, "XLA", hosts=256, shards=SHARDS, steps=200),
    "pytorch-small": copy_ranks,
    "pytorch-300mb": repeat_rank,
}


def time_calls(name: str, folder: Path, scratch: Path) -> Iterator[tuple[str, Check]]:
    files = list(folder.iterdir())
    size = sum(
        pytorch.unpacked_mb(f) * 1e6 if f.suffix == ".gz" else f.stat().st_size for f in files
    )
    wall = statistics.median(REPORT.seconds(folder, scratch) for _ in range(5))
    words = ["report", "{path}", "--json"]
    cpu = statistics.median(run_command(words, True, folder, scratch) for _ in range(5))
    print(f"\n{name}: {size / 1e6:,.0f} MB; a report takes {wall:.3f} s, and {cpu:.3f} s of CPU")
    if files[0].name.endswith(".xplane.pb"):
        floor = median_seconds([measure([PROGRAMS / "bare_decode", *files]) for _ in range(5)])
        print(f"  a bare decode takes {floor:.3f} s", flush=True)
    for call in all_calls(folder):
        try:
            seconds = statistics.median(call.seconds(folder, scratch) for _ in range(call.trials))
        except RuntimeError as error:
            print(f"  {call.name}: {error}")
            yield call.name, Check(f"{call.name} ({name})", "fails", "an answer", False, math.inf)
            continue
        reports = seconds / max(cpu if call.in_cpu_time else wall, UNNOTICED_SECONDS)
        unit = "reports' CPU" if call.in_cpu_time else "reports"
        yield call.name, at_most(f"{call.name} ({name})", reports, call.most_reports, unit)
    exported = (scratch / "out.pftrace").stat().st_size
    yield "size", at_most(f"Size of a .pftrace ({name})", exported / size, 1, "of the input", 2)


def run(scratch: Path, sessions: Iterable[str] = SESSIONS) -> list[Check]:
    """Gives each call's worst session."""
    worst: dict[str, Check] = {}
    for name in sessions:
        try:
            SESSIONS[name](scratch / name)
        except FileNotFoundError as error:
            print(f"\n{name} is left out: {error}")
            continue
        checks = sorted(time_calls(name, scratch / name, scratch), key=lambda each: -each[1].strain)
        shutil.rmtree(scratch / name)
        for place, (call, check) in enumerate(checks):
            if place < ROWS_SHOWN or not check.met:
                print(f"  {check.measured:20}{check.target:16}{call}")
            worst[call] = max(worst.get(call, check), check, key=lambda each: each.strain)
    return list(worst.values())
