"""What the tests of create, list, connect and delete share."""

import json
import os
from pathlib import Path

from tools.emulators import DIRECT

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
