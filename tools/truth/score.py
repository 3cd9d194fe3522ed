"""Holds each trial's report against what was planted, and against what fixing that gained."""

import json
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tools.paths import FLEETPROF
from tools.truth.trial import RANKS, Fault, Trial

ON_ONE_RANK = ("slow_rank", "slow_stage", "input_one", "gc", "checkpoint_one", "hang")
STRAGGLERS = ("straggler", "occasional_straggler")

# The kinds of finding that state each fault, and the user's name for where it lies.
EXPECTED: dict[Fault, tuple[tuple[str, ...], str]] = {
    "slow_rank": (("straggler",), ""),
    "slow_stage": (("imbalance",), ""),
    "input_one": (("straggler", "input"), "load_batch"),
    "input_all": (("input",), "load_batch"),
    "gc": (("gc",), ""),
    "checkpoint_one": (("checkpoint",), "save_checkpoint"),
    "checkpoint_all": (("checkpoint",), "save_checkpoint"),
    "sync": (("sync",), "log_metrics"),
    "recompile": (("compilation",), ""),
    "uneven": (("moving_lateness",), ""),
    "hang": (("hang",), ""),
}


@dataclass(frozen=True)
class Score:
    trial: Trial
    headline: str
    is_right: bool
    """The first finding has the right hosts and cause."""
    false_stragglers: list[str]
    step_ms: float | None
    measured_ms: float | None
    """What fixing the fault gained. None where there is nothing to gain, or no step to time."""
    predicted_ms: float

    @property
    def error(self) -> float | None:
        """As a share of the step."""
        if self.measured_ms is None or self.step_ms is None:
            return None
        return abs(self.predicted_ms - self.measured_ms) / self.step_ms


def period_ms(folder: Path) -> float:
    return 1000 * statistics.mean(
        float(json.loads((folder / f"period{rank}.json").read_text())) for rank in range(RANKS)
    )


def is_in_trace(trial: Trial) -> bool:
    """Whether any span or function covers the fault."""
    if trial.fault == "gc":
        return trial.tracing == "python"
    return trial.tracing != "bare" or not EXPECTED[trial.fault][1]


def has_right_cause(trial: Trial, finding: Any) -> bool:
    kinds, span = EXPECTED[trial.fault]
    if trial.fault in ("slow_rank", "slow_stage", "uneven"):
        span = "ffi_call" if trial.framework == "jax" else "heavy_op"
    if is_in_trace(trial):
        return finding["kind"] in kinds and span in (finding["cause"] or "")
    # A name would be a guess. The right answer is to say what to capture.
    return finding["cause"] is None and "Python tracer" in finding["text"]


def is_right(trial: Trial, findings: list[Any]) -> bool:
    if trial.fault == "none":
        # gloo's transfers take real time in any job.
        return all(finding["kind"] == "collectives" for finding in findings)
    if not findings:
        return False
    hosts = findings[0]["hosts"]
    is_located = hosts == [f"rank{trial.rank}"] if trial.fault in ON_ONE_RANK else len(hosts) > 1
    return is_located and has_right_cause(trial, findings[0])


def score(trial: Trial, folder: Path) -> Score:
    planted = folder / trial.name / "planted"
    report = json.loads(
        subprocess.check_output(
            [FLEETPROF, "report", planted / "profile", "--json"], stderr=subprocess.DEVNULL
        )
    )
    findings = report["findings"]
    blamed = {host for each in findings if each["kind"] in STRAGGLERS for host in each["hosts"]}
    guilty = {f"rank{trial.rank}"} if trial.fault in ON_ONE_RANK else set()
    has_gain = trial.fault not in ("none", "hang")
    step_ms = period_ms(planted) if has_gain else None
    return Score(
        trial=trial,
        headline=report["finding"],
        is_right=is_right(trial, findings),
        false_stragglers=sorted(blamed - guilty),
        step_ms=step_ms,
        measured_ms=step_ms and step_ms - period_ms(planted.with_name("fixed")),
        predicted_ms=findings[0]["cost_ms"] if findings else 0,
    )
