"""Installs and tries each package, and the README's commands, in bare Debian 12 roots."""

import argparse
import os
import subprocess
import sys
import time

from tools.release.parts import PARTS, SkippedError
from tools.release.root import FOLDER, bare_root


def outcome_of(name: str) -> str:
    try:
        with bare_root(name) as root:
            try:
                PARTS[name](root)
            except SkippedError as reason:
                print(f"Skipped: {reason}.", file=sys.stderr)
                return "skipped"
    except (OSError, RuntimeError, subprocess.CalledProcessError) as error:
        print(f"{name} failed: {error}\nIts root is kept in {FOLDER / name}.", file=sys.stderr)
        return "failed"
    return "passed"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python3 -m tools.release", description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    names = parser.parse_args().parts or list(PARTS)
    if unknown := [name for name in names if name not in PARTS]:
        parser.error(f"there is no part {unknown[0]}: choose from {', '.join(PARTS)}")
    if os.geteuid() != 0:
        sys.exit("debootstrap and mounts need root: run `sudo make release-check`.")

    outcomes, lines = [], []
    for name in names:
        print(f"\n== {name}", file=sys.stderr)
        start = time.monotonic()
        outcomes.append(outcome_of(name))
        lines.append(f"{name:10} {outcomes[-1]:8} {time.monotonic() - start:5.0f} s")
    counts = (f"{outcomes.count(kind)} {kind}" for kind in ("passed", "failed", "skipped"))
    print("", *lines, ", ".join(counts), sep="\n")
    sys.exit("failed" in outcomes)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
