"""Real jobs that start healthy, and go wrong while they are watched."""

import time

import pytest
from needs import require
from watching import watching

from tools.watched_jobs import watched_jax, watched_pytorch

pytestmark = pytest.mark.alone

INPUT_SECONDS = 0.05
# Each window of PyTorch takes seven seconds.
FRAMEWORKS = [
    pytest.param("jax", marks=pytest.mark.jax),
    pytest.param("pytorch", marks=[pytest.mark.pytorch, pytest.mark.extended]),
]


@pytest.fixture(params=FRAMEWORKS)
def job(request):
    require(request.param)
    with {"jax": watched_jax, "pytorch": watched_pytorch}[request.param](INPUT_SECONDS) as started:
        yield started


@pytest.fixture
def jax_job():
    with watched_jax(INPUT_SECONDS) as started:
        yield started


def named(line):
    alert = line["alert"]
    return alert["kind"], alert["hosts"], alert["cause"]


def test_a_slow_host_is_one_alert_and_one_recovery(job, tmp_path, report_of):
    with watching(tmp_path, job.addresses) as watcher:
        watcher.learn()
        job.plant("slow", 0.2, rank=1)
        line = watcher.alert()
        assert named(line) == ("straggler", [job.hosts[1]], "load_batch")
        assert line["alert"]["cost_ms"] == pytest.approx(200, rel=0.15)
        assert [watcher.next()["state"] for _ in range(2)] == ["troubled"] * 2
        job.heal()
        (recovery,) = watcher.recovery(windows=3)["recovered"]
        assert (recovery["kind"], recovery["window"]) == ("straggler", line["window"])
        assert len(watcher.alerts()) == 1
    assert report_of(line["session"])["steps"]["period_ms"] == pytest.approx(line["step_ms"])
    assert report_of(line["baseline"])["steps"]["period_ms"] < 100
    assert len(list((tmp_path / "plugins/profile").iterdir())) == 2


@pytest.mark.extended
def test_a_checkpoint_that_outlasts_a_window_is_named_once(job, tmp_path):
    with watching(tmp_path, job.addresses) as watcher:
        watcher.learn()
        job.plant("checkpoint", 2.5, rank=1)
        # The first checkpoint is up to 20 steps away.
        job.wait_for_a_pause(0.5)
        assert named(watcher.alert()) == ("checkpoint", [job.hosts[1]], "save_checkpoint")
        for _ in range(4):
            assert watcher.next()["open"] == ["checkpoint"]
        assert len(watcher.alerts()) == 1


@pytest.mark.extended
def test_a_hang_names_the_host_that_stopped(job, tmp_path):
    with watching(tmp_path, job.addresses, "-d", "3s") as watcher:
        watcher.learn()
        time.sleep(1)  # Into JAX's window, and before PyTorch's, which has its stacks.
        job.plant("hang", rank=1)
        line = watcher.alert()
        assert named(line)[:2] == ("hang", [job.hosts[1]])
        assert "load_batch" in line["alert"]["text"]
        assert line["session"]
        assert line["step_ms"] is None
        assert watcher.next()["open"] == ["hang"]
        job.heal()
        watcher.recovery(windows=2)
        assert watcher.next()["open"] == []
        assert len(watcher.alerts()) == 1


@pytest.mark.extended
def test_a_stall_between_windows_is_read_from_the_count_of_steps(job, tmp_path):
    with watching(tmp_path, job.addresses, "-d", "1s", every="9s") as watcher:
        watcher.learn(2)
        job.plant("hang", rank=0)
        time.sleep(3)
        job.heal()
        alert = watcher.alert()["alert"]
    assert (alert["kind"], alert["host"], alert["cause"]) == ("stall", None, None)
    lost_seconds = float(alert["text"].removeprefix("The job lost ").split(" s")[0])
    assert lost_seconds == pytest.approx(3, abs=0.8)


@pytest.mark.jax
@pytest.mark.extended
def test_a_recompilation_is_named(jax_job, tmp_path):
    with watching(tmp_path, jax_job.addresses) as watcher:
        watcher.learn()
        jax_job.plant("recompile", rank=0)
        alert = watcher.alert()["alert"]
    assert (alert["kind"], alert["hosts"]) == ("compilation", jax_job.hosts[:1])


@pytest.mark.jax
@pytest.mark.extended
def test_a_slowdown_of_all_hosts_blames_none_of_them(jax_job, tmp_path):
    with watching(tmp_path, jax_job.addresses) as watcher:
        watcher.learn()
        jax_job.plant("slow", 0.1)
        alert = watcher.alert()["alert"]
    assert (alert["kind"], alert["cause"]) == ("input", "load_batch")
    assert sorted(alert["hosts"]) == jax_job.hosts
    assert alert["cost_ms"] == pytest.approx(100, rel=0.15)


@pytest.mark.jax
@pytest.mark.extended
def test_steps_that_grow_longer_than_the_window_are_no_hang(jax_job, tmp_path):
    with watching(tmp_path, jax_job.addresses) as watcher:
        watcher.learn()
        jax_job.plant("slow", 1.5, rank=0)
        assert named(watcher.alert(windows=3)) == ("straggler", jax_job.hosts[:1], "load_batch")
        assert watcher.next()["duration_ms"] > 6 * 1500


@pytest.mark.jax
@pytest.mark.extended
def test_the_window_grows_for_a_job_with_long_steps(tmp_path):
    with watched_jax(1.5) as job, watching(tmp_path, job.addresses, "-d", "1s") as watcher:
        watcher.learn(2)
    assert watcher.lines[0]["step_ms"] is None
    assert watcher.lines[-1]["step_ms"] == pytest.approx(1500, rel=0.05)
    assert watcher.lines[-1]["steps"] >= 3


@pytest.mark.jax
@pytest.mark.extended
def test_a_job_with_no_step_markers_is_watched_too(tmp_path):
    with (
        watched_jax(INPUT_SECONDS, {"NO_STEP_MARKERS": "1"}) as job,
        watching(tmp_path, job.addresses) as watcher,
    ):
        watcher.learn()
        job.plant("slow", 0.2, rank=1)
        assert named(watcher.alert()) == ("straggler", [job.hosts[1]], "load_batch")


@pytest.mark.extended
def test_a_capture_takes_the_hosts_from_a_watcher(job, tmp_path, fleetprof):
    with watching(tmp_path / "watch", job.addresses, "-d", "3s") as watcher:
        watcher.learn(1)
        time.sleep(0.5)
        fleetprof("capture", "-l", tmp_path / "mine", "-n", *job.addresses, "-d", "1s")
        watcher.until(lambda line: line["state"] == "busy", windows=2)
        watcher.learn(2)
