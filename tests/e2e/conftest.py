import os
import subprocess

import pytest

from tools.paths import FLEETPROF, ROOT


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
