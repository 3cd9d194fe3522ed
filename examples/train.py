"""The slow job of docs/guide.md: data-parallel JAX training in two processes, on CPU.

Start it twice, with the ranks 0 and 1. It runs for some minutes.
"""

import argparse
import os

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

WIDTH, LAYERS, BATCH, STEPS = 128, 3, 512, 20_000
COORDINATOR = "127.0.0.1:9100"


def loss(params, batch):
    x = batch
    for number, (up, down) in enumerate(params):
        with jax.named_scope(f"block_{number}"):
            with jax.named_scope("up"):
                hidden = jax.nn.relu(x @ up)
            with jax.named_scope("down"):
                x = x + hidden @ down
    return jnp.mean(x**2)


def train_step(params, batch):
    gradients = jax.grad(loss)(params, batch)
    return jax.tree.map(lambda weights, gradient: weights - 1e-3 * gradient, params, gradients)


def log_percentiles(params):
    return [np.percentile(np.asarray(leaf), range(101)) for leaf in jax.tree.leaves(params)]


def join_job(rank):
    # Each process keeps to one core, as if it had a machine to itself.
    cores = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, [cores[rank % len(cores)]])
    jax.config.update("jax_platforms", "cpu")
    jax.config.update("jax_cpu_collectives_implementation", "gloo")
    jax.config.update("jax_enable_preemption_service", False)  # So that `kill` ends it.
    jax.distributed.initialize(
        COORDINATOR,
        num_processes=2,
        process_id=rank,
        cluster_detection_method="deactivate",
        coordinator_bind_address=COORDINATOR,
    )
    return Mesh(np.array(jax.devices()), ("data",))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rank", type=int, choices=(0, 1))
    parser.add_argument("--log-every", type=int, default=1, metavar="STEPS")
    args = parser.parse_args()

    mesh = join_job(args.rank)
    replicated = NamedSharding(mesh, PartitionSpec())
    by_rows = NamedSharding(mesh, PartitionSpec("data"))
    random = np.random.default_rng(0)
    shapes = (WIDTH, 4 * WIDTH), (4 * WIDTH, WIDTH)
    params = jax.device_put(
        [[0.02 * random.standard_normal(shape, "f") for shape in shapes] for _ in range(LAYERS)],
        replicated,
    )
    examples = np.random.default_rng(args.rank).standard_normal((BATCH, WIDTH), "f")
    update = jax.jit(train_step, out_shardings=replicated)

    jax.profiler.start_server(9012 + args.rank)
    for step in range(STEPS):
        with jax.profiler.StepTraceAnnotation("train", step_num=step):
            with jax.profiler.TraceAnnotation("load_batch"):
                batch = jax.make_array_from_process_local_data(by_rows, examples)
            params = jax.block_until_ready(update(params, batch))
            if args.rank == 0 and step % args.log_every == 0:
                with jax.profiler.TraceAnnotation("log_percentiles"):
                    log_percentiles(params)
        if step == 3:
            print(f"Rank {args.rank} is training.", flush=True)


if __name__ == "__main__":
    main()
