"""Starts and stops real training jobs on loopback."""

import os
import random
import select
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from tools.paths import ROOT, venv_python
from tools.workers.options import READY

START_TIMEOUT_SECONDS = 240

WORKER_ENVIRONMENT = {
    "PYTHONPATH": str(ROOT),
    "JAX_PLATFORMS": "cpu",
    "PJRT_DEVICE": "CPU",
    "GLOO_SOCKET_IFNAME": "lo",
    "CUDA_VISIBLE_DEVICES": "",
    "TF_CPP_MIN_LOG_LEVEL": "2",
    # Otherwise the CPU's model decides which ops and allocator a trace holds.
    "TF_ENABLE_ONEDNN_OPTS": "0",
    # No proxy and no cloud metadata look-ups: all traffic stays on this machine.
    "no_proxy": "*",
    "no_grpc_proxy": "127.0.0.1,localhost",
    "NO_GCE_CHECK": "true",
    "TPU_SKIP_MDS_QUERY": "1",
    "GCE_METADATA_HOST": "127.0.0.1:9",
}


@dataclass(frozen=True)
class Worker:
    process: subprocess.Popen[bytes]
    profiler_port: int
    folder: Path
    """Its current directory, which starts empty."""
    log: Path

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.profiler_port}"

    @property
    def host_name(self) -> str:
        """Its name in a capture of several workers on this machine."""
        return f"127.0.0.1_{self.profiler_port}"


def free_ports(count: int) -> list[int]:
    """Distinct loopback ports that nothing listens on, in rising order.

    They lie below those that the kernel hands out, which a worker's own sockets could take first.
    """
    ports: set[int] = set()
    while len(ports) < count:
        port = random.randrange(10_000, 32_768)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            ports.add(port)
    return sorted(ports)


@contextmanager
def running_job(
    program: str,
    input_seconds: Sequence[float],
    environment: Mapping[str, str] | None = None,
    venv: str | None = None,
) -> Iterator[list[Worker]]:
    """Runs tools/workers/PROGRAM.py once for each input time, and yields when all take steps.

    The program's name begins with its framework's, which is the `venv` unless another is given.
    """
    python = venv_python(venv or program.partition("_")[0])
    count = len(input_seconds)
    ports = free_ports(2 * count)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="fleetprof-job-")))
        workers: list[Worker] = []
        stack.callback(_stop, workers)
        for rank, seconds in enumerate(input_seconds):
            flags = [f"--rank={rank}", f"--input-seconds={seconds}", "--peer-ports"]
            flags += [str(port) for port in ports[count:]]
            folder = scratch / f"worker{rank}"
            workers.append(_start(python, program, flags, ports[rank], folder, environment or {}))
        _wait_until_ready(workers)
        yield workers


def _start(
    python: Path,
    program: str,
    flags: list[str],
    profiler_port: int,
    folder: Path,
    environment: Mapping[str, str],
) -> Worker:
    folder.mkdir()
    log = folder.with_suffix(".log")
    with log.open("wb") as errors:
        process = subprocess.Popen(
            [python, "-m", f"tools.workers.{program}", f"--profiler-port={profiler_port}", *flags],
            cwd=folder,
            env={**os.environ, **WORKER_ENVIRONMENT, **environment},
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=errors,
            start_new_session=True,
        )
    return Worker(process, profiler_port, folder, log)


def _wait_until_ready(workers: list[Worker]) -> None:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    waiting = {worker.process.stdout: worker for worker in workers if worker.process.stdout}
    while waiting:
        readable, _, _ = select.select(list(waiting), [], [], max(0, deadline - time.monotonic()))
        if not readable:
            raise _start_failure(next(iter(waiting.values())), "did not start in time")
        for output in readable:
            line = output.readline()
            if not line:
                raise _start_failure(waiting[output], "ended before its first steps")
            if line.decode().strip() == READY:
                del waiting[output]


def _start_failure(worker: Worker, what: str) -> RuntimeError:
    log = worker.log.read_text(errors="replace")
    return RuntimeError(f"The worker at {worker.address} {what}. Its log ends:\n{log[-3000:]}")


def _stop(workers: list[Worker]) -> None:
    for worker in workers:
        worker.process.kill()
    for worker in workers:
        worker.process.communicate()
