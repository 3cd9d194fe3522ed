"""Replay against a simulator, with random meshes, schedules and faults."""

import json
import random
from dataclasses import replace

import pytest
from simulator import Plan, Simulation

SEEDS = range(8)
TOLERANCE = 0.03
"""Of the step."""


def draw_plan(chance, **fixed):
    on_tpu = "stages" not in fixed and chance.random() < 0.4
    stages = 1 if on_tpu else chance.choice([1, 1, 2, 4])
    drawn = {
        "replicas": chance.choice([2, 3, 4]),
        "shards": chance.choice([1, 2]),
        "stages": stages,
        "microbatches": chance.choice([1, 2])
        if fixed.get("stages", stages) == 1
        else chance.choice([4, 8]),
        "schedule": chance.choice(["1f1b", "gpipe"]),
        "exchange": chance.choice(["allreduce", "all_to_all"]),
        "on_tpu": on_tpu,
        "steps_ahead": chance.choice([0, 1, 2]),
        "steps": chance.randint(10, 16),
        "seed": chance.getrandbits(32),
        "layer_us": chance.uniform(3000, 20000),
        "transfer_us": chance.uniform(50, 400),
    }
    return Plan(**drawn | fixed)


def names(ranks):
    return sorted(f"rank{rank}" for rank in ranks)


def slow_ranks(chance, count):
    healthy = draw_plan(chance, **({"replicas": 4} if count > 1 else {}))
    first = chance.choice(healthy.ranks)
    slow, factor = healthy.group(first, 1)[:count], chance.uniform(1.6, 2.5)
    faulty = replace(healthy, op_factor=lambda rank, step, op: factor if rank in slow else 1)
    return faulty, healthy, "straggler", slow, "backward"


def slow_input(chance, on_all):
    healthy = draw_plan(chance)
    loading = [rank for rank in healthy.ranks if healthy.place(rank)[0] == 0]
    slow = loading if on_all else [chance.choice(loading)]
    length = 1000 * Simulation(healthy).period_ms * chance.uniform(1.4, 2)
    faulty = replace(healthy, input_us=lambda rank, step: length if rank in slow else 200)
    return faulty, healthy, "input" if on_all else "straggler", slow, "load_batch"


def heavy_stage(chance):
    plan = draw_plan(chance, stages=chance.choice([2, 3, 4]), microbatches=8)
    stage, factor = chance.randrange(plan.stages), chance.uniform(2, 3)
    heavy = [rank for rank in plan.ranks if plan.place(rank)[0] == stage]
    faulty = replace(plan, op_factor=lambda rank, step, op: factor if rank in heavy else 1)
    even = replace(plan, op_factor=lambda rank, step, op: 1 + (factor - 1) / plan.stages)
    return faulty, even, "imbalance", heavy, "backward"


def checkpoints(chance):
    healthy = draw_plan(chance)
    saving = chance.choice([[0], list(healthy.ranks)])
    span = [("save_checkpoint", 1000 * Simulation(healthy).period_ms * chance.uniform(5, 9))]
    faulty = replace(
        healthy, after_step=lambda rank, step: span * (rank in saving and step % 20 == 4)
    )
    return faulty, healthy, "checkpoint", saving, "save_checkpoint"


def blocking_read(chance):
    plan = draw_plan(chance, stages=1, steps_ahead=0, on_tpu=False)
    span = [("log_metrics", 1000 * Simulation(plan).period_ms * chance.uniform(0.3, 0.8))]
    faulty = replace(plan, after_step=lambda rank, step: span)
    return faulty, replace(faulty, steps_ahead=plan.steps), "sync", plan.ranks, "log_metrics"


FAULTS = {
    "slow rank": lambda chance: slow_ranks(chance, 1),
    "slow rack": lambda chance: slow_ranks(chance, 2),
    "slow input on one": lambda chance: slow_input(chance, False),
    "slow input on all": lambda chance: slow_input(chance, True),
    "heavy stage": heavy_stage,
    "checkpoints": checkpoints,
    "blocking read": blocking_read,
}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("fault", FAULTS)
def test_the_first_finding_is_the_fault_with_its_true_gain(fault, seed, report_of, tmp_path):
    faulty, fixed, kind, ranks, cause = FAULTS[fault](random.Random(f"{fault} {seed}"))
    recorded = Simulation(faulty)
    report = report_of(recorded.write(tmp_path))
    first = report["findings"][0]
    assert (first["kind"], sorted(first["hosts"])) == (kind, names(ranks))
    assert first["cause"].startswith(cause)
    gain_ms = recorded.period_ms - Simulation(fixed).period_ms
    assert first["cost_ms"] == pytest.approx(gain_ms, abs=TOLERANCE * recorded.period_ms)
    assert sorted(late["host"] for late in report["stragglers"]) == names(ranks) * (
        kind == "straggler"
    )
    assert sum(finding["share"] for finding in report["findings"]) <= 1


@pytest.mark.parametrize("seed", SEEDS)
def test_a_job_with_no_fault_blames_no_host(seed, report_of, table, tmp_path):
    plan = draw_plan(random.Random(seed), transfer_us=30)
    report = report_of(Simulation(plan).write(tmp_path))
    assert (report["findings"], report["stragglers"]) == ([], [])
    assert "looks healthy" in report["finding"]
    on_path = sum(row["time_ms"] for row in table(tmp_path, "critical_path"))
    assert on_path == pytest.approx(report["steps"]["period_ms"], rel=TOLERANCE)


@pytest.mark.parametrize("seed", SEEDS)
def test_whatif_gives_the_simulators_step_for_any_factor(seed, fleetprof, tmp_path):
    chance = random.Random(f"whatif {seed}")
    plan = draw_plan(chance, transfer_us=chance.uniform(1000, 4000))
    input_us = 1000 * Simulation(plan).period_ms * chance.uniform(0.2, 1.2)
    plan = replace(plan, input_us=lambda rank, step: input_us)
    recorded = Simulation(plan)
    recorded.write(tmp_path)
    factor = chance.choice([0.25, 0.5, 1.5])
    changes = {
        f"op=backward*:{factor}": {"op_factor": lambda r, s, op: factor if op == "backward" else 1},
        f"collectives:{factor}": {"transfer_us": plan.transfer_us * factor},
        f"span=load_*:{factor}": {"input_us": lambda rank, step: input_us * factor},
    }
    for fixes in [*([fix] for fix in changes), list(changes)]:
        changed = replace(plan, **{k: v for fix in fixes for k, v in changes[fix].items()})
        answer = json.loads(fleetprof("whatif", tmp_path, "--json", "--fix", *fixes).stdout)
        gain_ms = recorded.period_ms - Simulation(changed).period_ms
        assert answer["gain_ms"] == pytest.approx(gain_ms, abs=TOLERANCE * recorded.period_ms), (
            fixes
        )
        assert answer["predicted_ms"] == pytest.approx(answer["step_ms"] - answer["gain_ms"])
