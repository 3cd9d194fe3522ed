"""Sessions by name: the shared real profiles, fresh captures, and simulated accelerator jobs."""

import subprocess
from contextlib import suppress

from built_jobs import nccl_training, tpu_training
from parallel import alone

from tools.jobs import running_job
from tools.paths import FLEETPROF

SHARED_GPU = ["nvidia-tf-bert", "amd-jax-conv-8gpu", "amd-jax-conv-legacy", "amd-jax-gemm"]
SHARED = ["tpu-inference", *SHARED_GPU, "cpu-reactant"]
BUILT = {"built-tpu-training": tpu_training, "built-nccl": nccl_training}
# A worker in tools/workers, and each of its processes' input time in seconds.
FRESH = {
    "fresh-jax": ("jax_train", [0.002, 0.02]),
    "fresh-tensorflow": ("tensorflow_train", [0.002, 0.02]),
    "fresh-tensorflow-input": ("tensorflow_input", [0.01]),
    "fresh-tensorflow-serving": ("tensorflow_serve", [0.03]),
    "fresh-jax-serving": ("jax_serve", [0.02]),
}
ALL = [*SHARED, *BUILT, *FRESH]


class WorkerDied(Exception):
    pass


def capture_job(logs, program, input_seconds, *flags, venv=None):
    """Runs a job just to capture it, once. Returns its workers, and the session's folder."""
    with alone(), running_job(program, input_seconds, venv=venv) as workers:
        addresses = [worker.address for worker in workers]
        command = [FLEETPROF, "capture", "-l", logs, "--session-id", "job", *flags]
        done = subprocess.run(
            [*command, "-n", *addresses], capture_output=True, text=True, timeout=120
        )
    if "died mid-capture" in done.stdout:
        raise WorkerDied(done.stdout)
    assert done.returncode == 0, done.stderr
    return workers, logs / "plugins" / "profile" / "job"


def make_sample(name, scratch):
    if name in BUILT:
        return BUILT[name](scratch)
    # TensorFlow 2.19's own profiler may crash a multi-worker job; docs/capture.md has the cause.
    for attempt in range(2 if name.startswith("fresh-tensorflow") else 0):
        with suppress(WorkerDied):
            return capture_job(scratch / str(attempt), *FRESH[name], "-d", "1s")[1]
    return capture_job(scratch, *FRESH[name], "-d", "1s")[1]
