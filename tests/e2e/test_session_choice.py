"""Which session a command takes when it is given none, and which files are its hosts."""

import json
import os
import time

import pytest
from api_client import get
from built_traces import recorded_window, timed_profile, write_fleet, write_steps

from tools.bench.growth import slow_mount

HOUR = 3600
MORNING, EVENING = "2026_12_25_09_00_00", "2026_12_25_18_00_00"


def write_session(folder, start, slower_ms=0):
    write_fleet(folder, 2, 30, lambda host, step: slower_ms)
    for file in folder.iterdir():
        file.write_bytes(file.read_bytes() + recorded_window(start, start + 1))
    return folder


def copied_just_now(folder):
    for file in folder.iterdir():
        os.utime(file, (time.time() + 60,) * 2)


def test_the_gate_takes_what_was_captured_last_and_says_so(fleetprof, tmp_path):
    baseline = write_session(tmp_path / "baseline", -24 * HOUR)
    logs = tmp_path / "logs"
    write_session(logs / "plugins/profile/evening", 9 * HOUR, slower_ms=1.7)
    copied_just_now(write_session(logs / "plugins/profile/morning", 0))
    done = fleetprof("diff", baseline, logs, "--fail-over", "5%", status=4)
    assert "Chose evening, the newest of 2 sessions" in done.stderr
    assert "--session-b" in done.stderr
    assert "Chose" not in fleetprof("diff", baseline, logs, "--session-b=morning").stderr


def test_sessions_are_listed_by_when_they_were_captured(fleetprof, report_of, serve, place):
    place.put("a/plugins/profile/s/h.xplane.pb", timed_profile(HOUR, HOUR + 1))
    place.put("b/plugins/profile/s/h.xplane.pb", timed_profile(0, 1))
    listed = json.loads(fleetprof("sessions", place.url, "--json").stdout)
    assert [(session["name"], session["captured"]) for session in listed] == [
        ("a/s", "2026-12-25T13:00:00Z"),
        ("b/s", "2026-12-25T12:00:00Z"),
    ]
    assert get(serve(place.url), "sessions") == listed
    assert report_of(place.url)["session"] == "a/s"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("w0.xplane.pb", b""),
        ("w0.xplane.pb", timed_profile(0, 1, events=50)[:100]),
        ("w0.xplane.pb.incomplete", b"cut"),
        ("w0.xplane.pb.gz", b"packed"),
        ("w0.trace.json.gz", b"another format"),
    ],
    ids=["empty", "cut", "incomplete", "packed", "chrome"],
)
def test_an_older_session_never_stands_in_for_one_that_cannot_be_read(
    fleetprof, folder, name, content
):
    folder.put(f"plugins/profile/{EVENING}/{name}", content)
    morning = write_session(folder.path / "plugins/profile" / MORNING, 0)
    copied_just_now(morning)
    for command in (["report"], ["diff", morning]):
        assert name in fleetprof(*command, folder.url, status=1).stderr
    fleetprof("report", folder.url, "--session", MORNING)


def test_what_a_mac_and_a_browser_leave_behind_is_no_host(fleetprof, report_of, place):
    session = "run/plugins/profile/s"
    for rank in (0, 1):
        place.put(f"{session}/w{rank}.xplane.pb", timed_profile(0, 1, events=rank + 1))
    place.put(f"{session}/w1 (1).xplane.pb", timed_profile(0, 1, events=2))
    for litter in (f"{session}/._w0.xplane.pb", f"__MACOSX/{session}/._w0.xplane.pb"):
        place.put(litter, b"\0\5\x16\7\0\2\0\0Mac OS X")
    report = report_of(place.url)
    assert ([host["name"] for host in report["hosts"]], report["events"]) == (["w0", "w1"], 3)
    assert [(each["file"], each["severity"]) for each in report["problems"]] == [
        ("w1 (1).xplane.pb", "warning")
    ]
    assert len(json.loads(fleetprof("sessions", place.url, "--json").stdout)) == 1


def test_a_file_that_looks_like_a_profile_and_is_not_read_is_named(fleetprof, place):
    place.put("s/w0.xplane.pb", timed_profile(0, 1))
    place.put("s/w0.trace.json.gz", b"gzip")
    assert fleetprof("report", place.url).stderr == ""

    place.put("s/w1.pt.trace.json", b"{}")
    assert "w1.pt.trace.json: not read" in fleetprof("report", place.url).stderr
    place.put("s/w2.xplane.pb.incomplete", b"cut")
    assert "w2.xplane.pb.incomplete: not read" in fleetprof("report", place.url, status=3).stderr


def test_a_folders_name_does_not_pass_to_another_run_when_its_session_is_deleted(serve, folder):
    folder.put("s/h.xplane.pb", timed_profile(0, 1))
    folder.put("other/plugins/profile/s/h.xplane.pb", timed_profile(HOUR, HOUR + 1, events=5))
    url = serve(folder.url)
    assert get(url, "report", session="s")["events"] == 1
    folder.delete("s/h.xplane.pb")
    get(url, "sessions", refresh=1)
    assert "was deleted" in get(url, "report", session="s", status=404)["error"]["message"]
    assert get(url, "report", session="other/s")["events"] == 5


def test_a_slow_mount_is_listed_as_a_disk_is(fleetprof, tmp_path):
    """Slow folders are read many at a time."""
    for step in range(300):
        (tmp_path / "checkpoints" / str(step) / "state").mkdir(parents=True)
    for folder in "checkpoints/299/state", "run/a", "run/b/deep":
        write_steps(tmp_path / folder / "host.xplane.pb")
    (tmp_path / "latest").symlink_to("run/b")
    (tmp_path / "run" / "a" / "gone.xplane.pb").symlink_to("nowhere")
    quick, slow = (
        fleetprof("sessions", tmp_path, "--json", status=3, env=os.environ | mount)
        for mount in ({}, slow_mount(tmp_path, listing_ms=3))
    )
    assert (slow.stdout, slow.stderr) == (quick.stdout, quick.stderr)
    assert len(json.loads(slow.stdout)) == 3
