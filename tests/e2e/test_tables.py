"""`report --table`, its routes and its docs."""

import csv
import io
import json
import os

import pytest
from api_client import get
from built_traces import write_steps
from samples import ALL

from tools.paths import ROOT

WITHOUT_STEPS = ["cpu-reactant"]


@pytest.mark.parametrize("name", ALL)
def test_each_steps_parts_add_up_to_it(table, sample, name):
    parts = ("compute", "collectives", "input", "device_to_device", "copies", "compile", "idle")
    rows = table(sample(name), "steps") + table(sample(name), "device_steps")
    assert rows or name in WITHOUT_STEPS
    for row in rows:
        if row["period_ms"] is None:
            assert row["step"] == max(each["step"] for each in rows if each["host"] == row["host"])
        else:
            assert sum(row[f"{part}_ms"] for part in parts) == pytest.approx(row["period_ms"])
        assert min(row[f"{part}_ms"] for part in parts) >= 0


@pytest.mark.parametrize(
    "name", ["tpu-inference", "amd-jax-conv-8gpu", "built-nccl", "built-tpu-training", "fresh-jax"]
)
def test_no_result_depends_on_file_order_or_thread_count(fleetprof, sample, name):
    def answers(files, threads):
        def ask(*flags):
            environment = os.environ | {"FLEETPROF_THREADS": threads}
            return json.loads(fleetprof("report", *files, "--json", *flags, env=environment).stdout)

        filled = [each["name"] for each in ask("--table") if each["rows"]]
        return {"summary": ask(), **{each: ask("--table", each) for each in filled}}

    files = sorted(sample(name).iterdir())
    assert answers(files, "1") == answers(files[::-1], "5")


def test_text_csv_json_and_http_hold_the_same_rows(fleetprof, table, demo):
    number = table(demo.log_directory, "steps")[5]["step"]
    selection = {"hosts": demo.slow_host, "steps": f"{number}-{number + 2}"}
    flags = [f"--{name}={value}" for name, value in selection.items()]
    rows = table(demo.log_directory, "steps", *flags)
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


def test_the_docs_explain_every_table_and_column(serve, tmp_path):
    write_steps(tmp_path / "s" / "host.xplane.pb")
    url = serve(tmp_path)
    pages = "".join(page.read_text() for page in (ROOT / "docs" / "tables").iterdir())
    for listed in get(url, "tables", session="s"):
        assert f"## `{listed['name']}`\n\n{listed['question']}" in pages
        columns = get(url, "table", session="s", name=listed["name"])["columns"]
        section = "| Column | Meaning |\n|---|---|\n"
        section += "".join(f"| `{each['name']}` | {each['meaning']} |\n" for each in columns)
        assert section in pages, f"docs/tables lacks, for {listed['name']}:\n{section}"
