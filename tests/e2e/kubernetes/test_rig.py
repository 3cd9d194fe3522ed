"""The stand-in for the kubelet does what the other tests take it to do."""

import re
import subprocess

from kubernetes.cluster import rule
from waiting import wait_until

from tools.emulators import DIRECT


def test_port_forward_and_exec_reach_a_pod(cluster, fake_gcs, tmp_path):
    cluster.add_pod("worker", ports={80: fake_gcs.removeprefix("http://")}, folder=tmp_path)
    script = "cat >copy; echo out; echo err >&2; exit 7"
    done = cluster.kubectl("exec", "-i", "worker", "--", "sh", "-c", script, input="in", status=7)
    assert (done.stdout, done.stderr.split()[0]) == ("out\n", "err")
    assert (tmp_path / "copy").read_text() == "in"

    command = ["kubectl", "port-forward", "--address=127.0.0.1", "worker", ":80"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as tunnel:
        try:
            address = re.search(r"from (\S+)", tunnel.stdout.readline())[1]
            assert DIRECT.open(f"http://{address}/_internal/healthcheck").status == 200
        finally:
            tunnel.kill()

    cluster.become(rule("get list", "pods"))
    assert "forbidden" in cluster.kubectl("exec", "worker", "--", "true", status=1).stderr.lower()


def test_a_pod_runs_as_its_manifest_says(cluster, containers):
    mounts = [{"name": "shared", "mountPath": "/shared"}]
    common = {"image": "any", "volumeMounts": mounts, "env": [{"name": "A", "value": "a"}]}
    first = {"name": "first", "command": ["sh", "-c", "id -u >/shared/user"]}
    second = {"name": "second", "command": ["sh", "-c", "cat /shared/user; echo '$(A) $$(A)'"]}
    spec = {
        "restartPolicy": "Never",
        "securityContext": {"runAsUser": 1234},
        "volumes": [{"name": "shared", "emptyDir": {}}],
        "initContainers": [common | first],
        "containers": [common | second],
    }
    cluster.api("POST", cluster.path("pods"), {"metadata": {"name": "pod"}, "spec": spec})
    wait_until(lambda: cluster.objects("pods")[0]["status"]["phase"] == "Succeeded", "it ends")
    assert cluster.kubectl("logs", "pod", "--container=second").stdout == "1234\na $(A)\n"
