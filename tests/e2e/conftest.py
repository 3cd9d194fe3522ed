import os
import re
import subprocess
import threading
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest

from tools.paths import FLEETPROF, ROOT, venv_python


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Under CI everything must run, so a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CI") == "true":
        report.outcome = "failed"
        report.longrepr = f"skipped under CI=true: {report.longrepr[2]}"
    return report


@pytest.fixture(scope="session")
def fleetprof():
    """Runs the program, checks its exit status, and returns the finished process."""

    def run(*arguments, status=0, timeout=120, **options):
        done = subprocess.run(
            [FLEETPROF, *map(str, arguments)],
            capture_output=True,
            text=True,
            timeout=timeout,
            **options,
        )
        assert done.returncode == status, done.stdout + done.stderr
        return done

    return run


@pytest.fixture(scope="session")
def shared_profiles():
    folder = ROOT.parent / "shared" / "profiles"
    if not folder.is_dir():
        pytest.skip("../shared/profiles, the real accelerator profiles, is absent")
    return folder


@contextmanager
def running_viewer(command, **options):
    """Yields the URL that the command prints and the output before it; then stops it."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        watchdog = threading.Timer(300, process.kill)
        watchdog.start()
        try:
            output = ""
            while not (line := process.stdout.readline()).startswith("http://"):
                assert line, f"it ended with no URL:\n{output}"
                output += line
            watchdog.cancel()
            yield line.strip(), output
        finally:
            watchdog.cancel()
            process.terminate()
        assert process.wait(30) == 0


@pytest.fixture
def serve():
    """Starts `fleetprof serve PATH` for this test, and returns its URL."""
    with ExitStack() as stack:
        yield lambda path: stack.enter_context(
            running_viewer([FLEETPROF, "serve", path, "--port", "0"])
        )[0]


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """What `make demo` runs, once it is serving."""
    logs = tmp_path_factory.mktemp("demo")
    command = [venv_python("jax"), "-m", "tools.demo", "--log-directory", logs, "--port", "0"]
    with running_viewer(command, cwd=ROOT) as (url, output):
        slow_host = re.search(r"The input of (\S+) is", output)[1]
        yield SimpleNamespace(url=url, log_directory=logs, slow_host=slow_host, output=output)
