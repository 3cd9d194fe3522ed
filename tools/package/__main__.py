"""Packs the built program as a tarball, a .deb and a wheel."""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.package import deb, tarball, tree, wheel
from tools.paths import DIST, FLEETPROF


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m tools.package", description=__doc__)
    parser.add_argument("--output", type=Path, default=DIST, help="default: build/dist")
    output = parser.parse_args().output
    output.mkdir(parents=True, exist_ok=True)
    # An older version's would also match the README's patterns.
    for old in DIST.glob("fleetprof[-_]*") if output == DIST else []:
        old.unlink()

    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
        files = Path(scratch)
        tree.lay_out(FLEETPROF, files, portable=True)
        writers = [tarball.write, deb.write, wheel.write]
        for path in pool.map(lambda write: write(files, output), writers):
            print(f"{path.stat().st_size / 1e6:.0f} MB  {os.path.relpath(path)}")


if __name__ == "__main__":
    try:
        main()
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(f"Packaging failed: {error}")
