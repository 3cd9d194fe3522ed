"""Profiles that are packed, and archives as log directories."""

import gzip
import json
import random

import pytest
from answers import browse, cache_folder, empty_cache
from api_client import get
from built_traces import timed_profile
from capturing import hosts_by_session
from packing import archive, packed
from rank_traces import OPS, capture, named, put_all
from riegeli_files import riegeli

MIB = 1 << 20
LOGS = {
    "run/plugins/profile/old/a.xplane.pb": timed_profile(-60, -59),
    "run/plugins/profile/größe/a.xplane.pb": timed_profile(60, 61, events=2),
    "run/plugins/profile/größe/b.xplane.pb.gz": packed(".gz", timed_profile(60, 61, events=3)),
    "run/weights.bin": b"weights",
    "__MACOSX/run/plugins/profile/old/._a.xplane.pb": b"Mac OS X",
    **capture("torch/rank{rank}.json.gz", [0, 1]),
}
SESSIONS = {"run/größe": ["a", "b"], "torch": ["rank0", "rank1"], "run/old": ["a"]}


def noise(size):
    return random.Random(size).randbytes(size)


@pytest.mark.parametrize("packing", ["gz", "zst"])
def test_packed_xspaces_are_hosts_that_date_and_merge(fleetprof, report_of, place, packing):
    files = {
        f"2026_12_25_12_00_00/a.xplane.pb.{packing}": timed_profile(0, 1, events=2),
        f"2026_12_25_12_00_01/b.xplane.riegeli.{packing}": riegeli([timed_profile(0, 1)]),
        f"zzz/a.xplane.pb.{packing}": timed_profile(-60, -59),
    }
    put_all(place, {f"plugins/profile/{name}": packed(name, each) for name, each in files.items()})
    report = report_of(place.url)
    assert ([host["name"] for host in report["hosts"]], report["events"]) == (["a", "b"], 3)


@pytest.mark.parametrize("form", ["zip", "tar", "tar.gz", "tgz", "tar.zst", "tar.xz", "tar.bz2"])
def test_each_kind_of_archive_is_a_log_directory(fleetprof, report_of, folder, form):
    name = f"logs.{form}"
    folder.put(name, archive(name, LOGS))
    assert list(hosts_by_session(fleetprof, folder.path / name).items()) == list(SESSIONS.items())
    assert report_of(folder.path / name)["events"] == 5
    assert folder.keys() == [name]


def test_every_command_takes_an_archive(fleetprof, report_of, query, serve, place, tmp_path):
    place.put("logs.tar.gz", archive(".tar.gz", LOGS))
    path = f"{place.url}/logs.tar.gz"
    assert report_of(path, "--session", "torch")["events"] == 2 * OPS
    assert report_of(f"{path}/run/plugins/profile/old")["events"] == 1
    assert report_of(f"{path}/torch/rank1.json.gz")["hosts"][0]["name"] == "rank1"
    assert "has no profile at" in fleetprof("report", f"{path}/absent", status=1).stderr
    assert query(path, "select count(*) as n from events") == [{"n": 5}]
    assert (
        "same session"
        not in fleetprof("diff", f"{path}/torch/rank0.json.gz", f"{path}/torch").stdout
    )
    assert {each["name"]: each["hosts"] for each in get(serve(path), "sessions")} == SESSIONS

    seen = browse(f"{path}/torch")
    assert "5 hosts: 5 indexed" in fleetprof("index", path).stdout
    empty_cache()
    assert "5 up to date" in fleetprof("index", path).stdout
    assert browse(f"{path}/torch") == seen
    assert [key for key in place.keys() if not key.startswith(".fleetprof")] == ["logs.tar.gz"]  # noqa: SIM118


def test_a_viewer_follows_an_archive_that_is_replaced(serve, folder):
    folder.put("logs.zip", archive(".zip", {"s/a.xplane.pb": timed_profile(0, 1)}))
    url = serve(folder.path / "logs.zip")
    assert get(url, "report", session="s")["events"] == 1
    folder.put("logs.zip", archive(".zip", {"s/a.xplane.pb": timed_profile(0, 1, events=7)}))
    get(url, "sessions", refresh=1)
    assert get(url, "report", session="s")["events"] == 7


def test_an_archive_in_a_log_directory_is_searched_and_a_checkpoint_is_not(
    fleetprof, bucket, relay
):
    late = {"big.bin": noise(2 * MIB), "a.xplane.pb": timed_profile(0, 1)}
    put_all(
        bucket,
        {"old.zip": archive(".zip", LOGS), "late.tar": archive(".tar", late)},
        {"s/a.xplane.pb": timed_profile(0, 1), "model_best.pth.tar": noise(2 * MIB)},
        {"s/b.xplane.pb.zip": archive(".zip", {"b.xplane.pb": timed_profile(0, 1)})},
        {name: archive(name, {"w": noise(4 * MIB)}) for name in ("step9.tar.gz", "step9.zip")},
        {"profiles.tgz": archive(".tgz", late)},
    )
    done = fleetprof("sessions", bucket.url, "--json")
    assert {each["name"]: each["hosts"] for each in json.loads(done.stdout)} == {
        "s": ["a", "b"],
        "late.tar": ["a"],
        **{f"old.zip/{name}": hosts for name, hosts in SESSIONS.items() if name == "torch"},
        "old.zip/run/größe": ["a", "b"],
        "old.zip/run/old": ["a"],
    }
    (warning,) = done.stderr.splitlines()
    assert "profiles.tgz: not searched" in warning
    assert relay.reply_bytes < 3 * MIB
    assert hosts_by_session(fleetprof, f"{bucket.url}/profiles.tgz") == {"profiles.tgz": ["a"]}


def test_a_cut_archive_gives_its_whole_members_and_says_that_more_may_be_missing(report_of, folder):
    files = {"a.xplane.pb": timed_profile(0, 1), "big.bin": noise(MIB), "b.xplane.pb": b""}
    for name in ("cut.zip", "cut.tar", "cut.tar.gz", "cut.tar.xz"):
        folder.put(name, archive(name, files)[: MIB // 2])
        report = report_of(folder.path / name, status=3)
        assert [host["name"] for host in report["hosts"]] == ["a"]
        assert [(each["file"], each["message"][:7]) for each in report["problems"]] == [
            (name, "cut off")
        ]


def test_an_archive_that_is_none_or_too_large_is_refused(fleetprof, folder):
    bomb = {"a.xplane.pb": bytes(64 * MIB)}
    for name, content, cause in [
        ("page.zip", b"<html>403 Forbidden</html>", "Unrecognized archive format"),
        ("text.tar.gz", gzip.compress(b"text"), "Unrecognized archive format"),
        ("bomb.zip", archive(".zip", bomb), "too large"),
        ("bomb.tar.gz", archive(".tar.gz", bomb), "too large"),
        ("bomb.tar.bz2", archive(".bz2", {"skipped": bytes(64 * MIB)}), "too large"),
        ("renamed", archive(".zip", LOGS), "a name that ends in .zip"),
        ("nsys-jax.zip", archive(".zip", {"report_nvtx_pushpop_trace.csv.xz": b"x"}), "Nsight"),
    ]:
        folder.put(name, content)
        assert cause in fleetprof("report", folder.path / name, status=1).stderr, name
    assert sum(file.stat().st_size for file in cache_folder().rglob("*")) < 40 * MIB


def test_a_folder_that_is_called_like_an_archive_is_a_folder(fleetprof, place):
    put_all(place, capture("logs.zip/rank{rank}.json", [0, 1]))
    for path in (place.url, f"{place.url}/logs.zip"):
        assert hosts_by_session(fleetprof, path) == {"logs.zip": named([0, 1])}
