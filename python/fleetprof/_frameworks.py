"""Each framework's own profiler, around a block of this process."""

from __future__ import annotations

import os
import socket
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal, NamedTuple

from fleetprof._errors import UsageError

Framework = Literal["jax", "tensorflow", "pytorch", "pytorch-xla"]


class Wanted(NamedTuple):
    """What is recorded only on request, because it slows the job."""

    python_stacks: bool
    memory: bool


def in_use() -> Framework:
    """A job often imports a second framework for its input alone, so this does not guess."""
    modules: dict[str, Framework] = {"jax": "jax", "tensorflow": "tensorflow", "torch": "pytorch"}
    if "torch_xla" in sys.modules:
        modules["torch"] = "pytorch-xla"
    imported = [framework for module, framework in modules.items() if module in sys.modules]
    if len(imported) == 1:
        return imported[0]
    # No one loads data with JAX: if it has devices, it runs the model.
    has_devices = getattr(sys.modules.get("jax._src.xla_bridge"), "backends_are_initialized", bool)
    if has_devices() and "pytorch-xla" not in imported:
        return "jax"
    if not imported:
        raise UsageError("import jax, tensorflow or torch before fleetprof.profile")
    choices = " or ".join(f'framework="{framework}"' for framework in imported)
    raise UsageError(f"several frameworks are imported: say which runs the model, with {choices}")


def rank_in(framework: Framework) -> int | None:
    """None if the job has one process, or if the trace states its rank, as PyTorch's does."""
    if framework == "jax":
        import jax

        return int(jax.process_index()) if jax.process_count() > 1 else None
    if framework == "pytorch-xla":
        from torch_xla import runtime

        return int(runtime.process_index()) if runtime.process_count() > 1 else None
    return None


# These wait for the device at both ends. Frameworks return before their work is done, so the trace
# would otherwise hold work from before the block, and lack the block's last.


@contextmanager
def _jax(folder: Path, wanted: Wanted) -> Iterator[None]:
    import jax

    options = jax.profiler.ProfileOptions()
    options.host_tracer_level = 2  # Older releases default to 1, which leaves out the ops.
    options.python_tracer_level = int(wanted.python_stacks)
    jax.block_until_ready(jax.live_arrays())
    with jax.profiler.trace(str(folder), profiler_options=options):
        yield
        jax.block_until_ready(jax.live_arrays())


@contextmanager
def _tensorflow(folder: Path, wanted: Wanted) -> Iterator[None]:
    import tensorflow

    profiler = tensorflow.profiler.experimental
    tensorflow.test.experimental.sync_devices()
    with profiler.Profile(
        str(folder), profiler.ProfilerOptions(python_tracer_level=int(wanted.python_stacks))
    ):
        yield
        tensorflow.test.experimental.sync_devices()


@contextmanager
def _pytorch_xla(folder: Path, wanted: Wanted) -> Iterator[None]:
    from torch_xla.core import xla_model
    from torch_xla.debug import profiler

    if wanted.python_stacks:
        raise UsageError("PyTorch/XLA's profiler takes no options, so no python_stacks")
    xla_model.wait_device_ops()
    profiler.start_trace(str(folder))
    try:
        yield
        xla_model.wait_device_ops()
    finally:
        profiler.stop_trace()


@contextmanager
def _pytorch(folder: Path, wanted: Wanted) -> Iterator[None]:
    import torch

    # PyTorch would let a second profiler end the first, and lose its trace.
    if torch.autograd._profiler_enabled():
        raise UsageError("PyTorch's profiler is already running")
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    # The name is of the kind that PyTorch's own handler gives. The profiler waits when it stops.
    file = folder / f"{socket.gethostname()}_{os.getpid()}.{time.time_ns()}.pt.trace.json"
    with torch.profiler.profile(
        record_shapes=True,
        with_stack=wanted.python_stacks,
        profile_memory=wanted.memory,
        on_trace_ready=lambda profiler: profiler.export_chrome_trace(str(file)),
    ):
        yield


RECORDERS = {
    "jax": _jax,
    "tensorflow": _tensorflow,
    "pytorch": _pytorch,
    "pytorch-xla": _pytorch_xla,
}
"""Each writes its trace somewhere under `folder` when the block ends, also by an exception."""
