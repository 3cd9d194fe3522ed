"""docs/limits.md: a small file that multiplies two of its counts takes little memory."""

import json
import shutil

import pytest
from built_traces import tiny_profile
from caps import capped, expansion_limit
from xspace_writer import US, Space, Unsigned, message

LONG = "n" * 50_000
REPEATS = "too large: it refers to long texts so often"


def add_steps(line, count):
    for i in range(count):
        line.add("train", i * 100 * US, 90 * US, step_num=i)


def add_cpu_op(space, device, name="op", start=0, thread="xla"):
    space.thread(thread).add(name, start, US, hlo_op=name, program_id=1, device_ordinal=device)


def stream(space, device=0):
    return space.plane(f"/device:GPU:{device}").line("Stream #1")


def marked_on_cpus(space, steps, devices):
    add_steps(space.thread("main"), steps)
    for device in range(devices):
        add_cpu_op(space, device)


def inferred_on_cpus(space, steps, devices):
    for i in range(steps):
        add_cpu_op(space, 0, start=i * 10 * US)
    for device in range(1, devices):
        add_cpu_op(space, device)


def marked_on_gpus(space, steps, devices):
    add_steps(space.thread("main"), steps)
    for device in range(devices):
        stream(space, device).add("kernel", 0, US)


def recorded_on_tpus(space, steps, devices):
    for device in range(devices):
        add_steps(space.plane(f"/device:TPU:{device}").line("Steps"), 1 if device else steps)


def beside_host_planes(space, steps, devices):
    add_steps(space.thread("main"), steps)
    for i in range(steps):
        space.thread("main").add("launch", (100 * i + 1) * US, US, correlation_id=i + 1)
        stream(space).add("kernel", (100 * i + 2) * US, US, correlation_id=i + 1)
    for i in range(devices):
        space.plane(f"/host:CPU{i}").line("main").add("work", 0, US)


@pytest.fixture
def run(fleetprof, tmp_path):
    """Runs a command, in 150 MB, on what `shape` makes of the counts."""

    def on(shape, counts, command, *flags, status=0):
        shutil.rmtree(tmp_path / "logs", ignore_errors=True)
        space = Space()
        shape(space, *counts)
        assert space.write(tmp_path / "logs/h.xplane.pb").stat().st_size < 600_000
        return fleetprof(command, tmp_path / "logs", *flags, status=status, **capped(150))

    return on


@pytest.mark.parametrize(
    "shape",
    [marked_on_cpus, inferred_on_cpus, marked_on_gpus, recorded_on_tpus, beside_host_planes],
)
def test_steps_times_devices(run, shape):
    assert json.loads(run(shape, (4000, 16), "report", "--json").stdout)["steps"]["count"] >= 3999
    said = run(shape, (4000, 2000), "report", status=1).stderr
    assert "too large: the figures for 4,000 steps on each of its devices would take over" in said


def test_the_limit_on_steps_is_where_the_docs_put_it(fleetprof, tmp_path):
    space = Space()
    marked_on_gpus(space, 1000, 200)
    figures = 1000 * sum(128 + len(name) for name in space.planes)
    least = -(-(figures - expansion_limit(0)) // 256)
    content = space.encode()
    (tmp_path / "good.xplane.pb").write_bytes(tiny_profile(1))
    for size, status in ((least, 0), (least - 1, 3)):
        padded = content + message((15, bytes(size - len(content) - 4)))
        assert len(padded) == size
        (tmp_path / "odd.xplane.pb").write_bytes(padded)
        assert ("too large" in fleetprof("report", tmp_path, status=status).stderr) == bool(status)


def test_ops_times_devices(run):
    def shape(space):
        add_steps(space.thread("main"), 3)
        for device in range(5000):
            add_cpu_op(space, device, f"op{device}")

    assert json.loads(run(shape, (), "report", "--json").stdout)["events"] == 5003


def test_threads_times_devices(run):
    def shape(space):
        for device in range(3000):
            add_cpu_op(space, device, thread=f"xla{device}")

    rows = json.loads(run(shape, (), "report", "--table", "devices", "--json").stdout)
    assert len(rows) == 3000


def test_derived_rows_of_many_devices(run, tmp_path):
    run(marked_on_cpus, (1, 3000), "index")
    assert len(list((tmp_path / "logs").rglob("*"))) > 1


def compiler_span(space, count):
    for i in range(count):
        space.thread("main").add(f"{LONG}::Compile", 2 * i * US, US)


def compiled_function(space, count):
    space.thread("main").add(f"PjitFunction({LONG})", 0, 3 * count * US)
    for i in range(count):
        space.thread("main").add("backend_compile", (2 * i + 1) * US, US)


def program_run(space, count):
    core = space.plane("/device:TPU:0")
    core.line("XLA Modules").add(f"{LONG}(1)", 0, 3 * count * US)
    for i in range(count):
        core.describe(f"op{i}", program_id=Unsigned(1))
        core.line("XLA Ops").add(f"op{i}", 2 * i * US, US)


def request(space, count):
    for i in range(count):
        space.thread("main").add(LONG, 2 * i * US, US, _r=-1)


def collective(space, count):
    for i in range(count):
        space.thread("main").add(f"{LONG}:CollectiveReduceV2", 2 * i * US, US, group_key=i)


def input_stage(space, count):
    for i in range(count):
        space.thread("main").add(f"Iterator::{LONG}", 2 * i * US, US, id=i + 1)


def kernel_on_streams(space, count):
    for i in range(count):
        space.plane("/device:GPU:0").line(f"Stream #{i}").add(LONG, 0, US)


def line_of_counters(space, count):
    for i in range(count):
        space.plane("/device:TPU:0").line(LONG).add(f"counter{i}", 0, US, counter_value=1)


@pytest.mark.parametrize(
    "shape",
    [
        compiler_span,
        compiled_function,
        program_run,
        request,
        collective,
        input_stage,
        kernel_on_streams,
        line_of_counters,
    ],
)
def test_a_name_that_rows_would_repeat(run, shape):
    assert "too large" not in run(shape, (100,), "report").stderr
    assert REPEATS in run(shape, (4000,), "report", status=1).stderr


def test_a_device_may_run_an_op_of_a_long_name_any_number_of_times(run):
    def shape(space):
        for i in range(20_000):
            space.plane("/device:TPU:0").line("XLA Ops").add(LONG, 2 * i * US, US)

    (op,) = [
        row
        for row in json.loads(run(shape, (), "report", "--table", "hlo_ops", "--json").stdout)
        if row["count"]
    ]
    assert op["count"] == 20_000


def model(space, count):
    space.thread("main").add("serve", 0, 3 * count * US, _r=-1, model_id=LONG)
    for i in range(count):
        space.thread("main").add("ProcessBatch", (2 * i + 1) * US, US)


def add_program(space):
    shape, metadata = message((2, 11), (3, 8)), message((2, LONG))
    op = message((1, "op"), (2, "add"), (3, shape), (35, 1), (7, metadata))
    computation = message((1, "main"), (5, 0), (2, op))
    space.add_program("f", 1, message((1, message((1, "f"), (3, computation)))))


def framework_op_on_cpus(space, count):
    add_program(space)
    marked_on_cpus(space, 5, count)


def framework_op_of_kernels(space, count):
    add_program(space)
    for i in range(count):
        stream(space).add(f"k{i}", i * US, US, hlo_op="op", program_id=1, kernel_details="regs:1")


def annotated_kernel(space, count):
    for i in range(count):
        stream(space).add(LONG, i * US, US, tf_op=f"op{i}:Add")


def launched_kernel(space, count):
    add_program(space)
    for i in range(count):
        stream(space).add(LONG, i * US, US, hlo_op="k", program_id=1, kernel_details=f"regs:{i}")


@pytest.mark.parametrize(
    ("shape", "table"),
    [
        (model, "batches"),
        (framework_op_of_kernels, "kernels"),
        (launched_kernel, "kernels"),
    ],
)
def test_a_name_that_a_table_repeats(run, shape, table):
    flags = ("--table", table, "--json")
    assert json.loads(run(shape, (100,), "report", *flags).stdout)
    assert REPEATS in run(shape, (4000,), "report", *flags, status=1).stderr
    run(shape, (4000,), "report")


def test_a_long_name_that_many_ops_share(run):
    assert json.loads(
        run(annotated_kernel, (100,), "report", "--table=framework_ops", "--json").stdout
    )
    assert REPEATS in run(annotated_kernel, (4000,), "report", status=1).stderr


def test_an_op_of_many_devices_is_described_once(run, tmp_path):
    assert (
        len(
            json.loads(
                run(framework_op_on_cpus, (4000,), "report", "--table=hlo_ops", "--json").stdout
            )
        )
        == 1
    )
    run(framework_op_on_cpus, (4000,), "diff", tmp_path / "logs")
    # Each device has derived rows of its own, which are left out.
    run(framework_op_on_cpus, (4000,), "index")
