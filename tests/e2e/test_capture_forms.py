"""xprofiler's forms of `capture`, against scripts in the place of gcloud and kubectl.

The real tools are in cloud/ and kubernetes/. These are quick, and can be given flags that would
send the real ones to Google.
"""

import json
import os
import shlex

import pytest
from capturing import statuses

from tools.jobs import free_ports

ANSWERS = {
    "*tpu-vm\\ describe*": {"name": "h", "state": "READY", "networkEndpoints": [{}]},
    "*instances\\ describe*": {"name": "h", "status": "RUNNING"},
    "*instances\\ list*": [
        {"name": f"h{i}", "status": "RUNNING", "labels": {"a": "b"}} for i in range(50)
    ],
    "*get\\ pods*": {
        "metadata": {"name": "h"},
        "status": {"phase": "Running", "podIP": "127.0.0.1"},
    },
}


@pytest.fixture
def capture(fleetprof, tmp_path, monkeypatch):
    """Hosts are found and every tunnel is denied. Returns the result, and the tools' calls."""
    log = tmp_path / "calls"
    log.touch()
    cases = "".join(f"{form}) echo {shlex.quote(json.dumps(a))};; " for form, a in ANSWERS.items())
    for tool in ("gcloud", "kubectl"):
        (tmp_path / tool).write_text(
            f'#!/bin/sh\necho "{tool} $*" >>{log}\n'
            f'case "$*" in {cases} *) echo denied >&2; exit 1;; esac\n'
        )
        (tmp_path / tool).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    def run(flags, status=1):
        done = fleetprof("capture", "-l", tmp_path / "logs", *flags.split(), status=status)
        return done, log.read_text().splitlines()

    return run


TPU = "gcloud compute tpus tpu-vm ssh h --zone=z --worker=0"
VM = "gcloud compute ssh h --zone=z"
PROXY = "-- -o ProxyCommand corp-ssh-helper %h %p"
FORWARD = "port-forward --address=127.0.0.1 pod/h"


@pytest.mark.parametrize(
    ("flags", "tunnel"),
    [
        ("-z z -n h", f"{TPU} -- "),
        ("-z z -n h -f jax -d 500 -v", f"{TPU} -- "),
        ("-z z -n h -f pytorch -o gce", f"{TPU} -- "),
        ("--zone z --hosts h --framework tensorflow --orchestrator gce --duration 9", f"{TPU} -- "),
        ("--zo=z --ho h --fr jax --orch gce --dur 9 --po 1 --verb", f"{TPU} -- "),
        ("-z other --zone=z -n h -f jax -f pytorch", f"{TPU} -- "),
        ("-z z -n h -u", f"{TPU} {PROXY}"),
        ("-z z -n h --internal-ip --project p", f"{TPU} --internal-ip --project=p -- "),
        ("-z z -n h --tunnel-through-iap", TPU.replace("gcloud", "gcloud alpha") + " --tunnel-th"),
        ("-z z -n h --non-tpu-vm", f"{VM} -- "),
        ("-z z -n h --non --use-ssh-proxy", f"{VM} {PROXY}"),
        ("-z z -n h --non-tpu-vm --tunnel-through-iap", f"{VM} --tunnel-through-iap -- "),
        ("-z z -n h -o gke -f jax", f"kubectl {FORWARD} :9012"),
        ("-z z -n h -o gke -f pytorch -p 7", f"kubectl {FORWARD} :7"),
        ("-n h:8 -o gke -f tensorflow", f"kubectl {FORWARD} :8"),
        (
            "--selector a=b --context c --namespace n",
            f"kubectl --context=c --namespace=n {FORWARD}",
        ),
    ],
)
def test_a_form_opens_its_tunnel(capture, flags, tunnel):
    done, calls = capture(f"{flags} --route tunnel --json")
    assert statuses(done.stdout) == ["no tunnel"]
    assert calls[1].startswith(tunnel)
    for flag in ("--project=p", "--context=c", "--namespace=n"):
        assert (flag in calls[0]) == (flag in tunnel)


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("-z z", "give -n NAME or --selector"),
        ("-z z -n h -f keras", "not one of jax, pytorch, tensorflow"),
        ("-z z -n h -o slurm", "not one of gce, gke"),
        ("-z z -n 127.0.0.1", "127.0.0.1 is an address"),
        ("-z z -n h --context c", "--context is for kubectl"),
        ("-z z -n h --container c", "--container is for pods"),
        ("-z z -n h --host-directory tmp", "must start with /"),
        ("-n h -o gce", "needs -z ZONE"),
        ("-n h --non-tpu-vm", "needs -z ZONE"),
        ("-n h --project p", "--project is for gcloud"),
        ("-n h -u", "--use-ssh-proxy is for gcloud"),
        ("-n h --route tunnel", "needs -z ZONE or -o gke"),
        ("-n h --no-such-flag", "--no-such-flag is not a flag"),
    ],
)
def test_a_flag_that_cannot_apply_is_refused(capture, flags, complaint):
    done, calls = capture(flags, status=2)
    assert complaint in done.stderr
    assert calls == []


def test_what_xprofiler_ignored_is_pointed_out(capture):
    done, _ = capture("-z z -n h -o gke -u --non-tpu-vm --project p --route tunnel --extra a b")
    for flag in ("-z", "-u", "--non-tpu-vm", "--project"):
        assert f"{flag} has no effect on pods" in done.stderr
    assert "--extra=a b is not a flag of capture, and has no effect" in done.stderr


def test_a_denial_is_not_asked_for_again_at_every_vm(capture):
    done, calls = capture("-z z --non-tpu-vm --selector a=b --json")
    assert statuses(done.stdout) == ["no tunnel"] * 50
    assert len(calls) == 3


def test_addresses_can_be_sampled_too(capture):
    hosts = [f"127.0.0.1:{port}" for port in free_ports(4)]
    done, _ = capture(f"-n {','.join(hosts)} --sample 2 --json")
    assert [host["address"] for host in json.loads(done.stdout)["hosts"]] == hosts[::2]
    assert "Taking 2 of 4 hosts." in done.stderr
