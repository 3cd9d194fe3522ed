"""Three clients of one session, whose batching op pads to 4. A batch takes the input time."""

import itertools
import threading
import time
from typing import Any

import tensorflow as tf

from tools.workers.options import announce_when_warm, exit_with_parent, parse_options

BATCH_TIMEOUT_MICROSECONDS = 10_000


def main() -> None:
    options = parse_options()
    exit_with_parent()
    tf.profiler.experimental.server.start(options.profiler_port)
    tf.compat.v1.disable_eager_execution()

    def slowly(values: Any) -> Any:
        time.sleep(options.input_seconds)
        return values

    def model(batch: Any) -> Any:
        return tf.numpy_function(slowly, [batch @ tf.eye(16)], tf.float32)

    batched = tf.nondifferentiable_batch_function(
        num_batch_threads=1,
        max_batch_size=4,
        batch_timeout_micros=BATCH_TIMEOUT_MICROSECONDS,
        allowed_batch_sizes=[4],
    )(model)
    query = tf.compat.v1.placeholder(tf.float32, [None, 16])
    answer = batched(query)
    session = tf.compat.v1.Session()

    def ask() -> None:
        session.run(answer, {query: [[1.0] * 16]})

    def keep_asking() -> None:
        while True:
            ask()

    for _ in range(2):
        threading.Thread(target=keep_asking, daemon=True).start()
    for count in itertools.count():
        ask()
        announce_when_warm(count)


if __name__ == "__main__":
    main()
