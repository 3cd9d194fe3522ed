"""One question put to one viewer, cold or after a restart."""

import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tools.bench.measure import evict_from_page_cache
from tools.bench.viewers import Question, Subject, Viewer, running


@dataclass(frozen=True)
class Trial:
    seconds: float
    peak_mb: float
    answer: bytes


def median_of(trials: Sequence[Trial]) -> Trial:
    seconds = statistics.median(trial.seconds for trial in trials)
    return Trial(seconds, max(trial.peak_mb for trial in trials), trials[0].answer)


@dataclass(frozen=True)
class Stage:
    """A log directory and a cache that start empty."""

    viewer: Viewer
    files: list[Path]
    has_hlo_ops: bool
    folder: Path

    @property
    def subject(self) -> Subject:
        return Subject([file.name.partition(".")[0] for file in self.files], self.has_hlo_ops)

    def cold(
        self, question: Question, limit: float = 600, cores: int = 2, from_disk: bool = True
    ) -> Trial:
        """The files arrive once the server is up, so that it can read nothing ahead."""
        logs = self.folder / "logs"
        with running(self.viewer, logs, self.folder / "cache", cores) as server:
            session = logs / "run" / "plugins" / "profile" / "session"
            session.mkdir(parents=True)
            for file in self.files:
                os.link(file, session / file.name)
            server.wait_until_listening(self.viewer.listing)
            for file in self.files if from_disk else []:
                evict_from_page_cache(file)
            server.deadline = time.monotonic() + limit
            started = time.perf_counter()
            answer = self.viewer.ask(server.port, question, self.subject)
            return Trial(time.perf_counter() - started, server.peak_mb(), answer)

    def again(self, question: Question) -> Trial:
        """After `cold`. The time includes starting the process."""
        started = time.perf_counter()
        with running(self.viewer, self.folder / "logs", self.folder / "cache") as server:
            answer = self.viewer.ask(server.port, question, self.subject)
            return Trial(time.perf_counter() - started, server.peak_mb(), answer)


@contextmanager
def new_stage(viewer: Viewer, files: list[Path], has_hlo_ops: bool = True) -> Iterator[Stage]:
    folder = Path(tempfile.mkdtemp(dir=files[0].parent.parent))
    try:
        (folder / "logs").mkdir()
        (folder / "cache").mkdir()
        yield Stage(viewer, files, has_hlo_ops, folder)
    finally:
        shutil.rmtree(folder)
