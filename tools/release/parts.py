"""The parts of `make release-check`. Each gets a bare root of its own."""

import re
import shutil
import subprocess
import sys

from tools.package import glibc
from tools.paths import DIST, ROOT
from tools.release.readme import check_viewer
from tools.release.root import CCACHE_LOG, FOLDER, Root
from tools.release.shell import expect

UNPACK_TARBALL = "tar -xzf build/dist/fleetprof-*.tar.gz -C ~/.local --strip-components=1"
INSTALL_DEB = "dpkg -i build/dist/fleetprof_*.deb"
INSTALL_WHEEL = "pip install build/dist/fleetprof-*.whl"
INSTALL_URL = "pip install git+file://$PWD"
INSTALL_CLONE = "pip install ."
DEMO = "make demo"
TEST = "make test"

COMMANDS = {UNPACK_TARBALL, INSTALL_DEB, INSTALL_WHEEL, INSTALL_URL, INSTALL_CLONE, DEMO, TEST}
COMMANDS |= {"make", "make package", "make release-check"}  # Each of these runs the one before.
"""What the README may show, besides fleetprof's own commands."""

OLD_GLIBC = "{}.{}".format(*glibc.NEWEST)


class SkippedError(Exception):
    pass


def tarball(root: Root) -> None:
    _install_package(root, f"mkdir ~/.local && {UNPACK_TARBALL}")
    _try_out(root)


def deb(root: Root) -> None:
    _install_package(root, INSTALL_DEB)
    _try_out(root)

    _apt_install(root, "bash-completion zsh fish")
    for name in ("fleetprof", "xprofiler"):
        load = f". /usr/share/bash-completion/bash_completion; __load_completion {name}"
        for line, wanted in {
            f"{load}; complete -p {name}": "_fleetprof",
            f"zsh -c 'autoload compinit; compinit -D; echo $_comps[{name}]'": "_fleetprof",
            f"""fish -c 'complete -C "{name} rep"'""": "report",
        }.items():
            expect(wanted in root.shell.run(line), f"`{line}` finds the completions")
    root.shell.run("dpkg --purge fleetprof")
    left = root.shell.run("find /usr -name '*fleetprof*' -o -name 'xprofiler*'")
    expect(not left, f"nothing is left, but:\n{left}")


def wheel(root: Root) -> None:
    _make_venv(root)
    before = set(root.shell.run("pip freeze --all").splitlines())
    _install_package(root, f"PIP_NO_INDEX=1 {INSTALL_WHEEL}")
    added = set(root.shell.run("pip freeze --all").splitlines()) - before
    expect([line.split()[0] for line in added] == ["fleetprof"], f"it came alone: {added}")
    root.shell.run("python -m fleetprof --version")
    _try_out(root)


def old_glibc(root: Root) -> None:
    """The tarball on the oldest glibc that it claims to run on."""
    if not shutil.which("micromamba"):
        raise SkippedError("there is no micromamba to install an older glibc with")
    old = FOLDER / f"glibc-{OLD_GLIBC}"
    if not (old / "lib/libgcc_s.so.1").exists():
        create = ["micromamba", "create", "--quiet", "-y", "-p", str(old), "-c", "conda-forge"]
        create += ["--override-channels", f"sysroot_linux-64={OLD_GLIBC}", "libgcc=14"]
        subprocess.run(create, check=True)
    libraries = root.path("/opt/old")
    shutil.copytree(next(old.glob("*/sysroot/lib64")), libraries, symlinks=True)
    shutil.copy(old / "lib/libgcc_s.so.1", libraries)
    loader = "/opt/old/ld-linux-x86-64.so.2 --inhibit-cache --library-path /opt/old"
    program = "/root/.local/bin/packaged"

    _install_package(root, f"mkdir ~/.local && {UNPACK_TARBALL}")
    root.shell.run(f"cp ~/.local/bin/fleetprof {program}")
    wrapper = f'#!/bin/sh\nLD_BIND_NOW=1 exec {loader} {program} "$@"\n'
    root.path("/root/.local/bin/fleetprof").write_text(wrapper)
    expect(OLD_GLIBC in root.shell.run(f"{loader} /opt/old/libc.so.6"), "it is the old one")
    loaded = re.findall(r"=> (\S+)", root.shell.run(f"{loader} --list {program}"))
    strays = [path for path in loaded if not path.startswith(("/opt/old/", "/root/.local/"))]
    expect(loaded and not strays, f"no library is the root's own: {strays}")
    _try_out(root, "--examples-only")


def git(root: Root) -> None:
    _apt_install(root, "git")
    _make_venv(root)
    _clone(root)
    installed = root.shell.run("dpkg-query --show")
    refusal = root.shell.run(f"cd fleetprof && {INSTALL_URL}", fails=True)
    named = re.findall(r"apt-get install --no-install-recommends (.*)", refusal)
    expect(named and "Traceback" not in refusal, f"pip names what is missing:\n{refusal}")
    expect(root.shell.run("dpkg-query --show") == installed, "pip installed no system package")

    _apt_install(root, named[0])
    root.shell.run(f"cd fleetprof && {INSTALL_CLONE}", live=True)
    root.shell.run("fleetprof --version && pip uninstall --yes fleetprof")
    root.shell.run(f"cd fleetprof && {INSTALL_URL}", live=True)
    _show_cache_hits(root)
    root.shell.run("rm -r fleetprof /srv/fleetprof.git")
    _try_out(root)


def demo(root: Root) -> None:
    _apt_install(root, "git make")
    _clone(root)
    with root.shell.serving(f"cd fleetprof && {DEMO}", 2 * 3600) as (url, output):
        print(output[output.find("Starting ") :], file=sys.stderr)
        hosts = [name.replace(":", "_") for name in re.findall(r" -n (.*)", output)[0].split()]
        check_viewer(url, hosts)
    slow = re.findall(r"The input of (\S+) is", output)[0]
    expect(
        re.search(rf"{slow} .*load_batch", output), "the report names the slow host and its cause"
    )
    _show_cache_hits(root)


def test(root: Root) -> None:
    _apt_install(root, "git make")
    _clone(root)
    root.shell.run(f"cd fleetprof && {TEST}", live=True)
    _show_cache_hits(root)


PARTS = {
    part.__name__.replace("_", "-"): part
    for part in (tarball, deb, wheel, old_glibc, git, demo, test)
}


def _install_package(root: Root, line: str) -> None:
    shutil.copytree(DIST, root.path("/root/build/dist"))
    root.shell.run(line)
    root.shell.run("rm -r build")


def _apt_install(root: Root, packages: str) -> None:
    install = "DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends"
    root.shell.run(f"apt-get -qq update && {install} {packages}")


def _make_venv(root: Root) -> None:
    _apt_install(root, "python3-venv")
    root.shell.run("python3 -m venv ~/venv")


def _clone(root: Root) -> None:
    """Of the last commit: what is not committed is not released."""
    origin = root.path("/srv/fleetprof.git")
    subprocess.run(["git", "clone", "--quiet", "--bare", "--no-local", ROOT, origin], check=True)
    root.shell.run("git clone --quiet /srv/fleetprof.git")


def _try_out(root: Root, *flags: str) -> None:
    trial = [sys.executable, "-m", "tools.release.trial", str(root.folder), str(root.holder)]
    status = subprocess.call([ROOT / "scripts/loopback-only", *trial, *flags], cwd=ROOT)
    expect(status == 0, "the installed program works")


def _show_cache_hits(root: Root) -> None:
    outcomes = root.path(CCACHE_LOG).read_text().split()
    hits = outcomes.count("direct_cache_hit") + outcomes.count("preprocessed_cache_hit")
    print(f"ccache: {hits} hits, {outcomes.count('cache_miss')} misses", file=sys.stderr)
