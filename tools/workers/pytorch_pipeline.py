"""A 1F1B pipeline with one stage a rank. Only the first and the last stage load data."""

import torch
import torch.distributed as dist
from torch.distributed.pipelining import PipelineStage, Schedule1F1B

from tools.workers.pytorch_harness import ExtraWork, FeedForward, batches, distributed, steps

WIDTH = 256
MICROBATCHES = 8


def main() -> None:
    with distributed() as options:
        model = torch.nn.Sequential(FeedForward(WIDTH), ExtraWork(options))
        stage = PipelineStage(model, dist.get_rank(), dist.get_world_size(), torch.device("cpu"))
        schedule = Schedule1F1B(stage, MICROBATCHES, loss_fn=torch.nn.functional.mse_loss)
        optimizer = torch.optim.AdamW(model.parameters(), lr=1e-4)
        loader = batches(options, 16 * MICROBATCHES, WIDTH)
        for _ in steps(options):
            optimizer.zero_grad()
            if stage.is_first:
                schedule.step(next(loader)[0])
            elif stage.is_last:
                schedule.step(target=next(loader)[1])
            else:
                schedule.step()
            optimizer.step()


if __name__ == "__main__":
    main()
