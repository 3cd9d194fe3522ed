"""`fleetprof run` around any command: what the job sees, and that no fault reaches it."""

import json
import os
import signal
import socket
import stat
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import pytest
from background import ended, in_background, wait_for_line
from capturing import statuses
from running import listen_flag, listener_of
from waiting import is_listening, wait_until

from tools.jobs import free_ports
from tools.paths import FLEETPROF

WAITING_JOB = ["sh", "-c", "echo ready >&2; read line; exit 7"]


@pytest.fixture
def port():
    return free_ports(1)[0]


@pytest.fixture(autouse=True)
def temporary(monkeypatch):
    """Where `run` makes its folder. Pytest's own paths are too long for a socket's address."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        monkeypatch.setenv("TMPDIR", folder)
        yield Path(folder)
        wait_until(lambda: not any(Path(folder).iterdir()), "the folder of `run` is removed")


@contextmanager
def ready(*arguments):
    with in_background("run", *arguments) as run:
        wait_for_line(run, "ready")
        yield run


@pytest.mark.parametrize(("ending", "status"), [("exit 0", 0), ("exit 7", 7), ("kill -9 $$", 137)])
def test_the_job_keeps_its_streams_and_status(fleetprof, temporary, port, ending, status):
    job = ["sh", "-c", f'cat; echo "$@"; {ending}', "-", "--listen", "--"]
    done = fleetprof("run", listen_flag(port), "--", *job, input="in\n", status=status)
    assert (done.stdout, done.stderr) == ("in\n--listen --\n", "")
    assert not any(temporary.iterdir())
    assert not is_listening(port)


def test_the_job_inherits_no_file_and_no_blocked_or_ignored_signal(port):
    look = "ls /proc/self/fd; grep -E '^Sig(Blk|Ign)' /proc/self/status"
    under_run = f'exec "{FLEETPROF}" run {listen_flag(port)} -- sh -c "{look}" <&-'
    alone, wrapped = (
        subprocess.check_output(["sh", "-c", script], text=True).split()
        for script in (f'exec sh -c "{look}" <&-', under_run)
    )
    assert wrapped[:-1] == alone[:-1]
    assert int(wrapped[-1], 16) % 2**31 == int(alone[-1], 16) % 2**31  # libc owns those above.


@pytest.mark.parametrize("name", ["TERM", "INT", "HUP", "USR1"])
def test_a_signal_reaches_the_job_and_spares_the_listener(port, name):
    job = f"trap 'echo caught >&2' {name}; echo ready >&2; until read line; do :; done; exit 9"
    with ready(listen_flag(port), "--", "sh", "-c", job) as run:
        listener = listener_of(run)
        for process in (listener, run.pid):
            os.kill(process, signal.Signals[f"SIG{name}"])
        wait_for_line(run, "caught")
        assert is_listening(port)
        run.stdin.write("\n")
        assert ended(run, 9) == ("", "")


def test_it_listens_on_loopback_unless_told_otherwise(port):
    def addresses(run):
        listing = subprocess.check_output(["ss", "-Hltnp"], text=True).splitlines()
        own = [line.split()[3] for line in listing if f"pid={listener_of(run)}," in line]
        return [address.replace("[::ffff:", "").replace("]", "") for address in own]

    with ready("--", *WAITING_JOB) as run:
        assert addresses(run) == ["127.0.0.1:9012"]
    with ready(f"--listen=127.0.0.2:{port}", "--", *WAITING_JOB) as run:
        assert addresses(run) == [f"127.0.0.2:{port}"]


def test_its_folder_is_private_and_keeps_the_users_settings(port, temporary, tmp_path, monkeypatch):
    own = tmp_path / "kineto.conf"
    own.write_text("ON_DEMAND_CONFIG_UPDATE_INTERVAL_SECS=30\nVERBOSE_LOG_LEVEL=1")
    monkeypatch.setenv("KINETO_CONFIG", str(own))
    job = 'cat "$KINETO_CONFIG"; echo ready >&2; cat'
    with ready(listen_flag(port), "--", "sh", "-c", job) as run:
        (folder,) = temporary.iterdir()
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700
        assert ended(run, 0)[0] == own.read_text() + "\nON_DEMAND_CONFIG_UPDATE_INTERVAL_SECS=1\n"


def test_a_temporary_folder_too_deep_for_a_socket_is_not_used(fleetprof, port, tmp_path):
    deep = tmp_path / ("d" * 40)
    deep.mkdir()
    job = ["printenv", "KINETO_IPC_SOCKET_DIR"]
    done = fleetprof("run", listen_flag(port), "--", *job, env=os.environ | {"TMPDIR": str(deep)})
    assert Path(done.stdout.strip()).parent == Path("/tmp")


@pytest.mark.parametrize("complaint", ["cannot listen on", "cannot make a folder"])
def test_the_job_runs_untouched_if_it_cannot_be_served(fleetprof, port, monkeypatch, complaint):
    if "folder" in complaint:
        monkeypatch.setenv("TMPDIR", os.devnull)
    job = ["sh", "-c", "env | grep KINETO; exit 7"]
    with socket.create_server(("127.0.0.1", port)):
        done = fleetprof("run", listen_flag(port), "--", *job, status=7)
    assert done.stdout == ""
    (line,) = done.stderr.splitlines()
    assert line.startswith(f"fleetprof: warning: the job runs, but cannot be captured: {complaint}")


def test_a_killed_listener_is_replaced(port):
    with ready(listen_flag(port), "--", *WAITING_JOB) as run:
        os.kill(listener_of(run), signal.SIGKILL)
        wait_for_line(run, "fleetprof: warning: the listener ended, and has been started again")
        assert is_listening(port)
        ended(run, 7)


@pytest.mark.extended
def test_a_frozen_listener_does_not_keep_the_status_back(port):
    with ready(listen_flag(port), "--", *WAITING_JOB) as run:
        os.kill(listener_of(run), signal.SIGSTOP)
        ended(run, 7)
    assert not is_listening(port)


def test_damaged_datagrams_are_ignored(fleetprof, port, temporary, tmp_path):
    with ready(listen_flag(port), "--", *WAITING_JOB) as run:
        (daemon,) = temporary.glob("*/dynolog")
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as client:
            client.bind(str(daemon.with_name("client")))
            client.settimeout(60)
            gpu_context = (16).to_bytes(8, "little") + b"ctxt".ljust(48, b"\0")
            for datagram in (b"", b"req", b"\xff" * 10_000, gpu_context):
                client.sendto(datagram, str(daemon))
            assert client.recv(100) == b"\4\0\0\0\0\0\0\0" + b"ctxt".ljust(32, b"\0") + b"\1\0\0\0"
        assert ended(run, 7) == ("", "")


def test_a_job_without_pytorch_is_not_running(fleetprof, port, tmp_path):
    with ready(listen_flag(port), "--", *WAITING_JOB):
        done = fleetprof("capture", "-l", tmp_path, "-n", f"127.0.0.1:{port}", "--json", status=1)
        assert statuses(done.stdout) == ["not running"]
        assert "no rank of its job has imported PyTorch" in done.stderr
        checks = json.loads(
            fleetprof("doctor", tmp_path, "-n", f"127.0.0.1:{port}", "--json").stdout
        )["checks"]
    assert {check["status"] for check in checks if "host" in check["name"]} == {"ok"}


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        (["-d", "0"], "cannot end a window early"),
        (["-d", "6m"], "at most 5 minutes"),
        (["--option", "record_shape=true"], "record_shape does not suit PyTorch"),
    ],
)
@pytest.mark.extended
def test_a_window_that_pytorch_cannot_take_is_refused(fleetprof, port, tmp_path, flags, complaint):
    with ready(listen_flag(port), "--", *WAITING_JOB):
        done = fleetprof("capture", "-l", tmp_path, "-n", f"127.0.0.1:{port}", *flags, status=1)
    assert complaint in done.stderr


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        ([], 2, "give the job after --"),
        (["--"], 2, "no command follows"),
        (["touch", "made"], 2, "not expected"),
        (["--listen", ":9012", "--", "touch", "made"], 2, "is not an address"),
        (["--listen", "9012", "--", "touch", "made"], 2, "is not an address"),
        (["--listen", "127.0.0.1:99999", "--", "touch", "made"], 2, "1 to 65535"),
        (["--warm-up", "-1", "--", "touch", "made"], 2, "--warm-up"),
        (["--", "no-such-program"], 127, "cannot run no-such-program"),
        (["--", os.devnull], 126, "Permission denied"),
    ],
)
def test_what_cannot_start_touches_nothing(fleetprof, tmp_path, arguments, status, complaint):
    done = fleetprof("run", *arguments, cwd=tmp_path, status=status)
    assert complaint in done.stderr
    assert not any(tmp_path.iterdir())
