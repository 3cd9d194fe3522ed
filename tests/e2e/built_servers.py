"""Simulated servers on a TPU and a GPU, and real captures with a call renamed to be a request."""

import itertools

from built_jobs import H100_PLANE, START_UNIX_NS, TPU_PLANE
from xspace_writer import MS, US, Space, fields, message

BATCHES = 6


def _contexts(context_type):
    """Yields the stats of a producer and of its consumers."""
    for number in itertools.count(1):
        yield {"_pt": context_type, "_p": number}, {"_ct": context_type, "_c": number}


def tpu_server(folder, launches=1):
    """Two requests make a batch, which copies in for 0.4 ms, takes 0.3 ms to launch, computes for
    1 ms more than the batch before, and copies out for 0.2 ms."""
    space = Space("server", START_UNIX_NS)
    tpu = space.plane("/device:TPU:0", **TPU_PLANE)
    batcher, runtime, callbacks = map(space.thread, ("batcher", "runtime", "callbacks"))
    queues, tasks = _contexts(4), _contexts(7)

    def transfer(direction, start, length):
        producer, consumer = next(tasks)
        name = f"tpu::System::Transfer{direction}Device"
        batcher.add(name, start - 10 * US, 5 * US, **producer)
        runtime.add(f"{name}=>IssueEvent", start, 20 * US, **consumer)
        callbacks.add(f"{name}=>IssueEvent=>Done", start + length - 10 * US, 10 * US, **consumer)

    for number in range(BATCHES):
        start, computing = (10 + 20 * number) * MS, (2 + number) * MS
        began = start + 3 * MS
        done = began + 1200 * US + computing
        producer, consumer = next(queues)
        for client in range(2):
            thread, arrived = space.thread(f"client{client}"), start + client * 1300 * US
            thread.add("BatchingSessionRun", arrived, done + 900 * US - arrived)
            size = {"batching_input_task_size": client + 1}
            thread.add("ScheduleWithoutSplit", arrived + 100 * US, 10 * US, **size, **producer)
        batcher.add("ProcessBatch", began, done + 700 * US - began, **consumer)
        padding = {"batch_size_after_padding": 4 + number, "padding_amount": 1 + number}
        batcher.add("MergeInputTensors", began + 50 * US, 30 * US, **padding)
        batcher.add("SessionRun", began + 100 * US, done + 500 * US - began, _r=1, model_id="m:1")
        transfer("To", began + 200 * US, 400 * US)
        for launch in range(launches):
            producer, consumer = next(tasks)
            batcher.add("tpu::System::Execute", began + (700 + 50 * launch) * US, US, **producer)
        runtime.add(
            "tpu::System::Execute=>IssueSequencedEvent", began + 990 * US, 50 * US, **consumer
        )
        run = {"run_id": number + 1, "queue_id": 0, "core_type": 0}
        host_run = run | {"run_id": 1 << 40 | number + 1, "device_ordinal": 0}
        runtime.add("DoEnqueueProgram", began + MS, 10 * US, **host_run)
        tpu.line("XLA Modules").add("jit_serve(7)", done - computing, computing, **run)
        callbacks.add("CompleteCallbacks", done + 50 * US, 10 * US, **host_run)
        transfer("From", done + 100 * US, 200 * US)
    return space.write(folder / "server.xplane.pb").parent


def gpu_server(folder):
    """A request prepares for 1 ms, copies in for 0.4 ms, computes for 1 ms more than the request
    before, copies out for 0.2 ms, and takes 0.5 ms to answer."""
    space = Space("server", START_UNIX_NS)
    python = space.thread("python")
    stream = space.plane("/device:GPU:0", **H100_PLANE).line("Stream #7(Compute)")
    correlations = itertools.count(1)
    for number in range(BATCHES):
        start = (10 + 20 * number) * MS
        launched, time = start + MS, start + 1100 * US
        work = [("MemcpyH2D", 400 * US), ("gemm", (2 + number) * MS), ("MemcpyD2H", 200 * US)]
        for name, length in work:
            correlation = {"correlation_id": next(correlations)}
            python.add("cuLaunchKernel", launched, 20 * US, device_id=0, **correlation)
            stream.add(name, time, length, **correlation)
            launched, time = launched + 20 * US, time + length
        python.add("predict", start, time + 500 * US - start, _r=-1, model_id=f"m{number % 2}")
    return space.write(folder / "server.xplane.pb").parent


def with_requests(profile, name, folder):
    """A copy of the file in which the events of that name are requests."""

    def rename(data, path):
        if not path:
            return b"BatchingSessionRun" if data == name.encode() else data
        return message(*((n, rename(v, path[1:]) if n == path[0] else v) for n, v in fields(data)))

    # Planes, their event metadata, its entries' values, and their names.
    (folder / profile.name).write_bytes(rename(profile.read_bytes(), [1, 4, 2, 2]))
    return folder
