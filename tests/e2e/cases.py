"""The jobs with known truth in ../shared/cases, which stay there."""

import tarfile

import pytest

from tools.paths import ROOT

CASES_FOLDER = ROOT.parent / "shared" / "cases"


def unpack_case(name, parent):
    """Returns its log directory."""
    archive = CASES_FOLDER / f"{name}.tar.xz"
    if not archive.exists():
        pytest.skip("../shared/cases, the jobs with known truth, is absent")
    with tarfile.open(archive) as opened:
        opened.extractall(parent / name)
    return parent / name
