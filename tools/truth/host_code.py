"""What a training loop does besides its model, with the faults that a trial plants there."""

import gc
import json
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

from tools.truth.trial import Trial
from tools.workers.options import READY

HEALTHY_INPUT_SHARE = 0.01
HANG_SIGNAL = "hang"
"""The file whose appearance makes the chosen rank hang."""


class Host:
    def __init__(
        self, trial: Trial, rank: int, annotation: Callable[[str], AbstractContextManager[object]]
    ) -> None:
        self.trial = trial
        self.rank = rank
        self.annotation = annotation
        self.is_chosen = rank == trial.rank
        is_collected = trial.fault == "gc" and self.is_chosen
        self.heap = [[index] for index in range(int(2e7 * trial.size) if is_collected else 0)]
        # Otherwise the first full collection would be a fault that no trial planted.
        gc.collect()

    def span(self, name: str) -> AbstractContextManager[object]:
        return self.annotation(name) if self.trial.tracing == "annotations" else nullcontext()

    def load_batch(self) -> None:
        trial = self.trial
        is_slow = trial.has("input_all") or (trial.has("input_one") and self.is_chosen)
        with self.span("load_batch"):
            if trial.has("hang") and self.is_chosen and Path(HANG_SIGNAL).exists():
                threading.Event().wait()
            healthy = HEALTHY_INPUT_SHARE * trial.device_seconds
            time.sleep(healthy + is_slow * trial.stall_seconds())

    def log_metrics(self) -> None:
        with self.span("log_metrics"):
            time.sleep(self.trial.size * self.trial.device_seconds)

    def save_checkpoint(self, fetch_weights: Callable[[], object]) -> None:
        with self.span("save_checkpoint"):
            fetch_weights()
            time.sleep(self.trial.every * self.trial.size * self.trial.device_seconds)

    def is_checkpoint_due(self, step: int) -> bool:
        trial = self.trial
        saves = trial.has("checkpoint_all") or (trial.has("checkpoint_one") and self.is_chosen)
        return saves and trial.strikes(step)

    def is_collection_due(self, step: int) -> bool:
        return self.trial.has("gc") and self.is_chosen and self.trial.strikes(step)


def announce_ready() -> None:
    print(READY, flush=True)


def record_period(folder: Path, rank: int, step_starts: list[float]) -> None:
    """By the job's own clock, in seconds."""
    period = (step_starts[-1] - step_starts[0]) / (len(step_starts) - 1)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"period{rank}.json").write_text(json.dumps(period))
