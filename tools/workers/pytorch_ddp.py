"""Data-parallel training with DistributedDataParallel and a DataLoader, on any number of ranks."""

import torch
from torch.nn.parallel import DistributedDataParallel

from tools.workers.pytorch_harness import ExtraWork, FeedForward, distributed, train

WIDTH = 256


def main() -> None:
    with distributed() as options:
        layers = torch.nn.Sequential(FeedForward(WIDTH), ExtraWork(options), FeedForward(WIDTH))
        model = DistributedDataParallel(layers)
        train(model, options, WIDTH)


if __name__ == "__main__":
    main()
