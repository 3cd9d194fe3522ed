"""The tree as a .tar.gz, which runs wherever it is unpacked."""

import gzip
import tarfile
from pathlib import Path

from tools.package.metadata import MACHINE, TIMESTAMP, VERSION


def write(tree: Path, folder: Path) -> Path:
    name = f"fleetprof-{VERSION}-linux-{MACHINE}"
    path = folder / f"{name}.tar.gz"
    with (
        gzip.GzipFile(path, "wb", compresslevel=6, mtime=TIMESTAMP) as file,
        tarfile.open(fileobj=file, mode="w") as tar,
    ):
        tar.add(tree, name, filter=_anonymous)
    return path


def _anonymous(entry: tarfile.TarInfo) -> tarfile.TarInfo:
    entry.uid = entry.gid = 0
    entry.uname = entry.gname = "root"
    entry.mtime = TIMESTAMP
    return entry
