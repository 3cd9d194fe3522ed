"""Reads Chrome trace JSON by the rules of Perfetto's importer."""

import json
from collections import defaultdict
from types import SimpleNamespace


def read_slices(text):
    """The complete events, with their process and thread names and times in nanoseconds.

    Fails for what Perfetto would drop: a slice that starts in another and ends after it. It
    truncates times to nanoseconds, and they must be the same if a reader rounds them.
    """
    events = json.loads(text)["traceEvents"]
    names = {
        (event["pid"], event.get("tid")): event["args"]["name"]
        for event in events
        if event["ph"] == "M" and event["name"].endswith("_name")
    }
    slices, open_ends = [], defaultdict(list)
    for event in sorted((e for e in events if e["ph"] == "X"), key=lambda e: e["ts"]):
        start, duration = int(event["ts"] * 1000.0), int(event["dur"] * 1000.0)
        assert (start, duration) == (round(event["ts"] * 1000), round(event["dur"] * 1000))
        ends = open_ends[event["tid"]]
        while ends and ends[-1] <= start:
            ends.pop()
        assert not ends or start + duration <= ends[-1], event
        ends.append(start + duration)
        slices.append(
            SimpleNamespace(
                process=names[event["pid"], None],
                thread=names[event["pid"], event["tid"]],
                name=event["name"],
                start=start,
                duration=duration,
                args=event["args"],
            )
        )
    return slices
