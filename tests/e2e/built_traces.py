"""Writes small XSpace files, for the cases that no real job gives on demand."""

PS_PER_MS = 10**9


def _varint(value):
    low, rest = value & 0x7F, value >> 7
    return bytes([low | 0x80]) + _varint(rest) if rest else bytes([low])


def _message(*fields):
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += _varint(number << 3) + _varint(value)
        else:
            payload = value.encode() if isinstance(value, str) else value
            encoded += _varint(number << 3 | 2) + _varint(len(payload)) + payload
    return encoded


def _metadata(number, ids):
    return [(number, _message((1, i), (2, _message((1, i), (2, name))))) for name, i in ids.items()]


def write_trace(path, threads, warning=None):
    """`threads` maps a name to events, each (name, start in ms, length in ms, arguments)."""
    event_ids, stat_ids = {}, {}

    def stat(name, value):
        stat_id = stat_ids.setdefault(name, len(stat_ids) + 1)
        return _message((1, stat_id), (4 if isinstance(value, int) else 5, value))

    def event(name, start_ms, length_ms, arguments):
        return _message(
            (1, event_ids.setdefault(name, len(event_ids) + 1)),
            (2, round(start_ms * PS_PER_MS)),
            (3, round(length_ms * PS_PER_MS)),
            *((4, stat(*argument)) for argument in arguments.items()),
        )

    lines = [
        (3, _message((1, line_id), (2, name), *((4, event(*fields)) for fields in events)))
        for line_id, (name, events) in enumerate(threads.items(), 1)
    ]
    plane = _message((2, "/host:CPU"), *lines, *_metadata(4, event_ids), *_metadata(5, stat_ids))
    path.parent.mkdir(parents=True, exist_ok=True)
    # Renamed into place, since the server is watching.
    draft = path.with_suffix(".draft")
    draft.write_bytes(_message((1, plane), *([(3, warning)] if warning else [])))
    draft.replace(path)


def write_steps(path, count=5):
    """A host that runs steps of 10 ms, each with one op."""
    steps = [("train", 10 * step, 10, {"step_num": step, "_r": 1}) for step in range(count)]
    op = {"hlo_op": "dot.1", "hlo_module": "jit_train"}
    ops = [("dot.1", 10 * step + 2, 6, op) for step in range(count)]
    write_trace(path, {"python": steps, "tf_XLAEigen/1": ops})


def tiny_profile(events, padding=0, name=b"work"):
    """A profile that its event count tells from others. Readers skip the `padding` bytes."""
    line = _message(
        (2, "main"), *((4, _message((1, 1), (2, 1000 * i), (3, 100))) for i in range(events))
    )
    filler = (bytes(range(251)) * (padding // 251 + 1))[:padding]
    plane = _message((2, "/host:CPU"), (3, line), *_metadata(4, {name: 1}), (15, filler))
    return _message((1, plane))
