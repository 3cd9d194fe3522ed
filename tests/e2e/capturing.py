"""What the capture tests share: a capture in the background, and a look inside its files."""

import json
import shutil
import subprocess
from contextlib import contextmanager

from tools.paths import FLEETPROF, venv_python

XPROF_EVENT_NAMES = """
import json, sys
from xprof.convert import raw_to_tool_data
trace, _ = raw_to_tool_data.xspace_to_tool_data([sys.argv[1]], "trace_viewer", {})
print(json.dumps(sorted({event.get("name", "") for event in json.loads(trace)["traceEvents"]})))
"""


def addresses(workers):
    return [worker.address for worker in workers]


def files_under(folder):
    return sorted(path for path in folder.rglob("*") if path.is_file())


def statuses(output):
    return [host["status"] for host in json.loads(output)["hosts"]]


@contextmanager
def open_window(*arguments):
    """Starts `fleetprof capture --json`, and yields its process once the window is open."""
    command = [FLEETPROF, "capture", "--json", *map(str, arguments)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True) as process:
        try:
            wait_for_line(process, "Capturing")
            yield process
        finally:
            process.kill()


def wait_for_line(process, start):
    assert any(line.startswith(start) for line in process.stderr), f"it never said {start!r}"


def finish(process, status):
    """Waits for a capture in the background, and returns what became of each host."""
    output, errors = process.communicate(timeout=120)
    assert process.returncode == status, output + errors
    return statuses(output)


def event_names_in_xprof(profile, scratch):
    """On a copy, because XProf writes caches beside its input."""
    copy = shutil.copy(profile, scratch)
    command = [venv_python("xprof"), "-c", XPROF_EVENT_NAMES, copy]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def task_environment(profile):
    """The stats in which the profiler records its own window and options, by name."""
    planes = [_fields(plane) for plane in _fields(profile.read_bytes())[1]]
    (plane,) = [plane for plane in planes if plane[2] == [b"Task Environment"]]
    names = {entry[1][0]: _fields(entry[2][0])[2][0] for entry in map(_fields, plane[5])}
    stats = [list(_fields(stat).values()) for stat in plane[6]]
    return {names[key].decode(): value for (key,), (value,) in stats}


def _fields(message):
    """The varint and length-delimited fields of a protobuf message: {number: [values]}."""
    fields, position = {}, 0
    while position < len(message):
        tag, position = _varint(message, position)
        value, position = _varint(message, position)
        if tag & 7 == 2:
            value, position = message[position : position + value], position + value
        fields.setdefault(tag >> 3, []).append(value)
    return fields


def _varint(message, position):
    value = shift = 0
    while True:
        byte = message[position]
        value |= (byte & 0x7F) << shift
        position, shift = position + 1, shift + 7
        if byte < 0x80:
            return value, position
