"""The wheel that pip would build here, installed in a folder for PYTHONPATH."""

import subprocess
import sys

from tools.package import tree, wheel
from tools.paths import FLEETPROF


def install_wheel(folder):
    tree.lay_out(FLEETPROF, folder / "tree", portable=False)
    file = wheel.write(folder / "tree", folder)
    pip = [sys.executable, "-m", "pip", "install", "-q", "--no-index", "--root-user-action=ignore"]
    subprocess.run([*pip, "--target", folder / "site", file], check=True)
    return folder / "site"
