"""Whether idle connections and a slow query delay the viewer's other requests."""

import json
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import urlencode

from tools.bench.measure import Check
from tools.bench.traces import capture_training
from tools.viewer import fetch, running_viewer

IDLE_CONNECTIONS = 500
ROUNDS = 5
REQUESTS_A_ROUND = 200
TARGET = 2
ENDLESS_SQL = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"


@contextmanager
def crowded(port: int, session: str) -> Iterator[None]:
    """Holds idle connections and an endless query, which must still be running at the end."""
    with ExitStack() as stack:
        *_, asking = [
            stack.enter_context(socket.create_connection(("127.0.0.1", port)))
            for _ in range(IDLE_CONNECTIONS + 1)
        ]
        query = urlencode({"session": session, "sql": ENDLESS_SQL})
        asking.sendall(f"GET /api/query?{query} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
        time.sleep(0.2)
        yield
        asking.setblocking(False)
        try:
            reply = asking.recv(4096)
        except BlockingIOError:
            return
        raise RuntimeError(f"the slow query ended early: {reply!r}")


@contextmanager
def one_core_busy() -> Iterator[None]:
    """What the query costs the machine, with no part in the server."""
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as spinner:
        try:
            yield
        finally:
            spinner.kill()


def milliseconds_each(port: int, path: str) -> Iterator[float]:
    for _ in range(REQUESTS_A_ROUND):
        started = time.perf_counter()
        fetch(port, path)
        yield 1000 * (time.perf_counter() - started)


def compare(port: int) -> list[Check]:
    session = json.loads(fetch(port, "/api/sessions"))[0]["name"]
    fetch(port, f"/api/timeline/tracks?{urlencode({'session': session})}")
    alone: list[float] = []
    beside: list[float] = []
    control: list[float] = []
    for _ in range(ROUNDS):
        alone += milliseconds_each(port, "/api/sessions")
        with one_core_busy():
            control += milliseconds_each(port, "/api/sessions")
        with crowded(port, session):
            beside += milliseconds_each(port, "/api/sessions")
        # The server gives the query up once it sees that its connection has closed.
        time.sleep(0.2)
    for name, times in [("Alone", alone), ("One core busy", control), ("In the crowd", beside)]:
        median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        print(f"{name}: median {median:.2f} ms, 95th percentile {high:.2f} ms")
    ratio = statistics.median(beside) / statistics.median(alone)
    name = f"Beside {IDLE_CONNECTIONS} idle and a slow query"
    return [Check(name, f"{ratio:.2f} times", f"at most {TARGET} times", ratio <= TARGET)]


def run(scratch: Path) -> list[Check]:
    with running_viewer(capture_training(scratch)) as viewer:
        return compare(viewer.port)
