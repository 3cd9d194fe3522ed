"""Runs JupyterLab or TensorBoard beside the installed wheel."""

import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from waiting import wait_until_listening

from tools.jobs import WORKER_ENVIRONMENT, free_ports
from tools.paths import venv_python


@contextmanager
def running(site, module, *flags):
    """Yields its process, its port, and a function that gives what it has printed."""
    (port,) = free_ports(1)
    command = [venv_python("notebook"), "-m", module, f"--port={port}", *flags]
    environment = os.environ | WORKER_ENVIRONMENT | {"PYTHONPATH": str(site)}
    with (
        tempfile.NamedTemporaryFile() as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log, cwd="/") as process,
    ):
        try:
            assert wait_until_listening(process, port), Path(log.name).read_text()
            yield process, port, Path(log.name).read_text
        finally:
            process.terminate()


def assert_names_stay_text(page):
    """None of hostile_names.py has become an element, in the page or in its frames."""
    for frame in page.frames:
        assert frame.locator("img[src=x], a[href=y], mjx-container, .MathJax").count() == 0
