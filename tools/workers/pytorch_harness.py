"""What the plain PyTorch jobs share: their flags, their loop of steps, and the planted fault."""

import argparse
import itertools
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import torch
import torch.distributed as dist
from torch.profiler import ProfilerActivity, profile, schedule, tensorboard_trace_handler

from tools.workers.options import announce_when_warm, exit_with_parent

WAIT_STEPS = 2
WARMUP_STEPS = 2


@dataclass(frozen=True)
class Options:
    trace_directory: str | None
    active_steps: int
    record_shapes: bool
    with_stack: bool
    profile_memory: bool
    gzip: bool
    slow_rank: int
    loader_seconds: float
    extra_matmuls: int
    loader_workers: int

    @property
    def is_slow(self) -> bool:
        return bool(dist.get_rank() == self.slow_rank)


def parse_options() -> Options:
    parser = argparse.ArgumentParser()
    parser.add_argument("--trace-directory", help="profile itself into this folder, and end")
    parser.add_argument("--active-steps", type=int, default=5)
    for switch in ("--record-shapes", "--with-stack", "--profile-memory", "--gzip"):
        parser.add_argument(switch, action="store_true")
    parser.add_argument("--slow-rank", type=int, default=-1)
    parser.add_argument("--loader-seconds", type=float, default=0, help="its delay a batch")
    parser.add_argument("--extra-matmuls", type=int, default=0, help="its work a forward pass")
    parser.add_argument("--loader-workers", type=int, default=0)
    return Options(**vars(parser.parse_args()))


@contextmanager
def distributed() -> Iterator[Options]:
    options = parse_options()
    exit_with_parent()
    dist.init_process_group("gloo")
    torch.manual_seed(0)
    yield options
    dist.barrier()
    dist.destroy_process_group()


def steps(options: Options) -> Iterator[int]:
    """Counts steps for ever, or under torch.profiler until it has written one trace."""
    if options.trace_directory is None:
        for step in itertools.count():
            yield step
            announce_when_warm(step)
        return
    with profile(
        activities=[ProfilerActivity.CPU],
        schedule=schedule(
            wait=WAIT_STEPS, warmup=WARMUP_STEPS, active=options.active_steps, repeat=1
        ),
        on_trace_ready=tensorboard_trace_handler(options.trace_directory, use_gzip=options.gzip),
        record_shapes=options.record_shapes,
        with_stack=options.with_stack,
        profile_memory=options.profile_memory,
    ) as profiler:
        for step in range(WAIT_STEPS + WARMUP_STEPS + options.active_steps):
            yield step
            profiler.step()


class Samples(torch.utils.data.Dataset):  # type: ignore[misc]
    """Random inputs and targets, each of which takes `seconds` to read."""

    def __init__(self, width: int, seconds: float) -> None:
        self.pairs = torch.randn(64, 2, width)
        self.seconds = seconds

    def __len__(self) -> int:
        return 1 << 16

    def __getitem__(self, index: int) -> tuple[torch.Tensor, torch.Tensor]:
        if self.seconds:
            time.sleep(self.seconds)
        inputs, target = self.pairs[index % len(self.pairs)]
        return inputs, target


def batches(options: Options, size: int, width: int) -> Iterator[list[torch.Tensor]]:
    seconds = options.loader_seconds / size if options.is_slow else 0
    loader = torch.utils.data.DataLoader(
        Samples(width, seconds), batch_size=size, num_workers=options.loader_workers
    )
    while True:
        yield from loader


def train(model: torch.nn.Module, options: Options, width: int) -> None:
    optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
    loader = batches(options, 32, width)
    for _ in steps(options):
        inputs, targets = next(loader)
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(model(inputs), targets).backward()
        optimizer.step()


class ExtraWork(torch.nn.Module):  # type: ignore[misc]
    """Passes its input on, after matrix products on the slow rank alone."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self.matmuls = options.extra_matmuls if options.is_slow else 0
        self.matrix = torch.ones(512, 512)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        for _ in range(self.matmuls):
            torch.mm(self.matrix, self.matrix)
        return x


class FeedForward(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, width: int) -> None:
        super().__init__()
        self.up = torch.nn.Linear(width, 4 * width)
        self.down = torch.nn.Linear(4 * width, width)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return x + self.down(torch.nn.functional.gelu(self.up(x)))
