"""Python's values as the program's arguments."""

from __future__ import annotations

import datetime
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Union

from fleetprof._errors import UsageError

StrPath = Union[str, "os.PathLike[str]"]
Steps = Union[int, str, range]
Duration = Union[str, datetime.timedelta]


def location_of(path: StrPath) -> str:
    """Absolute, so that it outlasts a change of directory and cannot pass for a flag."""
    # The paths of etils and fsspec are URLs only as text.
    text = str(path) if "://" in str(path) else os.fsdecode(path)
    if not text:
        raise UsageError("the path is empty")
    if "://" in text or text.startswith("~"):
        return text
    # pathlib drops the second slash of gs://, and the program says so.
    return text if text.lower().startswith(("gs:/", "s3:/")) else str(Path(text).absolute())


def flags(**values: object) -> list[str]:
    """model_flops=3 is --model-flops=3. None and False give nothing, and a list one flag each."""
    words: list[str] = []
    for name, value in values.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif value is not None and value is not False:
            words += [f"{flag}={_text_of(each)}" for each in _each_of(value)]
    return words


def joined(names: str | Iterable[str] | None) -> str | None:
    if names is None or isinstance(names, str):
        return names
    if text := ",".join(names):
        return text
    raise UsageError("the list of hosts is empty")


def steps_text(steps: Steps | None) -> str | None:
    if not isinstance(steps, range):
        return None if steps is None else str(steps)
    if steps.step != 1 or not steps:
        raise UsageError(f"steps must be one or more in a row, and {steps} is not")
    return f"{steps[0]}-{steps[-1]}"


def _each_of(value: object) -> Iterable[object]:
    if isinstance(value, dict):
        return [f"{key}={_text_of(each)}" for key, each in value.items()]
    return value if isinstance(value, (list, tuple)) else [value]


def _text_of(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        return f"{round(value.total_seconds() * 1000)}ms"
    return str(value).lower() if isinstance(value, bool) else str(value)
