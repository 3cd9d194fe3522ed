"""`sessions` and `report` on real files, whole and broken."""

import gzip
import json
import os
import shutil
import threading
import time

import pytest
from built_traces import NOON_NS, timed_profile

REAL_PROFILES = {
    "tpu-inference": (26_723, 4),
    "nvidia-tf-bert": (23_128, 8),
    "amd-jax-conv-8gpu": (3_650, 8),
    "amd-jax-conv-legacy": (6_024, 8),
    "amd-jax-gemm": (3_782, 8),
    "cpu-reactant": (138, 0),
}


@pytest.fixture
def session(demo, tmp_path):
    """A copy of the demo's three files."""
    (original,) = demo.log_directory.glob("plugins/profile/*")
    return shutil.copytree(original, tmp_path / "run 1" / "plugins" / "profile" / "s1")


def first_file(session):
    return min(session.glob("*.xplane.pb"))


@pytest.mark.parametrize("name", REAL_PROFILES)
def test_real_profiles_have_their_exact_event_counts(fleetprof, report_of, shared_profiles, name):
    report = report_of(shared_profiles / name)
    (host,) = report["hosts"]
    assert (report["events"], host["devices"]) == REAL_PROFILES[name]
    assert report["problems"] == report["stragglers"] == []
    assert host["collective_wait_ms"] is None
    assert fleetprof("report", shared_profiles / name).stdout.startswith(report["finding"] + "\n")


def test_the_tpu_profile_has_its_twelve_all_reduces(report_of, shared_profiles):
    report = report_of(shared_profiles / "tpu-inference")
    collectives = [op for op in report["top_ops"] if op["kind"] == "collective"]
    assert [(op["name"], op["count"]) for op in collectives] == [("all-reduce", 12)]
    assert (report["steps"]["count"], report["steps"]["inferred"]) == (100, True)


def test_a_steps_parts_add_up_on_gpus_that_run_it_at_different_times(report_of, shared_profiles):
    report = report_of(shared_profiles / "nvidia-tf-bert")
    parts = [ms for key, ms in report["breakdown"].items() if key.endswith("_ms")]
    assert sum(parts) == pytest.approx(report["steps"]["mean_ms"])


def test_the_mangled_profile_is_named_with_its_cause(fleetprof, shared_profiles):
    done = fleetprof("report", shared_profiles / "broken-tpu-utf8-mangled", status=1)
    assert "tpu_inference_2.xplane.pb: mangled" in done.stderr
    assert "UTF-8" in done.stderr


def test_bad_files_never_hide_the_good_ones(fleetprof, session):
    good = first_file(session).read_bytes()
    bad = {"cut": good[:9999], "empty": b"", "zipped": gzip.compress(good)[:999], "text": b"{}\n"}
    for name, content in bad.items():
        (session / f"{name}.xplane.pb").write_bytes(content)
    (session / "link.xplane.pb").symlink_to("nowhere")

    done = fleetprof("report", session, "--json", status=3)
    report = json.loads(done.stdout)
    assert len(report["hosts"]) == 3
    assert len(report["stragglers"]) == 1
    assert "5 of 8 files could not be read" in report["finding"]
    causes = {
        "cut": "cut off",
        "empty": "empty",
        "zipped": "packing",
        "text": "JSON",
        "link": "link",
    }
    messages = {problem["file"]: problem["message"] for problem in report["problems"]}
    for name, cause in causes.items():
        assert cause in messages[f"{name}.xplane.pb"]
        assert f"{name}.xplane.pb" in done.stderr


def test_a_growing_file_is_called_that(fleetprof, session):
    growing = session / "growing.xplane.pb"
    growing.write_bytes(b"\x0a\xff\xff\xff\x7f")
    stop = threading.Event()

    def append():
        with growing.open("ab", buffering=0) as file:
            while not stop.wait(0.005):
                file.write(b"\x08\x01")

    writer = threading.Thread(target=append)
    writer.start()
    try:
        done = fleetprof("report", session, status=3)
    finally:
        stop.set()
        writer.join()
    assert "growing.xplane.pb: still being written" in done.stderr


def test_recorded_errors_are_shown_and_cannot_drive_the_terminal(fleetprof, session):
    error = b"CUPTI \x1b[2Jfailed"
    with first_file(session).open("ab") as file:
        file.write(b"\x12" + bytes([len(error)]) + error)
    assert r"recorded an error: CUPTI \x1b[2Jfailed" in fleetprof("report", session).stderr


def test_the_result_does_not_depend_on_the_thread_count(fleetprof, session):
    outputs = {
        fleetprof("report", session, "--json", env=os.environ | {"FLEETPROF_THREADS": n}).stdout
        for n in ("1", "2", "7")
    }
    assert len(outputs) == 1


def test_inputs_are_left_alone(fleetprof, session, tmp_path):
    def snapshot():
        return {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    before = snapshot()
    fleetprof("report", tmp_path)
    assert snapshot() == before


def test_sessions_are_listed_newest_first_and_can_be_chosen(fleetprof, session, tmp_path):
    newer = tmp_path / "other" / "ALONE.XPLANE.PB"
    newer.parent.mkdir()
    later = time.time() + 3600 - NOON_NS / 1e9
    newer.write_bytes(timed_profile(later, later + 1))
    os.utime(newer, (0, 0))

    listed = json.loads(fleetprof("sessions", tmp_path, "--json").stdout)
    assert [(each["name"], len(each["hosts"])) for each in listed] == [
        ("other", 1),
        ("run 1/s1", 3),
    ]
    assert listed[1]["location"] == str(session)
    assert "run 1/s1" in fleetprof("sessions", tmp_path).stdout

    def reported(*arguments):
        report = json.loads(fleetprof("report", "--json", *arguments).stdout)
        return report["session"], len(report["hosts"])

    assert reported(tmp_path) == ("other", 1)
    assert reported(tmp_path, "--session", "run 1/s1") == ("run 1/s1", 3)
    assert reported(*sorted(session.iterdir())[:2]) == ("s1", 2)
    assert "fleetprof sessions" in fleetprof("report", tmp_path, "--session=x", status=1).stderr


def test_nothing_here_differs_from_could_not_look(fleetprof, tmp_path):
    empty = fleetprof("sessions", tmp_path, "--json")
    assert json.loads(empty.stdout) == []
    assert "no profiles" in empty.stderr
    assert "no profiles" in fleetprof("report", tmp_path, status=1).stderr
    for command in (["sessions"], ["report"], ["serve", "--hide-capture"]):
        assert "No such file" in fleetprof(*command, tmp_path / "typo", status=1).stderr


@pytest.mark.parametrize(
    "arguments", [[], ["bogus"], ["report"], ["report", ".", "--no"], ["serve", ".", "--port=x"]]
)
def test_wrong_usage_exits_with_2(fleetprof, arguments):
    done = fleetprof(*arguments, status=2)
    assert done.stdout == ""
    assert "fleetprof" in done.stderr
