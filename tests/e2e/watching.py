"""Runs `fleetprof watch --json`, and reads its lines as they come."""

import json
import time
from contextlib import contextmanager

from background import in_background


class Watcher:
    def __init__(self, process):
        self.process = process
        self.lines = []

    def next(self):
        text = self.process.stdout.readline()
        assert text, "it ended: " + self.process.stderr.read()
        self.lines.append(json.loads(text))
        return self.lines[-1]

    def until(self, condition, windows):
        """The first line that fits. It must be among that many windows that open from now on."""
        now_ms, opened = time.time() * 1000, 0
        while not condition(line := self.next()):
            opened += line["unix_ms"] > now_ms
            assert opened < windows, self.story()
        return line

    def learn(self, windows=3):
        for _ in range(windows):
            self.until(lambda line: line["state"] == "healthy", windows=6)
        assert self.alerts() == [], self.story()

    def alert(self, windows=2):
        return self.until(lambda line: line["alert"], windows)

    def recovery(self, windows):
        return self.until(lambda line: line["recovered"], windows)

    def alerts(self):
        return [line["alert"] for line in self.lines if line["alert"]]

    def story(self):
        keys = ["window", "duration_ms", "state", "step_ms", "alert", "recovered", "note"]
        return "\n".join(str([line[key] for key in keys]) for line in self.lines)


@contextmanager
def watching(logs, addresses, *flags, every=0):
    hosts = ["-n", *addresses] if addresses else []
    with in_background("watch", "--json", "-l", logs, *hosts, "--every", every, *flags) as process:
        watcher = Watcher(process)
        try:
            yield watcher
        finally:
            print(watcher.story())


def history_of(logs):
    """The headers and the windows of the one watch in a folder."""
    files = sorted(logs.rglob("history-*.jsonl"))
    texts = [[json.loads(line) for line in file.read_text().splitlines()] for file in files]
    return [lines[0] for lines in texts], [line for lines in texts for line in lines[1:]]
