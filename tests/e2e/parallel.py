"""How pytest's parallel workers share the machine, and what only one of them has to make."""

import fcntl
import os
import signal
from contextlib import contextmanager
from pathlib import Path

import pytest


class Machine:
    """A readers-writer lock between the workers. Each holds it shared while it runs a test."""

    def __init__(self, folder):
        # Whoever waits to be alone holds the door, so that the others start no further test.
        self._door = (folder / "door.lock").open("w")
        self._room = (folder / "room.lock").open("w")
        self.mode = fcntl.LOCK_UN
        # A process group that uses the time that the tests leave idle: see .ci/run.
        self._idle_group = os.environ.get("FLEETPROF_IDLE_GROUP")

    def _signal_idle_group(self, number):
        if self._idle_group:
            os.killpg(int(self._idle_group), number)

    def hold(self, mode):
        if self.mode == fcntl.LOCK_EX:
            self._signal_idle_group(signal.SIGCONT)
        # Letting go first keeps two workers that both want to be alone from deadlocking.
        fcntl.flock(self._room, fcntl.LOCK_UN)
        if mode != fcntl.LOCK_UN:
            fcntl.flock(self._door, fcntl.LOCK_EX)
            fcntl.flock(self._room, mode)
            fcntl.flock(self._door, fcntl.LOCK_UN)
        if mode == fcntl.LOCK_EX:
            self._signal_idle_group(signal.SIGSTOP)
        self.mode = mode

    @contextmanager
    def held(self, mode):
        before = self.mode
        if before == fcntl.LOCK_EX:
            yield
            return
        self.hold(mode)
        try:
            yield
        finally:
            self.hold(before)


machine = None
"""None where pytest runs as one process."""


@contextmanager
def _held(mode):
    if machine is None:
        yield
    else:
        with machine.held(mode):
            yield


def alone():
    """No other test runs meanwhile, so none blurs the times that a real job records."""
    return _held(fcntl.LOCK_EX)


def pytest_configure(config):
    global machine
    config.addinivalue_line("markers", "alone: measures real time, so no test runs beside it")
    if hasattr(config, "workerinput"):
        machine = Machine(Path(config.option.basetemp).parent)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    with _held(fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH):
        return (yield)


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """`made_once(name, make)` is the path that `make(folder)` returned to the first who asked."""
    own = tmp_path_factory.getbasetemp()
    common = own.parent if machine else own

    def made(name, make):
        link = common / f"{name}.made"
        if not link.is_symlink():
            with alone():
                if not link.is_symlink():
                    link.symlink_to(make(tmp_path_factory.mktemp(name)))
        return link.readlink()

    return made
