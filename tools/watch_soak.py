"""Watches healthy jobs for a long time, at the default setting and back to back."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path

from tools.watched_jobs import running_watcher, watched_jax, watched_pytorch

INPUT_SECONDS = 0.05
JOBS = {"JAX": watched_jax, "PyTorch": watched_pytorch}
SETTINGS = {"default": [], "back to back": ["--every", "0"]}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=30)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="fleetprof-watch-soak-") as scratch:
        outputs = {}
        with ExitStack() as stack:
            jobs = {
                (framework, setting): stack.enter_context(start(INPUT_SECONDS))
                for framework, start in JOBS.items()
                for setting in SETTINGS
            }
            for (framework, setting), job in jobs.items():
                logs = Path(scratch, f"{framework} {setting}")
                outputs[f"{framework}, {setting}"] = stack.enter_context(
                    running_watcher(logs, job.addresses, SETTINGS[setting])
                )
            time.sleep(60 * options.minutes)
        passed = [is_quiet(name, output.read_text()) for name, output in outputs.items()]
    return 0 if all(passed) else 1


def is_quiet(name: str, output: str) -> bool:
    lines = [json.loads(line) for line in output.splitlines()]
    steps = sorted(line["step_ms"] for line in lines if line["step_ms"])
    alerts = [line["alert"]["text"] for line in lines if line["alert"]]
    states = Counter(line["state"] for line in lines)
    print(f"{name}: {len(alerts)} alerts in {len(lines)} windows, {dict(states)}")
    print(f"  Steps of {steps[0]:.1f} to {steps[-1]:.1f} ms, median {statistics.median(steps):.1f}")
    print(f"  The watcher put its cost at {lines[-1]['cost']:.2%}")
    for text in alerts:
        print(f"  {text}")
    return not alerts and states["healthy"] > len(lines) / 2


if __name__ == "__main__":
    sys.exit(main())
