"""Planted delays in real jobs are recovered, with their host and cause."""

import pytest
from capturing import event_names_in_xprof
from parallel import alone
from samples import capture_job

from tools.jobs import running_job

FAST, SLOW = 0.002, 0.082
PLANTED_MS = 1000 * (SLOW - FAST)
TENSORFLOW = "tensorflow-newest"


@pytest.mark.parametrize(
    ("program", "venv", "input_seconds", "collective"),
    [
        ("jax_train", None, [FAST, SLOW, FAST], "all-reduce"),
        pytest.param("jax_pipelined", None, [FAST, SLOW], "psum", marks=pytest.mark.extended),
        pytest.param(
            "tensorflow_train",
            TENSORFLOW,
            [SLOW, FAST],
            "CollectiveReduceV2",
            marks=pytest.mark.tensorflow_newest,
        ),
    ],
)
def test_planted_delay_is_recovered(
    report_of, xprof, tmp_path, program, venv, input_seconds, collective
):
    workers, session = capture_job(tmp_path, program, input_seconds, "-d", "4s", venv=venv)
    report = report_of(session)
    slow_host = workers[input_seconds.index(SLOW)].host_name

    assert report["problems"] == []
    assert report["steps"]["count"] >= 5
    assert not report["steps"]["inferred"]
    (straggler,) = report["stragglers"]
    assert (straggler["host"], straggler["cause"]) == (slow_host, "load_batch")
    assert straggler["lost_ms"] == pytest.approx(PLANTED_MS, rel=0.15)
    assert report["finding"].startswith(slow_host)
    assert report["top_ops"][0]["name"].startswith(collective)
    assert report["top_ops"][0]["kind"] == "collective"

    assert [host["name"] for host in report["hosts"]] == [each.host_name for each in workers]
    for host in report["hosts"]:
        waited_ms = 0 if host["name"] == slow_host else PLANTED_MS
        assert host["collective_wait_ms"] == pytest.approx(waited_ms, abs=0.15 * PLANTED_MS)
        assert host["collective_ms"] >= host["collective_wait_ms"]
        assert abs(host["clock_offset_ms"]) < 20, "they share one machine's clock"

    stored = session / f"{slow_host}.xplane.pb"
    assert any(name.startswith(collective) for name in event_names_in_xprof(xprof, stored))


def test_the_demo_names_its_slow_worker(demo):
    assert f"{demo.slow_host} holds the job up" in demo.output
    assert "load_batch takes" in demo.output
    assert len(list(demo.log_directory.glob("plugins/profile/session_*/*.xplane.pb"))) == 3


@pytest.mark.jax
@pytest.mark.extended
def test_a_host_is_compared_only_with_its_own_replica_group(report_of, table, tmp_path):
    # Ranks 1 and 3 are slow together. Neither waits, and neither is late.
    delays = [FAST, 0.05, SLOW, 0.05]
    workers, session = capture_job(tmp_path, "jax_groups", delays, "-d", "4s")
    report = report_of(session)
    waits = [host["collective_wait_ms"] for host in report["hosts"]]
    (straggler,) = report["stragglers"]
    assert (straggler["host"], straggler["cause"]) == (workers[2].host_name, "load_batch")
    assert waits == pytest.approx([PLANTED_MS, 0, 0, 0], abs=0.15 * PLANTED_MS)

    (psum,) = table(session, "collectives")
    assert (psum["kind"], psum["groups"], psum["group_size"]) == ("all-reduce", 2, 2)
    assert psum["bytes"] == 256 * 256 * 4


def capture_loop(fleetprof, logs, loop, input_seconds, *flags):
    """Returns the times at which the first worker logged a step, by the wall clock."""
    with alone(), running_job("jax_loops", input_seconds, {"LOOP": loop}) as workers:
        fleetprof("capture", "-l", logs, "-d", "3s", *flags, "-n", *(w.address for w in workers))
        lines = (workers[0].folder / "finished").read_text().splitlines()
    return [int(line.split()[1]) for line in lines[:-1]]


def logged_period_ms(logged, report):
    start = int(report["hosts"][0]["start_unix_ns"])
    during = [time for time in logged if 0 <= time - start <= report["duration_ms"] * 1e6]
    return (during[-1] - during[0]) / (len(during) - 1) / 1e6


@pytest.mark.jax
@pytest.mark.parametrize(("loop", "hosts"), [("marks", 2), ("", 2), ("mesh", 4), ("marks mesh", 4)])
def test_a_loop_that_never_blocks_has_the_period_that_it_logs(
    fleetprof, report_of, table, tmp_path, loop, hosts
):
    logged = capture_loop(fleetprof, tmp_path, loop, [0] * hosts)
    report = report_of(tmp_path)
    assert report["problems"] == []
    assert report["steps"]["inferred"] == ("marks" not in loop)
    assert report["steps"]["period_ms"] == pytest.approx(logged_period_ms(logged, report), rel=0.15)
    if "marks" in loop:
        assert report["steps"]["mean_ms"] > report["steps"]["period_ms"] / 2, (
            "not the marker's length"
        )
    for host in report["hosts"]:
        assert abs(host["clock_offset_ms"]) <= host["clock_uncertainty_ms"], "they share one clock"
    sizes = {row["size"] for row in table(tmp_path, "process_groups")}
    assert 2 in sizes


@pytest.mark.jax
def test_a_loop_that_its_prefetch_thread_starves_waits_on_the_queue(
    fleetprof, report_of, table, tmp_path
):
    flags = ("--python-tracer-level", "1")
    logged = capture_loop(fleetprof, tmp_path, "marks prefetch", [SLOW], *flags)
    report = report_of(tmp_path)
    assert report["steps"]["period_ms"] == pytest.approx(logged_period_ms(logged, report), rel=0.15)
    (queue,) = (row for row in table(tmp_path, "dependencies") if row["kind"] == "queue")
    assert queue["waited_ms"] / queue["waits"] == pytest.approx(1000 * SLOW, rel=0.15)


@pytest.mark.tensorflow_newest
def test_a_parameter_servers_traffic_is_device_to_device_time(report_of, table, tmp_path):
    workers, session = capture_job(
        tmp_path, "tensorflow_parameter_server", [0, FAST], "-d", "2s", venv=TENSORFLOW
    )
    worker = ("--hosts", workers[1].host_name)
    transfers = table(session, "transfers", *worker)
    assert {row["part"] for row in transfers} == {"device_to_device"}
    assert {row["name"].partition(":")[2] for row in transfers} == {"_Send", "_Recv"}

    report = report_of(session)
    assert (report["requests"], report["steps"]["name"]) == (None, "train")
    # Only the drawing of a random batch runs beside them.
    step_ms = sum(row["mean_us"] for row in transfers) / 1000
    assert report["breakdown"]["device_to_device_ms"] == pytest.approx(step_ms, rel=0.25)


@pytest.mark.jax
@pytest.mark.extended
def test_compilation_is_reported_as_compilation(report_of, table, tmp_path):
    _, session = capture_job(tmp_path, "jax_recompiling", [FAST], "-d", "3s")
    steps = table(session, "steps")
    compiling = [step["step"] for step in steps if step["compile_ms"] > 0]
    assert compiling == [step["step"] for step in steps if step["step"] % 10 == 0] != []
    in_steps = [row for row in table(session, "compilations") if row["step"] in compiling]
    assert {row["function"] for row in in_steps} == {"train_step"}
    report = report_of(session)
    assert "compilation" in [finding["kind"] for finding in report["findings"]]


@pytest.mark.parametrize("name", ["fresh-jax", "fresh-tensorflow"])
def test_a_real_collective_is_split_into_waiting_and_transfer(table, sample, name):
    (collective,) = table(sample(name), "collectives")
    assert (collective["kind"], collective["group_size"]) == ("all-reduce", 2)
    assert collective["count"] - collective["matched"] <= 2
    assert collective["waiting_ms"] > 0
    assert collective["transfer_ms"] > 0
    assert collective["last"].startswith(table(sample(name), "hosts")[1]["host"])
