"""Small profiles of ops whose true figures are plain to see."""

from built_jobs import H100_PLANE, PROGRAM, PROGRAM_ID, TPU_PLANE, hlo_proto
from xspace_writer import MS, US, Space, Unsigned, message

READ, WRITE = 1, 2
HBM, VMEM = 1, 3
LAUNCH = "regs:8 static_shared:0 dynamic_shared:0 grid:1,1,1 block:32,1,1 occ_pct:50"


def _describe(plane, name, category, flops=0, traffic=(), **stats):
    accesses = (message((1, way), (2, space), (3, size)) for way, space, size in traffic)
    if traffic:
        stats["memory_access_breakdown"] = message(*((1, access) for access in accesses))
    plane.describe(
        name,
        hlo_category=category,
        program_id=Unsigned(PROGRAM_ID),
        symbol_id=Unsigned(len(plane.metadata) + 1),
        flops=Unsigned(flops),
        bytes_accessed=Unsigned(sum(size for _, _, size in traffic)),
        **stats,
    )


def tpu_with_sparse_core(folder, kernel_flops=(10**9, 2 * 10**9)):
    """Two runs of 10 ms, whose ops use vector memory, 8-bit inputs and a SparseCore.

    `kernel.3` takes 1 ms, and states its FLOPs on each run.
    """
    space = Space("worker")
    core = space.plane("/device:TPU:0", **TPU_PLANE)
    is_sparse = message((7, 1))
    sparse = space.plane("/device:TPU:0 SparseCore 0", core_details=is_sparse, **TPU_PLANE)
    on_chip = [(READ, HBM, 10**6), (READ, VMEM, 10**10), (WRITE, VMEM, 10**9)]
    _describe(core, "fusion.1", "loop fusion", 10**9, on_chip, tf_op="jit(f)/mul:", source="f.py:1")
    eight_bit = {"model_flops": Unsigned(2 * 10**12), "tf_op": "jit(f)/dot_general:"}
    _describe(core, "dot.2", "convolution", 10**12, [(READ, HBM, 10**8)], **eight_bit)
    _describe(core, "kernel.3", "custom-call", tf_op="jit(f)/rematted_computation/pallas_call:")
    _describe(core, "lookup.4", "custom-call", tf_op="embed:XlaRecvFromHost")
    _describe(sparse, "gather.5", "gather", 0, [(READ, HBM, 10**7)])
    for run in range(2):
        start, ops = MS + run * 10 * MS, core.line("XLA Ops")
        offload = {"offload_core_id": Unsigned(0), "tc_offload_start_id": 77}
        core.line("XLA Modules").add(f"{PROGRAM}({PROGRAM_ID})", start, 9 * MS)
        ops.add("fusion.1", start, MS, dma_stall_duration_ps=250 * US)
        ops.add("dot.2", start + MS, 2 * MS)
        ops.add("kernel.3", start + 3 * MS, MS, flops=Unsigned(kernel_flops[run]))
        ops.add("lookup.4", start + 5 * MS, 4 * MS, **offload)
        offload["tc_offload_start_id"] = Unsigned(77)  # XProf reads this one as unsigned.
        sparse.line("Sparse Core Modules").add("embedding(1)", start + 5 * MS, 2500 * US, **offload)
        for turn in range(3):
            sparse.line("Sparse Core Ops").add("gather.5", start + (5 + turn) * MS, 500 * US)
    space.write(folder / "worker.xplane.pb")
    return folder


def gpu_program(folder, hlo, kernels):
    """One stream runs `kernels`, each a name, an HLO op and perhaps stats, for 10 µs each."""
    space = Space("worker")
    space.add_program(PROGRAM, PROGRAM_ID, hlo_proto(hlo))
    stream = space.plane("/device:GPU:0", **H100_PLANE).line("Stream #7(Compute)")
    common = {"hlo_module": PROGRAM, "program_id": PROGRAM_ID, "kernel_details": LAUNCH}
    for i, (name, op, *stats) in enumerate(kernels):
        own = {"hlo_op": op, "correlation_id": i + 1, **dict(*stats)}
        stream.add(name, MS + i * 10 * US, 10 * US, **common, **own)
    space.write(folder / "worker.xplane.pb")
    return folder


def tpu_program(folder, hlo, op, flops):
    """A core runs one op of the program for 100 µs."""
    space = Space("worker")
    space.add_program(PROGRAM, PROGRAM_ID, hlo_proto(hlo))
    core = space.plane("/device:TPU:0", **TPU_PLANE)
    _describe(core, op, "convolution", flops, [(READ, HBM, 10**6)])
    core.line("XLA Modules").add(f"{PROGRAM}({PROGRAM_ID})", MS, 100 * US)
    core.line("XLA Ops").add(op, MS, 100 * US)
    space.write(folder / "worker.xplane.pb")
    return folder
