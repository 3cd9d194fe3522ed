"""Writes XSpace files, for the cases that no real job gives on demand. Times are picoseconds."""

import io
import struct

from tools.wire import field

US = 10**6
MS = 10**9


def message(*fields):
    """A protobuf message from (number, value) pairs."""
    return b"".join(field(number, value) for number, value in fields)


def fields(data):
    """The (number, value) pairs of a message, as `message` takes them."""
    stream, pairs = io.BytesIO(data), []

    def varint():
        byte = stream.read(1)[0]
        return byte if byte < 0x80 else byte & 0x7F | varint() << 7

    readers = {
        0: varint,
        1: lambda: struct.unpack("<d", stream.read(8))[0],
        2: lambda: stream.read(varint()),
    }
    while stream.tell() < len(data):
        number, wire_type = divmod(varint(), 8)
        pairs.append((number, readers[wire_type]()))
    return pairs


class Unsigned(int):
    """XProf reads some stats only when they are written as unsigned."""


class Line:
    def __init__(self):
        self.events = []

    def add(self, name, start, duration, /, **stats):
        self.events.append((round(start), round(duration), name, stats))


class Plane:
    def __init__(self, name):
        self.name, self.stats, self.lines, self.metadata = name, {}, {}, {}

    def line(self, name):
        return self.lines.setdefault(name, Line())

    def describe(self, name, display_name="", /, **stats):
        """Gives all events of a name a short name, and stats that they share."""
        self.metadata[name] = (display_name, stats)

    def encode(self):
        event_ids = {name: i for i, name in enumerate(self.metadata, 1)}
        stat_ids = {}

        def stats_as(number, stats):
            value_fields = {float: 2, Unsigned: 3, int: 4, str: 5, bytes: 6}
            for name, value in stats.items():
                stat_id = stat_ids.setdefault(name, len(stat_ids) + 1)
                yield number, message((1, stat_id), (value_fields[type(value)], value))

        def event(start, duration, name, stats):
            event_id = event_ids.setdefault(name, len(event_ids) + 1)
            return 4, message((1, event_id), (2, start), (3, duration), *stats_as(4, stats))

        def entry(number, key, name, *fields):
            return number, message((1, key), (2, message((1, key), (2, name), *fields)))

        device_number = self.name.rpartition(":")[2]
        fields = [(1, int(device_number) if device_number.isdigit() else 0), (2, self.name)]
        for line_id, (name, line) in enumerate(self.lines.items(), 1):
            events = sorted(line.events, key=lambda each: (each[0], -each[1]))
            fields.append((3, message((1, line_id), (2, name), *(event(*e) for e in events))))
        for name, event_id in event_ids.items():
            display_name, stats = self.metadata.get(name, ("", {}))
            fields.append(entry(4, event_id, name, (4, display_name), *stats_as(5, stats)))
        own_stats = list(stats_as(6, self.stats))
        fields += [entry(5, stat_id, name) for name, stat_id in stat_ids.items()]
        return message(*fields, *own_stats)


class Space:
    def __init__(self, machine=None, start_unix_ns=None):
        self.machine, self.planes, self.warnings = machine, {}, []
        if start_unix_ns is not None:
            self.plane("Task Environment").stats["profile_start_time"] = Unsigned(start_unix_ns)

    def plane(self, name, /, **stats):
        plane = self.planes.setdefault(name, Plane(name))
        plane.stats |= stats
        return plane

    def thread(self, name):
        return self.plane("/host:CPU").line(name)

    def add_program(self, name, program_id, hlo_proto):
        stats = {"Hlo Proto": hlo_proto, "program_id": Unsigned(program_id)}
        self.plane("/host:metadata").describe(f"{name}({program_id})", **stats)

    def encode(self):
        return message(
            *((1, plane.encode()) for plane in self.planes.values()),
            *((3, warning) for warning in self.warnings),
            *([(4, self.machine)] if self.machine else []),
        )

    def write(self, path):
        """Renamed into place, since a server may be watching."""
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_bytes(self.encode())
        draft.replace(path)
        return path
