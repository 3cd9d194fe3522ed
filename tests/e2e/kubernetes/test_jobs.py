"""`index --gke` and `capture --in-cluster`. The real Job controller makes and retries the pods."""

import json
import signal
import threading

import pytest
from background import ended, in_background, wait_for_line
from built_traces import write_fleet
from capturing import open_window, statuses
from kubernetes.cluster import rule
from kubernetes.hosted import AWKWARD, IMAGE, interrupt_when, manifests_in
from routing import PATIENT, let_steps_run
from waiting import wait_until

from tools.jobs import free_ports

TRAIN = {"app": "train"}
SESSION = f"{AWKWARD}/plugins/profile/first"


@pytest.fixture
def index(cluster, logs):
    return ["index", logs, "--gke", "--namespace", cluster.namespace]


@pytest.fixture
def capture(logs):
    return ["-l", logs, "-o", "gke", "--image", IMAGE, *PATIENT]


def report(fleetprof, path, monkeypatch, cache):
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    return json.loads(fleetprof("report", path, "--json").stdout)


def test_shards_with_one_killed_give_one_machines_report(
    fleetprof, index, cluster, google, gcs, logs, tmp_path, monkeypatch
):
    fleet = write_fleet(tmp_path, 6, 20, late_ms=lambda host, step: 5 * (host == 4))
    for file in fleet.glob("*.pb"):
        gcs.put(f"{SESSION}/{file.name}", file.read_bytes())
    alone = report(fleetprof, logs, monkeypatch, tmp_path / "alone")
    assert [straggler["host"] for straggler in alone["stragglers"]] == ["worker4"]

    held, killed = set(), threading.Event()

    def hold_uploads(target):
        if target.startswith("/upload/"):
            held.add(target)
            killed.wait(300)

    google.denied = hold_uploads
    cluster.node.environment["FLEETPROF_RETRY_SECONDS"] = "600"
    with in_background(*index, "--parallelism", 2) as process:
        try:
            wait_until(lambda: held or process.poll() is not None, "a shard stores its index")
            assert held, process.communicate()
            cluster.kill_pod(shard=0)
        finally:
            killed.set()
        output, errors = ended(process, 0)
    assert "did not finish: it ended with status 137" in errors
    assert sorted(line.split(":")[0] for line in output.splitlines()) == [
        "3 hosts in shard 0/2",
        "3 hosts in shard 1/2",
    ]
    cluster.wait_until_empty()
    assert "6 hosts: 0 indexed, 6 up to date" in fleetprof("index", logs).stdout
    assert report(fleetprof, logs, monkeypatch, tmp_path / "indexed") == alone


def test_a_bad_file_is_relayed_and_not_tried_again(fleetprof, index, cluster, node, gcs):
    gcs.put(f"{SESSION}/worker1.xplane.pb", b"not a profile")
    done = fleetprof(*index, "--image", IMAGE, "--parallelism", 5, status=3, timeout=600)
    assert "2 pods will do" in done.stderr
    assert done.stderr.count("worker1.xplane.pb") == 1
    assert len(done.stdout.splitlines()) == 2
    cluster.wait_until_empty()


def test_a_job_that_the_bucket_refuses_gets_workload_identity(fleetprof, index, cluster, google):
    google.denied = lambda target: True
    errors = fleetprof(*index, "--image", IMAGE, status=1, timeout=600).stderr
    assert "access denied" in errors
    assert f"svc.id.goog[{cluster.namespace}/xprofiler]" in errors


def test_a_job_that_cannot_run_says_why_and_goes(fleetprof, index, cluster):
    index += ["--image", IMAGE]
    cluster.node.stalled = True
    assert "interrupted" in interrupt_when(lambda: cluster.objects("pods"), *index)
    cluster.wait_until_empty()
    errors = fleetprof(*index, "--start-timeout", "1ms", status=1).stderr
    assert "no pod of the Job has run for 1.00 ms" in errors
    cluster.wait_until_empty()
    cluster.limit({"pods": "0"})
    assert "exceeded quota" in fleetprof(*index, "--start-timeout", "1h", status=1).stderr
    cluster.wait_until_empty()
    cluster.become(rule("list", "pods"))
    assert 'cannot create resource "jobs"' in fleetprof(*index, status=1).stderr


def test_a_dry_run_shows_that_the_flags_reach_the_pods(fleetprof, index, cluster):
    flags = ["--session=first", "--force", "--memory-limit=3G"]
    plan = fleetprof(*index, *flags, "--pod-memory=4Gi", "--image", IMAGE, "--dry-run").stdout
    (job,) = manifests_in(plan).values()
    (container,) = job["spec"]["template"]["spec"]["containers"]
    assert container["args"][2:] == [*flags, "--shard=$(JOB_COMPLETION_INDEX)/1"]
    assert container["resources"]["limits"]["memory"] == "4Gi"
    assert cluster.objects("jobs") == []


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("index /logs --gke", "no pod can reach it"),
        ("index gs://b/logs --gke --shard 0/2", "not --shard"),
        ("index gs://b/logs --parallelism 2", "add --gke"),
        ("index gs://b/logs --image mine", "add --gke"),
        ("capture -l /logs -o gke -n pod --in-cluster", "no pod can reach it"),
        ("capture -l gs://b -z zone -n tpu --in-cluster", "add -o gke"),
        ("capture -l gs://b -z zone -n tpu --pod-memory 1Gi", "add -o gke"),
        ("capture -l gs://b -o gke -n pod --in-cluster --route tunnel", "--route"),
        ("capture -l gs://b -o gke -n pod --in-cluster --container main", "--container"),
    ],
)
def test_flags_that_cannot_work_are_usage_errors(fleetprof, command, words):
    assert words in fleetprof(*command.split(), status=2).stderr


def test_a_capture_in_the_cluster(fleetprof, report_of, capture, cluster, node, jax, logs):
    cluster.add_pod("worker-0", labels=TRAIN)
    port = jax[0].profiler_port
    flags = ["--selector", "app in (train)", "-p", port, "-n", "absent", "--session-id", "$(HOME)"]
    done = fleetprof("capture", *capture, *flags, "--in-cluster", "--json", status=3, timeout=600)
    outcome = json.loads(done.stdout)
    assert outcome["location"] == f"{logs}/tensorboard/plugins/profile/$(HOME)"
    assert statuses(done.stdout)[1] == "stored"
    assert "with the service account default" in done.stderr
    assert "Capturing" in done.stderr
    assert report_of(outcome["location"])["events"] > 0
    cluster.wait_until_empty()
    assert not cluster.objects("rolebindings")


def test_ctrl_c_ends_the_window_of_a_job_and_keeps_the_traces(capture, cluster, node, jax):
    cluster.add_pod("worker-0")
    host = f"worker-0:{jax[1].profiler_port}"
    with open_window(*capture, "-n", host, "--in-cluster", "-d", 0) as process:
        let_steps_run()
        process.send_signal(signal.SIGINT)
        outcome = json.loads(ended(process, 0)[0])
    assert (outcome["interrupted"], outcome["hosts"][0]["status"]) == (True, "stored")
    cluster.wait_until_empty()


def test_a_capture_whose_pod_is_killed_is_not_repeated(capture, cluster, node, jax):
    cluster.add_pod("worker-0")
    host = f"worker-0:{jax[1].profiler_port}"
    with in_background("capture", *capture, "-n", host, "--in-cluster", "--delay", "1h") as process:
        wait_for_line(process, "Running as the Job")
        cluster.kill_pod()
        assert "the Job did not finish" in ended(process, 1)[1]
    cluster.wait_until_empty()


def test_many_pods_that_cannot_be_dialled_get_a_job(fleetprof, capture, cluster, node):
    for number in range(33):
        cluster.add_pod(f"worker-{number}", labels=TRAIN)
    flags = ["--selector", "app=train", "-p", *free_ports(1), "--json", "-v"]
    done = fleetprof("capture", *capture, *flags, status=1, timeout=600)
    assert "33 pods cannot be dialled" in done.stderr
    assert "port-forward" not in done.stderr
    assert statuses(done.stdout) == ["refused"] * 33
    cluster.wait_until_empty()


def test_a_job_that_may_not_be_given_its_rights_is_removed(fleetprof, capture, cluster):
    cluster.add_pod("worker-0")
    cluster.become(rule("get list", "pods"), rule("get list create patch delete", "jobs", "batch"))
    errors = fleetprof("capture", *capture, "-n", "worker-0", "--in-cluster", status=1).stderr
    assert "cannot let the Job list pods" in errors
    cluster.wait_until_empty()
