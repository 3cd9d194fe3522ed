"""The step chart and heat map that the overview draws, against planted truth and the tables."""

import pytest
from api_client import get
from built_jobs import tpu_training
from built_traces import write_fleet, write_steps, write_trace


@pytest.fixture
def ask(serve):
    def asker(folder):
        url = serve(folder)
        session = get(url, "sessions")[0]["name"]
        return lambda route, **query: get(url, f"overview/{route}", session=session, **query)

    return asker


def test_bars_and_cells_are_those_of_the_table_of_steps(ask, table, tmp_path):
    tpu_training(tmp_path, hosts=3, late_input_ms=lambda host, step: 2 * (host == 1))
    rows, overview = table(tmp_path, "steps"), ask(tmp_path)
    series = overview("steps")
    assert [bar["step"] for bar in series["bars"]] == sorted({row["step"] for row in rows})
    for bar in series["bars"]:
        own = [row for row in rows if row["step"] == bar["step"]]
        assert sum(bar["breakdown"].values()) == pytest.approx(bar["period_ms"], abs=1e-4)
        for part, ms in bar["breakdown"].items():
            assert ms == pytest.approx(sum(row[part] for row in own) / 3, abs=1e-5)

    for measure, column in {"step": "period_ms", "waiting": "wait_ms", "input": "input_ms"}.items():
        cells = [ms for row in overview("heat", measure=measure)["rows"] for ms in row["values_ms"]]
        assert cells == pytest.approx([row[column] for row in rows], abs=1e-5)
    assert "compile" not in series["measures"]

    first, *others = overview("heat", order="lateness")["rows"]
    assert (first["host"], first["mean_ms"]) == (1, pytest.approx(2, abs=0.2))
    assert max(row["mean_ms"] for row in others) == 0
    moment = overview("moment", host=rows[-2]["host"], step=rows[-2]["step"])
    assert moment["start_ms"] == pytest.approx(rows[-2]["start_ms"])


def test_one_late_step_of_one_host_survives_any_reduction(ask, tmp_path):
    late = {(17, 123): 40, **{(5, step): 1.5 for step in range(200)}}
    overview = ask(write_fleet(tmp_path, 30, 200, lambda *place: late.get(place, 0)))
    [whole] = overview("heat", rows=1, columns=1)["rows"]
    assert (whole["hosts"], whole["steps"], whole["host"]) == ([17], [123], 5)
    assert [bar["step"] for bar in overview("steps", bars=1)["bars"]] == [123]

    # The scale is that of the host that is always late, which the one spike would wash out.
    heat = overview("heat", rows=10, columns=40)
    assert [len(row["values_ms"]) for row in heat["rows"]] == [40] * 10
    assert heat["high_ms"] == pytest.approx(1.5, abs=0.15)

    zoomed = overview("heat", steps="120-125", places="16-18")
    assert zoomed["rows"][1]["values_ms"][3] == pytest.approx(40, abs=0.2)
    assert overview("heat", places="30-")["rows"] == overview("steps", steps="999-")["bars"] == []


def test_steps_with_no_numbers_are_lined_up_by_time(ask, tmp_path):
    starts = [0, 10, 20, 30, 55, 65, 75, 85]
    for name, own in (("early", starts), ("late", starts[2:])):
        steps = [("train", start, 9, {"_r": 1, "step_num": 0}) for start in own]
        write_trace(tmp_path / f"{name}.xplane.pb", {"python": steps})
    early, late = (row["values_ms"] for row in ask(tmp_path)("heat", measure="step")["rows"])
    assert (early[3], late[:4]) == (25, [None, None, 10, 25])


def test_what_was_not_measured_is_not_offered_and_bad_requests_are_refused(ask, tmp_path):
    write_steps(tmp_path / "alone.xplane.pb")
    overview = ask(tmp_path)
    assert overview("steps")["measures"] == ["step", "compute", "idle"]
    assert overview("heat")["rows"][0]["values_ms"] == [None] * 5
    for query in ({"rows": 0}, {"columns": 10**6}, {"measure": "luck"}, {"steps": "x"}):
        overview("heat", status=400, **query)
    overview("moment", status=404, host="alone", step=77)
    overview("moment", status=404, host="other", step=1)
