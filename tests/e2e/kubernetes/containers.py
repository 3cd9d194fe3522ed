"""Runs one container of a pod as a local process, with its own mounts and process ids.

Every image is this machine's /usr and /etc, read-only. All pods share the test's network.
"""

import os
import re
import shlex
import subprocess
from contextlib import suppress
from pathlib import Path
from signal import SIGKILL

SYSTEM = ["/usr", "/etc", "/bin", "/sbin", "/lib", "/lib64"]
DEVICES = ["/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"]
PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
PROGRAMS = "/programs"
UNSHARE = ["unshare", "--mount", "--pid", "--fork"]


def can_run_containers():
    probe = subprocess.run([*UNSHARE, "--mount-proc", "true"], capture_output=True)
    return os.getuid() == 0 and probe.returncode == 0


def link_programs(folder):
    """For a container's PROGRAMS. It has no kubectl, just as the images that pods run on."""
    folder.mkdir(parents=True)
    folder.chmod(0o755)
    for program in Path("/usr/bin").iterdir():
        if program.name != "kubectl":
            (folder / program.name).symlink_to(program)


def expand(text, variables):
    """As the kubelet does: $(NAME) is a known variable's value, and $$ is one $."""
    return re.sub(
        r"\$\$|\$\(([^)]*)\)",
        lambda found: "$" if found[1] is None else variables.get(found[1], found[0]),
        text,
    )


class Container:
    """`mounts` maps a path in the container to a path here and whether it is read-only."""

    def __init__(self, stem, command, environment, mounts, security, directory):
        self.log = stem.with_suffix(".log")
        self._exec = stem.with_suffix(".exec")
        self._killed = False
        root = stem.with_suffix(".root")
        root.mkdir(exist_ok=True)
        user, group = security.get("runAsUser", 0), security.get("runAsGroup", 0)
        self._as_user = [
            *("setpriv", f"--reuid={user}", f"--regid={group}", "--clear-groups"),
            *("env", "-i", f"--chdir={directory}", f"PATH={PROGRAMS}"),
            *(f"{name}={value}" for name, value in environment.items()),
        ]
        steps = _root_steps(root, mounts)
        if security.get("readOnlyRootFilesystem"):
            steps.append(["mount", "-o", "remount,ro,bind", root])
        steps.append(["exec", "chroot", root, *self._as_user, *command])
        script = "\n".join(shlex.join(map(str, step)) for step in steps)
        with self.log.open("wb") as log:
            self.log.chmod(0o666)
            self.process = subprocess.Popen(
                [*UNSHARE, "sh", "-ec", script],
                env={"PATH": PATH},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        enter = f'nsenter -t $(cat {self._children}) -m -p -r {shlex.join(self._as_user)} "$@"'
        write_program(self._exec, f"PATH={PATH} exec {enter}")

    @property
    def _children(self):
        return Path(f"/proc/{self.process.pid}/task/{self.process.pid}/children")

    def signal(self, number):
        if self.process.poll() is None:
            with suppress(OSError):
                for child in self._children.read_text().split():
                    self._killed |= number == SIGKILL
                    os.kill(int(child), number)

    def exit_code(self):
        """None while it runs."""
        code = self.process.poll()
        if code is None:
            return None
        self._exec.unlink(missing_ok=True)
        # unshare cannot pass this signal on as its own status.
        if self._killed and code:
            return 128 + SIGKILL
        return code if code >= 0 else 128 - code


def write_program(path, script):
    # By a child: a file that this process has open for writing while it forks cannot be run.
    subprocess.run(
        [
            "/bin/sh",
            "-c",
            'printf "#!/bin/sh\\n%s\\n" "$2" >"$1"; chmod +x "$1"',
            "-",
            path,
            script,
        ],
        env={"PATH": PATH},
        check=True,
    )


def _root_steps(root, mounts):
    steps = [
        ["mount", "-t", "tmpfs", "-o", "mode=755", "image", root],
        ["mkdir", root / "proc", root / "dev"],
        ["mkdir", "-m", "1777", root / "tmp"],
        ["mount", "-t", "proc", "proc", root / "proc"],
        ["ln", "-s", "/proc/self/fd", root / "dev/fd"],
    ]
    for number, name in enumerate(["stdin", "stdout", "stderr"]):
        steps.append(["ln", "-s", f"/proc/self/fd/{number}", root / "dev" / name])
    base = {path: (Path(path), False) for path in DEVICES}
    for path in map(Path, SYSTEM):
        if path.is_symlink():
            steps.append(["ln", "-s", path.readlink(), f"{root}{path}"])
        elif path.exists():
            base[str(path)] = (path, True)
    for inside, (outside, read_only) in sorted((base | mounts).items()):
        target = f"{root}{inside}"
        if not inside.startswith("/etc/"):
            steps.append(["mkdir", "-p", target] if outside.is_dir() else ["touch", target])
        steps.append(["mount", "-o", "bind,ro" if read_only else "bind", outside, target])
    return steps
