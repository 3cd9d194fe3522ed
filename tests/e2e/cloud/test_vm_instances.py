"""list, connect and delete for VMs, through the real gcloud and a real sshd."""

import json
import os
import signal
import socket
import threading
from urllib.parse import urlsplit

import pytest
from background import in_background
from google_api import OTHER_ZONE, ZONE
from instances import records, served_root
from waiting import is_listening, wait_until

from tools.jobs import free_ports

PROXY = "dot-us-central1.notebooks.googleusercontent.com"
ORIGINAL = {"xprofiler_version": "0-0-17", "tb_backend_id": "abc"}
OURS = {"xprofiler_version": "fleetprof", "fleetprof_format": "1"}


def add(cloud, name, directory="gs://b/logs", labels=ORIGINAL, **fields):
    metadata = {"xprofiler_log_directory": directory} if directory else {}
    cloud.add_vm(name, labels=labels, metadata=metadata, **fields)


@pytest.fixture
def connect(fleetprof, cloud, calls):
    """There is a VM of xprofiler's. No tunnel outlives the test."""
    add(cloud, "vm")
    choice = ["connect", "-l", "gs://b/logs", "-z", ZONE]
    yield lambda *flags, **options: fleetprof(*choice, *flags, timeout=600, **options)
    fleetprof(*choice, "--disconnect")
    wait_until(lambda: calls.still_running() == [])


def test_list_shows_old_and_new_instances_as_they_are(fleetprof, cloud):
    old = {"xprofiler_log_directory": "b--slash--old--slash--logs", "tb_backend_id": "old"}
    add(cloud, "xprof-old", None, old)
    add(cloud, "both", "gs://b/new", old | ORIGINAL)
    add(cloud, "halted", status="TERMINATED", zone=OTHER_ZONE, labels={"xprofiler_version": "x"})
    add(cloud, "interrupted", labels={"xprofiler_version": "0-0-17"})
    add(cloud, "ours", labels=OURS)
    add(cloud, "ours-broken", labels=OURS)
    add(cloud, "my-xprof-box", None, {})
    add(cloud, "trainer", labels={})
    cloud.guest_attributes["ours"] = {"fleetprof/status": "ready-without-url no proxy here"}
    cloud.guest_attributes["ours-broken"] = {"fleetprof/status": "failed the disk is full"}

    done = fleetprof("list", "--json")
    assert [tuple(each.values()) for each in json.loads(done.stdout)] == [
        ("gs://b/logs", None, "halted", OTHER_ZONE, "stopped"),
        ("gs://b/new", f"https://abc-{PROXY}", "both", ZONE, "running"),
        ("gs://b/logs", None, "interrupted", ZONE, "unknown"),
        ("gs://b/logs", None, "ours", ZONE, "running"),
        ("gs://b/logs", None, "ours-broken", ZONE, "failed"),
        ("gs://b/old/logs", f"https://old-{PROXY}", "xprof-old", ZONE, "running"),
    ]
    assert "ours-broken has failed: the disk is full" in done.stderr

    table = fleetprof("list", "-z", ZONE, OTHER_ZONE, "-f", "status=TERMINATED", "name:h*").stdout
    assert [row.split() for row in table.splitlines()[2:]] == [
        ["gs://b/logs", "(stopped)", "halted", OTHER_ZONE]
    ]


def test_a_denied_listing_is_not_an_empty_one(fleetprof, cloud):
    cloud.deny("GET", "/instances$", "compute.instances.list")
    done = fleetprof("list", "--json", status=1)
    assert done.stdout == ""
    assert "Required 'compute.instances.list' permission" in done.stderr


def test_a_flag_that_gcloud_does_not_know_is_a_usage_error(fleetprof, cloud):
    assert "unrecognized arguments: --lmit=1" in fleetprof("list", "--lmit", 1, status=2).stderr


def test_a_tunnel_stays_until_it_is_closed_even_if_the_vm_is_gone(
    connect, cloud, calls, serve, tmp_path
):
    (port,) = free_ports(1)
    url = connect("-p", port, "--host-port", urlsplit(serve(tmp_path)).port).stdout
    assert url == f"http://localhost:{port}\n"
    assert served_root(url.strip()) == str(tmp_path)
    assert cloud.changes() == []

    cloud.vms.clear()
    assert connect("-d", "-p", port + 1).stdout == ""
    assert connect("-d").stdout == f"Closed the tunnel to vm at {url.strip()}.\n"
    assert not is_listening(port)
    assert calls.still_running() == []
    assert records("tunnels") == []


def test_delete_removes_what_it_showed_and_its_tunnel(fleetprof, connect, cloud, serve, tmp_path):
    (port,) = free_ports(1)
    done = connect("-p", port, "--host-port", urlsplit(serve(tmp_path)).port, "-m", "proxy")
    assert done.stdout == f"https://abc-{PROXY}\n"
    assert is_listening(port)

    add(cloud, "vm", zone=OTHER_ZONE)
    add(cloud, "kept")
    add(cloud, "deeper", "gs://b/logs/run")
    with in_background("delete", "-z", ZONE, "-l", "gs://b/logs") as command:
        assert command.stdout.readline() == "Found 2 instances to delete:\n"
        add(cloud, "latecomer")
        command.communicate("n\ny\n", timeout=600)
    assert command.returncode == 0
    assert [request.path.partition("/zones/")[2] for request in cloud.changes()] == [
        f"{ZONE}/instances/vm"
    ]
    assert not is_listening(port)


def test_a_tunnel_to_no_viewer_is_closed_again(connect):
    port, closed = free_ports(2)
    errors = connect("-p", port, "--host-port", closed, status=1).stderr
    assert "no viewer answers at its far end" in errors
    assert not is_listening(port)
    assert records("tunnels") == []


def test_a_busy_port_is_refused(connect, calls):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        errors = connect("-p", taken.getsockname()[1], status=1).stderr
    assert "another program listens on port" in errors
    assert calls.of("ssh") == []


def test_a_stopped_vm_is_not_dialled(connect, cloud):
    add(cloud, "vm", status="TERMINATED")
    assert "Run `gcloud compute instances start vm" in connect(status=1).stderr


def test_a_refused_login_is_explained(connect):
    errors = connect("-p", *free_ports(1), "--ssh-flag=-oPubkeyAuthentication=no", status=1).stderr
    assert "Permission denied (publickey)" in errors
    assert "--tunnel-through-iap" in errors


def test_a_tunnel_that_takes_too_long_is_ended(connect):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        flags = ["-p", *free_ports(1), "--host-port", silent.getsockname()[1], "--timeout", "1s"]
        assert "was not ready within 1.00 s" in connect(*flags, status=1).stderr
    assert records("tunnels") == []


def test_ctrl_c_ends_a_tunnel_that_is_being_checked(connect, calls):
    (port,) = free_ports(1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(240)
        ports = ["-p", port, "--host-port", silent.getsockname()[1]]
        with (
            in_background("connect", "-z", ZONE, "-n", "vm", *ports) as command,
            silent.accept()[0],
        ):
            os.killpg(command.pid, signal.SIGINT)
            _, errors = command.communicate(timeout=240)
    assert (command.returncode, "interrupted" in errors) == (1, True)
    assert calls.still_running() == []
    assert not is_listening(port)


def test_a_denied_deletion_fails(fleetprof, cloud):
    add(cloud, "vm")
    cloud.deny("DELETE", "/instances/", "compute.instances.delete")
    done = fleetprof("delete", "-q", "-z", ZONE, "-n", "vm", status=1)
    assert "Required 'compute.instances.delete' permission" in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize(
    ("words", "method", "message"),
    [
        (["list"], "GET", "interrupted"),
        (["delete", "-q", "-n", "vm"], "DELETE", "Google may finish the deletion even so"),
    ],
)
def test_ctrl_c_ends_a_call_that_hangs(cloud, calls, words, method, message):
    add(cloud, "vm")
    reached, over = threading.Event(), threading.Event()

    def hang(_):
        reached.set()
        over.wait(480)

    cloud.script(method, "/instances", hang)
    with in_background(*words, "-z", ZONE) as command:
        wait_until(lambda: reached.is_set() or command.poll() is not None)
        os.killpg(command.pid, signal.SIGINT)
        output, errors = command.communicate(timeout=240)
    over.set()
    assert (command.returncode, output) == (1, "")
    assert message in errors
    assert calls.still_running() == []


@pytest.mark.parametrize("words", [["list"], ["delete", "-q", "-n", "vm"]])
def test_a_call_that_hangs_runs_out_of_time(fleetprof, cloud, calls, words):
    over = threading.Event()
    cloud.script("GET", "/instances", lambda _: over.wait(480) and None)
    done = fleetprof(*words, "-z", ZONE, "--timeout", "3s", status=1)
    over.set()
    assert done.stdout == ""
    assert "no answer within 3.00 s (--timeout allows more)" in done.stderr
    assert calls.still_running() == []
