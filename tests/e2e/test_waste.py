"""Each kind of waste is found where it was planted, and not in the program without it."""

import json

import pytest
from built_jobs import TPU_OPS, tpu_training
from built_ops import gpu_program, tpu_program
from kineto_writer import Rank
from model_jobs import flax_line

DOT = "lhs_contracting_dims={1}, rhs_contracting_dims={0}"
# For each rule, ops that break it and then ops that look alike. Each runs once, for 10 µs.
GPU_HLO = f"""
HloModule jit_train_step
sum_and_scale {{
  a = f32[64,32] parameter(0)
  doubled = f32[64,32] add(a, a)
  ROOT turned_too = f32[32,64] transpose(doubled), dimensions={{1,0}}
}}
ENTRY main {{
  x = f32[64,32]{{1,0}} parameter(0)
  h = bf16[64,64] parameter(1)
  g = bf16[64,64] parameter(2)
  odd = bf16[64,50257] parameter(3)
  even = bf16[64,50304] parameter(4)
  column = f32[64,1]{{1,0}} parameter(5)
  huge = bf16[1501,1501] parameter(6)

  relaid = f32[64,32]{{0,1}} copy(x), metadata={{op_name="jit(train_step)/attention/transpose"
    source_file="model.py" source_line=7}}
  plain_copy = f32[64,32]{{1,0}} copy(x)
  unit_axis_moved = f32[64,1]{{0,1}} copy(column)
  fused_transpose = f32[32,64] fusion(x), kind=kLoop, calls=sum_and_scale

  reshaped = f32[32,64]{{0,1}} reshape(x)

  first_update = f32[64,32] multiply(x, x)
  second_update = f32[64,32] subtract(x, first_update)
  shared_update = f32[64,32] add(x, x)
  one_reader = f32[64,32] sine(shared_update)
  other_reader = f32[64,32] cosine(shared_update)

  wide_h = f32[64,64] convert(h)
  wide_g = f32[64,64] convert(g)
  wide_product = f32[64,64] dot(wide_h, wide_g), {DOT}
  wide_for_f32 = f32[64,64] convert(h)
  mixed_product = f32[64,32] dot(wide_for_f32, x), {DOT}

  odd_product = bf16[64,50257] dot(h, odd), {DOT}
  even_product = bf16[64,50304] dot(h, even), {DOT}
  odd_but_fast = bf16[1501,1501] dot(huge, huge), {DOT}
  ROOT all = () tuple()
}}
"""
WASTEFUL = {
    "relaid": "layout_copy",
    "reshaped": "reshape",
    "first_update": "unfused_update",
    "wide_h": "upcast",
    "wide_g": "upcast",
    "odd_product": "misaligned_product",
}
SOUND = ["plain_copy", "unit_axis_moved", "fused_transpose", "second_update", "shared_update"]
SOUND += ["wide_product", "wide_for_f32", "mixed_product", "even_product", "odd_but_fast"]


def waste_findings(report):
    return {each["fix"][0]: each for each in report["findings"] if each["kind"] == "waste"}


@pytest.mark.jax
@pytest.mark.parametrize("op", [*WASTEFUL, *SOUND])
def test_on_a_gpu(table, tmp_path, op):
    rows = table(gpu_program(tmp_path, GPU_HLO, [(op, op)]), "waste")
    assert [(row["op"], row["kind"]) for row in rows] == (
        [(op, WASTEFUL[op])] if op in WASTEFUL else []
    )


@pytest.mark.jax
def test_a_row_has_the_users_line_and_the_evidence(table, tmp_path):
    (row,) = table(gpu_program(tmp_path, GPU_HLO, [("k", "relaid")] * 3), "waste")
    assert (row["source"], row["layer"], row["saved_us"]) == ("model.py:7", "attention", 30)
    assert row["evidence"] == "f32[64,32]{1,0} to f32[64,32]{0,1}"


@pytest.mark.jax
@pytest.mark.parametrize(
    ("depth", "width", "kinds"),
    [(32, 4096, ["small_product"]), (4096, 130, ["misaligned_product"]), (4096, 1000, [])],
)
def test_a_product_that_leaves_a_tpus_matrix_unit_empty(table, tmp_path, depth, width, kinds):
    hlo = f"""HloModule jit_train_step
    ENTRY main {{
      x = bf16[512,{depth}] parameter(0)
      w = bf16[{depth},{width}] parameter(1)
      ROOT product = bf16[512,{width}] convolution(x, w), dim_labels=bf_io->bf
    }}"""
    rows = table(tpu_program(tmp_path, hlo, "product", 2 * 512 * depth * width), "waste")
    assert [row["kind"] for row in rows] == kinds


def test_the_gain_is_that_of_the_job_without_the_op(fleetprof, report_of, tmp_path, monkeypatch):
    assert not waste_findings(report_of(tpu_training(tmp_path / "sound")))
    text = "bf16[4096,4096]{0,1} copy(bf16[4096,4096]{1,0} %w)"
    monkeypatch.setitem(TPU_OPS, "fusion.2", ("data formatting", text, "mlp/transpose", 0, 10**8))
    names = {"renamed": {"fusion.2": "copy.2"}}
    report = report_of(tpu_training(tmp_path / "with", **names))
    fixed = report_of(tpu_training(tmp_path / "without", slow_ops={"fusion.2": 0.001}, **names))
    gain = pytest.approx(report["steps"]["period_ms"] - fixed["steps"]["period_ms"], rel=0.02)

    finding = waste_findings(report)["waste=layout_copy"]
    assert (finding["cost_ms"], finding["cause"], finding["table"]) == (gain, "copy.2", "waste")
    assert "in mlp at train.py:12" in finding["text"]
    replayed = fleetprof("whatif", tmp_path / "with", "--fix", "waste=layout_copy", "--json")
    assert json.loads(replayed.stdout)["gain_ms"] == gain
    assert "upcast" in fleetprof("whatif", tmp_path / "with", "--fix=waste=upcast", status=1).stderr
    assert "layout_copy" in fleetprof("whatif", tmp_path, "--fix=waste=all", status=2).stderr


@pytest.mark.parametrize(
    ("job", "sound", "kind", "line"),
    [
        ("copied", "donated", "copied_update", "write"),
        ("gathered", "kept-sharded", "forced_gather", "reads"),
    ],
)
def test_in_a_real_jax_job(flax_jobs, report_of, table, job, sound, kind, line):
    (row,) = table(flax_jobs / job, "waste")
    assert (row["kind"], row["source"]) == (kind, flax_line(line))
    assert flax_line(line) in waste_findings(report_of(flax_jobs / job))[f"waste={kind}"]["text"]
    assert table(flax_jobs / sound, "waste") == []


@pytest.mark.parametrize(
    ("job", "sound", "kind"),
    [
        ("transposed", "viewed", "layout_copy"),
        ("reshaped", "viewed", "reshape"),
        ("unfused", "fused", "unfused_update"),
    ],
)
def test_in_a_real_pytorch_job(pytorch_jobs, report_of, table, job, sound, kind):
    assert list(waste_findings(report_of(pytorch_jobs / job))) == [f"waste={kind}"]
    assert table(pytorch_jobs / sound, "waste") == []


def test_an_ordinary_transformer_has_no_finding_of_waste(flax_jobs, report_of):
    for job in ("plain", "sharded"):
        assert not waste_findings(report_of(flax_jobs / job))


def pytorch_product(folder, width, types, widened=()):
    """A product on a GPU, after the copies that widen some of its factors."""
    rank = Rank(deviceProperties=[{"id": 0, "name": "NVIDIA H100 80GB HBM3"}])
    factors = [[256, 512], [512, width]]
    rank.annotate("head", 0, 900)
    for i in widened:
        casts = {"Input type": ["float", "c10::BFloat16"]}
        rank.op("aten::copy_", 10 + 100 * i, 20, [factors[i]] * 2, args=casts)
        rank.launch(15 + 100 * i, ("elementwise_kernel", 30 + 100 * i, 50))
    rank.op("aten::mm", 300, 20, factors, args={"Input type": [types] * 2})
    rank.launch(305, ("gemm", 320, 500))
    return rank.save(folder)


@pytest.mark.parametrize(
    ("width", "types", "widened", "kinds"),
    [
        (1001, "c10::BFloat16", (), {"misaligned_product"}),
        (1000, "c10::BFloat16", (), set()),
        (1000, "float", (0, 1), {"upcast"}),
        (1000, "float", (0,), set()),
    ],
)
def test_pytorchs_products_on_a_gpu(table, tmp_path, width, types, widened, kinds):
    rows = table(pytorch_product(tmp_path, width, types, widened), "waste")
    assert {row["kind"] for row in rows} == kinds


def test_jax_names_the_argument_that_recompiles(flax_jobs, report_of, table):
    finding = report_of(flax_jobs / "recompiling")["findings"][0]
    assert finding["kind"] == "compilation"
    assert "its argument tokens goes from f32[8,128] to f32[9,128]" in finding["text"]
    changes = [row["change"] for row in table(flax_jobs / "recompiling", "compilations")]
    assert "its argument tokens goes from f32[10,128] to f32[11,128]" in changes


def test_pytorch_names_the_input_that_recompiles(pytorch_jobs, report_of):
    finding = report_of(pytorch_jobs / "recompiling")["findings"][0]
    assert finding["kind"] == "compilation"
    assert "its input 0 goes from f32[8,128] to f32[9,128]" in finding["text"]
