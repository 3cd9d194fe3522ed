import shutil

import pytest

from tools.check_includes import violations
from tools.paths import ROOT


@pytest.fixture
def check(tmp_path):
    def on(sources):
        shutil.copytree(ROOT / "docs", tmp_path / "docs")
        for name, text in sources.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text)
        return violations(tmp_path)

    return on


def test_an_include_against_the_flow_of_data_is_found(check):
    sources = {
        "src/model/a.cc": '#include "base/text.h"\n#include "store/store.h"\n#include <fmt/core.h>',
        "src/analysis/host/steps/d.cc": '#include "import/xla/hlo/module.h"\n#include "model/op.h"',
        "src/cli/b.cc": '#include "server/http/http.h"',
        "include/fleetprof/c.h": '#include "base/status.h"',
    }
    assert check(sources) == [
        "include/fleetprof/c.h: fleetprof may not include base",
        "src/analysis/host/steps/d.cc: analysis/host may not include import/xla/hlo",
        "src/model/a.cc: model may not include store",
    ]


def test_folders_of_one_layer_may_not_include_each_other(check):
    (found,) = check(
        {"src/cli/a/a.cc": '#include "cli/b/b.h"', "src/cli/b/b.cc": '#include "cli/a/a.h"'}
    )
    assert found.endswith("include each other: cli/a <- cli/b <- cli/a")


def test_only_an_importer_reads_arguments_or_knows_xlas_names(check):
    reads, knows = "trace.VisitEvents(0, 0, names, visit);", 'name == "PjitFunction(f)"'
    sources = {"src/import/xla/a.cc": reads + knows, "src/query/b.cc": reads, "src/cli/c.cc": knows}
    assert [line.partition(":")[0] for line in check(sources)] == ["src/cli/c.cc", "src/query/b.cc"]
