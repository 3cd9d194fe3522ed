"""Writes .xplane.riegeli files with Google's Riegeli code, and cuts profiles into records."""

import struct
import tempfile
from pathlib import Path

from array_record.python.array_record_module import ArrayRecordWriter
from xspace_writer import fields, message

AS_XPROF_WRITES = "group_size:1,brotli:6"
BLOCK = 1 << 16


def riegeli(records, options=AS_XPROF_WRITES):
    with tempfile.TemporaryDirectory() as scratch:
        writer = ArrayRecordWriter(f"{scratch}/file", options)
        for record in records:
            writer.write(record)
        writer.close()
        content = Path(scratch, "file").read_bytes()
    # An ArrayRecord file is a Riegeli file with an index after the records, which is left out.
    end, written = 64, 0
    while written < len(records):
        _, size, _, kind = struct.unpack_from("<4Q", content, end)
        written += kind >> 8
        end += 40 + size + 24 * ((40 + size + (end - 25) % BLOCK) // (BLOCK - 24))
    return content[:end]


def _edit(data, edits):
    return message(*((n, edits[n](value) if n in edits else value) for n, value in fields(data)))


def split(space, count, renumber_stats=False):
    """Records that each hold a part of each line, with event ids and a line start of their own."""
    return [
        _edit(space, {1: lambda plane, i=i: _part(plane, i, count, renumber_stats)})
        for i in range(count)
    ]


def _part(plane, index, count, renumber_stats):
    def event_id(old):
        return old + index

    def stat_id(old):
        return old + index * renumber_stats

    def stat(data):
        return _edit(data, {1: stat_id, 7: stat_id})

    def line(data):
        events = [value for number, value in fields(data) if number == 4]
        events = events[len(events) * index // count : len(events) * (index + 1) // count]
        head = {number: value for number, value in fields(data) if number != 4}
        head[3] = head.get(3, 0) + index
        edits = {1: event_id, 2: lambda offset: offset - 1000 * index, 4: stat}
        return message(*head.items(), *((4, _edit(event, edits)) for event in events))

    def entry(new_id):
        edits = {1: new_id, 5: stat}
        return lambda data: _edit(data, {1: new_id, 2: lambda value: _edit(value, edits)})

    return _edit(plane, {3: line, 4: entry(event_id), 5: entry(stat_id), 6: stat})
