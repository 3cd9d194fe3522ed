"""The guards of `fleetprof serve`. Every address is that of a test's own loopback server."""

import gzip
import http.client
import json
import re
import select
import socket
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from api_client import Timeline, get, post, send, watch_capture
from background import in_background
from built_traces import tiny_profile, write_steps

from tools.bench.serving import crowded
from tools.jobs import running_job
from tools.paths import ROOT
from tools.relay import Relay

TOKEN = "correct+horse/battery="
BEARER = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def logs(tmp_path):
    write_steps(tmp_path / "logs" / "run" / "worker0.xplane.pb", count=200)
    return tmp_path / "logs"


@pytest.fixture
def listener():
    """A port that takes connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield server


def address_of(listener):
    return f"127.0.0.1:{listener.getsockname()[1]}"


def was_contacted(listener, seconds=0):
    return bool(select.select([listener], [], [], seconds)[0])


@contextmanager
def viewer_process(*arguments):
    with in_background("serve", "--port", "0", *arguments) as process:
        yield process, process.stdout.readline().strip()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--host", "0.0.0.0"], "--proxy-auth"),
        (["--bind", "::"], "--token-file"),
        (["--host", "0.0.0.0", "--token", ""], "16 or more"),
        (["--token-file", "/dev/null"], "16 or more"),
        (["--token-file", "absent"], "No such file"),
        (["--host", "worker0"], "not an IP address"),
        (["--allow-capture", "10.0.0.0/33"], "--allow-capture"),
    ],
)
def test_unsafe_or_malformed_flags_start_nothing(fleetprof, logs, flags, message):
    assert message in fleetprof("serve", logs, *flags, status=2, timeout=20).stderr


@pytest.mark.parametrize("source", ["flag", "file", "environment"])
def test_a_token_guards_every_route_and_is_never_printed(logs, source, tmp_path, monkeypatch):
    (tmp_path / "token").write_text(TOKEN + "\n")
    flags = {"flag": ["--token", TOKEN], "file": ["--token-file", tmp_path / "token"]}
    if source == "environment":
        monkeypatch.setenv("FLEETPROF_TOKEN", TOKEN)
    with viewer_process(logs, "--host", "0.0.0.0", *flags.get(source, [])) as (process, url):
        for route in get(url, "about", headers=BEARER)["routes"]:
            assert send(url, route["method"], route["path"]).status == 401
        get(url, "sessions", status=401, headers={"Authorization": f"Bearer {TOKEN}x"})
        get(url, "sessions", status=401, token=TOKEN)
        assert send(url, "GET", "/?token=wrong").status == 401

        link = send(url, "GET", f"/?token={TOKEN}", headers={"X-Forwarded-Proto": "https"})
        cookie, *attributes = link.headers["Set-Cookie"].split("; ")
        assert {"HttpOnly", "Secure", "SameSite=Lax"} <= set(attributes)
        assert get(url, "sessions", headers={"Cookie": f"a=b; {cookie}", "Host": "any.example"})
        process.terminate()
        assert "horse" not in url + "".join(process.communicate()) + str(link.headers)


def test_loopback_is_trusted_only_by_its_own_address_and_name(serve, logs):
    url = serve(logs, "--host", "0.0.0.0", "--token", TOKEN, "--trust-loopback")
    get(url, "sessions", headers={"Host": "localhost:7006"})
    get(url, "sessions", status=401, headers={"Host": "rebound.example"})
    # Where a service mesh's sidecar relays the network's requests from.
    relayed = http.client.HTTPConnection(urlsplit(url).netloc, source_address=("127.0.0.6", 0))
    with closing(relayed):
        relayed.request("GET", "/api/sessions")
        assert relayed.getresponse().status == 401


def test_a_proxys_name_is_refused_unless_it_is_given(serve, logs):
    url = serve(logs, "--public-host", "prof.example")
    get(url, "sessions", headers={"Host": "prof.example:8443"})
    get(url, "sessions", status=403, headers={"Host": "other.example"})


def test_probes_need_no_token_and_tell_no_path(serve, tmp_path):
    logs = tmp_path / "private"
    logs.mkdir()
    url = serve(logs, "--token", TOKEN)
    for path in ("/healthz", "/readyz"):
        assert send(url, "GET", path, headers={"Host": "pod"}).status == 200
    logs.rmdir()
    get(url, "sessions", status=503, headers=BEARER, refresh=1)
    unready = send(url, "GET", "/readyz")
    assert (unready.status, b"private" in unready.body) == (503, False)
    assert send(url, "GET", "/healthz").status == 200


def test_nothing_outside_the_log_directory_is_read(serve, logs, tmp_path):
    outside = tmp_path / "logs-of-others" / "secret.xplane.pb"
    write_steps(outside)
    (logs / "folder").symlink_to(outside.parent)
    (logs / "run" / "file.xplane.pb").symlink_to(outside)
    (logs / "run" / "alias.xplane.pb").symlink_to("worker0.xplane.pb")
    (tmp_path / "entrance").symlink_to(logs)

    url = serve(tmp_path / "entrance")
    (session,) = get(url, "sessions")
    assert session["hosts"] == ["alias", "worker0"]
    problems = session["problems"] + get(url, "status")["problems"]
    assert {Path(each["file"]).name for each in problems} == {"folder", "file.xplane.pb"}
    assert all("--follow-links" in each["message"] for each in problems)
    for name in ("folder", "../logs-of-others", str(outside), str(outside.parent)):
        get(url, "report", session=name, status=404)
    for path in ("/run/worker0.xplane.pb", "/../logs-of-others/secret.xplane.pb"):
        assert send(url, "GET", path).status == 404

    following = get(serve(logs, "--follow-links"), "sessions")
    assert {"secret", "file"} < {host for each in following for host in each["hosts"]}


def test_a_file_that_becomes_a_link_after_it_was_listed_is_not_read(serve, logs, tmp_path):
    write_steps(tmp_path / "secret.xplane.pb")
    url = serve(logs)
    (session,) = get(url, "sessions")
    (logs / "run" / "worker0.xplane.pb").unlink()
    (logs / "run" / "worker0.xplane.pb").symlink_to(tmp_path / "secret.xplane.pb")
    # With a version, a request shares the last listing.
    reply = send(url, "GET", f"/api/report?session=run&version={session['version']}")
    assert not json.loads(reply.body).get("events")


def test_a_capture_writes_only_inside_the_log_directory(serve, logs, listener, tmp_path):
    url = serve(logs)
    post(url, "capture", {"hosts": address_of(listener), "session_id": "../up"}, status=400)
    (tmp_path / "outside").mkdir()
    (logs / "plugins").symlink_to(tmp_path / "outside")
    capture = watch_capture(url, post(url, "capture", {"hosts": address_of(listener)}))
    assert "leads out of the log directory" in capture["failure"]
    assert not list((tmp_path / "outside").iterdir())
    assert not was_contacted(listener)


@pytest.mark.parametrize(
    "flags", [["--proxy-auth"], ["--public-host", "prof.example"], ["--allow-capture", "::1"]]
)
def test_a_server_that_the_list_leaves_out_is_not_contacted(serve, logs, listener, flags):
    url = serve(logs, *flags)
    refusal = post(url, "capture", {"hosts": address_of(listener)}, status=403)
    assert "--allow-capture" in refusal["error"]["message"]
    assert not was_contacted(listener, 0.2)


def test_only_a_same_origin_post_of_json_captures(serve, logs, listener):
    url = serve(logs, "--proxy-auth", "--allow-capture", "private,loopback")
    request = {"hosts": address_of(listener)}
    post(url, "capture", request, status=403, headers={"Origin": "http://other.example"})
    post(url, "capture", request, status=403, headers={"Sec-Fetch-Site": "cross-site"})
    post(url, "capture", request, status=400, headers={"Content-Type": "text/plain"})
    get(url, "capture", status=400, **request)
    assert not was_contacted(listener, 0.2)

    capture = post(url, "capture", request, headers={"Origin": url.rstrip("/")})
    assert was_contacted(listener, 10)
    post(url, f"capture/stop?id={capture['id']}", {})
    assert [host["status"] for host in watch_capture(url, capture)["hosts"]] == ["cancelled"]


def test_a_capture_ignores_proxy_settings(serve, logs, listener, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        for name in ("grpc_proxy", "https_proxy", "http_proxy"):
            monkeypatch.setenv(name, f"http://{address_of(proxy)}")
        for name in ("no_proxy", "no_grpc_proxy"):
            monkeypatch.delenv(name, raising=False)
        post(serve(logs), "capture", {"hosts": address_of(listener)})
        assert was_contacted(listener, 10)
        assert not was_contacted(proxy)


def test_hidden_capture_has_no_routes(serve, logs, listener):
    url = serve(logs, "--hide-capture")
    assert get(url, "about")["capture"] is None
    post(url, "capture", {"hosts": address_of(listener)}, status=404)


@pytest.mark.jax
def test_sigterm_stores_a_running_capture(logs):
    with (
        running_job("jax_train", [0.02, 0.02]) as (worker, _),
        viewer_process(logs) as (process, url),
    ):
        hosts = f"localhost:{worker.profiler_port}"
        capture = post(url, "capture", {"hosts": hosts, "duration_ms": 60_000, "session_id": "s"})
        watch_capture(url, capture, until=lambda now: (now["share"] or 0) > 0.01)
        process.terminate()
        assert process.wait(40) == 0
    (stored,) = (logs / "plugins" / "profile" / "s").iterdir()
    assert (stored.name, stored.stat().st_size > 0) == ("localhost.xplane.pb", True)


@pytest.mark.extended
def test_slow_requests_hold_up_neither_quick_ones_nor_sigterm(gcs, monkeypatch):
    gcs.put("run/late.xplane.pb", tiny_profile(1))
    with Relay(gcs.endpoint) as relay, relay.stalling("late.xplane.pb"), ExitStack() as stack:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", relay.url)
        process, url = stack.enter_context(viewer_process(gcs.url))
        address = ("127.0.0.1", urlsplit(url).port)
        connections = [stack.enter_context(socket.create_connection(address)) for _ in range(600)]
        slow = connections[:100]
        for connection in slow:
            connection.sendall(b"GET /api/report?session=run HTTP/1.1\r\nHost: localhost\r\n\r\n")
        while not (loads := get(url, "progress")):
            assert not select.select(slow, [], [], 0.05)[0]
        assert [(load["session"], load["files"], load["files_done"]) for load in loads] == [
            ("run", 1, 0)
        ]
        assert len(get(url, "sessions")) == 1
        assert not select.select(slow, [], [], 0)[0]
        process.terminate()
        assert process.wait(20) == 0


def test_requests_are_answered_beside_idle_connections_and_an_endless_query(serve, logs):
    url = serve(logs)
    # More rounds than queries may run at once: each must end when its client hangs up.
    for _ in range(6):
        with crowded(urlsplit(url).port, "run"):
            assert get(url, "report", session="run")["steps"]["count"] == 200
            assert Timeline(url).get("slices", width=10, rows="0:0")["rows"]


def test_large_replies_and_files_are_compressed_and_all_are_guarded(serve, logs):
    url = serve(logs)
    for path in ("/app.js", "/api/table?session=run&name=steps"):
        plain = send(url, "GET", path)
        packed = send(url, "GET", path, headers={"Accept-Encoding": "gzip"})
        assert gzip.decompress(packed.body) == plain.body
        assert len(packed.body) < len(plain.body) / 2
    tag = send(url, "GET", "/app.js").headers["ETag"]
    assert send(url, "GET", "/app.js", headers={"If-None-Match": tag}).status == 304
    for path in ("/", "/api/sessions", "/absent"):
        headers = send(url, "HEAD", path).headers
        assert headers["X-Content-Type-Options"] == "nosniff"
        assert "default-src 'self'" in headers["Content-Security-Policy"]


def test_oversized_requests_are_refused_with_a_reason(serve, logs):
    url = serve(logs)
    post(url, "capture", {"hosts": " " * 2_000_000}, status=413)
    get(url, "report", status=431, session="x" * 100_000)
    assert send(url, "DELETE", "/api/sessions").headers["Allow"] == "GET"


def test_the_reference_has_every_route_and_no_other(serve, logs):
    pages = list((ROOT / "docs" / "api").glob("*.md"))
    top = (ROOT / "docs" / "http-api.md").read_text()
    assert [page.name for page in pages if f"(api/{page.name})" not in top] == []
    text = top + "".join(page.read_text() for page in pages)
    documented = set(re.findall(r"`(?:GET |POST )?(/api/[\w/.-]*\w)[`?]", text))
    assert documented == {route["path"] for route in get(serve(logs), "about")["routes"]}
