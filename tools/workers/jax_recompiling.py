"""One JAX process whose batch grows every tenth step, so that it compiles anew."""

import itertools
import time

import jax
import numpy as np

from tools.workers.jax_train import WIDTH, train_step
from tools.workers.options import announce_when_warm, exit_with_parent, parse_options


def main() -> None:
    options = parse_options()
    exit_with_parent()
    jax.profiler.start_server(options.profiler_port)
    update = jax.jit(train_step)
    weights = jax.numpy.eye(WIDTH)
    for step in itertools.count():
        with jax.profiler.StepTraceAnnotation("train", step_num=step):
            time.sleep(options.input_seconds)
            batch = np.ones((8 + step // 10, WIDTH), dtype=np.float32)
            weights = update(weights, batch).block_until_ready()
        announce_when_warm(step)


if __name__ == "__main__":
    main()
