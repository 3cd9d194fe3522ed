"""A real sshd on loopback, which plays every VM and TPU worker."""

import getpass
import os
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from waiting import wait_until_listening

from tools.jobs import free_ports
from tools.paths import BUILD

PROGRAMS = BUILD / "emulators" / "gcloud" / "bin"
ADDRESSES = [f"127.0.0.{last}" for last in range(1, 9)]


@dataclass
class Sshd:
    port: int
    user: str
    home: Path
    """Where commands start, if the tests run as root."""
    key: Path
    """The private key that it admits."""
    host_key: str
    log: Path


def new_key(path):
    subprocess.run(
        [PROGRAMS / "ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True
    )
    return path.with_suffix(".pub")


def as_ordinary_user(user, home, folder):
    """As root, sshd wants an account of its own. A user namespace makes one up instead."""
    passwd = folder / "passwd"
    passwd.write_text(f"{user}::4242:4242::{home}:/bin/sh\n")
    unshare = ["unshare", "--map-user=4242", "--map-group=4242", "--mount", "--keep-caps"]
    return [*unshare, "sh", "-c", 'mount --bind "$0" /etc/passwd && exec "$@"', passwd]


@contextmanager
def running_sshd(folder):
    """It listens on one free port of each of ADDRESSES."""
    is_root = os.getuid() == 0
    sshd = Sshd(
        port=free_ports(1)[0],
        user="tester" if is_root else getpass.getuser(),
        home=folder / "home",
        key=folder / "key",
        host_key=new_key(folder / "host_key").read_text().split()[1],
        log=folder / "log",
    )
    sshd.home.mkdir()
    options = [f"AuthorizedKeysFile={new_key(sshd.key)}", "StrictModes=no", "PidFile=none"]
    options += ["AuthenticationMethods=publickey", "MaxStartups=100", "PerSourcePenalties=no"]
    options += ["PermitUserRC=no", *(f"ListenAddress={ip}:{sshd.port}" for ip in ADDRESSES)]
    command = as_ordinary_user(sshd.user, sshd.home, folder) if is_root else []
    command += [PROGRAMS / "sshd", "-D", "-E", sshd.log, "-f", os.devnull]
    command += ["-h", folder / "host_key", *(f"-o{option}" for option in options)]
    with subprocess.Popen(command, start_new_session=True) as server:
        try:
            assert wait_until_listening(server, sshd.port), sshd.log.read_text()
            yield sshd
        finally:
            server.kill()
