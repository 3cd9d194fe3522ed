"""Starts the plain PyTorch jobs of tools/workers with torchrun, on loopback over gloo.

torchrun's store listens on every interface, so call these under scripts/loopback-only.
"""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tools.jobs import START_TIMEOUT_SECONDS, WORKER_ENVIRONMENT, free_ports
from tools.paths import venv_python
from tools.workers.options import READY

ENVIRONMENT = WORKER_ENVIRONMENT | {"OMP_NUM_THREADS": "1"}


@dataclass(frozen=True)
class TorchJob:
    program: Literal["ddp", "fsdp_tp", "pipeline", "watched"]
    ranks: int = 4
    """On each machine. `fsdp_tp` needs four in all."""
    slow_rank: int = -1
    loader_seconds: float = 0
    """How much longer the slow rank takes to load a batch."""
    extra_matmuls: int = 0
    """Products of 512x512 matrices that the slow rank adds to each forward pass."""
    loader_workers: int = 0
    """Processes of each rank's DataLoader. With none, it loads on the training thread."""

    def command(self, *launcher_flags: str) -> list[str]:
        """By default it is alone on one machine. It runs until its standard input closes."""
        return [
            *(str(venv_python("pytorch")), "-m", "torch.distributed.run"),
            f"--nproc-per-node={self.ranks}",
            *(launcher_flags or machine_flags(1)[0]),
            *("-m", f"tools.workers.pytorch_{self.program}"),
            f"--slow-rank={self.slow_rank}",
            f"--loader-seconds={self.loader_seconds}",
            f"--extra-matmuls={self.extra_matmuls}",
            f"--loader-workers={self.loader_workers}",
        ]


def machine_flags(machines: int) -> list[list[str]]:
    """torchrun's flags for each machine of one job."""
    shared = [
        f"--nnodes={machines}",
        "--master-addr=127.0.0.1",
        f"--master-port={free_ports(1)[0]}",
    ]
    return [[*shared, f"--node-rank={machine}"] for machine in range(machines)]


@dataclass(frozen=True)
class Launch:
    process: subprocess.Popen[bytes]
    log: Path
    """Its standard output and standard error."""

    def output(self) -> str:
        return self.log.read_text(errors="replace")

    def ready_ranks(self) -> int:
        """How many have taken their first steps. Raises if the job has ended."""
        if self.process.poll() is not None:
            raise RuntimeError(f"The job has ended. Its log ends:\n{self.output()[-5000:]}")
        return self.output().count(READY)


@contextmanager
def launched(
    command: Sequence[str | Path], environment: Mapping[str, str] | None = None
) -> Iterator[Launch]:
    """Yields at once. Afterwards it ends the job, by closing the ranks' standard input."""
    with tempfile.TemporaryDirectory(prefix="fleetprof-job-") as scratch:
        log = Path(scratch) / "log"
        with (
            log.open("ab") as output,
            subprocess.Popen(
                command,
                cwd=scratch,
                env={**os.environ, **ENVIRONMENT, **(environment or {})},
                stdin=subprocess.PIPE,
                stdout=output,
                stderr=output,
                start_new_session=True,
            ) as process,
        ):
            yield Launch(process, log)


def profile_itself(
    job: TorchJob,
    folder: Path,
    *,
    active_steps: int = 5,
    record_shapes: bool = False,
    with_stack: bool = False,
    profile_memory: bool = False,
    gzip: bool = False,
) -> list[Path]:
    """Runs the job under torch.profiler, and returns the traces that it left in `folder`."""
    switches = {
        "--record-shapes": record_shapes,
        "--with-stack": with_stack,
        "--profile-memory": profile_memory,
        "--gzip": gzip,
    }
    flags = [f"--trace-directory={folder.resolve()}", f"--active-steps={active_steps}"]
    flags += [switch for switch, wanted in switches.items() if wanted]
    with launched([*job.command(), *flags]) as launch:
        if launch.process.wait(START_TIMEOUT_SECONDS) != 0:
            raise RuntimeError(f"{job} failed. Its log ends:\n{launch.output()[-5000:]}")
    return sorted(folder.glob("*.pt.trace.json*"))
