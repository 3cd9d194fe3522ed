"""Becomes the program that the wheel carries.

It lies outside the package, so that a command does not wait for the package's imports.
"""

import os
import signal
import sys

# pathlib alone would take longer to import than the program takes to start.
PROGRAM = os.path.join(os.path.dirname(__file__), "fleetprof", "bin", "fleetprof")  # noqa: PTH118, PTH120


def main() -> None:
    # Python ignores these two, and the program and its children would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(PROGRAM, sys.argv)
