"""Writes a TPU profile with large HLO modules and tens of thousands of distinct ops."""

import random
import struct
from collections.abc import Iterator
from pathlib import Path

from tools.wire import field, varint

DEVICES = 4
MODULES = 4
OPS = 10_000
"""Of each module. Each is a fusion of four instructions."""
STEPS = 6
MATRIX = "bf16[1024,4096]{1,0:T(8,128)(2,1)}"
ELEMENTS = 1024 * 4096
SHAPE = field(2, 16) + field(3, varint(1024) + varint(4096)) + field(5, field(1, b"\1\0"))
SHAPE += field(6, b"\0\0")
STATS = ["hlo_category", "program_id", "symbol_id", "flops", "bytes_accessed", "tf_op", "source"]
STATS += ["device_offset_ps", "device_duration_ps", "run_id", "Hlo Proto", "device_type_string"]
STATS += ["peak_teraflops_per_second", "peak_hbm_bw_gigabytes_per_second"]


def stats(number: int, values: dict[str, int | float | str | bytes]) -> bytes:
    parts = []
    for name, value in values.items():
        if isinstance(value, float):
            payload = b"\x11" + struct.pack("<d", value)
        else:
            payload = field({int: 3, str: 5, bytes: 6}[type(value)], value)
        parts.append(field(number, field(1, STATS.index(name) + 1) + payload))
    return b"".join(parts)


def entry(number: int, key: int, name: str, rest: bytes = b"") -> bytes:
    return field(number, field(1, key) + field(2, field(1, key) + field(2, name) + rest))


def plane(name: str, body: bytes, own_stats: bytes = b"") -> bytes:
    names = b"".join(entry(5, key, stat) for key, stat in enumerate(STATS, 1))
    return field(1, field(2, name) + body + names + own_stats)


def scope(module: int, op: int) -> str:
    return f"jit(stage{module})/transformer/layer_{op // 100}/block_{op // 10 % 10}/mlp/mul_{op}"


def instruction(key: int, name: str, opcode: str, op_name: str, *operands: int) -> bytes:
    source = field(2, op_name) + field(3, "/job/model/layers.py") + field(4, 1 + key % 900)
    links = field(35, key) + field(36, b"".join(map(varint, operands)))
    return field(1, name) + field(2, opcode) + field(3, SHAPE) + field(7, source) + links


def computation(key: int, name: str, instructions: list[bytes], root: int) -> bytes:
    body = b"".join(field(2, each) for each in instructions)
    return field(3, field(1, name) + body + field(5, key) + field(6, root))


def hlo_proto(module: int) -> bytes:
    parts, main = [], [instruction(1, "x", "parameter", "x")]
    for op in range(OPS):
        key, name = 5 * op + 2, scope(module, op)
        fused = [
            instruction(key, f"param_0.{op}", "parameter", name),
            instruction(key + 1, f"tanh.{op}", "tanh", name, key),
            instruction(key + 2, f"multiply.{op}", "multiply", name, key + 1, key),
            instruction(key + 3, f"add.{op}", "add", name, key + 2, key),
        ]
        parts.append(computation(op + 1, f"fused_computation.{op}", fused, key + 3))
        call = instruction(key + 4, f"fusion.{op}", "fusion", name, key - 1)
        main.append(call + field(11, "kLoop") + field(38, varint(op + 1)))
    parts.append(computation(OPS + 1, "main", main, 5 * OPS + 1))
    signature = field(4, field(1, SHAPE) + field(2, SHAPE) + field(3, "x"))
    ids = field(5, module + 1) + field(6, OPS + 1)
    names = field(1, f"jit_stage{module}") + field(2, "main")
    return field(1, names + b"".join(parts) + signature + ids)


def op_names() -> Iterator[bytes]:
    for module in range(MODULES):
        for op in range(OPS):
            text = f"%fusion.{op} = {MATRIX} fusion({MATRIX} %fusion.{op - 1}), kind=kLoop, "
            facts: dict[str, int | float | str | bytes] = {
                "hlo_category": "loop fusion",
                "program_id": module + 1,
                "symbol_id": op + 1,
                "flops": 2 * ELEMENTS,
                "bytes_accessed": 4 * ELEMENTS,
                "tf_op": f"{scope(module, op)}:",
                "source": f"/job/model/layers.py:{1 + op % 900}",
            }
            rest = field(4, f"fusion.{op}") + stats(5, facts)
            yield entry(4, module * OPS + op + 1, f"{text}calls=%fused_computation.{op}", rest)


def event(key: int, start: int, end: int, own_stats: bytes = b"") -> bytes:
    return field(4, field(1, key) + field(2, start) + field(3, end - start) + own_stats)


def device_body() -> bytes:
    chance = random.Random(3)
    lengths = [chance.randrange(2_000, 40_000) * 1000 for _ in range(MODULES * OPS)]
    first_module, first_step = MODULES * OPS + 1, MODULES * OPS + MODULES + 1
    lines: dict[str, list[bytes]] = {"Steps": [], "XLA Modules": [], "XLA Ops": []}
    time = 10**9
    for step in range(STEPS):
        step_start = time
        for module in range(MODULES):
            module_start = time
            for op in range(module * OPS, (module + 1) * OPS):
                times = stats(4, {"device_offset_ps": time, "device_duration_ps": lengths[op]})
                lines["XLA Ops"].append(event(op + 1, time, time + lengths[op], times))
                time += lengths[op] + 50_000
            run = stats(4, {"run_id": step * MODULES + module + 1})
            lines["XLA Modules"].append(event(first_module + module, module_start, time, run))
        lines["Steps"].append(event(first_step + step, step_start, time))
    parts = [
        field(3, field(1, key) + field(2, name) + b"".join(events))
        for key, (name, events) in enumerate(lines.items(), 1)
    ]
    parts += op_names()
    parts += [entry(4, first_module + m, f"jit_stage{m}({m + 1})") for m in range(MODULES)]
    parts += [entry(4, first_step + step, str(step)) for step in range(STEPS)]
    return b"".join(parts)


def write_profile(path: Path) -> None:
    body = device_body()
    facts: dict[str, int | float | str | bytes] = {
        "device_type_string": "TPU v6 Lite",
        "peak_teraflops_per_second": 918.0,
        "peak_hbm_bw_gigabytes_per_second": 1638.0,
    }
    programs = b"".join(
        entry(4, m + 1, f"jit_stage{m}({m + 1})", stats(5, {"Hlo Proto": hlo_proto(m)}))
        for m in range(MODULES)
    )
    with path.open("wb") as file:
        for device in range(DEVICES):
            file.write(plane(f"/device:TPU:{device}", field(1, device) + body, stats(6, facts)))
        file.write(plane("/host:metadata", programs))
