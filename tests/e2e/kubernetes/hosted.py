"""What the tests of viewers and Jobs in a cluster share."""

import json
import signal

from background import ended, in_background
from waiting import wait_until

IMAGE = "example.test/fleetprof"
AWKWARD = """it's a "run", $(HOME) $$ $HOME `id` é"""


def interrupt_when(condition, *arguments):
    """Runs a command, sends Ctrl-C once `condition()` holds, and returns its standard error."""
    with in_background(*arguments) as process:
        wait_until(lambda: condition() or process.poll() is not None, "it can be interrupted")
        process.send_signal(signal.SIGINT)
        return ended(process, 1)[1]


def manifests_in(plan):
    """The objects that a dry run printed, by kind and name."""
    decoder = json.JSONDecoder()
    text = f"\n{plan}"
    starts = [at + 1 for at in range(len(text)) if text.startswith("\n{\n", at)]
    objects = [decoder.raw_decode(text, start)[0] for start in starts]
    return {(each["kind"], each["metadata"]["name"]): each for each in objects}


def add_xprofilers_instance(cluster, name, directory, zone="us-central1-a", namespace=None):
    """The five objects that `xprofiler create --gke` makes, with no replica."""
    common = {"app": "xprofiler", "instance": name}

    def add(kind, suffix, spec, labels=None, annotations=None):
        about = {"name": name + suffix, "labels": common | (labels or {})}
        body = {"metadata": about | {"annotations": annotations}, "spec": spec}
        cluster.api("POST", cluster.path(kind, namespace), body)

    for part, ports in (("tb", [{"containerPort": 9001}]), ("proxy", [])):
        labels = {"instance": name, "role": f"xprofiler-{part}"}
        containers = [{"name": part, "image": "theirs", "ports": ports}]
        pod = {"metadata": {"labels": labels}, "spec": {"containers": containers}}
        spec = {"replicas": 0, "selector": {"matchLabels": labels}, "template": pod}
        add("deployments", f"-{part}", spec, {"role": f"xprofiler-{part}-deployment"})
    add("services", "-tb-service", {"ports": [{"port": 80, "targetPort": 9001}]})
    add(
        "services",
        "-agent-service",
        {"clusterIP": "None", "ports": [{"port": 8083}]},
        {"role": "xprofiler-proxy-service", "zone": zone, "xprofiler_version": "0-0-17"},
        {"log-directory": directory, "proxy-url": f"https://{name}.proxy.test"},
    )
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": f"{name}-tb"}
    add("horizontalpodautoscalers", "-autoscaling", {"scaleTargetRef": target, "maxReplicas": 36})
