"""Long names, many sessions and small screens."""

import re

import pytest
from built_jobs import tpu_training
from built_traces import write_fleet, write_steps
from playwright.sync_api import expect

HOSTS = [f"maxtext-llama70b-slice-job-0-{index}.maxtext-llama70b" for index in range(20)]
SLOW = 13

# The controls and texts that reach past the screen's side, and cannot be scrolled to in a box.
OUT_OF_REACH = """() => [...document.querySelectorAll("a, button, input, select, h1, dd, canvas")]
  .filter((each) => !each.closest("table") && each.getBoundingClientRect().right > innerWidth)
  .map((each) => each.outerHTML.slice(0, 80))"""

CUT_CELLS = """() => [...document.querySelectorAll(".data-grid td, .data-grid .text-start")]
  .filter((each) => each.scrollWidth > each.clientWidth).map((each) => each.textContent)"""


@pytest.fixture
def open_fleet(open_viewer, serve, tmp_path):
    folder = write_fleet(tmp_path / "run", len(HOSTS), 8, lambda host, _: 3 * (host == SLOW))
    for index, host in enumerate(HOSTS):
        (folder / f"worker{index}.xplane.pb").rename(folder / f"{host}.xplane.pb")
    url = serve(tmp_path)
    return lambda view, query="": open_viewer(f"{url}#/{view}?session=run&{query}")


def assert_names(place, index):
    """The label is short enough to be read whole, and pointing at it gives all of the name."""
    label = place.get_by_text(f"…job-0-{index}", exact=True).first
    expect(label).to_be_visible()
    assert label.evaluate("(label) => label.scrollWidth <= label.clientWidth + 1")
    assert HOSTS[index] in label.evaluate("(label) => label.closest('[title]').title")


def assert_fits(page):
    width = page.viewport_size["width"]
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(OUT_OF_REACH) == []


def test_hosts_are_told_apart_in_the_timeline(open_fleet):
    viewer = open_fleet("timeline", f"search=psum&find=1&host={HOSTS[2]}")
    assert_names(viewer.details, SLOW)
    expect(viewer.detail("Host")).to_have_text(HOSTS[2])
    viewer.scroll_to_top()
    for index in range(3):
        assert_names(viewer.tracks, index)
    viewer.tracks.press("p")
    assert_names(viewer.tracks.locator(".pinned"), 2)


def test_hosts_are_told_apart_in_the_heat_map_and_the_tables(open_fleet):
    page = open_fleet("overview").page
    assert_names(page.get_by_role("region", name="Hosts by step"), SLOW)
    assert_names(page.get_by_role("table", name="Hosts"), SLOW)

    page = open_fleet("tables", "name=steps").page
    assert_names(page.get_by_role("table", name="steps"), 1)
    page.get_by_role("button", name="Hosts", exact=True).click()
    picker = page.get_by_role("dialog", name="Choose hosts")
    assert_names(picker, 1)
    picker.get_by_label("…job-0-1", exact=True).check()
    picker.get_by_role("button", name="Apply").click()
    expect(page).to_have_url(re.compile(f"hosts={re.escape(HOSTS[1])}"))


def test_the_timeline_fits_a_small_laptop(open_fleet):
    viewer = open_fleet("timeline", "search=psum&find=1")
    expect(viewer.detail("HLO op")).to_have_text("psum.2")
    for width in (1280, 1241, 1024):
        viewer.page.set_viewport_size({"width": width, "height": 768})
        viewer.wait_until_drawn()
        assert_fits(viewer.page)
        assert viewer.detail("HLO op").bounding_box()["width"] > 150


def test_the_overview_fits_a_phone(open_fleet, open_viewer, serve, sample):
    fleet = open_fleet("overview", "step=3&fix=even")
    expect(fleet.page.get_by_role("region", name="What if")).to_contain_text("A step would")
    for viewer in (fleet, open_viewer(serve(sample("tpu-inference"))).open_newest()):
        viewer.page.set_viewport_size({"width": 390, "height": 844})
        chart = viewer.page.get_by_role("region", name="Step time").locator("canvas")
        expect(chart).to_have_css("width", re.compile(r"^[23]\d\dpx"))
        assert_fits(viewer.page)
        assert viewer.headline.bounding_box()["width"] > 300
    assert_names(fleet.page.get_by_role("region", name="Hosts by step"), SLOW)
    assert fleet.rows("What to fix").first.locator(".note").bounding_box()["width"] > 300


def test_sessions_to_compare_are_searched_and_chosen_by_keyboard(open_viewer, serve, tmp_path):
    for run in ("new", "remat-a", "remat-b"):
        write_steps(tmp_path / run / "worker0.xplane.pb")
    write_steps(tmp_path / "old" / "zebra.xplane.pb")
    page = open_viewer(serve(tmp_path) + "#/compare?session=new").page
    box, options = page.get_by_role("combobox", name="A, the baseline"), page.get_by_role("option")

    box.press("ArrowDown")
    expect(options).to_have_count(4)
    page.keyboard.type("remat")
    expect(options).to_have_count(2)
    second = options.last.locator("span").inner_text()
    page.keyboard.press("ArrowDown")
    expect(options.last).to_have_attribute("aria-selected", "true")
    assert "baseline" not in page.url
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile(f"baseline={second}$"))
    expect(page.get_by_role("table", name="Parts")).to_be_visible()
    expect(box).to_be_focused()

    page.keyboard.type("nothing")
    expect(page.get_by_text("No session matches")).to_be_visible()
    page.keyboard.press("Enter")
    page.keyboard.press("Escape")
    expect(box).to_have_value(second)
    page.keyboard.type("ZEBRA")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("baseline=old$"))


def test_no_name_is_cut_where_there_is_room(open_viewer, serve, tmp_path):
    tpu_training(tmp_path / "old")
    tpu_training(tmp_path / "new", seed=1, slow_ops={"fusion.2": 1.5})
    viewer = open_viewer(serve(tmp_path) + "#/compare?session=new&baseline=old")
    expect(viewer.rows("layers").last).to_contain_text("(outside any layer)")
    expect(viewer.page.locator(".text-start").first).to_be_attached()
    assert viewer.page.evaluate(CUT_CELLS) == []
