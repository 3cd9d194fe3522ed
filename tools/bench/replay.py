"""How a report's time grows with a job's hosts and groups, on meshes with one slow host."""

import json
import random
from collections.abc import Callable
from pathlib import Path

from tools.bench.measure import Check, measure
from tools.paths import FLEETPROF
from tools.wire import field

SIZES = (100, 1000)
STEPS = 20
LAYERS = 8
SHARDS = 4
SLOW_HOST = 57
MOST_GROWTH = 12
TRIALS = 3
START_UNIX_NS = 1_798_192_800 * 10**9

Op = tuple[str, int, int]
"""Its name, start and end, in microseconds."""


def simulate(hosts: int, shards: int) -> list[list[Op]]:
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

    for _ in range(STEPS):
        for layer in range(LAYERS):
            for host in range(hosts):
                length = chance.randrange(2000, 2200) * (2 if host == SLOW_HOST else 1)
                run(host, f"fusion.{layer}", now[host] + length)
            for first in range(0, hosts, shards):
                meet(f"all-reduce.{layer}", range(first, first + shards))
        for first in range(shards if shards < hosts else 0):
            meet("all-reduce.99", range(first, hosts, shards))
    return ops


def steps_of(ops: list[Op]) -> list[tuple[int, int]]:
    each = len(ops) // STEPS
    return [(ops[first][1], ops[first + each - 1][2]) for first in range(0, len(ops), each)]


def write_xspace(folder: Path, host: int, ops: list[Op], hosts: int, shards: int) -> None:
    """It states how large the groups are, but not who is in which."""

    def text_of(name: str) -> str:
        if not name.startswith("all-reduce"):
            return f"%{name} = f32[8] fusion()" if name.startswith("fusion") else name
        size = hosts // shards if name.endswith("99") else shards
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
    for name, number in numbers.items():
        entry = field(1, number) + field(2, text_of(name)) + field(4, name)
        plane += field(4, field(1, number) + field(2, entry))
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
        is_across = name.endswith("99")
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


def run(scratch: Path) -> list[Check]:
    checks = []
    for framework, write in WRITERS.items():
        for shape in ("one group", "groups of four"):
            seconds = []
            for hosts in SIZES:
                shards = hosts if shape == "one group" else SHARDS
                folder = scratch / f"{framework} {shape} {hosts}"
                folder.mkdir()
                for host, ops in enumerate(simulate(hosts, shards)):
                    write(folder, host, ops, hosts, shards)
                runs = [
                    measure(
                        [FLEETPROF, "report", folder, "--json"],
                        {"XDG_CACHE_HOME": f"{folder}.{trial}"},
                    )
                    for trial in range(TRIALS)
                ]
                seconds.append(min(each.seconds for each in runs))
            named = json.loads(runs[0].output)["findings"][0]["hosts"]
            growth = seconds[1] / seconds[0]
            print(f"{framework}, {shape}: {seconds[0]:.3f} and {seconds[1]:.3f} s, {named[:3]}")
            is_met = growth <= MOST_GROWTH and named == [f"rank{SLOW_HOST}"]
            name = f"10x the hosts: {framework}, {shape}"
            checks.append(Check(name, f"{growth:.1f} times", f"at most {MOST_GROWTH}", is_met))
    return checks
