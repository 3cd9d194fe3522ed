from __future__ import annotations

import datetime
from collections.abc import Iterable

from fleetprof import _program
from fleetprof._arguments import Duration, StrPath, flags, joined, location_of
from fleetprof._errors import UsageError
from fleetprof._session import Session

_TIMES = ("duration", "delay", "timeout")


def capture(
    log_directory: StrPath,
    hosts: str | Iterable[str] | None = None,
    *,
    duration: Duration = "2s",
    **options: object,
) -> Session:
    """Captures all `hosts` of a running job at once, and returns the stored session.

    `options` are the other flags of `fleetprof capture`, such as `python_tracer_level=1` or
    `selector="app=train"`. If only some hosts are stored, it warns.
    """
    options = {"duration": duration, **options}
    for name, value in options.items():
        # The program takes a bare number as milliseconds, and Python's habit is seconds.
        is_time = name.endswith(_TIMES) and value is not None
        if is_time and not isinstance(value, (str, datetime.timedelta)):
            raise UsageError(f'{name} needs a unit, as in "{value}s" or "{value}ms"')
    where = flags(log_directory=location_of(log_directory), hosts=joined(hosts))
    stored = _program.json_of("capture", *where, *flags(**options))
    return Session([location_of(log_directory)], stored["session"])
