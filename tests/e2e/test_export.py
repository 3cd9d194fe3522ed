"""`fleetprof export` and /api/export."""

import gzip
import json
import os
import resource
import signal
import urllib.request
from urllib.parse import urlencode

import pytest
from api_client import get
from built_traces import write_steps, write_trace
from chrome_traces import read_slices
from perfetto_traces import read_pftrace
from samples import BUILT, SHARED
from xspace_writer import Space, Unsigned


@pytest.fixture
def logs(tmp_path):
    for host in "a", "b":
        write_steps(tmp_path / "logs" / "run" / f"{host}.xplane.pb")
    return tmp_path / "logs"


@pytest.fixture
def export(fleetprof):
    return lambda *arguments: read_slices(fleetprof("export", *arguments).stdout)


@pytest.mark.parametrize("name", [*SHARED, *BUILT, "fresh-jax"])
def test_every_event_is_a_slice_that_nests_on_the_sessions_clock(export, query, sample, name):
    slices = export(sample(name))
    events = query(sample(name), "SELECT host, name, start_ms, end_ms FROM events")
    assert sorted((s.process.split(" /")[0], s.name) for s in slices) == sorted(
        (event["host"], event["name"]) for event in events
    )
    for column, times in [
        ("start_ms", [s.start for s in slices]),
        ("end_ms", [s.start + s.duration for s in slices]),
    ]:
        pairs = zip(sorted(times), sorted(event[column] * 1e6 for event in events), strict=True)
        assert max(abs(ours - theirs) for ours, theirs in pairs) <= 1.01


@pytest.fixture
def export_for_perfetto(fleetprof, tmp_path):
    def export(*arguments, **options):
        fleetprof("export", *arguments, "-o", tmp_path / "out" / "trace.pftrace", **options)
        return (tmp_path / "out" / "trace.pftrace").read_bytes()

    return export


def in_common(slices):
    """Only JSON has picoseconds and nulls, and it spells large numbers as text."""
    return sorted(
        (
            (s.process, s.thread, s.start, s.duration, s.name),
            [
                (key, str(value).removesuffix(".0"))
                for key, value in s.args.items()
                if key not in ("start_ps", "duration_ps") and value is not None
            ],
        )
        for s in slices
    )


@pytest.mark.parametrize("name", ["tpu-inference", "nvidia-tf-bert", "built-nccl", "fresh-jax"])
def test_a_pftrace_has_the_slices_of_the_json_and_is_smaller_than_the_profile(
    export, export_for_perfetto, sample, name
):
    data = export_for_perfetto(sample(name))
    assert in_common(read_pftrace(data)[0]) == in_common(export(sample(name)))
    assert len(data) < sum(file.stat().st_size for file in sample(name).rglob("*.xplane.pb"))


def test_a_long_track_is_written_alike_by_any_number_of_threads(
    fleetprof, export_for_perfetto, tmp_path
):
    space, count = Space(), 70_000
    line = space.thread("t")
    line.add("all", 0, count * 3000, huge=Unsigned(2**64 - 1), text="größe\n", real=0.5, low=-1)
    for i in range(count):
        # Every 1,000th overlaps the next, and others end just where the next begins.
        line.add(f"e{i % 7}", i * 3000, 4000 if i % 1000 == 0 else i % 4 * 1000, text=f"t{i // 9}")
    space.write(tmp_path / "logs" / "h.xplane.pb")
    logs, threads = tmp_path / "logs", [os.environ | {"FLEETPROF_THREADS": n} for n in "15"]

    one, five = (export_for_perfetto(logs, env=env) for env in threads)
    assert one == five
    slices, _ = read_pftrace(one)
    assert slices[0].args == {"huge": 2**64 - 1, "text": "größe\n", "real": 0.5, "low": -1}
    assert sorted((s.start, s.duration, s.name, s.args["text"]) for s in slices[1:]) == [
        (3 * i, 4 if i % 1000 == 0 else i % 4, f"e{i % 7}", f"t{i // 9}") for i in range(count)
    ]
    text, again = (fleetprof("export", logs, env=env).stdout for env in threads)
    assert text == again
    assert in_common(read_slices(text)) == in_common(slices)


def test_overlapping_events_get_threads_of_their_own(fleetprof, tmp_path):
    events = [("a", 0, 10, {"n": 1}), ("b", 5, 10, {}), ("c", 6, 1, {}), ("d", 7, 20, {})]
    write_trace(tmp_path / "h.xplane.pb", {"t": events, "s": [("e", 0, 1, {})]})
    text = fleetprof("export", tmp_path).stdout
    slices = {s.name: s for s in read_slices(text)}
    threads = ["s", "t", "t (overlap 1)", "t (overlap 2)"]
    assert [slices[name].thread for name in "eabd"] == threads
    assert (slices["c"].thread, slices["a"].args) == ("t", {"n": 1})
    described = [e for e in json.loads(text)["traceEvents"] if e["name"].startswith("thread_")]
    order = {e["tid"]: e["args"]["sort_index"] for e in described if "sort_index" in e["args"]}
    names = {order[e["tid"]]: e["args"]["name"] for e in described if "name" in e["args"]}
    assert [names[index] for index in sorted(names)] == threads


def test_hosts_steps_and_times_choose_events(fleetprof, export, logs):
    def starts_ms(*flags):
        return [s.start / 1e6 for s in export(logs, "--hosts", "b", *flags)]

    assert starts_ms("--steps", "1-2") == [10, 12, 20, 22]
    assert starts_ms("--start", "19000us", "--end", "0.022s") == [10, 20]
    assert starts_ms("--start", "1000") == []
    assert "steps are 0 to 4" in fleetprof("export", logs, "--steps", "9", status=1).stderr
    assert fleetprof("export", logs, "--hosts", "c", status=1).stdout == ""
    fleetprof("export", logs, "--start", "2", "--end", "1", status=2)
    fleetprof("export", logs, "--start", "soon", status=2)


def test_a_bad_file_does_not_hide_the_others(fleetprof, export_for_perfetto, logs):
    (logs / "run" / "b.xplane.pb").write_bytes(b"")
    trace = fleetprof("export", logs, status=3).stdout
    assert len(read_slices(trace)) == 10
    assert json.loads(trace)["metadata"]["problems"][0].startswith("b.xplane.pb: empty")
    slices, metadata = read_pftrace(export_for_perfetto(logs, status=3))
    assert (len(slices), metadata["problem-1"][:18]) == (10, "b.xplane.pb: empty")
    assert fleetprof("export", logs, "--hosts", "b", status=1).stdout == ""


def test_the_file_appears_whole_or_not_at_all(fleetprof, logs, tmp_path):
    output = tmp_path / "out" / "trace.json.gz"
    fleetprof("export", logs, "-o", output)
    whole = output.read_bytes()
    assert gzip.decompress(whole).decode() == fleetprof("export", logs).stdout

    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    fleetprof("export", logs, "-o", output, status=1, preexec_fn=limit_file_size)
    assert (list(output.parent.iterdir()), output.read_bytes()) == ([output], whole)


def test_the_name_chooses_the_format(fleetprof, export_for_perfetto, logs, tmp_path):
    for name, unpack in ("T.PFTRACE", bytes), ("t.perfetto-trace.gz", gzip.decompress):
        fleetprof("export", logs, "-o", tmp_path / name)
        assert unpack((tmp_path / name).read_bytes()) == export_for_perfetto(logs)


def test_only_a_plain_file_that_is_no_profile_is_replaced(fleetprof, logs, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for output in logs / "run" / "a.xplane.pb", tmp_path / "pipe", tmp_path:
        fleetprof("export", logs, "-o", output, status=2)


def test_the_route_gives_the_same_file(fleetprof, export_for_perfetto, serve, logs):
    url = serve(logs)
    choice = urlencode({"session": "run", "hosts": "b", "start": 19e6, "end": 22e6})
    with urllib.request.urlopen(f"{url}api/export?{choice}") as reply:
        assert "run.trace.json.gz" in reply.headers["Content-Disposition"]
        text = gzip.decompress(reply.read()).decode()
    assert text == fleetprof("export", logs, "--hosts", "b", "--start", 19, "--end", 22).stdout
    with urllib.request.urlopen(f"{url}api/export?session=run&format=pftrace") as reply:
        assert "run.pftrace" in reply.headers["Content-Disposition"]
        assert reply.read() == export_for_perfetto(logs)
    get(url, "export", 400, session="run", format="xml")
    get(url, "export", 404, session="run", hosts="c")
