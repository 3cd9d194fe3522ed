"""Bare Debian 12 roots. They share this machine's network and caches, and nothing else."""

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tools.paths import BUILD
from tools.release import mirrors
from tools.release.shell import Shell, expect

FOLDER = BUILD / "release-check"
CCACHE_LOG = "/tmp/ccache.log"

_PATH = "/root/venv/bin:/root/.local/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin"
# The locale is part of ccache's keys.
_PASSED_ON = ("JOBS", "PYTEST_FLAGS", "LANG", "LC_ALL", "LC_CTYPE", "LC_MESSAGES")


@dataclass(frozen=True)
class Root:
    folder: Path
    holder: int
    """The process whose namespaces it is."""

    @property
    def shell(self) -> Shell:
        """Starts in the root's /root, with this process's network and none of its environment."""
        spaces = f"/proc/{self.holder}/ns"
        enter = ["nsenter", f"--mount={spaces}/mnt", f"--pid={spaces}/pid_for_children"]
        clean = ["/usr/bin/env", "--chdir=/root", "--ignore-environment", "--default-signal"]
        return Shell([*enter, *clean, "/usr/bin/bash", "/start"])

    def path(self, inside: str) -> Path:
        return self.folder / inside.lstrip("/")


@contextmanager
def bare_root(name: str) -> Iterator[Root]:
    """A new root, which is kept only if the caller fails. No mount or process outlives it."""
    folder = FOLDER / name
    _remove(folder)
    subprocess.run(["cp", "--archive", "--reflink=auto", _base(), folder], check=True)
    _configure(folder)
    shared = mirrors.caches() | {"/var/cache/apt/archives": str(FOLDER / "archives")}
    command = ["unshare", "--mount", "--pid", "--fork", "--kill-child"]
    command += [str(Path(__file__).with_name("enter_root.sh")), str(folder)]
    command += [word for place, source in shared.items() for word in (source, place)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        expect(holder.stdout and holder.stdout.readline(), f"{folder} can be entered")
        yield Root(folder, holder.pid)
    _remove(folder)


def _base() -> Path:
    base = FOLDER / "base"
    if not base.exists():
        print("Making a Debian 12 root with debootstrap", file=sys.stderr)
        unfinished = FOLDER / "base.unfinished"
        _remove(unfinished)
        FOLDER.mkdir(parents=True, exist_ok=True)
        mirror = mirrors.debian_sources().get("bookworm")
        # It mounts /proc and /sys for a while, and leaves them if it is killed.
        command = ["unshare", "--mount", "debootstrap", "--variant=minbase", "bookworm"]
        command += [str(unfinished), *([mirror] if mirror else [])]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        shutil.rmtree(unfinished / "var/cache/apt/archives")
        unfinished.rename(base)
    return base


def _configure(folder: Path) -> None:
    mirrors.configure(folder)
    # The network is this machine's, so a package such as nginx must not start its service.
    (folder / "usr/sbin/policy-rc.d").write_text("#!/bin/sh\nexit 101\n")
    (folder / "usr/sbin/policy-rc.d").chmod(0o755)
    (folder / "etc/dpkg/dpkg.cfg.d/disposable").write_text("force-unsafe-io\n")

    variables = {"HOME": "/root", "PATH": _PATH, "CCACHE_STATSLOG": CCACHE_LOG}
    variables |= {name: os.environ[name] for name in _PASSED_ON if name in os.environ}
    assignments = shlex.join(f"{k}={v}" for k, v in (variables | mirrors.environment()).items())
    # In a file, since a proxy's URL may hold a password, and anyone can read a command line.
    (folder / "start").touch(0o600)
    (folder / "start").write_text(f'export {assignments}\nexec "$@"\n')


def _remove(folder: Path) -> None:
    subprocess.run(["rm", "-rf", "--one-file-system", folder], check=True)
