"""A JAX server that marks its requests. Each spends the input time before it runs the model."""

import itertools
import time

import jax
import jax.numpy as jnp

from tools.workers.options import announce_when_warm, exit_with_parent, parse_options


def main() -> None:
    options = parse_options()
    exit_with_parent()
    jax.profiler.start_server(options.profiler_port)
    model = jax.jit(lambda query: jnp.tanh(query @ query))
    query = jnp.eye(256)
    for count in itertools.count():
        with jax.profiler.TraceAnnotation("predict", _r=-1, model_id="square"):
            time.sleep(options.input_seconds)
            model(query).block_until_ready()
        time.sleep(0.005)
        announce_when_warm(count)


if __name__ == "__main__":
    main()
