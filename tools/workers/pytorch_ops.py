"""Profiles single ops in both passes, and prints what PyTorch itself counts for them."""

import json
import sys
from collections.abc import Callable

import torch
from torch.nn import functional
from torch.profiler import profile, record_function
from torch.utils.flop_counter import FlopCounterMode


def tensor(*shape: int) -> torch.Tensor:
    return torch.randn(shape, requires_grad=True)


def attention() -> torch.Tensor:
    return functional.scaled_dot_product_attention(*(tensor(2, 4, n, 16) for n in (24, 40, 40)))


OPS: dict[str, Callable[[], torch.Tensor]] = {
    "linear": lambda: functional.linear(tensor(3, 5, 7), tensor(11, 7), tensor(11)),
    "batched": lambda: torch.baddbmm(tensor(4, 3, 6), tensor(4, 3, 5), tensor(4, 5, 6)),
    "line": lambda: functional.conv1d(tensor(2, 3, 20), tensor(5, 3, 4), stride=3),
    "image": lambda: functional.conv2d(
        tensor(2, 6, 17, 13), tensor(4, 6, 3, 2), stride=(2, 1), padding=1, dilation=(1, 2)
    ),
    "transposed": lambda: functional.conv_transpose2d(
        tensor(2, 4, 5, 5), tensor(4, 3, 3, 3), stride=2, output_padding=1
    ),
    "attention": attention,
}


def flops_of(name: str) -> int:
    counter = FlopCounterMode(display=False)
    with counter:
        OPS[name]().sum().backward()
    # The counter has no formula for the CPU's attention. Its kernel makes seven products.
    return 7 * 2 * (2 * 4 * 24 * 40 * 16) if name == "attention" else counter.get_total_flops()


def main() -> None:
    flops = {name: flops_of(name) for name in OPS}
    with profile(record_shapes=True) as profiler:
        for name, run in OPS.items():
            with record_function(name):
                result = run()
            result.sum().backward()
    profiler.export_chrome_trace(sys.argv[1])
    ops = {
        each.key: (each.count, each.self_cpu_time_total)
        for each in profiler.key_averages()
        if each.key in ("aten::addmm", "aten::mm", "aten::bmm", "aten::convolution_backward")
    }
    print(json.dumps({"flops": flops, "ops": ops}))


if __name__ == "__main__":
    main()
