"""Runs fleetprof while a test goes on."""

import subprocess
from contextlib import contextmanager

from tools.paths import FLEETPROF


@contextmanager
def in_background(*arguments):
    """In a process group of its own, which a test can signal as a terminal does."""
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [FLEETPROF, *map(str, arguments)]
    with subprocess.Popen(command, **pipes, text=True, process_group=0) as process:
        try:
            yield process
        finally:
            process.kill()


def wait_for_line(process, start):
    assert any(line.startswith(start) for line in process.stderr), f"it never said {start!r}"


def ended(process, status):
    """Its standard output and standard error."""
    output, errors = process.communicate(timeout=600)
    assert process.returncode == status, output + errors
    return output, errors
