"""The tree and the Python package as a wheel that needs no other Python package."""

import base64
import hashlib
import stat
import time
import zipfile
from pathlib import Path

from tools.package import glibc
from tools.package.metadata import DESCRIPTION, MACHINE, SUMMARY, TIMESTAMP, VERSION
from tools.package.tree import LIBRARIES, LICENSE, NOTICES, PROGRAM
from tools.paths import PYTHON

SOURCE_SUFFIXES = (".py", ".js", ".typed")

METADATA = f"""\
Metadata-Version: 2.1
Name: fleetprof
Version: {VERSION}
Summary: {SUMMARY}
License: Apache-2.0
Classifier: Typing :: Typed
Requires-Python: >=3.8

{DESCRIPTION}"""

ENTRY_POINTS = """\
[console_scripts]
fleetprof = _fleetprof_launcher:main
xprofiler = _fleetprof_launcher:main

[tensorboard_plugins]
fleetprof = fleetprof._tensorboard:Plugin
"""


def write(tree: Path, folder: Path) -> Path:
    portable = (tree / LIBRARIES).exists()
    system = f"manylinux_{glibc.NEWEST[0]}_{glibc.NEWEST[1]}" if portable else "linux"
    tag = f"py3-none-{system}_{MACHINE}"
    info = f"fleetprof-{VERSION}.dist-info"
    header = f"Wheel-Version: 1.0\nGenerator: fleetprof\nRoot-Is-Purelib: false\nTag: {tag}\n"
    carried = [tree / PROGRAM, *sorted(tree.glob(f"{LIBRARIES}/*")), tree / NOTICES]
    sources = [path for path in sorted(PYTHON.rglob("*")) if path.suffix in SOURCE_SUFFIXES]
    files = {f"fleetprof/{path.relative_to(tree)}": path.read_bytes() for path in carried}
    files |= {str(path.relative_to(PYTHON)): path.read_bytes() for path in sources}
    files |= {
        f"{info}/LICENSE": (tree / LICENSE).read_bytes(),
        f"{info}/NOTICES.txt": (tree / NOTICES).read_bytes(),
        f"{info}/METADATA": METADATA.encode(),
        f"{info}/WHEEL": header.encode(),
        f"{info}/entry_points.txt": ENTRY_POINTS.encode(),
    }
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    files[f"{info}/RECORD"] = "".join([*record, f"{info}/RECORD,,\n"]).encode()

    path = folder / f"fleetprof-{VERSION}-{tag}.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name, max(time.gmtime(TIMESTAMP)[:6], (1980, 1, 1, 0, 0, 0)))
            mode = 0o755 if name == f"fleetprof/{PROGRAM}" else 0o644
            entry.external_attr = (stat.S_IFREG | mode) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path


def _digest(data: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
