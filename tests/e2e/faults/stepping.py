"""Runs fleetprof under ptrace, and shows a test each change, request and read before it is made.

strace can inject a signal too, but counts calls for each thread, so it cannot reach all of them.
"""

import ctypes
import errno
import functools
import itertools
import os
import re
import signal
import struct
import subprocess
import tempfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pytest

from tools.paths import FLEETPROF
from tools.relay import REQUEST_LINE

LIBC = ctypes.CDLL(None, use_errno=True)
LIBC.ptrace.argtypes = [ctypes.c_long] * 4
LIBC.prctl.argtypes = [ctypes.c_long] * 5
TRACE_ME, CONTINUE, SET_OPTIONS, GET_CALL = 0, 7, 0x4200, 0x420E
FOLLOW_THREADS, STOP_AT_CHOSEN_CALLS, KILL_WITH_TRACER = 8, 0x80, 1 << 20
AT_A_CHOSEN_CALL = 7
ALL_THREADS = 0x40000000
NAMELESS = os.O_TMPFILE & ~os.O_DIRECTORY

CHANGES_A_FOLDER = re.compile(r"(mkdir|rename|link|unlink)(at2?)?|rmdir")
CHANGES_A_FILE = re.compile(r"p?write(v|64)?|ftruncate|fallocate|fsync")


@functools.cache
def call_names():
    """By number, on this machine's architecture."""
    macros = subprocess.check_output(["cpp", "-dM", "-include", "sys/syscall.h", os.devnull])
    return {int(n): name for name, n in re.findall(r"#define __NR\d*_(\w+) (\d+)", macros.decode())}


@dataclass
class Call:
    thread: int
    name: str
    arguments: tuple[int, ...]

    def file(self):
        """What its first argument, a descriptor, leads to."""
        with suppress(OSError):
            return str(Path(f"/proc/{self.thread}/fd/{self.arguments[0]}").readlink())
        return ""

    def changes_a_file(self):
        if self.name == "openat":
            return True
        if CHANGES_A_FILE.fullmatch(self.name):
            return self.arguments[0] > 2 and self.file().startswith("/")
        return bool(CHANGES_A_FOLDER.fullmatch(self.name))

    def begins_a_request(self):
        with Path(f"/proc/{self.thread}/mem").open("rb", buffering=0) as memory:
            sent = os.pread(memory.fileno(), min(self.arguments[2], 2000), self.arguments[1])
        return bool(REQUEST_LINE.match(sent))


def _choose_calls(like_nfs):
    """Installs a seccomp filter. Under `like_nfs`, O_TMPFILE fails as it does on NFS."""
    load, jump_if_equal, jump_if_set, give = 0x20, 0x15, 0x45, 0x06
    allow, stop, refuse = 0x7FFF0000, 0x7FF00000, 0x50000 | errno.EOPNOTSUPP
    numbers = {name: number for number, name in call_names().items()}
    steps = [(load, 0, 0, 0)]
    for name, number in numbers.items():
        changes = CHANGES_A_FOLDER.fullmatch(name) or CHANGES_A_FILE.fullmatch(name)
        if changes or name in ("sendto", "pread64"):
            steps += [(jump_if_equal, 0, 1, number), (give, 0, 0, stop)]
    steps += [
        (jump_if_equal, 0, 5, numbers["openat"]),
        (load, 0, 0, 32),  # Its flags.
        (jump_if_set, 0, 1, NAMELESS),
        (give, 0, 0, refuse if like_nfs else stop),
        (jump_if_set, 0, 1, os.O_CREAT),
        (give, 0, 0, stop),
        (give, 0, 0, allow),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    no_new_privileges, seccomp, by_filter = 38, 22, 2
    assert LIBC.prctl(no_new_privileges, 1, 0, 0, 0) == 0
    assert LIBC.prctl(seccomp, by_filter, ctypes.addressof(program), 0, 0) == 0


def _call_of(thread):
    info = ctypes.create_string_buffer(88)
    if LIBC.ptrace(GET_CALL, thread, len(info), ctypes.addressof(info)) < 0:
        return Call(thread, "", ())  # The process is ending.
    number, *arguments = struct.unpack_from("24x7Q", info)
    return Call(thread, call_names()[number], tuple(arguments))


def run_stepped(arguments, on_call, like_nfs=False):
    """Returns the finished process. It is killed before a call for which `on_call` is true."""

    def prepare():
        _choose_calls(like_nfs)
        assert LIBC.ptrace(TRACE_ME, 0, 0, 0) == 0

    call_names()
    command = [str(word) for word in (FLEETPROF, *arguments)]
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        try:
            process = subprocess.Popen(
                command, stdout=out, stderr=errors, preexec_fn=prepare, process_group=0
            )
        except subprocess.SubprocessError:
            pytest.skip("stepping through a process needs ptrace and seccomp")
        process.returncode = _follow(process.pid, on_call)
        out.seek(0)
        errors.seek(0)
        return subprocess.CompletedProcess(command, process.returncode, out.read(), errors.read())


def _follow(pid, on_call):
    os.waitpid(pid, 0)
    LIBC.ptrace(SET_OPTIONS, pid, 0, FOLLOW_THREADS | STOP_AT_CHOSEN_CALLS | KILL_WITH_TRACER)
    LIBC.ptrace(CONTINUE, pid, 0, 0)
    killed = False
    while True:
        thread, status = os.waitpid(-pid, ALL_THREADS)
        if not os.WIFSTOPPED(status):
            if thread == pid:
                return os.waitstatus_to_exitcode(status)
            continue
        if status >> 16 == AT_A_CHOSEN_CALL and not killed and on_call(_call_of(thread)):
            os.kill(pid, signal.SIGKILL)
            killed = True
        stop = os.WSTOPSIG(status)
        LIBC.ptrace(CONTINUE, thread, 0, 0 if stop in (signal.SIGTRAP, signal.SIGSTOP) else stop)


class Countdown:
    """True at one change to a file, or request to a bucket, or first piece of a request's body."""

    def __init__(self, steps):
        self._left = steps
        self._heads_sent = set()

    def __call__(self, call):
        if call.name != "sendto":
            self._left -= call.changes_a_file()
        elif call.begins_a_request():
            self._heads_sent.add(call.arguments[0])
            self._left -= 1
        elif call.arguments[0] in self._heads_sent:
            self._heads_sent.remove(call.arguments[0])
            self._left -= 1
        return self._left < 0


def kill_at_each_step(prepare, check, like_nfs=False):
    """Runs the arguments that `prepare(step)` gives, kills the run at that step, and calls
    `check(step)`. The last run, which is checked too, ends before its step comes."""
    for step in itertools.count():
        done = run_stepped(prepare(step), Countdown(step), like_nfs)
        assert done.returncode in (0, -signal.SIGKILL), done.stderr
        check(step)
        if done.returncode == 0:
            assert step >= 5, "too few steps were seen for this to prove anything"
            return
