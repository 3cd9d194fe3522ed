import functools
import json
import os
import random
import re
import signal
import subprocess
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from api_client import get
from installed_wheel import install_wheel
from kubernetes.cluster import Cluster
from kubernetes.containers import can_run_containers
from kubernetes.control_plane import PROGRAMS as KUBERNETES
from kubernetes.control_plane import running_control_plane
from kubernetes.kubelet import running_kubelet
from model_jobs import profiles_of
from needs import needs_of_parameter, require
from oracle import XProf
from places import Folder, GcsBucket, S3Bucket
from samples import SHARED, make_sample
from viewers import running_viewer

from tools.emulators import running_fake_gcs, running_minio
from tools.jobs import free_ports, running_job
from tools.paths import FLEETPROF, ROOT, venv_python
from tools.relay import Relay


def pytest_configure():
    """`nohup` and a script's `&` ignore signals that tests send, and children inherit that.
    They do not inherit a handler, so an idle one shields pytest alone."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, lambda *_: None)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Under CI everything must run, so a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"skipped under CI=true: {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def sealed_environment(monkeypatch, tmp_path_factory):
    """No test sees this machine's credentials or cache, or can default to a real cloud."""
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_", "GCE_", "CLOUDSDK_", "FLEETPROF_", "KUBE")):
            monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    gcloud = home / "bin" / "gcloud"
    gcloud.parent.mkdir()
    gcloud.write_text("#!/bin/sh\necho 'not logged in' >&2\nexit 1\n")
    gcloud.chmod(0o755)
    monkeypatch.setenv("PATH", str(gcloud.parent), prepend=os.pathsep)
    closed_port = "http://127.0.0.1:9"
    for name, value in {
        "HOME": home,
        "XDG_CACHE_HOME": home / "cache",
        "XDG_STATE_HOME": home / "state",
        "STORAGE_EMULATOR_HOST": closed_port,
        "AWS_ENDPOINT_URL": closed_port,
        "NO_GCE_CHECK": "true",
        "AWS_EC2_METADATA_DISABLED": "true",
        "FLEETPROF_RETRY_SECONDS": "3",
    }.items():
        monkeypatch.setenv(name, str(value))


@pytest.fixture(scope="session")
def fake_gcs():
    with running_fake_gcs() as url:
        yield url


@pytest.fixture(scope="session")
def minio():
    with running_minio() as url:
        yield url


@pytest.fixture(scope="session")
def kubelet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kubernetes")
    with running_control_plane(folder) as api, running_kubelet(api, folder / "pods") as node:
        yield node


@pytest.fixture
def cluster(kubelet, sealed_environment, tmp_path_factory, monkeypatch):
    """A real control plane, which the real kubectl in PATH leads to."""
    folder = tmp_path_factory.mktemp("kubectl")
    (folder / "kubectl").symlink_to(KUBERNETES / "kubectl")
    monkeypatch.setenv("PATH", str(folder), prepend=os.pathsep)
    monkeypatch.setenv("KUBECONFIG", str(folder / "config"))
    monkeypatch.setenv("KUBECACHEDIR", str(kubelet.folder.parent / "discovery"))
    made = Cluster(kubelet, folder / "config")
    yield made
    made.clear()


@pytest.fixture(scope="session")
def containers():
    """For tests whose pods must really run."""
    if not can_run_containers():
        pytest.skip("running a pod's containers needs root, and mount and process namespaces")


def reachable(place, monkeypatch):
    for name, value in place.environment.items():
        monkeypatch.setenv(name, value)
    return place


@pytest.fixture
def folder(tmp_path_factory):
    return Folder(tmp_path_factory.mktemp("place") / "logs")


@pytest.fixture
def gcs(fake_gcs, monkeypatch):
    """A new bucket, which the environment leads to."""
    return reachable(GcsBucket(fake_gcs), monkeypatch)


@pytest.fixture
def s3(minio, monkeypatch):
    """A new bucket, which the environment leads to."""
    return reachable(S3Bucket(minio), monkeypatch)


@pytest.fixture(params=["gcs", "s3"])
def bucket(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def relay(bucket, monkeypatch):
    """Stands between fleetprof and the bucket, to count requests or to cut the line."""
    with Relay(bucket.endpoint) as between:
        for name, value in bucket.environment.items():
            monkeypatch.setenv(name, value.replace(bucket.endpoint, between.url))
        yield between


@pytest.fixture(params=["folder", "gcs", "s3"])
def place(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(scope="session")
def fleetprof():
    """Runs the program, checks its exit status, and returns the finished process."""

    def run(*arguments, status=0, timeout=120, **options):
        done = subprocess.run(
            [FLEETPROF, *map(str, arguments)],
            capture_output=True,
            text=True,
            timeout=timeout,
            **options,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def shared_profiles():
    folder = ROOT.parent / "shared" / "profiles"
    if not folder.is_dir():
        pytest.skip("../shared/profiles, the real accelerator profiles, is absent")
    return folder


@pytest.fixture(scope="session")
def sample(request, made_once):
    """Returns the folder of one of the sessions in samples.py, which is made once."""

    def folder_of(name):
        for need in needs_of_parameter(name):
            require(need)
        if name not in SHARED:
            return made_once(name, functools.partial(make_sample, name))
        return next((request.getfixturevalue("shared_profiles") / name).rglob("*.xplane.pb")).parent

    return folder_of


@pytest.fixture(scope="session")
def flax_jobs(made_once):
    return profiles_of("flax", made_once)


@pytest.fixture(scope="session")
def pytorch_jobs(made_once):
    return profiles_of("pytorch", made_once)


@pytest.fixture(scope="session")
def installed_wheel(made_once):
    """A folder for PYTHONPATH."""
    return made_once("wheel", install_wheel)


@pytest.fixture(params=[1, 2, 3])
def rng(request):
    """Runs the test with each of several seeds."""
    return random.Random(request.param)


@pytest.fixture(scope="session")
def report_of(fleetprof):
    """Returns the summary."""
    return lambda *arguments, **options: json.loads(
        fleetprof("report", *arguments, "--json", **options).stdout
    )


@pytest.fixture(scope="session")
def table(fleetprof):
    """Returns the rows of a table."""
    return lambda path, name, *flags: json.loads(
        fleetprof("report", path, "--table", name, "--json", *flags).stdout
    )


@pytest.fixture(scope="session")
def query(fleetprof):
    """Returns the rows of a SQL query."""
    return lambda path, sql: json.loads(fleetprof("query", path, sql, "--json").stdout)


@pytest.fixture(scope="module")
def jax():
    """The two workers of a running job."""
    with running_job("jax_train", [0.02, 0.02]) as workers:
        yield workers


@pytest.fixture(scope="session")
def xprof(tmp_path_factory):
    oracle = XProf(venv_python("xprof"), tmp_path_factory.mktemp("xprof"), *free_ports(1))
    with closing(oracle):
        yield oracle


@pytest.fixture
def serve():
    """Starts `fleetprof serve PATH` for this test, and returns its URL."""
    with ExitStack() as stack:
        yield lambda path, *flags: stack.enter_context(
            running_viewer([FLEETPROF, "serve", path, "--port", "0", *flags])
        )[0]


def run_demo(folder):
    logs = folder / "logs"
    command = [venv_python("jax"), "-m", "tools.demo", "--log-directory", logs, "--port", "0"]
    with running_viewer(command, cwd=ROOT, env=with_cache_in(folder)) as (url, output):
        assert len(get(url, "sessions")) == 1
    (folder / "output").write_text(output)
    return folder


def with_cache_in(folder):
    return os.environ | {"XDG_CACHE_HOME": str(folder / "cache")}


@pytest.fixture(scope="session")
def demo(made_once, tmp_path_factory):
    """What `make demo` captured and printed, and a viewer of it in this worker's network."""
    folder = made_once("demo", run_demo)
    logs, output = folder / "logs", (folder / "output").read_text()
    slow_host = re.search(r"The input of (\S+) is", output)[1]
    serve = [FLEETPROF, "serve", logs, "--port", "0"]
    with running_viewer(serve, env=with_cache_in(tmp_path_factory.mktemp("viewer"))) as (url, _):
        yield SimpleNamespace(url=url, log_directory=logs, slow_host=slow_host, output=output)
