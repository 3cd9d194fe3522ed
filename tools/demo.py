"""Profiles three real JAX workers, one with slow input, and serves the result."""

import argparse
import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

from tools.jobs import running_job
from tools.paths import BUILD, FLEETPROF, ROOT

INPUT_SECONDS = (0.002, 0.002, 0.022)


def show(*arguments: str) -> list[str]:
    """Prints a fleetprof command as a user would type it, and returns it ready to run."""
    print(f"\n$ fleetprof {shlex.join(arguments)}", flush=True)
    return [str(FLEETPROF), *arguments]


def profile_job(logs: str) -> None:
    print(f"Starting {len(INPUT_SECONDS)} JAX workers on this machine...", flush=True)
    with running_job("jax_train", INPUT_SECONDS) as workers:
        extra_ms = 1000 * (INPUT_SECONDS[-1] - INPUT_SECONDS[0])
        print(f"The input of {workers[-1].host_name} is {extra_ms:.0f} ms slower than the others'.")
        addresses = [worker.address for worker in workers]
        subprocess.run(show("capture", "-l", logs, "-n", *addresses), check=True)
        subprocess.run(show("report", logs), check=True)
    print("\nStopped the workers.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--log-directory", default=os.path.relpath(BUILD / "demo"), type=Path)
    parser.add_argument("--port", help="the viewer's port (default: as fleetprof serve)")
    parser.add_argument("--no-viewer", action="store_true", help="end after the report")
    options = parser.parse_args()
    logs = str(options.log_directory)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if options.no_viewer:
        profile_job(logs)
        return

    # The workers get a network of their own, since their profilers listen on every interface.
    job = [sys.executable, "-m", "tools.demo", "--no-viewer", "--log-directory", logs]
    if status := subprocess.call([str(ROOT / "scripts" / "loopback-only"), *job]):
        sys.exit(status)
    os.execv(FLEETPROF, show("serve", logs, *(["--port", options.port] if options.port else [])))


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        sys.exit(130)
    except (RuntimeError, subprocess.CalledProcessError) as error:
        sys.exit(f"The demo failed: {error}")
