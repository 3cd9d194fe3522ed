"""`collect` on files that a test writes as a job would, into a folder and into real buckets."""

import json
import os
import pty
import resource
import shlex
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from background import ended, in_background, wait_for_line
from built_traces import timed_profile, tiny_profile
from capturing import files_under, hosts_by_session, run_suggested_command
from places import Folder
from riegeli_files import riegeli
from waiting import wait_until

from tools.paths import FLEETPROF

TRACE = "run/plugins/profile/s/host.xplane.pb"
EVENTS = "run/events.out.tfevents.1700000000.pod.1.0.v2"


@pytest.fixture
def source(tmp_path):
    return Folder(tmp_path / "worker's disk")


@contextmanager
def collecting(source, destination, *flags):
    with in_background("collect", source, "-l", destination, *flags) as process:
        if "--follow" in flags:
            wait_for_line(process, "Shipping from")
        yield process


def stop(process, status=0, signal_number=signal.SIGTERM):
    process.send_signal(signal_number)
    return ended(process, status)


def contents(place):
    return {key: place.get(key) for key in place.keys() if "/.fleetprof-" not in f"/{key}"}  # noqa: SIM118


def is_held(process, file):
    links = [f"/proc/{process.pid}/fd/{fd}" for fd in os.listdir(f"/proc/{process.pid}/fd")]  # noqa: PTH208
    return str(file) in map(os.path.realpath, links)


def test_ships_what_a_profiler_writes_once_and_deletes_nothing(fleetprof, source, place):
    wanted = {
        TRACE: tiny_profile(3, padding=1_000_000),
        EVENTS: b"events",
        "LOUD.XPLANE.PB": tiny_profile(1),
        "run/events.out.tfevents.1.pod.profile-empty": b"",
        "run/plugins/profile/s/host.trace.json.gz": b"gzip",
        "run/plugins/profile/s/host.op_stats.pb": b"stats",
        "größe #1/a.xplane.riegeli": riegeli([tiny_profile(2)]),
    }
    unwanted = ["checkpoint.pb", f"{TRACE}.tmp1f", "run/.events.out.tfevents.1.crc"]
    for key, content in (wanted | dict.fromkeys(unwanted, b"x")).items():
        source.put(key, content)
    (source.path / "latest").symlink_to("run")
    before = contents(source)

    first = fleetprof("collect", source.url, "-l", place.url)
    assert f"shipped  {TRACE}  1.0 MB\n" in first.stdout
    assert first.stdout.endswith(f"Shipped 7 files (1.0 MB) to {place.url}\n")
    second = json.loads(fleetprof("collect", source.url, "-l", place.url, "--json").stdout)
    assert {file["status"] for file in second["files"]} == {"already there"}
    assert place.keys() == sorted(wanted)
    assert contents(place) == wanted
    assert contents(source) == before


def test_workers_with_one_host_name_never_overwrite_each_other(fleetprof, tmp_path, place):
    workers = [Folder(tmp_path / f"pod{number}") for number in range(4)]
    for number, worker in enumerate(workers):
        worker.put(TRACE, tiny_profile(2, name=b"pod%d" % number))
        worker.put(EVENTS, b"events of %d" % number)

    for _ in range(2):
        with ThreadPoolExecutor(len(workers)) as pool:
            list(pool.map(lambda each: fleetprof("collect", each.url, "-l", place.url), workers))
        written = [content for worker in workers for content in contents(worker).values()]
        assert sorted(contents(place).values()) == sorted(written)
    assert hosts_by_session(fleetprof, place.url) == {
        "run/s": ["host", "host_2", "host_3", "host_4"]
    }


def test_event_files_that_start_alike_grow_apart(fleetprof, tmp_path, place):
    workers = [Folder(tmp_path / name) for name in "ab"]
    for records in range(3):
        for worker in workers:
            worker.put(EVENTS, b"header" + worker.path.name.encode() * records)
        with ThreadPoolExecutor(len(workers)) as pool:
            list(pool.map(lambda each: fleetprof("collect", each.url, "-l", place.url), workers))
    assert list(contents(place)) == [EVENTS, f"{EVENTS}_2"]
    assert sorted(contents(place).values()) == [b"headeraa", b"headerbb"]


def test_a_session_id_gathers_folders_named_by_different_clocks(fleetprof, source, folder):
    source.put("plugins/profile/10_00_01/a.xplane.pb", tiny_profile(1))
    source.put("task/plugins/profile/10_00_04/b.xplane.pb", tiny_profile(2))
    source.put(EVENTS, b"events")
    fleetprof("collect", source.url, "-l", folder.url, "--session-id", "job")
    assert hosts_by_session(fleetprof, folder.url) == {"job": ["a", "b"]}
    assert folder.get(EVENTS) == b"events"


def test_a_workers_second_capture_is_another_session_and_no_host(fleetprof, tmp_path, place):
    workers = {host: Folder(tmp_path / host) for host in ("a", "b")}
    workers["a"].put("plugins/profile/first/a.xplane.pb", timed_profile(0, 5))
    workers["a"].put("plugins/profile/again/a.xplane.pb", timed_profile(60, 65))
    workers["a"].put("plugins/profile/again/a.trace.json.gz", b"gzip")
    # This one missed the first capture.
    workers["b"].put("plugins/profile/first/b.xplane.pb", timed_profile(61, 66))
    for _ in range(2):
        for worker in workers.values():
            fleetprof("collect", worker.url, "-l", place.url, "--session-id", "job")
        assert hosts_by_session(fleetprof, place.url) == {"job": ["a"], "job_2": ["a", "b"]}
    assert place.get("plugins/profile/job_2/a.trace.json.gz") == b"gzip"

    shutil.rmtree(workers["a"].path / "plugins")
    workers["a"].put("plugins/profile/last/a.xplane.pb", timed_profile(120, 125))
    fleetprof("collect", workers["a"].url, "-l", place.url, "--session-id", "job")
    assert hosts_by_session(fleetprof, place.url)["job_3"] == ["a"]


def test_two_workers_of_one_name_that_captured_together_share_a_session(fleetprof, source, folder):
    source.put("task0/plugins/profile/s/box.xplane.pb", timed_profile(0, 5))
    source.put("task1/plugins/profile/s/box.xplane.pb", timed_profile(1, 6))
    fleetprof("collect", source.url, "-l", folder.url, "--session-id", "job")
    assert hosts_by_session(fleetprof, folder.url) == {"job": ["box", "box_2"]}


@pytest.mark.extended
def test_following_waits_for_a_whole_trace_and_keeps_up_with_events(tmp_path, place):
    trace = tiny_profile(50)
    with collecting(tmp_path / "later", place.url, "--follow") as collect:
        source = Folder(tmp_path / "later")
        source.put(TRACE, trace[:-10])
        source.put(EVENTS, b"1")
        wait_until(lambda: contents(place) == {EVENTS: b"1"})
        source.put(EVENTS, b"12")
        wait_until(lambda: contents(place) == {EVENTS: b"12"})
        source.put(TRACE, trace)
        wait_until(lambda: TRACE in contents(place))
        source.put(EVENTS, b"123")
        stop(collect)
    assert contents(place) == {EVENTS: b"123", TRACE: trace}


@pytest.mark.parametrize("signal_number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_flushes_files_that_are_already_deleted(source, folder, signal_number):
    with collecting(source.url, folder.url, "--follow") as collect:
        source.put(TRACE, b"")
        source.put(EVENTS, b"1")
        wait_until(lambda: all(is_held(collect, source.path / key) for key in (TRACE, EVENTS)))
        source.put(TRACE, tiny_profile(5))
        source.put(EVENTS, b"12")
        shutil.rmtree(source.path)
        stop(collect, signal_number=signal_number)
    assert contents(folder) == {EVENTS: b"12", TRACE: tiny_profile(5)}


def test_a_source_that_is_deleted_and_made_again_stays_watched(source, folder):
    tasks = [f"task{number}/{TRACE}" for number in range(10)]
    with collecting(source.url, folder.url, "--follow") as collect:
        for key in tasks:
            source.put(key, tiny_profile(1))
            time.sleep(0.25)
            shutil.rmtree(source.path)
        stop(collect)
    assert folder.keys() == tasks


def test_a_cut_off_trace_is_kept_but_never_shown_as_a_host(fleetprof, source, folder):
    trace = tiny_profile(50)
    source.put(TRACE, trace[:-10])
    os.utime(source.path / TRACE, (0, 0))
    done = fleetprof("collect", source.url, "-l", folder.url, status=3)
    assert "cut off" in done.stderr
    assert contents(folder) == {f"{TRACE}.incomplete": trace[:-10]}
    assert hosts_by_session(fleetprof, folder.url) == {}

    source.put(TRACE, trace)
    fleetprof("collect", source.url, "-l", folder.url)
    assert hosts_by_session(fleetprof, folder.url) == {"run/s": ["host"]}


def test_a_destination_inside_the_source_is_not_shipped_to_itself(fleetprof, source, tmp_path):
    source.put(TRACE, tiny_profile(1))
    (tmp_path / "alias").symlink_to(source.path)
    for _ in range(2):
        fleetprof("collect", source.url, "-l", tmp_path / "alias/out")
    assert source.keys() == [f"out/{TRACE}", TRACE]


def test_more_files_than_descriptors(fleetprof, source, folder):
    for number in range(300):
        source.put(f"{number}.xplane.pb", tiny_profile(1))
    fleetprof(
        *["collect", source.url, "-l", folder.url],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (128, 128)),
    )
    assert folder.keys() == source.keys()


def test_a_large_trace_is_never_whole_in_memory(source, folder):
    size = 1 << 28
    with (source.path / "large.xplane.pb").open("wb") as file:
        file.write(b"\x0a\x80\x80\x80\x80\x01")
        file.truncate(file.tell() + size)
    with collecting(source.url, folder.url, "--follow") as collect:
        assert collect.stdout.readline().startswith("shipped")
        with open(f"/proc/{collect.pid}/status") as status:  # noqa: PTH123
            (peak_kb,) = [line.split()[1] for line in status if line.startswith("VmHWM")]
    folder.delete("large.xplane.pb")
    assert int(peak_kb) * 1024 < size / 4


@pytest.mark.parametrize(("ending", "status"), [("exit 0", 0), ("exit 7", 7), ("kill -9 $$", 137)])
def test_a_wrapped_job_keeps_its_streams_and_status(fleetprof, tmp_path, folder, ending, status):
    job = [
        "sh",
        "-c",
        f'mkdir logs; tee logs/a.tfevents.1; echo "$@"; {ending}',
        "-",
        "--json",
        "--",
    ]
    done = fleetprof(
        "collect", "logs", "-l", folder.url, "--", *job, input="in\n", cwd=tmp_path, status=status
    )
    assert done.stdout == "in\n--json --\n"
    assert done.stderr.endswith(f"fleetprof: Shipped 1 file (3 B) to {folder.url}\n")
    assert contents(folder) == {"a.tfevents.1": b"in\n"}


@pytest.mark.parametrize("name", ["TERM", "INT", "USR1"])
def test_a_signal_reaches_the_job_and_its_last_file_is_shipped(source, folder, name):
    farewell = shlex.quote(f"echo bye > {shlex.quote(source.url)}/a.tfevents.1; exit 9")
    job = f"trap {farewell} {name}; echo ready >&2; while :; do sleep 0.1; done"
    with collecting(source.url, folder.url, "--", "sh", "-c", job) as collect:
        wait_for_line(collect, "ready")
        stop(collect, 9, signal.Signals[f"SIG{name}"])
    assert contents(folder) == {"a.tfevents.1": b"bye\n"}


def test_ctrl_c_on_a_terminal_reaches_the_job_once(source, folder):
    job = "trap 'echo interrupted' INT; echo ready; sleep 60; sleep 0.5"
    keyboard, terminal = pty.openpty()
    command = ["setsid", "--ctty", FLEETPROF, "collect", source.url, "-l", folder.url]
    with subprocess.Popen(
        [*command, "--", "sh", "-c", job], stdin=terminal, stdout=subprocess.PIPE, text=True
    ) as collect:
        assert collect.stdout.readline() == "ready\n"
        time.sleep(0.5)
        os.write(keyboard, b"\x03")
        assert collect.stdout.read() == "interrupted\n"
    os.close(keyboard)
    os.close(terminal)
    assert collect.returncode == 0


def test_a_broken_destination_neither_fails_the_job_nor_loses_its_files(source, tmp_path):
    obstacle = tmp_path / "not a folder"
    obstacle.touch()
    destination = obstacle / "logs"
    with collecting(source.url, destination, "--session-id=s", "--", "cat") as collect:
        wait_for_line(collect, "fleetprof: cannot create")
        source.put("deleted.xplane.pb", tiny_profile(1))
        source.put("kept.xplane.pb", tiny_profile(2))
        wait_until(lambda: is_held(collect, source.path / "deleted.xplane.pb"))
        source.delete("deleted.xplane.pb")
        collect.stdin.close()
        errors = collect.stderr.read()
        assert collect.wait() == 0
    assert "2 failed" in errors

    obstacle.unlink()
    for line in errors.splitlines()[-2:]:
        run_suggested_command(line)
    assert [file.read_bytes() for file in files_under(destination / "plugins/profile/s")] == [
        tiny_profile(1),
        tiny_profile(2),
    ]


def test_a_broken_link_in_the_destination_fails_only_its_files(fleetprof, source, folder):
    source.put(TRACE, tiny_profile(1))
    source.put("other.xplane.pb", tiny_profile(1))
    (folder.path / "run").symlink_to("absent")
    assert "1 failed" in fleetprof("collect", source.url, "-l", folder.url, status=3).stdout
    assert folder.keys() == ["other.xplane.pb"]


def test_an_empty_source_says_so(fleetprof, source, folder):
    assert fleetprof("collect", source.url, "-l", folder.url).stdout.startswith("Nothing to ship")


@pytest.mark.parametrize(
    ("arguments", "status", "complaint"),
    [
        (["absent", "-l", "out"], 1, "absent: No such file"),
        ([".", "-l", "/dev/null/out", "--follow"], 1, "cannot create /dev/null/out"),
        (["gs://bucket", "-l", "out"], 2, "SRC is the folder on this machine"),
        ([".", "-l", "."], 2, "both the source and the destination"),
        ([".", "-l", "hdfs://name/logs"], 2, "Mount it"),
        ([".", "-l", "out", "--session-id", "a/b"], 2, "cannot name a session"),
        ([".", "-l", "out", "--json", "--", "true"], 2, "standard output is the job's"),
        ([".", "-l", "out", "--"], 2, "no command follows"),
        ([".", "-l", "out", "--", "no-such-program"], 127, "cannot run no-such-program"),
        ([".", "-l", "out", "--", os.devnull], 126, "Permission denied"),
    ],
)
def test_what_cannot_start_touches_nothing(fleetprof, tmp_path, arguments, status, complaint):
    done = fleetprof("collect", *arguments, cwd=tmp_path, status=status)
    assert complaint in done.stderr
    assert done.stdout == ""
    assert list(tmp_path.iterdir()) == []
