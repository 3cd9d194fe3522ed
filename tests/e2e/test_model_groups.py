"""Process groups are stated, inferred or unknown."""

import random

import pytest
from built_traces import write_trace
from seeded_jobs import (
    ASYNC_COLLECTIVES,
    kernel,
    mark,
    new_space,
    tpu_op,
    tpu_step,
    write,
)
from xspace_writer import MS, US

from tools.bench.mesh_job import SLOW_HOST, write_job


def clock_errors(report, ahead_ms):
    """Each host's error and its stated uncertainty, or None for a host that is not placed."""
    return [
        None
        if h["clock_offset_ms"] is None
        else (abs(h["clock_offset_ms"] - ahead + ahead_ms[0]), h["clock_uncertainty_ms"])
        for h, ahead in zip(report["hosts"], ahead_ms, strict=True)
    ]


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


@pytest.mark.parametrize("tail_ms", [(9, 11), (2, 3), (16, 19)])
def test_a_wait_counts_in_its_hosts_own_step_when_the_hosts_are_out_of_phase(
    table, rng, tmp_path, tail_ms
):
    """After each all-reduce one host logs, while the other begins its next step and waits."""
    threads = {host: {"python": [], "tf_XLAEigen/1": []} for host in ("a_logs", "b_waits")}
    starts, waits = {"a_logs": 1, "b_waits": 1}, {}
    for step in range(20):
        compute = 19 - sum(tail_ms) / 2
        end = max(starts.values()) + compute + 1
        waits[step] = starts["a_logs"] - starts["b_waits"]
        for host, start in starts.items():
            starts[host] = end + 0.01 + rng.uniform(*tail_ms) * (host == "a_logs")
            marker = {"step_num": step, "_r": 1}
            threads[host]["python"].append(("train", start, starts[host] - start - 0.005, marker))
            arrival = start + compute
            for op, begin, until in (("dot.1", start, arrival), ("psum.2", arrival, end)):
                stats = {"hlo_op": op, "hlo_module": "jit_train"}
                threads[host]["tf_XLAEigen/1"].append((op, begin, until - begin, stats))
    for host, own in threads.items():
        write_trace(tmp_path / f"{host}.xplane.pb", own)
    rows = table(tmp_path, "steps", "--hosts", "b_waits", "--steps", "2-17")
    assert [row["wait_ms"] for row in rows] == pytest.approx(
        [waits[step] for step in range(2, 18)], abs=0.01
    )


def test_groups_that_end_at_about_the_same_time_do_not_shift_clocks(report_of, table, tmp_path):
    """Each host has its groups' peers to be aligned with, and they leave each call with it."""
    write_job(tmp_path, "XLA", hosts=100, shards=4)
    report = report_of(tmp_path)
    assert {host["clock_offset_ms"] for host in report["hosts"]} == {0}
    assert (
        sorted(group["present"] for group in table(tmp_path, "process_groups"))
        == [4] * 25 + [25] * 4
    )
    assert report["findings"][0]["hosts"] == [f"rank{SLOW_HOST}"]
