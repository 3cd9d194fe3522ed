"""File systems that are really full, or mounted read-only."""

import json
import os
import signal
import time

import pytest
from answers import browse, empty_cache, reports
from built_traces import tiny_profile, write_fleet
from capturing import files_under, hosts_by_session, open_window, run_suggested_command
from places import Folder

from tools.bench.large_session import write_session

CAUSES = {"full": "No space left on device", "read-only": "Read-only file system"}


def spoil(disk, how):
    disk.fill() if how == "full" else disk.remount("ro")


def mend(disk):
    disk.remount("rw")
    disk.make_room()


@pytest.mark.parametrize("how", CAUSES)
def test_every_writer_names_the_cause_and_works_afterwards(fleetprof, disk, host, tmp_path, how):
    small = disk("2m")
    logs = write_fleet(small.path / "logs", hosts=2, steps=5)
    source = write_fleet(tmp_path / "source", hosts=1, steps=5)
    commands = [
        ["capture", "-l", logs, "-n", host, "-d10", "--retries=99"],
        ["collect", source, "-l", logs / "collected"],
        ["index", logs],
        ["export", logs, "-o", logs / "trace.json"],
    ]
    before = {file: file.read_bytes() for file in files_under(logs)}
    expected = reports(fleetprof, logs)
    empty_cache()
    spoil(small, how)
    for command in commands:
        assert CAUSES[how] in fleetprof(*command, status=1).stderr
    assert CAUSES[how] in fleetprof("doctor", logs, status=3).stdout
    assert {file: file.read_bytes() for file in files_under(logs)} == before
    assert reports(fleetprof, logs) == expected

    mend(small)
    for command in commands:
        fleetprof(*command)


@pytest.mark.parametrize("how", CAUSES)
def test_a_trace_outlives_a_disk_that_fails_during_the_window(fleetprof, disk, host, how):
    small = disk("2m")
    logs = small.path / "logs"
    with open_window("-l", logs, "-n", host, "-d0", "--session-id=s") as capture:
        small.fill(but=100_000) if how == "full" else small.remount("ro")
        time.sleep(0.2)
        capture.send_signal(signal.SIGINT)
        (outcome,) = json.loads(capture.communicate(timeout=120)[0])["hosts"]
    assert (capture.returncode, outcome["status"]) == (1, "not stored")
    assert CAUSES[how] in outcome["message"]
    assert hosts_by_session(fleetprof, logs) == {}

    mend(small)
    run_suggested_command(outcome["message"])
    assert hosts_by_session(fleetprof, logs) == {"s": ["127.0.0.1"]}
    fleetprof("report", logs)


def test_collect_ships_what_fits_and_the_rest_later(fleetprof, disk, tmp_path):
    small, source = disk("1m"), Folder(tmp_path / "source")
    for name, padding in (("small", 0), ("large", 2_000_000)):
        source.put(f"{name}.xplane.pb", tiny_profile(1, padding))
        os.utime(source.path / f"{name}.xplane.pb", (0, 0))
        done = fleetprof("collect", source.url, "-l", small.path, status=3 if padding else 0)
    assert CAUSES["full"] in done.stderr
    assert files_under(small.path) == [small.path / "small.xplane.pb"]
    small.remount("size=3m")
    run_suggested_command(done.stderr)
    assert (small.path / "large.xplane.pb").read_bytes() == source.get("large.xplane.pb")


@pytest.mark.parametrize("how", CAUSES)
def test_a_cache_that_cannot_be_written_changes_no_answer(
    fleetprof, disk, gcs, tmp_path, monkeypatch, how
):
    small = disk("2m")
    for file in files_under(write_fleet(tmp_path / "job", hosts=2, steps=9)):
        gcs.put(f"s/{file.name}", file.read_bytes())
    expected = reports(fleetprof, gcs.url), browse(gcs.url)
    monkeypatch.setenv("XDG_CACHE_HOME", str(small.path / "cache"))
    fleetprof("report", f"{gcs.url}/s/worker0.xplane.pb")
    if how == "full":
        # Not even emptying the cache may make room.
        empty_cache()
    spoil(small, how)
    assert (reports(fleetprof, gcs.url), browse(gcs.url)) == expected


def test_a_cache_that_has_filled_its_disk_makes_room(
    fleetprof, report_of, disk, bucket, relay, monkeypatch
):
    small = disk("3m")
    for name in ("XDG_CACHE_HOME", "TMPDIR"):
        monkeypatch.setenv(name, str(small.path))
    for count in (1, 2, 3):
        bucket.put(f"s{count}/h.xplane.pb", tiny_profile(count, padding=2_000_000))
        assert report_of(f"{bucket.url}/s{count}")["events"] == count
    relay.requests.clear()
    fleetprof("query", f"{bucket.url}/s3", "SELECT count(*) FROM events")
    assert relay.downloads() == []

    bucket.put("huge/h.xplane.pb", tiny_profile(4, padding=4_000_000))
    errors = fleetprof("report", f"{bucket.url}/huge", status=1).stderr
    assert f"{CAUSES['full']}. Point XDG_CACHE_HOME at a folder that has room" in errors
    assert files_under(small.path) == []


def test_a_spill_file_that_runs_out_of_disk_changes_no_answer(
    fleetprof, disk, tmp_path, monkeypatch
):
    write_session(tmp_path, 0, hosts=1)
    query = ["query", tmp_path, "SELECT name, count(*), max(self_us) FROM events GROUP BY 1"]
    expected = fleetprof(*query).stdout
    small = disk("7m")
    monkeypatch.setenv("XDG_CACHE_HOME", str(small.path))
    done = fleetprof(*query, "--memory-limit=1M")
    assert done.stdout == expected
    assert done.stderr.count("no room on disk") == 1
    assert not list(small.path.rglob("spill*"))
