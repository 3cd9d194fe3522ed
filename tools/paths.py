"""Where the Makefile puts things."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
CMAKE_BUILD = BUILD / os.environ.get("TESTED_BUILD", "release")
"""The folder of the CMake preset whose programs are run. `make check` chooses `dev`."""
FLEETPROF = CMAKE_BUILD / "fleetprof"
DIST = BUILD / "dist"
PYTHON = ROOT / "python"
"""The source of the Python package."""


def venv_python(name: str) -> Path:
    """The interpreter of the environment made from requirements/NAME.txt.

    JAX_VENV names the one that stands for `jax`, so that the same tests run on two releases.
    """
    if name == "jax":
        name = os.environ.get("JAX_VENV", name)
    return BUILD / "venv" / name / "bin" / "python"
