"""TensorFlow steps fed by two tf.data pipelines. In one, a map takes the input time a record."""

import itertools
import time
from typing import Any

import tensorflow as tf

from tools.workers.options import announce_when_warm, exit_with_parent, parse_options

RECORDS = "records.tfrecord"


def main() -> None:
    options = parse_options()
    exit_with_parent()
    tf.profiler.experimental.server.start(options.profiler_port)
    with tf.io.TFRecordWriter(RECORDS) as writer:
        for _ in range(1000):
            writer.write(bytes(64))

    def decode(record: Any) -> Any:
        return tf.io.decode_raw(record, tf.float32)

    def slowly(values: Any) -> Any:
        time.sleep(options.input_seconds)
        return values

    def augment(values: Any) -> Any:
        return tf.numpy_function(slowly, [values], tf.float32)

    records = tf.data.TFRecordDataset(RECORDS).repeat()
    prefetched = iter(
        records.map(decode, num_parallel_calls=2, name="decode")
        .map(augment, name="augment")
        .batch(4)
        .prefetch(2)
    )
    on_demand = tf.data.Options()
    on_demand.experimental_optimization.apply_default_optimizations = False
    demanded = iter(records.map(decode).with_options(on_demand))

    consume = tf.function(lambda: tf.reduce_sum(next(prefetched)) + tf.reduce_sum(next(demanded)))
    for step in itertools.count():
        with tf.profiler.experimental.Trace("train", step_num=step, _r=1):
            consume().numpy()
        announce_when_warm(step)


if __name__ == "__main__":
    main()
