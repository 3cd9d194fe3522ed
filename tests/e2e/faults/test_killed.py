"""`kill -9` before each change to a file and each request to a bucket, and then the next run."""

import json
import os
import time

import pytest
from answers import empty_cache
from built_traces import tiny_profile, write_fleet
from capturing import files_under, hosts_by_session, open_window
from places import Folder
from stepping import kill_at_each_step

from tools.tracer_hosts import running_hosts

pytestmark = pytest.mark.extended

TRACE = "plugins/profile/s/127.0.0.1.xplane.pb"
EVENTS = "events.out.tfevents.1.pod"
TWO_DAYS_AGO = (time.time() - 2 * 24 * 3600,) * 2


class Runs:
    """A log directory for each step, in one place."""

    def __init__(self, place, like_nfs):
        self.place, self.like_nfs = place, like_nfs

    def url(self, step):
        return f"{self.place.url}/{step}"

    def put(self, step, key, content):
        self.place.put(f"{step}/{key}", content)

    def get(self, step, key):
        return self.place.get(f"{step}/{key}")

    def keys(self, step):
        parts = (key.partition("/") for key in self.place.keys())  # noqa: SIM118
        return {key for first, _, key in parts if first == str(step)}

    def kill_at_each_step(self, prepare, check):
        kill_at_each_step(prepare, check, self.like_nfs)

    def age_partial_files(self, step):
        """Nothing else tells a killed writer's from those of a live one on another machine."""
        if isinstance(self.place, Folder):
            for file in (self.place.path / str(step)).rglob(".fleetprof-*.partial"):
                os.utime(file, TWO_DAYS_AGO)

    def lasting_keys(self, step):
        """A bucket keeps the 5 bytes that tested it, if the kill came just after that test."""
        keys = self.keys(step)
        probes = {key for key in keys if key.endswith(".partial")}
        if isinstance(self.place, Folder) or len(probes) != 1:
            return keys
        assert self.get(step, *probes) == b"probe"
        return keys - probes


@pytest.fixture(params=["folder", "like nfs", "gcs", "s3"])
def runs(request):
    like_nfs = request.param == "like nfs"
    return Runs(request.getfixturevalue("folder" if like_nfs else request.param), like_nfs)


def test_capture(fleetprof, runs, host, tmp_path):
    def capture(step):
        return ["capture", "-l", runs.url(step), "-n", host, "-d10", "--retries=99"]

    def is_whole(trace):
        (tmp_path / "copy").write_bytes(trace)
        return len(trace) > 300_000 and fleetprof("report", tmp_path / "copy")

    def check(step):
        if isinstance(runs.place, Folder) and not runs.like_nfs:
            assert {runs.get(step, k) for k in runs.keys(step) if ".partial" in k} <= {b"probe"}
        runs.age_partial_files(step)
        if TRACE in runs.keys(step):
            stored = runs.get(step, TRACE)
            refused = fleetprof(*capture(step), "--session-id=s", status=1)
            assert "already holds a capture" in refused.stderr
            assert runs.get(step, TRACE) == stored
        else:
            assert hosts_by_session(fleetprof, runs.place.url).get(f"{step}/s") is None
            fleetprof(*capture(step), "--session-id=s")
        assert is_whole(runs.get(step, TRACE))
        assert runs.lasting_keys(step) == {TRACE}

    runs.kill_at_each_step(lambda step: [*capture(step), "--session-id=s"], check)


def test_collect(fleetprof, runs, tmp_path):
    """One file is new, one has grown, and one has the name of another worker's."""
    large = 300_000 if isinstance(runs.place, Folder) else 9_000_000  # A bucket takes it in parts.
    source = Folder(tmp_path / "source")
    own = {TRACE: tiny_profile(3, padding=large), EVENTS: b"12", "h.xplane.pb": tiny_profile(2)}
    for key, content in own.items():
        source.put(key, content)
        os.utime(source.path / key, TWO_DAYS_AGO)
    before = {EVENTS: b"1", "h.xplane.pb": tiny_profile(1)}
    after = before | {TRACE: own[TRACE], EVENTS: b"12", "h_2.xplane.pb": own["h.xplane.pb"]}

    def collect(step):
        return ["collect", source.url, "-l", runs.url(step)]

    def prepare(step):
        empty_cache()
        for key, content in before.items():
            runs.put(step, key, content)
        return collect(step)

    def check(step):
        for key in runs.keys(step) & after.keys() | before.keys():
            assert runs.get(step, key) in (before.get(key), after[key])
        runs.age_partial_files(step)
        fleetprof(*collect(step))
        keys = {key for key in runs.lasting_keys(step) if not key.startswith(".fleetprof-claim-")}
        assert {key: runs.get(step, key) for key in keys} == after
        runs.place.delete(f"{step}/{TRACE}")

    runs.kill_at_each_step(prepare, check)


def test_index(fleetprof, runs, tmp_path):
    """The profile has replaced one that was indexed."""
    profile = (write_fleet(tmp_path, hosts=1, steps=9) / "worker0.xplane.pb").read_bytes()

    def answer(path):
        return fleetprof("report", path, "--table=steps", "--json").stdout

    def prepare(step):
        runs.put(step, "worker0.xplane.pb", tiny_profile(1))
        fleetprof("index", runs.url(step))
        runs.put(step, "worker0.xplane.pb", profile)
        indexed.append(runs.keys(step))
        return ["index", runs.url(step)]

    def check(step):
        assert answer(runs.url(step)) == expected
        runs.age_partial_files(step)
        fleetprof("index", runs.url(step))
        assert fleetprof("index", runs.url(step)).stdout == "1 host: 0 indexed, 1 up to date.\n"
        assert runs.keys(step) == indexed[step]
        assert runs.get(step, "worker0.xplane.pb") == profile
        empty_cache()
        assert answer(runs.url(step)) == expected

    expected, indexed = answer(tmp_path), []
    runs.kill_at_each_step(prepare, check)


def test_the_next_capture_clears_a_killed_ones_folder_and_no_live_ones(fleetprof, place, host):
    waiting = ["-l", place.url, "-n", host, "-d0"]
    with open_window(*waiting, "--session-id=killed") as killed:
        refused = fleetprof("capture", *waiting, "--session-id=killed", status=1)
        assert "another capture is using" in refused.stderr
        killed.kill()
    assert place.keys() == ["plugins/profile/killed/.fleetprof-capturing"]

    elsewhere = place.get(*place.keys()).replace(b"boot ", b"boot another-")
    place.put("plugins/profile/remote/.fleetprof-capturing", elsewhere)
    fleetprof("capture", "-l", place.url, "-n", "127.0.0.1:9", status=1)
    assert place.keys() == ["plugins/profile/remote/.fleetprof-capturing"]


def test_what_is_a_day_old_is_cleared_or_pointed_out(fleetprof, folder):
    staged = ".fleetprof-1.partial/h.xplane.pb"
    fresh = "plugins/profile/.fleetprof-4.partial"
    for key in (staged, ".fleetprof-2.partial/", "plugins/profile/remote/.fleetprof-capturing"):
        folder.put(key, tiny_profile(4))
    folder.put("plugins/profile/remote/.fleetprof-3.partial", b"half")
    for path in folder.path.rglob("*"):
        os.utime(path, TWO_DAYS_AGO)
    folder.put(fresh, b"being written")

    done = fleetprof("capture", "-l", folder.url, "-n", "127.0.0.1:9", status=1)
    assert f"remain in {folder.path}/.fleetprof-1.partial." in done.stderr
    assert files_under(folder.path) == [folder.path / staged, folder.path / fresh]
    assert sorted(path.name for path in folder.path.iterdir()) == [
        ".fleetprof-1.partial",
        "plugins",
    ]
    assert not (folder.path / "plugins/profile/remote").exists()
    kept = fleetprof("report", folder.path / ".fleetprof-1.partial", "--json")
    assert json.loads(kept.stdout)["events"] == 4


def test_watch(fleetprof, runs):
    """The run that is killed must delete an old session to keep its own."""

    def watch(step, *flags):
        flags += ("--every=0", "--windows=1", "-d100", "--keep=1M", "--json")
        return ["watch", "-l", runs.url(step), "-n", *hosts.addresses, *flags]

    def history(step):
        (key,) = (key for key in runs.keys(step) if "/history-" in key)
        return [json.loads(line) for line in runs.get(step, key).splitlines()[1:]]

    def prepare(step):
        for _ in range(2):
            fleetprof(*watch(step, "--new-baseline"))
        return watch(step, "--new-baseline")

    def check(step):
        before = history(step)
        assert len(before) in (2, 3)
        line = json.loads(fleetprof(*watch(step)).stdout)
        assert history(step) == [*before, line]
        assert line["baseline"] == before[-1]["session"]
        sessions = json.loads(fleetprof("sessions", runs.url(step), "--json").stdout)
        whole = {each["location"] for each in sessions if len(each["hosts"]) == 2}
        assert {each["session"] for each in before[1:]} <= whole
        assert len(whole) == len(sessions)
        report = json.loads(fleetprof("report", line["baseline"], "--json").stdout)
        assert report["problems"] == []

    with running_hosts(2, step_ms=10, extra_bytes=170_000) as hosts:
        runs.kill_at_each_step(prepare, check)
