"""The manual's Python, from a wheel and from a git URL, beside JAX and outside the checkout."""

import os
import re
import subprocess
import sys

import pytest

from tools.jobs import WORKER_ENVIRONMENT, running_job
from tools.paths import ROOT, venv_python

pytestmark = pytest.mark.jax

PYTHONS = [
    pytest.param("python-oldest", "3.10", marks=pytest.mark.python_oldest),
    pytest.param("python-newest", "3.13", marks=pytest.mark.python_newest),
]


def examples_in(page):
    return "\n".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))


@pytest.fixture(autouse=True)
def program_in_path():
    """The installed package must find the program that it carries."""


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run(
        [sys.executable, "-m", "tools.package", "--output", folder], cwd=ROOT, check=True
    )
    return next(folder.glob("*.whl"))


@pytest.fixture(scope="module")
def builders_environment():
    """Taken before a test's is sealed, for npm's and ccache's caches."""
    return os.environ | {"npm_config_offline": "true"}


@pytest.mark.parametrize("source", ["wheel", "git"])
@pytest.mark.parametrize(("venv", "version"), PYTHONS)
def test_the_examples_run_and_type_check(
    venv, version, source, request, builders_environment, tmp_path
):
    if source == "git" and not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    python = tmp_path / "env/bin/python"

    def run(*arguments, env=os.environ | WORKER_ENVIRONMENT | {"PYTHONPATH": ""}, status=0):
        done = subprocess.run(arguments, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
        return done.stdout

    run(venv_python(venv), "-m", "venv", "--system-site-packages", "--without-pip", "env")
    assert run(python, "-V").startswith(f"Python {version}.")
    package = request.getfixturevalue("wheel") if source == "wheel" else f"git+file://{ROOT}"
    run(python, "-m", "pip", "install", "--no-index", package, env=builders_environment)
    assert run(tmp_path / "env/bin/fleetprof", "--version").startswith("fleetprof ")

    with running_job("jax_train", [0.01]) as (worker,):
        script = examples_in("docs/python.md").replace("localhost:9012", worker.address)
        (tmp_path / "manual.py").write_text(script)
        finding, period_ms, gain_ms, *tops, _change = run(python, "manual.py").splitlines()
    assert finding.endswith(".")
    assert 0 < float(gain_ms) < 10 * float(period_ms)
    assert len(tops) == 3
    (tmp_path / "readme.py").write_text(examples_in("README.md") + "print(len(steps))")
    assert int(run(python, "readme.py")) > 5

    mypy = [python, "-m", "mypy", "--strict"]
    # The examples' own use of JAX is not at issue.
    run(*mypy, "--allow-untyped-calls", "manual.py", "readme.py")
    misuse = "import fleetprof; fleetprof.open('logs').table('steps')[0].step"
    assert '"dict[str, Any]" has no attribute "step"' in run(*mypy, "-c", misuse, status=1)
