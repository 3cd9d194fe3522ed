"""The op tables beside XProf's. Each difference has a known-truth test in test_op_tables.py."""

import html
import re

import pytest
from built_ops import tpu_with_sparse_core
from comparison import assert_agree, sums
from samples import SHARED_GPU

from tools.bench.answers import rows_of

GIB = 2**30 / 10**9
TPU = ["tpu-inference", "built-tpu-training", "sparse-core"]
AMD = [name for name in SHARED_GPU if name.startswith("amd")]
WITH_HLO = [*TPU, *AMD, "built-nccl"]
WITHOUT_HLO = ["nvidia-tf-bert", "cpu-reactant", "fresh-jax", "fresh-tensorflow"]
BOUNDS = {"Compute": "compute", "VMEM Read": "VMEM read", "HBM": "HBM", "Unknown": None}


def near(expected):
    return pytest.approx(expected, rel=0.001, abs=1e-9)


@pytest.fixture(scope="module")
def profile(sample, tmp_path_factory):
    # XProf misses the FLOPs that a kernel states on each run, so those have a test of their own.
    sparse = tpu_with_sparse_core(tmp_path_factory.mktemp("sparse-core"), kernel_flops=(0, 0))
    return lambda name: sparse if name == "sparse-core" else sample(name)


def paired(ours, theirs, their_name):
    """Each of our rows of an HLO op, with XProf's."""
    by_key = {
        (str(row.get("program_id") or row["hlo_module_id"]), row[their_name]): row for row in theirs
    }
    pairs = [(row, by_key.pop((row["program_id"], row["op"]))) for row in ours if row["program_id"]]
    assert pairs
    assert not by_key
    return pairs


def assert_figures(ours, theirs, **columns):
    """Each of our columns has XProf's, perhaps with a factor. XProf writes 0 for no value."""
    for column, their_column in columns.items():
        their_column, scale = their_column if type(their_column) is tuple else (their_column, 1)
        assert (ours[column] or 0) == near(theirs[their_column] * scale), (column, ours, theirs)


def has_rates_like_xprofs(name, row):
    if name in TPU:
        # XProf takes an empty list of memory accesses for no list, and gives hidden work a rate.
        return row["gb_per_s"] == 0 or bool(row["hbm_gb_per_s"])
    # Its elementwise FLOPs are weighted, and it miscounts or misses library calls.
    return row["category"] == "dot" or (name in AMD and row["category"] != "custom-call")


@pytest.mark.parametrize("name", WITH_HLO)
def test_hlo_ops_agree_with_xprof(table, xprof, profile, name):
    rows = table(profile(name), "hlo_ops")
    for ours, theirs in paired(rows, rows_of(xprof(profile(name), "hlo_stats")), "hlo_op_name"):
        assert (ours["kernels"] or ours["count"]) == theirs["occurrences"]
        assert ours["category"] == theirs["category"]
        assert (ours["framework_op"] or "") == theirs["tf_op_name"].partition(":")[0]
        assert (ours["expression"] or ours["op"]) == theirs["hlo_op_expression"]
        assert ours["rematerialized"] == (theirs["hlo_rematerialization"] == "Yes")
        assert ours["outside_compilation"] == (theirs["outside_compilation"] == "Yes")
        assert ours["sparse_core"] == (theirs["core_type"] == "SparseCore")
        assert (ours["parent_op"] or "") == theirs["parent_op_name"]
        source = re.search(r"title='(.*?)\n?'>(.*)</div>", theirs["source_info"], re.S)
        stack, line = map(html.unescape, source.groups()) if source else ("", "")
        if name not in TPU:  # There XProf begins with the innermost call.
            stack = "\n".join(reversed(stack.split("\n")))
        assert (ours["stack"] or "") == stack
        # An op that the compiler made has no scope and no line there, and here its user's line.
        if line or "/" in (ours["framework_op"] or ""):
            assert (ours["source"] or "") == line
        assert_figures(ours, theirs, total_us="total_time", self_us="total_self_time")
        assert_figures(
            ours, theirs, dma_stall_share=("dma_stall_percent", 0.01), joules="vdd_energy"
        )
        if ours["kernels"] in (None, ours["count"]):
            assert_figures(ours, theirs, mean_us="avg_time", mean_self_us="avg_self_time")
        if name != "built-nccl" and not ours["sparse_core"]:  # Its streams overlap.
            assert_figures(ours, theirs, share=("total_self_time_percent", 0.01))
        if name in TPU and not ours["sparse_core"]:
            assert_figures(
                ours, theirs, cumulative_share=("cumulative_total_self_time_percent", 0.01)
            )
        if has_rates_like_xprofs(name, ours):
            assert_figures(
                ours,
                theirs,
                gflop_per_s="model_flop_rate",
                normalized_gflop_per_s="normalized_flop_rate",
                gb_per_s=("measured_memory_bw", GIB),
                hbm_gb_per_s=("hbm_bw", GIB),
                cmem_read_gb_per_s=("cmem_read_bw", GIB),
                cmem_write_gb_per_s=("cmem_write_bw", GIB),
                flops_per_byte="operational_intensity",
            )
            assert ours["bound_by"] == BOUNDS[theirs["bound_by"]]


def test_flops_that_a_kernel_states_on_each_run_count(table, xprof, tmp_path):
    tpu_with_sparse_core(tmp_path)
    for name, key, value in (
        ("hlo_ops", "op", "kernel.3"),
        ("roofline", "op", "kernel.3"),
        ("framework_ops", "type", "pallas_call"),
    ):
        (ours,) = (row for row in table(tmp_path, name) if row[key] == value)
        assert (ours["normalized_gflop_per_s"], ours["bound_by"]) == (near(1500), "compute"), name

    whole, *ops = table(tmp_path, "roofline")
    (kernel,) = (row for row in ops if row["op"] == "kernel.3")
    assert kernel["gflop_per_s"] == near(1500)
    assert kernel["flops_utilization"] == kernel["efficiency"] == near(1500 / 918_000)
    # Two runs of fusion.1 and dot.2, and the kernel's 3 GFLOP, which are 0.15% of the sum.
    gflop = 2 * (1 + 1000) + 3
    assert whole["normalized_gflop_per_s"] == pytest.approx(gflop / 0.019)
    assert whole["gflop_per_s"] == pytest.approx((2 * (1 + 2000) + 3) / 0.019)
    assert whole["flops_per_byte"] == pytest.approx(gflop / (2 * (11.001 + 0.1)))
    assert whole["efficiency"] == pytest.approx(gflop / 0.019 / 918_000)

    theirs = {row["hlo_op_name"]: row for row in rows_of(xprof(tmp_path, "hlo_stats"))}
    assert theirs["kernel.3"]["normalized_flop_rate"] == 0


@pytest.mark.parametrize("name", WITHOUT_HLO)
def test_xprof_has_no_hlo_ops_on_a_cpu_or_without_hlo(xprof, sample, name):
    assert rows_of(xprof(sample(name), "hlo_stats")) == []
    assert not xprof(sample(name), "op_profile")["byProgram"].get("children")
    assert {row["rank"] for row in rows_of(xprof(sample(name), "roofline_model")[0])} <= {0}


def framework_ops(table, xprof, path, place):
    ours = [row for row in table(path, "framework_ops") if row["place"] == place]
    theirs = rows_of(xprof(path, "framework_op_stats")[0])
    return ours, [row for row in theirs if row["host_or_device"].lower() == place]


@pytest.mark.parametrize("name", WITH_HLO)
def test_framework_ops_on_devices_agree_with_xprof(table, xprof, profile, name):
    rows, their_rows = framework_ops(table, xprof, profile(name), "device")
    ops = table(profile(name), "hlo_ops")
    by_name = {row["name"]: row for row in rows}
    for theirs in their_rows:
        ours = by_name.pop(theirs["operation"])
        if ours["name"] == "IDLE" and name not in TPU:
            continue
        parts = [op for op in ops if (op["framework_op"] or op["op"]) == ours["name"]]
        assert (ours["type"] or "Unknown") == theirs["type"]
        assert_figures(ours, theirs, total_us="total_time", self_us="total_self_time")
        assert bool(ours["eager_share"]) == (theirs["eager"] == "Eager")
        if len({op["program_id"] for op in parts}) == 1 and all(
            op["kernels"] in (None, op["count"]) for op in parts
        ):
            assert ours["count"] == theirs["occurrences"]
            assert_figures(ours, theirs, mean_us="avg_time", mean_self_us="avg_self_time")
        if name != "built-nccl":
            assert_figures(ours, theirs, share="device_total_self_time_percent")
        if all(has_rates_like_xprofs(name, op) for op in parts):
            assert_figures(
                ours,
                theirs,
                normalized_gflop_per_s="measured_flop_rate",
                gb_per_s=("measured_memory_bw", GIB),
                flops_per_byte="operational_intensity",
            )
    assert their_rows
    # What is left are the kernels that XProf counts as idle.
    assert by_name.keys() == {op["op"] for op in ops if not op["program_id"]}
    if name in AMD:
        idle = next(row["self_us"] for row in rows if row["name"] == "IDLE")
        their_idle = next(row["total_time"] for row in their_rows if row["type"] == "IDLE")
        assert idle + sum(row["self_us"] for row in by_name.values()) == near(their_idle)


@pytest.mark.parametrize("name", ["nvidia-tf-bert", "fresh-tensorflow"])
def test_framework_ops_on_hosts_agree_with_xprof(table, xprof, sample, name):
    ours, theirs = framework_ops(table, xprof, sample(name), "host")
    keys, times = {"name": "operation"}, {"total_us": "total_time", "self_us": "total_self_time"}
    if name == "fresh-tensorflow":
        ours = [row for row in ours if not row["eager_share"]]  # XProf misses these.
        assert_agree(ours, theirs, keys, close=times)
        counted = sums(theirs, ["operation", "type"], "occurrences")
        assert sums(ours, ["name", "type"], lambda row: row["count"] or 0) == counted
        return
    # XProf stops at 500 rows, and counts each allocation for an op as a call of it.
    assert len(ours) > len(theirs) == 500
    theirs = [row for row in theirs if row["type"] != "IDLE"]
    names = {row["operation"] for row in theirs}
    ours = [row for row in ours if row["name"] in names]
    assert_agree(ours, theirs, keys | {"type": "type"}, close=times)


@pytest.mark.parametrize("name", [*WITH_HLO, "cpu-reactant", "fresh-jax"])
def test_jax_has_no_framework_ops_on_the_host(table, xprof, profile, name):
    ours, theirs = framework_ops(table, xprof, profile(name), "host")
    assert ours == []
    # XProf takes the calls that launch kernels, and allocations, for ops.
    assert {row["operation"] for row in theirs} <= {"IDLE", "XlaModule", "(null)", "dummy"}


def nodes_of(node, path=()):
    """XProf's tree by path, below the root and without its level of duplicates."""
    for child in node.get("children", []):
        if child["name"].endswith(" duplicate(s)"):
            yield from nodes_of(child, path)
        else:
            yield (*path, child["name"]), child["metrics"]
            yield from nodes_of(child, (*path, child["name"]))


@pytest.mark.parametrize("name", ["tpu-inference", *AMD])
def test_op_profile_agrees_with_xprof(table, xprof, sample, name):
    rows = table(sample(name), "op_profile")
    root = xprof(sample(name), "op_profile")["byProgram"]
    theirs = dict(nodes_of(root)) | {(): root["metrics"]}
    paths = {0: ()}
    for row in rows[1:]:
        paths[row["id"]] = paths[row["parent"]] + (row["name"],) * (row["kind"] != "duplicates")
    ours = {paths[row["id"]]: row for row in rows if row["kind"] != "duplicates"}
    # On a GPU, XProf lists no fused instructions.
    assert theirs.keys() == {
        path
        for path, row in ours.items()
        if "outside any program" not in path and (name in TPU or row["kind"] != "fused")
    }
    for path, metrics in theirs.items():
        row = ours[path]
        if name in TPU or path != ("IDLE",):
            assert (row["self_us"] or 0) == near(float(metrics["rawTime"]) / 1e6), path
        if name in TPU and row["kind"] != "fused":
            assert (row["flops"] or 0) == float(metrics["rawFlops"])
            assert (row["normalized_flops"] or 0) == float(metrics["bf16Flops"])
            assert (row["hbm_bytes"] or 0) == near(metrics["rawBytesAccessedArray"][0])
            if "copy-start" not in path:
                assert (row["hbm_utilization"] or 0) == near(metrics["bandwidthUtils"][0])


@pytest.mark.parametrize("name", ["built-tpu-training", "sparse-core", "built-nccl"])
def test_op_profile_of_built_jobs_agrees_with_xprof(table, xprof, profile, name):
    """With no HLO in the file XProf names no program, so the comparison starts below it."""
    theirs = dict(nodes_of(xprof(profile(name), "op_profile")["byProgram"]))
    theirs = {path[1:]: metrics for path, metrics in theirs.items() if len(path) in (2, 3)}
    ours = {
        (row["category"], row["op"])[: row["depth"] - 1]: row
        for row in table(profile(name), "op_profile")
        if row["kind"] in ("category", "op") and row["program_id"] and row["category"] != "while"
    }
    assert ours.keys() == theirs.keys() != set()
    for path, row in ours.items():
        assert row["self_us"] == near(float(theirs[path]["rawTime"]) / 1e6)
        assert row["count"] == int(theirs[path]["occurrences"])
        if (name in TPU and path[0] != "custom-call") or path[0] == "dot":
            assert row["flops"] == float(theirs[path]["rawFlops"])


ROOFLINE = {
    "total_us": "total_time",
    "gflop_per_s": "model_flop_rate",
    "normalized_gflop_per_s": "measured_flop_rate",
    "gb_per_s": ("measured_memory_bw", GIB),
    "hbm_gb_per_s": ("hbm_bw", GIB),
    "flops_per_byte": "operational_intensity",
    "hbm_flops_per_byte": "hbm_operational_intensity",
}
AGAINST_PEAKS = {
    "per_device_us": "total_time_per_core",
    "flops_utilization": "compute_efficiency",
    "memory_utilization": "max_mem_bw_utilization",
    "efficiency": "roofline_efficiency",
}
ON_CHIP = {
    f"{path}_{ours}": (f"{path}_{theirs}", scale)
    for path in ("cmem_read", "cmem_write", "vmem_read", "vmem_write")
    for ours, theirs, scale in (
        ("gb_per_s", "bw", GIB),
        ("flops_per_byte", "operational_intensity", 1),
    )
}


@pytest.mark.parametrize("name", WITH_HLO)
def test_roofline_agrees_with_xprof(table, xprof, profile, name):
    rows = table(profile(name), "roofline")
    totals = [r for r in rows_of(xprof(profile(name), "roofline_model")[0]) if r["step"] == "Total"]
    their_ops = [
        r for r in totals if r["include_infeed_outfeed"] and r["rank"] and r["occurrences"]
    ]
    for ours, theirs in paired(rows, their_ops, "operation"):
        assert_figures(ours, theirs, total_us="total_time", self_us="total_self_time")
        if has_rates_like_xprofs(name, ours):
            assert_figures(ours, theirs, **ROOFLINE, **(ON_CHIP if name in TPU else {}))
            if name not in AMD:  # XProf has half the bandwidth, and counts unused GPUs.
                assert_figures(ours, theirs, **AGAINST_PEAKS)
                assert ours["bound_by"] == BOUNDS[theirs["bound_by"]]

    with_feeds, without_feeds = (row for row in totals if row["rank"] == 0)
    if name in TPU:
        assert_figures(rows[0], with_feeds, **ROOFLINE, **AGAINST_PEAKS, **ON_CHIP)
        no_feeds = next((row for row in rows if row["scope"] == "no feeds"), rows[0])
        assert_figures(no_feeds, without_feeds, **ROOFLINE, **AGAINST_PEAKS)
    elif name in AMD:
        assert_figures(rows[0], with_feeds, total_us="total_time")


def test_a_steps_roofline_agrees_with_xprof(table, xprof, sample):
    job = sample("built-tpu-training")
    number = sorted({row["step"] for row in table(job, "steps")})[3]
    theirs = next(row for row in rows_of(xprof(job, "roofline_model")[0]) if row["step"] == "3")
    ours = table(job, "roofline", "--steps", number)[0]
    assert_figures(ours, theirs, **ROOFLINE, **AGAINST_PEAKS)


@pytest.mark.parametrize("name", [*WITH_HLO, "nvidia-tf-bert"])
def test_devices_agree_with_xprof(table, xprof, profile, name):
    cores = table(profile(name), "devices")
    devices = [row for row in cores if "SparseCore" not in row["device"]]
    overview = xprof(profile(name), "overview_page")
    figures, environment = overview[0]["p"], overview[2]["p"]
    peaks = xprof(profile(name), "roofline_model")[0]["p"]
    assert len(devices) == int(environment["device_core_count"])
    for device in devices:
        hbm = float(peaks["peak_hbm_bw"]) * GIB * (2 if name in AMD else 1)
        assert device["peak_hbm_gb_per_s"] == near(hbm)
        if name != "nvidia-tf-bert":
            assert device["peak_gflop_per_s"] == near(float(peaks["peak_flop_rate"]))
        if name in (*TPU, "built-nccl"):
            assert device["ridge_flops_per_byte"] == near(float(peaks["hbm_ridge_point"]))
        if name in ("tpu-inference", "sparse-core"):  # XProf loses these when it merges hosts.
            for way in ("read", "write"):
                peak = float(peaks[f"peak_vmem_{way}_bw"]) * GIB
                assert device[f"peak_vmem_{way}_gb_per_s"] == near(peak)
        if name == "nvidia-tf-bert":  # A V100 has 80 SMs at 1.53 GHz, with 256 bytes a cycle each.
            assert device["peak_shared_gb_per_s"] == near(80 * 1.53 * 256)
            assert float(peaks["peak_vmem_write_bw"]) == 0
        if name == "built-nccl":
            assert device["peak_shared_gb_per_s"] == near(float(peaks["peak_vmem_write_bw"]) * GIB)
    if name in TPU:
        assert {device["type"] for device in devices} == {environment["device_type"]}
        for rows, column, figure in (
            (devices, "idle_share", "idle_time"),
            (cores, "duty_cycle", "duty_cycle"),
        ):
            share = sum(r[column] * r["span_ms"] for r in rows) / sum(r["span_ms"] for r in rows)
            percent = float(figures[f"device_{figure}_percent"].rstrip("%"))
            assert 100 * share == pytest.approx(percent, abs=0.1), column
