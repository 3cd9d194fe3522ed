"""Data-parallel training in JAX on CPU, with gradients summed over gloo."""

import itertools
import time
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from tools.workers.options import Options, announce_when_warm, exit_with_parent, parse_options

WIDTH = 256
BATCH = 128


def loss(weights: Any, batch: Any) -> Any:
    return jnp.mean((jnp.tanh(batch @ weights) @ weights.T - batch) ** 2)


def train_step(weights: Any, batch: Any) -> Any:
    return weights - 0.01 * jax.grad(loss)(weights, batch)


def join_job(options: Options) -> Any:
    """Returns a mesh over all workers' devices."""
    exit_with_parent()
    jax.config.update("jax_cpu_collectives_implementation", "gloo")
    coordinator = f"127.0.0.1:{options.peer_ports[0]}"
    jax.distributed.initialize(
        coordinator,
        len(options.peer_ports),
        options.rank,
        cluster_detection_method="deactivate",
        coordinator_bind_address=coordinator,
    )
    jax.profiler.start_server(options.profiler_port)
    return Mesh(np.array(jax.devices()), ("data",))


def main() -> None:
    options = parse_options()
    mesh = join_job(options)
    replicated = NamedSharding(mesh, PartitionSpec())
    sharded = NamedSharding(mesh, PartitionSpec("data"))
    update = jax.jit(train_step, out_shardings=replicated)
    weights = jax.make_array_from_process_local_data(replicated, np.eye(WIDTH, dtype=np.float32))
    examples = np.random.default_rng(options.rank).random((BATCH, WIDTH), dtype=np.float32)

    for step in itertools.count():
        with jax.profiler.StepTraceAnnotation("train", step_num=step):
            with jax.profiler.TraceAnnotation("load_batch"):
                time.sleep(options.input_seconds)
                batch = jax.make_array_from_process_local_data(sharded, examples)
            weights = update(weights, batch).block_until_ready()
        announce_when_warm(step)


if __name__ == "__main__":
    main()
