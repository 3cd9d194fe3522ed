"""fleetprof beside XProf, xprof-rs and a bare decode, on the same files."""

import shutil
import statistics
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tools.bench.answers import compare
from tools.bench.measure import Check, at_least, at_most, evict_from_page_cache, measure
from tools.bench.trials import Trial, median_of, new_stage
from tools.bench.viewers import (
    QUESTIONS,
    Fleetprof,
    OutOfTimeError,
    Question,
    Viewer,
    ViewerFailedError,
    XProf,
    XProfRs,
)
from tools.bench.workloads import PROGRAMS, WORKLOADS

ROUNDS = 3
REPEATED_BELOW_SECONDS = 5
"""A peer that takes longer runs once."""
PEERS: list[tuple[Viewer, dict[Question, int]]] = [
    (XProf(), dict.fromkeys(QUESTIONS, 25)),
    (XProfRs(), {"summary": 5, "op table": 3, "timeline": 5}),
]
"""Each with how many times faster fleetprof is to be."""
NEAR_THE_FLOOR = 1.3
"""A summary or timeline that takes at most this many bare decodes has met xprof-rs's target."""
LEAST_PATIENCE_SECONDS = 30


@dataclass
class Contest:
    """One question about one workload."""

    files: list[Path]
    has_hlo_ops: bool
    question: Question
    ours: list[Trial] = field(default_factory=list)
    theirs: dict[str, list[Trial]] = field(default_factory=dict)
    failures: dict[str, ViewerFailedError] = field(default_factory=dict)
    patience: dict[str, float] = field(default_factory=dict)

    def run_ours(self, cores: int = 2, from_disk: bool = True) -> Trial:
        with new_stage(Fleetprof(), self.files, self.has_hlo_ops) as stage:
            return stage.cold(self.question, cores=cores, from_disk=from_disk)

    def run_again(self) -> Trial:
        with new_stage(Fleetprof(), self.files, self.has_hlo_ops) as stage:
            stage.cold(self.question)
            return median_of([stage.again(self.question) for _ in range(ROUNDS)])

    def run_peer(self, peer: Viewer, factor: int) -> None:
        """It is stopped once it is well past its target."""
        trials = self.theirs.setdefault(peer.name, [])
        if peer.name in self.failures or (trials and trials[0].seconds > REPEATED_BELOW_SECONDS):
            return
        limit = max(LEAST_PATIENCE_SECONDS, 1.2 * factor * self.ours[0].seconds)
        self.patience[peer.name] = limit
        try:
            with new_stage(peer, self.files, self.has_hlo_ops) as stage:
                trials.append(stage.cold(self.question, limit))
        except ViewerFailedError as error:
            self.failures[peer.name] = error

    def against(self, name: str, peer: Viewer, factor: int, floor: float) -> Iterable[Check]:
        ours = median_of(self.ours)
        title, target = f"{name}, {self.question}: {peer.name}", f"at least {factor} times"
        failure = self.failures.get(peer.name)
        if isinstance(failure, OutOfTimeError):
            ratio = self.patience[peer.name] / ours.seconds
            print(f"    {peer.name:10}stopped after {self.patience[peer.name]:.0f} s")
            yield Check(title, f"over {ratio:.1f} times", target, ratio >= factor)
        elif failure:
            print(f"    {peer.name:10}{failure}")
        else:
            theirs = median_of(self.theirs[peer.name])
            ratio = theirs.seconds / ours.seconds
            agreed = compare(self.question, ours.answer, theirs.answer)
            figures = f", {sum(agreed.values())} of {len(agreed)} figures agree" if agreed else ""
            print(f"    {peer.name:10}{describe(theirs)}{ratio:7.1f} times{figures}")
            checks = [at_least(title, ratio, factor, "times")]
            if isinstance(peer, XProfRs) and self.question != "op table":
                checks.append(at_most(title, ours.seconds / floor, NEAR_THE_FLOOR, "bare decodes"))
            yield checks[-1] if checks[-1].met else checks[0]
            if differing := [figure for figure, agrees in agreed.items() if not agrees]:
                yield Check(title, f"differs on {differing[0]}", "the same answers", False)


def describe(trial: Trial) -> str:
    return f"{trial.seconds:8.3f} s{trial.peak_mb:7.0f} MB"


def floor_seconds(files: list[Path]) -> float:
    times = []
    for _ in range(ROUNDS):
        for file in files:
            evict_from_page_cache(file)
        times.append(measure([PROGRAMS / "bare_decode", *files]).seconds)
    return statistics.median(times)


def own_targets(title: str, contest: Contest, megabytes: float) -> Iterable[Check]:
    cold = median_of(contest.ours)
    rounds = ROUNDS if cold.seconds < 1 else 1
    one_core = median_of([contest.run_ours(cores=1) for _ in range(rounds)])
    # A second core cannot hurry the disk, so the target is held with the file in the page cache.
    cached_one, cached_two = (
        median_of([contest.run_ours(cores, from_disk=False) for _ in range(rounds)]).seconds
        for cores in (1, 2)
    )
    gain = cached_one / cached_two
    again = contest.run_again()
    print(f"    {'again':10}{describe(again)}")
    print(f"    two cores: {gain:.2f} times, {one_core.seconds / cold.seconds:.2f} from the disk")
    most_mb = megabytes + 100 if contest.question == "timeline" else megabytes / 4 + 50
    yield at_most(f"{title}: memory", cold.peak_mb, most_mb, "MB", 0)
    yield at_most(f"{title}: again", again.seconds, max(0.2, cold.seconds / 10), "s", 3)
    yield at_least(f"{title}: two cores", gain, 1.7, "times", 2)


def tenfold(title: str, small: Trial, large: Trial) -> Check:
    return at_most(title, large.seconds / small.seconds, 12, "times the time")


def ten_times_the_hosts(contest: Contest) -> Check:
    """From the page cache, since a disk has caches of its own that hold only the smaller set."""
    tenth = len(contest.files) // 10
    few, many = (
        Contest(contest.files[:count], contest.has_hlo_ops, contest.question)
        for count in (tenth, 10 * tenth)
    )
    small, large = (
        median_of([each.run_ours(from_disk=False) for _ in range(ROUNDS)]) for each in (few, many)
    )
    return tenfold(f"Ten times the hosts, {contest.question}", small, large)


def run_workload(
    name: str, files: list[Path], results: dict[tuple[str, str], Trial]
) -> list[Check]:
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    floor = floor_seconds(files)
    print(f"\n{name}: {megabytes:,.0f} MB; a bare decode takes {floor:.3f} s")
    checks: list[Check] = []
    too_large: dict[str, ViewerFailedError] = {}
    # A peer's timeline shows one host, so with many there is nothing like ours to compare.
    for question in QUESTIONS if len(files) == 1 else QUESTIONS[:2]:
        contest = Contest(files, WORKLOADS[name].has_hlo_ops, question, failures=dict(too_large))
        for _ in range(ROUNDS if len(files) == 1 else 1):
            contest.ours.append(contest.run_ours())
            for peer, factors in PEERS:
                contest.run_peer(peer, factors[question])
        results[name, question] = median_of(contest.ours)
        print(f"  {question}\n    {'fleetprof':10}{describe(results[name, question])}", flush=True)
        against = [
            check
            for peer, factors in PEERS
            for check in contest.against(name, peer, factors[question], floor)
        ]
        if len(files) == 1:
            checks += [*against, *own_targets(f"{name}, {question}", contest, megabytes)]
        else:
            checks += [check for check in against if check.target == "the same answers"]
            checks.append(ten_times_the_hosts(contest))
        too_large |= {
            peer: ViewerFailedError(f"not run: its {question} {error}")
            for peer, error in contest.failures.items()
            if str(error).startswith("needs over")
        }
    return checks


def run(scratch: Path, workloads: Iterable[str] = WORKLOADS) -> list[Check]:
    checks: list[Check] = []
    results: dict[tuple[str, str], Trial] = {}
    for name in workloads:
        try:
            files = WORKLOADS[name].make(scratch / name)
        except FileNotFoundError as error:
            print(f"\n{name} is left out: {error}")
            continue
        checks += run_workload(name, files, results)
        shutil.rmtree(scratch / name)
    for (name, question), large in results.items():
        if small := name.endswith("1gb") and results.get((name[:-3] + "100mb", question)):
            checks.append(tenfold(f"Ten times the data, {name}, {question}", small, large))
    return checks
