import json
import os

import pytest
from built_traces import tiny_profile
from capturing import uploading_profiler

from tools.jobs import free_ports, running_job


def verdicts(result):
    return {check["name"]: check["status"] for check in result["checks"]}


def test_says_what_is_there_and_what_is_skipped_and_leaves_nothing(fleetprof, place):
    for key in ["a/plugins/profile/s/h0", "a/plugins/profile/s/h1", "b/h0"]:
        place.put(f"{key}.xplane.pb", tiny_profile(1))
    place.put("b/h1.xplane.pb", b"")
    others = [f"events.out.tfevents.{number}" for number in range(5)]
    for key in [*others, "logs.zip", "h.xplane", "b/h0.trace.json.gz", "weights"]:
        place.put(key, b"x")
    before = place.keys()

    result = json.loads(fleetprof("doctor", place.url, "--json").stdout)
    assert verdicts(result) == dict.fromkeys(["identity", "list", "read", "write", "found"], "ok")
    assert result["found"] == {
        "sessions": 2,
        "profiles": 3,
        "hosts": 2,
        "bytes": 3 * len(tiny_profile(1)),
        "complete": True,
    }
    assert {
        each["reason"].split()[0]: (each["count"], each["examples"]) for each in result["skipped"]
    } == {
        "TensorBoard": (5, others[:3]),
        "JSON": (1, ["logs.zip"]),
        "named": (1, ["h.xplane"]),
        "Chrome": (1, ["b/h0.trace.json.gz"]),
        "empty": (1, ["b/h1.xplane.pb"]),
        "other": (1, ["weights"]),
    }
    assert "2 sessions with 3 profiles of 2 hosts" in fleetprof("doctor", place.url).stdout
    assert "1 session with 1 profile" in fleetprof("doctor", f"{place.url}/b/h0.xplane.pb").stdout
    assert place.keys() == before


def test_truly_empty_is_healthy(fleetprof, place):
    assert "no profiles: it is empty" in fleetprof("doctor", place.url).stdout


def test_a_missing_folder_is_not_made(fleetprof, tmp_path):
    output = fleetprof("doctor", tmp_path / "a/b", status=1).stdout
    assert "No such file or directory" in output
    assert f"the folder can be created in {tmp_path}\n" in output
    assert list(tmp_path.iterdir()) == []


def test_unreadable_places_are_named_and_names_cannot_drive_the_terminal(fleetprof, folder):
    (folder.path / "dangling.xplane.pb").symlink_to("absent")
    os.mkfifo(folder.path / "pipe.xplane.pb")
    folder.put("\x1b[2Jwipe", b"x")
    output = fleetprof("doctor", folder.url).stdout
    assert "dangling.xplane.pb" in output
    assert "pipe.xplane.pb" in output
    assert "wipe" in output
    assert "\x1b" not in output


def test_a_large_object_is_not_downloaded(fleetprof, bucket, relay):
    bucket.put("large.xplane.pb", tiny_profile(1, padding=2 << 20))
    assert verdicts(json.loads(fleetprof("doctor", bucket.url, "--json").stdout))["read"] == "ok"
    assert relay.downloads() == []


def test_a_long_listing_is_cut_short_and_says_so(fleetprof, folder):
    for number in range(2000):
        folder.put(f"step{number}/weights", b"x")
    output = fleetprof("doctor", folder.url, "--list-time=1ms").stdout
    assert "stopped after 1.00 ms" in output
    assert "no profiles in the part that was listed" in output


@pytest.mark.parametrize("command", ["doctor", "collect", "capture"])
def test_a_missing_bucket_differs_from_an_unreachable_one(
    fleetprof, bucket, relay, monkeypatch, tmp_path, command
):
    flags = {"doctor": [], "collect": [tmp_path, "-l"], "capture": ["-n", "127.0.0.1:9", "-l"]}

    def complaint(url):
        done = fleetprof(command, *flags[command], url, status=1)
        return done.stdout + done.stderr

    assert "no such bucket" in complaint(f"{bucket.url}-typo/logs")
    monkeypatch.setenv("FLEETPROF_RETRY_SECONDS", "0")
    relay.cut = True
    assert ".partial" not in complaint(bucket.url)
    assert "is unreachable" in complaint(bucket.url)


@pytest.mark.jax
@pytest.mark.tensorflow
def test_each_host_is_asked_without_being_captured(fleetprof, folder):
    (closed,) = free_ports(1)
    with (
        running_job("jax_idle", [0]) as (real,),
        uploading_profiler() as other_service,
        uploading_profiler("denied") as would_fail_a_capture,
    ):
        hosts = [real.address, other_service, would_fail_a_capture, f"127.0.0.1:{closed}"]
        done = fleetprof("doctor", folder.url, "-n", *hosts, "--json", status=3)
    checks = json.loads(done.stdout)["checks"]
    assert [check["message"] for check in checks if check["name"] == "host"] == [
        f"{hosts[0]} answers as a profiler service",
        f"{hosts[1]}: not a profiler: another gRPC service listens on that port",
        f"{hosts[2]} answers as a profiler service",
        f"{hosts[3]}: refused: nothing listens on that port",
    ]
