import socket
import subprocess

import pytest
from built_traces import write_steps
from kubernetes.hosted import AWKWARD, IMAGE
from viewer.hosted.google_services import GoogleServices


@pytest.fixture(scope="session")
def image(fleetprof, tmp_path_factory):
    """What the Dockerfile makes: the bundle, unpacked in /opt/fleetprof."""
    folder = tmp_path_factory.mktemp("image")
    folder.chmod(0o755)
    fleetprof("bundle", "--output", folder / "bundle.tar.gz")
    subprocess.run(["tar", "-xzf", "bundle.tar.gz"], cwd=folder, check=True)
    return {"folders": {"/opt/fleetprof": folder}}


@pytest.fixture
def node(cluster, containers, gcs, image):
    """Its pods really run, and reach the test's bucket."""
    cluster.node.environment |= gcs.environment
    cluster.node.images[IMAGE] = image
    return cluster.node


@pytest.fixture
def google(node, gcs):
    """Pods meet a metadata server, and a bucket that asks for its token."""
    with GoogleServices(gcs.endpoint) as services:
        node.environment |= services.environment
        del node.environment["NO_GCE_CHECK"]
        yield services


@pytest.fixture
def logs(gcs, tmp_path):
    """A directory with an awkward name and one session."""
    write_steps(tmp_path / "trace")
    gcs.put(f"{AWKWARD}/plugins/profile/first/worker0.xplane.pb", (tmp_path / "trace").read_bytes())
    return f"{gcs.url}/{AWKWARD}"


@pytest.fixture
def silent_server():
    """Takes connections on loopback, and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(120)
        yield server
