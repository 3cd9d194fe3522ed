"""What the tests of create, list, connect and delete share."""

import json
import os
import subprocess
import time
from pathlib import Path

from tools.emulators import DIRECT
from tools.paths import FLEETPROF

HEADER = "Log_Directory    URL    Name    Zone\n---------------  -----  ------  ------\n"
AWKWARD = "a b,c=d'e\"f$HOME`id`;[g]<>^é"
"""A folder's name with all that a shell or gcloud could take for syntax."""


def records(kind):
    folder = Path(os.environ["XDG_STATE_HOME"]) / "fleetprof" / kind
    return sorted(folder.glob("*.json"))


def pid_in(record):
    return json.loads(record.read_text())["pid"]


def served_root(url):
    with DIRECT.open(f"{url.rstrip('/')}/api/about", timeout=120) as reply:
        return json.load(reply)["root"]


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def start(*arguments):
    """In a process group of its own, which a test can signal as a terminal does."""
    pipe = subprocess.PIPE
    command = [FLEETPROF, *map(str, arguments)]
    return subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, text=True, process_group=0
    )
