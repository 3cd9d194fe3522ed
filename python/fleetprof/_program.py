"""Runs the program, and turns what it says into exceptions and warnings."""

from __future__ import annotations

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

from _fleetprof_launcher import PROGRAM
from fleetprof._errors import Error, PartialResultWarning, ProfileWarning, UsageError

_USAGE, _PARTIAL = 2, 3
_PROBLEMS = ("error: ", "warning: ")


def memory_file(content: bytes = b"") -> IO[bytes]:
    """A file with no name that needs no room on any disk."""
    # Python has no os.memfd_create where it was built against an old glibc, as conda's is.
    descriptor = ctypes.CDLL(None, use_errno=True).memfd_create(b"fleetprof", 1)  # MFD_CLOEXEC
    if descriptor < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    file = os.fdopen(descriptor, "w+b")
    file.write(content)
    file.seek(0)
    return file


def start(
    arguments: Sequence[str], stdin: IO[bytes] | int, stdout: IO[bytes] | int, stderr: IO[bytes]
) -> subprocess.Popen[bytes]:
    program = PROGRAM if os.access(PROGRAM, os.F_OK) else shutil.which("fleetprof")
    if program is None:
        raise Error("the fleetprof program is neither in this package nor in PATH")
    # In a session of its own, it does not get the signals that interrupt a notebook's kernel.
    return subprocess.Popen(
        [program, *arguments], stdin=stdin, stdout=stdout, stderr=stderr, start_new_session=True
    )


def lines_of(stderr: IO[bytes]) -> list[str]:
    stderr.seek(0)
    return [line.decode(errors="replace") for line in stderr.read().splitlines()]


def failure(status: int, lines: list[str]) -> Error:
    if status < 0:
        cause = ", as when memory runs out" if status == -signal.SIGKILL else ""
        lines = [*lines, f"the program was ended by signal {-status}{cause}"]
    own = "fleetprof: "
    message = "\n".join(line[len(own) :] if line.startswith(own) else line for line in lines)
    return (UsageError if status == _USAGE else Error)(message or f"exit status {status}")


@contextmanager
def output_of(*arguments: str, stdin: str = "") -> Iterator[tuple[IO[bytes], list[str]]]:
    """Yields standard output, and the lines of standard error that are mere notes."""
    with memory_file(os.fsencode(stdin)) as typed, memory_file() as out, memory_file() as stderr:
        process = start(arguments, typed, out, stderr)
        try:
            status = process.wait()
        except BaseException:
            _stop(process)
            raise
        lines = lines_of(stderr)
        if status not in (0, _PARTIAL):
            raise failure(status, lines)
        problems = [line for line in lines if line.startswith(_PROBLEMS)]
        if status == _PARTIAL:
            _warn(PartialResultWarning, ["The result is partial.", *(problems or lines)])
        elif problems:
            _warn(ProfileWarning, problems)
        out.seek(0)
        yield out, [line for line in lines if not line.startswith(_PROBLEMS)]


def text_of(*arguments: str) -> str:
    with output_of(*arguments) as (out, _):
        return out.read().decode()


def json_of(*arguments: str) -> Any:
    return json.loads(text_of(*arguments, "--json"))


def _stop(process: subprocess.Popen[bytes]) -> None:
    """A capture stores what it has before it ends. A second interrupt gives that up."""
    process.terminate()
    try:
        process.wait()
    finally:
        process.kill()


def _warn(category: type[Warning], lines: list[str]) -> None:
    """Points at the user's line, however deep the call."""
    frame, level = sys._getframe(), 1
    inner = ("fleetprof", "contextlib")
    while frame.f_back and frame.f_globals.get("__name__", "").partition(".")[0] in inner:
        frame, level = frame.f_back, level + 1
    warnings.warn("\n".join(lines), category, stacklevel=level)
