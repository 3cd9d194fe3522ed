"""A viewer that lives as long as this process, for a frame in a notebook or in TensorBoard."""

from __future__ import annotations

import subprocess
import threading
from urllib.parse import urlsplit

from fleetprof import _program


class Server:
    """`fleetprof serve --embed`. It starts when first asked for, and again if it has ended."""

    def __init__(self, path: str, *flags: str) -> None:
        self._arguments = ["serve", path, "--embed", "--port=0", *flags]
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._address = (0, "")

    def address(self) -> tuple[int, str]:
        """Its port on 127.0.0.1, and its secret path, with a slash at both ends."""
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._start()
            return self._address

    def stop(self) -> None:
        with self._lock:
            self._stop()

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process is None:
            return
        # Closing the pipe is not enough where a forked child holds it too.
        process.terminate()
        process.communicate()

    def _start(self) -> None:
        self._stop()
        with _program.memory_file() as stderr:
            process = _program.start(self._arguments, subprocess.PIPE, subprocess.PIPE, stderr)
            assert process.stdout is not None
            url = urlsplit(process.stdout.readline().decode().strip())
            if url.port is None:
                process.communicate()
                raise _program.failure(process.returncode, _program.lines_of(stderr))
        self._process, self._address = process, (url.port, url.path)
