"""A JAX inference server between requests. It serves one for each SIGUSR1."""

import signal

import jax
import jax.numpy as jnp

from tools.workers.options import READY, exit_with_parent, parse_options


def main() -> None:
    # Before any thread starts, so that all of them inherit the mask.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    options = parse_options()
    exit_with_parent()
    jax.profiler.start_server(options.profiler_port)
    predict = jax.jit(jnp.tanh)
    request = jnp.ones(256)
    predict(request).block_until_ready()
    print(READY, flush=True)
    while True:
        signal.sigwait([signal.SIGUSR1])
        with jax.profiler.TraceAnnotation("request"):
            predict(request).block_until_ready()


if __name__ == "__main__":
    main()
