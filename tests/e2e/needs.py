"""What each test needs installed, which decides what is installed for it and which tier it is in.

A test gets a need from a fixture in FIXTURES, from a parameter that names a store, a worker or a
sample, or from a mark of the need's name, such as `@pytest.mark.jax`. A test that starts a program
which it has not declared fails, since it would not work alone on a new machine.
"""

import os
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tools.paths import BUILD, ROOT, venv_python

SYSTEM_PATH = f"{os.environ['PATH']}:/usr/sbin"


@dataclass(frozen=True)
class Need:
    commands: list[str]
    """Lines that install it: a file of scripts/, and its arguments."""
    folder: Path | None = None
    """Where they put it. Without one, it is the program in PATH that has the need's name."""
    installed_with: str = ""
    """What the commands cannot do without, and do not install."""
    extended: bool = False
    """Its tests are left to `make test-all`."""


def venv(name, *commands, **details):
    folder = venv_python(name).parents[1]
    return Need([*commands, f"install-venv {folder.name}"], folder, **details)


def emulator(name, installed_with, **details):
    return Need(
        [f"install-emulators {name}"], BUILD / "emulators" / name, installed_with, **details
    )


NEEDS = {
    "chromium": Need(["install-packages chromium"]),
    "faketime": Need(["install-packages faketime"]),
    "fish": Need(["install-packages fish"]),
    "nginx": Need(["install-packages nginx"]),
    "zsh": Need(["install-packages zsh"]),
    "jax": venv("jax"),
    "flax": venv("flax", installed_with="micromamba"),
    "xprof": venv("xprof"),
    "pytorch": venv("pytorch", installed_with="micromamba"),
    "gcs": emulator("gcs", "Go"),
    "minio": emulator("minio", "micromamba"),
    "tensorflow": venv("tensorflow", extended=True),
    "tensorflow_newest": venv("tensorflow-newest", extended=True),
    "torch": venv("torch", installed_with="micromamba", extended=True),
    "notebook": venv("notebook", extended=True),
    "python_oldest": venv("python-oldest", installed_with="micromamba", extended=True),
    "python_newest": venv("python-newest", installed_with="micromamba", extended=True),
    "spark": venv("spark", "install-packages spark", extended=True),
    "gcloud": emulator("gcloud", "micromamba", extended=True),
    "kubernetes": emulator("kubernetes", "micromamba", extended=True),
    "kubelet": emulator("kubelet", "Go", extended=True),
    "debian": emulator("debian", "root", extended=True),
}
FIXTURES = {
    "browser": ["chromium"],
    "demo": ["jax"],
    "fake_gcs": ["gcs"],
    "flax_jobs": ["flax"],
    "jax": ["jax"],
    "kubelet": ["kubernetes", "kubelet"],
    "minio": ["minio"],
    "pytorch_jobs": ["pytorch"],
    "sshd": ["gcloud"],
    "tensorflow": ["tensorflow"],
    "xprof": ["xprof"],
}
PARAMETERS = {"gcs": "gcs", "s3": "minio"}
PARAMETERS |= dict.fromkeys(["built-nccl", "rare-ops", "varied"], "jax")  # XLA makes their HLO.
# A framework, one of its programs in tools/workers, or one of its captures in samples.py.
FRAMEWORK_PARAMETER = re.compile(r"(?:fresh-)?(jax|pytorch|tensorflow|torch)(?:[-_][-\w]+)?")

running = None
"""The test that is being set up or run."""
required = []
"""Each need that was used, in order."""
used_by_fixture = {}
"""What each fixture used when it was last set up, which all tests that share it must declare."""


def needs_of_parameter(value):
    if not isinstance(value, str):
        return []
    if match := FRAMEWORK_PARAMETER.fullmatch(value):
        return [match[1]]
    return [PARAMETERS[value]] if value in PARAMETERS else []


def needs_of(item):
    return [name for name in NEEDS if item.get_closest_marker(name)]


def is_installed(name):
    if folder := NEEDS[name].folder:
        return (folder / "installed.txt").exists()
    return shutil.which(name, path=SYSTEM_PATH) is not None


def require(name):
    """Fails the running test if it has not declared the need."""
    required.append(name)
    if running and name not in needs_of(running):
        pytest.fail(f"{running.name} uses {name}: mark it with @pytest.mark.{name}", pytrace=False)


def check_started_program(event, arguments):
    if event != "subprocess.Popen":
        return
    program = Path(os.fsdecode(arguments[0]))
    for name, need in NEEDS.items():
        if program.is_relative_to(need.folder) if need.folder else program.name == name:
            require(name)


def pytest_addoption(parser):
    parser.addoption(
        "--install-needs", action="store_true", help="install what the chosen tests need; run none"
    )


def pytest_configure(config):
    config.addinivalue_line("markers", "extended: is in `make test-all`, and not in `make test`")
    for name in NEEDS:
        config.addinivalue_line("markers", f"{name}: needs {name} installed")
    sys.addaudithook(check_started_program)


def pytest_itemcollected(item):
    values = item.callspec.params.values() if hasattr(item, "callspec") else []
    names = [name for fixture in item.fixturenames for name in FIXTURES.get(fixture, [])]
    names += [name for value in values for name in needs_of_parameter(value)]
    for name in names:
        item.add_marker(name)
    if any(NEEDS[name].extended for name in needs_of(item)):
        item.add_marker("extended")


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session):
    if not session.config.getoption("--install-needs") or session.testsfailed:
        return None
    wanted = {name for item in session.items for name in needs_of(item)}
    for name in sorted(wanted):
        for script, *arguments in map(str.split, NEEDS[name].commands):
            if subprocess.call([ROOT / "scripts" / script, *arguments]) != 0:
                pytest.exit(f"{name} could not be installed", returncode=1)
    return True


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    global running
    running = item
    for name in needs_of(item):
        if not is_installed(name):
            means = NEEDS[name].installed_with
            pytest.skip(f"{name} is not installed" + (means and f": that takes {means}"))


@pytest.hookimpl(wrapper=True)
def pytest_fixture_setup(fixturedef):
    first = len(required)
    value = yield
    used_by_fixture[fixturedef.argname] = set(required[first:])
    return value


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_call(item):
    for fixture in item.fixturenames:
        for name in used_by_fixture.get(fixture, ()):
            require(name)
