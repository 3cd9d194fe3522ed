"""The code of docs/frameworks.md, on the real frameworks."""

import re

import pytest
from frameworks import run_python

from tools.jobs import free_ports
from tools.paths import ROOT

PAGE = (ROOT / "docs/frameworks.md").read_text()
MODELS = {
    "JAX": ("jax", "import jax", "jax.numpy.ones(64)", "batch.sum().block_until_ready()"),
    "TensorFlow": ("tensorflow", "import tensorflow as tf", "tf.eye(64)", "batch @ batch"),
    "PyTorch/XLA": (
        "torch",
        "import torch, torch_xla, torch_xla.debug.profiler as xp",
        "torch.ones(64).to(torch_xla.device())",
        "batch.add_(1)",
    ),
}


def code_under(heading):
    return re.search(rf"## {heading}\n.*?```python\n(.*?)```", PAGE, re.DOTALL)[1]


@pytest.mark.parametrize(
    "framework",
    [pytest.param(name, marks=getattr(pytest.mark, model[0])) for name, model in MODELS.items()],
)
def test_the_markers_give_steps_in_a_trace_that_the_job_wrote(framework, query, table, tmp_path):
    venv, imports, load, train = MODELS[framework]
    start, stop = re.search(rf"\| {framework} \| `(.*)` \| `(.*)` \|", PAGE).groups()
    loop = code_under(framework).replace("9012", str(*free_ports(1)))
    model = f"steps, load_batch, train_step = 6, lambda: {load}, lambda batch: {train}"
    run_python(venv, "-c", "\n".join([imports, model, start, loop, stop]), cwd=tmp_path)

    logs = tmp_path / "logs"
    assert [row["step"] for row in table(logs, "steps")] == list(range(6))
    assert query(logs, "SELECT count(*) n FROM events WHERE name = 'load_batch'") == [{"n": 6}]
