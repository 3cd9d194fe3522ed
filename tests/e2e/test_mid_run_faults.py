"""Real jobs that start healthy and go wrong while they run."""

import subprocess
from itertools import pairwise

import pytest
from waiting import wait_until

from tools.paths import FLEETPROF
from tools.watched_jobs import watched_jax, watched_pytorch
from tools.workers.faults import CHECKPOINT_EVERY

pytestmark = pytest.mark.extended

INPUT_SECONDS = 0.02


@pytest.fixture(params=["jax", "pytorch"])
def watched(request):
    with {"jax": watched_jax, "pytorch": watched_pytorch}[request.param](INPUT_SECONDS) as job:
        yield job


def next_step_seconds(job, count):
    first = len(job.step_ends())
    wait_until(lambda: len(job.step_ends()) > first + count, "the job takes its steps")
    return [end - start for start, end in pairwise(job.step_ends()[first : first + count + 1])]


def test_a_capture_names_a_host_that_became_slow(watched, report_of, tmp_path):
    next_step_seconds(watched, 5)
    watched.plant("slow", 0.2, rank=1)
    next_step_seconds(watched, 2)
    subprocess.run(
        [FLEETPROF, "capture", "-l", tmp_path, "-n", *watched.addresses, "-d", "2000"], check=True
    )
    (late,) = report_of(tmp_path)["stragglers"]
    assert late["host"] == watched.hosts[1]
    assert late["lost_ms"] == pytest.approx(200, rel=0.15)


def test_a_checkpoint_on_one_rank_stalls_the_other(watched):
    watched.plant("checkpoint", 2, rank=1)
    assert max(next_step_seconds(watched, CHECKPOINT_EVERY + 2)) > 1.9
