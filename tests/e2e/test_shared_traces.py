"""Real traces, held to the figures that their sources state and that their README checks.

docs/pytorch.md lists the rules by which a figure differs from a peer's.
"""

import gzip
import json
import math
import re
from bisect import bisect
from collections import Counter
from decimal import Decimal

import pytest
from api_client import Timeline
from shared_traces import TRACE_SETS, trace_set

WORK = "device IS NOT NULL AND op IS NOT NULL"


def near(figure):
    return pytest.approx(figure, rel=1e-3, abs=1e-6)


def covered(spans):
    total, until = 0, -math.inf
    for start, end in sorted(spans):
        total += max(end - max(start, until), 0)
        until = max(until, end)
    return total


@pytest.mark.parametrize("name", TRACE_SETS or ["absent"])
@pytest.mark.extended
def test_every_set_opens_and_answers_every_table(name, fleetprof, report_of, query):
    folder = trace_set(name)
    report = report_of(folder)
    assert report["events"] > 0
    assert not report["partial"]
    assert name == "vllm-tpu" or report["problems"] == []
    parts = report["breakdown"]
    whole = sum(parts[key] for key in parts if key.endswith("_ms"))
    for idle in (each for each in report["findings"] if each["kind"] == "idle"):
        assert idle["share"] == pytest.approx(idle["cost_ms"] / whole, rel=1e-3)
    for table in json.loads(fleetprof("report", folder, "--table", "--json").stdout):
        fleetprof("report", folder, "--table", table["name"], "--csv")
    assert query(folder, "SELECT count(*) AS n FROM events") == [{"n": report["events"]}]


@pytest.mark.parametrize(
    ("name", "compute", "copies", "idle", "total"),
    [
        ("h100-qwen", 31.903115, 0.002368, 2.986936, 34.892419),
        ("mi300-qwen", 29.743168, 0.000760, 3.387406, 33.131333),
        ("h100-bert-hostbound", 0.307198, 0.002240, 3.598387, 3.907825),
        ("vllm-decode-graph", 10.674507, 0.043190, 0.025484, 10.743182),
        ("xdit-compile-2026", 201.151633, 0.200123, 25.243928, 226.595684),
        ("mi300-triton", 12.549021, 0, 0.000011, 12.549032),
    ],
)
def test_a_step_equals_tracelens(name, compute, copies, idle, total, report_of, query):
    folder = trace_set(name)
    report = report_of(folder)
    parts = report["breakdown"]
    assert (parts["compute_ms"], parts["copies_ms"]) == near((compute, copies))
    assert parts["collectives_ms"] == 0

    # Its idle time lies between the step's own kernels, where ours is that of the whole step.
    in_step = "step IS NOT NULL" if report["steps"]["count"] else "1"
    sql = f"SELECT max(end_ms) - min(start_ms) AS ms FROM events WHERE {WORK} AND {in_step}"
    span = query(folder, sql)[0]["ms"]
    assert span == near(total)
    assert span - parts["compute_ms"] - parts["copies_ms"] == pytest.approx(idle, abs=2e-5)


def test_work_that_was_launched_before_sglangs_step_is_outside_it(report_of, table):
    folder = trace_set("sglang-decode")
    (device,) = table(folder, "devices")
    assert (device["span_ms"], device["busy_share"] * device["span_ms"]) == near(
        (473.749943, 9.772929)
    )
    by_kind = Counter()
    for row in table(folder, "hlo_ops"):
        by_kind[row["category"] == "copy"] += row["self_us"] / 1000
    assert (by_kind[False], by_kind[True]) == near((9.759752, 0.013177))
    report = report_of(folder)
    assert report["steps"]["name"] == "decode"
    assert "a step (6% of 10.4 ms), most of it in hipGraphLaunch" in report["finding"]


def test_ddp_with_checkpointing_equals_tracelens(table):
    steps = table(trace_set("mi300-ddp-1of8"), "steps")
    total = {
        part: sum(step[f"{part}_ms"] for step in steps)
        for part in ("compute", "collectives", "copies")
    }
    assert sum(total.values()) == near(56.234067)
    named = [row for row in table(trace_set("mi300-ddp-1of8"), "collectives") if row["group"]]
    assert sum(row["total_ms"] for row in named) == near(47.200310)
    assert sum(row["exposed_ms"] for row in named) == near(total["collectives"])


@pytest.mark.parametrize(
    ("name", "span", "orphans"),
    [
        ("h100-qwen", 49.652832, 509),
        ("mi300-qwen", 47.085800, 463),
        ("mi300-ddp-1of8", 86.567708, 968),
    ],
)
def test_kernels_that_were_launched_before_the_capture_are_kept(name, span, orphans, table, query):
    folder = trace_set(name)
    assert table(folder, "devices")[0]["span_ms"] == near(span)
    work = query(folder, f"SELECT count(*) AS n FROM events WHERE {WORK}")[0]["n"]
    assert work - sum(row["count"] for row in table(folder, "launches")) == orphans


def test_resnet_equals_the_tensorboard_plugin(report_of, query):
    folder = trace_set("resnet50-2021")
    report = report_of(folder)
    assert report["steps"]["mean_ms"] == near(174.829)
    sql = f"""SELECT substr(name, 1, 6) AS sort, sum(duration_us) / 6 AS us FROM events
              WHERE {WORK} AND step IS NOT NULL GROUP BY sort"""
    us = {row["sort"]: row["us"] for row in query(folder, sql)}
    assert (us.pop("Memcpy"), us.pop("Memset")) == pytest.approx((1915, 89), abs=0.7)
    assert sum(us.values()) == near(98589)
    assert report["findings"][0]["kind"] == "input"


def test_a_steps_parts_equal_the_tensorboard_plugins(table):
    steps = table(trace_set("resnet50-2021"), "steps")
    assert sum(step["input_ms"] for step in steps) / 6 == near(59.262)
    mean = {
        part: sum(step[f"{part}_ms"] for step in steps) / 6
        for part in ("compute", "input", "copies", "idle")
    }
    assert sum(mean.values()) == near(177.592)
    # It splits idle time into the runtime's calls, ops on the CPU and the rest.
    assert mean["idle"] == near(2.908 + 13.674 + 1.156)


def test_annotations_streams_and_copies_are_those_that_hta_counts(query, table, serve):
    sql = """SELECT count(DISTINCT e.name) AS n FROM events e JOIN arguments a ON event_id = id
             WHERE a.name = 'category' AND value = '{}'"""
    folder = trace_set("v100-ns-epoch")
    assert query(folder, sql.format("gpu_user_annotation")) == [{"n": 3}]
    # HTA takes the five ProfilerStep annotations for one.
    assert query(folder, sql.format("user_annotation")) == [{"n": 12 + 1}]

    folder = trace_set("a100-graphs-1of16")
    queues = Timeline(serve(folder)).derived()["counters"]
    assert len(queues) == 6
    assert all(queue["least"] == 0 < queue["most"] for queue in queues)
    kinds = "count(DISTINCT substr(name, 1, instr(name, '(')))"
    sql = f"SELECT {kinds} AS n FROM events WHERE {WORK} AND name LIKE 'Mem%'"
    assert query(folder, sql) == [{"n": 4}]


def waits_us(folder, report, query):
    """For each rank, the time from its k-th collective's start to the last rank's, summed."""
    sql = (
        f"SELECT host, start_ms FROM events WHERE {WORK} AND kind = 'collective' ORDER BY start_ms"
    )
    starts = {host["name"]: [] for host in report["hosts"]}
    offsets = {host["name"]: host["clock_offset_ms"] for host in report["hosts"]}
    for row in query(folder, sql):
        starts[row["host"]].append(row["start_ms"] + offsets[row["host"]])
    last = [max(call) for call in zip(*starts.values(), strict=True)]
    return [1000 * (sum(last) - sum(own)) for own in starts.values()]


@pytest.mark.parametrize("name", ["ddp-4rank-rocm-split", "ddp-4rank-rocm-merged"])
def test_the_four_ranks_have_the_one_that_is_waited_for_and_their_unions(
    name, report_of, table, query
):
    folder = trace_set(name)
    report = report_of(folder)
    assert [(host["name"], host["rank"]) for host in report["hosts"]] == [
        (f"rank{n}", n) for n in range(4)
    ]
    # Rank 3 is last at every collective, but ranks 1 and 2 take nearly as long to launch a step.
    first = report["findings"][0]
    assert (first["host"], first["cause"]) == ("rank3", "DistributedDataParallel.forward")
    assert "The others wait for rank3" in report["finding"]
    assert report["stragglers"] == []
    assert waits_us(folder, report, query) == pytest.approx([76935, 43817, 46693, 0], abs=1)
    assert {
        (row["last"], row["matched"] / row["count"]) for row in table(folder, "collectives")
    } == {("rank3 GPU:5", 1)}

    unions = [
        (140042.054, 91189.301, 47634.473, 64471.378, 41067.730),
        (133748.876, 84616.006, 43711.434, 46984.875, 37330.342),
        (133993.967, 87016.204, 43631.110, 49845.198, 39780.546),
        (135513.262, 48105.760, 42112.324, 3591.089, 3383.902),
    ]
    for device, expected in zip(table(folder, "devices"), unions, strict=True):
        steps = table(folder, "steps", "--hosts", device["host"])
        collectives = table(folder, "collectives", "--hosts", device["host"])
        ms = (
            device["span_ms"],
            device["span_ms"] * device["busy_share"],
            sum(step["compute_ms"] for step in steps),
            sum(row["total_ms"] for row in collectives),
            sum(step["collectives_ms"] for step in steps),
        )
        assert tuple(1000 * each for each in ms) == near(expected)


def test_merged_and_split_give_the_same_answers(fleetprof, report_of, table):
    merged, split = (trace_set(f"ddp-4rank-rocm-{form}") for form in ("merged", "split"))
    same = {"session": None, "location": None}
    assert report_of(merged) | same == report_of(split) | same
    for each in json.loads(fleetprof("report", split, "--table", "--json").stdout):
        assert table(merged, each["name"]) == table(split, each["name"]), each["name"]


def test_dlrms_ranks_wait_for_rank_7(report_of, table, query):
    folder = trace_set("dlrm-8rank-v100")
    report = report_of(folder)
    waits = [5580, 11125, 3280, 9571, 6370, 6041, 3342, 1534]
    assert waits_us(folder, report, query) == pytest.approx(waits, abs=0.01)
    # The report's are on aligned clocks, which move each of the eight calls by up to 1 µs.
    assert [1000 * host["collective_wait_ms"] for host in report["hosts"]] == pytest.approx(
        waits, abs=8.01
    )
    assert table(folder, "collectives")[0]["last"] == "rank7 GPU:7"


def test_one_model_on_two_makers_gpus_is_compared_op_by_op(fleetprof):
    done = fleetprof("diff", trace_set("h100-qwen"), trace_set("mi300-qwen"), "--json")
    ops = {row["a_op"]: row for row in json.loads(done.stdout)["ops"]}
    for op, calls in {
        "aten::addmm": 72,
        "aten::mm": 96,
        "aten::_scaled_dot_product_flash_attention": 24,
    }.items():
        assert (ops[op]["b_op"], ops[op]["a_count"], ops[op]["b_count"]) == (op, calls, calls)


def test_utilization_is_absent_where_shapes_are_hidden(table):
    """A third of Qwen's kernels were launched before the capture, and 2021 has no strides."""
    for name in ("h100-qwen", "resnet50-2021", "vllm-decode-graph"):
        assert table(trace_set(name), "devices")[0]["flops_utilization"] is None
    (device,) = table(trace_set("h100-qwen"), "devices", "--steps", 6)
    tokens, width, hidden, layers = 16 * 559, 1024, 2816, 24
    flops = layers * tokens * (2 * width * (4 * width + 3 * hidden) + 2 * 559 * width)
    assert device["flops_utilization"] == near(flops / (device["span_ms"] / 1000) / 989.4e12)


def test_a_launch_leads_to_its_kernels_and_a_forward_op_to_its_backward(serve):
    timeline = Timeline(serve(trace_set("sglang-decode")))
    assert len(timeline.about(timeline.find("hipGraphLaunch"), "related")["effects"]) > 500
    timeline = Timeline(serve(trace_set("mi300-ddp-1of8")))
    node = timeline.find('"autograd::engine::evaluate_function: AddmmBackward0"')
    assert [cause["name"] for cause in timeline.about(node, "related")["causes"]] == ["aten::addmm"]


def test_a_servers_own_all_reduce_is_communication(table):
    rows = table(trace_set("b200-vllm-tp8"), "collectives")
    assert [(row["kind"], row["count"]) for row in rows] == [("all-reduce", 73), ("all-gather", 1)]


def test_tritons_op_on_the_host_is_no_kernel(table):
    (kernel,) = table(trace_set("triton-a100"), "kernels")
    assert (kernel["count"], kernel["total_us"]) == (1, 1.76)


def test_jaxs_json_gives_its_ops_and_says_what_it_lacks(report_of, table):
    folder = trace_set("vllm-tpu")
    (problem,) = report_of(folder)["problems"]
    assert "lacks the HLO" in problem["message"]
    ops = table(folder, "hlo_ops")
    total = sum(op["total_us"] for op in ops)
    assert (sum(op["count"] for op in ops), total) == near((9364, 131443))
    pallas = sum(op["total_us"] for op in ops if op["category"] == "custom-call")
    assert round(100 * pallas / total) == 70


def test_a_stream_that_runs_ahead_does_not_pull_its_step_forward(query):
    """The main stream is 160 ms behind the host, and the one that exchanges inputs is not."""
    folder = trace_set("a100-graphs-1of16")
    events = linked_events(folder, query)
    steps = sorted(
        event["start_ms"] for event in events if event["name"].startswith("ProfilerStep#")
    )
    launches = launch_times(events)
    on_main = [
        e
        for e in events
        if e["track"] == "Stream #7" and e["link"] in launches and e["kind"] == "compute"
    ]
    assert len(on_main) > 4000
    assert all(e["step"] == 549 + bisect(steps, launches[e["link"]]) for e in on_main)


def linked_events(folder, query):
    sql = """SELECT host, device, track, e.name, kind, op, step, start_ms, end_ms, a.value AS link
             FROM events e LEFT JOIN arguments a ON a.event_id = e.id AND a.name = 'correlation'
             WHERE a.value IS NOT NULL OR e.name LIKE 'ProfilerStep#%'"""
    return query(folder, sql)


def launch_times(events):
    return {e["link"]: e["start_ms"] for e in events if e["link"] and not e["device"]}


def test_tracelens_leaves_out_recomputation_and_memsets_there(query):
    folder = trace_set("mi300-ddp-1of8")
    events = linked_events(folder, query)
    launches = launch_times(events)
    again = query(folder, "SELECT start_ms, end_ms FROM events WHERE name LIKE '%: recompute_fn'")
    spans = {"compute": [], "collective": [], "copy": [], "recomputation": []}
    for e in events:
        if e["device"] and e["link"] in launches and not e["name"].startswith("Memset"):
            inside = any(a["start_ms"] <= launches[e["link"]] <= a["end_ms"] for a in again)
            kind = "recomputation" if inside and e["kind"] == "compute" else e["kind"]
            spans[kind].append((e["start_ms"], e["end_ms"]))
    compute, collectives, copies, recomputation = spans.values()
    exposed = covered(compute + collectives) - covered(compute)
    busy = covered(compute + collectives + copies)
    ours = (covered(compute), exposed, busy, covered(recomputation))
    assert ours == near((15.111894, 38.343185, 55.038710, 4.122238))


def test_a_launch_delay_and_a_gap_equal_those_that_hta_states(query):
    events = linked_events(trace_set("cuda-sync-simple"), query)
    kernels = {e["link"]: e for e in events if e["device"]}
    first, second = kernels[5597], kernels[5604]
    assert 1000 * (first["start_ms"] - launch_times(events)[5597]) == near(27)
    assert 1000 * (second["start_ms"] - first["end_ms"]) == near(7)


def as_hta(events, origin_us):
    """Idle, compute, the rest and the span in µs, by HTA's rules."""
    marks = [event for event in events if event["name"].startswith("ProfilerStep#")]
    work = [event for event in events if event["device"] and event["link"] is not None]
    if len({mark["name"] for mark in marks}) > 1:
        last, launches = max(mark["start_ms"] for mark in marks), launch_times(events)
        work = [event for event in work if launches.get(event["link"], math.inf) < last]

    def inward(event):
        start = round(origin_us + round(1000 * event["start_ms"], 3), 3)
        length = round(1000 * (event["end_ms"] - event["start_ms"]), 3)
        return math.ceil(start), math.floor(round(start + length, 3))

    def computes(name):
        is_nccl = name.startswith("nccl") and "Kernel" in name
        return not is_nccl and not re.search("Memcpy|^Memset|Sync", name)

    spans = [inward(event) for event in work]
    span = max(end for _, end in spans) - min(start for start, _ in spans)
    compute = covered(inward(event) for event in work if computes(event["name"]))
    return span - covered(spans), compute, covered(spans) - compute, span


@pytest.mark.parametrize(
    ("name", "measured"),
    [
        ("a100-graphs-1of16", [(705853, 143836, 166865, 1016554)]),
        ("caps-2022", [(1599, 30, 0, 1629)]),
        ("ddp-a100-nccl-args", [(338781, 75169, 21636, 435586)]),
        ("diff-pair-2022/test.json.gz", [(46910, 429216, 152245, 628371)]),
        ("diff-pair-2022/control.json.gz", [(62119, 234760, 86525, 383404)]),
        ("resnet50-2021", [(327463, 492891, 10140, 830494)]),
        ("sglang-decode", [(464534, 9205, 10, 473749)]),
        ("vllm-decode-graph", [(458, 10250, 34, 10742)]),
        ("xdit-compile-2026", [(33102, 193327, 166, 226595)]),
        (
            "dlrm-8rank-v100",
            [(6419, 1034, 5556, 13009), (6428, 1246, 11075, 18749), (7046, 1068, 3236, 11350)],
        ),
    ],
)
def test_htas_rules_turn_our_events_into_its_figures(name, measured, report_of, query):
    folder = trace_set(name)
    events = linked_events(folder, query)
    for host, expected in zip(report_of(folder)["hosts"], measured, strict=False):
        own = [event for event in events if event["host"] == host["name"]]
        assert as_hta(own, int(host["start_unix_ns"] or 0) % 1000 / 1000) == near(expected)


@pytest.mark.parametrize(
    "name", [n for n in TRACE_SETS if not n.endswith(("-tpu", "-merged", "1of300"))] or ["absent"]
)
def test_a_gpus_time_equals_that_of_the_files_own_digits(name, table):
    file = min(trace_set(name).iterdir())
    trace = json.loads(gzip.decompress(file.read_bytes()), parse_float=Decimal)
    spans = [
        (event["ts"], event["ts"] + event["dur"])
        for event in (trace if isinstance(trace, list) else trace["traceEvents"])
        if event.get("cat", "").lower().removeprefix("gpu_") in ("kernel", "memcpy", "memset")
    ]
    (device,) = table(file, "devices")
    span_us = max(end for _, end in spans) - min(start for start, _ in spans)
    ours = (1000 * device["span_ms"], 1000 * device["span_ms"] * device["busy_share"])
    assert ours == pytest.approx((float(span_us), float(covered(spans))), rel=1e-9)
    gaps = [row["total_ms"] for row in table(file, "device_gaps") if row["stream"] == "all"]
    assert 1000 * sum(gaps) == pytest.approx(float(span_us - covered(spans)), rel=1e-9)
