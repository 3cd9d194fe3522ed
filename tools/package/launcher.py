"""Becomes the program that this package carries. In the wheel it is fleetprof/__main__.py."""

import os
import signal
import sys
from pathlib import Path


def main() -> None:
    # Python ignores these two, and the program and its children would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(__file__).parent / "bin" / "fleetprof", sys.argv)


if __name__ == "__main__":
    main()
