"""The profiles on which fleetprof and its peers are compared."""

import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tools.bench import many_ops
from tools.bench.traces import capture_scan, capture_transformer
from tools.paths import BUILD, ROOT

SHARED = ROOT.parent / "shared" / "profiles"
PROGRAMS = BUILD / "release" / "tools"


@dataclass(frozen=True)
class Workload:
    write: Callable[[Path], None]
    """Makes one host's file. Raises FileNotFoundError if it needs `../shared`, which is absent."""
    has_hlo_ops: bool = True
    """Otherwise its op table is that of the framework's ops."""
    hosts: int = 1

    def make(self, folder: Path) -> list[Path]:
        """Hosts are copies, not links, so that each must be read from the disk."""
        folder.mkdir()
        files = [folder / f"host{host}.xplane.pb" for host in range(self.hosts)]
        self.write(files[0])
        for file in files[1:]:
            shutil.copyfile(files[0], file)
        return files


def capture_jax(path: Path) -> None:
    capture_scan(path.parent.parent, 90).rename(path)


def capture_model(seconds: float, flags: list[str], path: Path) -> None:
    logs = path.parent.with_name(f"{path.parent.name} logs")
    capture_transformer(logs, seconds, *flags).rename(path)


def repeat(profile: str, megabytes: int, path: Path) -> None:
    sources = list((SHARED / profile).rglob("*.xplane.pb"))
    if not sources:
        raise FileNotFoundError(f"../shared/profiles/{profile} is absent")
    subprocess.run([PROGRAMS / "repeat_profile", sources[0], path, str(megabytes)], check=True)


WORKLOADS = {
    "jax-cpu": Workload(capture_jax),
    "tpu-100mb": Workload(partial(repeat, "tpu-inference", 100)),
    "tpu-1gb": Workload(partial(repeat, "tpu-inference", 1000)),
    "gpu-100mb": Workload(partial(repeat, "nvidia-tf-bert", 100), has_hlo_ops=False),
    "gpu-1gb": Workload(partial(repeat, "nvidia-tf-bert", 1000), has_hlo_ops=False),
    "transformer": Workload(partial(capture_model, 6, [])),
    "python-stacks": Workload(partial(capture_model, 6, ["--python-tracer-level=1"])),
    "many-ops": Workload(many_ops.write_profile),
    "256-hosts": Workload(partial(repeat, "tpu-inference", 20), hosts=256),
}
