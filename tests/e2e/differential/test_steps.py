import pytest
from oracle import rows_of


def test_step_lengths_agree_with_xprof(table, xprof, sample):
    profile = min(sample("fresh-jax").iterdir())
    ours = [step["marker_ms"] for step in table(profile, "steps")]
    theirs = rows_of(xprof(profile, "input_pipeline_analyzer")[1])
    assert len(ours) > 5
    assert ours == pytest.approx([row["stepTimeMs"] for row in theirs], rel=0.001)
