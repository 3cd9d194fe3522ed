"""`fleetprof watch` as a program: its lines, what it keeps, and who hears of it."""

import json
import shutil
import signal
import socket
import time
import urllib.request
from datetime import datetime
from pathlib import Path

import pytest
from api_client import get
from background import ended, in_background
from capturing import addresses, frozen, open_window
from waiting import wait_until
from watching import history_of, watching

from tools.jobs import free_ports, running_job
from tools.tracer_hosts import host_name, running_hosts

SHORT = ["-d", "700"]


@pytest.fixture
def hosts():
    with running_hosts(2, extra_bytes=150_000) as started:
        yield started


@pytest.fixture
def other():
    with running_hosts(1) as started:
        yield started


@pytest.fixture
def watch(fleetprof, hosts):
    def run(logs, windows, *flags):
        command = ["watch", "--json", "-l", logs, "-n", *hosts.addresses, "--every=0", *SHORT]
        output = fleetprof(*command, "--windows", windows, *flags).stdout
        return [json.loads(line) for line in output.splitlines()]

    return run


def test_it_keeps_only_the_baseline_and_the_next_run_carries_on(watch, place, fleetprof, serve):
    lines = watch(place.url, 2) + watch(place.url, 1)
    assert [line["window"] for line in lines] == [1, 2, 3]
    baseline = lines[0]["session"]
    assert [(line["session"], line["alert"]) for line in lines[1:]] == [(None, None)] * 2
    assert {line["baseline"] for line in lines} == {baseline}
    (session,) = json.loads(fleetprof("sessions", place.url, "--json").stdout)
    assert (session["location"], len(session["hosts"])) == (baseline, 2)
    report = json.loads(fleetprof("report", baseline, "--json").stdout)
    assert report["steps"]["period_ms"] == lines[0]["step_ms"]
    assert report["breakdown"] == lines[0]["breakdown"]

    url = serve(place.url)
    (listed,) = get(url, "watches")
    shown = get(url, "watch", name=listed["name"])["windows"]
    assert [line["step_ms"] for line in shown] == [line["step_ms"] for line in lines]
    assert shown[0]["session"] == shown[2]["baseline"] == session["name"]


def test_a_viewer_of_a_folder_further_up_finds_the_watch(watch, tmp_path, serve):
    watch(tmp_path / "team/run1", 1, "--name", "night")
    url = serve(tmp_path)
    assert [each["name"] for each in get(url, "watches")] == ["team/run1/night"]
    (line,) = get(url, "watch", name="team/run1/night")["windows"]
    assert line["session"] == get(url, "sessions")[0]["name"]


def test_keep_deletes_its_oldest_sessions_and_nothing_else(watch, tmp_path):
    sessions = tmp_path / "plugins/profile"
    theirs = sessions / "watch_2020_01_01_00_00_00/a.xplane.pb"
    theirs.parent.mkdir(parents=True)
    theirs.write_bytes(bytes(2_000_000))
    kept = [Path(watch(tmp_path, 1)[0]["session"])]
    (kept[0] / "notes.txt").write_text("mine")
    for _ in range(3):
        kept.append(Path(watch(tmp_path, 1, "--new-baseline", "--keep", "1M")[0]["session"]))
    assert [len(list(folder.glob("*.xplane.pb"))) for folder in kept] == [0, 0, 2, 2]
    assert (kept[0] / "notes.txt").exists()
    assert not kept[1].exists()
    assert theirs.exists()
    own = [file for file in tmp_path.rglob("*") if file.is_file() and file != theirs]
    assert sum(file.stat().st_size for file in own) <= 1_000_000


def test_a_baseline_that_is_deleted_is_replaced(watch, tmp_path):
    (first,) = watch(tmp_path, 1)
    shutil.rmtree(first["session"])
    later = watch(tmp_path, 2)
    assert len(list(Path(later[-1]["baseline"]).iterdir())) == 2


def test_a_window_that_is_larger_than_keep_is_judged_and_not_kept(fleetprof, tmp_path):
    with running_hosts(1, extra_bytes=2_000_000) as large:
        flags = ["--windows=1", "--keep=1M", "--json", *SHORT]
        line = json.loads(fleetprof("watch", "-l", tmp_path, "-n", *large.addresses, *flags).stdout)
    assert line["step_ms"]
    assert line["session"] is None
    assert "do not fit in --keep" in line["note"]


def test_a_host_that_vanishes_is_told_to_all_who_listen(hosts, other, tmp_path):
    (port,) = free_ports(1)
    heard = tmp_path / "it's heard"
    flags = [
        "--metrics",
        port,
        "--name",
        'a "b"',
        "--on-alert",
        f'cat > "{heard}"; echo said; exit 3',
    ]
    with watching(tmp_path / "logs", hosts.addresses + other.addresses, *SHORT, *flags) as watcher:
        watcher.learn(1)
        other.process.kill()
        line = watcher.alert()
        watcher.next()
        with urllib.request.urlopen(f"http://127.0.0.1:{port}/metrics") as reply:
            text = reply.read().decode()
        watcher.process.send_signal(signal.SIGTERM)
        output, errors = ended(watcher.process, 0)
    lost = host_name(other.addresses[0])
    assert (line["alert"]["kind"], line["alert"]["hosts"]) == ("host_lost", [lost])
    assert line["missing"] == [{"host": lost, "reason": "refused"}]
    told = json.loads(heard.read_text())
    assert line["alert"].items() <= told.items()
    assert told["session"] == line["session"]
    assert "said" not in output
    assert "said\n--on-alert: it ended with status 3" in errors

    metrics = dict(each.rsplit(" ", 1) for each in text.splitlines() if not each.startswith("#"))
    watch = r'watch="a \"b\""'
    assert metrics[f'fleetprof_watch_alert{{{watch},kind="host_lost",host="{lost}"}}'] == "1"
    assert metrics[f'fleetprof_watch_alerts_total{{{watch},kind="host_lost"}}'] == "1"
    assert metrics[f"fleetprof_watch_missing_hosts{{{watch}}}"] == "1"
    assert float(metrics[f"fleetprof_watch_usual_step_seconds{{{watch}}}"]) == pytest.approx(
        line["usual_ms"] / 1000
    )


@pytest.mark.alone
@pytest.mark.extended
def test_a_frozen_host_of_a_real_job_is_named_as_its_hang(jax, tmp_path):
    flags = ["--connect-timeout=1s", "--timeout=2s", "--on-recovery", f"cat > {tmp_path}/over"]
    with watching(tmp_path / "logs", addresses(jax), *flags) as watcher:
        watcher.learn(1)
        with frozen(jax[1]):
            alert = watcher.alert()["alert"]
        assert (alert["kind"], alert["hosts"]) == ("hang", [jax[1].host_name])
        watcher.recovery(windows=4)
        wait_until(lambda: (tmp_path / "over").exists() and (tmp_path / "over").read_text())
    assert json.loads((tmp_path / "over").read_text())["kind"] == "hang"


def test_it_gives_way_to_a_capture_that_is_open(watch, hosts, tmp_path):
    with open_window("-l", tmp_path / "mine", "-n", hosts.addresses[0]) as capture:
        (line,) = watch(tmp_path / "logs", 1)
        capture.send_signal(signal.SIGINT)
        ended(capture, 0)
    assert (line["state"], line["step_ms"], line["missing"]) == ("busy", None, [])


@pytest.mark.extended
def test_a_killed_watcher_leaves_no_worker_profiling(jax, fleetprof, tmp_path):
    with watching(tmp_path / "logs", addresses(jax)) as watcher:
        watcher.next()
    # A watcher takes the hosts from nobody, so they are free if it gets a window.
    with watching(tmp_path / "logs", addresses(jax)) as watcher:
        assert watcher.until(lambda line: line["step_ms"], windows=2)["window"] > 1


def test_a_second_watcher_of_one_name_takes_over(watch, hosts, tmp_path):
    with watching(tmp_path, hosts.addresses, *SHORT) as first:
        first.next()
        watch(tmp_path, 1)
        assert "another watcher has taken over" in ended(first.process, 1)[1]
    headers, _ = history_of(tmp_path)
    assert (headers[0]["format"], headers[0]["version"]) == ("fleetprof-watch", 1)


@pytest.mark.alone
def test_the_default_takes_a_pair_of_windows_and_then_waits(hosts, tmp_path):
    with in_background("watch", "--json", "-l", tmp_path, "-n", *hosts.addresses) as process:
        first, second = (json.loads(process.stdout.readline()) for _ in range(2))
        process.send_signal(signal.SIGINT)
        ended(process, 0)
    assert first["next_in_ms"] < 5000
    assert second["next_in_ms"] > 50_000
    assert second["cost"] <= 0.01


def test_the_text_has_a_line_for_each_window(fleetprof, hosts, tmp_path):
    flags = ["--every=0", "--windows=2", *SHORT]
    lines = fleetprof("watch", "-l", tmp_path, "-n", *hosts.addresses, *flags).stdout.splitlines()
    assert len(lines) == 3
    assert lines[1].split()[0] == "Baseline"
    for line in lines[::2]:
        datetime.fromisoformat(line[:19])
        assert " a step, usually " in line
        assert "2 hosts" in line


def test_a_wrong_address_is_explained_once(fleetprof, tmp_path):
    address = f"127.0.0.1:{free_ports(1)[0]}"
    done = fleetprof("watch", "-l", tmp_path, "-n", address, "--every=0", "--windows=3", status=1)
    assert done.stdout.count("no host answers") == 3
    assert "ALERT" not in done.stdout
    assert done.stderr.count("nothing listens on that port") == 1
    assert "jax.profiler.start_server" in done.stderr


def test_what_cannot_work_fails_before_any_window(fleetprof, tmp_path):
    (tmp_path / "file").touch()
    assert "file" in fleetprof("watch", "-l", tmp_path / "file/logs", "-n", "a", status=1).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        flags = ["-n", "a", "--metrics", taken.getsockname()[1]]
        assert "--metrics" in fleetprof("watch", "-l", tmp_path, *flags, status=1).stderr


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("", "no host"),
        ("-n a -d 0", "needs an end"),
        ("-n a --every soon", "--every"),
        ("-n a --max-cost 0", "above 0"),
        ("-n a --keep lots", "--keep"),
        ("-n a --name ../up", "one folder name"),
        ("-n a --metrics example.test:1", "IP address"),
        ("-n a -o gke --in-cluster", "no pod can reach it"),
        ("-n a -o gke --in-cluster --windows 2", "not for a Deployment"),
        ("-n a -o gke --image mine", "--in-cluster"),
    ],
)
def test_usage_errors(fleetprof, tmp_path, flags, words):
    assert words in fleetprof("watch", "-l", tmp_path, *flags.split(), status=2).stderr


@pytest.mark.parametrize("program", ["tensorflow_alone", "torch_alone"])
def test_servers_that_write_their_own_traces_leave_none_behind(fleetprof, program, tmp_path):
    with running_job(program, [0.05, 0.05]) as workers:
        flags = ["--json", "--every=0", "--windows=3", "-n", *addresses(workers)]
        output = fleetprof("watch", "-l", tmp_path, *flags).stdout
    lines = [json.loads(line) for line in output.splitlines()]
    assert [(line["hosts"], line["alert"]) for line in lines] == [(2, None)] * 3
    assert all(line["step_ms"] > 50 for line in lines)
    assert {str(file.parent) for file in tmp_path.rglob("*.xplane.pb")} == {lines[0]["baseline"]}


@pytest.mark.tensorflow
def test_it_ends_when_tensorflow_workers_keep_dying_in_its_windows(tmp_path):
    with (
        running_job("tensorflow_alone", [0.05] * 3) as workers,
        watching(tmp_path, addresses(workers), "-d", "4s") as watcher,
    ):
        for worker in workers[:2]:
            watcher.next()
            time.sleep(2)
            worker.process.kill()
        assert "died during a window for the second time" in ended(watcher.process, 1)[1]
