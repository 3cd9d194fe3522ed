"""Faults that begin while a job runs, when a file appears in the folder $JOB_CONTROL.

The file `KIND` is for every rank, and `KIND.RANK` for one. It holds a number of seconds.
"""

import os
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

CONTROL = "JOB_CONTROL"
CHECKPOINT_EVERY = 20
STEP_LOG = "steps"
"""Rank 0 adds a line to this file as each step ends, with the Unix time."""


class Faults:
    def __init__(self, rank: int, span: Callable[[str], AbstractContextManager[object]]) -> None:
        self.folder = Path(os.environ[CONTROL])
        self.rank = rank
        self.span = span
        self.log = (self.folder / STEP_LOG).open("a", buffering=1) if rank == 0 else None

    def seconds(self, kind: str) -> float:
        for name in (kind, f"{kind}.{self.rank}"):
            try:
                return float((self.folder / name).read_text())
            except (FileNotFoundError, ValueError):
                continue
        return 0

    def load_batch(self, healthy_seconds: float) -> None:
        with self.span("load_batch"):
            time.sleep(healthy_seconds + self.seconds("slow"))
            while self.seconds("hang"):
                threading.Event().wait(0.5)

    def end_step(self, step: int) -> None:
        if step % CHECKPOINT_EVERY == 0 and (seconds := self.seconds("checkpoint")):
            with self.span("save_checkpoint"):
                time.sleep(seconds)
        if self.log:
            print(time.time(), file=self.log)
