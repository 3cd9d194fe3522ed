"""What the other users of a machine can reach: the viewer's port, and the files that we write."""

import os
import shutil
import stat
import tempfile
from contextlib import contextmanager
from pathlib import Path
from subprocess import PIPE
from urllib.parse import urlsplit

import pytest
from api_client import get, post, send
from built_traces import tiny_profile, write_steps
from capturing import files_under
from viewers import running_viewer

from tools.paths import FLEETPROF

OWNER, STRANGER, TEAM = 61001, 61002, 61003
TOKEN = "correct+horse/battery="


@contextmanager
def acting_as(user):
    """A socket belongs to whoever makes it."""
    os.seteuid(user)
    try:
        yield
    finally:
        os.seteuid(0)


@pytest.fixture
def home():
    """OWNER's, with a copy of the program, since that user may not reach the build."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            os.chown(folder, OWNER, OWNER)
        except OSError:
            pytest.skip("acting as several users needs root")
        shutil.copy(FLEETPROF, folder)
        write_steps(Path(folder, "logs/run/worker0.xplane.pb"))
        yield Path(folder)


@contextmanager
def owners_viewer(home, *flags):
    command = [home / "fleetprof", "serve", home / "logs", "--port=0", *flags]
    environment = {"HOME": str(home)}
    with running_viewer(
        command, user=OWNER, group=OWNER, env=environment, cwd=home, stdin=PIPE
    ) as (url, _):
        yield url


@pytest.mark.parametrize("address", ["127.0.0.1", "::1"])
def test_with_no_token_the_viewer_is_its_owners_alone(home, address):
    with owners_viewer(home, "--host", address) as url:
        assert len(get(url, "sessions")) == 1
        with acting_as(OWNER):
            assert get(url, "report", session="run")["events"] == 10
        with acting_as(STRANGER):
            refusal = get(url, "report", session="run", status=403)["error"]
            assert "--token-file" in refusal["message"]
            get(url, "sessions", status=403, headers={"X-Forwarded-For": "127.0.0.1"})
            post(url, "capture", {"hosts": "127.0.0.1:9"}, status=403)
            assert send(url, "GET", "/").status == 403


def test_others_come_in_with_a_token_or_by_the_owners_choice(home):
    with owners_viewer(home, "--token", TOKEN) as url, acting_as(STRANGER):
        url = url.partition("?")[0]
        get(url, "sessions", status=401)
        assert len(get(url, "sessions", headers={"Authorization": f"Bearer {TOKEN}"})) == 1
    for flag in ("--trust-loopback", "--proxy-auth"):
        with owners_viewer(home, flag) as url, acting_as(STRANGER):
            assert len(get(url, "sessions")) == 1


def test_an_embedded_viewers_path_does_not_let_another_user_in(home):
    """They may find it in a saved notebook."""
    with owners_viewer(home, "--embed") as url:
        for user, status in ((OWNER, 200), (STRANGER, 403)):
            with acting_as(user):
                assert send(url, "GET", urlsplit(url).path + "api/sessions").status == status


def test_an_empty_token_is_an_error(fleetprof, monkeypatch, tmp_path):
    monkeypatch.setenv("FLEETPROF_TOKEN", "")
    done = fleetprof("serve", tmp_path, "--port=0", status=2, timeout=10)
    assert "FLEETPROF_TOKEN is set but empty" in done.stderr


def mode_of(file):
    return stat.S_IMODE(file.stat().st_mode)


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644], ids=oct)
def test_an_index_and_a_copy_are_as_private_as_their_profile(fleetprof, tmp_path, mode):
    logs, copy = tmp_path / "logs", tmp_path / "copy"
    write_steps(logs / "worker0.xplane.pb")
    (logs / "events.out.tfevents.1").write_bytes(b"events")
    logs.chmod(0o755)
    for file in logs.iterdir():
        file.chmod(mode)
    fleetprof("collect", logs, "-l", copy, umask=0)
    fleetprof("index", logs, umask=0)
    written = [*files_under(copy), *logs.glob(".fleetprof-index/*/[!.]*")]
    assert len(written) > 2
    assert {mode_of(file) for file in written} == {mode}


def test_a_copy_keeps_the_privacy_that_a_folder_gave_its_source(fleetprof, tmp_path, folder):
    for name, mode in (("open", 0o755), ("closed", 0o700)):
        write_steps(file := tmp_path / name / "s/worker0.xplane.pb")
        file.chmod(0o644)
        (tmp_path / name / "s").chmod(0o755)
        (tmp_path / name).chmod(mode)
    tmp_path.chmod(0o755)
    fleetprof("collect", tmp_path, "-l", folder.url, umask=0)
    assert [mode_of(file) for file in files_under(folder.path)] == [0o600, 0o644]


def test_a_groups_rights_do_not_pass_to_another_group(fleetprof, home):
    (source := home / "logs/w.xplane.pb").write_bytes(tiny_profile(1))
    os.chown(source, OWNER, TEAM)
    source.chmod(0o640)
    for name, groups, kept in (("member", [TEAM], (0o640, TEAM)), ("not", [], (0o600, OWNER))):
        user = {"user": OWNER, "group": OWNER, "extra_groups": groups, "cwd": home, "umask": 0}
        fleetprof("collect", source, "-l", home / name, executable=home / "fleetprof", **user)
        copy = home / name / source.name
        assert (mode_of(copy), copy.stat().st_gid) == kept
