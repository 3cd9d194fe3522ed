"""Starts `fleetprof serve` on loopback, asks it, and reads what its process uses."""

import http.client
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from tools.paths import FLEETPROF

SECONDS_TO_STOP = 30


@dataclass(frozen=True)
class RunningViewer:
    pid: int
    port: int


@contextmanager
def running_viewer(
    path: str | Path, *flags: str, environment: Mapping[str, str] | None = None, quiet: bool = False
) -> Iterator[RunningViewer]:
    """Raises if it does not start, or ends before the block does. It may finish its cache."""
    command: list[str | Path] = [FLEETPROF, "serve", path, "--port=0", *flags]
    notes = subprocess.DEVNULL if quiet else None
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=notes, text=True, env=environment
    ) as process:
        try:
            assert process.stdout
            if not (port := urlsplit(process.stdout.readline().strip()).port):
                raise RuntimeError(f"no viewer started on {path}")
            yield RunningViewer(process.pid, port)
            if process.poll() is not None:
                raise RuntimeError(f"the viewer on {path} ended with {process.returncode}")
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(SECONDS_TO_STOP)
            process.kill()


def fetch(port: int, path: str) -> bytes:
    """On a new connection, so that accepting it counts too."""
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("GET", path)
        reply = connection.getresponse()
        body = reply.read()
    if reply.status != 200:
        raise RuntimeError(f"{path} gave {reply.status}: {body!r}")
    return body


def status_of(pid: int, name: str) -> int:
    """A number in the kernel's status of the process. OSError or KeyError once that has ended."""
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return int(dict(line.split(":", 1) for line in lines)[name].split()[0])


def resident_mb(pid: int) -> float:
    return status_of(pid, "VmRSS") * 1024 / 1e6


def peak_resident_mb(pid: int) -> float:
    return status_of(pid, "VmHWM") * 1024 / 1e6
