"""Writes the traces of a job on a mesh of hosts, one of which is slow."""

import json
import random
from collections.abc import Callable
from pathlib import Path

from tools.wire import field

STEPS = 10
LAYERS = 4
SHARDS = 4
SLOW_HOST = 57
LAST_OP = "fusion.update"
START_UNIX_NS = 1_798_192_800 * 10**9

Op = tuple[str, int, int]
"""Its name, start and end, in microseconds."""


def simulate(hosts: int, shards: int, steps: int) -> list[list[Op]]:
    """Each layer ends in an all-reduce among `shards` hosts, and each step in one across those."""
    chance = random.Random(hosts)
    ops: list[list[Op]] = [[] for _ in range(hosts)]
    now = [1000] * hosts

    def run(host: int, name: str, end: int) -> None:
        ops[host].append((name, now[host], end))
        now[host] = end

    def meet(name: str, group: range) -> None:
        end = max(now[host] for host in group) + chance.randrange(200, 300)
        for host in group:
            run(host, name, end)

    for _ in range(steps):
        for layer in range(LAYERS):
            for host in range(hosts):
                length = chance.randrange(2000, 2200) * (2 if host == SLOW_HOST else 1)
                run(host, f"fusion.{layer}", now[host] + length)
            for first in range(0, hosts, shards):
                meet(f"all-reduce.{layer}", range(first, first + shards))
        for first in range(shards if shards < hosts else 0):
            meet("all-reduce.across", range(first, hosts, shards))
        for host in range(hosts):
            run(host, LAST_OP, now[host] + 50)
    return ops


def steps_of(ops: list[Op]) -> list[tuple[int, int]]:
    each = [op[0] for op in ops].index(LAST_OP) + 1
    return [(ops[first][1], ops[first + each - 1][2]) for first in range(0, len(ops), each)]


def write_xspace(folder: Path, host: int, ops: list[Op], hosts: int, shards: int) -> None:
    """It states how large the groups are, but not who is in which."""

    def text_of(name: str) -> str:
        if not name.startswith("all-reduce"):
            return f"%{name} = f32[8] fusion()" if name.startswith("fusion") else name
        size = hosts // shards if name.endswith("across") else shards
        return f"%{name} = f32[8] all-reduce(), replica_groups=[{hosts // size},{size}]<=[{hosts}]"

    steps = [(str(number), *span) for number, span in enumerate(steps_of(ops))]
    numbers = {name: n for n, name in enumerate(dict.fromkeys(op[0] for op in ops + steps), 1)}
    plane = field(2, "/device:TPU:0")
    for index, (line, events) in enumerate({"XLA Ops": ops, "Steps": steps}.items(), 1):
        encoded = b"".join(
            field(
                4,
                field(1, numbers[name]) + field(2, start * 10**6) + field(3, (end - start) * 10**6),
            )
            for name, start, end in events
        )
        plane += field(3, field(1, index) + field(2, line) + field(3, START_UNIX_NS) + encoded)
    plane += b"".join(
        field(4, field(1, n) + field(2, field(1, n) + field(2, text_of(name)) + field(4, name)))
        for name, n in numbers.items()
    )
    (folder / f"rank{host}.xplane.pb").write_bytes(field(1, plane))


def write_kineto(folder: Path, host: int, ops: list[Op], hosts: int, shards: int) -> None:
    def event(category: str, name: str, start: int, end: int, **arguments: object) -> str:
        place = {"pid": 0, "tid": 7} if category == "kernel" else {"pid": 1, "tid": 1}
        times = {"ts": 10**6 + start, "dur": end - start}
        return json.dumps(
            {"ph": "X", "cat": category, "name": name, **place, **times, "args": arguments}
        )

    first = host - host % shards
    groups = {False: range(first, first + shards), True: range(host % shards, hosts, shards)}
    events = [
        event("user_annotation", f"ProfilerStep#{n}", *span) for n, span in enumerate(steps_of(ops))
    ]
    for name, start, end in ops:
        if not name.startswith("all-reduce"):
            events.append(event("kernel", name, start, end))
            continue
        is_across = name.endswith("across")
        group = groups[is_across]
        stated = {"Collective name": "allreduce", "Group size": len(group)}
        stated["Process Group Name"] = str(is_across * hosts + group[0])
        # Kineto shortens a long list.
        ranks = [*group[:29], "...", group[-1]] if len(group) > 30 else group
        stated["Process Group Ranks"] = f"[{', '.join(map(str, ranks))}]"
        events.append(event("kernel", "ncclDevKernel_Generic", start, end, **stated))
    head = {"schemaVersion": 1, "distributedInfo": {"rank": host, "world_size": hosts}}
    lines = ",\n".join(events)
    (folder / f"rank{host}.json").write_text(
        f'{json.dumps(head)[:-1]},\n"traceEvents": [\n{lines}\n]}}'
    )


WRITERS: dict[str, Callable[[Path, int, list[Op], int, int], None]] = {
    "XLA": write_xspace,
    "PyTorch": write_kineto,
}


def write_job(folder: Path, framework: str, hosts: int, shards: int, steps: int = STEPS) -> None:
    folder.mkdir(exist_ok=True)
    for host, ops in enumerate(simulate(hosts, shards, steps)):
        WRITERS[framework](folder, host, ops, hosts, shards)


def write_one_host(folder: Path, collectives: int, devices: int) -> None:
    """Of a job of that many devices, with that many distinct collectives in each step."""
    folder.mkdir()
    names = [f"{kind}.{n}" for n in range(collectives) for kind in ("fusion", "all-reduce")]
    names = [*names, LAST_OP] * STEPS
    ops = [(name, 10 * at, 10 * at + 9) for at, name in enumerate(names, 1)]
    write_xspace(folder, 0, ops, devices, SHARDS)
