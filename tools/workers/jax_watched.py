"""Data-parallel training in JAX that can be made to go wrong while it runs: see faults.py."""

import itertools
import os
from contextlib import nullcontext

import jax
import numpy as np
from jax.sharding import NamedSharding, PartitionSpec

from tools.workers.faults import CHECKPOINT_EVERY, Faults
from tools.workers.jax_train import BATCH, WIDTH, join_job, train_step
from tools.workers.options import announce_when_warm, parse_options


def main() -> None:
    options = parse_options()
    mesh = join_job(options)
    faults = Faults(options.rank, jax.profiler.TraceAnnotation)
    replicated = NamedSharding(mesh, PartitionSpec())
    sharded = NamedSharding(mesh, PartitionSpec("data"))
    update = jax.jit(train_step, out_shardings=replicated)
    weights = jax.make_array_from_process_local_data(replicated, np.eye(WIDTH, dtype=np.float32))
    examples = np.random.default_rng(options.rank).random((BATCH, WIDTH), dtype=np.float32)
    augment = jax.jit(lambda x: jax.numpy.sort(jax.numpy.tanh(x)))
    is_marked = "NO_STEP_MARKERS" not in os.environ

    for step in itertools.count():
        marker = jax.profiler.StepTraceAnnotation("train", step_num=step)
        with marker if is_marked else nullcontext():
            faults.load_batch(options.input_seconds)
            if step % CHECKPOINT_EVERY == 0 and faults.seconds("recompile"):
                augment(np.ones(step, np.float32))
            batch = jax.make_array_from_process_local_data(sharded, examples)
            weights = update(weights, batch).block_until_ready()
        faults.end_step(step)
        announce_when_warm(step)


if __name__ == "__main__":
    main()
