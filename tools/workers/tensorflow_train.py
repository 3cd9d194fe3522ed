"""Data-parallel training in TensorFlow on CPU, under MultiWorkerMirroredStrategy."""

import itertools
import json
import os
import time
from typing import Any

import tensorflow as tf

from tools.workers.options import announce_when_warm, exit_with_parent, parse_options

WIDTH = 256
BATCH = 128


def main() -> None:
    options = parse_options()
    exit_with_parent()
    os.environ["TF_CONFIG"] = json.dumps(
        {
            "cluster": {"worker": [f"127.0.0.1:{port}" for port in options.peer_ports]},
            "task": {"type": "worker", "index": options.rank},
        }
    )
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    tf.profiler.experimental.server.start(options.profiler_port)
    with strategy.scope():
        weights = tf.Variable(tf.eye(WIDTH), aggregation=tf.VariableAggregation.ONLY_FIRST_REPLICA)

    def replica_step(batch: Any) -> Any:
        with tf.GradientTape() as tape:
            loss = tf.reduce_mean((tf.tanh(batch @ weights) - batch) ** 2)
        gradient = tape.gradient(loss, weights)
        return tf.distribute.get_replica_context().all_reduce("MEAN", gradient)

    train_step = tf.function(lambda batch: strategy.run(replica_step, args=(batch,)))

    for step in itertools.count():
        with tf.profiler.experimental.Trace("train", step_num=step, _r=1):
            with tf.profiler.experimental.Trace("load_batch"):
                time.sleep(options.input_seconds)
                batch = tf.random.uniform((BATCH, WIDTH))
            train_step(batch).numpy()
        announce_when_warm(step)


if __name__ == "__main__":
    main()
