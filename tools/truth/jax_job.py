"""One process of a JAX job, which runs each trial with its fault and then without."""

import argparse
import ctypes
import gc
import itertools
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.experimental.multihost_utils import sync_global_devices
from jax.sharding import Mesh, NamedSharding, PartitionSpec

from tools.truth.host_code import Host, announce_ready, record_period
from tools.truth.trial import RANKS, WARM_UP_STEPS, Layout, Trial, load
from tools.workers.jax_train import join_job
from tools.workers.options import Options

WIDTH = 64
LAYERS = 2
MICROBATCHES = 3
BOTH = ("fsdp", "tensor")
BY_DEVICE = PartitionSpec(BOTH)
new_lengths = itertools.count(17)


def sleep(x: Any, seconds: Any) -> Any:
    results = (jax.ShapeDtypeStruct(x.shape, x.dtype), jax.ShapeDtypeStruct((1,), jnp.uint32))
    return jax.ffi.ffi_call("device_sleep", results)(x, seconds)


def identity(x: Any, seconds: Any) -> Any:
    return sleep(x, seconds / 2)[0]


heavy_op = jax.custom_vjp(identity)
heavy_op.defvjp(
    lambda x, seconds: (identity(x, seconds), seconds),
    lambda seconds, gradient: (identity(gradient, seconds), 0 * seconds),
)


def data_parallel(weights: Any, x: Any, seconds: Any) -> Any:
    for _ in range(LAYERS):
        x = heavy_op(jnp.tanh(x @ weights), seconds / LAYERS)
    return x


def fsdp_tensor(weights: Any, x: Any, seconds: Any) -> Any:
    for layer in range(LAYERS):
        whole = jax.lax.all_gather(weights[: WIDTH // 2] + layer, "fsdp", tiled=True)
        x = jax.lax.psum(heavy_op(jnp.tanh(x @ whole), seconds / LAYERS), "tensor")
    return x


def pipeline(weights: Any, x: Any, seconds: Any) -> Any:
    ticks = MICROBATCHES + RANKS - 1
    onward = [(stage, (stage + 1) % RANKS) for stage in range(RANKS)]

    def tick(x: Any, _: None) -> Any:
        x = heavy_op(jnp.tanh(x @ weights), seconds / ticks)
        return jax.lax.ppermute(x, BOTH, onward), None

    return jax.lax.scan(tick, x, length=ticks)[0]


def make_step(layout: Layout, mesh: Any) -> Callable[..., Any]:
    model = {"data": data_parallel, "fsdp_tensor": fsdp_tensor, "pipeline": pipeline}[layout]

    def train_step(weights: Any, batch: Any, seconds: Any) -> Any:
        loss, gradient = jax.value_and_grad(lambda w: model(w, batch, seconds).mean())(weights)
        if layout == "data":
            gradient = jax.lax.pmean(gradient, BOTH)
        weights, done_at = sleep(weights - 1e-3 * gradient, 0 * seconds)
        return weights, loss[None], done_at

    sharded = jax.shard_map(
        train_step, mesh=mesh, in_specs=BY_DEVICE, out_specs=BY_DEVICE, check_vma=False
    )
    return jax.jit(sharded)  # type: ignore[no-any-return]


class Trainer:
    def __init__(self, layout: Layout) -> None:
        mesh = Mesh(np.array(jax.devices()).reshape(2, 2), BOTH)
        self.sharding = NamedSharding(mesh, BY_DEVICE)
        self.train_step = make_step(layout, mesh)
        self.weights = self.shard(np.eye(WIDTH))

    def shard(self, own: Any) -> Any:
        return jax.make_array_from_process_local_data(self.sharding, np.float32(own))

    def loop(self, host: Host, steps: Iterable[int]) -> list[Any]:
        """Returns when each step was done."""
        trial = host.trial
        done = []
        for step in steps:
            is_marked = trial.tracing == "annotations"
            marker = jax.profiler.StepTraceAnnotation("train", step_num=step) if is_marked else None
            with marker or nullcontext():
                host.load_batch()
                is_new = trial.has("recompile") and trial.strikes(step)
                batch = self.shard(np.ones((next(new_lengths) if is_new else 16, WIDTH)))
                seconds = self.shard([trial.work_seconds(host.rank, step)])
                self.weights, loss, done_at = self.train_step(self.weights, batch, seconds)
                done.append(done_at)
                if trial.has("sync"):
                    float(loss.addressable_data(0)[0])
                if trial.fault == "sync":
                    host.log_metrics()
                if host.is_checkpoint_due(step):
                    host.save_checkpoint(lambda: np.asarray(self.weights.addressable_data(0)))
                if host.is_collection_due(step):
                    gc.collect()
                if trial.steps_in_flight is not None and trial.steps_in_flight < len(done):
                    done[-1 - trial.steps_in_flight].block_until_ready()
        return jax.block_until_ready(done)  # type: ignore[no-any-return]

    def measure(self, trial: Trial, rank: int, folder: Path) -> None:
        host = Host(trial, rank, jax.profiler.TraceAnnotation)
        self.loop(host, range(-WARM_UP_STEPS, 0))
        options = jax.profiler.ProfileOptions()
        options.python_tracer_level = int(trial.tracing == "python")
        with jax.profiler.trace(folder / f"raw{rank}", profiler_options=options):
            done = self.loop(host, range(trial.steps))
        stamps = np.concatenate([each.addressable_data(0) for each in done])
        record_period(folder, rank, list((stamps - stamps[0]) / 1e6))
        # JAX names a file after its machine, and here all ranks are on one.
        (written,) = (folder / f"raw{rank}").rglob("*.xplane.pb")
        (folder / "profile").mkdir(exist_ok=True)
        written.rename(folder / "profile" / f"rank{rank}.xplane.pb")
        sync_global_devices("measured")


def main() -> None:
    parser = argparse.ArgumentParser()
    for path in ("trials", "folder", "library"):
        parser.add_argument(path, type=Path)
    for number in ("rank", "coordinator_port", "profiler_port"):
        parser.add_argument(number, type=int)
    flags = parser.parse_args()
    handler = jax.ffi.pycapsule(ctypes.cdll.LoadLibrary(str(flags.library)).DeviceSleep)
    jax.ffi.register_ffi_target("device_sleep", handler, platform="cpu")
    join_job(Options(flags.rank, [flags.coordinator_port] * RANKS, flags.profiler_port, 0))
    trials = load(flags.trials)
    trainer = Trainer(trials[0].layout)
    sync_global_devices("measured")
    for trial in trials:
        if trial.fault == "hang":
            host = Host(trial, flags.rank, jax.profiler.TraceAnnotation)
            trainer.loop(host, range(-WARM_UP_STEPS, 0))
            announce_ready()
            trainer.loop(host, itertools.count())
        trainer.measure(trial, flags.rank, flags.folder / trial.name / "planted")
        trainer.measure(trial.fixed(), flags.rank, flags.folder / trial.name / "fixed")


if __name__ == "__main__":
    main()
