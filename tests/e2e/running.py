"""What the tests of `fleetprof run` share: real PyTorch jobs under it, and their captured files."""

import gzip
import json
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path

from needs import require
from waiting import wait_until

from tools.jobs import free_ports
from tools.paths import FLEETPROF
from tools.torchrun import Launch, launched


def listen_flag(port):
    return f"--listen=127.0.0.1:{port}"


def children_of(pid):
    lists = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for file in lists for child in file.read_text().split()]


def variable_of(pid, name):
    entries = Path(f"/proc/{pid}/environ").read_text().split("\0")
    return dict(entry.split("=", 1) for entry in entries if entry).get(name)


def is_listener(pid):
    return Path(f"/proc/{pid}/comm").read_text() == "fleetprof-run\n"


def listener_of(run):
    (listener,) = filter(is_listener, children_of(run.pid))
    return listener


@dataclass(frozen=True)
class Machine:
    """One `fleetprof run`, and the job that it started."""

    launch: Launch
    address: str

    def wait_for_ranks(self, count):
        wait_until(lambda: self.launch.ready_ranks() >= count, "the ranks take steps")

    def job(self):
        (job,) = [pid for pid in children_of(self.launch.process.pid) if not is_listener(pid)]
        return job

    def rank(self, number):
        ranks = children_of(self.job())
        return next(pid for pid in ranks if variable_of(pid, "RANK") == str(number))

    def folder(self):
        return Path(variable_of(self.job(), "KINETO_IPC_SOCKET_DIR"))

    def is_tracing(self):
        return any(self.folder().rglob("*.tmp"))


@contextmanager
def under_run(command, environment=None):
    require("pytorch")
    (port,) = free_ports(1)
    with launched([FLEETPROF, "run", listen_flag(port), "--", *command], environment) as launch:
        yield Machine(launch, f"127.0.0.1:{port}")


def traces_in(logs):
    """Each file's JSON by its name without the suffix. No key is repeated in any."""

    def without_repeats(pairs):
        assert len(dict(pairs)) == len(pairs)
        return dict(pairs)

    (session,) = (logs / "plugins/profile").iterdir()
    return {
        file.name.removesuffix(".pt.trace.json.gz"): json.loads(
            gzip.decompress(file.read_bytes()),
            parse_float=Decimal,
            object_pairs_hook=without_repeats,
        )
        for file in sorted(session.iterdir())
    }


def start_ms(trace):
    """When Kineto began to record, with which it dates the names of threads and processes."""
    start_us = min(event["ts"] for event in trace["traceEvents"] if event["ph"] == "M")
    return (trace["baseTimeNanoseconds"] + 1000 * start_us) / 10**6


def names_in(trace):
    return {event["name"] for event in trace["traceEvents"]}


def problems_of(output):
    """From `capture --json` of one host: its status, and the message of each rank that has one."""
    (host,) = json.loads(output)["hosts"]
    ranks = host["ranks"] or []
    return host["status"], {rank["name"]: rank["message"] for rank in ranks if rank["message"]}
