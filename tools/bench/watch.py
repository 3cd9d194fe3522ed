"""What `fleetprof watch` costs a job, and what a thousand hosts cost the watcher."""

import json
import os
import statistics
import subprocess
import time
from bisect import bisect
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from tools.bench.measure import Check
from tools.paths import FLEETPROF, venv_python
from tools.tracer_hosts import limit_open_files, running_hosts
from tools.watched_jobs import WatchedJob, running_watcher, watched_jax, watched_pytorch

INPUT_SECONDS = 0.02
ROUNDS = 6
ROUND_SECONDS = 15
DEFAULT_EVERY_SECONDS = 60
HOSTS = 1000
WINDOWS = 100


def steps_between(ends: Sequence[float], start: float, stop: float) -> float:
    def done_at(moment: float) -> float:
        i = bisect(ends, moment)
        return i + (moment - ends[i - 1]) / (ends[i] - ends[i - 1])

    return done_at(stop) - done_at(start)


def lost_seconds(
    job: WatchedJob, watched: tuple[float, float], alone: list[tuple[float, float]]
) -> float:
    """By the job's own log of its steps, against its pace in the stretches on both sides."""
    ends = job.step_ends()
    pace = statistics.mean(
        (stop - start) / steps_between(ends, start, stop) for start, stop in alone
    )
    return watched[1] - watched[0] - pace * steps_between(ends, *watched)


def measure_cost(name: str, job: WatchedJob, scratch: Path) -> list[Check]:
    """A minute's drift in the job's pace is more than one window costs, so that is measured on
    windows in a row, in short turns with no watcher between them."""
    alone, watched, counts, own = [], [], [], []
    time.sleep(5)
    for round_number in range(ROUNDS + 1):
        start = time.time()
        time.sleep(ROUND_SECONDS / 2)
        alone.append((start, time.time()))
        if round_number == ROUNDS:
            break
        count = ROUND_SECONDS // (7 if name == "PyTorch" else 2)
        command: list[str | Path] = [FLEETPROF, "watch", "--json", "--every=0", "--new-baseline"]
        command += [f"--windows={count}", "-l", scratch / name, "-n", *job.addresses]
        output = subprocess.run(command, capture_output=True, check=True).stdout
        watched.append((alone[-1][1], time.time()))
        counts.append(count)
        own.append(json.loads(output.splitlines()[-1])["cost"] or 0)
    time.sleep(1)
    lost = [lost_seconds(job, span, alone[i : i + 2]) for i, span in enumerate(watched)]
    in_a_row = sum(lost) / sum(stop - start for start, stop in watched)
    each = [seconds / count for seconds, count in zip(lost, counts, strict=True)]
    window, error = statistics.mean(each), statistics.stdev(each) / ROUNDS**0.5
    print(f"{name}: a window costs {1000 * window:.0f} ± {1000 * error:.0f} ms.")
    print(f"  Back to back: {in_a_row:.1%} slower; the watcher said {statistics.mean(own):.1%}.")

    with running_watcher(scratch / f"{name}-default", job.addresses, []) as file:
        began = time.time()
        time.sleep(2 * DEFAULT_EVERY_SECONDS + 20)
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    span = lines[-1]["unix_ms"] / 1000 - began + lines[-1]["next_in_ms"] / 1000
    share = window * len(lines) / span
    said = lines[-1]["cost"]
    print(f"  Default: {len(lines)} windows in {span:.0f} s; the watcher said {said:.2%}.")
    return [Check(f"{name} slowed by, at the default", f"{share:.2%}", "at most 1%", share <= 0.01)]


def run_cost(scratch: Path) -> list[Check]:
    checks = []
    for name, start in {"JAX": watched_jax, "PyTorch": watched_pytorch}.items():
        if not venv_python(name.lower()).exists():
            print(f"{name} is not installed, and is left out.")
            continue
        with start(INPUT_SECONDS) as job:
            checks += measure_cost(name, job, scratch)
    return checks


def usage_of(pid: int) -> tuple[float, float]:
    """CPU seconds so far, and the most MB that were resident since the last call."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    status = Path(f"/proc/{pid}/status").read_text()
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    peak_kb = int(status.partition("VmHWM:")[2].split()[0])
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK"), peak_kb * 1024 / 1e6


def run_fleet(scratch: Path) -> list[Check]:
    lines, cpu, memory = [], [], []
    with running_hosts(HOSTS) as hosts:
        command: list[str | Path] = [FLEETPROF, "watch", "--json", "--every=0", "-l", scratch]
        with subprocess.Popen(
            [*command, "-n", *hosts.addresses], stdout=subprocess.PIPE, preexec_fn=limit_open_files
        ) as watcher:
            assert watcher.stdout
            for _ in range(WINDOWS):
                lines.append(json.loads(watcher.stdout.readline()) | {"printed": time.time()})
                seconds, megabytes = usage_of(watcher.pid)
                cpu.append(seconds)
                memory.append(megabytes)
            watcher.terminate()
    early, late = slice(10, 30), slice(WINDOWS - 20, WINDOWS)
    each = [after - before for before, after in pairwise([0, *cpu])]
    cpu_early, cpu_late = statistics.median(each[early]), statistics.median(each[late])
    mb_early, mb_late = max(memory[early]), max(memory[late])
    analysis = statistics.median(line["analysis_ms"] for line in lines)
    cycle = (lines[-1]["unix_ms"] - lines[0]["unix_ms"]) / (WINDOWS - 1) / 1000
    print(f"A window every {cycle:.1f} s, analysed in {analysis:.0f} ms.")
    print(f"Windows 11 to 30: {cpu_early:.2f} s of CPU each, and {mb_early:.0f} MB at most.")
    print(f"The last 20: {cpu_late:.2f} s and {mb_late:.0f} MB.")
    whole = sum(line["hosts"] == HOSTS and line["step_ms"] is not None for line in lines)
    in_time = sum(one["printed"] < other["unix_ms"] / 1000 for one, other in pairwise(lines))
    alerts = sum(line["alert"] is not None for line in lines)
    cpu_growth, mb_growth = cpu_late / cpu_early, mb_late / mb_early
    return [
        Check("Windows with all hosts and their steps", str(whole), str(WINDOWS), whole == WINDOWS),
        Check("Analysed before the next opened", str(in_time), "all", in_time == WINDOWS - 1),
        Check(
            "CPU a window, late over early", f"{cpu_growth:.2f}", "at most 1.2", cpu_growth <= 1.2
        ),
        Check("Memory, late over early", f"{mb_growth:.2f}", "at most 1.1", mb_growth <= 1.1),
        Check("Alerts", str(alerts), "0", alerts == 0),
    ]
