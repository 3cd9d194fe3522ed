"""Runs the program with little memory, so that a large allocation fails the test."""

import os
import resource

MIB = 1 << 20


def expansion_limit(size):
    return MIB + 256 * size


def capped(mebibytes=100):
    """Options for subprocess. The kernel counts private memory, which includes threads' stacks."""

    def set_limits():
        resource.setrlimit(resource.RLIMIT_DATA, (mebibytes * MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_STACK, (MIB,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    return {"preexec_fn": set_limits, "env": os.environ | {"FLEETPROF_THREADS": "1"}}
