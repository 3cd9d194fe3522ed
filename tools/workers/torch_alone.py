"""PyTorch/XLA training steps on the CPU, with no peers."""

import itertools
import time

import torch
import torch_xla
import torch_xla.debug.profiler as xp

from tools.workers.options import announce_when_warm, exit_with_parent, parse_options


def main() -> None:
    options = parse_options()
    exit_with_parent()
    # The server stops when this object is collected.
    _server = xp.start_server(options.profiler_port)
    device = torch_xla.device()
    model = torch.nn.Linear(64, 64).to(device)
    optimizer = torch.optim.SGD(model.parameters(), lr=0.01)
    for step in itertools.count():
        with xp.StepTrace("train", step_num=step):
            with xp.Trace("load_batch"):
                time.sleep(options.input_seconds)
                batch = torch.ones(32, 64).to(device)
            optimizer.zero_grad()
            model(batch).square().mean().backward()
            optimizer.step()
        announce_when_warm(step)


if __name__ == "__main__":
    main()
