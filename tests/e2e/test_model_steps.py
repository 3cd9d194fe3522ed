"""Steps follow the work."""

import pytest
from built_traces import write_trace
from seeded_jobs import (
    cpu_op,
    mark,
    new_space,
    tpu_op,
    tpu_step,
    word,
    write,
)
from xspace_writer import MS, US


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


@pytest.mark.parametrize(("work_ends_ms", "is_doubted"), [(60, True), (3, False)])
def test_steps_with_no_ops_may_be_only_launches(report_of, tmp_path, work_ends_ms, is_doubted):
    """As at host tracer level 1, which is the default of JAX 0.6."""
    steps = [("train", 0.15 * step, 0.14, {"step_num": step, "_r": 1}) for step in range(20)]
    waits = [("ThunkExecutor::Execute (wait for completion)", 0.1, work_ends_ms, {})]
    write_trace(tmp_path / "host.xplane.pb", {"python": steps, "tf_XLAPjRtCpuClient/1": waits})
    assert ("only the time to launch it" in report_of(tmp_path)["finding"]) == is_doubted
