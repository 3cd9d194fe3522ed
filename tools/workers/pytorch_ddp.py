"""Data-parallel training with DistributedDataParallel and a DataLoader, on any number of ranks."""

import torch
from torch.nn.parallel import DistributedDataParallel

from tools.workers.pytorch_harness import ExtraWork, FeedForward, batches, distributed, steps

WIDTH = 256


def main() -> None:
    with distributed() as options:
        layers = torch.nn.Sequential(FeedForward(WIDTH), ExtraWork(options), FeedForward(WIDTH))
        model = DistributedDataParallel(layers)
        optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
        loader = batches(options, 32, WIDTH)
        for _ in steps(options):
            inputs, targets = next(loader)
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(model(inputs), targets).backward()
            optimizer.step()


if __name__ == "__main__":
    main()
