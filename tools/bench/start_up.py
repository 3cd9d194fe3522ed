"""How long the program takes to start, beside curl, whose libraries it also loads."""

from pathlib import Path

from tools.bench.measure import Check, measure, median_seconds
from tools.paths import FLEETPROF

ROUNDS = 100
TARGET = 1.5


def run(scratch: Path) -> list[Check]:
    rounds = [
        (measure([FLEETPROF, "--version"]), measure(["curl", "--version"])) for _ in range(ROUNDS)
    ]
    ours, curls = (median_seconds(runs) for runs in zip(*rounds, strict=True))
    print(f"fleetprof --version: {ours * 1000:.1f} ms; curl --version: {curls * 1000:.1f} ms")
    ratio = ours / curls
    target = f"at most {TARGET} times"
    return [Check("Start-up beside curl", f"{ratio:.2f} times", target, ratio <= TARGET)]
