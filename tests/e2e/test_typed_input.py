"""Durations, paths and small files as people type and save them, for every flag that takes one."""

import json
import os
import pwd
import re
import subprocess
from pathlib import Path

import pytest
from api_client import get
from built_traces import write_fleet

from tools.paths import FLEETPROF

REFUSED = "127.0.0.1:9"
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Has a session in `logs`. Commands run in another folder, which must stay empty."""
    write_fleet(Path.home() / "logs", hosts=2, steps=30)
    for file in (Path.home() / "logs").iterdir():
        os.utime(file, (1e9, 1e9))
    monkeypatch.chdir(tmp_path)
    yield Path.home()
    assert list(tmp_path.iterdir()) == []


def test_every_time_takes_a_unit_or_milliseconds(fleetprof):
    commands = re.findall(r"^  ([a-z]+)  ", fleetprof("--help").stdout, re.MULTILINE)
    flags = [
        (command, flag)
        for command in commands
        for flag in re.findall(r"(--[a-z-]+) TIME", fleetprof(command, "--help").stdout)
    ]
    assert len(flags) >= 15
    for command, flag in flags:
        # Values are converted before the help is printed.
        for typed in ("2s", "2000", "2 S", "1.5min"):
            fleetprof(command, f"{flag}={typed}", "--help")
        assert f"{flag}: '2x' is not a" in fleetprof(command, flag, "2x", "-h", status=2).stderr


def test_both_forms_of_a_time_mean_the_same(fleetprof, serve, home):
    for typed in ("2s", "2000"):
        schema = get(serve("~/logs", f"--query-time-limit={typed}"), "query/schema")
        assert schema["time_limit_ms"] == 2000
    part, *others = (
        fleetprof("export", "~/logs", "--end", t).stdout for t in ("0.1S", "100", "1m")
    )
    assert others[0] == part != others[1]


COMMANDS = [
    "sessions {}",
    "report {}",
    "report {} {} --table=hosts",
    "diff {} {}",
    "query {} SELECT(count(*))FROM(events)",
    "export {}",
    "index {} --force",
    "doctor {}",
    "collect {} -l ~/copy --json",
    "collect ~/bin --log-directory={}",
    "capture --log-directory={} --session-id=s --json -n " + REFUSED,
]


@pytest.mark.parametrize("command", COMMANDS)
def test_every_spelling_of_a_folder(fleetprof, home, command):
    def run(path):
        status = 1 if command.startswith("capture") else 0
        return fleetprof(*(word.format(path, path) for word in command.split()), status=status)

    run(home / "logs")
    expected = run(home / "logs").stdout
    for path in ("~/logs", "~/logs//", f"{home}//logs/./", f"FILE://localhost{home}/logs/"):
        assert run(path).stdout == expected


@pytest.mark.parametrize("command", [c for c in COMMANDS if not c.startswith("collect {}")])
def test_every_spelling_of_a_bucket(fleetprof, home, gcs, command):
    for file in (home / "logs").iterdir():
        gcs.put(f"logs/{file.name}", file.read_bytes())

    def run(path, status=None):
        status = status or (1 if command.startswith("capture") else 0)
        return fleetprof(*(word.format(path, path) for word in command.split()), status=status)

    assert run(f"GS://{gcs.name}/logs/").stdout == run(f"{gcs.url}/logs").stdout
    assert f"a bucket is {gcs.url}/logs" in run(f"gs:/{gcs.name}/logs", status=2).stderr


def test_viewers_are_found_under_any_spelling(fleetprof, home):
    made = json.loads(fleetprof("create", "--log-directory=~/logs/", "--port=0", "--json").stdout)
    try:
        assert made["log_directory"] == str(home / "logs")
        # The status is that of a machine whose gcloud is not logged in.
        listed = fleetprof("list", f"--log-directory=File://{home}/logs//", status=3)
        assert made["name"] in listed.stdout
        assert fleetprof("connect", "--log-directory=~/logs").stdout == f"{made['url']}\n"
    finally:
        assert made["name"] in fleetprof("delete", "-q", "--log-directory=~/logs/").stdout


def test_another_users_home(fleetprof):
    user = pwd.getpwuid(os.getuid())
    absent = "fleetprof-absent"
    errors = fleetprof("sessions", f"~{user.pw_name}/{absent}", status=1).stderr
    assert f"{Path(user.pw_dir, absent)}: No such file" in errors


def test_an_output_file(fleetprof, home):
    fleetprof("export", "~/logs", "--output=~/out.json")
    assert json.loads((home / "out.json").read_text())["traceEvents"]
    assert "names a folder" in fleetprof("export", "~/logs", "-o", "~/out/", status=2).stderr
    assert not (home / "out").exists()


def test_folders_in_variables(fleetprof, home, monkeypatch):
    """A Dockerfile or a manifest leaves `~` as it is."""
    monkeypatch.setenv("XDG_CACHE_HOME", "~/elsewhere/")
    fleetprof("report", "~/logs", "--memory-limit=1M")
    assert list(home.glob("elsewhere/fleetprof/*/*"))


@pytest.mark.parametrize("command", [["capture", "-l", "~/logs"], ["doctor", "~/logs"]])
def test_a_hosts_file(fleetprof, home, command):
    lines = ["# Ada's job", "", "127.0.0.1:9 slots=8", "  127.0.0.1  # again", "[::1]:9", ""]
    (home / "hosts").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    status = 1 if command[0] == "capture" else 3
    done = fleetprof(*command, "--hosts-file=~/hosts", "-p9", status=status)
    assert done.stdout.count("FAILED") == 2
    done = fleetprof(*command, "--hosts-file=gs://bucket/hosts", status=2)
    assert "gs://bucket/hosts: it must be a file on this machine" in done.stderr


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_token_file(serve, home, encoding):
    token = "0123456789abcdef0123456789abcdef"
    (home / "token").write_bytes(f"{token}\r\n".encode(encoding))
    url = serve("~/logs/", "--token-file=~/token")
    get(url, "sessions", status=401)
    assert get(url, "sessions", headers={"Authorization": f"Bearer {token}"})


@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_sql_on_standard_input(home, encoding, line_end):
    sql = line_end.join(["SELECT 'größe' -- Größe", "AS word;", "", ""]).encode(encoding)
    output = subprocess.check_output([FLEETPROF, "query", "~/logs", "-", "--json"], input=sql)
    assert json.loads(output) == [{"word": "größe"}]
