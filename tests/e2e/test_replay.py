"""Causes, single steps, hangs and `whatif`, as users meet them."""

import json
import shlex
from dataclasses import replace

import pytest
from api_client import get
from built_jobs import START_UNIX_NS, tpu_training
from cases import unpack_case
from kineto_writer import Rank
from simulator import Plan, Simulation
from xspace_writer import MS, US, Space, Unsigned, message

PLAN = Plan(replicas=4, transfer_us=100)


@pytest.fixture
def whatif(fleetprof):
    def run(folder, *fixes):
        return json.loads(fleetprof("whatif", folder, "--json", "--fix", *fixes).stdout)

    return run


def late_loader(folder):
    plan = replace(PLAN, input_us=lambda rank, step: 6200 if rank == 2 else 200)
    return Simulation(plan).write(folder)


def test_whatif_says_what_a_step_would_take(fleetprof, whatif, tmp_path):
    late_loader(tmp_path)
    answer = whatif(tmp_path, "host=rank2")
    assert (answer["gain_ms"], answer["per"]) == (pytest.approx(6, abs=0.2), "step")
    assert whatif(tmp_path, " HOST = rank2 ") == answer
    assert (
        f"a gain of {answer['gain_ms']:.2f} ms"
        in fleetprof("whatif", tmp_path, "--fix", "host=rank2").stdout
    )
    assert "would still take" in fleetprof("whatif", tmp_path, "--fix", "host=rank1").stdout
    assert "a loss of" in fleetprof("whatif", tmp_path, "--fix", "op=*ward:2").stdout


@pytest.mark.parametrize(
    ("fix", "status", "words"),
    [
        ("faster", 2, "is none of host=NAME"),
        ("op=forward", 2, "must end in a factor"),
        ("collectives:-1", 2, "must end in a factor"),
        ("span=:0", 2, "needs a name"),
        ("balance=1", 2, "takes no name"),
        ("time=lunch:0", 2, "names none of compute"),
        ("host=rank9", 1, "no host that runs ops is named 'rank9'"),
        ("op=sideways:0", 1, "no op that takes time in a step matches 'sideways'"),
        ("span=forward:0", 1, "no span that takes time"),
        ("balance", 1, "no pipeline stages"),
    ],
)
def test_a_fix_that_is_wrong_or_fits_nothing_is_refused(fix, status, words, fleetprof, tmp_path):
    done = fleetprof("whatif", late_loader(tmp_path), "--fix", fix, status=status)
    assert (words in done.stderr, done.stdout) == (True, "")


def test_a_findings_fix_replays_to_its_cost_whatever_its_name_holds(table, whatif, tmp_path):
    name = "eval [a*b]: it's 100%"
    plan = replace(PLAN, after_step=lambda rank, step: [(name, 30_000)])
    (first, *_) = table(Simulation(plan).write(tmp_path), "findings")
    assert (first["kind"], first["cause"]) == ("idle", name)
    assert whatif(tmp_path, *shlex.split(first["fix"]))["gain_ms"] == pytest.approx(
        first["cost_ms"]
    )


def test_equal_hosts_that_are_out_of_phase_blame_no_one(report_of, whatif, tmp_path):
    def input_us(rank, step):
        return 30_000 + 20_000 * (rank == 3 and step == 0)

    plan = replace(PLAN, input_us=input_us, steps_ahead=2, steps=40)
    report = report_of(Simulation(plan).write(tmp_path))
    assert ([each["kind"] for each in report["findings"]], report["stragglers"]) == (["input"], [])
    assert "The others wait for rank3" in report["finding"]
    assert whatif(tmp_path, "host=rank3")["gain_ms"] < 0.02 * report["steps"]["period_ms"]


def test_a_straggler_is_found_and_a_caveat_given_with_ranks_missing(report_of, whatif, tmp_path):
    next(late_loader(tmp_path).glob("node_0.*")).unlink()
    report = report_of(tmp_path)
    assert report["findings"][0]["hosts"] == ["rank2"]
    assert "lacks 1 of the job's 4 ranks" in report["finding"]
    assert "lacks 1 of the job's 4 ranks" in whatif(tmp_path, "host=rank2")["notes"][0]


def test_stages_whose_neighbours_are_missing_are_not_compared(report_of, tmp_path):
    def op_factor(rank, step, op):
        return 3 if rank // 2 == 3 else 1

    Simulation(replace(PLAN, replicas=2, stages=4, microbatches=4, op_factor=op_factor)).write(
        tmp_path
    )
    for rank in (2, 3, 4, 5):
        next(tmp_path.glob(f"node_{rank}.*")).unlink()
    report = report_of(tmp_path)
    assert report["stragglers"] == []
    assert "lacks 4 of the job's 8 ranks" in report["finding"]


def test_hosts_across_a_mesh_that_keep_a_fixed_distance_are_on_one_clock(report_of, tmp_path):
    """Rank 3 shares no group with rank 0, waits longer than it, and leaves a steady time apart."""
    plan = Plan(replicas=2, shards=2, on_tpu=True, jitter=0)
    slow = replace(plan, op_factor=lambda rank, step, op: (3, 1, 2, 1)[rank])
    report = report_of(Simulation(slow).write(tmp_path))
    assert [host["clock_offset_ms"] for host in report["hosts"]] == pytest.approx([0] * 4, abs=0.01)


def test_neighbours_that_leave_a_permute_apart_are_on_one_clock(report_of, tmp_path):
    """A ring on CPU. A call ends once both neighbours have come to it, and rank 2 is slow."""
    ranks = range(4)
    spaces = [Space(f"rank{rank}", START_UNIX_NS) for rank in ranks]
    now = [0] * 4
    for step in range(12):
        began = list(now)
        stats = {"hlo_module": "jit_step", "run_id": step + 1}
        for _ in range(6):
            came = [now[rank] + (26 if rank == 2 else 15) * MS for rank in ranks]
            for rank in ranks:
                left = max(came[rank - 1], came[rank], came[(rank + 1) % 4]) + 150 * US
                ops = spaces[rank].thread("tf_XLAExecute")
                ops.add("dot.1", now[rank], came[rank] - now[rank], hlo_op="dot.1", **stats)
                ops.add("ppermute.2", came[rank], left - came[rank], hlo_op="ppermute.2", **stats)
                now[rank] = left
        for rank in ranks:
            length = now[rank] - began[rank]
            spaces[rank].thread("python").add("train", began[rank], length, step_num=step, _r=1)
    for rank in ranks:
        spaces[rank].write(tmp_path / f"rank{rank}.xplane.pb")
    report = report_of(tmp_path)
    assert [host["clock_offset_ms"] for host in report["hosts"]] == pytest.approx([0] * 4, abs=0.2)
    first = report["findings"][0]
    assert (first["kind"], first["hosts"]) == ("straggler", ["rank2"])
    assert first["cost_ms"] == pytest.approx(66, abs=3)


def test_the_tables_show_who_is_waited_for_and_in_what(table, tmp_path):
    late_loader(tmp_path)
    path = table(tmp_path, "critical_path")
    assert sum(row["share"] for row in path) == pytest.approx(1)
    (loading,) = (row for row in path if row["kind"] == "input" and row["time_ms"] > 0.1)
    assert (loading["host"], loading["cause"]) == ("rank2", "load_batch")
    first = table(tmp_path, "host_time")[0]
    assert (first["host"], first["cause"]) == ("rank2", "load_batch")
    times = [first[key] for key in ("time_ms", "devices_idle_ms", "critical_ms")]
    assert times == pytest.approx([6.26] * 3, abs=0.1)


def test_one_step_is_explained_against_a_typical_one(fleetprof, tmp_path):
    plan = replace(
        PLAN,
        input_us=lambda rank, step: 200 + 9000 * ((rank, step) == (1, 3)),
        op_factor=lambda rank, step, op: 3 if (rank, step, op) == (2, 7, "forward") else 1,
    )
    Simulation(plan).write(tmp_path)

    def explain(steps):
        return json.loads(fleetprof("report", tmp_path, "--steps", steps, "--json").stdout)

    for step, host, cause, cost_ms in [(3, "rank1", "load_batch", 9), (7, "rank2", "forward", 8)]:
        report = explain(step)
        (finding,) = report["findings"]
        assert (finding["hosts"], finding["cause"]) == ([host], cause)
        assert finding["cost_ms"] == pytest.approx(cost_ms, abs=0.4)
        assert report["finding"].startswith(f"Step {step} takes")
    assert "nothing in it stands out" in explain(5)["finding"]
    assert [each["cause"] for each in explain("3-7")["findings"]] == ["load_batch", "forward"]
    assert "are of all steps" in fleetprof("report", tmp_path, "--steps", "4").stdout
    assert "are of all steps" not in fleetprof("report", tmp_path).stdout
    assert "no whole step" in fleetprof("report", tmp_path, "--steps", "99", status=1).stderr


def test_an_op_is_a_finding_only_far_from_its_roofline(report_of, tmp_path):
    def ops_of(name, factor):
        report = report_of(tpu_training(tmp_path / name, slow_ops={"fusion.2": factor}, noise=0))
        return {
            each["cause"]: each["cost_ms"] for each in report["findings"] if each["kind"] == "op"
        }

    # Its FLOPs take 0.15 ms at the peak.
    assert ops_of("far", 1)["fusion.2"] == pytest.approx(2 - 0.15, abs=0.01)
    assert "fusion.2" not in ops_of("near", 0.1)


def jax_on_cpu(folder, name, steps, *, window_ms=None, is_timed=True, last_step=None):
    """Steps of 20 ms. `last_step` adds to the host's thread what it does after those."""
    space = Space(name, START_UNIX_NS)
    for step in range(steps):
        start = 20 * MS * step
        space.thread("python").add("train", start, 20 * MS, step_num=step, _r=1)
        space.thread("python").add("load_batch", start, MS // 2)
        space.thread("python").add("PjitFunction(step)", start + MS // 2, 50 * US)
        stats = {"hlo_op": "dot.1", "hlo_module": "jit_step", "run_id": step + 1}
        space.thread("tf_XLAExecute").add("dot.1", start + MS, 19 * MS - 10 * US, **stats)
    if last_step:
        last_step(space.thread("python"), 20 * MS * steps)
    if window_ms:
        facts = {"profile_stop_time": Unsigned(START_UNIX_NS + window_ms * 10**6)}
        if is_timed:
            facts["profile_options"] = message((9, window_ms))
        space.plane("Task Environment").stats.update(facts)
    space.write(folder / f"{name}.xplane.pb")


def launch_one_more(thread, start):
    thread.add("load_batch", start, MS // 2)
    thread.add("PjitFunction(step)", start + MS // 2, 50 * US)


@pytest.mark.parametrize("is_timed", [True, False])
def test_a_hang_comes_first_with_the_host_that_fell_behind(is_timed, report_of, tmp_path):
    for host in ("a", "b", "c"):
        waits = launch_one_more if host != "b" else None
        jax_on_cpu(tmp_path, host, 30, window_ms=3000, is_timed=is_timed, last_step=waits)
    report = report_of(tmp_path)
    first = report["findings"][0]
    assert (first["kind"], first["hosts"], first["cause"]) == ("hang", ["b"], "load_batch")
    assert first["cost_ms"] == pytest.approx(2400, abs=1)
    assert "b's last step is 29" in report["finding"]


def test_a_job_that_may_only_have_finished_is_not_said_to_hang(report_of, tmp_path):
    jax_on_cpu(tmp_path / "own", "a", 30, window_ms=3000, is_timed=False)
    jax_on_cpu(tmp_path / "busy", "a", 149, window_ms=3000)
    jax_on_cpu(tmp_path / "timed", "a", 30, window_ms=3000)
    assert report_of(tmp_path / "own")["findings"] == report_of(tmp_path / "busy")["findings"] == []
    assert "it hung, or has finished" in report_of(tmp_path / "timed")["finding"]


def test_a_capture_in_which_nothing_ran_may_be_of_a_hung_job(report_of, tmp_path):
    jax_on_cpu(tmp_path, "a", 0, window_ms=3000)
    assert "hung" in report_of(tmp_path)["finding"]


def starved(folder, rank, producer_us, step_us):
    """Each step takes a batch from a thread that reads one in `producer_us`. No span waits."""
    trace = Rank(rank, 2, [[0, 1]])
    for step in range(12):
        start = step * step_us
        ready = start + step_us - 3000
        trace.annotate(f"ProfilerStep#{step}", start, step_us)
        trace.annotate("read_shard", ready - producer_us, producer_us - 10, thread=200)
        launched = ready if producer_us == step_us else start
        trace.launch(launched + 20, ("gemm", launched + 30, 2000))
        trace.collective("allreduce", launched + 30, launched + 2030, start + step_us - 100, [0, 1])
        trace.launch(
            launched + 50, call="cudaStreamSynchronize", length=start + step_us - launched - 140
        )
    trace.save(folder)


@pytest.mark.parametrize(("peers_us", "kind"), [(19_800, "input"), (2000, "straggler")])
def test_a_wait_is_followed_to_its_producer_and_held_against_the_peers(
    peers_us, kind, report_of, tmp_path
):
    """Only the slowest rank ever waits for its queue, however little slower it is."""
    starved(tmp_path, 0, peers_us, 20_000)
    starved(tmp_path, 1, 20_000, 20_000)
    first = report_of(tmp_path)["findings"][0]
    assert (first["kind"], first["cause"]) == (kind, "read_shard")
    assert first["cost_ms"] == pytest.approx(17, abs=0.5)


def loading(rank, load, load_us, log_us=0):
    """One of two ranks, with steps of 20 ms. It logs between its launches and its wait."""
    trace = Rank(rank, 2, [[0, 1]])
    for step in range(12):
        start = 20_000 * step
        trace.annotate(f"ProfilerStep#{step}", start, 20_000)
        trace.annotate(load, start + 5, load_us)
        called = start + load_us + 20
        trace.launch(called, ("gemm", called + 10, 2000))
        trace.collective("allreduce", called + 10, called + 2010, start + 19_900, [0, 1])
        if log_us:
            trace.annotate("log", called + 25, log_us)
        waits = called + 30 + log_us
        trace.launch(waits, call="cudaStreamSynchronize", length=start + 19_910 - waits)
    return trace


@pytest.mark.parametrize(
    "load", ["load_batch", "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__"]
)
@pytest.mark.parametrize(
    "beats",
    [[(0, 245_000)], [(0, 96_900), (97_000, 148_000)], [(0, 119_000), (119_500, 125_500)]],
    ids=["never wakes", "wakes as one wait ends", "wakes between waits"],
)
def test_a_thread_that_sleeps_through_the_waits_is_no_producer(load, beats, report_of, tmp_path):
    """Loggers and watchdogs have such threads. Their last span ends with the capture."""
    for rank, load_us in enumerate((50, 17_000)):
        trace = loading(rank, load, load_us)
        trace.annotate("stop_profiler", 240_000, 5000)
        for start, length in beats:
            trace.annotate("heartbeat", start, length, thread=200)
        trace.save(tmp_path)
    first = report_of(tmp_path)["findings"][0]
    assert (first["kind"], first["hosts"], first["cause"]) == ("straggler", ["rank1"], load)
    assert first["cost_ms"] == pytest.approx(17, abs=0.5)


@pytest.mark.parametrize(
    ("extra_ms", "named"),
    [([7, 15, 23, 21, 18], ["rank2"]), ([7, 15, 23, 21, 18] * 6, ["rank2", "rank1"])],
    ids=["five steps", "thirty steps"],
)
def test_a_straggler_behind_another_is_named_only_beyond_doubt(
    extra_ms, named, report_of, tmp_path
):
    """Over a few steps, ranks that share cores differ this much by chance."""

    def input_us(rank, step):
        return 200 + 1000 * {1: extra_ms[step], 2: 60}.get(rank, 0)

    plan = replace(PLAN, input_us=input_us, steps=len(extra_ms))
    report = report_of(Simulation(plan).write(tmp_path))
    assert [each["host"] for each in report["stragglers"]] == named


def test_what_is_left_of_a_stragglers_cause_is_no_second_finding(report_of, tmp_path):
    """Rank 0 logs as it waits, so rank 1 works as long as it does with some of its loading left."""
    for rank, load_us in enumerate((50, 17_000)):
        trace = loading(rank, "load_batch", load_us, log_us=5000 if rank == 0 else 0)
        trace.save(tmp_path)
    findings = report_of(tmp_path)["findings"]
    assert [each["kind"] for each in findings if each["cause"] == "load_batch"] == ["straggler"]


def test_input_that_all_hosts_wait_for_is_not_put_on_the_straggler(report_of, tmp_path):
    plan = replace(PLAN, input_us=lambda rank, step: 60_000 if rank == 2 else 10_000)
    findings = report_of(Simulation(plan).write(tmp_path))["findings"]
    assert [(each["kind"], len(each["hosts"])) for each in findings] == [
        ("straggler", 1),
        ("input", 4),
    ]


def test_a_send_that_blocked_goes_with_the_receive_that_freed_it(report_of, tmp_path):
    """gloo names no peers. The next send begins before that receive has returned."""
    first, second = Rank(0, 2, [[0, 1]]), Rank(1, 2, [[0, 1]])

    def call(trace, kind, start, end):
        trace.op({"send": "c10d::send", "recv": "c10d::recv_"}[kind], start, 30)
        trace.annotate(f"gloo:{kind}", start + 20, end - start - 20)

    start = 0
    for step in range(12):
        stall = 300_000 * (step == 5)
        posted = start + 10_500 + stall
        for trace in (first, second):
            trace.annotate(f"ProfilerStep#{step}", start, 22_000 + stall)
            trace.op("aten::mm", start + 10, 10_000)
        if stall:
            second.annotate("save_checkpoint", start + 10_100, stall)
        call(first, "send", start + 10_050, posted + 100)
        call(second, "recv", posted, posted + 800)
        call(first, "send", posted + 200, posted + 11_100)
        second.op("aten::mm", posted + 900, 10_000)
        call(second, "recv", posted + 11_000, posted + 11_200)
        start += 22_000 + stall
    first.save(tmp_path)
    second.save(tmp_path)
    found = report_of(tmp_path)["findings"][0]
    assert (found["kind"], found["hosts"]) == ("checkpoint", ["rank1"])
    assert found["cost_ms"] == pytest.approx(300 / 11, rel=0.1)


def test_a_full_launch_queue_is_no_work_of_the_host(whatif, tmp_path):
    """The GPU is 1,000 kernels behind, so each launch lasts until one of them ends."""
    trace = Rank()
    for kernel in range(6000):
        trace.launch(50 * kernel, ("gemm", 50 * (kernel + 1000), 50), length=48)
    for step in range(6):
        trace.annotate(f"ProfilerStep#{step}", 50_000 * step, 50_000)
    answer = whatif(trace.save(tmp_path), "op=gemm:0.5")
    assert answer["gain_ms"] == pytest.approx(25, abs=0.5)


def test_an_op_that_ends_on_another_thread_does_not_last_into_the_next_step(query, tmp_path):
    logs = unpack_case("loss-sync", tmp_path)
    longest = "SELECT max(self_us) AS us FROM events WHERE name = 'multiply_subtract_fusion'"
    assert query(logs, longest)[0]["us"] < 10_000


def test_the_routes_give_the_command_lines_answers(serve, fleetprof, whatif, tmp_path):
    url = serve(late_loader(tmp_path))
    (session,) = (each["name"] for each in get(url, "sessions"))
    fixes = ["host=rank2", "collectives:0.5"]
    assert get(url, "whatif", session=session, fix="\r\n".join(fixes)) == whatif(tmp_path, *fixes)
    for wrong in ("faster", "host=rank9"):
        assert wrong[-5:] in get(url, "whatif", 400, session=session, fix=wrong)["error"]["message"]
    step = json.loads(fleetprof("report", tmp_path, "--steps", "4", "--json").stdout)
    assert get(url, "report", session=session, steps="4")["finding"] == step["finding"]
    path = get(url, "critical_path", session=session, start_ns=20e6, end_ns=100e6)
    assert path[0]["start_ns"] <= 20e6
    assert path[-1]["end_ns"] >= 100e6
    assert {each["host"] for each in path if each["cause"] == "load_batch"} == {"rank2"}
