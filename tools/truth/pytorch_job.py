"""One rank of a PyTorch job, which runs each trial with its fault and then without."""

import argparse
import gc
import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torch.distributed as dist
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.pipelining import PipelineStage, Schedule1F1B
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module
from torch.nn.parallel import DistributedDataParallel
from torch.profiler import ProfilerActivity, profile, record_function, schedule

from tools.truth.host_code import Host, announce_ready, record_period
from tools.truth.trial import RANKS, WARM_UP_STEPS, Layout, Trial, load
from tools.workers.options import exit_with_parent
from tools.workers.pytorch_harness import FeedForward

WIDTH = 64
BATCH = 16
MICROBATCHES = 8
new_lengths = itertools.count(17)


def sleep(x: torch.Tensor, seconds: float) -> torch.Tensor:
    """Takes its time and no core, as work on an accelerator does."""
    time.sleep(seconds)
    return x.clone()


def keep_seconds(ctx: Any, inputs: tuple[torch.Tensor, float], output: torch.Tensor) -> None:
    ctx.seconds = inputs[1]


heavy_op = torch.library.custom_op("model::heavy_op", sleep, mutates_args=())
heavy_op.register_fake(lambda x, _: torch.empty_like(x))
heavy_op.register_autograd(
    lambda ctx, gradient: (heavy_op(gradient, ctx.seconds), None), setup_context=keep_seconds
)


class Block(FeedForward):
    seconds = 0.0
    """Of each pass through any block."""

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.down(heavy_op(self.up(x), Block.seconds))


def make_model(layout: Layout) -> tuple[torch.nn.Module, Callable[[torch.Tensor], object], int]:
    """The model, what runs it forward and backward, and a step's passes through its blocks."""
    if layout == "pipeline":
        block = Block(WIDTH)
        stage = PipelineStage(block, dist.get_rank(), RANKS, torch.device("cpu"))
        stages = Schedule1F1B(stage, MICROBATCHES, loss_fn=torch.nn.functional.mse_loss)
        return (
            block,
            lambda x: stages.step(*[x] * stage.is_first, target=x if stage.is_last else None),
            2 * MICROBATCHES,
        )
    model = torch.nn.Sequential(Block(WIDTH), Block(WIDTH))
    if layout == "data":
        model = DistributedDataParallel(model)
    else:
        mesh = init_device_mesh("cpu", (2, 2), mesh_dim_names=("fsdp", "tensor"))
        for block in model:
            plan = {"up": ColwiseParallel(), "down": RowwiseParallel()}
            parallelize_module(block, mesh["tensor"], plan)
        fully_shard(model, mesh=mesh["fsdp"])
    return model, lambda x: model(x).square().mean().backward(), 4


def augment(x: torch.Tensor) -> torch.Tensor:
    for _ in range(20):
        x = (x.sin() + x.cos()) / 2
    return x


class Trainer:
    def __init__(self, layout: Layout) -> None:
        self.model, self.run_passes, self.passes = make_model(layout)
        self.optimizer = torch.optim.SGD(self.model.parameters(), lr=1e-3)
        self.augment = torch.compile(augment, backend="aot_eager", dynamic=False)

    def train_step(self, host: Host, step: int) -> None:
        trial = host.trial
        host.load_batch()
        if trial.fault == "recompile":
            is_new = trial.has("recompile") and trial.strikes(step)
            self.augment(torch.ones(next(new_lengths) if is_new else BATCH))
        Block.seconds = trial.work_seconds(host.rank, step) / self.passes
        self.optimizer.zero_grad()
        self.run_passes(torch.ones(BATCH, WIDTH))
        self.optimizer.step()
        if host.is_checkpoint_due(step):
            host.save_checkpoint(self.optimizer.state_dict)
        if host.is_collection_due(step):
            gc.collect()

    def measure(self, trial: Trial, rank: int, folder: Path) -> None:
        host = Host(trial, rank, record_function)
        (folder / "profile").mkdir(parents=True, exist_ok=True)
        file = folder / "profile" / f"rank{rank}.json"
        starts = []
        dist.barrier()
        with profile(
            activities=[ProfilerActivity.CPU],
            schedule=schedule(wait=0, warmup=WARM_UP_STEPS, active=trial.steps, repeat=1),
            on_trace_ready=lambda done: done.export_chrome_trace(str(file)),
            with_stack=trial.tracing == "python",
        ) as profiler:
            for step in range(-WARM_UP_STEPS, trial.steps):
                starts.append(time.monotonic())
                self.train_step(host, step)
                profiler.step()
        record_period(folder, rank, starts[WARM_UP_STEPS:])


def main() -> None:
    parser = argparse.ArgumentParser()
    for path in ("trials", "folder"):
        parser.add_argument(path, type=Path)
    flags = parser.parse_args()
    exit_with_parent()
    dist.init_process_group("gloo")
    torch._dynamo.config.recompile_limit = 1000
    rank = dist.get_rank()
    trials = load(flags.trials)
    trainer = Trainer(trials[0].layout)
    for trial in trials:
        if trial.fault == "hang":
            host = Host(trial, rank, record_function)
            for step in itertools.count():
                trainer.train_step(host, step)
                if step == WARM_UP_STEPS:
                    announce_ready()
        trainer.measure(trial, rank, flags.folder / trial.name / "planted")
        trainer.measure(trial.fixed(), rank, flags.folder / trial.name / "fixed")
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main()
