"""The report's hardware and top ops, and `--limit`."""

import json
import re

import pytest
from built_jobs import TPU_OPS, TPU_PLANE, tpu_training
from kineto_writer import Rank, partly_counted
from samples import SHARED
from shared_traces import TRACE_SETS, trace_set

PEAK = 1e12 * TPU_PLANE["peak_teraflops_per_second"]


def test_the_hardware_of_a_job_with_known_work(fleetprof, report_of, tmp_path):
    flags = ["--model-flops", "1.2e13", "--tokens", "4k"]
    report = report_of(tpu_training(tmp_path, noise=0), *flags)
    seconds = report["steps"]["period_ms"] / 1000
    flops = sum(op[3] * (3 if name == "fusion.4" else 1) for name, op in TPU_OPS.items())
    hardware = report["hardware"]
    assert (hardware["chip"], hardware["devices_used"]) == ("TPU v6 Lite", 4)
    assert hardware["flops_utilization"] == pytest.approx(flops / seconds / PEAK, rel=1e-3)
    assert hardware["mfu"] == pytest.approx(1.2e13 / seconds / (4 * PEAK), rel=1e-3)
    assert hardware["tokens_per_second"] == pytest.approx(4000 / seconds, rel=1e-3)
    assert hardware["peak_memory_bytes"] is None
    assert "peak_memory_bytes" in {gap["figure"] for gap in report["not_measured"]}
    text = fleetprof("report", tmp_path, *flags).stdout
    assert "4 \N{MULTIPLICATION SIGN} TPU v6 Lite" in text
    assert f"MFU {hardware['mfu']:.1%}" in text


def test_mfu_of_a_lone_step_is_over_the_time_of_its_work(report_of):
    counted = report_of(trace_set("h100-qwen"))
    parts = [value for name, value in counted["breakdown"].items() if name != "per"]
    flops = counted["hardware"]["flops_per_second"] * sum(parts) / 1000
    assert sum(parts) < 0.8 * counted["steps"]["mean_ms"]
    hardware = report_of(trace_set("h100-qwen"), "--model-flops", flops)["hardware"]
    assert hardware["mfu"] == pytest.approx(hardware["flops_utilization"], rel=1e-3)


def test_mfu_counts_the_devices_that_the_session_lacks(report_of, tmp_path):
    whole = report_of(tpu_training(tmp_path, noise=0), "--model-flops=1e13")["hardware"]
    (tmp_path / "worker1.xplane.pb").unlink()
    half = report_of(tmp_path, "--model-flops=1e13")["hardware"]
    assert (half["devices_used"], half["mfu"]) == (2, pytest.approx(whole["mfu"]))


@pytest.mark.parametrize("typed", ["4000000", "4e6", "4M", "4,000,000", "4_000_000", "4000k"])
def test_amounts_are_read_as_people_type_them(report_of, tmp_path, typed):
    report = report_of(tpu_training(tmp_path), "--tokens", typed)
    tokens = report["hardware"]["tokens_per_second"] * report["steps"]["period_ms"] / 1000
    assert tokens == pytest.approx(4e6, rel=1e-3)


@pytest.mark.parametrize("flag", ["--tokens=many", "--tokens=0", "--model-flops=-1", "--limit=x"])
def test_an_amount_that_is_none_is_refused(fleetprof, tmp_path, flag):
    assert flag.partition("=")[0] in fleetprof("report", tmp_path, flag, status=2).stderr


def test_unknown_flops_and_peaks_give_no_share(report_of, tmp_path):
    def hardware(chip, inputs):
        rank = Rank(deviceProperties=[{"id": 0, "name": chip}])
        rank.op("aten::mm", 0, 20, inputs)
        rank.launch(5, ("gemm", 30, 970))
        return report_of(rank.save(tmp_path))["hardware"]

    factors = [[1000, 2000], [2000, 3000]]
    known = hardware("NVIDIA A100-SXM4-80GB", factors)
    assert known["flops_utilization"] == pytest.approx(1.2e10 / 1e-3 / 312e12, rel=0.05)
    assert hardware("NVIDIA A100-SXM4-80GB", [])["flops_utilization"] is None
    unheard_of = hardware("NVIDIA Z1", factors)
    assert unheard_of["flops_utilization"] is None
    assert unheard_of["flops_per_second"] == known["flops_per_second"]


def test_a_lower_bound_is_given_only_if_most_time_is_counted(fleetprof, tmp_path):
    assert "at least 24 TFLOP/s" in fleetprof("report", partly_counted(tmp_path, 200)).stdout
    assert "TFLOP/s" not in fleetprof("report", partly_counted(tmp_path, 800)).stdout


def assert_is_plain(report):
    hardware = report["hardware"]
    assert 0 <= (hardware["flops_utilization"] or 0) <= 1
    if hardware["peak_memory_bytes"] and hardware["memory_capacity_bytes"]:
        assert hardware["peak_memory_bytes"] <= hardware["memory_capacity_bytes"]
    assert bool(hardware["chip"]) == bool(report["top_ops"]) == bool(report["top_op_groups"])
    for group in report["top_op_groups"]:
        assert not re.search(r"<|^void |^_Z|[su]8\[\d+\]\)|\w{70}", group["name"])


@pytest.mark.parametrize("name", SHARED)
def test_a_real_profiles_ops_have_plain_names(report_of, sample, name):
    assert_is_plain(report_of(sample(name)))


@pytest.mark.parametrize("name", TRACE_SETS)
def test_a_real_traces_ops_have_plain_names(report_of, name):
    assert_is_plain(report_of(trace_set(name)))


def test_peak_memory_is_the_fullest_allocators(report_of, table, sample):
    folder = sample("nvidia-tf-bert")
    hardware = report_of(folder)["hardware"]
    on_gpus = [row for row in table(folder, "allocators") if row["allocator"].startswith("GPU")]
    fullest = max(on_gpus, key=lambda row: row["peak_bytes"])
    assert hardware["peak_memory_bytes"] == fullest["peak_bytes"]
    assert hardware["memory_capacity_bytes"] == fullest["capacity_bytes"]


def test_limit_keeps_the_first_rows_of_every_table_and_counts_the_rest(fleetprof, table, sample):
    folder = sample("tpu-inference")
    listed = json.loads(fleetprof("report", folder, "--table", "--json").stdout)
    long_ones = [each for each in listed if each["rows"] > 2]
    assert len(long_ones) > 10
    for each in long_ones:
        done = fleetprof("report", folder, "--table", each["name"], "--limit=2", "--json")
        assert json.loads(done.stdout) == table(folder, each["name"])[:2]
        assert f"leaves out {each['rows'] - 2:,} of {each['rows']:,} rows" in done.stderr
    csv = fleetprof("report", folder, "--table=hlo_ops", "--limit=5", "--csv").stdout
    assert csv.startswith("program,")
    assert (
        "leaves out"
        not in csv + fleetprof("report", folder, "--table=devices", "--limit=99").stderr
    )


def test_limit_shortens_the_summary_and_the_diff(fleetprof, report_of, tmp_path):
    a = tpu_training(tmp_path / "a")
    b = tpu_training(tmp_path / "b", slow_ops={"fusion.2": 1.5, "fusion.4": 1.2})
    whole, short = report_of(a), report_of(a, "--limit=1")
    for name in ("hosts", "top_ops", "top_op_groups"):
        assert (short[name], short["left_out"][name]) == (whole[name][:1], len(whole[name]) - 1)
    assert "--limit leaves out 1 of 2 rows" in fleetprof("report", a, "--limit=1").stdout

    whole, short = (
        json.loads(fleetprof("diff", a, b, "--json", *flags).stdout)
        for flags in ([], ["--limit=1"])
    )
    for name in ("layers", "ops"):
        assert (short[name], short["left_out"][name]) == (whole[name][:1], len(whole[name]) - 1)
    assert re.search(r"Left out: \d+ smaller change", fleetprof("diff", a, b, "--limit=1").stdout)


def launching(folder, launch_us, steps, call="cudaLaunchKernel"):
    """Each step launches one kernel of 1 ms, in a call that takes so long."""
    rank, length = Rank(), launch_us + 1010
    for step in range(steps):
        start = step * length
        rank.annotate(f"ProfilerStep#{step}", start, length)
        rank.launch(start, ("gemm", start + launch_us, 1000), call=call, length=launch_us)
        rank.span("cuda_runtime", "cudaDeviceSynchronize", start + launch_us, 1005)
    return rank.save(folder)


@pytest.mark.parametrize(
    ("launch_us", "steps", "call", "advice"),
    [
        (500, 1, "cudaLaunchKernel", "launch fewer and larger ops"),
        (2_000_000, 1, "cudaLaunchKernel", "too long for 1 op; first calls set up"),
        (50_000, 5, "cudaLaunchKernel", "launch fewer and larger ops"),
        (500, 5, "cudaGraphLaunch", "a graph already"),
    ],
)
def test_advice_on_launching_fits_what_is_slow(report_of, tmp_path, launch_us, steps, call, advice):
    findings = report_of(launching(tmp_path, launch_us, steps, call))["findings"]
    [text] = [each["text"] for each in findings if each["text"].startswith("Launch overhead")]
    assert advice in text


@pytest.mark.parametrize(("name", "may_be_idle"), [("vllm-tpu", True), ("resnet50-2021", False)])
def test_a_wait_for_input_without_steps_may_be_an_idle_servers(report_of, name, may_be_idle):
    finding = report_of(trace_set(name))["findings"][0]
    assert finding["kind"] == "input"
    assert ("waits for requests" in finding["text"]) == may_be_idle


@pytest.mark.parametrize(
    ("name", "ending"),
    [
        ("sglang-decode", "465 ms long; its work and the pauses around that take 10.4 ms"),
        ("vllm-decode-graph", "10.7 ms long; its work and the pauses around that take 19.1 ms"),
        ("b200-vllm-tp8", "87.4 ms long"),
        ("resnet50-2021", "175 ms long, one every 180 ms"),
    ],
)
def test_the_steps_line_has_the_length_that_shares_are_of(fleetprof, name, ending):
    assert f" {ending}\n" in fleetprof("report", trace_set(name)).stdout
