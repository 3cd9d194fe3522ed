"""`create --gke`, whose pods run as processes from the manifests that the API server took."""

import json
import shlex
import subprocess

import pytest
from api_client import get, post, send
from background import ended, in_background, wait_for_line
from kubernetes.cluster import rule
from kubernetes.hosted import IMAGE, interrupt_when, manifests_in
from places import GcsBucket
from viewer.hosted.google_services import HOSTNAME

from tools.jobs import free_ports

GKE = "gke_my-project_us-central1_training"
FAMILY = "services secrets serviceaccounts pods"


@pytest.fixture
def port():
    return free_ports(1)[0]


@pytest.fixture
def command(cluster, logs, port):
    return ["create", "--gke", "-l", logs, "--namespace", cluster.namespace, "--pod-port", port]


@pytest.fixture
def create(fleetprof, command):
    return lambda *flags, **options: fleetprof(*command, *flags, timeout=600, **options)


def session_names(url):
    return [session["name"] for session in get(url, "sessions")]


def test_a_viewers_life_on_gke(fleetprof, cluster, google, gcs, logs, port):
    """With no image, namespace or account to start from."""
    cluster.call_it(GKE)
    home = f"{cluster.namespace}-new"
    cluster.kubelet.nodes[home] = cluster.node
    proxies = {"latest": {"proxy-urls": {"us-central1": [f"{google.proxy}/tunnel"]}}}
    GcsBucket(gcs.endpoint, "dl-platform-public-configs").put(
        "proxy-agent-config.json", json.dumps({"agent-docker-containers": proxies}).encode()
    )
    where = ["--gke", "-z", "us-central1-a", "-l", logs]
    made = fleetprof("create", *where, "--namespace", home, "--pod_port", port, "--json")
    instance = json.loads(made.stdout)
    assert instance.pop("name").startswith("xprofiler-")
    assert instance == {
        "log_directory": logs,
        "url": f"https://{HOSTNAME}",
        "zone": "us-central1-a",
        "status": "running",
    }
    assert f"Created the namespace {home}." in made.stderr
    assert json.loads(fleetprof("list", *where, "--json").stdout) == [json.loads(made.stdout)]

    assert session_names(google.front) == ["first"]
    (local,) = free_ports(1)
    url = fleetprof("connect", *where, "-p", local).stdout.strip()
    assert (url, session_names(url)) == (f"http://localhost:{local}", ["first"])
    through_the_service = {"Host": f"viewer.{home}.svc"}
    get(f"http://127.0.0.1:{port}", "sessions", status=401, headers=through_the_service)

    # The capture form may look for pods in the context's namespace, and in no other.
    post(url, "capture", {"selector": "app=train", "namespace": cluster.namespace}, status=404)
    post(url, "capture", {"selector": "app=train", "namespace": "default"}, status=403)

    fleetprof("connect", *where, "--disconnect")
    with pytest.raises(ConnectionRefusedError):
        send(url, "GET", "/healthz")
    before = gcs.keys()
    fleetprof("delete", *where, "-q")
    cluster.wait_until_empty(home, cluster.namespace)
    assert gcs.keys() == before


def test_an_image_in_a_restricted_namespace(create, fleetprof, cluster, node, gcs, port):
    """The proxy's pod and the Role are refused, and the viewer is of use without them."""
    restricted = {"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}
    cluster.api("PATCH", f"/api/v1/namespaces/{cluster.namespace}", restricted)
    all_verbs = "get list create delete"
    cluster.become(
        rule(all_verbs, f"{FAMILY} pods/portforward"),
        rule(all_verbs, "deployments", "apps"),
        rule(all_verbs, "horizontalpodautoscalers", "autoscaling"),
    )
    made = create("--image", IMAGE, "-n", "mine", "--shareable-url=yes")
    assert "There is no shareable URL" in made.stderr
    assert "hostNetwork=true" in made.stderr
    assert f"will not find pods by selector in {cluster.namespace}" in made.stderr
    assert [each["metadata"]["name"] for each in cluster.objects("deployments")] == ["mine-tb"]
    assert len(gcs.keys()) == 1

    taken = create("--image", IMAGE, "-n", "mine", input="y\n", status=1)
    assert "already has a Service called mine" in taken.stderr
    assert "Nothing was created" in create("--image", IMAGE, "--skip-creation-if-exists").stderr

    # The commands that it printed work as they stand.
    connect, delete = (line.split(": fleetprof ")[1] for line in made.stdout.splitlines()[-2:])
    url = fleetprof(*shlex.split(connect), "-p", *free_ports(1)).stdout.strip()
    assert session_names(url) == ["first"]
    fleetprof(*shlex.split(delete), input="y\n")
    with pytest.raises(ConnectionRefusedError):
        send(url, "GET", "/healthz")
    cluster.wait_until_empty()


@pytest.mark.parametrize("flags", [[], ["--image", IMAGE]], ids=["bundle", "image"])
def test_a_pod_that_the_bucket_refuses_gets_workload_identity(create, cluster, google, gcs, flags):
    cluster.call_it(GKE)
    google.denied = lambda target: True
    errors = create(*flags, "--shareable-url=no", status=1).stderr
    assert "the viewer did not start" in errors
    assert f"add-iam-policy-binding {gcs.url} " in errors
    assert f"my-project.svc.id.goog[{cluster.namespace}/xprofiler]" in errors
    cluster.wait_until_empty()
    (annotate,) = [line for line in errors.splitlines() if line.startswith("  kubectl")]
    subprocess.run(annotate, shell=True, check=True)


def test_a_full_cluster_is_waited_for_and_named(command, cluster):
    cluster.node.full = True
    with in_background(*command, "--image", IMAGE) as process:
        cause = "Waiting for the viewer: no node has room: 0/1 nodes are available: 1 Insufficient"
        wait_for_line(process, cause)
        process.terminate()
        ended(process, 1)
    cluster.wait_until_empty()


def test_a_time_out_removes_it_unless_it_is_to_be_kept(create, cluster):
    cluster.node.stalled = True
    impatient = ["--image", IMAGE, "--timeout", "1ms"]
    assert "not ready within 1.00 ms: waiting for a" in create(*impatient, status=1).stderr
    cluster.wait_until_empty()
    assert "was kept" in create(*impatient, "--auto-delete-on-failure-off", status=1).stderr
    assert len(cluster.objects("deployments")) == 1


def test_a_quota_and_a_missing_image_fail_at_once(create, cluster):
    cluster.node.images["absent"] = None
    errors = create("--image", "absent", "--timeout", "1h", status=1).stderr
    assert 'cannot pull the image: Back-off pulling image "absent"' in errors
    cluster.wait_until_empty()
    cluster.limit({"limits.memory": "1Gi"})
    errors = create("--image", IMAGE, "--timeout", "1h", status=1).stderr
    assert "exceeded quota" in errors
    assert "--pod-memory" in errors
    cluster.wait_until_empty()


def test_a_denial_halfway_leaves_nothing(create, cluster):
    cluster.become(rule("get list create delete", FAMILY), rule("list", "deployments", "apps"))
    errors = create("--image", IMAGE, status=1).stderr
    assert 'cannot create resource "deployments"' in errors
    assert "Ask the cluster's administrator" in errors
    cluster.wait_until_empty()


def test_ctrl_c_leaves_nothing(command, cluster):
    cluster.node.stalled = True
    other = cluster.add_namespace()
    flags = ["--image", IMAGE, "--capture-namespaces", other]
    errors = interrupt_when(lambda: cluster.objects("rolebindings", other), *command, *flags)
    assert "interrupted" in errors
    cluster.wait_until_empty(cluster.namespace, other)


def test_every_extra_of_xprofiler_reaches_the_manifests(fleetprof, cluster, gcs, logs):
    extras = (
        "--service_account_name reader --tensorboard-image=mirror.test/base --pod_port=7000 "
        "--region elsewhere --unique-id 42 --xprofiler_version=0.0.17 "
        "--tensorboard-plugin-profile-version 2.21.1 --namespace=fresh --colour=red -m e2-micro"
    )
    before = gcs.keys()
    done = fleetprof("create", "--gke", "-z", "z-a", "--log", logs, "--dry-run", *extras.split())
    assert "--colour has no effect" in done.stderr
    assert "--machine-type has no effect" in done.stderr
    assert "create namespace fresh\n" in done.stdout
    assert (gcs.keys(), cluster.api.find("/api/v1/namespaces/fresh")) == (before, None)

    made = manifests_in(done.stdout)
    record = made["Service", "xprofiler-42"]["metadata"]
    assert (record["namespace"], record["annotations"]["log-directory"]) == ("fresh", logs)
    labels = ("zone", "region", "xprofiler_version", "tensorboard_plugin_profile")
    assert [record["labels"][name] for name in labels] == ["z-a", "elsewhere", "0-0-17", "2.21.1"]
    pod = made["Deployment", "xprofiler-42-tb"]["spec"]["template"]["spec"]
    (viewer,) = pod["containers"]
    assert (pod["serviceAccountName"], viewer["image"]) == ("reader", "mirror.test/base")
    assert viewer["ports"][0]["containerPort"] == 7000
    scaling = made["HorizontalPodAutoscaler", "xprofiler-42-autoscaling"]["spec"]
    assert (scaling["minReplicas"], scaling["maxReplicas"]) == (1, 36)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["-l", "/logs"], "no pod can reach it"),
        (["-l", "s3://bucket/logs"], "--image"),
        (["--pod-port=80"], "1024 to 65535"),
        (["--pod-memory=lots"], "such as 500Mi"),
        (["--pod-memory"], "needs a value"),
        (["-n", "Mine"], "no name for Kubernetes"),
        (["-n", "7up"], "start with a letter"),
        (["--namespace", "a,b"], "no name for Kubernetes"),
        (["-z", "a b"], "cannot be a label"),
        (["--shareable-url=maybe"], "yes or no"),
    ],
)
def test_a_bad_request_is_a_usage_error_before_any_call(fleetprof, flags, words):
    done = fleetprof("create", "--gke", "-v", "-l", "gs://bucket/logs", *flags, status=2)
    assert words in done.stderr
    assert "+ kubectl" not in done.stderr
