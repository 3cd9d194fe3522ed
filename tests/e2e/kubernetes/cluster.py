"""What a test holds of the cluster: the `cluster` fixture."""

import json
import shlex
import subprocess
import uuid
from contextlib import suppress

from kubernetes.containers import write_program
from kubernetes.control_plane import ADMIN_TOKEN, PROGRAMS, ApiError
from kubernetes.kubelet import NODE, PLACED_BY_HAND
from kubernetes.pods import running_status
from waiting import wait_until

RBAC = "/apis/rbac.authorization.k8s.io/v1"
GROUPS = {
    "deployments": "/apis/apps/v1",
    "jobs": "/apis/batch/v1",
    "horizontalpodautoscalers": "/apis/autoscaling/v2",
    "roles": RBAC,
    "rolebindings": RBAC,
}


def rule(verbs, resources, group=""):
    """For Cluster.become: rule("get list", "pods")."""
    return {"apiGroups": [group], "verbs": verbs.split(), "resources": resources.split()}


class Cluster:
    """kubectl acts as the administrator, and `namespace`, which is new, is its current one."""

    def __init__(self, kubelet, kubeconfig):
        self.api = kubelet.api
        self.kubelet = kubelet
        self.kubeconfig = kubeconfig
        self.namespace = self.add_namespace()
        self.node = kubelet.nodes[self.namespace]
        self.log_in(ADMIN_TOKEN)

    def log_in(self, token):
        self.kubeconfig.write_text(json.dumps(self.api.kubeconfig(token, self.namespace)))

    def call_it(self, name):
        """Gives the cluster another name in kubectl's file."""
        config = json.loads(self.kubeconfig.read_text())
        config["clusters"][0]["name"] = config["contexts"][0]["context"]["cluster"] = name
        self.kubeconfig.write_text(json.dumps(config))

    def limit(self, hard):
        """Gives the namespace a quota, such as {"pods": "0"}."""
        quota = {"metadata": {"name": "quota"}, "spec": {"hard": hard}}
        self.api("POST", self.path("resourcequotas"), quota)
        wait_until(lambda: self.objects("resourcequotas")[0]["status"].get("used"), "it counts")

    def wait_until_empty(self, *namespaces):
        """Until nothing that fleetprof made is left in them, or in the test's own."""

        def left(kind, namespace):
            labels = [each["metadata"].get("labels", {}) for each in self.objects(kind, namespace)]
            return any(name.startswith("fleetprof/") for each in labels for name in each)

        for namespace in namespaces or [self.namespace]:
            for kind in [*GROUPS, "services", "secrets", "pods"]:
                wait_until(lambda k=kind, n=namespace: not left(k, n), f"no {kind} are left")

    def add_namespace(self):
        name = f"test-{uuid.uuid4().hex[:8]}"
        self.api("POST", "/api/v1/namespaces", {"metadata": {"name": name}})
        account = self.path("serviceaccounts", name) + "/default"
        wait_until(lambda: self.api.find(account), "the namespace has its account")
        return name

    def path(self, kind, namespace=None):
        return f"{GROUPS.get(kind, '/api/v1')}/namespaces/{namespace or self.namespace}/{kind}"

    def objects(self, kind, namespace=None):
        return self.api("GET", self.path(kind, namespace))["items"]

    def kubectl(self, *arguments, status=0, **options):
        command = [PROGRAMS / "kubectl", f"--kubeconfig={self.kubeconfig}", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=180, **options)
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def become(self, *rules):
        """kubectl then acts as a user who has only these rights, and only in `namespace`."""
        name = f"user-{uuid.uuid4().hex[:8]}"
        about = {"metadata": {"name": name}}
        # Shows when the API server has taken the binding in.
        marker = rule("get", "podtemplates")
        self.api("POST", self.path("serviceaccounts"), about)
        self.api("POST", self.path("roles"), about | {"rules": [*rules, marker]})
        binding = {
            "roleRef": {"kind": "Role", "name": name},
            "subjects": [{"kind": "ServiceAccount", "name": name, "namespace": self.namespace}],
        }
        self.api("POST", self.path("rolebindings"), about | binding)
        wait_until(lambda: self.allows(name, "get", "podtemplates"), "the role holds")
        self.log_in(self.api.token(self.namespace, name))

    def allows(self, account, verb, resource, namespace=None):
        """Whether a service account of this test's namespace may do that in `namespace`."""
        what = {"namespace": namespace or self.namespace, "verb": verb, "resource": resource}
        user = f"system:serviceaccount:{self.namespace}:{account}"
        review = {"spec": {"user": user, "resourceAttributes": what}}
        path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
        return self.api("POST", path, review)["status"]["allowed"]

    def add_pod(self, name, *, ip=None, labels=None, ports=None, folder=None, namespace=None):
        """A Running pod that runs nothing itself. Returns its IP, by default a new loopback one.

        `ports` says where port-forward leads, as {9012: "127.0.0.1:12345"}; any other port leads to
        that port of 127.0.0.1. `kubectl exec` runs its command on this machine, in `folder`.
        """
        ip = ip or self.kubelet.new_address()
        state = self.lead_ports(name, ports or {}, namespace)
        write_program(state / "main.exec", f'cd {shlex.quote(str(folder or state))} && exec "$@"')
        pod = {
            "metadata": {"name": name, "labels": labels, "annotations": {PLACED_BY_HAND: ""}},
            "spec": {"nodeName": NODE, "containers": [{"name": "main", "image": "worker"}]},
        }
        pods = self.path("pods", namespace)
        self.api("POST", pods, pod)
        self.api("PATCH", f"{pods}/{name}/status", {"status": running_status(ip)})
        return ip

    def lead_ports(self, pod, ports, namespace=None):
        """As add_pod's `ports`. Returns the pod's folder."""
        state = self.kubelet.folder / (namespace or self.namespace) / pod
        state.mkdir(parents=True, exist_ok=True)
        for port, address in ports.items():
            (state / f"{port}.port").write_text(address)
        return state

    def kill_pod(self, shard=None):
        """Waits until a Job's pod runs the program, and ends it as a lack of memory would."""

        def found():
            for pod in list(self.kubelet.pods.values()):
                chosen = shard is None or pod.spec.get("hostname", "").endswith(f"-{shard}")
                if pod.namespace == self.namespace and chosen and "fleetprof" in pod.containers:
                    return pod

        pod = wait_until(found, "the pod runs")
        wait_until(lambda: pod.kill() or not pod.is_alive(), "the pod has ended")

    def clear(self):
        """Ends all that the test has left running, in whichever namespace."""
        for kind in ("deployments", "jobs", "services"):
            for found in self.api("GET", f"{GROUPS.get(kind, '/api/v1')}/{kind}")["items"]:
                about = found["metadata"]
                path = f"{self.path(kind, about['namespace'])}/{about['name']}"
                with suppress(ApiError):
                    if about["namespace"] != "default":
                        self.api("DELETE", path, {"propagationPolicy": "Background"})
        self.node.stalled = True
        self.kubelet.stop_pods(list(self.kubelet.pods.values()))
