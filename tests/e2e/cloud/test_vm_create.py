"""`create -z`, through the real gcloud. No VM boots: the test reports in its place."""

import hashlib
import json
import os
import re
import signal
import threading

import pytest
from background import in_background
from google_api import OTHER_ZONE, PROJECT, ZONE, error, metadata_of
from instances import AWKWARD
from waiting import wait_until

from tools.paths import ROOT

URL = "https://4f2a-dot-us-central1.notebooks.googleusercontent.com"


@pytest.fixture
def create(fleetprof, cloud, gcs):
    return lambda *flags, **options: fleetprof(
        "create", "-l", gcs.url, "-z", ZONE, "-n", "vm", *flags, timeout=600, **options
    )


def report(cloud, *values):
    """The VM gives each in turn, and then stays with the last."""
    values = list(values)

    def advance(request):
        name = request.path.split("/")[-2]
        cloud.guest_attributes[name] = {"fleetprof/status": values[0]}
        del values[: len(values) > 1]

    cloud.script("GET", "/getGuestAttributes", advance)


def test_a_vm_is_made_waited_for_and_listed(fleetprof, cloud, calls, gcs):
    directory = f"{gcs.url}/{AWKWARD}"
    report(cloud, "working starting the viewer", f"ready {URL}")
    flags = ["--project", "p2", "--account=other@example.com", "--tunnel-through-iap"]
    flags += ["--labels", "team=ml,xprofiler_version=1", "--metadata=^;^a=1,2;b=3"]
    flags += ["--max-run-duration", "8h", "--instance-termination-action=DELETE"]
    done = fleetprof("create", "-l", f"{directory}/", "-z", ZONE, *flags, timeout=600)

    (((project, zone, name), vm),) = cloud.vms.items()
    assert (project, zone) == ("p2", ZONE)
    assert re.fullmatch(r"xprof-[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", name)
    assert vm["machineType"].endswith("/c4-highmem-8")
    assert vm["tags"]["items"] == ["default-allow-ssh"]
    assert vm["serviceAccounts"][0]["scopes"] == ["https://www.googleapis.com/auth/cloud-platform"]
    image = vm["disks"][0]["initializeParams"]["sourceImage"]
    assert re.search("/projects/debian-cloud/.*/debian-12$", image)
    assert int(vm["scheduling"]["maxRunDuration"]["seconds"]) == 8 * 3600
    expected = {"team": "ml", "xprofiler_version": "fleetprof", "tb_backend_id": "4f2a"}
    assert expected.items() <= vm["labels"].items()

    metadata = metadata_of(vm)
    assert (metadata["xprofiler_log_directory"], metadata["a"]) == (directory, "1,2")
    assert metadata["startup-script"] == (ROOT / "src/deploy/hosting/startup.sh").read_text()
    assert metadata["fleetprof-fetch-script"] == (ROOT / "src/deploy/hosting/fetch.sh").read_text()
    bundle = gcs.get(metadata["fleetprof-bundle"].removeprefix(f"{gcs.url}/"))
    assert hashlib.sha256(bundle).hexdigest() == metadata["fleetprof-bundle-sha256"]

    place = f"-z {ZONE} --project p2 -n {name}"
    assert done.stdout.splitlines()[1:] == [
        URL,
        f"To reach it through a tunnel: fleetprof connect {place} --tunnel-through-iap",
        f"To remove it: fleetprof delete {place}",
    ]
    assert "The VM is starting the viewer..." in done.stderr
    assert "will not know its URL" not in done.stderr
    assert "needs its own xprofiler_version" in done.stderr
    for call in calls.of("gcloud"):
        assert {"--project=p2", "--account=other@example.com"} <= set(call)

    again = ["create", "-l", directory, "-z", ZONE, "--project=p2", "--skip-creation-if-exists"]
    assert json.loads(fleetprof(*again, "--json").stdout) == {
        "log_directory": directory,
        "url": URL,
        "name": name,
        "zone": ZONE,
        "status": "running",
    }
    assert cloud.vm_names() == [name]


def test_the_bucket_is_checked_first(fleetprof, cloud, gcs):
    done = fleetprof("create", "-l", "gs://no-such-bucket", "-z", ZONE, status=1)
    assert "no such bucket" in done.stderr
    assert cloud.requests == []


def test_a_denial_names_the_permission(create, cloud):
    cloud.deny("POST", "/instances$", "compute.disks.create")
    done = create(status=1)
    assert "Required 'compute.disks.create' permission" in done.stderr
    assert done.stdout == ""


@pytest.mark.parametrize("sold_out", [False, True])
def test_other_zones_are_suggested(create, cloud, sold_out):
    zones = [OTHER_ZONE, "us-east1-b", "us-central1-f"]
    cloud.machine_types = {"c4-highmem-8": zones + [ZONE] * sold_out, "e2-small": ["asia-east1-a"]}
    cloud.sold_out = {ZONE}
    errors = create(status=1).stderr
    assert ("does not have enough resources" if sold_out else "does not exist in zone") in errors
    assert errors.endswith(f"has c4-highmem-8: us-central1-f, us-east1-b, {OTHER_ZONE}\n")
    assert cloud.vms == {}


def test_a_vm_that_already_has_the_name_is_left_alone(create, cloud):
    cloud.add_vm("vm")
    assert "Choose another name with -n" in create(status=1).stderr
    assert cloud.vm_names() == ["vm"]


def test_a_vm_whose_creation_was_not_confirmed_is_deleted(create, cloud):
    cloud.add_vm("xprof-old", metadata={"xprofiler_log_directory": "gs://elsewhere"})
    cloud.script("GET", "/instances/vm$", lambda _: error(400, "The answer was lost", "invalid"))
    assert "The VM was deleted" in create(status=1).stderr
    assert cloud.vm_names() == ["xprof-old"]


def test_a_vm_that_never_reports_is_deleted(create, cloud):
    errors = create("--timeout", "1ms", status=1).stderr
    assert "not ready within 1.00 ms" in errors
    assert "still booting. The VM was deleted" in errors
    assert cloud.vms == {}


def test_a_vm_that_fails_can_be_kept(create, cloud):
    report(cloud, "failed it may not read the bucket")
    errors = create("--auto-delete-on-failure-off", status=1).stderr
    assert "did not start: it may not read the bucket. The VM is kept" in errors
    assert f"fleetprof delete -z {ZONE} -n vm" in errors
    assert cloud.vm_names() == ["vm"]


def test_a_vm_that_cannot_be_cleaned_up_is_not_called_deleted(create, cloud):
    cloud.deny("GET", "/getGuestAttributes", "compute.instances.getGuestAttributes")
    cloud.deny("DELETE", "/instances/", "compute.instances.delete")
    errors = create(status=1).stderr
    assert "cannot ask the VM how it is" in errors
    assert "The VM is still there, and billed" in errors


@pytest.mark.parametrize(("method", "path"), [("POST", "/instances$"), ("GET", "/getGuest")])
def test_ctrl_c_leaves_no_vm(cloud, calls, gcs, method, path):
    reached, signalled = threading.Event(), threading.Event()

    def hold(_):
        reached.set()
        signalled.wait(240)

    cloud.script(method, path, hold)
    with in_background("create", "-l", gcs.url, "-z", ZONE, "-n", "vm") as command:
        wait_until(lambda: reached.is_set() or command.poll() is not None)
        os.killpg(command.pid, signal.SIGINT)
        signalled.set()
        _, errors = command.communicate(timeout=600)
    assert command.returncode == 1
    assert "interrupted. The VM was deleted" in errors
    assert [request.method for request in cloud.changes()] == ["POST", "DELETE"]
    assert (PROJECT, ZONE, "vm") not in cloud.vms
    assert calls.still_running() == []
