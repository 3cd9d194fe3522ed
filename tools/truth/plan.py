"""Draws the trials: each fault in turn, for each framework and layout, at random sizes."""

import random
from typing import get_args

from tools.truth.trial import RANKS, Fault, Framework, Layout, Tracing, Trial

# A loop that is far ahead of its devices would hide these faults, and no fix would gain a thing.
STEPS_IN_FLIGHT: dict[Fault, tuple[int | None, ...]] = {
    "gc": (0,),
    "recompile": (0,),
    "hang": (0, 1, 2),
    "sync": (1, 2, None),
}


def is_first_stages(framework: Framework, layout: Layout, fault: Fault) -> bool:
    """A later stage would load its input while the pipeline fills."""
    return (framework, layout, fault) == ("pytorch", "pipeline", "input_one")


def can_have(framework: Framework, layout: Layout, fault: Fault) -> bool:
    if fault == "sync":
        return framework == "jax"  # On CPU, PyTorch dispatches nothing ahead.
    # JAX runs every stage in one program, so there a slow stage is a slow rank.
    has_stages = (framework, layout) == ("pytorch", "pipeline")
    if fault == "slow_stage":
        return has_stages
    return not (has_stages and fault in ("slow_rank", "uneven"))


def draw_trials(seed: int) -> list[Trial]:
    chance = random.Random(seed)
    return [
        Trial(
            name=f"{framework}-{layout}-{fault}",
            framework=framework,
            layout=layout,
            fault=fault,
            tracing=chance.choice(get_args(Tracing)),
            rank=0 if is_first_stages(framework, layout, fault) else chance.randrange(RANKS),
            device_seconds=chance.uniform(0.15, 0.25),
            size=chance.uniform(0.4, 0.9),
            steps=chance.randint(11, 16),
            every=chance.randint(4, 6),
            steps_in_flight=chance.choice(STEPS_IN_FLIGHT.get(fault, (0, 1, 2, None))),
            seed=chance.getrandbits(32),
        )
        for framework in get_args(Framework)
        for layout in get_args(Layout)
        for fault in get_args(Fault)
        if can_have(framework, layout, fault)
    ]
