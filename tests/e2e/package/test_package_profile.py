"""`with fleetprof.profile(...)` in real frameworks."""

import json
import os
import subprocess
import textwrap

import pytest
from frameworks import run_python

from tools.jobs import WORKER_ENVIRONMENT, free_ports
from tools.paths import PYTHON, venv_python

# The imports, and a step that is named `name` and returns before its work is done, if it can.
STEPS = {
    "jax": """
        import jax
        x = jax.numpy.ones((400, 400))
        work = jax.jit(lambda x: x @ x / 400)
        work(x)
        def step(name):
            global x
            with jax.profiler.TraceAnnotation(name):
                x = work(x)
    """,
    "pytorch": """
        import torch
        x = torch.ones(64, 64)
        def step(name):
            with torch.profiler.record_function(name):
                x @ x
    """,
    "tensorflow": """
        import tensorflow as tf
        x = tf.eye(64)
        def step(name):
            with tf.profiler.experimental.Trace(name):
                x @ x
    """,
    "torch": """
        import torch, torch_xla, torch_xla.debug.profiler as xp
        x = torch.ones(64).to(torch_xla.device())
        def step(name):
            with xp.Trace(name):
                x.add_(1)
            torch_xla.sync()
    """,
}
PRELUDE = """
import fleetprof, json, warnings
warnings.simplefilter("error", fleetprof.ProfileWarning)
def counts(session):
    sql = "SELECT name, count(*) AS n FROM events WHERE name LIKE 'block%' GROUP BY 1"
    return {row["name"]: row["n"] for row in session.query(sql)}
"""
VARIABLES = {"PYTHONPATH": str(PYTHON)}


def run(framework, code, folder):
    script = PRELUDE + textwrap.dedent(STEPS[framework]) + textwrap.dedent(code)
    variables = VARIABLES | {"TMPDIR": str(folder)}
    return json.loads(run_python(framework, "-c", script, variables=variables, cwd=folder))


@pytest.mark.parametrize("framework", STEPS)
def test_each_block_gives_its_own_session_even_if_it_raises(framework, tmp_path):
    code = """
        with fleetprof.profile("logs") as first:
            for _ in range(3):
                step("block1")
        step("block_between")
        try:
            with fleetprof.profile("logs") as second:
                step("block2")
                second.report()
        except fleetprof.UsageError as error:
            assert "after its `with` block" in str(error)
        newest = fleetprof.open("logs")
        print(json.dumps([counts(each) for each in (first.session, second, newest)]))
    """
    assert run(framework, code, tmp_path) == [{"block1": 3}, {"block2": 1}, {"block2": 1}]
    assert not list(tmp_path.glob("fleetprof-*"))


@pytest.mark.jax
def test_it_holds_the_blocks_work_and_loses_no_trace(s3, tmp_path):
    code = f"""
        import pathlib, sys, types
        for _ in range(20):
            step("before")
        sys.modules["torch"] = types.ModuleType("torch")  # As for a DataLoader.
        with fleetprof.profile("{s3.url}/logs") as p:
            for _ in range(10):
                step("block")
        dots = p.query("SELECT max(count) AS n FROM hlo_ops")
        pathlib.Path("file").touch()
        try:
            with fleetprof.profile("file/logs"):
                step("block")
        except fleetprof.Error as error:
            kept = str(error).split("kept in ")[1].split(". ")[0]
        print(json.dumps([dots[0]["n"], counts(fleetprof.open(kept))]))
    """
    assert run("jax", code, tmp_path) == [10, {"block": 1}]


@pytest.mark.pytorch
def test_it_does_not_guess_between_frameworks_or_end_another_profiler(tmp_path):
    code = """
        import sys, types
        def refusal(**options):
            try:
                with fleetprof.profile("logs", **options):
                    pass
            except fleetprof.UsageError as error:
                return str(error)
        with torch.profiler.profile():
            said = [refusal()]
        sys.modules["tensorflow"] = types.ModuleType("tensorflow")
        said += [refusal(), refusal(framework="keras")]
        with fleetprof.profile("logs", framework="pytorch", python_stacks=True, memory=True) as p:
            torch.nn.Linear(64, 8)(x)
        print(json.dumps([*said, p.table("layers")["layer"], len(p.table("memory"))]))
    """
    running, several, unknown, layers, allocations = run("pytorch", code, tmp_path)
    assert "already running" in running
    assert 'framework="tensorflow" or framework="pytorch"' in several
    assert "'keras' is none of" in unknown
    assert any("Linear" in layer for layer in layers)
    assert allocations > 0


RANKS = {
    "jax": (
        "import jax; jax.distributed.initialize('127.0.0.1:{port}', 2, {rank})",
        "from jax.experimental.multihost_utils import sync_global_devices as f; f('here')",
    ),
    "pytorch": (
        "import torch; torch.distributed.init_process_group("
        "'gloo', 'tcp://127.0.0.1:{port}', world_size=2, rank={rank})",
        "torch.distributed.barrier()",
    ),
}


@pytest.mark.extended
@pytest.mark.parametrize("framework", RANKS)
def test_the_processes_of_a_job_share_each_blocks_session(framework, tmp_path):
    start, meet = RANKS[framework]
    code = f"""
        blocks = []
        for name in ("block1", "block2"):
            with fleetprof.profile("logs") as p:
                {meet}
                step(name)
                {meet}
            blocks.append(p)
        {meet}
        print(json.dumps([counts(p) for p in blocks]))
    """
    (port,) = free_ports(1)
    script = "\n".join([PRELUDE, textwrap.dedent(STEPS[framework]), textwrap.dedent(code)])
    ranks = [
        subprocess.Popen(
            [venv_python(framework), "-c", start.format(port=port, rank=rank) + script],
            env=os.environ | WORKER_ENVIRONMENT | VARIABLES,
            cwd=tmp_path,
            stdout=subprocess.PIPE,
            text=True,
        )
        for rank in range(2)
    ]
    try:
        last_lines = [rank.communicate(timeout=300)[0].splitlines()[-1] for rank in ranks]
    finally:
        for rank in ranks:
            rank.kill()
    assert list(map(json.loads, last_lines)) == 2 * [[{"block1": 2}, {"block2": 2}]]
