"""What the tests of capture by name share."""

import json
import os
import re
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from tools.jobs import free_ports
from tools.relay import Relay

# A loaded machine must not turn a host that can be dialled into one that cannot.
PATIENT = ["--connect-timeout", "60s"]
SAVED = re.compile(r"^Profile saved to (.+) and session id is (session_[\d_]+)\.$", re.MULTILINE)


@contextmanager
def serving_at(workers_by_ip):
    """Yields a port at which each IP leads to its worker, and no other IP leads anywhere.

    A worker itself listens on every address, so it could neither share a port nor be out of reach.
    """
    (port,) = free_ports(1)
    with ExitStack() as stack:
        for ip, worker in workers_by_ip.items():
            stack.enter_context(Relay(f"http://{worker.address}", listen=(ip, port)))
        yield port


def saved_session(output, log_directory):
    """The folder that the last line of a capture names."""
    folder, session = SAVED.search(output).groups()
    assert folder == f"{log_directory}/tensorboard"
    return f"{folder}/plugins/profile/{session}"


def saved_hosts(output, log_directory):
    files = Path(saved_session(output, log_directory)).iterdir()
    return sorted(file.name.removesuffix(".xplane.pb") for file in files)


def children():
    """What this test has started, at any depth, as {id: command line}. Its HOME is its own."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if f"HOME={os.environ['HOME']}".encode() in (process / "environ").read_bytes().split(
                b"\0"
            ):
                found[int(process.name)] = (process / "cmdline").read_text().replace("\0", " ")
    return found


def assert_nothing_outlives():
    deadline = time.monotonic() + 60
    while left := children():
        assert time.monotonic() < deadline, left
        time.sleep(0.05)


def enter_pod(cluster, monkeypatch, *rules):
    """Gives fleetprof what a pod with these rights would have. Returns the account's folder."""
    cluster.become(*rules)
    token = json.loads(cluster.kubeconfig.read_text())["users"][0]["user"]["token"]
    account = Path.home() / "serviceaccount"
    account.mkdir()
    (account / "token").write_text(token)
    (account / "namespace").write_text(cluster.namespace)
    (account / "ca.crt").write_bytes(cluster.api.certificate.read_bytes())
    monkeypatch.setenv("FLEETPROF_SERVICE_ACCOUNT_DIR", str(account))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", str(cluster.api.port))
    return account


def let_steps_run():
    """Nothing outside a worker shows that it has recorded an event; it takes 20 ms for a step."""
    time.sleep(2)
