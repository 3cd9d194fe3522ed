"""What the capture tests share: a capture in the background, and a look inside its files."""

import json
import os
import subprocess
from contextlib import contextmanager

from tools.paths import FLEETPROF, ROOT, venv_python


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


@contextmanager
def uploading_profiler(*script):
    """Runs uploading_profiler.py, and yields its address."""
    command = [venv_python("tensorflow"), ROOT / "tests/e2e/uploading_profiler.py", *script]
    environment = os.environ | {"PYTHONPATH": str(ROOT)}
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as server:
        yield f"127.0.0.1:{int(server.stdout.readline())}"


def wait_for_line(process, start):
    assert any(line.startswith(start) for line in process.stderr), f"it never said {start!r}"


def finish(process, status):
    """Waits for a capture in the background, and returns what became of each host."""
    output, errors = process.communicate(timeout=120)
    assert process.returncode == status, output + errors
    return statuses(output)


def run_suggested_command(message):
    """Runs the command that `message` ends in, as someone would paste it into a shell."""
    command = message.partition("finish, run: ")[2]
    assert command, message
    path = f"{FLEETPROF.parent}:{os.environ['PATH']}"
    subprocess.run(command, shell=True, check=True, env=os.environ | {"PATH": path}, timeout=120)


def hosts_by_session(fleetprof, url):
    sessions = json.loads(fleetprof("sessions", url, "--json").stdout)
    return {session["name"]: session["hosts"] for session in sessions}


def event_names_in_xprof(xprof, profile):
    return {event.get("name", "") for event in xprof(profile, "trace_viewer")["traceEvents"]}


def task_environment(profile):
    """The stats in which the profiler records its own window and options, by name."""
    planes = [protobuf_fields(plane) for plane in protobuf_fields(profile.read_bytes())[1]]
    (plane,) = [plane for plane in planes if plane[2] == [b"Task Environment"]]
    names = {
        entry[1][0]: protobuf_fields(entry[2][0])[2][0] for entry in map(protobuf_fields, plane[5])
    }
    stats = [list(protobuf_fields(stat).values()) for stat in plane[6]]
    return {names[key].decode(): value for (key,), (value,) in stats}


def protobuf_fields(message):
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
