"""Which JSON traces are one session, as the tools around PyTorch and JAX leave them."""

import gzip
import json
import random
import re

import pytest
from answers import browse, empty_cache
from api_client import get
from built_traces import timed_profile
from capturing import hosts_by_session
from packing import packed
from rank_traces import OPS, capture, merged_trace, named, put_all, rank_trace
from shared_traces import trace_set

HANDLER = "gpu.example.com_{pid}.{time}.pt.trace.json.gz"
FOUR = range(4)
HOUR = 3600


def listed(fleetprof, *arguments):
    done = fleetprof("sessions", *arguments, "--json")
    assert done.stderr == ""
    return json.loads(done.stdout)


@pytest.mark.parametrize(
    ("pattern", "session"),
    [
        (f"log/{HANDLER}", "log"),
        ("profiling/traces/iteration_10/rank{rank}_trace.json", "profiling/traces/iteration_10"),
        ("torch_profile/rank-{rank}.json.gz", "torch_profile"),
        ("version_0/fit-profile-{rank}-training_step.{time}.pt.trace.json", "version_0"),
        ("vllm/dp0_pp0_tp{rank}_dcp0_ep{rank}_rank{rank}.{time}.pt.trace.json.gz", "vllm"),
        ("sglang/1798200000.25-TP-{rank}.trace.json.gz", "sglang"),
        ("tmp/libkineto_activities_{pid}.json", "tmp"),
        ("plugins/profile/s/rank{rank}.pt.trace.json.gz", "s"),
        ("any/out{pid}.json.zst", "any"),
        ("job/rank{rank}/trace.json", "job/rank0"),
        ("job/{rank}/trace.json.gz", "job/0"),
        ("job/gpu{rank}/gpu{rank}_{pid}.{time}.pt.trace.json", "job/gpu0"),
    ],
)
def test_each_layout_is_one_session_of_ranks(fleetprof, report_of, folder, pattern, session):
    put_all(folder, capture(pattern, FOUR))
    (found,) = listed(fleetprof, folder.url)
    assert (found["name"], found["hosts"], found["world_size"]) == (session, named(FOUR), 4)
    assert (found["captured"], found["problems"]) == ("2026-12-25T12:00:00Z", [])
    report = report_of(folder.url)
    assert [host["name"] for host in report["hosts"]] == named(FOUR)
    assert report["events"] == 4 * OPS


def test_repeated_captures_are_sessions_that_every_command_can_name(
    fleetprof, report_of, serve, place
):
    first = capture(f"log/{HANDLER}", FOUR)
    second = capture(f"log/{HANDLER}", FOUR, 1.2, ops=OPS + 1)
    names = [[key.removesuffix(".pt.trace.json.gz") for key in each] for each in (first, second)]
    put_all(place, first)
    url = serve(place.url)
    assert [each["name"] for each in get(url, "sessions")] == ["log"]

    put_all(place, second)
    sessions = listed(fleetprof, place.url)
    assert [each["name"] for each in sessions] == [names[1][0], names[0][0]]
    assert get(url, "sessions", refresh=1) == sessions
    assert report_of(place.url)["events"] == 4 * (OPS + 1)
    for name in names[0]:
        assert report_of(place.url, "--session", name)["events"] == 4 * OPS
        assert get(url, "report", session=name)["events"] == 4 * OPS
    assert "2 sessions" in fleetprof("report", place.url, "--session", "log", status=1).stderr
    flags = ["--session-a", names[0][0], "--session-b", names[1][0]]
    assert "the same session" not in fleetprof("diff", place.url, place.url, *flags).stdout


def test_a_rank_that_was_not_traced_is_counted(fleetprof, folder):
    put_all(folder, capture("rank-{rank}.json.gz", [0, 5], world_size=16))
    assert "rank0, rank5 (14 of 16 ranks missing)" in fleetprof("sessions", folder.url).stdout


def test_what_servers_write_beside_their_ranks_is_no_rank(fleetprof, folder):
    front_end = "vllm/gpu_9.async_llm.1798200003000000000.pt.trace.json.gz"
    put_all(
        folder,
        capture("vllm/tp{rank}_rank{rank}.{time}.pt.trace.json.gz", [0, 1]),
        capture("vllm/graph_capture_rank_{rank}.{time}.pt.trace.json.gz", [0, 1], -HOUR),
        {front_end: rank_trace(front_end, None, None, 0.01)},
        capture("sglang/17.5-TP-{rank}-DECODE.trace.json.gz", [0, 1], -2 * HOUR),
        capture("sglang/17.5-TP-{rank}-EXTEND.trace.json.gz", [0, 1], -2 * HOUR - 0.5),
        {"sglang/merged-17.5.trace.json.gz": merged_trace(".gz", [0, 1], -2 * HOUR)},
    )
    assert list(hosts_by_session(fleetprof, folder.url).items()) == [
        ("vllm", ["rank0", "rank1"]),
        (front_end.removesuffix(".pt.trace.json.gz"), ["gpu_9.async_llm"]),
        ("vllm/graph_capture_rank_0.1798196402000000000", ["rank0", "rank1"]),
        ("sglang/17.5-TP-0-DECODE", ["rank0", "rank1"]),
        ("sglang/17.5-TP-0-EXTEND", ["rank0", "rank1"]),
    ]


def test_a_merged_file_gives_each_rank_its_own_results(fleetprof, query, place):
    place.put("s/all.json.gz", merged_trace(".gz", FOUR))
    assert hosts_by_session(fleetprof, place.url) == {"s": named(FOUR)}

    def events_by_host():
        report = json.loads(fleetprof("report", place.url, "--json").stdout)
        return [host["events"] for host in report["hosts"]]

    wanted = [OPS + rank for rank in FOUR]
    assert (events_by_host(), events_by_host()) == (wanted, wanted)
    seen = browse(place.url)
    assert browse(place.url) == seen
    assert "4 hosts: 4 indexed" in fleetprof("index", place.url).stdout
    empty_cache()
    assert (events_by_host(), browse(place.url)) == (wanted, seen)

    put_all(place, capture("s/rank{rank}.json.gz", FOUR))
    assert events_by_host() == [OPS] * 4
    assert len(listed(fleetprof, place.url)) == 1


@pytest.mark.parametrize("kept", [0, 12, 0.9], ids=["empty", "header", "most"])
@pytest.mark.parametrize("pattern", [HANDLER, "out{rank}.json.gz", "rank{rank}/trace.json.gz"])
def test_a_half_written_rank_is_reported_in_its_capture(fleetprof, folder, pattern, kept):
    files = capture(f"new/{pattern}", FOUR)
    last = list(files)[-1]
    files[last] = files[last][: kept if kept >= 1 else int(len(files[last]) * kept)]
    put_all(folder, capture(f"old/{pattern}", range(3), -HOUR, world_size=4), files)
    assert [len(each["hosts"]) for each in listed(fleetprof, folder.url)] == [4, 3]
    done = fleetprof("report", folder.url, "--json", status=0 if kept == 0.9 else 3)
    assert any(
        last.rpartition("/")[2] in each["file"] for each in json.loads(done.stdout)["problems"]
    )


def xla_trace(name):
    events = [{"ph": "M", "pid": 701, "name": "process_name", "args": {"name": "/host:CPU"}}]
    events += [{"ph": "X", "pid": 701, "tid": 1, "ts": 1.0, "dur": 2.0, "name": "work"}, {}]
    trace = {"displayTimeUnit": "ns", "metadata": {"highres-ticks": True}, "traceEvents": events}
    return packed(name, json.dumps(trace).encode())


def test_jaxs_json_counts_only_where_its_xspace_is_absent(fleetprof, report_of, folder):
    names = ["a.trace.json.gz", "b.trace.json.gz", "perfetto_trace.json.gz"]
    put_all(folder, {f"plugins/profile/s/{name}": xla_trace(name) for name in names})
    assert hosts_by_session(fleetprof, folder.url) == {"s": ["a", "b"]}
    profile = timed_profile(0, 1)
    folder.put("plugins/profile/s/b.xplane.pb", profile)
    (session,) = listed(fleetprof, folder.url)
    assert (session["hosts"], session["captured"]) == (["a", "b"], "2026-12-25T12:00:00Z")
    assert session["bytes"] == len(profile) + len(folder.get(f"plugins/profile/s/{names[0]}"))
    assert [host["events"] for host in report_of(folder.url)["hosts"]] == [1, 1]


def test_jaxs_json_is_no_second_host_beside_its_renamed_xspace(fleetprof, report_of, folder):
    folder.put("s/vm.trace.json.gz", xla_trace(".gz"))
    folder.put("s/worker0.xplane.pb", timed_profile(0, 1))
    report = report_of(folder.url)
    assert ([host["name"] for host in report["hosts"]], report["problems"]) == (["worker0"], [])
    folder.put("s/other.trace.json.gz", xla_trace(".gz") + gzip.compress(b" "))
    assert hosts_by_session(fleetprof, folder.url) == {"s": ["worker0"]}
    (problem,) = report_of(folder.url)["problems"]
    assert "2 files not read" in problem["message"]


def test_an_export_is_a_session_only_when_it_is_given_or_alone(fleetprof, report_of, folder):
    for host in "ab":
        folder.put(f"s/{host}.xplane.pb", timed_profile(0, 1))
    for output in ("s/all.trace.json.gz", "trace.json"):
        fleetprof("export", folder.url, "-o", folder.path / output)
    assert hosts_by_session(fleetprof, folder.url) == {"s": ["a", "b"]}
    assert hosts_by_session(fleetprof, folder.path / "trace.json") == {"logs/trace": ["a", "b"]}
    assert [host["name"] for host in report_of(folder.path / "trace.json")["hosts"]] == ["a", "b"]
    for host in "ab":
        folder.delete(f"s/{host}.xplane.pb")
    assert hosts_by_session(fleetprof, folder.url) == {"s": ["a", "b"], "logs": ["a", "b"]}


def test_other_json_is_silent_and_a_listing_downloads_nothing(fleetprof, bucket, relay):
    noise = random.Random(1)
    rows = json.dumps([{"text": noise.randbytes(50).hex()} for _ in range(5000)]).encode()
    graph = json.dumps({"schema": "1.1.1-chakra.0.0.4", "nodes": [{"id": 1}] * 9999}).encode()
    put_all(
        bucket,
        capture(f"log/{HANDLER}", FOUR, ops=30_000),
        capture(f"log/{HANDLER}", FOUR, 1.2, ops=30_000),
        {"checkpoint-5/config.json": rows, "checkpoint-5/trainer_state.json": rows},
        {"log/rank0.et.json": graph, "log/graph.trace.json": graph, "answers.json": rows},
        {f"data/part-{number}.json": rows[:9000] for number in range(80)},
        {"data/a.json.gz": packed(".gz", rows), "tiny.json": b"{}", "empty.json": b""},
    )
    assert [each["hosts"] for each in listed(fleetprof, bucket.url)] == [named(FOUR)] * 2
    reads = [request for request in relay.requests if re.search(r"\.json(\.gz)?\b", request)]
    assert len(reads) == 8 + 2 + 8 + 1, "traces, two unknown names, a sample of the parts, a.json"
    assert relay.reply_bytes < len(reads) * 70_000 < sum(len(bucket.get(k)) for k in bucket.keys())  # noqa: SIM118
    relay.requests.clear()
    listed(fleetprof, bucket.url)
    assert len(relay.requests) == 1


def test_nsights_files_are_named_as_not_read(fleetprof, folder):
    put_all(folder, capture("s/rank{rank}.json.gz", [0]))
    for name, start in [
        ("report1.nsys-rep", b"NVIDIA Tegra Profiler Report 6.1\n"),
        ("report1.sqlite", b"SQLite format 3\0"),
    ]:
        folder.put(f"s/{name}", start + bytes(range(200)))
        assert "Nsight" in fleetprof("report", folder.path / "s" / name, status=1).stderr
        assert f"{name}: not read: Nsight" in fleetprof("report", folder.url).stderr
        folder.delete(f"s/{name}")


def test_real_traces_are_found_as_their_sources_describe_them(fleetprof):
    traces = trace_set(".")
    found = {}
    for session in listed(fleetprof, traces):
        found.setdefault(session["name"].split("/")[0], []).append(session)
    rows = re.findall(r"^\| `(.+?)` \| (\d.*?) \|", (traces / "README.md").read_text(), re.M)
    assert len(rows) == len(found)
    for name, ranks in rows:
        stated = [re.match(r"(\d+)(?: of (\d+))?", each).groups("1") for each in ranks.split("; ")]
        seen = [
            (len(each["hosts"]), each["world_size"] or len(each["hosts"])) for each in found[name]
        ]
        assert sorted(seen) == sorted((int(a), int(b)) for a, b in stated), name
    assert found["ddp-4rank-rocm-merged"][0]["hosts"] == named(FOUR)
