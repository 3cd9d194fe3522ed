"""Ranks 0 and 2 of four sum their gradients with each other, and so do ranks 1 and 3."""

import itertools
import time
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from tools.workers.jax_train import BATCH, WIDTH, join_job
from tools.workers.options import announce_when_warm, parse_options


def gradient(batch: Any) -> Any:
    return jax.lax.psum(batch.T @ batch, "data")


def main() -> None:
    options = parse_options()
    mesh = Mesh(join_job(options).devices.reshape(2, 2), ("data", "model"))
    rows = PartitionSpec(("data", "model"))
    step = jax.jit(
        jax.shard_map(gradient, mesh=mesh, in_specs=rows, out_specs=PartitionSpec("model"))
    )
    examples = np.ones((BATCH, WIDTH), dtype=np.float32)
    batch = jax.make_array_from_process_local_data(NamedSharding(mesh, rows), examples)

    for number in itertools.count():
        with jax.profiler.StepTraceAnnotation("train", step_num=number):
            with jax.profiler.TraceAnnotation("load_batch"):
                time.sleep(options.input_seconds)
            step(batch).block_until_ready()
        announce_when_warm(number)


if __name__ == "__main__":
    main()
