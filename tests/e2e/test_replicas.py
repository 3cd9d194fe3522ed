"""Two viewers that share nothing but a bucket."""

import json
import socket

import pytest
from api_client import get, post, watch_capture


@pytest.fixture
def viewers(bucket, serve, monkeypatch, tmp_path):
    urls = []
    for name in ("first", "second"):
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / name))
        urls.append(serve(bucket.url))
    return urls


@pytest.mark.extended
def test_another_viewer_follows_and_stops_a_capture(viewers, jax):
    first, second = viewers
    started = post(first, "capture", {"hosts": jax[0].address, "duration_ms": 60_000})
    seen = get(second, "capture", id=started["id"])
    seen = watch_capture(second, seen, until=lambda now: (now["share"] or 0) > 0.01)
    assert [host["status"] for host in seen["hosts"]] == ["capturing"]
    assert get(second, "capture/running") == {"ids": [seen["id"]]}

    assert post(second, f"capture/stop?id={seen['id']}", {})["stopped"]
    seen = watch_capture(second, seen)
    assert (seen["stopped"], seen["hosts"][0]["status"]) == (True, "stored")
    assert get(second, "capture/running") == {"ids": []}
    assert seen == get(first, "capture", id=seen["id"])
    assert get(second, "report", session=seen["session"])["events"] > 0
    assert [session["name"] for session in get(second, "sessions")] == [seen["session"]]


def test_a_silent_viewers_capture_ends_and_a_later_format_is_not_misread(viewers, bucket):
    first, second = viewers
    with socket.create_server(("127.0.0.1", 0)) as silent:
        request = {"hosts": f"127.0.0.1:{silent.getsockname()[1]}", "delay_ms": 600_000}
        started = post(first, "capture", request)
        stored = json.loads(bucket.get(f".fleetprof/captures/{started['id']}/state.json"))

    def plant(name, **changes):
        bucket.put(f".fleetprof/captures/{name}/state.json", json.dumps(stored | changes).encode())

    plant("0a", written_unix_ms=stored["written_unix_ms"] - 200_000)
    lost = get(second, "capture", id="0a")
    assert (lost["done"], lost["hosts"][0]["status"]) == (True, "lost")
    plant("0b", format=2)
    get(second, "capture", id="0b", status=503)
    get(second, "capture", id="0c", status=404)
    get(second, "capture", id="../captures/0a", status=404)
