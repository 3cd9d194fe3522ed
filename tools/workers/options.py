"""The command line that every worker takes."""

import argparse
import os
import sys
import threading
from dataclasses import dataclass

READY = "READY"


@dataclass(frozen=True)
class Options:
    rank: int
    peer_ports: list[int]
    profiler_port: int
    input_seconds: float


def parse_options() -> Options:
    parser = argparse.ArgumentParser()
    parser.add_argument("--rank", type=int, required=True)
    parser.add_argument("--peer-ports", type=int, nargs="+", required=True)
    parser.add_argument("--profiler-port", type=int, required=True)
    parser.add_argument("--input-seconds", type=float, required=True)
    return Options(**vars(parser.parse_args()))


def exit_with_parent() -> None:
    """Ends this process when its standard input closes, even if the parent was killed."""

    def watch() -> None:
        # A read of sys.stdin would hold its lock, on which a forked child hangs.
        while os.read(sys.stdin.fileno(), 1024):
            pass
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def announce_when_warm(step: int) -> None:
    """The first steps compile and connect, and are not what anyone wants to profile."""
    if step == 5:
        print(READY, flush=True)
