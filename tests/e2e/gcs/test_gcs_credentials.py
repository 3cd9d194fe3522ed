"""Each way to a token, their order, renewal, and that no secret is printed."""

import base64
import json
import os
import shutil
import subprocess
import threading
import time
from pathlib import Path

import pytest
from built_traces import tiny_profile
from scripted_google import BUCKET, SECRET, Reply, answer, as_usual, error

OPENSSL = shutil.which("openssl")
SCOPES = "https://www.googleapis.com/auth/"
SUBJECT = f"{SECRET}.subject.token"
ROBOT = "robot@project.iam.gserviceaccount.com"


@pytest.fixture(autouse=True)
def private_bucket(google):
    google.public = False
    google.put("s/host.xplane.pb", tiny_profile(3))


@pytest.fixture
def gets_in(google, events):
    """Checks that the bucket is read with the token that was issued last."""

    def check():
        google.requests.clear()
        assert events() == 3
        assert {request.token for request in google.seen("read")} <= {google.tokens[-1]}
        assert google.seen("list")[-1].token == google.tokens[-1]

    return check


@pytest.fixture(scope="module")
def key_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("key") / "key.pem"
    subprocess.run([OPENSSL, "genrsa", "-out", path, "2048"], check=True)
    return path


@pytest.fixture
def service_account(google, key_file):
    return {
        "type": "service_account",
        "client_email": "key@project.iam.gserviceaccount.com",
        "private_key_id": "key-1",
        "private_key": key_file.read_text(),
        "token_uri": f"{google.url}/token",
    }


@pytest.fixture
def impersonation_url(google):
    return f"{google.url}/v1/projects/-/serviceAccounts/{ROBOT}:generateAccessToken"


@pytest.fixture
def external(google, tmp_path):
    (tmp_path / "subject").write_text(SUBJECT + "\n")
    return {
        "type": "external_account",
        "audience": "//iam.googleapis.com/pool",
        "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
        "token_url": f"{google.url}/token",
        "credential_source": {"file": str(tmp_path / "subject")},
    }


@pytest.fixture
def metadata_server(google, monkeypatch):
    monkeypatch.delenv("NO_GCE_CHECK")
    monkeypatch.setenv("GCE_METADATA_HOST", google.host)


@pytest.fixture
def gcloud(google, programs, tmp_path):
    """A stand-in that prints a token. Returns a function that lists its calls."""
    log = tmp_path / "gcloud.log"
    log.touch()
    programs(
        "gcloud",
        "import os, sys\n"
        "check = os.environ['CLOUDSDK_CORE_CHECK_GCE_METADATA']\n"
        f"print(*sys.argv[1:], check, file=open({str(log)!r}, 'a'))\n"
        "print('WARNING: an update is available', file=sys.stderr)\n"
        f"print({google.issue_token()!r})",
    )
    return lambda: log.read_text().splitlines()


def decode(part):
    return base64.urlsafe_b64decode(part + "==")


def test_service_account(google, use_credentials, service_account, gets_in, key_file, tmp_path):
    use_credentials(service_account)
    gets_in()
    (request,) = google.seen("token")
    assert request.form["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
    assert "=" not in request.form["assertion"]
    header, claims, signature = request.form["assertion"].split(".")

    (tmp_path / "signature").write_bytes(decode(signature))
    verify = [OPENSSL, "dgst", "-sha256", "-prverify", key_file, "-signature", "signature"]
    subprocess.run(verify, input=f"{header}.{claims}".encode(), cwd=tmp_path, check=True)
    assert json.loads(decode(header)) == {"alg": "RS256", "typ": "JWT", "kid": "key-1"}
    claims = json.loads(decode(claims))
    assert claims == {
        "iss": service_account["client_email"],
        "scope": SCOPES + "devstorage.read_write",
        "aud": "https://oauth2.googleapis.com/token",
        "iat": pytest.approx(time.time(), abs=120),
        "exp": claims["iat"] + 3600,
    }


def test_user_login(google, use_credentials, login, gets_in):
    use_credentials(login)
    gets_in()
    (request,) = google.seen("token")
    sent = {name: login[name] for name in ["client_id", "client_secret", "refresh_token"]}
    assert request.form == {"grant_type": "refresh_token"} | sent


def test_workforce_login(google, use_credentials, login, gets_in):
    use_credentials(
        login | {"type": "external_account_authorized_user", "token_url": login["token_uri"]}
    )
    gets_in()
    (request,) = google.seen("token")
    assert request.form == {"grant_type": "refresh_token", "refresh_token": login["refresh_token"]}
    basic = base64.b64encode(f"client:{login['client_secret']}".encode()).decode()
    assert request.headers["Authorization"] == f"Basic {basic}"


def test_impersonation(google, use_credentials, service_account, impersonation_url, gets_in):
    use_credentials(
        {
            "type": "impersonated_service_account",
            "service_account_impersonation_url": impersonation_url,
            "delegates": ["go-between"],
            "source_credentials": service_account,
        }
    )
    gets_in()
    source, impersonation = google.seen("token", "impersonate")
    claims = json.loads(decode(source.form["assertion"].split(".")[1]))
    assert claims["scope"] == SCOPES + "cloud-platform"
    assert impersonation.token == google.tokens[0]
    assert json.loads(impersonation.body) == {
        "delegates": ["go-between"],
        "scope": [SCOPES + "devstorage.read_write"],
        "lifetime": "3600s",
    }


def test_external_account_from_a_file(google, use_credentials, external, gets_in):
    use_credentials(external | {"workforce_pool_user_project": "billed"})
    gets_in()
    (request,) = google.seen("token")
    assert request.form == {
        "grant_type": "urn:ietf:params:oauth:grant-type:token-exchange",
        "audience": external["audience"],
        "scope": SCOPES + "devstorage.read_write",
        "requested_token_type": "urn:ietf:params:oauth:token-type:access_token",
        "subject_token": SUBJECT,
        "subject_token_type": external["subject_token_type"],
        "options": '{"userProject":"billed"}',
    }


def test_external_account_from_a_url_then_impersonating(
    google, use_credentials, external, impersonation_url, gets_in
):
    google.always("subject", answer(Reply(body={"value": SUBJECT})))
    external["credential_source"] = {
        "url": f"{google.url}/subject",
        "headers": {"Authorization": f"Bearer {SECRET}"},
        "format": {"type": "json", "subject_token_field_name": "value"},
    }
    external["service_account_impersonation_url"] = impersonation_url
    use_credentials(external | {"service_account_impersonation": {"token_lifetime_seconds": 600}})
    gets_in()
    subject, exchange, impersonation = google.seen("subject", "token", "impersonate")
    assert subject.token == SECRET
    assert exchange.form["subject_token"] == SUBJECT
    assert exchange.form["scope"] == SCOPES + "cloud-platform"
    assert json.loads(impersonation.body)["lifetime"] == "600s"


@pytest.fixture
def use_executable(use_credentials, external, programs, monkeypatch):
    def use(source, **options):
        monkeypatch.setenv("GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES", "1")
        path = programs("issuer", f"import json, os, sys, time\n{source}")
        executable = {"command": f"{path} --flag $HOME"} | options
        use_credentials(external | {"credential_source": {"executable": executable}})

    return use


def output(**members):
    return json.dumps({"version": 1, "success": True, "id_token": SUBJECT} | members)


def test_external_account_from_an_executable(google, use_executable, gets_in, failure, monkeypatch):
    use_executable(
        "assert sys.argv[1:] == ['--flag', '$HOME']\n"
        "assert os.environ['GOOGLE_EXTERNAL_ACCOUNT_AUDIENCE'] == '//iam.googleapis.com/pool'\n"
        f"print({output()!r})"
    )
    gets_in()
    assert google.seen("token")[0].form["subject_token"] == SUBJECT

    monkeypatch.delenv("GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES")
    assert "Set GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES=1" in failure()


@pytest.mark.parametrize(("seconds_left", "used"), [(600, "kept"), (-1, SUBJECT)])
def test_an_output_file_serves_until_it_expires(
    google, use_executable, gets_in, tmp_path, seconds_left, used
):
    kept = tmp_path / "kept.json"
    saml = {"token_type": "urn:ietf:params:oauth:token-type:saml2", "saml_response": "kept"}
    kept.write_text(output(**saml, expiration_time=int(time.time()) + seconds_left))
    use_executable(f"print({output()!r})", output_file=str(kept))
    gets_in()
    assert google.seen("token")[0].form["subject_token"] == used


@pytest.mark.parametrize(
    ("source", "timeout_ms", "expected"),
    [
        (f"print({output(success=False, message='Log in')!r}); sys.exit(1)", 30_000, "Log in"),
        (f"print({output()!r}); sys.exit('{SECRET}')", 30_000, "exited with status 1"),
        (f"print('{SECRET}')", 30_000, "not a JSON object"),
        ("time.sleep(600)", 200, "did not finish within"),
        ("while True: print('x' * 60_000)", 30_000, "printed more than"),
    ],
)
def test_an_executable_that_fails(use_executable, failure, source, timeout_ms, expected):
    use_executable(source, timeout_millis=timeout_ms)
    assert expected in failure()


def test_an_aws_source_is_refused(google, use_credentials, external, failure):
    source = {"environment_id": "aws1", "url": f"{google.url}/subject"}
    use_credentials(external | {"credential_source": source})
    assert 'an AWS "credential_source" is not supported' in failure()
    assert not google.requests


@pytest.mark.parametrize("variable", ["GCE_METADATA_HOST", "GCE_METADATA_ROOT"])
def test_metadata_server(google, gets_in, failure, monkeypatch, variable):
    monkeypatch.setenv(variable, google.host)
    assert "no credentials" in failure()
    assert not google.seen("metadata"), "NO_GCE_CHECK is set"

    monkeypatch.delenv("NO_GCE_CHECK")
    gets_in()
    google.always("list", answer(error(403)))
    assert "machine@example.com (from the metadata server)" in failure()


def test_a_machine_with_no_service_account_falls_back_on_gcloud(
    google, metadata_server, gcloud, gets_in
):
    google.always("metadata", answer(Reply(404)))
    gets_in()
    assert gcloud() == ["auth print-access-token false"]


def test_gcloud_is_not_run_for_an_emulator_that_asks_for_nothing(google, gcloud, events):
    google.public = True
    assert events() == 3
    assert gcloud() == []


def test_no_credentials_says_what_was_tried(programs, failure):
    assert "gcloud is not installed" in failure()
    programs("gcloud", f"import sys; print('{SECRET}'); sys.exit('{SECRET}')")
    assert "`gcloud auth print-access-token` gives no token" in failure()


def test_the_first_source_that_exists_wins(
    google, use_credentials, login, metadata_server, gcloud, gets_in, monkeypatch, tmp_path
):
    def write_login(folder, client):
        folder.mkdir(parents=True)
        content = json.dumps(login | {"client_id": client})
        (folder / "application_default_credentials.json").write_text(content)

    def source():
        gets_in()
        (request,) = google.seen("token", "metadata")
        return request.form.get("client_id", "metadata")

    assert source() == "metadata"
    write_login(Path(os.environ["HOME"], ".config", "gcloud"), "home")
    assert source() == "home"
    write_login(tmp_path / "configuration", "configured")
    monkeypatch.setenv("CLOUDSDK_CONFIG", str(tmp_path / "configuration"))
    assert source() == "configured"
    use_credentials(login | {"client_id": "named"})
    assert source() == "named"
    assert gcloud() == []


def test_quota_project(google, use_credentials, login, gets_in, monkeypatch):
    def billed():
        gets_in()
        return google.seen("list")[0].headers["x-goog-user-project"]

    use_credentials(login)
    assert billed() is None
    use_credentials(login | {"quota_project_id": "of-the-file"})
    assert billed() == "of-the-file"
    monkeypatch.setenv("GOOGLE_CLOUD_QUOTA_PROJECT", "of-the-variable")
    assert billed() == "of-the-variable"


def slowly(request, usual):
    time.sleep(1.1)
    return usual()


@pytest.mark.parametrize(("lifetime", "tokens"), [(226, 2), (300, 1)])
def test_renewal_225_seconds_before_expiry(
    google, use_credentials, login, events, lifetime, tokens
):
    use_credentials(login)
    google.token_lifetime = lifetime
    google.script("list", slowly)
    assert events() == 3
    assert len(google.tokens) == tokens
    assert google.seen("read")[0].token == google.tokens[-1]


def test_a_token_that_still_works_outlasts_a_failed_renewal(
    google, use_credentials, login, gets_in
):
    use_credentials(login)
    google.token_lifetime = 226
    google.script("token", as_usual, answer(error(400)))
    google.script("list", slowly)
    gets_in()
    assert len(google.seen("token")) == 2


def test_threads_share_the_renewal_of_an_expired_token(google, use_credentials, login, events):
    use_credentials(login)
    google.put("s/host.xplane.pb", tiny_profile(3, 33 << 20))
    other_ranges = threading.Barrier(4, action=google.tokens.clear, timeout=60)

    def expire(request, usual):
        other_ranges.wait()
        return usual()

    google.script("read", as_usual, *[expire] * 4)
    assert events() == 3
    assert len(google.seen("token")) == 2
    assert len(google.seen("read")) == 1 + 4 + 4


def test_a_401_gets_one_new_token(google, use_credentials, login, failure):
    use_credentials(login)
    google.always("list", lambda request, usual: error(401, f"Bad token {request.token}"))
    assert "rejects even a new token of ada@example.com" in failure()
    assert [request.token for request in google.seen("list")] == google.tokens
    assert len(google.tokens) == 2


def test_a_token_server_that_is_busy_or_down(google, use_credentials, login, gets_in, failure):
    use_credentials(login)
    google.script("token", answer(error(429)), answer(error(503)))
    gets_in()
    google.always("token", answer(error(503)))
    assert "unreachable: cannot get a token" in failure()


@pytest.mark.parametrize("flow", ["login", "service_account", "external"])
def test_a_refusal_that_repeats_the_request(google, use_credentials, failure, request, flow):
    def repeat(request, usual):
        description = f"{request.body.decode()} {' '.join(request.form.values())}"
        return Reply(400, {"error": "invalid_grant", "error_description": description})

    use_credentials(request.getfixturevalue(flow))
    google.always("token", repeat)
    message = failure()
    assert "no credentials that work" in message
    assert "HTTP 400, invalid_grant" in message
    assert "eyJ" not in message, "the start of an assertion"
    assert len(google.requests) == 1


@pytest.mark.parametrize(
    "body",
    [
        f'{{"access_token": "{SECRET}'.encode(),
        [SECRET],
        {"access_token": 7},
        {"access_token": f"{SECRET}\r\nHeader: value"},
    ],
)
def test_a_malformed_token_reply(google, use_credentials, login, failure, body):
    use_credentials(login)
    google.always("token", answer(Reply(body=body)))
    assert "holds no token" in failure()


KEY = {"type": "service_account", "client_email": ROBOT, "token_uri": "http://127.0.0.1:9"}


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("", "not a JSON object"),
        (f'{{"private_key": "{SECRET}', "not a JSON object"),
        ({"private_key": SECRET}, '"type" is missing'),
        ({"type": "api_key"}, '"api_key", is not supported'),
        (KEY | {"private_key": [SECRET]}, '"private_key" is missing'),
        (KEY | {"private_key": SECRET}, "not an RSA key"),
        (KEY | {"private_key": f"ENCRYPTED {SECRET}"}, "is encrypted"),
        (KEY | {"universe_domain": "example.com"}, "universe_domain"),
    ],
)
def test_a_broken_file_is_an_error_even_for_a_public_bucket(
    google, use_credentials, metadata_server, failure, content, expected
):
    google.public = True
    path = use_credentials(content)
    message = failure()
    assert f"{path} (named by GOOGLE_APPLICATION_CREDENTIALS)" in message
    assert expected in message
    assert not google.requests


def test_a_variable_that_names_no_file(login, failure, monkeypatch, tmp_path):
    content = json.dumps(login)
    for value, expected in [
        (tmp_path / "absent", "No such file"),
        (tmp_path, "Is a directory"),
        (content, "not the file's content"),
        (base64.b64encode(content.encode()).decode(), "not the file's content"),
    ]:
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(value))
        assert expected in failure()


def test_doctor_names_the_identity(use_credentials, login, impersonation_url, run):
    path = use_credentials(
        {
            "type": "impersonated_service_account",
            "service_account_impersonation_url": impersonation_url,
            "source_credentials": login,
        }
    )
    identity = f"{ROBOT}, impersonated by ada@example.com (from {path}"
    assert identity in " ".join(run("doctor", f"gs://{BUCKET}").stdout.split())


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_and_named_with_a_tilde(login, gets_in, monkeypatch, encoding):
    text = json.dumps(login, indent=2).replace("\n", "\r\n")
    (Path.home() / "key.json").write_bytes(text.encode(encoding))
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "~/key.json")
    gets_in()
