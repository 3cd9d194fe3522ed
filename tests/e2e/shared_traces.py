"""The real JSON traces in ../shared/traces, which stay there."""

import pytest

from tools.paths import ROOT

TRACES_FOLDER = ROOT.parent / "shared" / "traces"
TRACE_SETS = sorted(path.name for path in TRACES_FOLDER.glob("*") if path.is_dir())


def trace_set(name):
    """Returns its log directory."""
    if not TRACES_FOLDER.is_dir():
        pytest.skip("../shared/traces, the real JSON traces, is absent")
    return TRACES_FOLDER / name
