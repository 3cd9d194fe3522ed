"""One job with one planted fault. The workers of both frameworks read it, so it needs neither."""

import json
import random
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Literal

RANKS = 4
WARM_UP_STEPS = 3

Framework = Literal["jax", "pytorch"]
Layout = Literal["data", "fsdp_tensor", "pipeline"]
Tracing = Literal["annotations", "python", "bare"]
Fault = Literal[
    "none",
    "slow_rank",
    "slow_stage",
    "input_one",
    "input_all",
    "gc",
    "checkpoint_one",
    "checkpoint_all",
    "sync",
    "recompile",
    "uneven",
    "hang",
]


@dataclass(frozen=True)
class Trial:
    name: str
    framework: Framework
    layout: Layout
    fault: Fault
    tracing: Tracing
    rank: int
    """The one with the fault, if only one has it."""
    device_seconds: float
    """What a healthy rank's device works in a step."""
    size: float
    """Of the fault, as a share of that."""
    steps: int
    every: int
    """Steps from one checkpoint, collection or new shape to the next."""
    steps_in_flight: int | None
    """How far a JAX loop dispatches ahead of the step that it blocks on, if it blocks at all."""
    seed: int
    is_fixed: bool = False

    def fixed(self) -> "Trial":
        return replace(self, is_fixed=True)

    def has(self, *faults: Fault) -> bool:
        return not self.is_fixed and self.fault in faults

    def strikes(self, step: int) -> bool:
        """Whether an occasional fault is due. It spares the first and last of the steps."""
        return 0 < step < self.steps - 2 and step % self.every == self.every - 2

    def work_seconds(self, rank: int, step: int) -> float:
        shares = [1.0] * RANKS
        if self.fault == "uneven":
            lengths = random.Random(f"{self.seed} {step}")
            shares = [1 + 2 * self.size * lengths.random() for _ in shares]
        elif self.fault == "slow_stage" or self.has("slow_rank"):
            shares[self.rank] += self.size
        # Those two are fixed by sharing the same work out evenly.
        return self.device_seconds * (sum(shares) / RANKS if self.is_fixed else shares[rank])

    def stall_seconds(self) -> float:
        """A stall of the host that is too long to hide behind the devices' work."""
        return self.device_seconds * (self.size + (1.5 if self.framework == "jax" else 0))


def save(trials: list[Trial], file: Path) -> None:
    file.write_text(json.dumps([asdict(trial) for trial in trials], indent=1))


def load(file: Path) -> list[Trial]:
    return [Trial(**fields) for fields in json.loads(file.read_text())]
