import json
import sys

import pytest
from scripted_google import BUCKET, SECRET, ScriptedGoogle


@pytest.fixture(autouse=True)
def programs(tmp_path_factory, monkeypatch):
    """Makes a Python script one of the only programs in PATH, so the real gcloud is never run."""
    folder = tmp_path_factory.mktemp("bin")
    monkeypatch.setenv("PATH", str(folder))

    def install(name, source):
        path = folder / name
        path.write_text(f"#!{sys.executable} -S\n{source}\n")
        path.chmod(0o755)
        return path

    return install


@pytest.fixture
def google(monkeypatch):
    with ScriptedGoogle() as server:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", server.url)
        yield server


@pytest.fixture
def run(fleetprof):
    """As `fleetprof`, and no secret may be printed."""

    def checked(*arguments, **options):
        done = fleetprof(*arguments, **options)
        assert SECRET not in done.stdout + done.stderr
        return done

    return checked


@pytest.fixture
def events(run):
    """How many events a report on the bucket finds."""
    return lambda path="": json.loads(run("report", f"gs://{BUCKET}/{path}", "--json").stdout)[
        "events"
    ]


@pytest.fixture
def failure(run, monkeypatch):
    """What a command that must fail says, without long retries."""

    def message(command="sessions", path=f"gs://{BUCKET}"):
        monkeypatch.setenv("FLEETPROF_RETRY_SECONDS", "0.2")
        return run(command, path, status=1).stderr

    return message


@pytest.fixture
def use_credentials(tmp_path, monkeypatch):
    """Writes a credential file, and names it in GOOGLE_APPLICATION_CREDENTIALS."""

    def use(content):
        path = tmp_path / "credentials.json"
        path.write_text(content if isinstance(content, str) else json.dumps(content))
        monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", str(path))
        return path

    return use


@pytest.fixture
def login(google):
    """What `gcloud auth application-default login` writes."""
    return {
        "type": "authorized_user",
        "account": "ada@example.com",
        "client_id": "client",
        "client_secret": f"{SECRET}-client",
        "refresh_token": f"1//{SECRET}+refresh",
        "token_uri": f"{google.url}/token",
    }
