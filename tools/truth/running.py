"""Runs trials as real jobs of four processes. Call it under scripts/loopback-only."""

import itertools
import shutil
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

from tools.jobs import START_TIMEOUT_SECONDS, free_ports
from tools.paths import FLEETPROF, venv_python
from tools.torchrun import Launch, launched, machine_flags
from tools.truth.host_code import HANG_SIGNAL
from tools.truth.trial import RANKS, Trial, save

SECONDS_A_TRIAL = 120
HANG_WINDOW_SECONDS = 8


def build_device_sleep(folder: Path) -> Path:
    ask = [venv_python("jax"), "-c", "import jax; print(jax.ffi.include_dir())"]
    headers = subprocess.check_output(ask, text=True).strip()  # type: ignore[arg-type]
    library = folder / "device_sleep.so"
    source = Path(__file__).with_name("device_sleep.cc")
    flags = ["-std=c++20", "-O1", "-shared", "-fPIC", "-isystem", headers]
    subprocess.run(["g++", *flags, source, "-o", library], check=True)
    return library


def commands_of(trials: list[Trial], folder: Path, ports: list[int]) -> list[list[str | Path]]:
    """The last of the ports is JAX's coordinator's, and the others are for capturing."""
    listed = folder / "running.json"
    save(trials, listed)
    if trials[0].framework == "jax":
        library = build_device_sleep(folder)
        job: list[str | Path] = [venv_python("jax"), "-m", "tools.truth.jax_job", listed, folder]
        return [
            [*job, library, str(rank), str(ports[-1]), str(ports[rank])] for rank in range(RANKS)
        ]
    command: list[str | Path] = [
        *(venv_python("pytorch"), "-m", "torch.distributed.run", f"--nproc-per-node={RANKS}"),
        *(*machine_flags(1)[0], "-m", "tools.truth.pytorch_job", str(listed), str(folder)),
    ]
    capturable: list[str | Path] = [FLEETPROF, "run", "--listen", f"127.0.0.1:{ports[0]}", "--"]
    return [capturable + command if trials[0].fault == "hang" else command]


def capture_hang(trial: Trial, launches: list[Launch], ports: list[int], folder: Path) -> None:
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while sum(launch.ready_ranks() for launch in launches) < RANKS:
        if time.monotonic() > deadline:
            raise RuntimeError(f"{trial.name} did not start:\n{launches[0].output()[-3000:]}")
        time.sleep(0.1)
    profile = folder / trial.name / "planted" / "profile"
    hosts = [f"127.0.0.1:{port}" for port in ports[: len(launches)]]
    flags = ["-d", f"{HANG_WINDOW_SECONDS}s", "--python-tracer-level"]
    flags.append(str(int(trial.tracing == "python")))
    with subprocess.Popen(
        [FLEETPROF, "capture", "-l", profile, "-n", *hosts, *flags],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    ) as capture:
        # PyTorch's window opens 3.5 s after the command.
        time.sleep(HANG_WINDOW_SECONDS / 3 + (3.5 if trial.framework == "pytorch" else 0))
        for launch in launches:
            (launch.log.parent / HANG_SIGNAL).touch()
    if capture.returncode != 0:
        raise RuntimeError(f"{trial.name} could not be captured")
    if trial.framework == "jax":
        for rank, port in enumerate(ports[:RANKS]):
            (file,) = profile.rglob(f"*_{port}.xplane.pb")
            file.rename(file.with_name(f"rank{rank}.xplane.pb"))


def run_together(trials: list[Trial], folder: Path) -> None:
    ports = free_ports(RANKS + 1)
    with ExitStack() as stack:
        launches = [
            stack.enter_context(launched(each)) for each in commands_of(trials, folder, ports)
        ]
        if trials[0].fault == "hang":
            return capture_hang(trials[0], launches, ports, folder)
        for launch in launches:
            if launch.process.wait(START_TIMEOUT_SECONDS + SECONDS_A_TRIAL * len(trials)) != 0:
                raise RuntimeError(f"A job failed. Its log ends:\n{launch.output()[-5000:]}")


def run_trials(trials: list[Trial], folder: Path) -> None:
    """Leaves each trial's profiles and step times in a folder of its name.

    Trials of one model share their processes, since starting those takes longer than a trial.
    """
    folder.mkdir(parents=True, exist_ok=True)
    for trial in trials:
        shutil.rmtree(folder / trial.name, ignore_errors=True)
    for _, group in itertools.groupby(trials, lambda t: (t.framework, t.layout, t.fault == "hang")):
        run_together(list(group), folder)
