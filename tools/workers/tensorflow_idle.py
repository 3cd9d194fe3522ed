"""A TensorFlow inference server that gets no requests."""

import signal

import tensorflow as tf

from tools.workers.options import READY, exit_with_parent, parse_options


def main() -> None:
    options = parse_options()
    exit_with_parent()
    tf.profiler.experimental.server.start(options.profiler_port)
    tf.tanh(tf.ones(256)).numpy()
    print(READY, flush=True)
    signal.pause()


if __name__ == "__main__":
    main()
