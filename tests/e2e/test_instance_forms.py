"""Each form of xprofiler's create, list, connect and delete, with a script in gcloud's place.

The real gcloud is in cloud/, and the forms with --gke are in kubernetes/.
"""

import json
import os
import shlex
import subprocess

import pytest
from instances import HEADER

from tools.jobs import free_ports
from tools.paths import FLEETPROF

FOUND = "(name:(xprof)) OR (labels.xprofiler_version:(*))"


def vm(name, zone, directory):
    return {
        "name": name,
        "zone": f"https://example.com/zones/{zone}",
        "status": "RUNNING",
        "labels": {"tb_backend_id": name},
        "metadata": {"items": [{"key": "xprofiler_log_directory", "value": directory}]},
    }


VMS = [vm("a", "r-a", "gs://b/1"), vm("b", "r-a", "gs://b/2"), vm("c", "r-b", "gs://b/1")]


@pytest.fixture
def xprofiler(tmp_path, monkeypatch):
    """Runs a line under the alias. The result's `calls` are gcloud's arguments."""
    log = tmp_path / "calls"
    (tmp_path / "gcloud").write_text(
        f'#!/bin/sh\nprintf "%s\\0" "$@" >>{log}; echo >>{log}\necho \'{json.dumps(VMS)}\'\n'
    )
    (tmp_path / "gcloud").chmod(0o755)
    (tmp_path / "xprofiler").symlink_to(FLEETPROF)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)

    def run(line, status=0, answers=""):
        log.write_text("")
        command = ["xprofiler", *shlex.split(line)]
        done = subprocess.run(command, capture_output=True, text=True, input=answers, timeout=120)
        assert done.returncode == status, done.stdout + done.stderr
        done.calls = [call.split("\0")[:-1] for call in log.read_text().splitlines()]
        return done

    return run


def names_in(table):
    return "".join(row.split()[2] for row in table.splitlines()[2:])


@pytest.mark.parametrize("line", ["", "-h", "-a", "--abbrev --help", "create -h", "list --he"])
def test_help(xprofiler, line):
    assert "Usage:" in xprofiler(line).stdout


def test_the_table(xprofiler):
    url = "https://a-dot-r.notebooks.googleusercontent.com"
    assert xprofiler("list -n a").stdout.splitlines() == [
        f"Log_Directory    {'URL':{len(url)}}  Name    Zone",
        f"---------------  {'-' * len(url)}  ------  ------",
        f"gs://b/1         {url}  a       r-a",
    ]
    assert xprofiler("list -n nobody").stdout == HEADER


@pytest.mark.parametrize(
    ("line", "names", "arguments"),
    [
        ("list", "abc", [f"--filter={FOUND}"]),
        ("-a list", "abc", []),
        ("--abbrev list -z r-b", "c", ["--zones=r-b"]),
        ("--abb list -zr-b", "c", ["--zones=r-b"]),
        ("list -z=r-b", "c", ["--zones=r-b"]),
        ("list --zones r-a r-b", "abc", ["--zones=r-a,r-b"]),
        ("list --zones=r-a,r-b", "abc", ["--zones=r-a,r-b"]),
        ("list -z r-a --zone=r-b", "c", ["--zones=r-b"]),
        ("list --zone r-a --log gs://b/1", "a", ["--zones=r-a"]),
        ("list -l gs://b/1//", "ac", []),
        ("list --log-directory gs://b/1 gs://b/2", "abc", []),
        ("list -l gs://b", "", []),
        ("list -n a c", "ac", []),
        ("list --vm-name b -l gs://b/1 -z r-a", "ab", []),
        ("list -f x=1 'y:2 OR z'", "abc", [f"--filter=({FOUND}) AND (x=1) AND (y:2 OR z)"]),
        ("list --filter=-x:*", "abc", [f"--filter=({FOUND}) AND (-x:*)"]),
        ("list --project p", "abc", ["--project=p"]),
        ("list --limit=5 --quiet", "abc", ["--limit=5", "--quiet"]),
        ("list --limit 5 -n a", "a", ["--limit=5"]),
        ("list -sort-by name,zone -page-size=2", "abc", ["--sort-by=name,zone", "--page-size=2"]),
        ("list --words two of them", "abc", ["--words=two of them"]),
        ("list --limit 1 --limit 2", "abc", ["--limit=2"]),
        ("list --limit -5", "abc", ["--limit"]),
    ],
)
def test_list(xprofiler, line, names, arguments):
    done = xprofiler(line)
    assert names_in(done.stdout) == names
    (call,) = done.calls
    assert call[:3] == ["compute", "instances", "list"]
    assert set(arguments) <= set(call)
    flags = [word.partition("=")[0] for word in call]
    assert len(flags) == len(set(flags))


@pytest.mark.parametrize(
    ("line", "note"),
    [
        ("list stray", "'stray' belongs to no flag"),
        ("list -n a -n b", "only the last --vm-name counts"),
        ("list --tunnel-through-iap", "uses no SSH"),
        ("list -v", "+ gcloud compute instances list"),
        ("list --verbose", '"name": "a"'),
    ],
)
def test_notes(xprofiler, line, note):
    assert note in xprofiler(line).stderr


@pytest.mark.parametrize(
    ("flags", "answers", "deleted"),
    [
        ("-z r-a -n a -q", "", "--zone=r-a a"),
        ("-qvz r-a -l gs://b/1 gs://b/2", "", "--zone=r-a a b"),
        ("--zone r-a --vm-name a --log-directory gs://b/2 --quiet", "", "--zone=r-a a b"),
        ("--z r-a --vm a b", "n\nY\n", "--zone=r-a b"),
        ("-z r-a --zone=r-b --l gs://b/1 --q", "", "--zone=r-b c"),
        ("-z r-a -n a -q --keep-disks boot", "", "--zone=r-a a --keep-disks=boot"),
        ("-z r-a -n a b", "yes\nno\n", None),
        ("-z r-a -n a -q --dry-run", "", None),
    ],
)
def test_delete(xprofiler, flags, answers, deleted):
    listing, *rest = xprofiler(f"delete {flags}", answers=answers).calls
    assert "--keep-disks=boot" not in listing
    assert [" ".join(call) for call in rest] == (
        [f"compute instances delete --quiet {deleted}"] if deleted else []
    )


@pytest.mark.parametrize(
    ("flags", "before", "after"),
    [
        ("-l gs://b/1 -z r-a -p PORT", "a --zone=r-a", ":6006"),
        ("--log-directory gs://b/1/ --zone r-b --port PORT --mode ssh", "c --zone=r-b", ":6006"),
        ("--l gs://b/2 --z r-a --p PORT --host 7 --m proxy", "b --zone=r-a", ":7"),
        ("-n b -z r-a -p 1 -p PORT --host-port=8 -m proxy", "b --zone=r-a", ":8"),
        ("-n a -z r-a -p PORT --tunnel-through-iap", "a --zone=r-a --tunnel-through-iap", ""),
        (
            "-n a -z r-a -p PORT --internal-ip --project=p",
            "a --zone=r-a --internal-ip --project=p",
            "",
        ),
        ("-n a -z r-a -p PORT --ssh-key-file k", "a --zone=r-a --ssh-key-file=k", ""),
    ],
)
def test_connect(xprofiler, flags, before, after):
    (port,) = free_ports(1)
    plan = xprofiler(f"connect --dry-run {flags.replace('PORT', str(port))}").stdout
    assert plan.startswith(
        f"gcloud compute ssh {before} -- -N -L 127.0.0.1:{port}:127.0.0.1{after}"
    )


@pytest.mark.parametrize("flag", ["-u", "--use-ssh-proxy", "--u"])
def test_connect_through_the_ssh_proxy(xprofiler, flag):
    plan = xprofiler(f"connect --dry-run -n a -z r-a -p {free_ports(1)[0]} {flag}").stdout
    assert " -- '-o ProxyCommand corp-ssh-helper %h %p' -N " in plan


@pytest.mark.parametrize("flag", ["-d", "--disconnect", "--d"])
def test_disconnect_needs_no_cloud(xprofiler, flag):
    done = xprofiler(f"connect -l gs://b/1 -z r-a {flag}")
    assert (done.calls, done.stderr) == ([], "No such tunnel is open.\n")


# tests/unit/deploy/create_arguments_test.cc has how each extra is merged.
@pytest.mark.parametrize(
    ("flags", "start"),
    [
        ("-l DIR -z r-a -n x -m e2-highmem-4", "x --zone=r-a --machine-type=e2-highmem-4 --tags"),
        (
            "--log DIR -z r-a --zone=r-b --vm x --machine-type n2 --auto --skip --tags a,b",
            "x --zone=r-b --machine-type=n2 --scopes=cloud-platform --boot-disk-size=50GB "
            "--image-family=debian-12 "
            "--image-project=debian-cloud --tags=a,b --labels",
        ),
        (
            "--log-directory DIR --zone r-a --vm-name x --auto-delete-on-failure-off "
            "--skip-creation-if-exists --image mine --no-address",
            "x --zone=r-a --machine-type=c4-highmem-8 --tags=default-allow-ssh "
            "--scopes=cloud-platform --boot-disk-size=50GB "
            "--image=mine --no-address --labels",
        ),
    ],
)
def test_create(xprofiler, gcs, flags, start):
    done = xprofiler(f"create --dry-run {flags.replace('DIR', gcs.url)}")
    assert f"\ngcloud compute instances create {start}" in done.stdout
    assert [call[2] for call in done.calls] == ["list"]
    assert gcs.keys() == []


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("frobnicate", "frobnicate"),
        ("create -z r-a", "--log-directory is required"),
        ("create -l gs://b -z", "--zone needs a value"),
        ("create -l gs://b -z ''", "--zone: the value is empty"),
        ("create -l gs://b --v", "--v could be --vm-name or --verbose"),
        ("create -l gs://b --gke=yes", "--gke takes no value"),
        ("create -l /tmp -z r-a", "a VM needs gs://BUCKET"),
        ("create -l gs://b//x -z r-a", "no empty part"),
        ("create -l gs://b -z r-a -n Big_Name", "'Big_Name' is no name"),
        ("create -l gs://b -z r-a -m t2a-standard-4", "built for amd64"),
        ("create -l gs://b -n ../x", "cannot be a name"),
        ("create -l gs://b -m e2-small", "give -z ZONE or --gke"),
        ("create -l gs://b --project p", "--project is for gcloud"),
        ("create -l gs://b -z r-a --context c", "--context is for kubectl"),
        ("list --format=yaml", "use --json"),
        ("delete -z r-a", "-l DIR or -n NAME"),
        ("delete -n a --dryrun", "there is no flag --dryrun"),
        ("connect -z r-a", "-l DIR or -n NAME"),
        ("connect -n a -z r-a -m web", "neither ssh nor proxy"),
        ("connect -n a -z r-a -p 65536", "from 1 to 65535"),
        ("connect -n a -z r-a --h 1", "--h could be --host-port or --help"),
        ("connect -n a -z r-a --internal-ip --tunnel-through-iap", "not both"),
        ("connect -n a -p 7000", "needs no tunnel"),
    ],
)
def test_usage_errors(xprofiler, line, complaint):
    done = xprofiler(line, status=2)
    assert complaint in done.stderr
    assert (done.stdout, done.calls) == ("", [])


@pytest.mark.parametrize("line", ["delete -q -z r-b -n a", "connect -z r-b -l gs://b/2"])
def test_an_instance_in_another_zone_is_not_touched(xprofiler, line):
    done = xprofiler(line, status=1)
    assert "no instance in r-b matches" in done.stderr
    assert len(done.calls) == 1


def test_register_is_out_of_scope(xprofiler):
    done = xprofiler("register -l gs://b -r r -m run --run-set set -p project", status=1)
    assert done.stderr.startswith("fleetprof: `register` is out of scope")
