"""The routes of `fleetprof serve`, as a script would use them."""

import json
import shutil
import socket
from urllib.parse import urlsplit

import pytest
from api_client import Timeline, get


def test_replies_equal_the_commands_output(fleetprof, demo):
    sessions = get(demo.url, "sessions")
    assert sessions == json.loads(fleetprof("sessions", demo.log_directory, "--json").stdout)
    report = get(demo.url, "report", session=sessions[0]["name"])
    assert report == json.loads(fleetprof("report", demo.log_directory, "--json").stdout)


def test_a_narrow_picture_still_counts_every_event(serve, shared_profiles):
    timeline = Timeline(serve(shared_profiles / "tpu-inference"))
    counted = 0
    for track in timeline.tracks:
        rows = ",".join(f"{track['id']}:{lane}" for lane in range(track["lanes"]))
        for row in timeline.get("slices", width=20, rows=rows)["rows"]:
            assert len(row["slices"]) <= 4 * 20
            counted += sum(row["slices"][3::4])
    assert counted == 26_723


def test_an_event_has_its_arguments(demo):
    event = Timeline(demo.url).get("event", track=0, lane=0)
    assert (event["name"], event["kind"]) == ("train", "step")
    assert "step_num" in [argument["name"] for argument in event["arguments"]]
    assert 0 <= event["self_ns"] < event["duration_ns"]


def test_new_replaced_and_deleted_files_show_without_a_restart(serve, demo, tmp_path):
    url = serve(tmp_path)
    assert get(url, "sessions") == []
    first, second, _ = sorted(demo.log_directory.rglob("*.xplane.pb"))
    folder = tmp_path / "a&b=c +%"
    folder.mkdir()
    shutil.copy(first, folder / "h.xplane.pb")
    before = get(url, "report", session=folder.name)
    timeline = Timeline(url)

    shutil.copy(second, folder / "h.xplane.pb")
    assert get(url, "report", session=folder.name)["hosts"] != before["hosts"]
    timeline.get("slices", width=10, rows="0:0", status=409)

    shutil.rmtree(folder)
    get(url, "report", session=folder.name, status=404)
    tmp_path.rmdir()
    assert "No such file" in get(url, "sessions", status=503)["error"]["message"]


@pytest.mark.parametrize(
    ("parameters", "status"),
    [
        ({"width": 0, "rows": "0:0"}, 400),
        ({"width": 8192, "rows": ",".join(["0:0"] * 9)}, 400),
        ({"width": 10, "rows": "0"}, 400),
        ({"width": 10, "rows": "0:0", "start": "nan"}, 400),
        ({"width": 10, "rows": "0:0", "end": 0}, 400),
        ({"width": 10, "rows": "0:999"}, 404),
        ({"width": 10, "rows": "0:0", "session": "../.."}, 404),
    ],
)
def test_bad_parameters_are_refused_with_a_reason(demo, parameters, status):
    assert Timeline(demo.url).get("slices", status=status, **parameters)["error"]["message"]


def test_it_answers_only_on_loopback_and_by_that_name(demo):
    assert urlsplit(demo.url).hostname == "127.0.0.1"
    get(demo.url, "sessions", headers={"Host": "localhost:9999"})
    get(demo.url, "sessions", status=403, headers={"Host": "attacker.example"})


def test_idle_and_garbled_connections_hold_no_one_up(demo):
    address = ("127.0.0.1", urlsplit(demo.url).port)
    idle = [socket.create_connection(address) for _ in range(100)]
    idle[0].sendall(b"\x00\xff not http\r\n\r\n")
    assert idle[0].recv(12) == b"HTTP/1.1 400"
    assert len(get(demo.url, "sessions")) == 1
    for connection in idle:
        connection.close()


def test_a_taken_port_is_named(fleetprof, demo):
    port = urlsplit(demo.url).port
    assert "in use" in fleetprof("serve", demo.log_directory, "--port", port, status=1).stderr
