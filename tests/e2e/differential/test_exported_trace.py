"""`export` against XProf's trace viewer, which adds derived rows and hides some events."""

import re
from collections import defaultdict

import pytest
from chrome_traces import read_slices
from samples import SHARED

HIDDEN_BY_XPROF = re.compile(r"Memory(A|Dea)llocation|\w+(Produce|Consume)")
ADDED_BY_XPROF = "ThreadpoolListener::Region"


def xprofs_threads(events):
    names = {
        (event["pid"], event.get("tid")): event["args"]["name"]
        for event in events
        if event.get("name") in ("process_name", "thread_name")
    }
    threads = defaultdict(list)
    for event in events:
        if event.get("ph") in ("X", "i") and event["name"] != ADDED_BY_XPROF:
            threads[names[event["pid"], None], names[event["pid"], event["tid"]]].append(event)
    return threads


@pytest.mark.parametrize("name", SHARED)
def test_stored_events_have_xprofs_names_times_and_arguments(fleetprof, xprof, sample, name):
    path = sorted(sample(name).glob("*.xplane.pb"))[0]
    theirs = xprofs_threads(xprof(path, "trace_viewer")["traceEvents"])
    ours = defaultdict(list)
    for each in read_slices(fleetprof("export", path).stdout):
        if not HIDDEN_BY_XPROF.fullmatch(each.name) and "Async XLA Ops" not in each.thread:
            ours[each.process.split(" ", 1)[1], each.thread.split(" (overlap")[0]].append(each)

    offsets, compared = [], 0
    for thread, slices in ours.items():
        slices.sort(key=lambda s: (s.args.get("start_ps", s.start * 1000), s.duration, s.name))
        events = sorted(theirs[thread], key=lambda e: (e["ts"], e.get("dur", 0), e["name"]))
        assert len(slices) == len(events), thread
        for own, other in zip(slices, events, strict=True):
            arguments = other.get("args", {})
            assert other["name"] in (own.name, arguments.get("step_name"))
            assert own.duration == pytest.approx(other.get("dur", 0) * 1000, abs=1.01)
            offsets.append(other["ts"] * 1000 - own.start)
            for key in own.args.keys() & arguments.keys():
                if not isinstance(own.args[key], float) and arguments[key] != "<opaque bytes>":
                    assert str(own.args[key]) == arguments[key], (own, key)
                    compared += 1
    # XProf counts from the start of the capture, and fleetprof from the first event.
    assert max(offsets) - min(offsets) <= 1.01
    assert compared > 0
