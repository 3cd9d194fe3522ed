"""Faults planted in simulated TPU and GPU jobs are recovered, and healthy jobs raise no alarm."""

import random

import pytest
from built_jobs import FIRST_STEP, MATRIX_BYTES, nccl_training, tpu_training

approx = pytest.approx
both = pytest.mark.parametrize(
    "build", [tpu_training, pytest.param(nccl_training, marks=pytest.mark.jax)]
)


def late(slow_host, ms):
    return lambda host, step: ms * (host == slow_host)


def culprits(report):
    return [(each["host"], each["devices"], each["cause"]) for each in report["stragglers"]]


def input_of(build):
    return "infeed.1" if build is tpu_training else "MemcpyH2D"


@both
@pytest.mark.parametrize("seed", range(4))
def test_wrong_clocks_staggered_captures_and_a_late_host_at_once(report_of, tmp_path, build, seed):
    chance = random.Random(seed)
    ahead = {host: chance.uniform(-3000, 3000) for host in range(4)}
    first = [chance.randrange(6) for _ in range(4)]
    slow_host, delay = chance.randrange(4), chance.uniform(1, 5)
    planted = {
        "clock_ahead_ms": ahead,
        "late_input_ms": late(slow_host, delay),
        "records": lambda host, step: first[host] <= step < first[host] + 14,
    }
    found = report_of(build(tmp_path, hosts=4, steps=20, seed=seed, **planted))

    for host, row in enumerate(found["hosts"]):
        assert row["clock_offset_ms"] == approx(ahead[host] - ahead[0], abs=0.001)
        assert row["clock_uncertainty_ms"] < 0.01
    assert found["steps"]["count"] == min(first) + 14 - max(first)
    assert culprits(found) == [(f"worker{slow_host}", [], input_of(build))]
    assert found["stragglers"][0]["lost_ms"] == approx(delay, abs=0.1)
    assert found["findings"][0]["cost_ms"] >= found["stragglers"][0]["lost_ms"]


@both
@pytest.mark.parametrize(("hosts", "device"), [(1, 2), (3, 5)])
def test_a_slow_device_is_named_with_its_op(report_of, table, tmp_path, build, hosts, device):
    build(tmp_path, hosts=hosts, devices_per_host=4, slowdown={device: 1.3})
    name, op = (
        (f"TPU:{device % 4}", "fusion.2")
        if build is tpu_training
        else (f"GPU:{device % 4}", "dot.1")
    )
    assert culprits(report_of(tmp_path)) == [(f"worker{device // 4}", [name], op)]
    worst, *others = table(tmp_path, "stragglers")
    assert (worst["device"], worst["straggler"], worst["last_share"]) == (name, True, 1)
    assert worst["lost_ms"] == approx(0.3 * 3, rel=0.1)
    assert [row["straggler"] for row in others] == [False] * (4 * hosts - 1)
    assert [row["name"] for row in table(tmp_path, "causes") if row["chosen"]] == [op]


@both
def test_a_missing_host_is_noticed_and_no_one_else_is_blamed(report_of, tmp_path, build):
    build(tmp_path, hosts=4, late_input_ms=late(2, 4))
    (tmp_path / "worker2.xplane.pb").unlink()
    found = report_of(tmp_path)
    assert (found["missing_devices"], found["stragglers"]) == (2, [])
    assert "lacks 2 of the job's 8 devices" in found["finding"]


@both
def test_a_late_host_is_still_found_when_another_is_missing(report_of, tmp_path, build):
    build(tmp_path, hosts=4, late_input_ms=late(2, 4))
    (tmp_path / "worker0.xplane.pb").unlink()
    assert culprits(report_of(tmp_path)) == [("worker2", [], input_of(build))]


@both
def test_a_host_that_never_overlaps_the_first_is_placed_through_another(table, tmp_path, build):
    ahead = {1: 700, 2: -1500}
    build(
        tmp_path, hosts=3, steps=26, clock_ahead_ms=ahead, records=lambda h, s: 0 <= s - 7 * h < 12
    )
    clocks = table(tmp_path, "clocks")
    assert [row["against"] for row in clocks] == [None, "worker0", "worker1"]
    assert [row["offset_ms"] for row in clocks] == approx([0, 700, -1500], abs=0.001)


@both
@pytest.mark.parametrize("seed", range(3))
def test_a_healthy_job_raises_no_alarm(report_of, tmp_path, build, seed):
    found = report_of(build(tmp_path, hosts=3, steps=20, noise=0.1, seed=seed))
    assert found["stragglers"] == []
    assert "stragglers" not in {each["table"] for each in found["findings"]}


@both
def test_lateness_that_moves_around_is_told_from_a_straggler(report_of, tmp_path, build):
    build(tmp_path, hosts=4, steps=16, late_input_ms=lambda host, step: 6 * (step % 4 == host))
    found = report_of(tmp_path)
    assert found["stragglers"] == []
    assert found["findings"][0]["kind"] == "moving_lateness"
    assert found["findings"][0]["cost_ms"] == approx(6, abs=0.1)


def test_a_host_that_is_late_for_a_while_is_named_as_that(report_of, tmp_path):
    tpu_training(tmp_path, hosts=3, steps=20, late_input_ms=lambda h, s: 2 * (h == 1 and s >= 12))
    found = report_of(tmp_path)
    (finding,) = [each for each in found["findings"] if each["table"] == "stragglers"]
    assert (found["stragglers"], finding["kind"]) == ([], "occasional_straggler")
    # A step is replayed up to the next one's start, so 19 count, of which 7 are late.
    assert finding["text"].startswith("worker1 is late in 37% of the steps")
    assert finding["cost_ms"] == approx(7 / 19 * 2, abs=0.05)


@pytest.mark.parametrize(
    ("devices_per_host", "groups", "waiting_host"),
    [(1, [[0, 2], [1, 3]], 1), (2, [[0, 1, 4, 5], [2, 3, 6, 7]], 1), (1, [[0, 3], [1, 2]], 0)],
)
@pytest.mark.jax
def test_waits_stay_within_a_replica_group(
    report_of, tmp_path, devices_per_host, groups, waiting_host
):
    planted = {"devices_per_host": devices_per_host, "late_input_ms": late(3, 3)}
    found = report_of(nccl_training(tmp_path, groups, hosts=4, steps=20, **planted))
    assert culprits(found) == [("worker3", [], "MemcpyH2D")]
    waits = [host["collective_wait_ms"] for host in found["hosts"]]
    assert waits == approx([3 * (host == waiting_host) for host in range(4)], abs=0.1)


@pytest.mark.jax
def test_groups_that_cut_across_hosts_are_told_apart(report_of, tmp_path):
    groups = [[0, 2, 4], [1, 3, 5]]
    planted = {"slowdown": {3: 1.5}, "clock_ahead_ms": {1: 40, 2: -900}}
    found = report_of(nccl_training(tmp_path, groups, hosts=3, steps=20, **planted))
    assert culprits(found) == [("worker1", ["GPU:1"], "dot.1")]
    assert [host["clock_offset_ms"] for host in found["hosts"]] == approx([0, 40, -900], abs=0.001)


@pytest.mark.jax
def test_a_gpus_collective_is_hidden_exposed_waiting_and_transfer(table, tmp_path):
    (row,) = table(nccl_training(tmp_path, noise=0, late_input_ms=late(1, 3)), "collectives")
    calls, size = 8 * 4, 4 * 4096**2
    assert (row["op"], row["count"], row["bytes"]) == ("all-reduce-start.2", calls, size)
    assert (row["transfer_ms"], row["waiting_ms"]) == approx((2 * calls, 3 * calls / 2))
    assert (row["hidden_ms"], row["exposed_ms"]) == approx((calls, row["total_ms"] - calls))
    assert (row["gb_per_s"], row["bus_gb_per_s"]) == approx((size / 2e6, 1.5 * size / 2e6))
    assert row["last"].startswith("worker1")


def test_a_tpus_asynchronous_collective_runs_from_start_to_done(table, tmp_path):
    rows = table(tpu_training(tmp_path, noise=0), "collectives", "--steps", FIRST_STEP + 2)
    figures = ("op", "async", "count", "bytes", "total_ms", "hidden_ms", "waiting_ms")
    assert [tuple(row[key] for key in figures) for row in rows] == [
        ("all-reduce.7", False, 4, MATRIX_BYTES, 4 * 2, 0, 0),
        ("all-gather-start.5", True, 4, MATRIX_BYTES, 4 * 1.5, 4 * 1, 0),
    ]
    assert [row["last"] for row in rows] == [None, None], "no one waits"


@pytest.mark.jax
def test_kernels_belong_to_the_step_that_launched_them(table, tmp_path):
    # The host's marker of a step is over before the step's first kernel runs.
    nccl_training(tmp_path, noise=0, late_input_ms=lambda host, step: 7 * (step == 3))
    steps = table(tmp_path, "steps", "--hosts", "worker0")
    assert [step["step"] for step in steps if step["input_ms"] > 1] == [FIRST_STEP + 3]
    assert [step["compute_ms"] for step in steps] == approx([4.6] * 8)
    (copies,) = table(tmp_path, "transfers", "--steps", FIRST_STEP + 3)
    assert (copies["count"], copies["mean_us"], copies["part"]) == (4, 7200, "input")
