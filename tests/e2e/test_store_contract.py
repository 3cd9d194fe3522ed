"""What holds for every place: a folder, real fake-gcs-server and real MinIO."""

import time

import pytest
from api_client import Timeline, get
from built_traces import tiny_profile
from capturing import hosts_by_session

SESSION = "run1/plugins/profile/s1"


def within_10_seconds(question, answer):
    deadline = time.monotonic() + 10
    while question() != answer and time.monotonic() < deadline:
        time.sleep(0.2)
    assert question() == answer


def test_no_profile_data_is_never_said_while_the_files_are_there(fleetprof, report_of, place):
    """With or without event files and folder placeholders, and at any depth."""
    profiles = [f"{SESSION}/h.xplane.pb", "a/b/c/d/plugins/profile/s2/H.XPLANE.PB", "x/h.xplane.pb"]
    others = ["a/", "a/b/", "a/b/c/d/events.out.tfevents.1.h.profile-empty", "ckpt/0/shard"]
    for key in others:
        place.put(key, b"")
    for key in profiles:
        place.put(key, tiny_profile(3))

    assert hosts_by_session(fleetprof, place.url) == {
        "run1/s1": ["h"],
        "a/b/c/d/s2": ["H"],
        "x": ["h"],
    }
    for path in ("run1", "run1/", "run1/plugins/profile", SESSION, profiles[0]):
        assert hosts_by_session(fleetprof, f"{place.url}/{path}") == {"s1": ["h"]}
    assert report_of(f"{place.url}/a")["events"] == 3


def test_a_folder_is_not_a_prefix_of_its_neighbour(fleetprof, place):
    place.put("run1/h.xplane.pb", tiny_profile(1))
    place.put("run10/other.xplane.pb", tiny_profile(1))
    assert hosts_by_session(fleetprof, f"{place.url}/run1") == {"run1": ["h"]}


@pytest.mark.parametrize("name", ["a b+c", "50%25?x=#y&", "größe [1] {a,b}*", "it's <b>"])
def test_names_stay_as_they_are(fleetprof, report_of, place, name):
    place.put(f"{name}/{name}.xplane.pb", tiny_profile(2))
    assert hosts_by_session(fleetprof, f"{place.url}/{name}") == {name: [name]}
    assert report_of(place.url)["events"] == 2


def test_a_file_named_directly_may_have_any_name(report_of, place):
    place.put("downloads/trace.bin", tiny_profile(4))
    assert report_of(f"{place.url}/downloads/trace.bin")["events"] == 4


def test_a_listing_goes_on_past_its_first_page(fleetprof, place):
    for index in range(1005):
        place.put(f"s/h{index}.xplane.pb", b"")
    assert hosts_by_session(fleetprof, place.url) == {"s": [f"h{index}" for index in range(1005)]}


def test_a_large_file_arrives_whole(report_of, place):
    place.put("s/h.xplane.pb", tiny_profile(5000, padding=20_000_000))
    assert report_of(place.url)["events"] == 5000


def test_a_bad_file_is_named_beside_the_good_ones(fleetprof, place):
    place.put("s/good.xplane.pb", tiny_profile(2))
    place.put("s/empty.xplane.pb", b"")
    place.put("s/cut.xplane.pb", tiny_profile(9)[:30])
    errors = fleetprof("report", place.url, status=3).stderr
    assert "empty.xplane.pb: empty" in errors
    assert "cut.xplane.pb: cut off" in errors


def test_truly_empty_is_not_an_error(fleetprof, place):
    assert "no profiles" in fleetprof("sessions", place.url).stderr


def test_what_is_written_reads_back_and_replaces_nothing(fleetprof, report_of, place, tmp_path):
    contents = [tiny_profile(1), tiny_profile(2, padding=40_000_000)]
    for index, content in enumerate(contents):
        file = tmp_path / str(index) / SESSION / "h.xplane.pb"
        file.parent.mkdir(parents=True)
        file.write_bytes(content)
        fleetprof("collect", tmp_path / str(index), "-l", place.url)
    assert sorted(map(place.get, place.keys()), key=len) == contents
    assert report_of(place.url)["events"] == 3


def test_an_overwritten_object_is_never_served_from_an_old_copy(report_of, serve, place):
    """The writer is this process. Each version has one size, and they come within a second."""
    key = f"{SESSION}/h.xplane.pb"
    url = serve(place.url)

    def name_in_viewer(**parameters):
        get(url, "sessions", **parameters)
        timeline = Timeline(url)
        return timeline.about(timeline.pick(timeline.tracks[0]))["name"]

    for name in ("aaaa", "bbbb", "cccc"):
        place.put(key, tiny_profile(1, name=name.encode()))
        assert name_in_viewer(refresh=1) == name

    for count in (101, 102):
        content = tiny_profile(count)
        place.put(key, tiny_profile(count, padding=3000 - len(content)))
        assert report_of(place.url)["events"] == count
        within_10_seconds(lambda: get(url, "report", session="run1/s1")["events"], count)


@pytest.mark.extended
def test_a_viewer_follows_late_hosts_and_deletions(serve, place):
    url = serve(place.url)

    def hosts():
        return [session["hosts"] for session in get(url, "sessions")]

    assert hosts() == []
    place.put(f"{SESSION}/a.xplane.pb", tiny_profile(1))
    within_10_seconds(hosts, [["a"]])
    place.put(f"{SESSION}/late.xplane.pb", tiny_profile(1))
    place.delete(f"{SESSION}/a.xplane.pb")
    within_10_seconds(hosts, [["late"]])
