"""A few trials of `make truth`, so that it keeps running."""

import pytest

from tools.truth.plan import draw_trials
from tools.truth.running import run_trials
from tools.truth.score import score


@pytest.mark.extended
@pytest.mark.alone
@pytest.mark.parametrize(
    "name",
    [
        "jax-fsdp_tensor-sync",
        "pytorch-pipeline-slow_stage",
    ],
)
def test_a_real_jobs_fault_is_named_with_its_gain(name, tmp_path):
    (trial,) = (each for each in draw_trials(7) if each.name == name)
    run_trials([trial], tmp_path)
    scored = score(trial, tmp_path)
    assert scored.is_right, scored.headline
    assert scored.error < 0.1
