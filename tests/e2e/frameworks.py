"""Runs Python in the environment of a framework."""

import os
import subprocess

from tools.jobs import WORKER_ENVIRONMENT
from tools.paths import venv_python


def run_python(framework, *arguments, variables=None, text=True, **options):
    """Returns its standard output."""
    done = subprocess.run(
        [venv_python(framework), *arguments],
        env=os.environ | WORKER_ENVIRONMENT | (variables or {}),
        capture_output=True,
        text=text,
        timeout=600,
        **options,
    )
    assert done.returncode == 0, done.stderr[-5000:]
    return done.stdout
