"""Activities come from what the file states."""

import pytest
from built_jobs import hlo_proto
from seeded_jobs import ASYNC_COLLECTIVES, kernel, mark, new_space, tpu_op, tpu_step, word, write
from xspace_writer import MS, US, Unsigned


@pytest.mark.parametrize("form", ASYNC_COLLECTIVES)
def test_a_tpus_wait_for_a_late_host_is_a_collective(rng, tmp_path, report_of, form):
    hosts, late_ms, number = rng.randint(3, 6), rng.randint(10, 40), str(rng.randrange(999))
    late, spaces, now = rng.randrange(hosts), [new_space() for _ in range(hosts)], 0
    for step in range(10):
        compute = 50 * MS + rng.randrange(MS)
        end = now + compute + (late_ms + 3) * MS
        for host, space in enumerate(spaces):
            arrival = now + compute + late_ms * MS * (host == late)
            tpu_op(space, "fusion.1", "loop fusion", now, arrival - now)
            spans = [(arrival, US), (arrival + US, end - arrival - US)]
            for (name, category, text), span in zip(ASYNC_COLLECTIVES[form], spans, strict=True):
                tpu_op(space, name.replace("N", number), category, *span, text)
            tpu_step(space, step, now, end)
        now = end
    report = report_of(write(tmp_path, *spaces))
    expected = [3 if host == late else late_ms + 3 for host in range(hosts)]
    assert [host["collective_ms"] for host in report["hosts"]] == pytest.approx(expected)
    assert [(each["host"], round(each["lost_ms"])) for each in report["stragglers"]] == [
        (f"r{late}", late_ms)
    ]


WRAPPED = """HloModule m
add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }
inner { p = f32[SIZE] parameter(0)
  ROOT r = f32[SIZE] all-reduce(p), replica_groups={{0,1},{2,3}}, to_apply=add }
outer { q = f32[SIZE] parameter(0)  ROOT k = f32[SIZE] call(q), to_apply=inner }
ENTRY main {
  x = f32[SIZE] parameter(0)
  begin.1 = ((f32[SIZE]), f32[SIZE], s32[]) async-start(x), calls=outer
  ROOT finish.1 = f32[SIZE] async-done(begin.1)
}"""


@pytest.mark.jax
def test_a_collective_that_only_the_hlo_gives_away(rng, tmp_path, table):
    space, size = new_space(), rng.randint(100, 9999)
    space.add_program("jit_f", 5, hlo_proto(WRAPPED.replace("SIZE", str(size))))
    tpu_op(space, "begin.1", "async-start", 0, US)
    tpu_op(space, "finish.1", "async-done", 2 * MS, MS)
    (row,) = table(write(tmp_path, space), "collectives")
    assert (row["op"], row["kind"], row["async"], row["total_ms"]) == (
        "begin.1",
        "all-reduce",
        True,
        3,
    )
    assert (row["bytes"], row["groups"], row["group_size"]) == (4 * size, 2, 2)


@pytest.mark.parametrize(
    ("opcode", "source", "result", "direction"),
    [
        ("dynamic-slice", "{0:S(5)}", "{0}", "to device"),
        ("slice", "{0:S(5)}", "{0}", "to device"),
        ("copy", "{0}", "{0:S(5)}", "to host"),
    ],
)
def test_an_offload_is_a_copy_with_a_size_and_a_direction(
    rng, tmp_path, report_of, table, opcode, source, result, direction
):
    space, ms, size = new_space(), rng.randint(5, 50), rng.randint(100, 9999)
    shapes = f"(f32[{size}]{source}, f32[{size}]{result})"
    tpu_op(
        space,
        f"{opcode}-start.4",
        "async-start",
        0,
        US,
        f"{shapes} {opcode}-start(f32[{size}]{source} %x)",
    )
    tpu_op(space, "fusion.1", "loop fusion", US, MS)
    tpu_op(
        space,
        f"{opcode}-done.4",
        "async-done",
        MS + US,
        ms * MS,
        f"f32[{size}]{result} {opcode}-done(%{opcode}-start.4)",
    )
    assert report_of(write(tmp_path, space))["breakdown"]["copies_ms"] == pytest.approx(ms + 0.001)
    done = table(tmp_path, "transfers")[0]
    assert (done["part"], done["bytes"], done["direction"]) == ("copies", 4 * size, direction)


def test_a_programs_own_copy_to_a_gpu_is_no_input(rng, tmp_path, report_of):
    space, offload, batch = new_space(), rng.randint(5, 50), rng.randint(1, 4)
    kernel(space, "MemcpyH2D", 0, batch * MS)
    kernel(
        space, "MemcpyH2D", batch * MS, offload * MS, hlo_op=f"{word(rng)}.1", hlo_module="jit_f"
    )
    kernel(space, "gemm", (batch + offload) * MS, MS)
    breakdown = report_of(write(tmp_path, space))["breakdown"]
    assert (breakdown["input_ms"], breakdown["copies_ms"]) == (batch, offload)


@pytest.mark.parametrize("pool", ["tf_data_private_threadpool/3", "tf_Compute/3"])
@pytest.mark.parametrize("on_gpu", [True, False])
def test_the_wait_for_tf_data_is_input_though_its_pool_is_busy(
    rng, tmp_path, report_of, pool, on_gpu
):
    space, wait, compute = new_space(), rng.randint(10, 60), rng.randint(1, 9)
    for step in range(6):
        now = step * (wait + compute) * MS
        mark(space, step, now, (wait + compute) * MS)
        space.thread("tf_data_iterator_get_next/2").add(
            "IteratorGetNextOp::DoCompute", now, wait * MS
        )
        space.thread(pool).add(f"{word(rng)}:DecodePng", now, wait * MS)
        if on_gpu:
            kernel(space, "gemm", now + wait * MS, compute * MS)
        else:
            space.thread("tf_Compute/1").add("dense/MatMul:MatMul", now + wait * MS, compute * MS)
    breakdown = report_of(write(tmp_path, space))["breakdown"]
    assert (breakdown["input_ms"], breakdown["compute_ms"]) == pytest.approx((wait, compute))


def test_a_batch_for_the_only_gpu_and_an_op_of_several_kernels(rng, tmp_path, report_of, table):
    space, steps, op = new_space(), rng.randint(3, 9), f"{word(rng)}/Conv3D:Conv3D"
    names = ["pad", "pad", *rng.choices(["fft", "mul"], k=rng.randint(1, 4))]
    for step in range(steps):
        now = step * 20 * MS
        mark(space, step, now, 20 * MS)
        for index, node in enumerate(["IteratorGetNext/_3", "Const/_5"]):
            space.plane("/host:CPU").describe(f"{node}:_Send", "_Send")
            space.thread("tf_Compute/1").add(f"{node}:_Send", now + index * 2 * MS, 2 * MS)
        for index, name in enumerate(names):
            kernel(
                space, name, now + (5 + index) * MS, MS, tf_op=op, correlation_id=100 * step + index
            )
    breakdown = report_of(write(tmp_path, space))["breakdown"]
    assert [breakdown[f"{part}_ms"] for part in ("input", "copies", "device_to_device")] == [
        2,
        2,
        0,
    ]
    assert [
        row["count"] for row in table(tmp_path, "framework_ops") if row["type"] == "Conv3D"
    ] == [steps]


def test_a_kernel_with_no_estimate_has_no_flops(rng, tmp_path, table):
    space, name = new_space(), f"{word(rng)}.2"
    nothing = {"flops": Unsigned(0), "bytes_accessed": Unsigned(0)}
    tpu_op(space, name, "custom-call", 0, rng.randint(2, 9) * MS, **nothing)
    tpu_op(space, "bitcast.1", "data formatting", 10 * MS, MS, **nothing)
    rows = table(write(tmp_path, space), "hlo_ops")
    assert [(row["op"], row["flops"], row["bytes"]) for row in rows] == [
        (name, None, None),
        ("bitcast.1", 0, 0),
    ]


FUSED = """HloModule m
body { a = f32[8,8] parameter(0)
  ROOT d = f32[8,8] dot(a, a), lhs_contracting_dims={1}, rhs_contracting_dims={0} }
plain { b = f32[8,8] parameter(0)  ROOT n = f32[8,8] negate(b) }
ENTRY main {
  x = f32[8,8] parameter(0)
  PRODUCT.7 = f32[8,8] fusion(x), kind=kCustom, calls=body
  ROOT negation = f32[8,8] fusion(PRODUCT.7), kind=kLoop, calls=plain
}"""


@pytest.mark.jax
def test_a_command_buffer_is_its_ops_and_tensor_cores_may_be_unknown(
    rng, tmp_path, report_of, table
):
    space, product, runs = new_space(), word(rng), rng.randint(3, 9)
    space.add_program("jit_f", 5, hlo_proto(FUSED.replace("PRODUCT", product)))
    graph = {
        "hlo_op": "command_buffer_2",
        "hlo_module": "jit_f",
        "program_id": 5,
        "kernel_details": "regs:8",
    }
    for run in range(runs):
        for turn, name in enumerate([f"{product}_7", "negation", "nvjet_64x8"]):
            kernel(space, name, (run * 10 + turn * 3) * MS, (3 - turn) * MS, **graph)
    ops = report_of(write(tmp_path, space))["top_ops"]
    assert [(op["name"], op["count"]) for op in ops] == [
        (f"{product}.7", runs),
        ("negation", runs),
        ("nvjet_64x8", runs),
    ]
    assert [row["tensor_cores"] for row in table(tmp_path, "kernels")] == [None, False, True]


def test_a_device_that_is_all_but_unused_is_named_and_left_out(rng, tmp_path, fleetprof, report_of):
    space, gpus, ms = new_space(), rng.randint(2, 8), rng.randint(5, 50)
    unused = rng.randrange(gpus)
    kernel(space, "init", 0, 3 * US, unused)
    for step in range(5):
        mark(space, step, step * ms * MS, ms * MS)
        for gpu in set(range(gpus)) - {unused}:
            kernel(space, "gemm", step * ms * MS, ms * MS, gpu)
    report = report_of(write(tmp_path, space))
    assert report["breakdown"]["compute_ms"] == pytest.approx(ms)
    assert report["hosts"][0]["unused_devices"] == [f"GPU:{unused}"]
    assert f"GPU:{unused} ran next to nothing" in fleetprof("report", tmp_path).stdout


@pytest.mark.parametrize(
    ("call", "device"), [("tpu::System::Execute", "TPU"), ("cuLaunchKernelEx", "GPU")]
)
def test_launches_with_no_device_trace_get_a_warning(rng, tmp_path, report_of, call, device):
    space = new_space()
    for step in range(rng.randint(1, 9)):
        space.thread("python").add(call, step * MS, US)
    (problem,) = report_of(write(tmp_path, space))["problems"]
    assert f"holds no {device} events" in problem["message"]


def test_the_tracers_overhead_is_no_work_and_hides_no_kernel(rng, tmp_path, report_of):
    space, ms = new_space(), rng.randint(5, 50)
    for gpu in range(2):
        kernel(space, "BUFFER_FLUSH", 0, 3 * MS, gpu, "CUPTI overhead")
    kernel(space, "gemm", 3 * MS, ms * MS, 0, "CUPTI overhead")
    kernel(space, "gemm", 3 * MS, ms * MS, 1)
    breakdown = report_of(write(tmp_path, space))["breakdown"]
    assert (breakdown["compute_ms"], breakdown["idle_ms"]) == (ms, 3)
