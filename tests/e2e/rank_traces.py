"""Small traces in torch.profiler's form, for tests of how they are found and grouped."""

import json

from packing import packed

QUARTER_NS = 7_889_238 * 10**9
NOON_NS = 1_798_200_000 * 10**9  # 2026-12-25T12:00:00Z
BASE_NS = NOON_NS // QUARTER_NS * QUARTER_NS
OPS = 300
"""Enough that the head of a file is not all of it."""


def events_of(start, seconds=1.0, ops=OPS, **arguments):
    """`start` is in seconds from noon."""
    first_us = (NOON_NS - BASE_NS) / 1000 + start * 1e6
    each_us = seconds * 1e6 / ops
    return [
        {"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 1, "tid": 1}
        | ({} if op % 100 else {"cat": "user_annotation", "name": f"ProfilerStep#{op // 100}"})
        | {"ts": first_us + op * each_us, "dur": each_us / 2}
        | {"args": {"External id": op + 1, **arguments}}
        for op in range(ops)
    ]


def rank_trace(name, rank, world_size, start=0.0, **events):
    """Packed as `name` says. Like those of 2024 and 2025, it ends with the zero of its clock."""
    job = {"distributedInfo": {"backend": "nccl", "rank": rank, "world_size": world_size}}
    trace = {"schemaVersion": 1, "deviceProperties": [], **({} if rank is None else job)}
    trace |= {"traceEvents": events_of(start, **events), "baseTimeNanoseconds": BASE_NS}
    return packed(name, json.dumps(trace).encode())


def capture(pattern, ranks, start=0.0, world_size=None, **events):
    """A file for each rank. `pattern` may use {rank}, {pid} and the handler's {time}."""
    files = {}
    for rank in ranks:
        time = NOON_NS + int((start + 2) * 1e9) + rank * 1000
        name = pattern.format(rank=rank, pid=700 + rank, time=time)
        files[name] = rank_trace(name, rank, world_size or len(ranks), start + rank / 1e4, **events)
    return files


def merged_trace(name, ranks, start=0.0):
    events = [event for rank in ranks for event in events_of(start, ops=OPS + rank, rank=rank)]
    return packed(name, json.dumps({"traceEvents": events}).encode())


def put_all(place, *parts):
    for files in parts:
        for key, content in files.items():
            place.put(key, content)


def named(ranks):
    return [f"rank{rank}" for rank in ranks]
