"""Writes what `fleetprof watch` would have: a history, and the sessions that it kept."""

import json
import time
from datetime import UTC, datetime

from built_traces import write_fleet

MINUTE_MS = 60_000
USUAL_MS = 8.0


def finding(kind, text, **figures):
    blank = dict.fromkeys(("cost_ms", "share", "host", "cause", "example"))
    return blank | {"kind": kind, "text": text, "table": "steps", "hosts": [], "fix": []} | figures


def step(input_ms=1.0, compute_ms=5.0, collectives_ms=2.0, idle_ms=0.0):
    parts = {
        "input_ms": input_ms,
        "compute_ms": compute_ms,
        "collectives_ms": collectives_ms,
        "idle_ms": idle_ms,
    }
    others = dict.fromkeys(("device_to_device_ms", "copies_ms", "compile_ms"), 0)
    return {"step_ms": sum(parts.values()), "breakdown": {"per": "step"} | parts | others}


NO_STEP = {"steps": 0, "step_ms": None, "breakdown": None}


class History:
    """A watch that looks once a minute, and began `minutes_ago`."""

    def __init__(self, logs, minutes_ago, name="job"):
        self.logs = logs
        self.file = logs / "fleetprof-watch" / name / "history-00000001.jsonl"
        self.file.parent.mkdir(parents=True)
        header = {"format": "fleetprof-watch", "version": 1, "state": {}}
        self.file.write_text(json.dumps(header) + "\n")
        self.unix_ms = round(time.time() * 1000) - minutes_ago * MINUTE_MS
        self.number = 0
        self.baseline = None

    def keep(self, name, late_ms=0):
        """A session in which worker1's input is that late. Returns its folder."""
        folder = self.logs / "plugins" / "profile" / f"watch_{name}"
        return str(write_fleet(folder, 2, 12, lambda host, _: late_ms * (host == 1)))

    def pause(self, minutes):
        self.unix_ms += minutes * MINUTE_MS

    def add(self, count=1, **changes):
        """Appends windows that are healthy but for `changes`. Returns the last one's number."""
        with self.file.open("a") as file:
            for _ in range(count):
                self.number += 1
                file.write(json.dumps(self._healthy() | changes) + "\n")
                self.pause(1)
        return self.number

    def alert(self, alert, **changes):
        return self.add(state="troubled", alert=alert, open=[alert["kind"]], **changes)

    def _healthy(self):
        began = datetime.fromtimestamp(self.unix_ms / 1000, UTC)
        return step() | {
            "window": self.number,
            "time": began.strftime("%Y-%m-%dT%H:%M:%SZ"),
            "unix_ms": self.unix_ms,
            "duration_ms": 2000,
            "state": "healthy",
            "hosts": 2,
            "missing": [],
            "missing_count": 0,
            "steps": 80,
            "usual_ms": USUAL_MS,
            "alert": None,
            "recovered": [],
            "open": [],
            "session": None,
            "baseline": self.baseline,
            "cost": 0.002,
            "cost_is_measured": True,
            "analysis_ms": 12.5,
            "next_in_ms": 58_000,
            "note": None,
        }
