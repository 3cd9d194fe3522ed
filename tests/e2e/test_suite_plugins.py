"""The suite's own plugins, needs.py and parallel.py, tried on small suites."""

import os
import subprocess
import sys

import pytest

from tools.paths import ROOT


@pytest.fixture
def run_suite(tmp_path):
    """Returns what pytest prints for the given files."""

    def run(*flags, **files):
        for name, source in files.items():
            (tmp_path / f"{name}.py").write_text(f"import os, subprocess, time, pytest\n{source}")
        command = [
            sys.executable,
            "-m",
            "pytest",
            "-c",
            ROOT / "pyproject.toml",
            "--tb=line",
            "-rA",
        ]
        command += [
            f"--basetemp={tmp_path / 'temporary'}",
            "-p",
            "no:cacheprovider",
            *flags,
            tmp_path,
        ]
        environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
        return done.stdout

    return run


UNDECLARED = """
@pytest.fixture(scope="module")
def shell():
    subprocess.run(["fish"])

@pytest.mark.fish
def test_declared(shell): pass

def test_shares_the_fixture(shell): pass

def test_starts_it():
    subprocess.run(["fish"])
"""


def test_a_test_that_uses_what_it_has_not_declared_fails(run_suite, tmp_path):
    (tmp_path / "fish").symlink_to("/bin/true")
    output = run_suite(test_a=UNDECLARED)
    assert "2 failed, 1 passed" in output
    for name in ("test_shares_the_fixture", "test_starts_it"):
        assert f"{name} uses fish: mark it with @pytest.mark.fish" in output


TIERS = """
@pytest.mark.parametrize("name", ["fresh-jax", "fresh-tensorflow-input", "torch_alone", "s3", "x"])
def test_by_parameter(name): pass

def test_by_fixture(sshd): pass
"""


@pytest.mark.parametrize(
    ("marks", "tests"),
    [
        ("extended", ["[fresh-tensorflow-input]", "[torch_alone]", "_fixture"]),
        ("jax or minio", ["[fresh-jax]", "[s3]"]),
    ],
)
def test_needs_and_tiers_follow_from_parameters_and_fixtures(run_suite, marks, tests):
    output = run_suite("--collect-only", "-q", "-m", marks, test_a=TIERS)
    listed = [line for line in output.splitlines() if "::" in line]
    assert [line.partition("::test_by")[2].removeprefix("_parameter") for line in listed] == tests


# Each test leaves a file in the suite's folder while it runs.
SHARING = """
from pathlib import Path
HERE = Path(__file__).parent

def make(folder):
    (HERE / "made").open("x").close()
    assert not list(HERE.glob("*.busy"))
    return folder

@pytest.mark.parametrize("turn", range(20))
def test_beside_others(made_once, turn):
    if turn == 10:
        assert made_once("capture", make).is_dir()
    (HERE / f"{os.getpid()}.busy").touch()
    time.sleep(0.02)
    (HERE / f"{os.getpid()}.busy").unlink()
"""
ALONE = """
from pathlib import Path

@pytest.mark.alone
@pytest.mark.parametrize("turn", range(5))
def test_alone(turn):
    for _ in range(10):
        assert not list(Path(__file__).parent.glob("*.busy"))
        time.sleep(0.01)
"""


def test_workers_make_a_thing_once_and_leave_a_timed_test_alone(run_suite):
    output = run_suite("-n3", "--dist=loadfile", test_a=SHARING, test_b=SHARING, test_c=ALONE)
    assert " 45 passed in " in output, output


PAUSED = """
from pathlib import Path

def is_paused():
    time.sleep(0.3)
    return "(stopped)" in Path("/proc", os.environ["FLEETPROF_IDLE_GROUP"], "status").read_text()

@pytest.mark.alone
def test_alone():
    assert is_paused()

def test_after_it():
    assert not is_paused()
"""


def test_the_idle_job_pauses_only_for_a_timed_test(run_suite, monkeypatch):
    with subprocess.Popen(["sleep", "infinity"], start_new_session=True) as idle:
        try:
            monkeypatch.setenv("FLEETPROF_IDLE_GROUP", str(idle.pid))
            output = run_suite("-n2", "--dist=loadfile", test_a=PAUSED)
        finally:
            idle.kill()
    assert " 2 passed in " in output, output
