"""Tables in Python. pyarrow and Polars have readers of their own, and so check the Arrow files."""

import gc
import io
import json
import os
import subprocess
from pathlib import Path

import duckdb
import pandas
import polars
import pyarrow
import pyarrow.parquet
import pytest
from built_traces import tiny_profile, write_steps
from hostile_names import write_hostile_session
from shared_traces import trace_set

import fleetprof as package
from tools.paths import FLEETPROF

pytestmark = pytest.mark.filterwarnings("ignore::fleetprof.ProfileWarning")


@pytest.fixture
def steps(tmp_path):
    write_steps(tmp_path / "host.xplane.pb")
    return package.open(tmp_path)


@pytest.fixture(params=["tpu-inference", "amd-jax-conv-8gpu", "ddp-a100-nccl-args", "hostile"])
def session(request, sample, tmp_path):
    if request.param == "hostile":
        return package.open(write_hostile_session(tmp_path))
    is_trace = request.param.startswith("ddp")
    return package.open(trace_set(request.param) if is_trace else sample(request.param))


def rows_of_frame(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def assert_all_readers_agree(table):
    arrow = table.to_arrow()
    arrow.validate(full=True)
    frame, other = table.to_pandas(), table.to_polars()
    assert len(table) == len(arrow) == len(frame) == len(other)
    assert table.columns == arrow.column_names == list(frame) == other.columns
    for first in {0, max(len(table) - 100, 0)}:
        rows = table[first : first + 100]
        assert rows == arrow.slice(first, 100).to_pylist()
        assert rows == other.slice(first, 100).to_dicts()
        assert rows == rows_of_frame(frame.iloc[first : first + 100])


def approximately(rows):
    """JSON has 13 digits."""
    return [
        {k: pytest.approx(v, rel=1e-12) if type(v) in (int, float) else v for k, v in row.items()}
        for row in rows
    ]


def test_every_table_has_the_rows_of_its_json_and_the_types_that_it_has_when_empty(session):
    for name in session.tables()["name"]:
        table = session.table(name)
        assert_all_readers_agree(table)
        command = [FLEETPROF, "report", session.path, "--table", name, "--json", "--limit=200"]
        printed = subprocess.run(command, capture_output=True).stdout
        assert table[:200] == approximately(json.loads(printed)), name
        empty = session.query(f"SELECT * FROM {name} WHERE 0")
        assert empty.to_arrow().schema == table.to_arrow().schema, name
        assert empty.to_pandas().dtypes.equals(table.to_pandas().dtypes), name


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT * FROM {}",
        "select name, self_us AS own, step, name from {} where duration_us > 2 and id % 3 != 1;",
        "SELECT id, op, executions FROM {} WHERE name IN (SELECT name FROM events WHERE id < 9)",
        "SELECT duration_us AS d, track FROM {} WHERE d > 2",
        "SELECT * FROM {} LIMIT 7 OFFSET 20",
        "SELECT * FROM {} WHERE host = 'none'",
    ],
)
def test_events_read_as_whole_columns_are_those_that_sqlite_gives(session, sql):
    direct = session.query(sql.format("events"))
    assert_all_readers_agree(direct)
    stepped = session.query(sql.format("(SELECT * FROM events)"))
    assert direct.to_arrow().equals(stepped.to_arrow())


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT DISTINCT name FROM events",
        "SELECT name FROM events WHERE 1 GROUP BY 1",
        "SELECT start_ms, name FROM events WHERE step > 1 ORDER BY 1 DESC",
        "SELECT name FROM events WHERE id < 2 UNION SELECT name FROM events",
        "SELECT a.name FROM events a, events b WHERE a.id < b.id",
        "SELECT name FROM events, json_each('[1, 2]')",
        "SELECT name FROM events -- WHERE id = 1",
        "SELECT name FROM events WHERE id = 1 -- a comment",
        "-- a comment\nSELECT step ISNULL, name FROM events",
        "WITH events AS (SELECT 'x' AS name) SELECT name FROM events",
    ],
)
def test_a_query_that_only_looks_plain_keeps_its_meaning(steps, query, sql):
    assert list(steps.query(sql)) == query(steps.path, f" {sql}")


def test_types_in_each_library(steps):
    sql = "SELECT name, step, self_us, name || '!' AS said FROM events"
    for table in (steps.query(sql), steps.query(sql + " WHERE id = 0")):
        assert list(map(str, table.to_pandas().dtypes)) == ["category", "Int64", "float64", "str"]
        types = [polars.Categorical, polars.Int64, polars.Float64, polars.String]
        assert table.to_polars().dtypes == types
    assert steps.table("steps").to_arrow().schema.field("cut").type == pyarrow.bool_()
    assert str(steps.table("steps").to_pandas().dtypes["cut"]) == "boolean"
    assert steps.query("SELECT cut FROM steps")[0] == {"cut": False}


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ("(1), (NULL), (-9223372036854775808)", "int64", [1, None, -(2**63)]),
        ("(1), (2.5)", "double", [1.0, 2.5]),
        ("(1.0), (2.0)", "double", [1.0, 2.0]),
        ("(1e999), (0.1)", "double", [float("inf"), 0.1]),
        ("(1), ('a'), (2.5), (x'00ff'), ('')", "string", ["1", "a", "2.5", "x'00ff'", ""]),
        ("(CAST(x'ff' AS TEXT)), (char(0, 233))", "string", ["\\xff", "\0é"]),
        ("(NULL), (NULL)", "null", [None, None]),
    ],
)
def test_an_expression_has_the_first_type_that_holds_its_values(steps, values, kind, expected):
    table = steps.query(f"WITH t(v) AS (VALUES {values}) SELECT v FROM t")
    assert (str(table.to_arrow()["v"].type), table["v"]) == (kind, expected)
    assert_all_readers_agree(table)


def test_a_type_that_is_not_known_does_not_become_another(steps):
    table = steps.query("SELECT sum(self_us) AS all_us, max(name) AS last FROM events WHERE 0")
    assert list(map(str, table.to_arrow().schema.types)) == ["double", "null"]


def test_it_is_a_sequence_of_rows(steps):
    table = steps.query("SELECT step FROM steps")
    rows = [{"step": step} for step in range(5)]
    assert (list(table), table[-1], table[::-2], table[9:]) == (rows, rows[-1], rows[::-2], [])
    assert pandas.DataFrame(table).to_dict("records") == rows
    with pytest.raises(IndexError):
        table[5]
    with pytest.raises(KeyError, match="There are step"):
        table["steps"]
    empty = steps.table("requests")
    assert not empty
    assert "requests has no rows" in empty.notes[0]


def test_arrow_leads_to_parquet_and_duckdb(steps, tmp_path):
    events = steps.table("events")
    pyarrow.parquet.write_table(events.to_arrow(), file := tmp_path / "events.parquet")
    totals = "SELECT name, sum(self_us) FROM {} GROUP BY name ORDER BY name"
    expected = [("dot.1", 30_000), ("train", 50_000)]
    assert duckdb.sql(totals.format(f"'{file}'")).fetchall() == expected
    assert duckdb.sql(totals.format("events")).fetchall() == expected


@pytest.mark.parametrize("count", [10, 300_001])
def test_frames_are_the_users_own_and_outlast_their_table(tmp_path, count):
    (tmp_path / "host.xplane.pb").write_bytes(tiny_profile(count))
    descriptors = len(list(Path("/proc/self/fd").iterdir()))
    table = package.open(tmp_path).table("events")
    assert_all_readers_agree(table)
    first, second = table.to_pandas(), table.to_pandas()
    first.loc[0, ["id", "duration_us"]] = -1
    assert table[0]["id"] == second["id"][0] == 0
    del table
    gc.collect()
    assert second["id"].sum() == count * (count - 1) // 2
    del first, second
    gc.collect()
    assert len(list(Path("/proc/self/fd").iterdir())) <= descriptors


def test_the_command_line_prints_the_same_file_but_not_to_a_terminal(fleetprof, steps):
    command = [FLEETPROF, "report", steps.path, "--table", "steps", "--arrow"]
    frame = pandas.read_feather(io.BytesIO(subprocess.check_output(command)))
    assert frame["step"].tolist() == list(range(5))
    for terminal in (ends := os.openpty())[1:]:
        done = subprocess.run(command, stdout=terminal, stderr=subprocess.PIPE, text=True)
        assert (done.returncode, "> FILE.arrow" in done.stderr) == (2, True)
    for end in ends:
        os.close(end)
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(command, stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, "No space left" in done.stderr) == (1, True)
    assert "needs --table" in fleetprof("report", steps.path, "--arrow", status=2).stderr
    fleetprof("query", steps.path, "SELECT 1", "--arrow", "--csv", status=2)
