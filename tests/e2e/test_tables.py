"""`report --table`, its routes and its docs, and its figures beside XProf's."""

import csv
import io
import json
from collections import Counter

import pytest
from api_client import get
from capturing import xprof

from tools.paths import ROOT


def rows_of(xprof_table):
    names = [column["id"] for column in xprof_table["cols"]]
    cells = ([cell["v"] for cell in row["c"]] for row in xprof_table["rows"])
    return [dict(zip(names, values, strict=True)) for values in cells]


def table(fleetprof, path, name, *flags):
    return json.loads(fleetprof("report", path, "--table", name, "--json", *flags).stdout)


def sums(rows, keys, value):
    totals = Counter()
    for row in rows:
        totals[tuple(row[key] for key in keys)] += row[value]
    assert totals, "there is nothing to compare"
    return dict(totals)


@pytest.mark.parametrize(
    "name", ["nvidia-tf-bert", "amd-jax-conv-8gpu", "amd-jax-conv-legacy", "amd-jax-gemm"]
)
def test_kernels_agree_with_xprof(fleetprof, shared_profiles, tmp_path, name):
    (profile,) = (shared_profiles / name).rglob("*.xplane.pb")
    ours = table(fleetprof, profile, "kernels")
    theirs = rows_of(xprof(profile, "kernel_stats", tmp_path))
    our_key, their_key = ("name", "grid", "block"), ("kernel_name", "grid_dim", "block_dim")
    assert sums(ours, our_key, "count") == sums(theirs, their_key, "occurrences")
    their_times = sums(theirs, their_key, "total_duration_us")
    assert sums(ours, our_key, "total_us") == pytest.approx(their_times, rel=0.001)


def test_step_lengths_agree_with_xprof(fleetprof, demo, tmp_path):
    profile = min(demo.log_directory.rglob("*.xplane.pb"))
    ours = [step["marker_ms"] for step in table(fleetprof, profile, "steps")]
    theirs = rows_of(xprof(profile, "input_pipeline_analyzer", tmp_path)[1])
    lengths = [row["stepTimeMs"] for row in theirs]
    assert len(ours) > 5
    assert ours == pytest.approx(lengths, rel=0.001)


def test_each_steps_parts_add_up_to_it(fleetprof, demo):
    steps = table(fleetprof, demo.log_directory, "steps")
    assert len({step["host"] for step in steps}) == 3
    for step in steps:
        parts = ("compute_ms", "collectives_ms", "input_ms", "copies_ms", "idle_ms")
        assert sum(step[part] for part in parts) == pytest.approx(step["period_ms"])


def test_text_csv_json_and_http_hold_the_same_rows(fleetprof, demo):
    number = table(fleetprof, demo.log_directory, "steps")[5]["step"]
    selection = {"hosts": demo.slow_host, "steps": f"{number}-{number + 2}"}
    flags = [f"--{name}={value}" for name, value in selection.items()]
    rows = table(fleetprof, demo.log_directory, "steps", *flags)
    assert [row["step"] - number for row in rows] == [0, 1, 2]

    command = ("report", demo.log_directory, "--table", "steps", *flags)
    assert fleetprof(*command).stdout.count(demo.slow_host) == 3
    lines = csv.DictReader(io.StringIO(fleetprof(*command, "--csv").stdout))
    assert [float(line["input_ms"]) for line in lines] == [row["input_ms"] for row in rows]
    session = get(demo.url, "sessions")[0]["name"]
    assert get(demo.url, "table", session=session, name="steps", **selection)["rows"] == rows


def test_a_table_that_cannot_be_filled_says_why(fleetprof, demo):
    listed = json.loads(fleetprof("report", demo.log_directory, "--table", "--json").stdout)
    reasons = {each["name"]: each["why_empty"] for each in listed}
    assert reasons["steps"] is None
    done = fleetprof("report", demo.log_directory, "--table", "kernels", "--json")
    assert json.loads(done.stdout) == []
    assert reasons["kernels"] in done.stderr
    assert "kernels" in fleetprof("report", demo.log_directory, "--table=x", status=2).stderr


def test_the_docs_explain_every_table_and_column(demo):
    page = (ROOT / "docs" / "tables.md").read_text()
    session = get(demo.url, "sessions")[0]["name"]
    for listed in get(demo.url, "tables", session=session):
        columns = get(demo.url, "table", session=session, name=listed["name"])["columns"]
        section = (
            f"## `{listed['name']}`\n\n{listed['question']}\n\n| Column | Meaning |\n|---|---|\n"
        )
        section += "".join(f"| `{each['name']}` | {each['meaning']} |\n" for each in columns)
        assert section in page, f"docs/tables.md lacks:\n{section}"
