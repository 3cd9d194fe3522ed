"""Captures pods by name and by label, through the real kubectl and API server."""

import json
import signal

import pytest
from capturing import finish, open_window, statuses
from kubernetes.cluster import rule
from routing import (
    PATIENT,
    assert_nothing_outlives,
    children,
    enter_pod,
    let_steps_run,
    saved_hosts,
    saved_session,
    serving_at,
)
from running import traces_in, under_run

from tools.jobs import free_ports, running_job
from tools.torchrun import TorchJob

TRAIN = {"app": "train"}


@pytest.fixture(scope="module")
def tensorflow():
    with running_job("tensorflow_alone", [0.02]) as workers:
        yield workers[0]


@pytest.fixture
def capture(fleetprof, cluster, tmp_path):
    def run(*flags, **options):
        logs = tmp_path / "logs"
        done = fleetprof(
            "capture", "-l", logs, "-o", "gke", *PATIENT, *flags, timeout=600, **options
        )
        assert_nothing_outlives()
        return done

    return run


@pytest.fixture
def port():
    """Nothing listens on it at any pod's address."""
    return free_ports(1)[0]


def set_phase(cluster, pod, phase):
    cluster.api("PATCH", f"{cluster.path('pods')}/{pod}/status", {"status": {"phase": phase}})


def test_a_selector_finds_jax_and_tensorflow_behind_port_forwards(
    capture, cluster, jax, tensorflow, port, report_of, tmp_path
):
    namespace = cluster.add_namespace()
    for name, worker in {"jax-0": jax[0], "jax-1": jax[1], "tf": tensorflow}.items():
        cluster.add_pod(name, labels=TRAIN, ports={port: worker.address}, namespace=namespace)
    cluster.add_pod("other", labels={"app": "serve"}, namespace=namespace)
    disk = tmp_path / "it's $HOME, a disk"
    disk.mkdir()
    flags = ["--selector", "app in (train)", "--namespace", namespace, "--context", "test", "-v"]
    done = capture(*flags, "-p", port, "--host-directory", disk, "--container", "main")

    session = saved_session(done.stdout, tmp_path / "logs")
    hosts = report_of(session)["hosts"]
    assert [host["name"] for host in hosts if host["events"] > 0] == ["jax-0", "jax-1", "tf"]
    assert list(disk.iterdir()) == []
    calls = [line.split()[2:5] for line in done.stderr.splitlines() if line.startswith("+ kubectl")]
    assert [call[2] for call in calls] == ["get", *["port-forward"] * 3, "exec", "exec"]
    assert all(call[:2] == ["--context=test", f"--namespace={namespace}"] for call in calls)


def test_pods_that_answer_are_dialled_without_a_tunnel(capture, cluster, jax, tmp_path):
    ips = [cluster.add_pod(f"worker-{i}", labels=TRAIN) for i in (1, 2, 10, 11, 12)]
    set_phase(cluster, "worker-12", "Succeeded")
    cluster.become(rule("list", "pods"))
    with serving_at({ips[0]: jax[0], ips[2]: jax[1]}) as port:
        done = capture("--selector", "app=train", "--sample", 2, "-p", port)
    assert saved_hosts(done.stdout, tmp_path / "logs") == ["worker-1", "worker-10"]
    assert "Leaving out 1 finished pod.\nTaking 2 of 4 hosts." in done.stderr


def test_each_named_pod_fails_by_itself(capture, cluster, jax, port):
    cluster.add_pod("good", ports={port: jax[0].address})
    cluster.add_pod("deaf")
    cluster.add_pod("late")
    set_phase(cluster, "late", "Pending")
    done = capture("-n", "good", "deaf", "late", "typo", "-p", port, "--json", status=3)
    assert statuses(done.stdout) == ["stored", "refused", "not running", "not found"]


def test_a_selector_that_matches_nothing_is_not_a_denial(capture, cluster):
    assert "matches 'app=train'" in capture("--selector", "app=train", status=1).stderr
    cluster.become(rule("get", "services"))
    errors = capture("--selector", "app=train", status=1).stderr
    assert 'cannot list resource "pods"' in errors
    assert "matches" not in errors


def test_a_denied_port_forward_or_fetch_names_the_permission(
    capture, cluster, tensorflow, port, tmp_path
):
    cluster.add_pod("tf", ports={port: tensorflow.address})
    flags = ["-n", "tf", "-p", port, "--host-directory", tmp_path / "disk", "--json"]
    cluster.become(rule("get", "pods"))
    (host,) = json.loads(capture(*flags, status=1).stdout)["hosts"]
    assert host["status"] == "no tunnel"
    assert "pods/portforward" in host["message"]

    cluster.become(rule("get create", "pods pods/portforward"))
    (host,) = json.loads(capture(*flags, status=1).stdout)["hosts"]
    assert host["status"] == "not fetched"
    assert "pods/exec" in host["message"]
    (left,) = (tmp_path / "disk").rglob("*.xplane.pb")
    assert str(left) in host["message"]


def test_too_many_pods_to_forward_are_refused(capture, cluster, port):
    for i in range(33):
        cluster.add_pod(f"worker-{i}", labels=TRAIN)
    errors = capture("--selector", "app=train", "-p", port, status=1).stderr
    assert "33 pods cannot be dialled from here" in errors


def test_ctrl_c_ends_the_window_and_then_the_port_forward(cluster, jax, port, tmp_path):
    cluster.add_pod("worker", ports={port: jax[0].address})
    with open_window(
        "-l", tmp_path, "-o", "gke", "-n", f"worker:{port}", "-d", 0, *PATIENT
    ) as process:
        let_steps_run()
        assert any(" port-forward " in command for command in children().values())
        process.send_signal(signal.SIGINT)
        assert finish(process, 0) == ["stored"]
    assert_nothing_outlives()


def test_a_pod_with_no_kubectl_asks_the_api_server(
    capture, cluster, jax, tensorflow, monkeypatch, tmp_path
):
    ips = [cluster.add_pod(name, labels=TRAIN) for name in ("jax", "tf")]
    account = enter_pod(cluster, monkeypatch, rule("list", "pods"))
    monkeypatch.setenv("PATH", str(account))
    with serving_at({ips[0]: jax[0], ips[1]: tensorflow}) as port:
        done = capture("--selector", "app=train", "-p", port)
    assert saved_hosts(done.stdout, tmp_path / "logs") == ["jax", "tf"]

    assert "unable to parse" in capture("--selector", "app in train", status=1).stderr
    errors = capture("--selector", "app=train", "--namespace", "default", status=1).stderr
    assert "kubectl -n default create role" in errors
    (account / "ca.crt").write_text("")
    assert "cannot connect to 127.0.0.1" in capture("--selector", "app=train", status=1).stderr


@pytest.mark.torch
def test_pytorch_xla_is_captured_with_its_steps(
    capture, cluster, port, fleetprof, report_of, tmp_path
):
    with running_job("torch_alone", [0.02]) as (worker,):
        cluster.add_pod("torch", ports={port: worker.address})
        fleetprof(
            "capture", "-l", tmp_path, "-o", "gke", "-n", f"torch:{port}", "-f", "pytorch", *PATIENT
        )
    report = report_of(tmp_path)
    assert [host["name"] for host in report["hosts"]] == ["torch"]
    assert report["problems"] == []
    assert report["steps"]["count"] > 0
    assert not report["steps"]["inferred"]
    assert report["steps"]["mean_ms"] >= 20


@pytest.mark.pytorch
def test_a_selector_finds_plain_pytorch_on_a_pods_loopback(fleetprof, cluster, tmp_path):
    with under_run(TorchJob("ddp", ranks=2, slow_rank=1, loader_seconds=0.1).command()) as machine:
        machine.wait_for_ranks(2)
        cluster.add_pod("train-0", labels=TRAIN, ports={9012: machine.address})
        done = fleetprof(
            "capture", "-l", tmp_path, "-o", "gke", "--selector", "app=train", *PATIENT
        )
    assert "Opening port forwards to 1 host" in done.stderr
    assert list(traces_in(tmp_path / "tensorboard")) == ["rank0", "rank1"]
