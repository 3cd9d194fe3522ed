"""`serve --embed`: the viewer for a frame in another program's page."""

import subprocess
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

import pytest
from api_client import send
from built_traces import write_steps
from viewers import running_viewer

from tools.paths import FLEETPROF


@contextmanager
def embedded(logs):
    command = [FLEETPROF, "serve", logs, "--embed", "--port=0"]
    with running_viewer(command, stdin=subprocess.PIPE) as (url, _):
        yield url, urlsplit(url).path


def test_only_the_secret_path_answers_and_then_under_any_name(tmp_path, monkeypatch):
    monkeypatch.setenv("FLEETPROF_TOKEN", "a-token-for-other-viewers")
    write_steps(tmp_path / "run/host.xplane.pb")
    with embedded(tmp_path) as (url, secret), embedded(tmp_path) as (_, other):
        assert len(secret) == 34
        for path in (
            "/",
            "/api/sessions",
            "/healthz",
            other,
            secret[:-2] + "/",
            secret[:-1] + "x/",
        ):
            assert send(url, "GET", path).status == 403
        proxied = {"Host": "hub.example.com", "Origin": "https://other.example.com"}
        assert b'"run"' in send(url, "GET", secret + "api/sessions", headers=proxied).body
        exported = send(url, "GET", secret + "api/export?session=run&format=json")
        assert (exported.status, len(exported.body) > 100) == (200, True)
        assert (
            send(url, "GET", secret + "api/sessions").headers["Access-Control-Allow-Origin"] is None
        )


def test_only_the_origins_in_the_frames_address_may_frame_it(tmp_path):
    with embedded(tmp_path) as (url, secret):

        def page(ancestors):
            return send(url, "GET", f"{secret}?{urlencode({'ancestors': ancestors})}")

        for origins in ("", "http://localhost:8888", "vscode-webview://a1 https://[::1]:4"):
            policy = page(origins).headers["Content-Security-Policy"]
            assert policy.endswith(f"; frame-ancestors 'self' {origins}".strip())
        for wide in ("*", "https:", "https://*.a.com", "http://a;script-src", "http://a\r\nX:y"):
            assert page(wide).status == 400


def test_a_viewer_that_is_not_embedded_takes_no_ancestors(serve, tmp_path):
    reply = send(serve(tmp_path), "GET", "/?ancestors=http://localhost:8888")
    assert reply.headers["Content-Security-Policy"].endswith("frame-ancestors 'self'")


def test_it_ends_with_its_input(fleetprof, tmp_path):
    assert fleetprof("serve", tmp_path, "--embed", "--port=0", input="").stdout.startswith("http")


@pytest.mark.parametrize(
    "flag", ["--host=0.0.0.0", "--trust-loopback", "--proxy-auth", "--token=0123456789abcdef"]
)
def test_it_cannot_be_shared(fleetprof, tmp_path, flag):
    assert (
        "--embed lets in only you" in fleetprof("serve", tmp_path, "--embed", flag, status=2).stderr
    )
