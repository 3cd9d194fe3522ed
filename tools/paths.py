"""Where the Makefile puts things."""

from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
FLEETPROF = BUILD / "fleetprof"
DIST = BUILD / "dist"


def venv_python(name: str) -> Path:
    """The interpreter of the environment made from requirements/NAME.txt."""
    return BUILD / "venv" / name / "bin" / "python"
