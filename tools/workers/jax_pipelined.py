"""A JAX job that launches steps ahead of their running, with a collective of its own naming."""

import itertools
import time
from collections import deque
from typing import Any

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from tools.workers.jax_train import WIDTH, join_job
from tools.workers.options import announce_when_warm, parse_options

STEPS_IN_FLIGHT = 3


def average(state: Any) -> Any:
    return state * 0.5 + jax.lax.psum(jax.numpy.tanh(state @ state), "data")


def main() -> None:
    options = parse_options()
    mesh = join_job(options)
    spec = PartitionSpec("data")
    update = jax.jit(jax.shard_map(average, mesh=mesh, in_specs=spec, out_specs=spec))
    own_part = np.eye(WIDTH, dtype=np.float32)
    states = deque([jax.make_array_from_process_local_data(NamedSharding(mesh, spec), own_part)])

    for step in itertools.count():
        with jax.profiler.StepTraceAnnotation("train", step_num=step):
            with jax.profiler.TraceAnnotation("load_batch"):
                time.sleep(options.input_seconds)
            states.append(update(states[-1]))
            if len(states) > STEPS_IN_FLIGHT:
                states.popleft().block_until_ready()
        announce_when_warm(step)


if __name__ == "__main__":
    main()
