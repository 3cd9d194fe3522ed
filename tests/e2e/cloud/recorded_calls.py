import shlex

from instances import is_running
from real_sshd import PROGRAMS


class Calls:
    """Puts real programs on PATH, behind scripts that record their arguments."""

    def __init__(self, folder):
        self.folder = folder

    def install(self, name, *first_arguments):
        (self.folder / f"{name}.calls").mkdir()
        record = shlex.quote(f"{self.folder}/{name}.calls/") + '"$(date +%s%N)-$$"'
        command = shlex.join(map(str, [PROGRAMS / name, *first_arguments]))
        script = self.folder / name
        script.write_text(f'#!/bin/sh\nprintf "%s\\0" "$@" >{record}\nexec {command} "$@"\n')
        script.chmod(0o755)

    def of(self, name):
        """The arguments of each call, oldest first."""
        records = sorted((self.folder / f"{name}.calls").iterdir())
        return [record.read_text().split("\0")[:-1] for record in records]

    def still_running(self):
        """The process ids of the calls that have not ended."""
        pids = [record.name.partition("-")[2] for record in self.folder.glob("*.calls/*")]
        return [pid for pid in pids if is_running(pid)]
