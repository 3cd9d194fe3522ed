"""fleetprof and its peers, each as a server that is asked the same three questions."""

import http.client
import json
import os
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlencode

from tools.jobs import WORKER_ENVIRONMENT, free_ports
from tools.paths import FLEETPROF, venv_python
from tools.viewer import fetch, peak_resident_mb

Question = Literal["summary", "op table", "timeline"]
QUESTIONS: list[Question] = ["summary", "op table", "timeline"]
SESSION = "run/session"
MEMORY_CAP_MB = 12_000
SCREEN_WIDTH, SCREEN_ROWS = 1920, 64


class ViewerFailedError(Exception):
    """It gave no answer, for the reason in the message."""


class OutOfTimeError(ViewerFailedError):
    pass


@dataclass(frozen=True)
class Subject:
    hosts: list[str]
    has_hlo_ops: bool


class Viewer:
    name: str
    program: Path
    listing: str
    """The route that lists sessions."""

    def command(self, logs: Path, port: int) -> list[str | Path]:
        raise NotImplementedError

    def ask(self, port: int, question: Question, subject: Subject) -> bytes:
        raise NotImplementedError


class Fleetprof(Viewer):
    name = "fleetprof"
    program = FLEETPROF
    listing = "/api/sessions?refresh=1"

    def command(self, logs: Path, port: int) -> list[str | Path]:
        return [self.program, "serve", logs, "--port", str(port)]

    def ask(self, port: int, question: Question, subject: Subject) -> bytes:
        def get(route: str, **parameters: Any) -> bytes:
            return fetch(port, f"/api/{route}?{urlencode({'session': SESSION, **parameters})}")

        if question == "summary":
            return get("report")
        if question == "op table":
            return get("table", name="hlo_ops" if subject.has_hlo_ops else "framework_ops")
        layout = json.loads(get("timeline/tracks"))
        tracks = [track for host in layout["hosts"] for track in host["tracks"]][:SCREEN_ROWS]
        rows = ",".join(f"{track['id']}:0-{min(track['lanes'], 32) - 1}" for track in tracks)
        screen = {"start": 0, "end": layout["duration_ns"], "width": SCREEN_WIDTH, "rows": rows}
        return get("timeline/slices", version=layout["version"], **screen)


class XProf(Viewer):
    name = "XProf"
    program = venv_python("xprof").with_name("xprof")
    listing = "/data/plugin/profile/runs"

    def command(self, logs: Path, port: int) -> list[str | Path]:
        (grpc_port,) = free_ports(1)
        return [self.program, "--logdir", logs, "--port", str(port), f"--grpc_port={grpc_port}"]

    def ask(self, port: int, question: Question, subject: Subject) -> bytes:
        parameters = {"run": SESSION, "tag": "overview_page", "host": "ALL_HOSTS"}
        if len(subject.hosts) == 1 or question == "timeline":
            parameters["host"] = subject.hosts[0]
        if question == "op table":
            parameters["tag"] = "hlo_stats" if subject.has_hlo_ops else "framework_op_stats"
        if question == "timeline":
            parameters |= {"tag": "trace_viewer@", "resolution": str(SCREEN_WIDTH)}
        return fetch(port, f"/data/plugin/profile/data?{urlencode(parameters)}")


class XProfRs(XProf):
    name = "xprof-rs"
    program = venv_python("xprof-rs").with_name("xprof-rs")


@dataclass
class Server:
    port: int
    process: subprocess.Popen[bytes]
    deadline: float = float("inf")
    """On the clock of `time.monotonic`."""
    stopped_for: ViewerFailedError | None = None

    def peak_mb(self) -> float:
        return peak_resident_mb(self.process.pid)

    def enforce_limits(self) -> None:
        """An address-space limit would stop allocators that reserve far more than they use."""
        with suppress(OSError, KeyError):
            while self.peak_mb() <= MEMORY_CAP_MB and time.monotonic() < self.deadline:
                time.sleep(0.2)
            self.stopped_for = ViewerFailedError(f"needs over {MEMORY_CAP_MB // 1000} GB")
            if time.monotonic() >= self.deadline:
                self.stopped_for = OutOfTimeError("out of time")
            self.process.kill()

    def wait_until_listening(self, route: str) -> None:
        while self.process.poll() is None:
            with suppress(ConnectionError):
                fetch(self.port, route)
                return
            time.sleep(0.002)
        raise ViewerFailedError(f"exited with {self.process.returncode}")


@contextmanager
def running(viewer: Viewer, logs: Path, cache: Path, cores: int = 2) -> Iterator[Server]:
    """A new process on that many cores. What goes wrong inside becomes ViewerFailedError."""
    if not viewer.program.exists():
        raise ViewerFailedError("is not installed")
    (port,) = free_ports(1)
    pinned = ",".join(map(str, sorted(os.sched_getaffinity(0))[:cores]))
    caches = dict.fromkeys(["XDG_CACHE_HOME", "TMPDIR"], str(cache))
    with subprocess.Popen(
        ["taskset", "-c", pinned, *viewer.command(logs, port)],
        env=os.environ | WORKER_ENVIRONMENT | caches,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as process:
        server = Server(port, process)
        threading.Thread(target=server.enforce_limits, daemon=True).start()
        try:
            server.wait_until_listening(viewer.listing)
            yield server
        except (OSError, RuntimeError, http.client.HTTPException) as error:
            raise server.stopped_for or ViewerFailedError(f"fails: {error}"[:100]) from error
        finally:
            # Ours may have a cache to finish, as after Ctrl-C.
            process.terminate() if isinstance(viewer, Fleetprof) else process.kill()
