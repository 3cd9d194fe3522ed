"""The tree as a .deb. It keeps its own libraries, so that one file serves Debian and Ubuntu."""

import os
import shutil
import subprocess
import tempfile
import textwrap
from pathlib import Path

from tools.package import glibc
from tools.package.metadata import DESCRIPTION, SUMMARY, TIMESTAMP, VERSION
from tools.package.tree import LICENSE, NOTICES


def write(tree: Path, folder: Path) -> Path:
    architecture = subprocess.check_output(["dpkg", "--print-architecture"], text=True).strip()
    path = folder / f"fleetprof_{VERSION}_{architecture}.deb"
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        _follow_debian(shutil.copytree(tree, root / "usr", symlinks=True))
        (root / "DEBIAN").mkdir()
        (root / "DEBIAN/control").write_text(_control(root, architecture))
        for each in (root, root / "DEBIAN"):
            each.chmod(0o755)
        subprocess.check_output(
            ["dpkg-deb", "--root-owner-group", "-Zgzip", "-z6", "--build", root, path],
            env=os.environ | {"SOURCE_DATE_EPOCH": str(TIMESTAMP)},
        )
    return path


def _follow_debian(usr: Path) -> None:
    (usr / "share/zsh/site-functions").rename(usr / "share/zsh/vendor-completions")
    # The notices begin with the licence. Under this name, even a minimal image keeps them.
    (usr / LICENSE).unlink()
    (usr / NOTICES).rename((usr / NOTICES).with_name("copyright"))
    (usr / NOTICES).symlink_to("copyright")


def _control(root: Path, architecture: str) -> str:
    size = sum(path.lstat().st_size for path in root.rglob("*") if not path.is_dir())
    return f"""\
Package: fleetprof
Version: {VERSION}
Architecture: {architecture}
Maintainer: The fleetprof maintainers
Installed-Size: {size // 1024}
Depends: libc6 (>= {glibc.NEWEST[0]}.{glibc.NEWEST[1]}), libgcc-s1
Recommends: ca-certificates
Section: devel
Priority: optional
Description: {SUMMARY}
{textwrap.indent(DESCRIPTION, " ")}"""
