"""Real PyTorch jobs on CPU with a planted fault, as torch.profiler leaves them."""

import json
import re
import subprocess

import pytest

from tools.paths import ROOT, venv_python
from tools.torchrun import ENVIRONMENT, TorchJob, profile_itself

pytestmark = pytest.mark.pytorch

LOADER_SECONDS = 0.2


def profiled(made_once, job, **options):
    return made_once(
        f"pytorch-{job.program}", lambda folder: profile_itself(job, folder, **options)[0].parent
    )


@pytest.fixture
def ddp(made_once):
    job = TorchJob("ddp", slow_rank=2, loader_seconds=LOADER_SECONDS)
    return profiled(made_once, job, record_shapes=True, with_stack=True, profile_memory=True)


def test_ddp_names_the_rank_whose_loader_is_slow(ddp, report_of, table):
    report = report_of(ddp)
    assert [(host["name"], host["rank"]) for host in report["hosts"]] == [
        (f"rank{n}", n) for n in range(4)
    ]
    assert (report["steps"]["count"], report["missing_devices"], report["problems"]) == (5, 0, [])
    (late,) = report["stragglers"]
    assert late["host"] == "rank2"
    assert re.fullmatch(r"tools/workers/pytorch_harness.py\(\d+\): __getitem__", late["cause"])
    planted = pytest.approx(1000 * LOADER_SECONDS, rel=0.15)
    assert late["lost_ms"] == planted
    assert report["hosts"][2]["breakdown"]["input_ms"] == planted
    # They ran on one machine.
    assert {host["clock_offset_ms"] for host in report["hosts"]} == {0}

    (row,) = table(ddp, "collectives")
    parameters = 2 * (2 * 256 * 1024 + 1024 + 256)
    assert (row["group"], row["group_source"], row["matched"]) == (
        "default_pg 0 [0-3]",
        "stated",
        row["count"],
    )
    assert row["bytes"] * row["count"] == pytest.approx(4 * parameters * 4 * 5)


def test_ops_have_their_module_shapes_and_source_in_both_passes(ddp, table):
    rows = table(ddp, "framework_ops", "--hosts", "rank0")
    first_layer = [row for row in rows if "/Linear_0/" in row["name"] and row["flops"]]
    assert {
        (row["name"].startswith("backward/"), row["type"], row["inputs"], row["count"])
        for row in first_layer
    } == {
        (False, "aten::addmm", "f32[1024], f32[32,256], f32[256,1024]", 5),
        (True, "aten::mm", "f32[1024,32], f32[32,256]", 5),
    }
    assert {row["flops"] for row in first_layer} == {5 * 2 * 32 * 256 * 1024}
    assert all("tools/workers/pytorch_" in row["source"] for row in first_layer)


def test_memory_is_the_allocators_own_count(ddp, table):
    file = min(
        ddp.glob("*.json"), key=lambda each: json.loads(each.read_text())["distributedInfo"]["rank"]
    )
    events = [
        event["args"]
        for event in json.loads(file.read_text())["traceEvents"]
        if event["name"] == "[memory]"
    ]
    (allocator,) = table(ddp, "allocators", "--hosts", "rank0")
    assert allocator["peak_bytes"] == max(event["Total Allocated"] for event in events)
    assert any(
        "backward/" in (row["op"] or "") for row in table(ddp, "memory_peak", "--hosts", "rank0")
    )


@pytest.mark.alone
@pytest.mark.extended
def test_fsdp_with_tensor_parallelism_has_its_mesh_and_its_slow_rank(made_once, report_of, table):
    folder = profiled(
        made_once, TorchJob("fsdp_tp", slow_rank=1, extra_matmuls=60), record_shapes=True
    )
    groups = {
        (row["name"].split()[0], row["members"].replace(" CPU:0", ""))
        for row in table(folder, "process_groups")
    }
    assert groups == {
        ("mesh_tp", "rank0, rank1"),
        ("mesh_tp", "rank2, rank3"),
        ("mesh_dp", "rank0, rank2"),
        ("mesh_dp", "rank1, rank3"),
    }
    report = report_of(folder)
    assert [(late["host"], late["cause"]) for late in report["stragglers"]] == [
        ("rank1", "aten::mm")
    ]
    # The others wait for it inside ops on their sharded tensors, which is no compute.
    compute = [host["breakdown"]["compute_ms"] for host in report["hosts"]]
    assert compute.pop(1) > 2 * max(compute)


@pytest.mark.alone
@pytest.mark.extended
def test_a_pipeline_has_its_peers_and_its_slow_stage(made_once, report_of, table):
    folder = profiled(
        made_once, TorchJob("pipeline", slow_rank=3, extra_matmuls=8), record_shapes=True, gzip=True
    )
    rows = {
        row["group"].partition("], ")[2]: (row["matched"], row["bytes"])
        for row in table(folder, "collectives")
    }
    both_ends_of_each_microbatch = (2 * 8 * 5, 16 * 256 * 4)
    assert rows == {
        f"{a} to {b}": both_ends_of_each_microbatch
        for a in range(4)
        for b in (a - 1, a + 1)
        if 0 <= b < 4
    }
    # Its stage has more work than the others, which no other machine would mend.
    report = report_of(folder)
    first = report["findings"][0]
    assert (first["kind"], first["hosts"], first["cause"]) == ("imbalance", ["rank3"], "aten::mm")
    assert report["stragglers"] == []


def test_flops_and_self_times_equal_pytorchs_own(tmp_path, table):
    command = [venv_python("pytorch"), "-m", "tools.workers.pytorch_ops", tmp_path / "trace.json"]
    done = subprocess.run(
        command, cwd=ROOT, env=ENVIRONMENT, capture_output=True, text=True, check=True
    )
    stated = json.loads(done.stdout)
    rows = [row for row in table(tmp_path / "trace.json", "framework_ops") if row["type"] != "IDLE"]
    for name, flops in stated["flops"].items():
        assert (
            sum(row["flops"] or 0 for row in rows if f"/{name}/" in f"/{row['name']}") == flops > 0
        ), name
    for op, (count, self_us) in stated["ops"].items():
        own = [row for row in rows if row["type"] == op]
        assert (
            sum(row["count"] for row in own),
            sum(row["self_us"] for row in own),
        ) == pytest.approx((count, self_us), abs=0.01), op
