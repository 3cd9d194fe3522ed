"""Time, communication and memory by the model's own layers, in real jobs."""

import json
import re

import pytest
from built_jobs import tpu_training
from kineto_writer import Rank
from model_jobs import MODELS, flax_line
from samples import SHARED
from shared_traces import TRACE_SETS, trace_set

TRAINING = {"forward", "backward", "recomputation", "optimizer"}


def total(rows, column):
    return sum(row[column] or 0 for row in rows)


def assert_adds_up(table, folder):
    layers = table(folder, "layers")
    ops = [row for row in table(folder, "framework_ops") if row["type"] != "IDLE"]
    ops = [row for row in ops if row["place"] == "device"] or ops
    whole = pytest.approx(total(ops, "self_us"), rel=1e-6, abs=0.001 * len(ops))
    roots = [row for row in layers if row["depth"] == 0]
    assert total(layers, "self_us") == whole
    assert total(roots, "total_us") == whole
    assert total(roots, "flops") == pytest.approx(total(ops, "flops"), rel=1e-6)
    parts = {row["id"]: row["self_us"] for row in layers}
    for row in layers:
        if row["parent"] is not None:
            parts[row["parent"]] += row["total_us"]
    assert list(parts.values()) == pytest.approx([row["total_us"] for row in layers], abs=0.1)
    if types := table(folder, "data_types"):
        assert total(types, "self_us") == whole


@pytest.mark.parametrize("name", SHARED)
def test_layers_add_up_to_the_ops_of_a_real_profile(table, sample, name):
    assert_adds_up(table, sample(name))


@pytest.mark.parametrize("name", TRACE_SETS)
def test_layers_add_up_to_the_ops_of_a_real_trace(table, name):
    assert_adds_up(table, trace_set(name))


def flops_by_pass(rows, ending):
    flops = {}
    for row in rows:
        if re.search(ending + "$", row["layer"]):
            flops[row["pass"]] = flops.get(row["pass"], 0) + (row["flops"] or 0)
    return flops


def test_flaxs_modules_are_layers_in_every_pass(flax_jobs, table):
    assert_adds_up(table, flax_jobs / "plain")
    rows = table(flax_jobs / "plain", "layers")
    assert {row["name"] for row in rows if row["depth"] == 0} == TRAINING
    product = 12 * 3 * 2 * (8 * 64) * 128 * 256
    flops = flops_by_pass(rows, "/mlp/up")
    assert flops["backward"] == pytest.approx(2 * product, rel=0.01)
    # A CPU's compiler may let one product serve both of these.
    assert product <= flops.get("forward", 0) + flops.get("recomputation", 0) <= 2.02 * product
    assert flops_by_pass(rows, "/mlp/down")["forward"] == pytest.approx(product, rel=0.01)
    assert not any("attention/attention" in row["layer"] for row in rows)


def test_pytorchs_modules_are_layers_in_every_pass(pytorch_jobs, table):
    assert_adds_up(table, pytorch_jobs / "plain")
    rows = table(pytorch_jobs / "plain", "layers")
    assert {row["name"] for row in rows if row["depth"] == 0} >= TRAINING
    product = 10 * 3 * 2 * 512 * 128 * 256
    flops = flops_by_pass(rows, r"/Mlp_[^/]+")
    assert (flops["forward"], flops["backward"]) == (2 * product, 4 * product)
    assert product <= flops["recomputation"] <= 2 * product


def test_repeats_are_folded_unless_one_differs(table, tmp_path):
    rank = Rank()
    for i, length in enumerate([100, 101, 400, 99, 100]):
        rank.annotate(f"layers_{i}", 1000 * i, 900)
        rank.op("aten::relu", 1000 * i + 10, 20)
        rank.launch(1000 * i + 15, ("relu_kernel", 1000 * i + 50, length))
    rank.save(tmp_path)
    rows = [row for row in table(tmp_path, "layers") if row["depth"] == 1]
    assert sorted((row["name"], row["repeats"], row["total_us"]) for row in rows) == [
        ("layers_2", 1, 400),
        ("layers_{0,1,3,4}", 4, 400),
    ]


@pytest.mark.parametrize(
    ("jobs", "layer"),
    [
        pytest.param("flax_jobs", "Model/layers_1/mlp", marks=pytest.mark.flax),
        pytest.param("pytorch_jobs", "Model_0/Block_1/Mlp_1", marks=pytest.mark.pytorch),
    ],
)
def test_diff_recovers_the_layer_that_was_widened(fleetprof, request, jobs, layer):
    sides = [request.getfixturevalue(jobs) / name for name in ("plain", "wide")]
    found = json.loads(fleetprof("diff", *sides, "--json").stdout)
    changes = [each for each in found["layers"] if "Model" in (each["layer"] or "")]
    own = [each for each in changes if each["layer"].startswith(layer)]
    assert max(changes, key=lambda each: each["change_ms"]) in own
    assert total(own, "b_ms") > 4 * total(own, "a_ms")


def test_diff_gives_the_planted_time_of_a_layer(fleetprof, tmp_path):
    sides = tpu_training(tmp_path / "a"), tpu_training(tmp_path / "b", slow_ops={"fusion.2": 1.5})
    text = fleetprof("diff", *sides).stdout
    assert text.splitlines()[1].startswith("The layer dense goes from")
    assert text.index("Layer, on one device") < text.index("In a step")
    first, *rest = json.loads(fleetprof("diff", *sides, "--json").stdout)["layers"]
    assert (first["layer"], first["change_ms"]) == ("dense", pytest.approx(1.01, abs=0.01))
    assert {each["verdict"] for each in rest if each["part"] == "compute"} == {"within noise"}


def test_source_lines_are_the_users_and_not_flaxs(flax_jobs, table):
    rows = [row for row in table(flax_jobs / "plain", "source_lines") if row["source"]]
    assert {row["source"].rpartition(":")[0] for row in rows} == {str(MODELS / "flax_jobs.py")}
    assert {flax_line("up"), flax_line("down")} <= {row["source"] for row in rows}


def test_top_ops_join_the_repeats_of_a_layer(flax_jobs, report_of):
    groups = report_of(flax_jobs / "plain")["top_op_groups"]
    products = [each for each in groups if each["layer"] == "Model/layers_*/mlp/up"]
    assert any(each["name"].startswith("dot_general f32[") for each in products)
    assert 3 in {each["ops"] for each in products}


def test_collectives_go_by_mesh_axis(flax_jobs, table):
    rows = table(flax_jobs / "sharded", "communication")
    assert {row["name"] for row in rows if row["depth"] == 0} == {"data", "model"}
    (summed,) = (row for row in rows if (row["mesh_axes"], row["pass"]) == ("model", "forward"))
    assert (summed["kind"], summed["layer"]) == ("all-reduce", "Model/layers_{0,1}/mlp/down")
    assert (summed["source"], summed["calls"]) == (flax_line("down"), 12 * 2 * 4)
    assert re.fullmatch(r"f32\[(4,64|256),128\]", summed["shape"])
    calls = table(flax_jobs / "sharded", "collectives")
    assert {row["mesh_axes"] for row in calls} == {"data", "model"}
    roots = [row for row in rows if row["depth"] == 0]
    assert total(roots, "total_ms") == pytest.approx(total(calls, "total_ms"), rel=1e-4)


def test_communication_tells_what_compute_hides(table, tmp_path):
    rows = {row["kind"]: row for row in table(tpu_training(tmp_path, noise=0), "communication")}
    calls = 8 * 4
    gather, reduce = rows["all-gather"], rows["all-reduce"]
    assert (gather["hidden_ms"], gather["exposed_ms"]) == pytest.approx((calls, 0.5 * calls))
    assert (reduce["hidden_ms"], reduce["exposed_ms"]) == pytest.approx((0, 2 * calls))
    assert (reduce["shape"], reduce["source"]) == ("bf16[4096,4096]", "train.py:18")


def kinds_of(rows):
    return {row["kind"]: row["bytes"] for row in rows if row["depth"] == 0}


def test_a_programs_memory_goes_by_kind_and_layer(flax_jobs, table):
    rows = table(flax_jobs / "wide", "memory_use")
    kinds = kinds_of(rows)
    mlps = [2 * 128 * hidden + hidden + 128 for hidden in (256, 4096, 256)]
    weights = 4 * (sum(mlps) + 3 * (4 * (128 * 128 + 128) + 2 * 128))
    assert kinds["parameters"] == weights
    assert kinds["optimizer state"] == 2 * weights + 4, "Adam's moments, and its count"
    assert kinds["activations"] > 0
    program = table(flax_jobs / "wide", "programs")[0]
    assert sum(kinds.values()) == program["peak_bytes"]
    largest = next(row for row in rows if row["kind"] == "parameters" and row["depth"] == 1)
    assert largest["layer"] == "Model/layers_1/mlp/up"
    assert "Model/layers_{0..2}/attention/value" in {row["layer"] for row in rows}


def test_an_allocators_memory_goes_by_kind_and_layer(pytorch_jobs, report_of, table):
    rows = table(pytorch_jobs / "plain", "memory_use")
    hardware = report_of(pytorch_jobs / "plain")["hardware"]
    assert sum(kinds_of(rows).values()) == hardware["peak_memory_bytes"]
    assert {"activations", "gradients"} <= set(kinds_of(rows))
    assert any("/Mlp_" in (row["layer"] or "") for row in rows if row["kind"] == "activations")


def test_a_failed_allocation_is_named_first(pytorch_jobs, report_of):
    report = report_of(pytorch_jobs / "out-of-memory")
    assert report["findings"][0]["kind"] == "out_of_memory"
    assert "ran out of memory: aten::empty could not allocate 1125.9 TB" in report["finding"]
    assert all(
        each["kind"] != "out_of_memory" for each in report_of(pytorch_jobs / "plain")["findings"]
    )
