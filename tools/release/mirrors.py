"""How this machine reaches apt, pip and npm, and their caches, for a root to use too."""

import os
import shutil
import ssl
import subprocess
from pathlib import Path

from tools.paths import venv_python

CERTIFICATES = "/etc/mirror-certificates.crt"
"""Not the system's store, which a bare root lacks and which fleetprof must do without."""


def debian_sources() -> dict[str, str]:
    """The mirror of each suite of Debian 12 that apt uses here. Other repositories are left out."""
    selection = ["Identifier: Packages", "Origin: Debian", "Component: main"]
    listed = _answer("apt-get", "indextargets", "--format", "$(CODENAME) $(REPO_URI)", *selection)
    mirrors = dict(line.split() for line in listed.splitlines())
    suites = ("bookworm", "bookworm-updates", "bookworm-security")
    return {suite: mirrors[suite] for suite in suites if suite in mirrors}


def configure(root: Path) -> None:
    for name in ("etc/hosts", "etc/resolv.conf"):
        shutil.copyfile(Path("/", name), root / name)
    trusted = ssl.get_default_verify_paths().cafile or "/etc/ssl/certs/ca-certificates.crt"
    shutil.copyfile(trusted, root / CERTIFICATES.lstrip("/"))

    if sources := debian_sources():
        lines = [f"deb {mirror} {suite} main\n" for suite, mirror in sources.items()]
        (root / "etc/apt/sources.list").write_text("".join(lines))
    groups = [f"Acquire::{name}" for name in ("http", "https", "Check-Date", "Check-Valid-Until")]
    settings = _answer("apt-config", "dump", "--no-empty", *groups)
    settings += f'\nAcquire::https::CaInfo "{CERTIFICATES}";\n'
    (root / "etc/apt/apt.conf.d/99mirror").write_text(settings)


def environment() -> dict[str, str]:
    variables = {
        "PIP_INDEX_URL": os.environ.get("PIP_INDEX_URL")
        or _pip("config", "get", "global.index-url"),
        "PIP_DEFAULT_TIMEOUT": os.environ.get("PIP_DEFAULT_TIMEOUT", ""),
        "PIP_CERT": CERTIFICATES,
        "NPM_CONFIG_REGISTRY": _answer("npm", "config", "get", "registry"),
        "NODE_EXTRA_CA_CERTS": CERTIFICATES,
    }
    variables |= {
        name: text for name, text in os.environ.items() if name.lower().endswith("_proxy")
    }
    return {name: text for name, text in variables.items() if text}


def caches() -> dict[str, str]:
    """Folders of this machine, by their places in a root."""
    folders = {
        "/root/.cache/ccache": _answer("ccache", "--get-config", "cache_dir"),
        "/root/.cache/pip": _pip("cache", "dir"),
        "/root/.npm": _answer("npm", "config", "get", "cache"),
    }
    return {place: folder for place, folder in folders.items() if folder}


def _pip(*arguments: str) -> str:
    # The system's Python may have no pip.
    return _answer(str(venv_python("jax")), "-m", "pip", *arguments)


def _answer(*command: str) -> str:
    """Empty if the setting is absent."""
    done = subprocess.run(command, capture_output=True, text=True)
    return done.stdout.strip() if done.returncode == 0 else ""
