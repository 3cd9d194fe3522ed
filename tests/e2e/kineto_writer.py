"""Builds a trace as torch.profiler writes it. Times are microseconds."""

import json

MAIN, AUTOGRAD = 100, 101
BASE_NS = 1_790_000_000_000_000_000
NCCL_KERNEL = "ncclDevKernel_Generic(ncclDevKernelArgsStorage<4096ul>)"


class Rank:
    def __init__(self, rank=None, world_size=None, groups=(), clock_us=0, **header):
        """`groups` are lists of ranks, named by their places. Its clock is `clock_us` ahead."""
        self.rank, self.header, self.clock_us = rank, header, clock_us
        self.events, self.correlation = [], 1000
        if rank is not None:
            config = [
                {"pg_name": str(name), "pg_desc": "undefined", "ranks": ranks}
                for name, ranks in enumerate(groups)
                if rank in ranks
            ]
            header["distributedInfo"] = {
                "rank": rank,
                "world_size": world_size,
                "pg_config": config,
            }

    def span(self, category, name, start, length, thread=MAIN, process=MAIN, phase="X", args=None):
        place = {"pid": process, "tid": thread, "ts": 1e6 + self.clock_us + start, "dur": length}
        self.events.append(
            {"ph": phase, "cat": category, "name": name, **place, "args": args or {}}
        )

    def annotate(self, name, start, length, thread=MAIN):
        self.span("user_annotation", name, start, length, thread)

    def python(self, name, start, length):
        self.span("python_function", name, start, length)

    def op(self, name, start, length, inputs=(), thread=MAIN, args=None):
        """An input is a list of dimensions for a tensor of bf16, or a scalar's text."""
        recorded = {
            "Input Dims": [[] if isinstance(each, str) else each for each in inputs],
            "Input type": [
                "Scalar" if isinstance(each, str) else "c10::BFloat16" for each in inputs
            ],
            "Concrete Inputs": [each if isinstance(each, str) else "" for each in inputs],
        }
        self.span(
            "cpu_op", name, start, length, thread, args=(recorded if inputs else {}) | (args or {})
        )

    def launch(self, called, *kernels, call="cudaLaunchKernel", length=5, thread=MAIN, stream=7):
        """A kernel is its name, start and length."""
        self.correlation += 1
        link = {"correlation": self.correlation}
        self.span("cuda_runtime", call, called, length, thread, args=link)
        for name, start, runs in kernels:
            self.span("kernel", name, start, runs, stream, 0, args=link | {"stream": stream})

    def collective(self, name, called, start, end, ranks, group=0, stream=20, **more):
        stated = {
            "Collective name": name,
            "In msg nelems": 1000,
            "Out msg nelems": 1000,
            "dtype": "BFloat16",
            "Group size": len(ranks),
            "Process Group Name": str(group),
            "Process Group Ranks": str(ranks),
        }
        self.op(f"c10d::{name}_", called, 9)
        self.op("record_param_comms", called + 1, 7, args=stated | more)
        self.launch(called + 2, (NCCL_KERNEL, start, end - start), stream=stream)

    def text(self):
        """As in Kineto's, each event begins a line, and those of the GPU come last."""
        events = sorted(self.events, key=lambda event: event["pid"] == 0)
        head = json.dumps({"schemaVersion": 1, **self.header, "baseTimeNanoseconds": BASE_NS})
        lines = ",\n  ".join(json.dumps(event) for event in events)
        return f'{head[:-1]},\n"traceEvents": [\n  {lines}\n]}}'

    def save(self, folder):
        folder.mkdir(exist_ok=True)
        path = folder / f"node_{self.rank or 0}.1790000001000.pt.trace.json"
        path.write_text(self.text())
        return path


def partly_counted(folder, unknown_us):
    """An A100 does 24 GFLOPs in a millisecond, of which a part is in a kernel that has no op."""
    rank = Rank(deviceProperties=[{"id": 0, "name": "NVIDIA A100-SXM4-80GB"}])
    rank.op("aten::mm", 0, 10, [[2000, 2000], [2000, 3000]])
    rank.launch(0, ("gemm", 5, 995 - unknown_us))
    rank.launch(20, ("in_a_graph", 1000 - unknown_us, unknown_us))
    return rank.save(folder)
