"""The files that every package holds, laid out as under /usr. docs/install.md lists them."""

import os
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

from tools.package import glibc, libstdcxx
from tools.paths import ROOT

PROGRAM = "bin/fleetprof"
LIBRARIES = "lib/fleetprof"  # The program's RPATH: src/cli/CMakeLists.txt.
LICENSE = "share/doc/fleetprof/LICENSE"
NOTICES = "share/doc/fleetprof/NOTICES.txt"  # Read by src/deploy/hosting/bundle.cc.
COMPLETIONS = {
    "bash": "share/bash-completion/completions/fleetprof",
    "zsh": "share/zsh/site-functions/_fleetprof",
    "fish": "share/fish/vendor_completions.d/fleetprof.fish",
}


def lay_out(program: Path, tree: Path, *, portable: bool) -> None:
    """Fills the folder `tree`. Unless it is `portable`, it uses this machine's libraries."""
    bundled = _bundle_of(program)
    _write(tree / PROGRAM, bundled["libexec/fleetprof"], 0o755)
    _write(tree / LICENSE, (ROOT / "LICENSE").read_bytes())
    _write(tree / NOTICES, bundled["NOTICES.txt"] + (_sources(program) if portable else b""))
    for shell, name in COMPLETIONS.items():
        _write(tree / name, subprocess.check_output([program, "completions", shell]))
    for name in (PROGRAM, COMPLETIONS["bash"], COMPLETIONS["fish"]):
        file = tree / name
        file.with_stem("xprofiler").symlink_to(file.name)
    if portable:
        _add_libraries(bundled, tree)
    for folder in (tree, *tree.glob("**/")):
        folder.chmod(0o755)


def _bundle_of(program: Path) -> dict[str, bytes]:
    """The program knows its own libraries and notices, since `create` ships them too."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "bundle.tar.gz")
        subprocess.check_output([program, "bundle", "--output", archive])
        with tarfile.open(archive) as tar:
            return {entry.name: file.read() for entry in tar if (file := tar.extractfile(entry))}


def _add_libraries(bundled: dict[str, bytes], tree: Path) -> None:
    if b"has no notice of it" in bundled["NOTICES.txt"]:
        raise RuntimeError("a library's copyright file is missing from /usr/share/doc")
    for path, content in bundled.items():
        folder, _, name = path.partition("/")
        if folder == "lib" and not glibc.OF_THE_MACHINE.fullmatch(name):
            _write(tree / LIBRARIES / name, content)
    libstdcxx.relink(tree / LIBRARIES / "libstdc++.so.6")
    (tree / LIBRARIES / "libstdc++.so.6").chmod(0o644)
    glibc.check(tree)
    # Binding every symbol at the start shows that none went missing.
    subprocess.check_output([tree / PROGRAM, "--version"], env=os.environ | {"LD_BIND_NOW": "1"})


def _sources(program: Path) -> bytes:
    """Says where the libraries' source is, as the LGPL asks."""
    paths = re.findall(r"=> (/\S+)", subprocess.check_output(["ldd", program], text=True))
    # /lib is a link to /usr/lib, and a package may list either.
    patterns = ["*" + str(Path(path).resolve()).removeprefix("/usr") for path in paths]
    owners = subprocess.check_output(["dpkg-query", "--search", *patterns], text=True)
    packages = [line.partition(": ")[0] for line in owners.splitlines()]
    show = ["dpkg-query", "--show", "--showformat=${source:Package}=${source:Version}\n"]
    sources = set(subprocess.check_output([*show, *packages], text=True).split())
    heading = "\n======== Source\n\nThe libraries are Debian's. `apt-get source` takes these:\n\n"
    return (heading + "".join(f"{source}\n" for source in sorted(sources))).encode()


def _write(path: Path, content: bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    path.chmod(mode)
