"""`watch` on pods: from outside through port forwards, and as a Deployment."""

import json
import urllib.request

from kubernetes.hosted import IMAGE
from routing import PATIENT, assert_nothing_outlives, serving_at
from waiting import wait_until
from watching import watching

from tools.jobs import free_ports

TRAIN = {"app": "train"}


def test_a_pod_that_is_replaced_is_followed(cluster, jax, tmp_path):
    (port,) = free_ports(1)
    for i, worker in enumerate(jax):
        cluster.add_pod(f"jax-{i}", labels=TRAIN, ports={port: worker.address})
    flags = ["--selector", "app=train", "-p", port, "--route", "tunnel", *PATIENT]
    with watching(tmp_path, [], *flags) as watcher:
        watcher.learn(1)
        cluster.lead_ports("jax-1", {port: "127.0.0.1:9"})
        cluster.kubectl("delete", "pod", "jax-1", "--force")
        alert = watcher.alert(windows=3)["alert"]
        assert (alert["kind"], alert["hosts"]) == ("host_lost", ["jax-1"])
        cluster.add_pod("jax-new", labels=TRAIN, ports={port: jax[1].address})
        assert watcher.recovery(windows=3)["hosts"] == 2
    assert_nothing_outlives()


def test_a_deployment_watches_with_the_rights_that_it_needs(fleetprof, cluster, node, gcs, jax):
    ips = [cluster.add_pod(f"jax-{i}", labels=TRAIN) for i in range(2)]

    def windows():
        keys = [key for key in gcs.keys() if "/history-" in key]  # noqa: SIM118
        return [json.loads(line) for key in keys for line in gcs.get(key).splitlines()[1:]]

    with serving_at(dict(zip(ips, jax, strict=True))) as port:
        command = ["watch", "-l", f"{gcs.url}/logs", "--selector", "app=train", "-p", port]
        command += ["--in-cluster", "--image", IMAGE, "--name", "night", "--every", "0", *PATIENT]
        errors = fleetprof(*command, timeout=600).stderr
        assert "delete deployment fleetprof-watch-night" in errors
        wait_until(lambda: sum(line["hosts"] == 2 for line in windows()) > 1, "it takes windows")
        with urllib.request.urlopen("http://127.0.0.1:9464/metrics") as reply:
            assert 'fleetprof_watch_hosts{watch="night"} 2' in reply.read().decode()
        assert windows()[-1]["baseline"].startswith(f"{gcs.url}/logs/tensorboard/plugins/profile/")
        assert cluster.allows("default", "list", "pods")
        assert not cluster.allows("default", "delete", "pods")
        assert "is watching already" in fleetprof(*command, status=1).stderr

    cluster.kubectl("delete", "deployment", "fleetprof-watch-night")
    wait_until(lambda: not cluster.allows("default", "list", "pods"), "its rights go with it")


def test_a_deployment_that_cannot_start_is_removed(fleetprof, cluster, gcs):
    cluster.add_pod("jax-0", labels=TRAIN)
    cluster.node.stalled = True
    flags = ["--selector", "app=train", "--in-cluster", "--image", IMAGE, "--start-timeout", "1s"]
    errors = fleetprof("watch", "-l", gcs.url, *flags, status=1).stderr
    assert "has not run for 1.00 s" in errors
    assert cluster.objects("deployments") == []
