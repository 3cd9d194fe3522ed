from __future__ import annotations

import datetime
import shlex
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from fleetprof import _frameworks, _program
from fleetprof._arguments import StrPath, flags, location_of
from fleetprof._errors import Error, UsageError
from fleetprof._session import Session

_last_second = datetime.datetime.min
"""In the name of this rank's last folder, which its next must not share."""


class Profile(Session):
    """What `profile` gives to its block. Once the block has ended, it is the block's session."""

    @property
    def name(self) -> str:
        if self._name is None:
            raise UsageError("a profile has its session only after its `with` block has ended")
        return self._name

    @property
    def session(self) -> Session:
        return Session(self._paths, self.name)


@contextmanager
def profile(
    log_directory: StrPath,
    *,
    framework: _frameworks.Framework | None = None,
    rank: int | None = None,
    python_stacks: bool = False,
    memory: bool = False,
) -> Iterator[Profile]:
    """Profiles the block in this process, and stores the trace even if the block raises.

    `framework` is needed only where several are imported. `rank` keeps TensorFlow's processes of
    one job apart; the other frameworks know their own. `memory` is for PyTorch.
    """
    destination = location_of(log_directory)
    framework = framework or _frameworks.in_use()
    if framework not in _frameworks.RECORDERS:
        raise UsageError(f"{framework!r} is none of {', '.join(_frameworks.RECORDERS)}")
    rank = _frameworks.rank_in(framework) if rank is None else rank
    result = Profile([destination], None)
    # Frameworks name a trace by its host and its second, and replace one of the same name. So they
    # write to a folder of their own, from which the program stores the trace as it does any other.
    staging = Path(tempfile.mkdtemp(prefix="fleetprof-"))
    (written := staging / "written").mkdir()
    began = datetime.datetime.now()
    try:
        with _frameworks.RECORDERS[framework](written, _frameworks.Wanted(python_stacks, memory)):
            yield result
    finally:
        name = _lay_out(written, staging / "logs", began, rank)
        if name is not None:
            _store(staging / "logs", destination)
            result._name = name
        shutil.rmtree(staging)
    if name is None:
        raise Error(f"{framework}'s profiler wrote no trace")


def _lay_out(written: Path, logs: Path, began: datetime.datetime, rank: int | None) -> str | None:
    """Moves the trace to its place under `logs`, and returns the name of its session."""
    for trace in written.glob("*.pt.trace.json"):
        logs.mkdir()
        return trace.rename(logs / trace.name).name
    for trace in written.rglob("*.xplane.pb"):
        run, time = _folders_for(began, rank)
        (folder := logs / run / "plugins" / "profile" / time).mkdir(parents=True)
        trace.rename(folder / trace.name)
        return run + time
    return None


def _folders_for(began: datetime.datetime, rank: int | None) -> tuple[str, str]:
    """The ranks' folders become one session only if they are named by the second."""
    global _last_second
    if rank is None:
        return "", f"{began:%Y_%m_%d_%H_%M_%S_%f}"
    _last_second = max(began, _last_second + datetime.timedelta(seconds=1))
    return f"rank{rank}/", f"{_last_second:%Y_%m_%d_%H_%M_%S}"


def _store(logs: Path, destination: str) -> None:
    try:
        _program.text_of("collect", str(logs), *flags(log_directory=destination))
    except Error as error:
        again = shlex.join(["fleetprof", "collect", str(logs), "-l", destination])
        raise Error(f"{error}\nThe trace is kept in {logs}. To store it: {again}") from error
