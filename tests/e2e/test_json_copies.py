"""JAX's trace.json and our own export give the figures of the profile that they copy."""

import shutil
import subprocess

import pytest
from shared_traces import trace_set

from tools.jobs import WORKER_ENVIRONMENT
from tools.paths import venv_python


def figures(report):
    hosts = [(host["name"], host["events"], host["steps"]) for host in report["hosts"]]
    return hosts, report["steps"]["count"], [late["host"] for late in report["stragglers"]]


def times(report):
    parts = {name: ms for name, ms in report["breakdown"].items() if name != "per"}
    return parts | {"period": report["steps"]["period_ms"] or 0}


def ops_of(table, path):
    sums = {}
    for row in table(path, "hlo_ops"):
        count, us = sums.get(row["op"], (0, 0))
        sums[row["op"]] = (count + row["count"], us + row["self_us"])
    return sums


@pytest.mark.parametrize(
    "name", ["tpu-inference", "amd-jax-conv-8gpu", "nvidia-tf-bert", "fresh-jax"]
)
def test_an_export_of_an_xspace_reads_as_it_does(
    name, sample, tmp_path, fleetprof, report_of, table
):
    export = tmp_path / "export.json.gz"
    fleetprof("export", sample(name), "-o", export)
    copy, original = report_of(export), report_of(sample(name))
    assert figures(copy) == figures(original)
    assert times(copy) == pytest.approx(times(original), rel=1e-6)
    assert ops_of(table, export) == {
        op: pytest.approx(sums) for op, sums in ops_of(table, sample(name)).items()
    }
    assert any("it is an export, and lacks the HLO" in each["message"] for each in copy["problems"])


@pytest.mark.parametrize("name", ["ddp-4rank-rocm-split", "h100-qwen"])
def test_an_export_of_pytorchs_trace_reads_as_it_does(name, tmp_path, fleetprof, report_of, table):
    export = tmp_path / "export.json"
    fleetprof("export", trace_set(name), "-o", export)
    copy, original = report_of(export), report_of(trace_set(name))
    assert figures(copy) == figures(original)
    assert [host["rank"] for host in copy["hosts"]] == [host["rank"] for host in original["hosts"]]
    assert times(copy) == pytest.approx(times(original), rel=1e-6)
    kept = ["name", "inputs", "source", "count", "flops"]
    rows = [
        [[row[key] for key in kept] for row in table(path, "framework_ops")]
        for path in (export, trace_set(name))
    ]
    assert rows[0] == rows[1]


JAX_JOB = """
import sys, time, jax, jax.numpy as jnp
step = jax.jit(lambda x: jnp.tanh(x @ x))
x = step(jnp.ones((400, 400)))
with jax.profiler.trace(sys.argv[1], create_perfetto_trace=True):
    for number in range(6):
        with jax.profiler.StepTraceAnnotation("train", step_num=number):
            with jax.profiler.TraceAnnotation("load_batch"):
                time.sleep(0.01)
            x = step(x).block_until_ready()
"""


@pytest.mark.jax
def test_jaxs_json_with_no_xplane_reads_as_the_xplane_does(tmp_path, report_of, table):
    both, alone = tmp_path / "both", tmp_path / "alone"
    subprocess.run([venv_python("jax"), "-c", JAX_JOB, both], env=WORKER_ENVIRONMENT, check=True)
    shutil.copytree(both, alone, ignore=shutil.ignore_patterns("*.xplane.pb"))
    copy, original = report_of(alone), report_of(both)
    assert (copy["steps"]["name"], copy["steps"]["count"]) == ("train", 6)
    assert times(copy) == pytest.approx(times(original), rel=1e-6)
    assert ops_of(table, alone) == {
        op: pytest.approx(sums) for op, sums in ops_of(table, both).items()
    }
    assert original["problems"] == []
    (problem,) = copy["problems"]
    assert "JSON copy of a profile" in problem["message"]
