"""Training loops as people write them. LOOP in the environment lists what this one does.

`marks` puts each step in a StepTraceAnnotation, `prefetch` loads on a thread of its own, and `mesh`
shards the weights too, on a 2x2 mesh. No loop waits for the step that it has just launched.
"""

import itertools
import os
import queue
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from tools.workers.jax_train import join_job, loss
from tools.workers.options import announce_when_warm, parse_options

WIDTH = 512
# The loss is logged this many steps late, which is all that holds the loop back.
LOG_DELAY = 8


def train_step(weights: Any, batch: Any) -> Any:
    value, gradient = jax.value_and_grad(loss)(weights, batch)
    return weights - 0.01 * gradient, value


def sharded(values: Any, sharding: Any) -> Any:
    return jax.make_array_from_callback(values.shape, sharding, lambda part: values[part])


def read_batches(seconds: float, sharding: Any) -> Iterator[Any]:
    examples = np.random.default_rng(0).random((WIDTH, WIDTH), dtype=np.float32)
    while True:
        time.sleep(seconds)
        yield sharded(examples, sharding)


def prefetched(batches: Iterator[Any]) -> Iterator[Any]:
    ready: queue.Queue[Any] = queue.Queue(maxsize=2)

    def fill() -> None:
        for batch in batches:
            ready.put(batch)

    threading.Thread(target=fill, daemon=True).start()
    while True:
        yield ready.get()


def main() -> None:
    options, loop = parse_options(), os.environ["LOOP"].split()
    devices = join_job(options).devices
    mesh = Mesh(devices.reshape(-1, 2 if "mesh" in loop else 1), ("data", "model"))
    columns = NamedSharding(mesh, PartitionSpec(None, "model"))
    update = jax.jit(train_step, out_shardings=(columns, NamedSharding(mesh, PartitionSpec())))
    weights = sharded(np.eye(WIDTH, dtype=np.float32), columns)
    batches = read_batches(options.input_seconds, NamedSharding(mesh, PartitionSpec("data")))
    if "prefetch" in loop:
        batches = prefetched(batches)

    losses: deque[Any] = deque()
    with Path("finished").open("w", buffering=1) as log:
        for step in itertools.count():
            marker = partial(jax.profiler.StepTraceAnnotation, "train", step_num=step)
            with marker() if "marks" in loop else nullcontext():
                weights, value = update(weights, next(batches))
            losses.append(value)
            if len(losses) > LOG_DELAY:
                print(float(losses.popleft()), time.time_ns(), file=log)
                announce_when_warm(step - LOG_DELAY)


if __name__ == "__main__":
    main()
