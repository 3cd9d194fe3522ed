"""The Tables page, against the command line."""

import csv
import json
import re
from pathlib import Path

import pytest
from built_traces import write_allocations, write_steps
from playwright.sync_api import expect
from tables_page import TablesPage


@pytest.mark.parametrize("name", ["tpu-inference", "nvidia-tf-bert", "amd-jax-gemm", "fresh-jax"])
@pytest.mark.extended
def test_every_table_shows_its_rows_or_why_it_has_none(
    open_viewer, serve, sample, fleetprof, table, name
):
    path = sample(name)
    tables = TablesPage(open_viewer, serve(path), "steps")
    for listed in json.loads(fleetprof("report", path, "--table", "--json").stdout):
        tables.open(listed["name"])
        expect(tables.viewer.headline).to_have_text(listed["question"])
        expect(tables.page.get_by_role("alert")).to_have_count(0)
        if listed["rows"] == 0:
            expect(tables.page.locator(".why-empty")).to_contain_text(listed["why_empty"][1:])
            continue
        rows = table(path, listed["name"])
        if "parent" in rows[0]:
            tables.click("Unfold all")
        expect(tables.page.locator(".row-count")).to_contain_text(f"{listed['rows']:,} row")
        tables.assert_starts_with(listed["name"], rows)


def test_choices_live_in_the_address_and_reach_the_download(open_viewer, demo, table):
    tables = TablesPage(open_viewer, demo.url, "steps")
    page = tables.page
    first = table(demo.log_directory, "steps")[3]["step"]
    tables.click("Hosts")
    page.get_by_role("checkbox", name=demo.slow_host).check()
    tables.click("Apply")
    page.get_by_label("Steps", exact=True).fill(f"{first}-{first + 5}")
    page.keyboard.press("Enter")
    tables.settle()
    tables.click("period_ms")
    tables.filter(f"step>{first}")

    rows = table(
        demo.log_directory, "steps", f"--hosts={demo.slow_host}", f"--steps={first}-{first + 5}"
    )
    rows = sorted(rows[1:], key=lambda row: -row["period_ms"])
    tables.assert_starts_with("steps", rows)
    with page.expect_download() as download:
        tables.click("JSON")
    assert json.loads(Path(download.value.path()).read_text()) == rows

    page.wait_for_url(re.compile("filter="))
    page.reload()
    tables.settle()
    tables.assert_starts_with("steps", rows)
    link = tables.rows.first.locator("a[href^='#/timeline']")
    link.click()
    start_ns, end_ns = tables.viewer.linked_range()
    assert start_ns < rows[0]["start_ms"] * 1e6 < end_ns < start_ns + 2e6 * rows[0]["period_ms"]
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Steps", exact=True)).to_have_value("")
    expect(page.get_by_role("button", name="Hosts")).to_have_text(demo.slow_host)


def test_any_row_of_a_long_table_is_reached_by_keyboard(open_viewer, serve, tmp_path):
    write_allocations(tmp_path / "s" / "host.xplane.pb", 20_000, spike=12_345)
    tables = TablesPage(open_viewer, serve(tmp_path), "memory")
    tables.grid.focus()
    for key in ("End", "ArrowUp", "Enter"):
        tables.page.keyboard.press(key)
    expect(tables.details).to_contain_text("=op19998")
    assert tables.rows.count() < 40
    tables.page.wait_for_url(re.compile("row=19998"))
    tables.page.reload()  # Keeps the scroll position, where a link scrolls only as far as its row.
    expect(tables.details).to_contain_text("=op19998")
    expect(tables.rows.last).to_contain_text("=op19999")
    tables = TablesPage(open_viewer, tables.url, "memory", row=19998)
    expect(tables.details).to_contain_text("=op19998")
    expect(tables.rows.last).to_contain_text("=op19998")

    expect(tables.picture("Memory in use")).to_contain_text("Peak 1.0 GB")
    tables.filter("used_bytes>1e6")
    with tables.page.expect_download() as download:
        tables.click("CSV")
    [row] = csv.DictReader(Path(download.value.path()).read_text().splitlines())
    assert row["op"] == "'=op12345"


def test_a_few_of_many_hosts_are_found_and_chosen(open_viewer, serve, tmp_path):
    for number in range(300):
        write_steps(tmp_path / "s" / f"worker{number}.xplane.pb", count=2)
    tables = TablesPage(open_viewer, serve(tmp_path), "hosts")
    tables.click("Hosts")
    tables.page.get_by_role("searchbox", name="Find hosts").fill("worker29")
    tables.click("Tick 11")
    tables.click("Apply")
    expect(tables.rows).to_have_count(11)
    tables.rows.get_by_role("link", name="worker299").click()
    expect(tables.page.locator(".row-count")).to_have_text("2 of 22 rows")


def test_mistakes_and_changed_files_are_handled(open_viewer, serve, tmp_path):
    write_steps(tmp_path / "s" / "<img src=x>.xplane.pb", count=3)
    tables = TablesPage(open_viewer, serve(tmp_path), "steps")
    assert [row["host"] for row in tables.shown()] == ["<img src=x>"] * 3
    write_steps(tmp_path / "s" / "<img src=x>.xplane.pb", count=6)
    expect(tables.rows).to_have_count(6)

    tables.viewer.tolerate("400")
    tables.page.get_by_label("Steps", exact=True).fill("9-2")
    tables.page.keyboard.press("Enter")
    expect(tables.page.get_by_role("alert")).to_contain_text("is not a range of steps")
    tables.page.go_back()
    expect(tables.rows).to_have_count(6)
