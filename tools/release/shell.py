"""Runs command lines as a user would type them."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass


class CheckFailedError(RuntimeError):
    pass


def expect(holds: object, what: str) -> None:
    if not holds:
        raise CheckFailedError(f"expected that {what}")


@dataclass(frozen=True)
class Shell:
    prefix: Sequence[str] = ()
    """The command that leads to another root, if any."""

    def run(self, line: str, *, fails: bool = False, live: bool = False) -> str:
        """Returns all that the line printed, unless that is shown `live`."""
        done = subprocess.run(
            self._command(line),
            stdin=subprocess.DEVNULL,
            stdout=None if live else subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        output = done.stdout or ""
        if (done.returncode != 0) != fails:
            raise CheckFailedError(f"`{line}` exited with {done.returncode}\n{output}")
        return output

    @contextmanager
    def serving(self, line: str, patience_seconds: float = 300) -> Iterator[tuple[str, str]]:
        """Yields the URL that the line prints and its standard output before that; then ends it."""
        with subprocess.Popen(
            self._command(line),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            start_new_session=True,
        ) as process:
            assert process.stdout

            def stop() -> None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGTERM)

            watchdog = threading.Timer(patience_seconds, stop)
            watchdog.start()
            try:
                before = ""
                while not (printed := process.stdout.readline()).startswith("http://"):
                    expect(printed, f"`{line}` prints a URL, after:\n{before}")
                    before += printed
                yield printed.strip(), before
            finally:
                watchdog.cancel()
                stop()
                process.stdout.read()  # It ends when the last of the group does.

    def _command(self, line: str) -> list[str]:
        print(f"$ {line}", file=sys.stderr, flush=True)
        return [*self.prefix, "bash", "-o", "pipefail", "-c", line]
