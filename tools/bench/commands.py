"""fleetprof's command line beside its peers', and SQL beside XProf's events database."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tools.bench import workloads
from tools.bench.measure import Check, Run, at_least, measure, median_seconds
from tools.bench.viewers import XProf, XProfRs
from tools.bench.visitor import empty_cache
from tools.paths import FLEETPROF

ROUNDS = 5
REPEATED_BELOW_SECONDS = 5
PATIENCE_SECONDS = 40
LARGEST_FOR_XPROF = 500e6
"""It may take over ten times a file's size in memory."""
WORKLOADS = ["tpu-100mb", "tpu-1gb", "gpu-100mb", "gpu-1gb", "many-ops", "transformer"]
TOP_ROWS = ["--limit=20", "--json"]
"""As many as the peers print."""


@dataclass(frozen=True)
class Job:
    ours: list[str]
    theirs: list[str]
    """Each is a subcommand, and what follows the path."""
    factors: dict[str, int]
    """By peer, how many times faster fleetprof is to be."""
    only_for: tuple[str, ...] = ("",)
    """How the names of the workloads begin on which the peers answer it."""


BOTH = {XProf.name: 25, XProfRs.name: 2}
JOBS = {
    "summary": Job(["report", "--json"], ["get_overview"], BOTH),
    "hlo_ops": Job(
        ["report", "--table=hlo_ops", *TOP_ROWS], ["get_hlo_stats"], BOTH, ("tpu", "many")
    ),
    "kernels": Job(["report", "--table=kernels", *TOP_ROWS], ["get_kernel_stats"], BOTH, ("gpu",)),
    "GROUP BY name": Job(
        ["query", "SELECT name, count(*), sum(self_us) FROM events GROUP BY 1", "--json"],
        [
            "query_events_db",
            "--query=SELECT kernel_name, count(*), sum(self_time_ns) FROM Events GROUP BY 1",
        ],
        {XProf.name: 2},
    ),
}


def run_cold(program: list[str | Path], words: list[str], folder: Path, scratch: Path) -> Run:
    """The peers keep their caches in TMPDIR, and beside the profile."""
    cache = empty_cache(scratch)
    (temporary := Path(cache["XDG_CACHE_HOME"])).mkdir()
    profiles = set(folder.iterdir())
    try:
        command = [*program, words[0], folder, *words[1:]]
        return measure(command, cache | {"TMPDIR": str(temporary)}, keep_output=False)
    finally:
        for left in set(folder.iterdir()) - profiles:
            shutil.rmtree(left) if left.is_dir() else left.unlink()


def compare(title: str, job: Job, folder: Path, scratch: Path) -> Iterator[Check]:
    fits_xprof = sum(file.stat().st_size for file in folder.iterdir()) <= LARGEST_FOR_XPROF
    peers = [peer for peer in [XProf] * fits_xprof + [XProfRs] if peer.name in job.factors]
    ours: list[Run] = []
    theirs: dict[str, list[Run]] = {peer.name: [] for peer in peers}
    failures: dict[str, str] = {}
    for _ in range(ROUNDS):
        ours.append(run_cold([FLEETPROF], job.ours, folder, scratch))
        for peer in peers:
            runs = theirs[peer.name]
            if peer.name in failures or (runs and runs[0].seconds > REPEATED_BELOW_SECONDS):
                continue
            limited: list[str | Path] = ["timeout", str(PATIENCE_SECONDS), peer.program]
            try:
                runs.append(run_cold(limited, job.theirs, folder, scratch))
            except RuntimeError as error:
                failures[peer.name] = str(error).partition(":")[0]
    seconds = median_seconds(ours)
    print(f"  {title}: {seconds:.3f} s and {max(run.peak_mb for run in ours):.0f} MB", flush=True)
    for name, runs in theirs.items():
        is_stopped = failures.get(name, "").endswith(" 124")
        if name in failures and not is_stopped:
            print(f"    {name:10}gives no answer: {failures[name]}")
            continue
        their_seconds = PATIENCE_SECONDS if is_stopped else median_seconds(runs)
        print(f"    {name:10}{'over ' * is_stopped}{their_seconds:.3f} s")
        unit = "times or more" if is_stopped else "times"
        yield at_least(
            f"{title}: {name}'s command", their_seconds / seconds, job.factors[name], unit
        )


def run(scratch: Path, names: Iterable[str] = WORKLOADS) -> list[Check]:
    checks: list[Check] = []
    for name in names:
        try:
            (file,) = workloads.WORKLOADS[name].make(scratch / name)
        except FileNotFoundError as error:
            print(f"{name} is left out: {error}")
            continue
        floor = median_seconds(
            [measure([workloads.PROGRAMS / "bare_decode", file]) for _ in range(ROUNDS)]
        )
        print(f"{name}: {file.stat().st_size / 1e6:,.0f} MB; a bare decode takes {floor:.3f} s")
        for question, job in JOBS.items():
            if name.startswith(job.only_for):
                checks += compare(f"{name}, {question}", job, file.parent, scratch)
        shutil.rmtree(file.parent)
    return checks
