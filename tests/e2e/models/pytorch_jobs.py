"""Small PyTorch jobs on CPU, each profiled into a subfolder of the folder that is given."""

import sys
from contextlib import suppress
from pathlib import Path

import torch
from torch import nn
from torch.profiler import profile, schedule, tensorboard_trace_handler
from torch.utils.checkpoint import checkpoint

WIDTH, STEPS = 128, 10
torch.set_num_threads(1)


class Mlp(nn.Module):
    def __init__(self, hidden):
        super().__init__()
        self.up, self.down = nn.Linear(WIDTH, hidden), nn.Linear(hidden, WIDTH)

    def forward(self, x):
        return self.down(nn.functional.gelu(self.up(x)))


class Block(nn.Module):
    def __init__(self, hidden):
        super().__init__()
        self.norm, self.mlp = nn.LayerNorm(WIDTH), Mlp(hidden)

    def forward(self, x):
        return x + checkpoint(self.mlp, self.norm(x), use_reentrant=False)


class Model(nn.Module):
    def __init__(self, hidden):
        super().__init__()
        self.layers = nn.ModuleList(map(Block, hidden))

    def forward(self, x):
        for layer in self.layers:
            x = layer(x)
        return x


def run(name, step, **options):
    """Calls `step(number)`."""
    with profile(
        schedule=schedule(wait=1, warmup=1, active=STEPS, repeat=1),
        on_trace_ready=tensorboard_trace_handler(str(Path(sys.argv[1], name))),
        record_shapes=True,
        **options,
    ) as profiler:
        for number in range(STEPS + 2):
            step(number)
            profiler.step()


def train(name, hidden, rows=512, fused=True, **options):
    model = Model(hidden)
    optimizer = torch.optim.AdamW(model.parameters(), fused=fused)
    batch = torch.randn(rows, WIDTH)

    def step(_):
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()

    run(name, step, **options)


def run_out_of_memory():
    x = torch.ones(1024, 1024)

    def step(number):
        with suppress(RuntimeError):
            x.repeat(2**14, 2**14) if number == 5 else x.sin()

    run("out-of-memory", step, profile_memory=True)


def move():
    x = torch.randn(64, 256, 256)
    run("transposed", lambda _: x.transpose(1, 2).contiguous().sin())
    run("reshaped", lambda _: x.transpose(0, 1).reshape(-1, 256).sin())
    run("viewed", lambda _: x.contiguous().reshape(-1, 256).sin())


def recompile():
    score = torch.compile(lambda x: x.sin().sum(), backend="aot_eager", dynamic=False)
    run("recompiling", lambda n: score(torch.ones(8 + n // 4, WIDTH, requires_grad=True)))


if __name__ == "__main__":
    train("plain", (256, 256, 256), with_stack=True, profile_memory=True)
    train("wide", (256, 4096, 256), with_stack=True)
    train("unfused", (8192, 8192), rows=4, fused=False)
    train("fused", (8192, 8192), rows=4)
    run_out_of_memory()
    move()
    recompile()
