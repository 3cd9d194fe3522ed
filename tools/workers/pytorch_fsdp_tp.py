"""FSDP2 with tensor parallelism on a 2x2 mesh. The `tp` groups are ranks 0, 1 and ranks 2, 3."""

import torch
from torch.distributed.device_mesh import init_device_mesh
from torch.distributed.fsdp import fully_shard
from torch.distributed.tensor.parallel import ColwiseParallel, RowwiseParallel, parallelize_module

from tools.workers.pytorch_harness import ExtraWork, FeedForward, distributed, train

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
        train(model, options, WIDTH)


if __name__ == "__main__":
    main()
