"""Steps, gaps and losses in traces whose every time is planted."""

import gzip

import pytest
from api_client import Timeline
from kineto_writer import AUTOGRAD, Rank

BACKWARD = "autograd::engine::evaluate_function: MmBackward0"


def train(rank, steps, period=1000, optimizers=("AdamW",), micro_batches=1, marked=False):
    for step in range(steps):
        at = step * period
        if marked:
            rank.annotate(f"ProfilerStep#{step + 5}", at, period)
        for batch in range(micro_batches):
            begin = at + 10 + 100 * batch
            rank.op("aten::mm", begin, 20)
            rank.launch(begin + 5, ("forward", begin + 12, 30))
            rank.op(BACKWARD, begin + 50, 20, thread=AUTOGRAD)
            rank.launch(begin + 55, ("backward", begin + 62, 40), thread=AUTOGRAD)
        for index, name in enumerate(optimizers):
            rank.annotate(f"Optimizer.step#{name}.step", at + 800 + 50 * index, 40)
    return rank


@pytest.mark.parametrize("optimizers", [("AdamW",), ("AdamW", "AdamW"), ("Muon", "AdamW")])
@pytest.mark.parametrize("micro_batches", [1, 4])
def test_with_no_schedule_a_step_ends_with_its_last_optimizer(
    optimizers, micro_batches, tmp_path, report_of
):
    report = report_of(
        train(Rank(), 6, optimizers=optimizers, micro_batches=micro_batches).save(tmp_path)
    )
    steps = report["steps"]
    assert (steps["count"], steps["period_ms"], steps["inferred"]) == (5, 1, True)
    assert report["breakdown"]["compute_ms"] == pytest.approx(0.07 * micro_batches)


def test_the_marker_after_a_loops_last_step_is_no_step(tmp_path, report_of):
    rank = train(Rank(), 3, marked=True)
    rank.annotate("ProfilerStep#8", 3000, 25)
    steps = report_of(rank.save(tmp_path))["steps"]
    assert (steps["count"], steps["mean_ms"], steps["name"], steps["inferred"]) == (
        3,
        1,
        "ProfilerStep",
        False,
    )


@pytest.mark.parametrize(("passes", "steps"), [(1, 0), (4, 4)])
def test_inference_steps_are_the_calls_of_the_whole_model(passes, steps, tmp_path, report_of):
    """Its one activation module is called by each of its layers."""
    rank = Rank()
    for at in range(0, 1000 * passes, 1000):
        rank.python("nn.Module: Net_0", at, 900)
        for layer in range(8):
            rank.python("nn.Module: ReLU_0", at + 10 + 100 * layer, 90)
            rank.op("aten::relu", at + 20 + 100 * layer, 50)
    found = report_of(rank.save(tmp_path))["steps"]
    assert (found["count"], found["name"]) == (steps, "Net_0" if steps else None)


@pytest.mark.parametrize(
    ("prefill", "decode"),
    [
        ("execute_context_2(900)_generation_0(0)", "execute_context_0(0)_generation_{}({})"),
        (
            "execute_9_context_2(sq9sk9)_generation_0(sq0)",
            "execute_5_context_0(sq0)_generation_{}(sq{})",
        ),
        ("step[EXTEND bs=2 toks=900]", "step[DECODE bs={}]"),
    ],
)
def test_a_servers_steps_are_of_two_kinds_and_its_graphs_belong_to_them(
    prefill, decode, tmp_path, report_of, table
):
    rank = Rank()
    rank.annotate(prefill, 0, 2900)
    rank.launch(10, ("attention", 20, 2500))
    for step in range(8):
        at = 3000 + 1000 * step
        rank.annotate(decode.format(step + 2, step + 2), at, 100)
        rank.op("CompiledFunction", at + 5, 50)
        rank.launch(
            at + 10, *(("gemm", at + 30 + 200 * n, 195) for n in range(4)), call="cudaGraphLaunch"
        )
    path = rank.save(tmp_path)
    report = report_of(path)
    assert (report["steps"]["name"], report["steps"]["count"], report["steps"]["period_ms"]) == (
        "decode",
        8,
        1,
    )
    assert [(kind["name"], kind["count"]) for kind in report["steps"]["other_kinds"]] == [
        ("prefill", 1)
    ]
    assert report["breakdown"]["compute_ms"] == pytest.approx(0.78)
    batches = [(row["requests"], row["compute_ms"]) for row in table(path, "batches")]
    assert batches == [(2, 2.5), *((step + 2, 0.78) for step in range(8))]
    # The op that replays a graph is not the one that its kernels were recorded for.
    top = table(path, "hlo_ops")[0]
    assert (top["op"], top["count"], top["category"], top["framework_op"]) == (
        "gemm",
        32,
        "graph replay",
        None,
    )


@pytest.mark.parametrize(("thread", "input_ms"), [(100, 0.3), (555, 0)])
def test_a_loader_counts_as_input_only_on_the_steps_thread(thread, input_ms, tmp_path, report_of):
    rank = train(Rank(), 4, marked=True)
    for at in range(400, 4000, 1000):
        rank.annotate(
            "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", at, 300, thread
        )
    assert report_of(rank.save(tmp_path))["breakdown"]["input_ms"] == pytest.approx(input_ms)


def test_each_gap_has_its_cause(tmp_path, table, serve):
    rank = Rank()
    rank.span("kernel", "earlier", 0, 100, 7, 0, args={"correlation": 3})
    rank.launch(10, ("queued", 102, 98))  # 2 µs of overhead.
    rank.launch(500, ("late", 512, 88))  # 300 µs late, and 12 µs of overhead.
    rank.launch(520, ("other stream's", 530, 470), stream=8)
    rank.launch(530, ("waits for the other", 1001, 99))  # 401 µs on its stream, 1 µs on the device.
    rank.launch(1200, ("compiled first", 3210, 90), length=2005)
    rank.span("kernel", "unlinked", 3400, 100, 7, 0)
    path = rank.save(tmp_path)
    gaps = {
        (row["stream"], row["cause"]): 1000 * row["total_ms"] for row in table(path, "device_gaps")
    }
    shared = {"late launch": 300 + 2075, "unknown": 100}
    expected = {
        "all": shared | {"launch overhead": 2 + 12 + 1 + 35},
        "Stream #7": shared | {"launch overhead": 2 + 12 + 35, "dependency": 401},
    }
    assert gaps == pytest.approx(
        {(stream, cause): us for stream, own in expected.items() for cause, us in own.items()}
    )

    launches = {
        row["name"]: (row["call_us"], row["delay_us"], row["run_us"])
        for row in table(path, "launches")
    }
    assert (launches["queued"], launches["waits for the other"]) == ((5, 87, 98), (5, 466, 99))
    assert launches.keys().isdisjoint(["earlier", "unlinked"])

    timeline = Timeline(serve(path))
    derived = timeline.derived()
    assert {queue["name"]: queue["most"] for queue in derived["counters"]} == {
        "Stream #7 queue depth": 2,
        "Stream #8 queue depth": 1,
    }
    rows = [track for track in derived["tracks"] if track["holds"] == "gaps"]
    drawn = {row["name"]: 1000 * row["self_ms"] for row in timeline.totals(rows)}
    assert drawn == pytest.approx(shared)


def test_a_synchronisation_is_an_edge_and_no_cause_of_idleness(tmp_path, table, report_of):
    rank = Rank()
    for step in range(4):
        at = 1000 * step
        rank.annotate(f"ProfilerStep#{step}", at, 1000)
        rank.launch(at, ("long", at + 10, 590))
        rank.launch(at + 10, call="cudaStreamSynchronize", length=595)
    path = rank.save(tmp_path)
    (sync,) = (row for row in table(path, "dependencies") if row["kind"] == "sync")
    assert (sync["name"], sync["waits"], sync["source"]) == (
        "cudaStreamSynchronize",
        4,
        "GPU:0 Stream #7",
    )
    (finding,) = report_of(path)["findings"]
    assert (finding["kind"], finding["cause"]) == ("sync", None)
    assert finding["cost_ms"] == pytest.approx(1 - 0.59, abs=0.01)


@pytest.mark.parametrize("steps", [1, 4])
@pytest.mark.parametrize(("launched", "leads_to"), [(10, "device_gaps"), (690, "host_time")])
def test_the_host_is_blamed_for_idle_time_only_if_it_launches_late(
    launched, leads_to, steps, tmp_path, report_of
):
    rank = Rank()
    for step in range(steps):
        at = 1000 * step
        rank.annotate(f"ProfilerStep#{step}", at, 1000)
        rank.launch(at, ("first", at + 8, 92))
        rank.launch(at + launched, ("second", at + 700, 300))
    (idle,) = (
        each for each in report_of(rank.save(tmp_path))["findings"] if each["kind"] == "idle"
    )
    assert idle["table"] == leads_to
    # Each launch also takes 5 µs, and 3 more to reach the GPU. The host's fix leaves the second.
    assert idle["cost_ms"] == pytest.approx(0.6 if leads_to == "device_gaps" else 0.595)
    assert ("Host code" in idle["text"]) == (leads_to == "host_time")


def test_invalid_json_gives_its_events_and_counts_the_rest(tmp_path, report_of, query):
    rank = train(Rank(), 4, marked=True)
    rank.python("QUOTED", 1, 5)
    rank.python("BROKEN", 7, 1)
    path = rank.save(tmp_path)
    clean = report_of(path)
    text = (
        rank.text()
        .replace("QUOTED", 'C:\\Users\\f.py(1): "a", \x01')
        .replace('"args": {}', '"args": {"rate": N/A, "group": ,}')
    )
    path.write_text(text)
    assert report_of(path) == clean
    assert query(path, "SELECT name FROM events WHERE name LIKE 'C:%'") == [
        {"name": 'C:\\Users\\f.py(1): "a", \x01'}
    ]

    path.write_text(text.replace('"name": "BROKEN", "pid"', '"na'))
    report = report_of(path)
    assert (report["events"], report["partial"]) == (clean["events"] - 1, True)
    assert [each["message"] for each in report["problems"]] == [
        "skipped 1 event that could not be read"
    ]


@pytest.mark.parametrize("packed", [False, True])
def test_a_cut_file_gives_its_start_and_says_that_the_gpus_events_are_lost(
    packed, tmp_path, report_of, query
):
    text = train(Rank(), 400, marked=True).text()
    end = text.index('"cat": "kernel"') * 2 // 3
    path = tmp_path / ("cut.json.gz" if packed else "cut.json")
    path.write_bytes(gzip.compress(text[:end].encode())[:-20] if packed else text[:end].encode())
    report = report_of(path)
    assert report["partial"]
    assert 250 < report["steps"]["count"] < 280
    messages = " ".join(each["message"] for each in report["problems"])
    assert "cut off after" in messages
    assert "holds no GPU events" in messages
    assert query(path, "SELECT count(*) AS n FROM arguments WHERE name = 'category'") == [
        {"n": report["events"]}
    ]


def test_an_event_with_no_time_does_not_stretch_the_capture(tmp_path, report_of):
    rank = train(Rank(clock_us=5e11), 4, marked=True)
    rank.events.append(rank.events[-2] | {"ts": 0, "dur": 5e11})
    report = report_of(rank.save(tmp_path))
    assert report["duration_ms"] == 4
    assert "1 event with no time" in report["problems"][0]["message"]


def test_processes_that_were_merged_with_no_rank_are_refused(tmp_path, fleetprof):
    rank = train(Rank(), 3, marked=True)
    rank.events += [event | {"pid": 200} for event in rank.events if event["pid"]]
    done = fleetprof("report", rank.save(tmp_path), status=1)
    assert "merges the traces of 2 processes" in done.stderr
