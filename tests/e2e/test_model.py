"""Each way of misreading a trace, on seeded jobs whose sizes and names vary."""

import random
import string

import pytest
from built_jobs import START_UNIX_NS, hlo_proto
from xspace_writer import MS, US, Space, Unsigned

pytestmark = pytest.mark.parametrize("seed", [1, 2, 3])


@pytest.fixture
def rng(seed):
    return random.Random(seed)


def word(rng):
    return "".join(rng.choices(string.ascii_lowercase, k=7))


def new_space(ahead_ms=0):
    return Space("machine", START_UNIX_NS + round(ahead_ms * 10**6))


def write(folder, *spaces):
    for rank, space in enumerate(spaces):
        space.write(folder / f"r{rank}.xplane.pb")
    return folder


def cpu_op(space, thread, op, start, length, program, run, program_id=3):
    stats = {"hlo_op": op, "hlo_module": f"jit_{program}", "program_id": program_id, "run_id": run}
    space.thread(thread).add(op, start, length, **stats)


def tpu_op(space, name, category, start, length, text="f32[8]{0} fusion()", core=0, **stats):
    plane = space.plane(f"/device:TPU:{core}", peak_teraflops_per_second=100.0)
    plane.stats["peak_hbm_bw_gigabytes_per_second"] = 1000.0
    plane.describe(
        f"%{name} = {text}", name, hlo_category=category, program_id=Unsigned(5), **stats
    )
    plane.line("XLA Ops").add(f"%{name} = {text}", start, length)


def tpu_step(space, number, start, end, core=0):
    space.plane(f"/device:TPU:{core}").line("Steps").add(str(number), start, end - start)


def kernel(space, name, start, length, gpu=0, stream="Stream #7(Compute)", **stats):
    space.plane(f"/device:GPU:{gpu}").line(stream).add(name, start, length, **stats)


def mark(space, number, start, length, name="train"):
    space.thread("python").add(name, start, length, step_num=number)


def clock_errors(report, ahead_ms):
    """Each host's error and its stated uncertainty, or None for a host that is not placed."""
    return [
        None
        if h["clock_offset_ms"] is None
        else (abs(h["clock_offset_ms"] - ahead + ahead_ms[0]), h["clock_uncertainty_ms"])
        for h, ahead in zip(report["hosts"], ahead_ms, strict=True)
    ]


# Steps follow the work.


def dispatching_ahead(rng, steps, first_ms, second_ms, queued=0, call="PjitFunction({})"):
    """The host launches every step at once. A step runs two programs on a pool of threads."""
    space, names, now = new_space(), (word(rng), word(rng)), 10 * MS
    for step in range(-queued, steps):
        launched = 10 * MS + queued * MS + step * 100 * US
        if step >= 0:
            mark(space, 700 + step, launched, 90 * US)
        for index, (name, ms) in enumerate(zip(names, (first_ms, second_ms), strict=True)):
            if step >= 0:
                space.thread("python").add(
                    call.format(name), launched + (index + 1) * 20 * US, 10 * US
                )
                now = max(now, launched + 60 * US)
            for half in range(2):
                thread = f"pool/{rng.randrange(3)}"
                cpu_op(space, thread, f"dot.{half}", now, ms * MS / 2, name, 50 + step, 3 + index)
                now += ms * MS / 2
    return space


@pytest.mark.parametrize("call", ["PjitFunction({})", "PjitFunction(jit({}))", "something else"])
def test_a_step_that_is_launched_early_lasts_as_long_as_its_programs(
    rng, tmp_path, report_of, table, query, call
):
    steps, first, second = rng.randint(5, 30), rng.randint(10, 90), rng.randint(1, 9)
    write(tmp_path, dispatching_ahead(rng, steps, first, second, call=call))
    report = report_of(tmp_path)
    assert report["steps"]["count"] == steps
    assert report["steps"]["period_ms"] == pytest.approx(first + second, abs=0.02)
    assert report["breakdown"]["compute_ms"] == pytest.approx(first + second)
    ops = table(tmp_path, "hlo_ops", "--steps", 702)
    assert sorted(row["self_us"] for row in ops) == [500 * second] * 2 + [500 * first] * 2
    assert query(tmp_path, "SELECT count(*) AS n FROM events WHERE step = 702 AND op NOT NULL") == [
        {"n": 4}
    ]
    rows = table(tmp_path, "steps")
    assert [row["period_ms"] is None for row in rows] == [False] * (steps - 1) + [True]


def test_runs_that_were_launched_before_the_capture_belong_to_no_step(rng, tmp_path, table):
    steps, queued, first = rng.randint(5, 9), rng.randint(2, 4), rng.randint(10, 90)
    write(tmp_path, dispatching_ahead(rng, steps, first, 2, queued))
    rows = table(tmp_path, "steps")
    assert [row["step"] for row in rows] == list(range(700, 700 + steps))
    assert rows[0]["start_ms"] == pytest.approx(queued * (first + 2))


def test_a_loop_of_several_shapes_is_one_kind_of_step(rng, tmp_path, report_of):
    space, name, now, lengths = new_space(), word(rng), 0, []
    shapes = [rng.randint(5, 50) for _ in range(rng.randint(2, 4))]
    for run in range(rng.randint(12, 40)):
        shape = rng.randrange(len(shapes))
        cpu_op(space, "pool/1", f"fusion.{shape}", now, shapes[shape] * MS, name, 9 + run, shape)
        lengths.append(shapes[shape] + 1)
        now += lengths[-1] * MS
    steps = report_of(write(tmp_path, space))["steps"]
    assert (steps["count"], steps["name"]) == (len(lengths), f"jit_{name}")
    assert steps["period_ms"] == pytest.approx(sum(lengths[:-1]) / len(lengths[:-1]))


def test_a_tensorflow_function_is_a_step_where_none_is_marked(rng, tmp_path, report_of):
    space, name, calls, ms = new_space(), word(rng), rng.randint(3, 9), rng.randint(20, 90)
    for call in range(calls):
        space.thread("python").add("TFE_Py_Execute", call * ms * MS, (ms - 1) * MS)
        space.thread("python").add(
            f"EagerLocalExecute: __inference_{name}_77", call * ms * MS + US, (ms - 2) * MS
        )
        for turn in range(rng.randint(2, 5)):
            space.thread("tf_Compute/1").add(
                "dense/MatMul:MatMul", (call * ms + 1 + 3 * turn) * MS, MS
            )
    steps = report_of(write(tmp_path, space))["steps"]
    assert (steps["count"], steps["name"], steps["period_ms"]) == (calls, name, pytest.approx(ms))


@pytest.mark.parametrize("marked", [True, False])
def test_a_tpu_step_holds_all_its_programs(rng, tmp_path, report_of, marked):
    space, lengths = new_space(), [rng.randint(40, 90), *rng.sample(range(1, 9), rng.randint(1, 3))]
    steps, period, runs = rng.randint(5, 15), sum(lengths) + 2, 0
    for step in range(steps):
        now = step * period * MS
        if marked:
            mark(space, step, now, period * MS - US)
        for program, ms in enumerate(lengths):
            link = {"run_id": (runs := runs + 1), "queue_id": 0}
            space.thread("python").add("DoEnqueueProgram", now + US, US, device_ordinal=0, **link)
            space.plane("/device:TPU:0").line("XLA Modules").add(
                f"jit_f{program}({program})", now + MS, ms * MS, **link
            )
            tpu_step(space, runs - 1, now + MS, now + (ms + 1) * MS)
            tpu_op(space, f"fusion.{program}", "loop fusion", now + MS, ms * MS)
            now += ms * MS
    report = report_of(write(tmp_path, space))
    assert (report["steps"]["count"], report["steps"]["period_ms"]) == (
        steps,
        pytest.approx(period),
    )
    assert report["breakdown"]["compute_ms"] == pytest.approx(sum(lengths))


def test_every_kind_of_step_is_shown_and_none_lengthens_another(
    rng, tmp_path, fleetprof, report_of, table
):
    space, other, now = new_space(), word(rng), 0
    ms, before, between = rng.randint(30, 60), rng.randint(4, 9), rng.randint(3, 12)
    kinds = [("fit", ms)] * before + [(other, 2)] * between + [("fit", ms)] * 4
    for run, (name, length) in enumerate(kinds):
        mark(space, run, now, length * MS, name)
        cpu_op(space, "pool/1", "dot.1", now, length * MS, name, run + 1)
        now += length * MS
    write(tmp_path, space)
    steps = report_of(tmp_path)["steps"]
    assert (steps["name"], steps["count"], steps["period_ms"]) == ("fit", before + 4, ms)
    assert steps["other_kinds"] == [{"name": other, "count": between, "mean_ms": 2, "period_ms": 2}]
    assert f"{between} named {other}" in fleetprof("report", tmp_path).stdout
    assert [(row["name"], row["main"]) for row in table(tmp_path, "step_kinds")] == [
        ("fit", True),
        (other, False),
    ]
    assert [row["program"] for row in table(tmp_path, "hlo_ops", "--steps", "0-99")] == ["jit_fit"]


def test_the_profilers_own_start_and_stop_are_not_idle_time(rng, tmp_path, report_of):
    space, busy, starting = new_space(), rng.randint(10, 90), rng.randint(100, 900)
    space.thread("python").add("$profiler.py:101 start_trace", 0, starting * MS)
    tpu_op(space, "fusion.1", "loop fusion", (starting + 1) * MS, busy * MS)
    # The device is still at work when the profiler is told to stop.
    space.thread("python").add(
        "$profiler.py:213 stop_trace", (starting + 5) * MS, rng.randint(500, 3000) * MS
    )
    breakdown = report_of(write(tmp_path, space))["breakdown"]
    assert (breakdown["compute_ms"], breakdown["idle_ms"]) == (busy, 1)


# Activities come from what the file states.

MEGASCALE = (
    ", is_host_transfer=true, frontend_attributes={"
    '_xla_host_transfer_handler_name="xla_megascale_runtime",'
    '_xla_host_transfer_rendezvous="grads_0",_xla_megascale_transfer_type="ALL_REDUCE"}'
)
ASYNC_COLLECTIVES = {
    "sparse core": [
        ("reduce-scatter.N.cloned.1.call-start", "async-start", "f32[8]{0} call-start()"),
        ("reduce-scatter.N.cloned.1.call-done", "async-done", "f32[8]{0} call-done()"),
    ],
    "fusion": [
        ("async-collective-start.N", "custom fusion", "f32[8]{0} fusion(), kind=kCustom"),
        ("async-collective-done.N", "custom fusion", "f32[8]{0} fusion(), kind=kCustom"),
    ],
    "slices": [
        ("send.N", "host send", "(f32[8]{0}, token[]) send(f32[8]{0} %x)" + MEGASCALE),
        ("recv-done.N", "host recv-done", "(f32[8]{0}, token[]) recv-done(%recv.1)" + MEGASCALE),
    ],
}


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


# Groups are stated, inferred or unknown.


def pipeline(rng, stages, replicas, ahead_ms):
    """No group is recorded. A stage's replicas reduce their gradients a fixed time after those of
    the stage before, and all ranks then meet to clip them."""
    spaces, now = [new_space(ahead) for ahead in ahead_ms], 0
    lag = rng.randint(20, 90) * MS

    def call(rank, name, op, start, end):
        kernel(
            spaces[rank], f"ncclDevKernel_{name}", start, end - start, hlo_op=op, hlo_module="jit_f"
        )

    for step in range(12):
        compute = 100 * MS + rng.randrange(20 * MS)
        clipped = now + compute + stages * lag + 10 * MS
        for rank, space in enumerate(spaces):
            stage = rank // replicas
            done = now + compute + stage * lag
            mark(space, step, now, clipped - now)
            kernel(space, "gemm", now, compute, hlo_op="dot.1", hlo_module="jit_f")
            if stage > 0:
                call(
                    rank, "SendRecv", "take", now + compute, done - lag + (1 + rank) * 100 * US + MS
                )
            if stage + 1 < stages:
                call(rank, "SendRecv", "give", done, done + (1 + rank + replicas) * 100 * US + MS)
            call(rank, "ReduceScatter", "scatter", done + 4 * MS, done + 8 * MS)
            call(rank, "AllReduce", "clip", done + 8 * MS, clipped)
        now = clipped
    return spaces


@pytest.mark.parametrize("skewed", [False, True])
def test_unknown_groups_are_inferred_and_no_stage_passes_for_a_clocks_offset(
    rng, tmp_path, report_of, table, skewed
):
    stages, replicas = rng.randint(3, 4), rng.randint(2, 3)
    ahead_ms = [skewed * rng.randint(-900, 900) for _ in range(stages * replicas)]
    report = report_of(write(tmp_path, *pipeline(rng, stages, replicas, ahead_ms)))
    assert all(error <= uncertainty < 1 for error, uncertainty in clock_errors(report, ahead_ms))

    def members(*ranks):
        return ", ".join(f"r{rank} GPU:0" for rank in ranks)

    ranks = range(stages * replicas)
    expected = {members(*ranks): "clip"}
    expected |= {
        members(*ranks[first : first + replicas]): "scatter" for first in ranks[::replicas]
    }
    expected |= {members(rank, rank + replicas): "give, take" for rank in ranks[:-replicas]}
    groups = table(tmp_path, "process_groups")
    assert {row["members"]: row["ops"] for row in groups} == expected
    assert {row["source"] for row in groups} == {"inferred"}


def test_hosts_that_only_keep_one_pace_are_not_a_group(rng, tmp_path, report_of, table):
    spaces, lag = [new_space(), new_space()], rng.randint(20, 40) * MS
    for step in range(12):
        for rank, space in enumerate(spaces):
            start = step * 100 * MS + rank * lag
            mark(space, step, start, 100 * MS)
            kernel(space, "ncclDevKernel_AllReduce", start + 50 * MS, 5 * MS + rng.randrange(MS))
    assert report_of(write(tmp_path, *spaces))["hosts"][1]["clock_offset_ms"] is None
    assert [(row["source"], row["present"]) for row in table(tmp_path, "process_groups")] == [
        ("unknown", 1)
    ] * 2


def all_reduce(groups):
    return f"f32[8]{{0}} all-reduce(f32[8]{{0}} %x), replica_groups={groups}"


def test_a_collective_stays_in_its_slice_whatever_its_groups_say(rng, tmp_path, report_of, table):
    ahead_ms = [rng.randint(-50, 50) for _ in range(4)]
    spaces, late_ms, now = [new_space(ahead) for ahead in ahead_ms], rng.randint(10, 40), 0
    for step in range(10):
        compute = 50 * MS + rng.randrange(5 * MS)
        end = now + compute + (late_ms + 3) * MS
        for host, space in enumerate(spaces):
            arrival = now + compute + late_ms * MS * (host >= 2)
            tpu_op(space, "fusion.1", "loop fusion", now, arrival - now)
            tpu_op(space, "all-reduce.2", "all-reduce", arrival, 2 * MS, all_reduce("{{0,1}}"))
            spans = [(arrival + 2 * MS, US), (arrival + 2 * MS + US, end - arrival - 2 * MS - US)]
            for (name, category, text), span in zip(
                ASYNC_COLLECTIVES["slices"], spans, strict=True
            ):
                tpu_op(space, name, category, *span, text)
            tpu_step(space, step, now, end)
        now = end
    report = report_of(write(tmp_path, *spaces))
    assert all(error <= uncertainty < 2 for error, uncertainty in clock_errors(report, ahead_ms))
    assert sorted(each["host"] for each in report["stragglers"]) == ["r2", "r3"]
    assert sorted(row["present"] for row in table(tmp_path, "process_groups")) == [2, 2, 4]


def test_parallel_groups_that_end_together_are_unknown_and_still_show_the_late_host(
    rng, tmp_path, report_of, table
):
    hosts, cores, late_ms = rng.randint(3, 6), 4, rng.randint(3, 9)
    late, spaces, now = rng.randrange(hosts), [new_space() for _ in range(hosts)], 0
    across = all_reduce(f"[{cores},{hosts}]<=[{hosts},{cores}]T(1,0)")
    for step in range(12):
        end = now + (24 + late_ms) * MS + rng.randrange(MS)
        for host, space in enumerate(spaces):
            for core in range(cores):
                arrival = end - (4 + late_ms * (host != late)) * MS
                tpu_op(space, "fusion.1", "loop fusion", now, arrival - now, core=core)
                tpu_op(
                    space,
                    "all-reduce.2",
                    "all-reduce",
                    arrival,
                    end - arrival - rng.randrange(15 * US),
                    across,
                    core,
                )
                tpu_step(space, step, now, end, core)
        now = end
    (straggler,) = report_of(write(tmp_path, *spaces))["stragglers"]
    assert (straggler["host"], straggler["lost_ms"]) == (
        f"r{late}",
        pytest.approx(late_ms, abs=0.05),
    )
    groups = table(tmp_path, "process_groups")
    assert [(row["source"], row["size"], row["present"]) for row in groups] == [
        ("unknown", hosts, hosts * cores)
    ]


def test_a_host_that_recorded_other_steps_is_named_and_not_compared(rng, tmp_path, report_of):
    apart, first = rng.randrange(3), rng.randint(10, 99)
    spaces = [new_space() for _ in range(3)]
    for host, space in enumerate(spaces):
        pace, now = random.Random(host == apart), 0
        for step in range(20):
            end = now + 20 * MS + pace.randrange(3 * MS)
            tpu_op(
                space, "all-reduce.2", "all-reduce", end - 2 * MS, 2 * MS, all_reduce("{{0,1,2}}")
            )
            tpu_step(space, first + step + 500 * (host == apart), now, end)
            now = end
    report = report_of(write(tmp_path, *spaces))
    (problem,) = report["problems"]
    assert problem["message"].startswith(f"r{apart} recorded steps {first + 500} to {first + 519}")
    assert report["hosts"][apart]["collective_wait_ms"] is None


# Dependencies


def test_launches_synchronisations_and_hand_overs_are_edges(rng, tmp_path, table):
    space, name, steps = new_space(), word(rng), rng.randint(4, 9)
    read, work = rng.randint(20, 50), rng.randint(3, 15)
    for step in range(steps):
        now = step * (read + work + 2) * MS
        space.thread("python").add("$queue.py:165 get", now, read * MS)
        space.thread("loader").add("$queue.py:122 put", now + read * MS - 20 * US, 10 * US)
        space.thread("python").add(f"PjitFunction({name})", now + read * MS, MS)
        cpu_op(space, "pool/1", "dot.1", now + (read + 1) * MS, work * MS, name, step + 1)
        space.thread("python").add("np.asarray(jax.Array)", now + (read + 1) * MS, (work + 1) * MS)
    rows = {row["kind"]: row for row in table(write(tmp_path, space), "dependencies")}
    assert {kind: (row["source"], row["target"], row["waits"]) for kind, row in rows.items()} == {
        "queue": ("loader", "python", steps),
        "launch": ("python", "CPU", steps),
        "sync": ("CPU", "python", steps),
    }
    assert (rows["queue"]["waited_ms"], rows["sync"]["waited_ms"]) == (
        steps * read,
        steps * (work + 1),
    )


def test_only_the_launches_that_a_gpu_waits_for_are_kept(rng, tmp_path, table):
    space, steps, pause = new_space(), rng.randint(4, 9), rng.randint(2, 9)
    for step in range(steps):
        now = step * (pause + 11) * MS
        mark(space, step, now, (pause + 11) * MS)
        for turn in range(100):
            launch = {"correlation_id": 100 * step + turn}
            space.thread("python").add(
                "cuLaunchKernel", now + pause * MS + turn * US - 100 * US, US, **launch
            )
            kernel(space, "add", now + pause * MS + turn * 100 * US, 100 * US, **launch)
        space.thread("python").add("cuStreamSynchronize", now + pause * MS, 11 * MS - US)
    rows = table(write(tmp_path, space), "dependencies")
    assert {row["kind"]: (row["count"], row["waits"]) for row in rows} == {
        "launch": (steps, steps),
        "sync": (steps, steps),
    }
