import shutil

from tools.check_includes import violations
from tools.paths import ROOT


def test_an_include_against_the_flow_of_data_is_found(tmp_path):
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    sources = {
        "src/trace/a.cc": '#include "base/text.h"\n#include "store/store.h"\n#include <fmt/core.h>',
        "src/cli/b.cc": '#include "server/http/http.h"',
        "include/fleetprof/c.h": '#include "base/status.h"',
    }
    for name, text in sources.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    assert violations(tmp_path) == [
        "include/fleetprof/c.h: fleetprof may not include base",
        "src/trace/a.cc: trace may not include store",
    ]
