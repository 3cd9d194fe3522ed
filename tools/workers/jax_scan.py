"""A scan over many small matrix products: the most trace for the least computing."""

import itertools
import time
from typing import Any

import jax
import jax.numpy as jnp

from tools.workers.options import announce_when_warm, exit_with_parent, parse_options

LAYERS = 1000
WIDTH = 32


def forward(state: Any, layers: Any) -> Any:
    return jax.lax.scan(lambda x, layer: (jnp.tanh(x @ layer), None), state, layers)[0]


def main() -> None:
    options = parse_options()
    exit_with_parent()
    jax.profiler.start_server(options.profiler_port)
    run = jax.jit(forward)
    state = jnp.ones((WIDTH, WIDTH))
    layers = jnp.full((LAYERS, WIDTH, WIDTH), 1 / WIDTH)
    for step in itertools.count():
        with jax.profiler.StepTraceAnnotation("train", step_num=step):
            with jax.profiler.TraceAnnotation("load_batch"):
                time.sleep(options.input_seconds)
            run(state, layers).block_until_ready()
        announce_when_warm(step)


if __name__ == "__main__":
    main()
