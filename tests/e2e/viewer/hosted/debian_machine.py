"""A bare Debian 12 machine in namespaces, booted by its own systemd or running one command."""

import ctypes
import os
import subprocess
import uuid
from contextlib import contextmanager
from pathlib import Path

from waiting import wait_until

from tools.paths import BUILD

BASE = BUILD / "emulators" / "debian" / "root"
PATH = "/usr/sbin:/usr/bin:/sbin:/bin"
ELSEWHERE = "10.77.0.2"
"""A private address that `private_network` gives to loopback."""

# What the guest environment of Compute Engine's images does at each boot.
STARTUP_UNIT = """
[Service]
Type=oneshot
ExecStart=curl -sSf -H Metadata-Flavor:Google -o /run/startup-script \\
  http://${GCE_METADATA_HOST}/computeMetadata/v1/instance/attributes/startup-script
ExecStart=bash /run/startup-script
"""


@contextmanager
def private_network():
    """Moves this thread, and what it starts, to a network that has only loopback."""
    libc, new_network = ctypes.CDLL(None, use_errno=True), 0x40000000
    with Path("/proc/thread-self/ns/net").open() as previous:
        assert libc.unshare(new_network) == 0, os.strerror(ctypes.get_errno())
        try:
            for command in ("link set lo up", f"address add {ELSEWHERE}/32 dev lo"):
                subprocess.run(["ip", *command.split()], check=True, env={"PATH": PATH})
            yield
        finally:
            assert libc.setns(previous.fileno(), new_network) == 0


def own_cgroup():
    """This process's folder in the unified hierarchy, or None if it may not make groups there."""
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    tops = [mount[1] for mount in mounts if mount[2] == "cgroup2"]
    own = Path("/proc/self/cgroup").read_text().partition("0::")[2].strip()
    return Path(tops[0] + own) if tops and os.access(tops[0] + own, os.W_OK) else None


class Machine:
    def __init__(self, disk, environment):
        self.disk = disk
        self.environment = environment
        self._first_process = None

    def file(self, path):
        """Where a file that the machine wrote is, or is put before it starts."""
        file = self.disk / "changes" / path.lstrip("/")
        file.parent.mkdir(parents=True, exist_ok=True)
        return file

    @contextmanager
    def running(self, *command, **options):
        """Yields the process that holds `command`, and ends all of the machine's processes."""
        cgroup = own_cgroup() / f"fleetprof-test-{uuid.uuid4().hex}"
        cgroup.mkdir()
        join = ["sh", "-c", 'echo $$ >"$0/cgroup.procs" && exec "$@"', cgroup]
        namespaces = ["--mount", "--pid", "--uts", "--ipc", "--cgroup", "--kill-child"]
        isolate = ["setpriv", "--pdeathsig=KILL", "unshare", *namespaces]
        enter = [Path(__file__).with_name("enter_root.sh"), BASE.resolve(), self.disk]
        environment = {"PATH": PATH, "container": "test"} | self.environment
        try:
            with subprocess.Popen(
                [*join, *isolate, *enter, *command],
                env=environment,
                stdin=subprocess.DEVNULL,
                text=True,
                **options,
            ) as process:
                try:
                    yield process
                finally:
                    process.kill()
        finally:
            events = cgroup / "cgroup.events"
            wait_until(lambda: "populated 0" in events.read_text())
            for folder, _, _ in os.walk(cgroup, topdown=False):
                Path(folder).rmdir()

    @contextmanager
    def booted(self):
        """Boots it as Compute Engine would. Leaving the block cuts the power."""
        units = "/etc/systemd/system"
        name = "google-startup-scripts.service"
        self.file(f"{units}/{name}").write_text(STARTUP_UNIT)
        wanted = self.file(f"{units}/multi-user.target.wants/{name}")
        if not wanted.is_symlink():
            wanted.symlink_to(f"../{name}")
        settings = [f"systemd.setenv={name}={value}" for name, value in self.environment.items()]
        with self.running(
            "/lib/systemd/systemd", "systemd.mask=timers.target", *settings
        ) as process:
            children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
            wait_until(children.read_text)
            self._first_process = children.read_text().strip()
            yield self

    def run(self, *command):
        """Runs a command as root in the booted machine, and returns its output."""
        enter = ["nsenter", f"--target={self._first_process}", "--all"]
        done = subprocess.run(
            [*enter, *command], env={"PATH": PATH}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()
