"""A real file system of a chosen size, which only this test's processes are led to."""

import os
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

HOLDER = 'mount -t tmpfs -o "size=$1" small "$0" && echo ok && while read -r options; do '
HOLDER += 'mount -o "remount,$options" "$0" && echo ok || exit; done'


class Disk:
    def __init__(self, holder, mount_point):
        self._holder = holder
        # The way into the holder's mount namespace.
        self.path = Path(f"/proc/{holder.pid}/root{mount_point}")

    def remount(self, options):
        print(options, file=self._holder.stdin, flush=True)
        assert self._holder.stdout.readline() == "ok\n"

    def fill(self, but=0):
        """Leaves that many bytes free."""
        with (self.path / "ballast").open("wb") as ballast:
            space = os.statvfs(self.path)
            os.posix_fallocate(ballast.fileno(), 0, space.f_bavail * space.f_frsize - but)

    def make_room(self):
        with suppress(FileNotFoundError):
            (self.path / "ballast").unlink()


@contextmanager
def small_disk(mount_point, size):
    mount_point.mkdir()
    pipe = subprocess.PIPE
    # The first needs privileges; the second needs user namespaces.
    for flags in ("-m", "-rm"):
        command = ["unshare", flags, "sh", "-c", HOLDER, mount_point, size]
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as holder:
            if holder.stdout.readline():
                yield Disk(holder, mount_point)
                return
    pytest.skip("a disk of its own needs root, or user namespaces")
