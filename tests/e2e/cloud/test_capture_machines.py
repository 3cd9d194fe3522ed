"""Captures VMs and TPUs by name, through the real gcloud, ssh and sshd."""

import json
import os
import re
import shlex
import signal
import subprocess
import threading
from pathlib import Path

import pytest
from capturing import files_under, finish, open_window, statuses
from google_api import ZONE
from real_sshd import PROGRAMS
from routing import (
    PATIENT,
    assert_nothing_outlives,
    children,
    let_steps_run,
    saved_hosts,
    saved_session,
    serving_at,
)
from running import traces_in, under_run

from tools.jobs import free_ports, running_job
from tools.paths import FLEETPROF
from tools.torchrun import TorchJob

NOWHERE = "127.0.0.99"


@pytest.fixture(scope="module")
def tensorflow():
    with running_job("tensorflow_alone", [0.02, 0.02]) as workers:
        yield workers


@pytest.fixture
def capture(fleetprof, cloud, tmp_path):
    def run(*flags, logs=tmp_path / "logs", **options):
        done = fleetprof(
            "capture", "-l", logs, "-z", ZONE, *PATIENT, *flags, timeout=600, **options
        )
        assert_nothing_outlives()
        return done

    return run


def logins(calls):
    return [call for call in calls.of("gcloud") if "ssh" in call]


def test_one_login_reaches_all_workers_of_a_tpu(capture, cloud, calls, jax, report_of, tmp_path):
    cloud.add_tpu("slice", ["127.0.0.2", "127.0.0.3"], project="other")
    with serving_at({"127.0.0.1": jax[0], "127.0.0.3": jax[1]}) as port:
        flags = ["-n", "slice", "-f", "jax", "-p", port, "-v", "--project", "other"]
        done = capture(*flags, "--route", "tunnel")
    session = saved_session(done.stdout, tmp_path / "logs")
    report = report_of(session)
    assert [host["name"] for host in report["hosts"]] == ["slice-w-0", "slice-w-1"]
    assert all(host["events"] > 0 for host in report["hosts"])
    assert len(logins(calls)) == 1
    assert all("--project=other" in call for call in calls.of("gcloud"))
    assert "+ gcloud compute tpus tpu-vm ssh slice" in done.stderr


def test_hosts_that_answer_are_dialled_and_the_others_are_named(capture, cloud, calls, jax):
    cloud.add_tpu("one", ["127.0.0.2"])
    cloud.add_tpu("two", ["127.0.0.3", "127.0.0.4"], labels={"job": "train"})
    cloud.add_tpu("off", [], state="PREEMPTED", labels={"job": "train"})
    cloud.add_tpu("unrelated", ["127.0.0.5"], labels={"job": "serve"})
    with serving_at({"127.0.0.2": jax[0], "127.0.0.4": jax[1]}) as port:
        done = capture(
            "-n", "one", "typo", "--selector", "job=train", "-p", port, "--json", status=3
        )
    assert {host["name"]: host["status"] for host in json.loads(done.stdout)["hosts"]} == {
        "one": "stored",
        "typo": "not found",
        "off": "not running",
        "two-w-0": "refused",
        "two-w-1": "stored",
    }
    assert len(calls.of("gcloud")) == 1


def test_tensorflow_is_fetched_from_its_disk_into_a_bucket(
    capture, cloud, calls, jax, tensorflow, gcs, report_of, tmp_path
):
    """Neither VM can be dialled, from here or from the other, so each gets its own tunnel."""
    cloud.add_vm("tf", ip="127.0.0.2", internal_ip=NOWHERE)
    cloud.add_vm("jx", ip="127.0.0.3", internal_ip=NOWHERE)
    disk = tmp_path / "it's $HOME, a disk"
    disk.mkdir()
    with (
        serving_at({"127.0.0.1": tensorflow[0]}) as first,
        serving_at({"127.0.0.1": jax[0]}) as second,
    ):
        flags = ["--non-tpu-vm", "-n", f"tf:{first}", f"jx:{second}", "-f", "tensorflow"]
        done = capture(*flags, "--host-directory", disk, logs=gcs.url)
    session = saved_session(done.stdout, gcs.url)
    report = report_of(session)
    assert {host["name"] for host in report["hosts"] if host["events"] > 0} == {"jx", "tf"}
    assert len(logins(calls)) == 2
    assert list(disk.iterdir()) == []


def test_one_login_fetches_from_all_workers_of_a_tpu_through_the_ssh_proxy(
    capture, cloud, calls, tensorflow, tmp_path
):
    helper = calls.folder / "corp-ssh-helper"
    helper.write_text(
        '#!/bin/bash\necho "$1" >>"$0.hosts"; exec 3<>"/dev/tcp/$1/$2"; cat <&3 & cat >&3\n'
    )
    helper.chmod(0o755)
    public, internal = ["127.0.0.2", "127.0.0.3"], ["127.0.0.12", "127.0.0.13"]
    cloud.add_tpu("tf", public, internal_ips=internal)
    with serving_at(dict(zip(internal, tensorflow, strict=True))) as port:
        done = capture("-n", "tf", "-p", port, "-u", "-d", 1000)
    assert saved_hosts(done.stdout, tmp_path / "logs") == ["tf-w-0", "tf-w-1"]
    assert "Opening" not in done.stderr
    assert len(logins(calls)) == 1
    assert sorted(helper.with_suffix(".hosts").read_text().split()) == public
    written = Path(shlex.split(calls.of("ssh")[-1][-1])[-1])
    assert written.is_relative_to("/tmp")
    assert not written.parent.exists()


def test_a_host_that_cannot_be_the_gateway_costs_only_itself(capture, cloud):
    cloud.add_vm("down", ip=NOWHERE)
    cloud.add_vm("up", ip="127.0.0.2")
    flags = ["--non-tpu-vm", "-n", "down", "up", "-p", *free_ports(1), "-f", "pytorch", "--json"]
    done = capture(*flags, status=1)
    assert statuses(done.stdout) == ["no tunnel", "refused"]
    assert f"ssh: connect to host {NOWHERE} port" in done.stderr
    assert "calls torch_xla.debug.profiler.start_server(PORT)" in done.stderr


def test_a_missing_tpu_suggests_a_vm(capture, tmp_path):
    done = capture("-n", "worker", status=1)
    assert f"not found: no TPU of that name is in {ZONE}" in done.stderr
    assert "add --non-tpu-vm" in done.stderr
    assert "Profile saved" not in done.stdout
    assert files_under(tmp_path / "logs") == []


def test_a_denied_listing_is_not_an_empty_one(capture, cloud):
    cloud.deny("GET", "/instances$", "compute.instances.list")
    errors = capture("--non-tpu-vm", "-n", "a", "b", status=1).stderr
    assert "Required 'compute.instances.list' permission" in errors
    assert "not found" not in errors


def test_a_denied_login_is_reported(capture, cloud, calls):
    cloud.add_vm("vm", ip=NOWHERE)
    # This stops gcloud before --internal-ip has the VM ask a metadata server who it is.
    cloud.deny("GET", "/instances/vm$", "compute.instances.get")
    flags = ["--non-tpu-vm", "-n", "vm", "gone", "-p", *free_ports(1), "--internal-ip"]
    errors = capture(*flags, status=1).stderr
    assert "no tunnel: gcloud: (gcloud.compute.ssh)" in errors
    assert "Required 'compute.instances.get' permission" in errors
    assert "--internal-ip" in logins(calls)[0]


@pytest.fixture
def stalled_login(cloud):
    """An event that is set once `gcloud compute ssh vm` is under way. It never gets through."""
    cloud.add_vm("vm")
    begun, released = threading.Event(), threading.Event()

    def stall(_):
        begun.set()
        released.wait()

    cloud.script("GET", "/projects/[^/]+$", stall)
    yield begun
    released.set()


def test_a_tunnel_that_does_not_come_up_times_out(capture, stalled_login):
    flags = ["--non-tpu-vm", "-n", "vm", "--route", "tunnel", "--tunnel-timeout", "1s"]
    assert "no tunnel: it was not up within 1.00 s" in capture(*flags, status=1).stderr


def test_ctrl_c_while_a_tunnel_opens_cancels(stalled_login, tmp_path):
    command = [FLEETPROF, "capture", "-l", tmp_path, "-z", ZONE, "--non-tpu-vm", "-n", "vm"]
    with subprocess.Popen(
        [*command, "--route=tunnel"], stderr=subprocess.PIPE, text=True
    ) as process:
        begun = stalled_login.wait(300)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate(timeout=120)[1]
    assert (begun, process.returncode) == (True, 1)
    assert_nothing_outlives()


def test_ctrl_c_in_the_window_still_fetches_the_trace(cloud, tensorflow, tmp_path):
    cloud.add_vm("vm")
    flags = ["-z", ZONE, "--non-tpu-vm", "-n", "vm", "-p", tensorflow[0].profiler_port, *PATIENT]
    with open_window("-l", tmp_path, *flags, "-d", 0, "--route", "tunnel") as process:
        let_steps_run()
        process.send_signal(signal.SIGINT)
        assert finish(process, 0) == ["stored"]
    assert_nothing_outlives()


# These two come last, since each leaves a worker in its window.


def test_a_tunnel_that_closes_is_not_blamed_on_the_workload(cloud, jax, tmp_path):
    cloud.add_vm("vm")
    flags = ["-z", ZONE, "--non-tpu-vm", "-n", "vm", "-p", jax[1].profiler_port, *PATIENT]
    with open_window("-l", tmp_path, *flags, "-d", 0, "--route", "tunnel") as process:
        (ssh,) = [pid for pid, line in children().items() if line.startswith(f"{PROGRAMS}/ssh ")]
        os.kill(ssh, signal.SIGTERM)
        assert finish(process, 1) == ["no tunnel"]


def test_no_tunnel_outlives_a_killed_capture(cloud, jax, tmp_path):
    cloud.add_vm("vm")
    flags = ["-z", ZONE, "--non-tpu-vm", "-n", "vm", "-p", jax[0].profiler_port, *PATIENT]
    with open_window("-l", tmp_path, *flags, "-d", "1m", "--route", "tunnel"):
        socket = Path(re.search(r" -M -S (\S+)", " ".join(children().values()))[1])
    assert_nothing_outlives()
    socket.unlink(missing_ok=True)
    socket.parent.rmdir()


@pytest.mark.pytorch
def test_a_login_reaches_plain_pytorch_on_a_machines_loopback(fleetprof, cloud, calls, tmp_path):
    cloud.add_tpu("one", ["127.0.0.2"])
    with under_run(TorchJob("ddp", ranks=2, slow_rank=1, loader_seconds=0.1).command()) as machine:
        machine.wait_for_ranks(2)
        port = machine.address.rpartition(":")[2]
        fleetprof("capture", "-l", tmp_path, "-z", ZONE, "-n", "one", "-p", port, *PATIENT)
    assert len(logins(calls)) == 1
    assert list(traces_in(tmp_path / "tensorboard")) == ["rank0", "rank1"]
