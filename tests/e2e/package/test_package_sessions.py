"""Opening sessions and asking about them from Python."""

import datetime
import json
import os
import signal
import subprocess
import sys
import warnings
from pathlib import Path

import pytest
from built_traces import timed_profile, write_fleet, write_steps
from hostile_names import SLOW_HOST, write_hostile_session
from rank_traces import capture as rank_capture
from rank_traces import put_all
from waiting import wait_until

import fleetprof as package
from tools.jobs import free_ports
from tools.paths import PYTHON

pytestmark = pytest.mark.filterwarnings("error::fleetprof.ProfileWarning")


@pytest.fixture
def fleet(tmp_path):
    write_fleet(tmp_path / "logs", 3, 12, late_ms=lambda host, step: 5 * (host == 1))
    return tmp_path / "logs"


def test_answers_are_those_of_the_command_line(fleetprof, fleet):
    def printed(*arguments):
        return json.loads(fleetprof(*arguments, "--json").stdout)

    session = package.open(fleet)
    assert session.report() == printed("report", fleet)
    assert session.report(steps=range(2, 5), model_flops=1.5e15, tokens="4M", limit=1) == printed(
        "report", fleet, "--steps=2-4", "--model-flops=1.5e15", "--tokens=4M", "--limit=1"
    )
    finding = session.report()["findings"][0]
    assert session.whatif(finding["fix"]) == printed("whatif", fleet, "--fix", *finding["fix"])
    assert session.whatif(*finding["fix"])["gain_ms"] == pytest.approx(5, abs=0.5)
    assert session.whatif(*finding["fix"], "collectives:0", steps="2-9") == printed(
        "whatif", fleet, "--fix", *finding["fix"], "collectives:0", "--steps=2-9"
    )
    assert package.sessions(fleet) == printed("sessions", fleet)
    assert package.diff(session, fleet) == printed("diff", fleet, fleet)
    assert session.to_markdown() == fleetprof("report", fleet, "--markdown").stdout
    session.to_html(page := fleet.parent / "page.html")
    assert finding["host"] in page.read_text()


def test_a_table_takes_the_flags_of_the_command(fleet):
    session = package.open(fleet)
    hosts = session.table("hosts")["host"]
    rows = session.table("steps", hosts=hosts[:2], steps=range(3, 5))
    assert {(row["host"], row["step"]) for row in rows} == {
        (host, step) for host in hosts[:2] for step in (3, 4)
    }
    assert session.table("steps", steps=0)["step"] == [0, 0, 0]
    assert len(session.table("steps", limit=2)) == len(session.table("events", limit=2)) == 2
    assert len(session.table("events")) == session.report()["events"]
    assert "hlo_ops" in session.tables()["name"]


def test_a_later_capture_does_not_take_a_sessions_place(tmp_path, monkeypatch):
    def put(name, start, events):
        (folder := tmp_path / "logs/plugins/profile" / name).mkdir(parents=True)
        (folder / "host.xplane.pb").write_bytes(timed_profile(start, start + 1, events))

    put("first", 0, events=3)
    monkeypatch.chdir(tmp_path)
    first = package.open("logs")
    monkeypatch.chdir("/")
    put("second", 100, events=7)
    assert first.report()["events"] == 3
    assert package.open(tmp_path / "logs").report()["events"] == 7
    assert package.open(tmp_path / "logs", session="first").report()["events"] == 3
    assert eval(repr(first), {"fleetprof": package}).report()["events"] == 3


def test_nor_does_the_next_cycle_of_pytorchs_profiler(folder):
    pattern = "box_{pid}.{time}.pt.trace.json"
    put_all(folder, rank_capture(pattern, [0, 1], ops=3))
    first = package.open(folder.path)
    events = first.report()["events"]
    put_all(folder, rank_capture(pattern, [0, 1], start=60, ops=9))
    assert first.report()["events"] == events < package.open(folder.path).report()["events"]


@pytest.mark.parametrize("name", ["-dash", "two words", "é ü", os.fsdecode(b"bad\xff"), "a=b,c"])
def test_any_folder_opens(tmp_path, monkeypatch, name):
    write_steps(tmp_path / name / name / "host.xplane.pb")
    monkeypatch.chdir(tmp_path)
    for path in (name, Path(name, name), Path(name, name, "host.xplane.pb")):
        assert len(package.open(path).table("steps")) == 5


def test_several_paths_make_one_session(tmp_path):
    for host in "ab":
        write_steps(tmp_path / host / f"{host}.xplane.pb")
    both = package.open(tmp_path / "a", tmp_path / "b")
    assert both.table("hosts")["host"] == ["a", "b"]
    assert package.diff(both, tmp_path / "a")["a"]["hosts"] == 2


def test_a_bucket_opens(bucket, tmp_path):
    write_steps(tmp_path / "host.xplane.pb")
    bucket.put("logs/run/host.xplane.pb", (tmp_path / "host.xplane.pb").read_bytes())
    assert len(package.open(f"{bucket.url}/logs").table("steps")) == 5


def test_errors_carry_the_programs_message(fleet, tmp_path):
    session = package.open(fleet)
    for call, message in [
        (lambda: session.table("stepz"), "stepz"),
        (lambda: session.query("SELECT nope FROM events"), "^no such column: nope"),
        (lambda: session.whatif("faster"), "'faster' is none of"),
        (lambda: session.whatif(), "--fix"),
        (lambda: session.table("steps", hosts=[]), "empty"),
        (lambda: session.table("steps", steps=range(0, 9, 2)), "in a row"),
        (lambda: session.table("events", steps=3), "WHERE"),
        (lambda: package.open(""), "empty"),
    ]:
        with pytest.raises(package.UsageError, match=message):
            call()
    with pytest.raises(package.Error, match=r"^cannot read .*absent: No such file") as raised:
        package.open(tmp_path / "absent")
    assert not isinstance(raised.value, package.UsageError)
    with pytest.raises(package.Error, match="no session is called 'other'"):
        package.open(fleet, session="other")

    (tmp_path / "broken").mkdir()
    (tmp_path / "broken/host.xplane.pb").write_bytes(b"no profile")
    with pytest.raises(package.Error, match=r"host\.xplane\.pb"):
        package.open(tmp_path / "broken").table("steps")


def test_a_partial_result_is_a_warning_at_the_callers_line(tmp_path):
    session = package.open(write_hostile_session(tmp_path))
    for call in (
        session.report,
        lambda: session.table("hosts"),
        lambda: session.query("SELECT * FROM events"),
        lambda: session.whatif(f"host={SLOW_HOST}"),
        lambda: package.diff(session, session),
    ):
        with pytest.warns(package.PartialResultWarning, match=r"\[x\]\(y\)\.xplane") as caught:
            assert len(call()) > 0
        assert [warning.filename for warning in caught] == [__file__]


def test_a_files_own_warning_is_no_partial_result(tmp_path):
    folder = write_hostile_session(tmp_path)
    next(folder.glob("<!--*")).unlink()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        package.open(folder).report()
    assert [warning.category for warning in caught] == [package.ProfileWarning]


def test_an_interrupt_ends_the_program_too(fleet):
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT max(i) FROM n"
    script = f"import fleetprof; fleetprof.open({str(fleet)!r}).query({endless!r})"
    environment = os.environ | {"PYTHONPATH": str(PYTHON)}
    with subprocess.Popen([sys.executable, "-c", script], env=environment) as python:

        def running_query():
            children = Path(f"/proc/{python.pid}/task/{python.pid}/children").read_text().split()
            folders = [Path("/proc", child) for child in children]
            return [each for each in folders if b"\0query\0" in read_if_there(each / "cmdline")]

        (query,) = wait_until(running_query)
        wait_until(lambda: "do_wait" in Path(f"/proc/{python.pid}/wchan").read_text())
        python.send_signal(signal.SIGINT)
    assert not query.exists()


def read_if_there(file):
    try:
        return file.read_bytes()
    except OSError:
        return b""


@pytest.mark.jax
def test_a_capture_gives_its_session_and_warns_of_a_missing_host(jax, tmp_path):
    hosts = [worker.address for worker in jax]
    whole = package.capture(tmp_path, hosts, duration=datetime.timedelta(milliseconds=300))
    absent = f"127.0.0.1:{free_ports(1)[0]}"
    with pytest.warns(package.PartialResultWarning, match=f"{absent}: refused"):
        partial = package.capture(tmp_path, [hosts[0], absent], duration="300ms", session_id="b")
    assert whole.table("hosts")["host"] == [worker.host_name for worker in jax]
    assert 250 < whole.report()["duration_ms"] < 1000
    assert (partial.name, len(partial.table("hosts"))) == ("b", 1)
    with pytest.raises(package.Error, match="nothing listens on that port"):
        package.capture(tmp_path, absent)
    with pytest.raises(package.UsageError, match='needs a unit, as in "2s" or "2ms"'):
        package.capture(tmp_path, hosts, duration=2)
