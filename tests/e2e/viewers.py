"""Runs a command that serves the viewer."""

import subprocess
import threading
from contextlib import contextmanager


@contextmanager
def running_viewer(command, **options):
    """Yields the URL that the command prints and the output before it; then stops it."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        watchdog = threading.Timer(300, process.kill)
        watchdog.start()
        try:
            output = ""
            while not (line := process.stdout.readline()).startswith("http://"):
                assert line, f"it ended with no URL:\n{output}"
                output += line
            watchdog.cancel()
            yield line.strip(), output
        finally:
            watchdog.cancel()
            process.terminate()
        assert process.wait(30) == 0
