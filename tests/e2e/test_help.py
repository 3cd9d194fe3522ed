"""`--version`, and the example in each command's help."""

import os
import re
import subprocess

import pytest

from tools.package.metadata import VERSION
from tools.paths import FLEETPROF

UNLISTED = ["bundle", "proxy-agent", "proxy-register"]


def listed_commands(fleetprof):
    return re.findall(
        r"^  ([a-z]+) ", fleetprof("--help").stdout.partition("Subcommands:")[2], re.M
    )


def is_understood(line):
    """Runs it where there is nothing to reach, so it may fail, but not for its usage."""
    line = re.sub(r"\bworker(\d)\b", r"127.0.0.1\1", line).replace("python train.py", "true")
    line = line.replace("/tmp/", "./")
    command = ["bash", "-c", f"exec {line}"]
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **pipes) as process:
        for printed in process.stdout:
            if printed.startswith("http://") or "no host answers" in printed:
                process.terminate()
    return process.returncode in (0, 1)


@pytest.fixture
def nowhere(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(FLEETPROF.parent), prepend=os.pathsep)
    monkeypatch.setenv("FLEETPROF_RETRY_SECONDS", "0")
    monkeypatch.chdir(tmp_path)


def test_the_version_is_the_packages(fleetprof):
    assert fleetprof("--version").stdout == f"fleetprof {VERSION}\n"


@pytest.mark.usefixtures("nowhere")
def test_each_command_has_an_example_that_it_understands(fleetprof):
    commands = listed_commands(fleetprof)
    assert {"capture", "completions"} <= set(commands)
    for command in commands + UNLISTED:
        examples = re.findall(
            r"^  (fleetprof .*)", fleetprof(command, "--help").stdout.partition("Example:")[2], re.M
        )
        assert examples, command
        for line in examples:
            assert is_understood(line), line
            # Some commands would pass a misspelt flag on to gcloud.
            flags = fleetprof(line.split()[1], "--help").stdout.partition("Example:")[0]
            for flag in re.findall(r" (--?[a-z][\w-]*)", line):
                assert re.search(rf"[ ,]{flag}[ ,]", flags), f"{flag} in {line}"


@pytest.mark.usefixtures("nowhere")
@pytest.mark.parametrize("line", ["report logs --tabel", "capture -l logs -n worker0 -d soon"])
def test_a_wrong_example_would_be_noticed(line):
    assert not is_understood(f"fleetprof {line}")
