"""A view is found as it was left."""

import re

import pytest
from built_traces import write_allocations, write_fleet, write_steps
from playwright.sync_api import expect
from tables_page import TablesPage


def open_tab(page, name):
    tab = page.get_by_role("navigation", name="Views").get_by_role("link", name=name)
    tab.click()
    expect(tab).to_have_attribute("aria-current", "page")


def scroll_by(page, over, pixels):
    over.hover()
    page.mouse.wheel(0, pixels)


def wait_for_scroll(page, top):
    page.wait_for_function("(top) => scrollY === top", arg=top)


@pytest.fixture
def overview(open_viewer, serve, tmp_path):
    write_fleet(tmp_path / "s", 40, 4)
    return open_viewer(serve(tmp_path)).open_newest()


def test_typed_sql_is_kept(open_viewer, serve, tmp_path):
    write_steps(tmp_path / "s" / "host.xplane.pb")
    page = open_viewer(serve(tmp_path)).open_newest().page
    editor = page.get_by_role("textbox", name="SQL")
    open_tab(page, "SQL")
    editor.fill("SELECT 40 + 2")
    editor.press("Control+Enter")
    expect(page.locator(".data-grid")).to_contain_text("42")
    draft = "SELECT 'not run yet"
    editor.fill(draft)

    open_tab(page, "Tables")
    page.go_back()
    expect(editor).to_have_value(draft)
    open_tab(page, "Overview")
    open_tab(page, "SQL")
    expect(editor).to_have_value(draft)
    expect(page.locator(".data-grid")).to_contain_text("42")
    page.reload()
    expect(editor).to_have_value(draft)
    page.get_by_role("button", name="The longest ops").click()
    page.wait_for_url(re.compile("duration_us"))
    expect(editor).to_have_value(re.compile("ORDER BY duration_us"))
    page.go_back()
    expect(editor).to_have_value(draft)


def test_the_overview_keeps_its_hosts_and_its_place(overview):
    page = overview.page
    names = page.get_by_role("table", name="Hosts").get_by_role("rowheader")
    page.get_by_role("searchbox", name="Filter hosts").fill("worker")
    page.get_by_role("button", name="Show all 40 hosts").click()
    expect(page.locator(".pictures canvas")).to_have_count(2)
    link = names.nth(30).get_by_role("link")
    link.hover()
    top = page.evaluate("scrollY")
    assert top > 500

    def assert_as_left():
        expect(names).to_have_count(40)
        expect(page.get_by_role("searchbox", name="Filter hosts")).to_have_value("worker")
        wait_for_scroll(page, top)

    link.click()
    overview.wait_until_drawn()
    page.go_back()
    assert_as_left()
    page.reload()
    assert_as_left()
    page.go_forward()
    overview.wait_until_drawn()
    open_tab(page, "Overview")
    assert_as_left()


def test_a_table_keeps_its_rows_in_sight_and_its_filter_to_itself(open_viewer, serve, tmp_path):
    write_allocations(tmp_path / "s" / "host.xplane.pb", 2000, spike=5)
    tables = TablesPage(open_viewer, serve(tmp_path), "memory", filter="used_bytes<1e6")
    page = tables.page
    scroll_by(page, tables.rows.first, 24 * 700)
    expect(tables.rows.first).to_contain_text("=op701")
    tables.rows.first.locator("a[href^='#/timeline']").click()
    tables.viewer.wait_until_drawn()
    page.go_back()
    expect(tables.rows.first).to_contain_text("=op701")
    tables.open("allocators")
    page.wait_for_url(re.compile("allocators"))
    expect(page.get_by_role("searchbox", name="Filter rows")).to_have_value("")
    page.go_back()
    expect(tables.rows.first).to_contain_text("=op701")


def test_the_filter_of_an_areas_totals_does_not_reach_the_arrivals(open_viewer, serve, tmp_path):
    write_fleet(tmp_path / "s", 2, 4)
    viewer = open_viewer(serve(tmp_path)).open_newest().open_timeline()
    page = viewer.page
    box = viewer.canvas.bounding_box()
    viewer.drag((box["x"] + 1, box["y"] + 10), (box["x"] + box["width"] - 5, box["y"] + 10))
    page.get_by_role("searchbox", name="Filter rows").fill("dot.1")
    expect(page.locator(".row-count")).to_contain_text("1 of")
    viewer.click("collective")
    expect(viewer.details.get_by_role("searchbox", name="Filter rows")).to_have_value("")
    expect(viewer.rows("Arrivals")).to_have_count(2)
