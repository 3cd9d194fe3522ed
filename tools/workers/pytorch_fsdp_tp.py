"""FSDP2 with tensor parallelism on a 2x2 mesh. The `tp` groups are ranks 0, 1 and ranks 2, 3."""

import torch
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

from tools.workers.pytorch_harness import ExtraWork, FeedForward, batches, distributed, steps

WIDTH = 256


def main() -> None:
    with distributed() as options:
        mesh = init_device_mesh("cpu", (2, 2), mesh_dim_names=("dp", "tp"))
        blocks = [FeedForward(WIDTH), FeedForward(WIDTH)]
        model = torch.nn.Sequential(blocks[0], ExtraWork(options), blocks[1])
        for block in blocks:
            plan = {"up": ColwiseParallel(), "down": RowwiseParallel()}
            parallelize_module(block, mesh["tp"], plan)
            fully_shard(block, mesh=mesh["dp"])
        fully_shard(model, mesh=mesh["dp"])
        optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
        loader = batches(options, 32, WIDTH)
        for _ in steps(options):
            inputs, targets = next(loader)
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(model(inputs), targets).backward()
            optimizer.step()


if __name__ == "__main__":
    main()
