"""Which version of each file was there, and when."""

import math
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass
class Stay:
    """From the start of the write that made a version to the end of the one that ended it."""

    serial: int | None
    """None while there is no file."""
    since: float
    until: float = math.inf


class History:
    """Thread-safe. Times are those of `time.monotonic`."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stays: dict[tuple[str, str], list[Stay]] = defaultdict(
            lambda: [Stay(None, -math.inf)]
        )

    @contextmanager
    def writing(self, session: str, host: str, serial: int | None) -> Iterator[None]:
        with self._lock:
            stays = self._stays[session, host]
            old = stays[-1]
            stays.append(Stay(serial, time.monotonic()))
        yield
        old.until = time.monotonic()

    def sessions(self) -> set[str]:
        """All that there have ever been."""
        with self._lock:
            return {session for session, _ in self._stays}

    def age(
        self, session: str, host: str, asked: float, fits: Callable[[int | None], bool]
    ) -> float:
        """For how long, at `asked`, no version that `fits` had been there. Infinite if none was."""
        with self._lock:
            ends = [stay.until for stay in self._stays[session, host] if fits(stay.serial)]
        return max(0, asked - max(ends, default=-math.inf))

    def changed_since(self, session: str, hosts: tuple[str, ...], moment: float) -> bool:
        with self._lock:
            stays = [stay for host in hosts for stay in self._stays[session, host][:-1]]
        return any(stay.until >= moment for stay in stays)
