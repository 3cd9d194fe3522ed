"""Writes a GPU training job of any size in seconds, by repeating each line's encoded step."""

import random
from collections.abc import Iterator
from pathlib import Path

from tools.wire import field

HOSTS = 4
STEPS = 1000
WORKERS = 12
KERNELS = 400
# A start is five bytes of varint within its step, and two more that number the step.
STEP_PS = 1 << 35
NAMES = ["train", "ncclDevKernel_AllReduce_Sum_f32_RING_LL", "MemcpyH2D"]
NAMES += [f"fusion_{index}" for index in range(KERNELS)]
NAMES += [f"Runtime::Call{index}" for index in range(KERNELS)]
TRAIN, COLLECTIVE, COPY, FIRST_KERNEL, FIRST_CALL = 1, 2, 3, 4, 4 + KERNELS
STATS = ["step_num", "_r", "hlo_op", "hlo_module", "details"]

Event = tuple[int, int, int]
"""The id of its name, and its start within the step and its duration in picoseconds."""


def repeated(events: list[Event], details: str = "") -> bytes:
    pieces = []
    stat = field(4, field(1, STATS.index("details") + 1) + field(5, details)) if details else b""
    for name, start, duration in events:
        low = bytes(start >> shift & 0x7F | 0x80 for shift in range(0, 35, 7))
        event = field(1, name) + field(3, duration) + stat + b"\x10" + low + b".."
        pieces.append(field(4, event)[:-2])
    pieces.append(b"")
    return b"".join(bytes([step & 0x7F | 0x80, step >> 7]).join(pieces) for step in range(STEPS))


def kernels(count: int, chance: random.Random) -> Iterator[Event]:
    slot = STEP_PS * 3 // 4 // count
    for index in range(count):
        name = COPY if chance.random() < 0.2 else FIRST_KERNEL + index % KERNELS
        yield name, index * slot, chance.randrange(slot // 4, slot)


def calls(count: int, depth: int, chance: random.Random) -> Iterator[Event]:
    slot = STEP_PS // max(count // depth, 1)
    for index in range(count // depth):
        length = chance.randrange(slot // 4, slot)
        for level in range(depth):
            inset = level * length // (2 * depth)
            yield FIRST_CALL + chance.randrange(KERNELS), index * slot + inset, length - 2 * inset


def plane(name: str, lines: dict[str, bytes]) -> bytes:
    parts = [field(2, name)]
    for number, (line, events) in enumerate(lines.items(), 1):
        parts.append(field(3, field(1, number) + field(2, line) + events))
    for number, event in enumerate(NAMES, 1):
        entry = field(1, number) + field(2, event)
        if event.startswith("fusion"):
            for stat, value in [(3, event.replace("_", ".")), (4, "jit_train_step")]:
                entry += field(5, field(1, stat) + field(5, value))
        parts.append(field(4, field(1, number) + field(2, entry)))
    for number, stat_name in enumerate(STATS, 1):
        parts.append(field(5, field(1, number) + field(2, field(1, number) + field(2, stat_name))))
    return field(1, b"".join(parts))


def step_marks() -> Iterator[bytes]:
    for step in range(STEPS):
        stats = field(4, field(1, 1) + field(4, step)) + field(4, field(1, 2) + field(4, 1))
        yield field(4, field(1, TRAIN) + field(2, step * STEP_PS) + field(3, STEP_PS) + stats)


def write_session(folder: Path, events: int, details: str = "", hosts: int = HOSTS) -> None:
    """Two fifths of the events lie on one stream of the first host. `details` is an argument
    that each kernel gets.
    """
    chance = random.Random(1)
    share = max(events // STEPS // 100, 24)
    for host in range(hosts):
        arrival = STEP_PS * 3 // 4 + host * STEP_PS // 50
        device = {
            "Stream #7(Compute)": repeated(
                list(kernels(share * (4 if host else 40), chance)), details
            ),
            "Stream #9(Compute)": repeated([(COLLECTIVE, arrival, STEP_PS * 19 // 20 - arrival)]),
        }
        threads = {"python": b"".join(step_marks()) + repeated(list(calls(3 * share, 6, chance)))}
        for worker in range(WORKERS):
            count = 9 * share // WORKERS + 3
            threads[f"worker/{worker}"] = repeated(list(calls(count, 3, chance)))
        with (folder / f"worker{host}.xplane.pb").open("wb") as file:
            file.write(plane("/device:GPU:0", device))
            file.write(plane("/host:CPU", threads))
