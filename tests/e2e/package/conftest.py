"""The Python package, from its source, over the program that is being tested."""

import os

import pytest

from tools.paths import FLEETPROF


@pytest.fixture(autouse=True)
def program_in_path(monkeypatch):
    monkeypatch.setenv("PATH", str(FLEETPROF.parent), prepend=os.pathsep)
