"""C++ programs that use the tracer library, captured by fleetprof and by XProf."""

import subprocess

import pytest
from api_client import Timeline
from capturing import event_names_in_xprof, task_environment
from frameworks import run_python
from parallel import alone

from tools.jobs import running_job
from tools.paths import CMAKE_BUILD, FLEETPROF, ROOT
from tools.tracer_hosts import host_name, running_failing_fleet, running_hosts

STEP_MS = 50
XPROF_CAPTURE = """
import sys
from xprof.convert import _pywrap_profiler_plugin as plugin
plugin.trace(sys.argv[1], sys.argv[2], "", True, 1500, 5, {"host_tracer_level": 2})
"""


@pytest.fixture(scope="module")
def hosts():
    with running_hosts(3, straggler=1, step_ms=STEP_MS) as started:
        yield started.addresses


@pytest.fixture(scope="module")
def logs(fleetprof, hosts, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracer")
    with alone():
        fleetprof("capture", "-l", folder, "-d", "3s", "--connect-timeout=2m", "-n", *hosts)
    return folder


def late_hosts(report):
    return [(each["host"], each["cause"]) for each in report["stragglers"]]


def test_the_report_has_its_steps_and_names_the_late_host(report_of, hosts, logs, table):
    report = report_of(logs)
    assert report["problems"] == []
    assert report["steps"]["count"] >= 3
    assert not report["steps"]["inferred"]
    assert late_hosts(report) == [(host_name(hosts[1]), "load_batch")]
    assert {row["kind"] for row in table(logs, "collectives")} == {"all-reduce"}


def test_the_timeline_draws_its_counters(logs, serve):
    (counter,) = Timeline(serve(logs)).derived()["counters"]
    assert counter["name"] == "queued batches"
    assert 0 <= counter["least"] < counter["most"] <= 7


def test_xprof_captures_it_and_shows_its_events_and_steps(hosts, query, xprof, tmp_path):
    run_python("xprof", "-c", XPROF_CAPTURE, hosts[0], tmp_path)
    (profile,) = tmp_path.glob("plugins/profile/*/*.xplane.pb")
    steps = query(profile, "SELECT arg(id, 'step_num') AS n FROM events WHERE kind = 'step'")
    assert steps
    names = event_names_in_xprof(xprof, profile)
    assert {"load_batch", "gradients", "queued batches"} <= names
    assert {f"train {step['n']}" for step in steps} <= names


def test_at_level_0_it_records_nothing(fleetprof, hosts, tmp_path):
    flags = ["--host-tracer-level=0", "--retries=0", "-d", "200", "--connect-timeout=2m"]
    done = fleetprof("capture", "-l", tmp_path, "-n", hosts[0], *flags, status=1)
    assert "empty trace" in done.stderr


@pytest.mark.jax
def test_it_shares_a_window_and_a_clock_with_jax(fleetprof, query, tmp_path):
    # With so many hosts, JAX's reply too waits for its turn on a connection with small buffers.
    with running_job("jax_train", [0.005]) as (worker,), running_hosts(20, step_ms=STEP_MS) as cpp:
        hosts = cpp.addresses
        flags = ["-d", "3s", "--connect-timeout=2m", "-n", worker.address, *hosts]
        fleetprof("capture", "-l", tmp_path, *flags)
    spans = query(
        tmp_path,
        "SELECT host, min(start_ms) AS first, max(end_ms) AS last FROM events "
        "WHERE name = 'load_batch' GROUP BY host",
    )
    by_host = {span["host"]: span for span in spans}
    jax, ours = by_host[worker.host_name], by_host[host_name(hosts[0])]
    assert max(jax["first"], ours["first"]) < min(jax["last"], ours["last"])

    # Our step N starts no earlier than N periods of Unix time, so the most punctual one dates the
    # session's zero. By that date, JAX's events lie in the window that JAX itself recorded.
    (zero,) = query(
        tmp_path,
        f"SELECT max(arg(id, 'step_num') * {STEP_MS} - start_ms) AS unix_ms FROM events "
        f"WHERE kind = 'step' AND host = '{ours['host']}'",
    )
    window = task_environment(next(tmp_path.rglob(f"{worker.host_name}.xplane.pb")))
    assert zero["unix_ms"] + jax["first"] >= window["profile_start_time"] / 1e6 - STEP_MS
    assert zero["unix_ms"] + jax["last"] <= window["profile_stop_time"] / 1e6 + 1


@pytest.mark.extended
def test_an_outside_project_builds_against_the_installed_libraries(query, tmp_path):
    prefix, build, profile = tmp_path / "prefix", tmp_path / "build", tmp_path / "a.xplane.pb"
    source = ROOT / "tests/e2e/outside"
    for arguments in (
        ["--install", CMAKE_BUILD, "--prefix", prefix],
        ["-S", source, "-B", build, "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}"],
        ["--build", build],
    ):
        subprocess.run(["cmake", *arguments], check=True, timeout=600)
    assert not any(str(ROOT / "src") in file.read_text() for file in prefix.rglob("*.cmake"))
    profile.write_bytes(subprocess.check_output([build / "outside"], timeout=300))
    events = query(profile, "SELECT name, arg(id, 'shard') AS shard FROM events")
    assert {"name": "load_batch", "shard": 3} in events


@pytest.mark.extended
@pytest.mark.alone
def test_a_thousand_hosts_of_which_fifty_fail_and_one_is_late(report_of, tmp_path):
    command = [FLEETPROF, "capture", "-l", tmp_path, "--connect-timeout=2m", "--timeout=15s"]
    with running_failing_fleet(1000) as fleet:
        status, outcome = fleet.capture([*command, "-d", "0"], interrupt_after_seconds=3)
    assert status == 3
    statuses = {host["address"]: host["status"] for host in outcome["hosts"]}
    assert statuses == fleet.expected_statuses()

    report = report_of(tmp_path)
    assert {host["name"] for host in report["hosts"]} == set(
        map(host_name, fleet.healthy.addresses)
    )
    assert late_hosts(report) == [(host_name(fleet.straggler), "load_batch")]
