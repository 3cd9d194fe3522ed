"""Stands in for the scheduler and for one node's kubelet, which needs a container runtime."""

import itertools
import json
import subprocess
import threading
from collections import defaultdict
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

from kubernetes.containers import link_programs
from kubernetes.control_plane import ApiError
from kubernetes.pods import RunningPod

from tools.paths import BUILD

STREAMS = BUILD / "emulators" / "kubelet" / "streams"
NODE = "node"
PLACED_BY_HAND = "stand-in/placed-by-hand"


@dataclass
class Node:
    """What the pods of one namespace meet."""

    environment: dict = field(
        default_factory=lambda: {
            "STORAGE_EMULATOR_HOST": "http://127.0.0.1:9",
            "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
            "GCE_METADATA_HOST": "127.0.0.1:9",
            "NO_GCE_CHECK": "true",
            "AWS_EC2_METADATA_DISABLED": "true",
            "FLEETPROF_RETRY_SECONDS": "3",
        }
    )
    """Given to every container, so that none can default to a real cloud."""
    images: dict = field(default_factory=dict)
    """By name: None if it cannot be pulled, or its "entrypoint" and "folders" by mount point."""
    full: bool = False
    """New pods are unschedulable."""
    stalled: bool = False
    """New pods stay Pending, and nothing says why."""


class Kubelet:
    def __init__(self, api, folder):
        self.api = api
        self.folder = folder
        self.nodes = defaultdict(Node)
        self.pods = {}
        self._seen = set()
        self._addresses = (f"127.1.{n // 250}.{n % 250 + 1}" for n in itertools.count())
        self._lock = threading.Lock()
        self._closed = False

    def new_address(self):
        with self._lock:
            return next(self._addresses)

    def watch(self):
        with suppress(OSError, ValueError):
            while not self._closed:
                for line in self.api.open("GET", "/api/v1/pods?watch=true", timeout=None):
                    event = json.loads(line)
                    with suppress(ApiError):  # The pod has gone meanwhile.
                        if event["type"] != "ERROR" and not self._closed:
                            self._handle(event["object"], gone=event["type"] == "DELETED")

    def close(self):
        self._closed = True
        self.stop_pods(list(self.pods.values()))

    def stop_pods(self, pods):
        for pod in pods:
            pod.grace_seconds = 0
            pod.deleted.set()
        for pod in pods:
            pod.join()

    def _handle(self, pod, gone):
        about = pod["metadata"]
        path = f"/api/v1/namespaces/{about['namespace']}/pods/{about['name']}"
        if gone or "deletionTimestamp" in about:
            threading.Thread(target=self._remove, args=(about["uid"], path), daemon=True).start()
        elif about["uid"] not in self._seen and PLACED_BY_HAND not in about.get("annotations", {}):
            self._seen.add(about["uid"])
            self._schedule(pod, path)

    def _schedule(self, pod, path):
        about = pod["metadata"]
        node = self.nodes[about["namespace"]]
        if node.full:
            refusal = {"type": "PodScheduled", "status": "False", "reason": "Unschedulable"}
            refusal["message"] = "0/1 nodes are available: 1 Insufficient memory."
            self.api("PATCH", f"{path}/status", {"status": {"conditions": [refusal]}})
        elif not node.stalled:
            binding = {"metadata": {"name": about["name"]}, "target": {"name": NODE}}
            self.api("POST", f"{path}/binding", binding)
            folder = self.folder / about["namespace"] / about["name"]
            running = RunningPod(self.api, pod, self.new_address(), folder, node)
            running.start()
            self.pods[about["uid"]] = running

    def _remove(self, uid, path):
        if pod := self.pods.get(uid):
            pod.deleted.set()
            pod.join()
        with suppress(ApiError, OSError):
            self.api("DELETE", path, {"gracePeriodSeconds": 0, "preconditions": {"uid": uid}})


@contextmanager
def running_kubelet(api, folder):
    link_programs(folder.parent / "programs")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([STREAMS, folder], **pipes) as streams:
        status = {
            "addresses": [{"type": "InternalIP", "address": "127.0.0.1"}],
            "daemonEndpoints": {"kubeletEndpoint": {"Port": int(streams.stdout.readline())}},
        }
        api("POST", "/api/v1/nodes", {"metadata": {"name": NODE}, "status": status})
        kubelet = Kubelet(api, folder)
        threading.Thread(target=kubelet.watch, daemon=True).start()
        try:
            yield kubelet
        finally:
            kubelet.close()
