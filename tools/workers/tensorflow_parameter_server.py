"""Training in TensorFlow with the weights on a parameter server, which is rank 0."""

import itertools
import time

import tensorflow as tf

from tools.workers.options import READY, announce_when_warm, exit_with_parent, parse_options

WIDTH = 1024
BATCH = 8


def main() -> None:
    options = parse_options()
    exit_with_parent()
    tf.compat.v1.disable_eager_execution()
    server_address, *workers = [f"127.0.0.1:{port}" for port in options.peer_ports]
    cluster = tf.train.ClusterSpec({"ps": [server_address], "worker": workers})
    job, task = ("worker", options.rank - 1) if options.rank else ("ps", 0)
    server = tf.distribute.Server(cluster, job_name=job, task_index=task)
    tf.profiler.experimental.server.start(options.profiler_port)
    if job == "ps":
        print(READY, flush=True)
        server.join()

    with tf.device("/job:ps/task:0"):
        weights = tf.Variable(tf.eye(WIDTH), name="weights")
    with tf.device(f"/job:worker/task:{task}"):
        batch = tf.random.uniform((BATCH, WIDTH))
        (gradient,) = tf.gradients(tf.reduce_mean((tf.tanh(batch @ weights) - batch) ** 2), weights)
    with tf.device("/job:ps/task:0"):
        update = weights.assign_sub(0.01 * gradient, read_value=False)

    session = tf.compat.v1.Session(server.target)
    session.run(weights.initializer)
    for step in itertools.count():
        with tf.profiler.experimental.Trace("train", step_num=step, _r=1):
            with tf.profiler.experimental.Trace("load_batch"):
                time.sleep(options.input_seconds)
            session.run(update)
        announce_when_warm(step)


if __name__ == "__main__":
    main()
