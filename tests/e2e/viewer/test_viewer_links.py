"""Each kind of link to the timeline selects an event of its own row."""

from urllib.parse import parse_qs, urlencode

import pytest
from api_client import Timeline, get
from built_traces import write_trace
from playwright.sync_api import expect
from shared_traces import trace_set
from tables_page import TablesPage
from viewer_page import milliseconds

XSPACES = ["tpu-inference", "amd-jax-conv-8gpu"]
PYTORCH = ["dlrm-8rank-v100", "h100-bert-hostbound"]
EVENTS = "Events in the timeline"
HREFS = "(links) => links.map((link) => link.getAttribute('href'))"


@pytest.fixture
def timeline_of(serve, sample):
    return lambda name: Timeline(serve(sample(name) if name in XSPACES else trace_set(name)))


def open_view(open_viewer, timeline, view):
    return open_viewer(f"{timeline.url}#/{view}?{urlencode({'session': timeline.session})}")


def follow(timeline, href):
    """What the page asks on opening the link: the number of matches, and the event to select."""
    linked = {name: value for name, [value] in parse_qs(href.partition("?")[2]).items()}
    search, start = linked["search"], linked.get("time", "0").split("..")[0]
    event = timeline.get("match", search=search, **{"from": start})["event"]
    return timeline.get("search", search=search)["count"], event


def rows_of(timeline, name, **selection):
    return get(timeline.url, "table", session=timeline.session, name=name, **selection)["rows"]


@pytest.mark.parametrize("name", XSPACES + PYTORCH)
def test_each_of_the_longest_ops_selects_itself(open_viewer, timeline_of, name):
    timeline = timeline_of(name)
    viewer = open_view(open_viewer, timeline, "sql")
    viewer.page.set_viewport_size({"width": 1280, "height": 2800})
    with viewer.page.expect_response("**/api/query?*") as reply:
        viewer.page.get_by_role("button", name="The longest ops").click()
    rows = reply.value.json()["rows"]
    links = viewer.rows("Result").get_by_role("link")
    expect(links).to_have_count(len(rows))
    for row, href in zip(rows, links.evaluate_all(HREFS), strict=True):
        _, event = follow(timeline, href)
        assert timeline.layout["hosts"][event["host"]]["name"] == row["host"]
        assert row["device"] in event["key"]
        assert event["start_ns"] == pytest.approx(row["start_ms"] * 1e6, rel=1e-12)
        assert event["duration_ns"] == pytest.approx(row["duration_us"] * 1e3, rel=1e-12)

    links.last.click()
    expect(viewer.detail("Plane")).to_contain_text(rows[-1]["device"])
    start_ms = milliseconds(viewer.detail("Start").inner_text())
    assert start_ms == pytest.approx(rows[-1]["start_ms"], abs=1e-6)


@pytest.mark.parametrize("name", XSPACES + PYTORCH)
@pytest.mark.extended
def test_a_tables_row_marks_the_events_that_it_counts(open_viewer, timeline_of, name):
    timeline = timeline_of(name)
    last_host = timeline.layout["hosts"][-1]["name"]
    steps = rows_of(timeline, "steps", hosts=last_host)
    selection = {"hosts": last_host, "steps": steps[len(steps) // 2]["step"]}
    tables = TablesPage(open_viewer, timeline.url, "hlo_ops", **selection)
    for table in ("collectives", "hlo_ops"):
        rows = rows_of(timeline, table, limit=8, **selection)
        assert rows or table == "collectives"
        tables.open(table)
        for index, row in enumerate(rows):
            tables.grid.press("ArrowDown" if index else "Enter")
            expect(tables.rows.nth(index)).to_have_attribute("aria-current", "true")
            link = tables.details.get_by_role("link", name=EVENTS)
            count, event = follow(timeline, link.get_attribute("href"))
            assert count == (row.get("kernels") or row["count"]), row
            assert timeline.about(event)["step"]["number"] == selection["steps"]

    link.click()
    expect(tables.page.get_by_role("status", name="Matches")).to_contain_text(f"1 of {count} match")
    expect(tables.viewer.detail("Step")).to_have_text(str(selection["steps"]))
    expect(tables.viewer.detail("Host")).to_have_text(last_host)


@pytest.mark.parametrize("name", ["tpu-inference", "cpu-gloo-1of300"])
def test_a_findings_example_selects_its_cause(open_viewer, timeline_of, name):
    timeline = timeline_of(name)
    findings = get(timeline.url, "report", session=timeline.session)["findings"]
    finding = next(each for each in findings if each["kind"] in ("copies", "collectives"))
    viewer = open_view(open_viewer, timeline, "overview")
    row = viewer.rows("What to fix").nth(findings.index(finding))
    row.get_by_role("link", name="Example").click()
    expect(viewer.detail("Host")).to_have_text(finding["host"])
    named = viewer.details.get_by_role("heading", level=2).inner_text()
    assert finding["cause"].startswith(named.replace("_", "-"))
    start_ns = 1e6 * milliseconds(viewer.detail("Start").inner_text())
    assert finding["example"]["start_ns"] <= start_ns <= finding["example"]["end_ns"]


def test_namesakes_in_other_programs_are_left_out_both_ways(open_viewer, serve, tmp_path):
    def op(program, start, length):
        return ("dot.1", start, length, {"hlo_op": "dot.1", "hlo_module": program})

    ops = [op("jit_eval", 0, 1), op("jit_train", 2, 5), op("jit_train", 8, 5)]
    write_trace(tmp_path / "s" / "host.xplane.pb", {"tf_XLAEigen/1": ops})
    viewer = open_viewer(serve(tmp_path)).open_newest()
    page = viewer.page
    matches = page.get_by_role("status", name="Matches")
    viewer.rows("Top ops").first.get_by_role("link").click()
    expect(matches).to_have_text("1 of 2 matches")
    expect(viewer.detail("Program")).to_have_text("jit_train")
    viewer.details.get_by_role("link", name="Op", exact=True).click()
    expect(page.locator(".row-count")).to_have_text("1 of 2 rows")

    page.get_by_role("navigation", name="Views").get_by_role("link", name="SQL").click()
    page.get_by_role("textbox", name="SQL").fill(
        "SELECT program, op FROM events GROUP BY 1, 2 ORDER BY program DESC"
    )
    page.get_by_role("button", name="Run", exact=True).click()
    viewer.rows("Result").first.get_by_role("link").click()
    expect(matches).to_have_text("1 of 2 matches")

    viewer.tolerate("400")
    page.get_by_role("searchbox", name="Search events").fill('"dot.1" steps=9-2')
    expect(page.get_by_role("alert")).to_contain_text("is not a range of steps")


def test_compare_leads_to_each_sides_own_op(open_viewer, serve, tmp_path):
    for session, program, count in (("old", "jit_train", 4), ("new", "jit_train_v2", 5)):
        steps = [("train", 10 * n, 10, {"step_num": n, "_r": 1}) for n in range(count)]
        ops = [
            ("dot.1", 10 * n + start, length, {"hlo_op": "dot.1", "hlo_module": module})
            for n in range(count)
            for module, start, length in (("jit_eval", 1, 1), (program, 3, count))
        ]
        write_trace(tmp_path / session / "host.xplane.pb", {"python": steps, "tf_XLAEigen/1": ops})
    viewer = open_viewer(serve(tmp_path) + "#/compare?session=new&baseline=old")
    for side, program, count in ((0, "jit_train", 4), (1, "jit_train_v2", 5)):
        viewer.rows("ops").first.get_by_role("link").nth(side).click()
        expect(viewer.page.get_by_role("status", name="Matches")).to_have_text(
            f"1 of {count} matches"
        )
        expect(viewer.detail("Program")).to_have_text(program)
        viewer.page.go_back()
