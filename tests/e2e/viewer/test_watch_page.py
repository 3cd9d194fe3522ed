"""The view of what `fleetprof watch` saw, over histories that the tests write."""

import json
import re
import shutil
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect
from watch_history import MINUTE_MS, NO_STEP, History, finding, step

STRAGGLER = finding(
    "straggler",
    "worker1 holds the others up by 4.00 ms a step, in load_batch.",
    host="worker1",
    cause="load_batch",
    cost_ms=4.0,
    share=1 / 3,
)
HANG = finding("hang", "No step has ended for 60 s.")

# What is drawn in the middle of each of `count` minutes: the bar's height by part, and the shade.
READ_CHART = """(svg, count) => {
  const grid = svg.querySelector(".axes path").getBBox();
  const paths = [...svg.querySelectorAll(".part, .trouble")];
  return Array.from({ length: count }, (_, minute) => {
    const x = grid.x + (grid.width * (minute + 0.5)) / count;
    const heights = {};
    for (const path of paths) {
      const name = /--(\\w+)/.exec(path.style.fill)?.[1] ?? "trouble";
      for (let y = 0.5; y < svg.clientHeight; y++) {
        if (path.isPointInFill(new DOMPoint(x, y))) heights[name] = (heights[name] ?? 0) + 1;
      }
    }
    return heights;
  });
}"""


@pytest.fixture
def job(tmp_path):
    """Minutes 0-69 are healthy, 70-74 have a straggler, 80-89 no watcher, and 97-99 a hang."""
    history = History(tmp_path, minutes_ago=99)
    history.baseline = history.keep("baseline")
    slow, hung = history.keep("slow", late_ms=4), history.keep("hung")
    history.add(session=history.baseline)
    history.add(69)
    began = history.alert(STRAGGLER, session=slow, **step(collectives_ms=6))
    history.add(4, state="troubled", open=["straggler"], **step(collectives_ms=6))
    recovery = {"kind": "straggler", "window": began, "lasted_ms": 5 * MINUTE_MS, "text": "Over."}
    history.add(recovered=[recovery])
    history.add(4)
    history.pause(10)
    history.add(7)
    history.alert(HANG, session=hung, **NO_STEP)
    missing = {
        "hosts": 1,
        "missing": [{"host": "worker1", "reason": "refused"}],
        "missing_count": 1,
    }
    history.add(2, state="troubled", open=["hang"], **NO_STEP, **missing)
    return SimpleNamespace(history=history, slow=slow)


@pytest.fixture
def open_watch(open_viewer, serve, tmp_path):
    return lambda query="": open_viewer(f"{serve(tmp_path)}#/watch{query}")


def chart_of(viewer):
    return viewer.page.get_by_role("application", name="Step time")


def status_of(viewer):
    return viewer.page.get_by_role("region", name="Status")


def point_at(viewer, minute, count=100):
    grid = chart_of(viewer).locator(".axes path").bounding_box()
    return grid["x"] + grid["width"] * (minute + 0.5) / count, grid["y"] + grid["height"] / 2


def assert_opened(viewer, view, **sessions):
    expect(viewer.page).to_have_title(re.compile(f"^{view} · "))
    linked = {key: name.rpartition("/")[2] for key, [name] in viewer.linked().items()}
    assert linked == sessions


def test_the_empty_page_says_how_to_start_until_a_watch_appears(open_viewer, serve, tmp_path):
    viewer = open_viewer(serve(tmp_path))
    viewer.page.get_by_role("navigation").get_by_role("link", name="Watch").click()
    expect(viewer.headline).to_have_text("No job is watched yet")
    expect(viewer.page.locator("pre")).to_contain_text(f"fleetprof watch -l {tmp_path} -n HOST")

    History(tmp_path, minutes_ago=0).add(**step(compute_ms=5.4))
    expect(viewer.headline).to_have_text("Healthy")
    expect(status_of(viewer)).to_contain_text("8.40 ms 5% over the usual 8.00 ms")


def test_the_chart_has_parts_troubles_and_holes(job, open_watch):
    viewer = open_watch()
    drawn = chart_of(viewer).evaluate(READ_CHART, 100)
    per_ms = sum(drawn[0].values()) / 8
    assert per_ms > 10
    for minute, heights in enumerate(drawn):
        is_slow, is_hung = 70 <= minute < 75, minute >= 97
        assert (heights.pop("trouble", None) is not None) == (is_slow or is_hung), minute
        parts = {"input": 1, "compute": 5, "collective": 6 if is_slow else 2}
        if is_hung or 80 <= minute < 90:
            parts = {}
        assert heights == pytest.approx({k: ms * per_ms for k, ms in parts.items()}, abs=2), minute

    usual = chart_of(viewer).locator(".usual")
    floor = chart_of(viewer).locator(".trouble").evaluate("p => p.getBBox().y + p.getBBox().height")
    assert floor - usual.evaluate("line => line.getBBox().y") == pytest.approx(8 * per_ms, abs=1)
    # The line breaks where the watcher was off.
    assert usual.get_attribute("d").count("M") == 2


def test_a_window_is_read_by_pointer_and_by_keys(job, open_watch):
    viewer = open_watch()
    tip, chart = viewer.page.get_by_role("tooltip"), chart_of(viewer)
    viewer.page.mouse.move(*point_at(viewer, 72))
    expect(tip).to_contain_text("12.0 ms, 50% over the usual 8.00 ms")
    expect(tip).to_contain_text("Collective6.00 ms")
    viewer.page.mouse.move(*point_at(viewer, 85))
    expect(tip).to_have_count(0)

    chart.press("End")
    expect(tip).to_contain_text("No step was measured")
    for key in ("Shift+ArrowLeft", "Shift+ArrowLeft", "ArrowRight"):
        chart.press(key)
    expect(tip).to_contain_text("Alert: straggler on worker1")
    chart.press("Enter")
    assert_opened(viewer, "Compare", session="watch_slow", baseline="watch_baseline")


def test_the_status_and_the_alerts_follow_the_history(job, open_watch):
    viewer = open_watch()
    expect(viewer.headline).to_have_text("In trouble")
    expect(status_of(viewer)).to_contain_text("Missing: worker1 (refused).")
    expect(status_of(viewer).locator("dd")).to_have_text(
        [
            "\N{EN DASH} usually 8.00 ms",
            "1 hang",
            "1 of 2 1 missing",
            "0.2% of the job's time, measured",
        ]
    )
    hang, straggler = (viewer.rows("Alerts").nth(row).locator("th, td") for row in (0, 1))
    cells = ["straggler", "worker1", "load_batch", "4.00 ms 33%", STRAGGLER["text"], "5 min"]
    expect(straggler).to_contain_text(cells)
    expect(hang.nth(6)).to_have_text("open")

    recovery = {"kind": "hang", "window": 88, "lasted_ms": 3 * MINUTE_MS, "text": "Steps go on."}
    chart_of(viewer).press("End")
    job.history.add(recovered=[recovery])
    expect(viewer.headline).to_have_text("Healthy")
    expect(hang.nth(6)).to_have_text("3 min")
    # The keyboard's place is still that window, though it is no longer the last.
    expect(viewer.page.get_by_role("tooltip")).to_contain_text("No step was measured")


def test_an_alert_opens_its_session_beside_the_baseline(job, open_watch, fleetprof):
    diff = json.loads(fleetprof("diff", job.history.baseline, job.slow, "--json").stdout)
    assert diff["time"]["verdict"] == "slower"
    viewer = open_watch()
    page, rows = viewer.page, viewer.rows("Alerts")
    for place in (page.get_by_role("link", name="Alert: straggler"), rows.last.locator(".stretch")):
        place.click()
        assert_opened(viewer, "Compare", session="watch_slow", baseline="watch_baseline")
        expect(viewer.headline).to_have_text(diff["finding"])
        page.go_back()

    rows.last.get_by_role("link", name="Overview").click()
    assert_opened(viewer, "Overview", session="watch_slow")
    page.go_back()
    page.get_by_role("link", name="Alert: hang").click()
    assert_opened(viewer, "Overview", session="watch_hung")


def test_deleted_sessions_are_said_to_be_gone(job, open_watch):
    viewer = open_watch()
    page, row = viewer.page, viewer.rows("Alerts").last
    expect(row.get_by_role("link")).to_have_text(["Compare", "Overview"])

    shutil.rmtree(job.history.baseline)
    expect(row).to_contain_text("Its baseline was not kept, or has been deleted.")
    expect(row.get_by_role("link")).to_have_text(["Overview"])

    shutil.rmtree(job.slow)
    expect(row).to_contain_text("Its session was not kept, or has been deleted.")
    expect(row.get_by_role("link")).to_have_count(0)
    row.click()
    page.get_by_role("img", name="Alert: straggler").click()
    expect(page.get_by_role("tooltip")).to_contain_text("Its session was not kept")
    expect(page).to_have_title("Watch · fleetprof")


def test_the_watch_and_the_range_are_kept_in_the_address(job, open_watch, tmp_path):
    History(tmp_path, minutes_ago=300, name="earlier").add(200)
    viewer = open_watch("?name=job")
    page, chart = viewer.page, viewer.page.get_by_role("region", name="Step time")
    expect(chart).to_contain_text("90 windows")
    page.get_by_role("combobox", name="Watch").select_option("earlier")
    expect(chart).to_contain_text("200 windows")
    expect(viewer.headline).to_have_text("The watcher has probably stopped")

    page.get_by_role("button", name="1 h").click()
    expect(page).to_have_url(re.compile(r"#/watch\?name=earlier&hours=1$"))
    page.reload()
    expect(chart).to_contain_text(re.compile(r"\D6[01] windows"))
    page.go_back()
    expect(chart).to_contain_text("200 windows")

    shutil.rmtree(tmp_path / "fleetprof-watch" / "earlier")
    viewer.tolerate("404")
    expect(viewer.headline).to_have_text("There is no such watch")
    page.get_by_role("link", name="See the newest watch").click()
    expect(viewer.headline).to_have_text("In trouble")


def test_a_dropped_request_is_shown_until_one_succeeds(job, open_watch):
    viewer = open_watch()
    page = viewer.page
    expect(chart_of(viewer)).to_be_visible()
    viewer.tolerate("Failed to load resource")
    page.route("**/api/watch?*", lambda request: request.abort())
    page.get_by_role("button", name="1 h").click()
    expect(page.get_by_role("alert")).to_contain_text("The history could not be read.")
    expect(chart_of(viewer)).to_have_count(0)
    page.unroute("**/api/watch?*")
    expect(chart_of(viewer)).to_be_visible()
    expect(page.get_by_role("alert")).to_have_count(0)


def test_hostile_text_stays_text_and_fits_a_phone(open_watch, tmp_path):
    def hostile(name):
        return f"<img src=x onerror=alert(1) class=planted>{name}{'x' * 90}"

    alert = finding(hostile("kind"), hostile("text"), host=hostile("host"), cause=hostile("cause"))
    missing = [{"host": hostile("missing"), "reason": hostile("reason")}]
    history = History(tmp_path, minutes_ago=0, name=hostile("name"))
    history.alert(alert, missing=missing, missing_count=1, note=hostile("note"))
    viewer = open_watch()
    page = viewer.page
    chart_of(viewer).press("End")
    for place, names in [
        (page.get_by_role("main"), ["name"]),
        (status_of(viewer), ["kind", "host", "missing", "reason", "note"]),
        (page.get_by_role("tooltip"), ["kind", "text", "host", "missing", "note"]),
        (viewer.rows("Alerts"), ["kind", "text", "host", "cause"]),
    ]:
        for name in names:
            expect(place).to_contain_text(hostile(name))
    expect(page.locator(".planted")).to_have_count(0)

    for width in (1280, 390):
        page.set_viewport_size({"width": width, "height": 844})
        page.wait_for_function(
            "() => document.querySelector('.watch-plot svg').clientWidth < innerWidth"
        )
        assert page.evaluate("document.documentElement.scrollWidth") <= width
