"""The routes of `fleetprof serve`, as a script would use them."""

import json
import shutil
import socket
from urllib.parse import urlsplit

from api_client import Timeline, get


def test_replies_equal_the_commands_output(fleetprof, report_of, demo):
    sessions = get(demo.url, "sessions")
    assert sessions == json.loads(fleetprof("sessions", demo.log_directory, "--json").stdout)
    report = get(demo.url, "report", session=sessions[0]["name"])
    assert report == report_of(demo.log_directory)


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
