"""Holds the packages to an older glibc than that of the machine that builds them."""

import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

NEWEST = (2, 34)
"""TPU VMs and Colab have 2.35. This is the nearest that `make release-check` can really run."""

OF_THE_MACHINE = re.compile(r"(ld-linux.*|lib(c|dl|m|pthread|resolv|rt|gcc_s))\.so\.\d+")
"""glibc's libraries, and libgcc_s, which it loads. Only the machine's own fit its NSS modules."""


class TooNewError(RuntimeError):
    pass


def check(tree: Path) -> None:
    """Raises unless every program and library under `tree` needs only those and glibc NEWEST."""
    files = [path for path in sorted(tree.rglob("*")) if _is_elf(path)]
    shipped = {path.name for path in files}
    faults = [
        f"{path.relative_to(tree)} needs {need}" for path in files for need in _unmet(path, shipped)
    ]
    if faults:
        raise TooNewError(
            f"a package must run with glibc {NEWEST[0]}.{NEWEST[1]} alone, and Debian 12 builds "
            "one that does. Here:\n  " + "\n  ".join(faults)
        )


def _is_elf(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _unmet(path: Path, shipped: set[str]) -> Iterator[str]:
    headers = subprocess.check_output(
        ["objdump", "--private-headers", path], text=True, env=os.environ | {"LC_ALL": "C"}
    )
    for library in re.findall(r"^\s*NEEDED\s+(\S+)", headers, re.MULTILINE):
        if library not in shipped and not OF_THE_MACHINE.fullmatch(library):
            yield library
    for version in re.findall(r"\bGLIBC_(\S+)", headers.partition("Version References:")[2]):
        # GLIBC_PRIVATE holds for one build only, and GLIBC_ABI_DT_RELR came with 2.36.
        if not version[0].isdigit() or tuple(map(int, version.split(".")))[:2] > NEWEST:
            yield f"GLIBC_{version}"
