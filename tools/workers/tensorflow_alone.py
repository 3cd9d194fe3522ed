"""TensorFlow steps with no peers, which are safe to capture many times (see docs/capture.md)."""

import itertools
import time

import tensorflow as tf

from tools.workers.options import announce_when_warm, exit_with_parent, parse_options


def main() -> None:
    options = parse_options()
    exit_with_parent()
    tf.profiler.experimental.server.start(options.profiler_port)
    square = tf.function(lambda matrix: matrix @ matrix)
    for step in itertools.count():
        with tf.profiler.experimental.Trace("train", step_num=step, _r=1):
            with tf.profiler.experimental.Trace("load_batch"):
                time.sleep(options.input_seconds)
            square(tf.eye(64)).numpy()
        announce_when_warm(step)


if __name__ == "__main__":
    main()
