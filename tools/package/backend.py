"""The PEP 517 backend, with which pip builds from a clone or a git URL.

Its wheel is for the machine that builds it, and uses that machine's libraries. It never installs a
system package: pip's user did not ask for that.
"""

import io
import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tools.package import tree, wheel
from tools.package.metadata import VERSION
from tools.paths import BUILD, ROOT


def get_requires_for_build_wheel(config_settings: object = None) -> list[str]:
    _run("scripts/install-packages", "--check", "build")
    return []


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    """Without this, pip would compile everything only to learn the name."""
    info = Path(metadata_directory, f"fleetprof-{VERSION}.dist-info")
    info.mkdir()
    (info / "METADATA").write_text(wheel.METADATA)
    (info / "entry_points.txt").write_text(wheel.ENTRY_POINTS)
    return info.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: str | None = None
) -> str:
    get_requires_for_build_wheel()  # pip leaves it out under --no-build-isolation.
    jobs = os.environ.get("JOBS") or str(len(os.sched_getaffinity(0)))
    _run("cmake", "--preset", "release", "--log-level=WARNING")
    _run("cmake", "--build", "--preset", "release", "-j", jobs, "--target", "fleetprof")
    with tempfile.TemporaryDirectory() as scratch:
        tree.lay_out(BUILD / "release" / "fleetprof", Path(scratch), portable=False)
        return wheel.write(Path(scratch), Path(wheel_directory)).name


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """The files that git tracks."""
    name = f"fleetprof-{VERSION}"
    tracked = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    with tarfile.open(Path(sdist_directory, f"{name}.tar.gz"), "w:gz") as tar:
        for file in filter(None, tracked.split("\0")):
            tar.add(ROOT / file, f"{name}/{file}")
        entry = tarfile.TarInfo(f"{name}/PKG-INFO")
        entry.size = len(metadata := wheel.METADATA.encode())
        tar.addfile(entry, io.BytesIO(metadata))
    return f"{name}.tar.gz"


def _run(*command: str) -> None:
    """Fails with no traceback, which would bury what the command said."""
    try:
        status = subprocess.call(command, cwd=ROOT)
    except FileNotFoundError:
        sys.exit(f"Building fleetprof needs {command[0]}, which is not installed.")
    if status != 0:
        sys.exit(status)
