"""Profiles in chunks, written by Google's Riegeli code."""

import json
import random

import pytest
from api_client import get
from built_traces import tiny_profile
from riegeli_files import riegeli, split
from xspace_writer import message


def bulky_records():
    """Of 1, 2, 4 and 8 events, each longer than a block however it is compressed."""
    noise = random.Random(0)
    return [tiny_profile(1 << i) + message((15, noise.randbytes(100_000))) for i in range(4)]


@pytest.mark.parametrize("compression", ["brotli:6", "zstd", "snappy", "uncompressed"])
@pytest.mark.parametrize("records_a_chunk", [1, 3])
def test_each_compression_is_read(report_of, tmp_path, compression, records_a_chunk):
    options = f"group_size:{records_a_chunk},{compression}"
    (tmp_path / "any name").write_bytes(riegeli(bulky_records(), options))
    found = report_of(tmp_path / "any name")
    assert (found["events"], found["problems"]) == (15, [])


@pytest.mark.parametrize("name", ["tpu-inference", "cpu-reactant", "built-tpu-training"])
def test_every_table_is_that_of_the_plain_file(fleetprof, table, sample, tmp_path, name):
    plain = min(sample(name).glob("*.xplane.pb"))
    file = tmp_path / plain.name.replace(".xplane.pb", ".xplane.riegeli")
    records = split(plain.read_bytes(), 2, renumber_stats=True)
    file.write_bytes(riegeli(records, "group_size:1,zstd"))
    listed = json.loads(fleetprof("report", plain, "--table", "--json").stdout)
    assert listed
    for row in listed:
        table_name = next(iter(row.values()))
        assert table(file, table_name) == table(plain, table_name), table_name


def test_it_is_a_profile_to_every_command(fleetprof, report_of, serve, place, tmp_path):
    source = tmp_path / "plugins" / "profile" / "s"
    source.mkdir(parents=True)
    (source / "a.XPlane.Riegeli").write_bytes(riegeli(bulky_records()))
    (source / "b.xplane.pb").write_bytes(tiny_profile(100))
    (source / "c.xplane.riegeli.tmp.1_2").write_bytes(b"unfinished")
    fleetprof("collect", tmp_path, "-l", place.url)
    place.put("plugins/profile/s/d.xplane.riegeli.xz", b"another file")

    (session,) = json.loads(fleetprof("sessions", place.url, "--json").stdout)
    assert session["hosts"] == ["a", "b"]
    report = report_of(place.url, status=3)
    assert report["events"] == 115
    assert [problem["file"] for problem in report["problems"]] == ["d.xplane.riegeli.xz"]
    assert "2 profiles of 2 hosts" in fleetprof("doctor", place.url).stdout
    assert get(serve(place.url), "timeline/tracks", session="s")["problems"] == report["problems"]


def test_collect_sets_a_cut_off_file_aside_and_it_can_still_be_read(
    fleetprof, report_of, folder, tmp_path
):
    (tmp_path / "a.xplane.riegeli").write_bytes(riegeli(bulky_records())[:-1])
    fleetprof("collect", tmp_path, "-l", folder.url, status=3)
    assert folder.keys() == ["a.xplane.riegeli.incomplete"]
    assert report_of(folder.path / folder.keys()[0])["events"] == 7


@pytest.mark.parametrize(
    ("spoil", "events", "cause"),
    [
        (lambda whole: whole[:250_000], 3, "cut off: it has 250,000 of at least"),
        (lambda whole: whole[:150_000] + b"oops" + whole[150_004:], 13, "damaged: a checksum"),
        (
            lambda whole: whole[:70] + b"oops" + whole[74:],
            14,
            "damaged: a checksum fails at offset 64",
        ),
    ],
)
def test_whole_records_survive_with_a_warning(report_of, tmp_path, spoil, events, cause):
    (tmp_path / "h.xplane.riegeli").write_bytes(spoil(riegeli(bulky_records())))
    for _ in ("unpacked", "from the cache"):
        found = report_of(tmp_path)
        (problem,) = found["problems"]
        assert (found["events"], problem["severity"]) == (events, "warning")
        assert problem["message"].startswith(cause)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: riegeli([]), "empty"),
        (lambda: riegeli(bulky_records())[:5000], "cut off"),
        (lambda: riegeli([tiny_profile(1)], "group_size:2,transpose"), "not supported"),
        (lambda: riegeli([b"some other data"]), "not a profile"),
        (lambda: riegeli([message((15, bytes(40 << 20)))], "group_size:1,zstd"), "too large"),
    ],
)
def test_a_file_with_nothing_to_give_says_why(report_of, tmp_path, make, cause):
    (tmp_path / "bad.xplane.riegeli").write_bytes(make())
    (tmp_path / "good.xplane.pb").write_bytes(tiny_profile(1))
    (problem,) = report_of(tmp_path, status=3)["problems"]
    assert problem["message"].startswith(cause)
