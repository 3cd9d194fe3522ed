"""An op's time and count are the same wherever they are shown."""

import json
from collections import defaultdict

import pytest
from api_client import Timeline
from cases import CASES_FOLDER, unpack_case
from samples import BUILT, SHARED
from shared_traces import trace_set

WITHOUT_OPS = ["cpu-reactant", "tpu-trace-missing"]
CASES = sorted(path.name.removesuffix(".tar.xz") for path in CASES_FOLDER.glob("*.tar.xz"))
TRACES = ["ddp-a100-nccl-args", "mi300-ddp-1of8", "resnet50-2021", "h100-qwen", "vllm-tpu"]


@pytest.fixture(
    params=[name for name in [*SHARED, *BUILT, *CASES, *TRACES] if name not in WITHOUT_OPS]
)
def host(request, sample, tmp_path):
    """One host's file. Every view sums hosts in the same way."""
    name = request.param
    if name in TRACES:
        return trace_set(name)
    folder = unpack_case(name, tmp_path) if name in CASES else sample(name)
    return min(folder.rglob("*.json*" if name.startswith("torch-") else "*.xplane.pb"))


def summed(rows, name, count, self_us):
    sums = defaultdict(lambda: [0, 0])
    for row in rows:
        sums[name(row)][0] += count(row)
        sums[name(row)][1] += self_us(row)
    return sums


def same(sums):
    """To the picosecond, but for the rounding of sums."""
    return {name: pytest.approx(pair, rel=1e-9, abs=1e-4) for name, pair in sums.items()}


class Views:
    def __init__(self, path, table, query):
        self.path, self.table, self.query = path, table, query

    def in_tables(self, *flags):
        """By the name that SQL and the report give an op."""
        compiled = [r for r in self.table(self.path, "hlo_ops", *flags) if not r["sparse_core"]]
        own = [r for r in self.table(self.path, "framework_ops", *flags) if r["place"] == "host"]
        rows = compiled + [r | {"op": f"{r['name']}:{r['type']}"} for r in own if r["count"]]
        return summed(rows, lambda r: r["op"], lambda r: r["count"], lambda r: r["self_us"])

    def in_sql(self, condition="1"):
        sql = f"""SELECT op, sum(executions) AS n, sum(self_us) AS us FROM events
                  WHERE op IS NOT NULL AND {condition} GROUP BY op"""
        return {row["op"]: [row["n"], row["us"]] for row in self.query(self.path, sql)}

    def assert_tables_equal_sql(self, condition="1", *flags):
        tables, sql = self.in_tables(*flags), self.in_sql(condition)
        # The tables also hold the host's ops that only feed or launch the job's.
        assert sql == same({op: tables[op] for op in sql}) != {}
        assert all(":" in op for op in tables.keys() - sql.keys())
        return sql


def check_report(views, report):
    whole = views.assert_tables_equal_sql()
    assert report["top_ops"]
    for op in report["top_ops"]:
        name, program = (text.replace("'", "''") for text in (op["name"], op["program"] or ""))
        own = views.in_sql(f"op = '{name}' AND ifnull(program, '') = '{program}'")
        assert {op["name"]: [op["count"], 1000 * op["total_self_ms"]]} == same(own)
    return whole


def check_diff(views, fleetprof, steps):
    diff = json.loads(fleetprof("diff", views.path, views.path, "--json").stdout)
    chosen = ("--steps", f"{steps[0]['step']}-{steps[-1]['step']}")
    tables = views.in_tables(*chosen)
    if any(row["type"] and "::" in row["type"] for row in views.table(views.path, "framework_ops")):
        # PyTorch's kernels are compared by their op.
        ops = [
            row
            for row in views.table(views.path, "framework_ops", *chosen)
            if row["place"] == "device" and row["count"]
        ]
        tables = summed(
            ops, lambda r: r["type"] or r["name"], lambda r: r["count"], lambda r: r["self_us"]
        )
    each = len(steps) * diff["a"]["devices"]
    shown = summed(
        diff["ops"], lambda r: r["a_op"], lambda r: r["a_count"] * each, lambda r: r["a_ms"] * each
    )
    assert shown
    for op, (count, ms) in shown.items():
        # An op of one name in several programs may be shown for only some of them.
        if count == pytest.approx(tables[op][0]):
            assert 1000 * ms == pytest.approx(tables[op][1], rel=1e-6, abs=1e-3), op
        else:
            assert len(views.query(views.path, programs_of(op))) > 1, op


def programs_of(op):
    return f"SELECT DISTINCT program_id FROM events WHERE op = '{op}'"


def check_area(views, timeline, step, in_step):
    start, end = step["start_ms"], step["start_ms"] + step["period_ms"]

    def area_of(rows):
        totals = timeline.totals(rows, start=start * 1e6, end=end * 1e6) if rows else []
        return summed(
            totals, lambda r: r["name"], lambda r: r["count"], lambda r: 1000 * r["self_ms"]
        )

    area = area_of([track for track in timeline.tracks if track.get("runs_ops")])
    if any("GPU" in (track["plane"] or "") for track in timeline.tracks):
        # A stream sums kernels by name, whichever op launched them. A compiled op has its own row.
        for row in views.query(views.path, "SELECT DISTINCT name FROM events WHERE op != name"):
            area.pop(row["name"], None)
        every = timeline.tracks + timeline.derived()["tracks"]
        area |= area_of([t for t in every if t.get("derived") and t.get("holds") == "ops"])
    # The timeline calls a framework's op by its type.
    sql = "SELECT DISTINCT op, name FROM events WHERE op = long_name AND op LIKE '%:' || name"
    types = {row["op"]: row["name"] for row in views.query(views.path, sql)}
    in_step = summed(
        in_step.items(), lambda r: types.get(r[0], r[0]), lambda r: r[1][0], lambda r: r[1][1]
    )
    # An area cuts the events on its edges, and a device may keep steps of its own.
    finish = "max(end_ms, start_ms + self_us / 1000)"
    touches = f"(start_ms < {end} AND {finish} > {start})"
    within = f"(start_ms >= {start} - 1e-7 AND {finish} <= {end} + 1e-7 AND step = {step['step']})"
    cut = views.in_sql(f"({touches} OR step = {step['step']}) AND NOT ifnull({within}, 0)")
    compared = (area.keys() & in_step.keys()) - {types.get(op, op) for op in cut}
    # An area goes by name, and a call of PyTorch's op is no work of the CPU if it waits for a peer.
    sql = (
        "SELECT DISTINCT name FROM events WHERE op IS NULL AND name LIKE '%::%' AND device IS NULL"
    )
    compared -= {row["name"] for row in views.query(views.path, sql)}
    assert {op: area[op] for op in compared} == same({op: in_step[op] for op in compared}) != {}
    return compared


def check_details(views, timeline, op):
    sql = f"SELECT * FROM events WHERE op = '{op}' ORDER BY duration_us DESC, self_us LIMIT 1"
    (row,) = views.query(views.path, sql)
    rows = {track["id"] for track in timeline.tracks if track.get("runs_ops")}
    found = timeline.get("match", search=f'"{op}"', **{"from": row["start_ms"] * 1e6 - 1})["event"]
    # Its launch, and rows that repeat it, have its name too.
    while found["track"] not in rows or found["duration_ns"] != pytest.approx(
        1000 * row["duration_us"]
    ):
        found = timeline.find(f'"{op}"', track=found["track"], at=found["at"])
    assert timeline.about(found)["self_ns"] == pytest.approx(1000 * row["self_us"])


def test_all_views_agree(host, fleetprof, report_of, table, query, serve):
    views, timeline = Views(host, table, query), Timeline(serve(host))
    whole = check_report(views, report_of(host))
    for op in sorted(whole, key=lambda op: -whole[op][1])[:3]:
        check_details(views, timeline, op)

    steps = [row for row in table(host, "steps") if row["period_ms"] and not row["cut"]]
    if not steps:
        return
    check_diff(views, fleetprof, steps)
    step = steps[len(steps) // 2]
    in_step = views.assert_tables_equal_sql(f"step = {step['step']}", "--steps", step["step"])
    check_area(views, timeline, step, in_step)


@pytest.mark.parametrize(
    ("name", "number", "op", "self_ms", "span_ms"),
    [
        ("tpu-inference", 4, "copy-done.2", 776, 1277),
        ("amd-jax-conv-8gpu", 1, "cudnn-conv.1", 2.48, 3.56),
    ],
)
def test_an_ops_width_on_the_timeline_has_a_name_of_its_own(
    sample, table, query, serve, name, number, op, self_ms, span_ms
):
    """A TPU's span may be stretched, and a GPU's holds the gaps between its kernels."""
    views, timeline = Views(sample(name), table, query), Timeline(serve(sample(name)))
    step = table(views.path, "steps")[number]
    assert op in check_area(views, timeline, step, views.in_tables("--steps", number))

    start = step["start_ms"] * 1e6
    rows = [t for t in timeline.tracks + timeline.derived()["tracks"] if t.get("holds") == "ops"]
    totals = timeline.totals(rows, start=start, end=start + step["period_ms"] * 1e6)
    (row,) = (row for row in totals if row["name"] == op)
    assert (row["self_ms"], row["span_ms"]) == pytest.approx((self_ms, span_ms), rel=0.005)
