"""Reads the commands that the README shows, and runs those of fleetprof on real workers."""

import json
import re
from collections.abc import Sequence

from tools.emulators import DIRECT
from tools.jobs import Worker
from tools.paths import ROOT
from tools.release.shell import Shell, expect


def shown_commands(readme: str | None = None) -> list[str]:
    """The lines of its shell blocks, without comments or `sudo`."""
    text = (ROOT / "README.md").read_text() if readme is None else readme
    blocks = re.findall(r"^ *```(?:sh|bash|shell|console)\n(.*?)^ *```", text, re.M | re.S)
    lines = re.sub(r"\\\n *", "", "".join(blocks)).splitlines()
    bare = [re.sub(r"(^|\s)#.*", "", line).strip().removeprefix("sudo ") for line in lines]
    return [line for line in bare if line]


def is_example(line: str) -> bool:
    return line.split()[0] in ("fleetprof", "xprofiler")


def run_examples(shell: Shell, workers: Sequence[Worker]) -> list[str]:
    """Runs them in order, with `workers` for host0, host1 and so on. Returns the subcommands run.

    The README may count on one earlier capture, in ~/before.
    """
    hosts = [worker.host_name for worker in workers]
    addresses = [worker.address for worker in workers]
    shell.run(f"fleetprof capture -l ~/before -n {','.join(addresses)} -d 500ms")
    ran = []
    for shown in filter(is_example, shown_commands()):
        # Workers that share a machine are reached at host:port, and stored as host_port.
        line = re.sub(r"(?<==)host(\d)\b", lambda name: hosts[int(name[1])], shown)
        line = re.sub(r"\bhost(\d)\b", lambda name: addresses[int(name[1])], line)
        command = line.split()[1]
        if command == "serve":
            with shell.serving(line) as (url, _):
                check_viewer(url, hosts)
        else:
            output = shell.run(line)
            wanted = _SIGNS.get(command, "").format(count=len(hosts))
            expect(re.search(wanted, output), f"`{line}` prints /{wanted}/, and not:\n{output}")
        ran.append(command)
    return ran


# Under load, which host is the slowest is a matter of luck. That all were read is not.
_SIGNS = {
    "capture": r"\.xplane\.pb|session_\d",
    "report": r"Session .*: {count} hosts, [\d,]+ events",
    "diff": r"(?ms)^A .*: {count} hosts.*^B .*: {count} hosts",
}


def check_viewer(url: str, hosts: Sequence[str]) -> None:
    """The app is there, and its newest session has these hosts."""

    def get(path: str) -> bytes:
        with DIRECT.open(url + path, timeout=120) as reply:
            return bytes(reply.read())

    expect(b"app.js" in get("") and get("app.js"), f"{url} serves the app")
    sessions = json.loads(get("api/sessions"))
    expect(sessions and sorted(sessions[0]["hosts"]) == sorted(hosts), f"{sessions} has {hosts}")
