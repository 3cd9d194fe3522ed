"""DistributedDataParallel training that can be made to go wrong while it runs: see faults.py."""

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel
from torch.profiler import record_function

from tools.workers.faults import Faults
from tools.workers.pytorch_harness import FeedForward, distributed, steps

WIDTH = 128


def main() -> None:
    with distributed() as options:
        faults = Faults(dist.get_rank(), record_function)
        model = DistributedDataParallel(torch.nn.Sequential(FeedForward(WIDTH), FeedForward(WIDTH)))
        optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
        inputs, targets = torch.randn(2, 32, WIDTH)
        for step in steps(options):
            faults.load_batch(options.loader_seconds)
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(model(inputs), targets).backward()
            optimizer.step()
            faults.end_step(step)


if __name__ == "__main__":
    main()
