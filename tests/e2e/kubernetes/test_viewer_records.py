"""`list`, `connect` and `delete` with --gke, on instances as `xprofiler` makes them."""

import json
import signal

import pytest
from api_client import get
from background import ended, in_background
from kubernetes.cluster import rule
from kubernetes.hosted import add_xprofilers_instance, interrupt_when
from kubernetes.pods import running_status
from routing import assert_nothing_outlives
from waiting import wait_until

from tools.jobs import free_ports

KINDS = ("services", "deployments", "horizontalpodautoscalers")
LISTING = [rule("get list", "services pods"), rule("get list", "deployments", "apps")]


@pytest.fixture
def three(cluster):
    add_xprofilers_instance(cluster, "one", "gs://bucket/a")
    add_xprofilers_instance(cluster, "two", "gs://bucket/b/")
    add_xprofilers_instance(cluster, "three", "gs://bucket/b", zone="europe-west4-a")


@pytest.fixture
def names(fleetprof):
    def listed(*flags):
        rows = json.loads(fleetprof("list", "--gke", "--json", *flags).stdout)
        return sorted(row["name"] for row in rows)

    return listed


@pytest.fixture
def running(cluster):
    """Gives xprofiler's instance "one" a ready pod, whose port 9001 leads to an address."""

    def start(address):
        cluster.node.stalled = True
        add_xprofilers_instance(cluster, "one", "gs://bucket/a")
        deployment = cluster.path("deployments") + "/one-tb"
        cluster.api("PATCH", deployment, {"spec": {"replicas": 1}})
        (pod,) = wait_until(lambda: cluster.objects("pods"), "it has a pod")
        name = pod["metadata"]["name"]
        path = f"{cluster.path('pods')}/{name}"
        binding = {"metadata": {"name": name}, "target": {"name": "node"}}
        cluster.api("POST", f"{path}/binding", binding)
        cluster.lead_ports(name, {9001: address})
        cluster.api("PATCH", f"{path}/status", {"status": running_status("127.2.0.1")})
        wait_until(lambda: cluster.api("GET", deployment)["status"].get("readyReplicas"), "ready")

    return start


def instances_left(cluster):
    objects = [each for kind in KINDS for each in cluster.objects(kind)]
    return sorted(each["metadata"]["labels"]["instance"] for each in objects)


def test_list_takes_every_form(fleetprof, cluster, three, names):
    done = fleetprof("list", "--gke", "-n", "one", "--context", "test", "--extra=1", "-v")
    assert done.stdout.splitlines()[2].split()[:4] == [
        "gs://bucket/a",
        "(stopped)",
        "one",
        "us-central1-a",
    ]
    assert "--extra has no effect" in done.stderr
    assert "+ kubectl --context=test " in done.stderr
    assert names() == ["one", "three", "two"]
    assert names("-z", "europe-west4-a") == ["three"]
    assert names("-l", "gs://bucket/b") == ["three", "two"]
    assert names("-l", "gs://bucket/b", "-n", "one") == ["one", "three", "two"]
    assert names("-l", "gs://bucket/none") == []
    assert names("--namespace", "default") == []


def test_a_denied_listing_is_not_an_empty_one(fleetprof, cluster, three, names):
    cluster.become(*LISTING)
    assert names("--namespace", cluster.namespace) == ["one", "three", "two"]
    done = fleetprof("list", "--gke", status=1)
    assert done.stdout == ""
    assert 'cannot list resource "services"' in done.stderr
    assert "choose another --namespace" in done.stderr
    cluster.log_in("expired")
    assert "Log in again" in fleetprof("list", "--gke", status=1).stderr


def test_delete_removes_only_what_was_agreed(fleetprof, cluster, three):
    everything = instances_left(cluster)
    plan = fleetprof("delete", "--gke", "-n", "one", "--dry-run").stdout
    assert "instance=one" in plan
    assert instances_left(cluster) == everything

    fleetprof("delete", "--gke", "-l", "gs://bucket/b", input="n\ny\n")
    assert instances_left(cluster) == ["one"] * 5 + ["three"] * 5
    fleetprof("delete", "--gke", "-z", "us-central1-a", "-n", "three", "-q", status=1)
    fleetprof("delete", "--gke", "-z", "us-central1-a", "-n", "one", "-q")
    assert instances_left(cluster) == ["three"] * 5


def test_one_name_in_two_namespaces_must_be_told_apart(fleetprof, cluster, three):
    other = cluster.add_namespace()
    add_xprofilers_instance(cluster, "one", "gs://bucket/a", namespace=other)
    assert "--namespace" in fleetprof("delete", "--gke", "-n", "one", "-q", status=2).stderr
    fleetprof("delete", "--gke", "-n", "one", "-q", "--namespace", other)
    assert (cluster.objects("services", other), instances_left(cluster).count("one")) == ([], 5)


def test_a_denied_delete_keeps_the_record(fleetprof, cluster, three):
    cluster.become(*LISTING, rule("delete", "services"))
    scope = ["--gke", "--namespace", cluster.namespace]
    assert "cannot delete one" in fleetprof("delete", *scope, "-n", "one", "-q", status=1).stderr
    assert instances_left(cluster).count("one") == 5


def test_connect_reaches_xprofilers_viewer(fleetprof, cluster, running, serve, tmp_path):
    running(serve(tmp_path).removeprefix("http://").rstrip("/"))
    port, closed = free_ports(2)
    connect = ["connect", "--gke", "-z", "us-central1-a", "-l", "gs://bucket/a", "-p", port]
    assert get(fleetprof(*connect).stdout.strip(), "sessions") == []
    assert fleetprof(*connect, "-m", "proxy").stdout == "https://one.proxy.test\n"
    assert "Closed the tunnel" in fleetprof(*connect, "-d").stdout

    assert "--host-port" in fleetprof(*connect, "--host-port", closed, status=1).stderr
    cluster.become(*LISTING)
    errors = fleetprof(*connect, "--namespace", cluster.namespace, status=1).stderr
    assert "pods/portforward" in errors
    assert "forbidden" in errors


def test_connect_refuses_a_viewer_with_no_pod(fleetprof, three):
    assert "its status is stopped" in fleetprof("connect", "--gke", "-n", "one", status=1).stderr


def test_a_tunnel_to_a_silent_viewer_ends_with_its_command(fleetprof, running, silent_server):
    running(f"127.0.0.1:{silent_server.getsockname()[1]}")
    connect = ["connect", "--gke", "-n", "one", "-p", *free_ports(1)]
    assert "interrupted" in interrupt_when(silent_server.accept, *connect)
    assert "cannot connect" in fleetprof(*connect, "--timeout", "1s", status=1).stderr
    assert_nothing_outlives()


@pytest.mark.parametrize("command", ["list", "delete -n one -q", "connect -n one"])
def test_a_cluster_that_does_not_answer(fleetprof, cluster, silent_server, command):
    port = silent_server.getsockname()[1]
    config = cluster.kubeconfig.read_text()
    cluster.kubeconfig.write_text(config.replace(cluster.api.url, f"https://127.0.0.1:{port}"))
    with in_background(*command.split(), "--gke") as process, silent_server.accept()[0]:
        process.send_signal(signal.SIGINT)
        assert ended(process, 1)[0] == ""
    if not command.startswith("connect"):
        errors = fleetprof(*command.split(), "--gke", "--timeout", "1s", status=1).stderr
        assert "no answer within 1.00 s" in errors
    assert_nothing_outlives()

    silent_server.close()
    errors = fleetprof(*command.split(), "--gke", status=1).stderr
    assert "refused" in errors
    assert "kubectl cluster-info" in errors
