"""Reads and drives the Tables page."""

import re
from urllib.parse import urlencode

import pytest
from api_client import get
from playwright.sync_api import expect
from viewer_page import assert_shows

DASH = "\N{EN DASH}"
PREFIXES = {"": 1, "k": 1e3, "M": 1e6, "G": 1e9, "T": 1e12, "P": 1e15, "E": 1e18}
READ_ROWS = """(table) => [...table.rows].map(
  (row) => [...row.cells].slice(0, -1).map((cell) => cell.textContent))"""


def assert_cell_shows(text, value, unit):
    if value is None:
        assert text == DASH
    elif isinstance(value, bool):
        assert text == ("yes" if value else "no")
    elif isinstance(value, str):
        assert text.replace("\N{NO-BREAK SPACE}", " ")[:300] == value[:300], value
    elif unit == "share":
        assert float(text.removesuffix("%")) == pytest.approx(100 * value, abs=0.051)
    elif unit in ("milliseconds", "microseconds") and "," not in text and value:
        is_moment = re.fullmatch(r"0\.\d{3} ms", text)
        in_ms = value if unit == "milliseconds" else value / 1000
        assert_shows(text, round(in_ms, 3) if is_moment else in_ms)
    else:
        number, prefix = re.match(r"([-+\d.,e]+) ?([kMGTPE]?)", text).groups()
        tolerance = {"count": 0, "number": 0, "bytes": 0.05}.get(unit, 0.006)
        shown = float(number.replace(",", "")) * PREFIXES[prefix]
        assert shown == pytest.approx(value, rel=tolerance if value == int(value) else 0.05)


class TablesPage:
    def __init__(self, open_viewer, url, name, **params):
        self.url = url
        self.session = get(url, "sessions")[0]["name"]
        query = urlencode({"session": self.session, "name": name, **params})
        self.viewer = open_viewer(f"{url}#/tables?{query}")
        self.page = self.viewer.page
        self.grid = self.page.locator(".data-grid")
        self.rows = self.grid.locator("tbody tr")
        self.details = self.page.get_by_role("region", name="Row", exact=True)
        self.settle()

    def settle(self):
        self.page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        expect(self.page.locator(".table-rows, .why-empty, .table-failure").first).to_be_visible()
        expect(self.page.locator("main [aria-busy=true], main .pending")).to_have_count(0)

    def open(self, name):
        listed = self.page.get_by_role("navigation", name="Tables")
        listed.get_by_role("link", name=name, exact=True).click()
        self.settle()

    def click(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()
        self.settle()

    def filter(self, text):
        self.page.get_by_role("searchbox", name="Filter rows").fill(text)
        self.settle()

    def picture(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def shown(self):
        names, *rows = self.grid.locator("table").evaluate(READ_ROWS)
        return [dict(zip(names, row, strict=True)) for row in rows]

    def assert_starts_with(self, name, rows):
        """The rows on screen are the first of `rows`."""
        columns = get(self.url, "table", session=self.session, name=name, limit=0)["columns"]
        units = {column["name"]: column["unit"] for column in columns}
        shown = self.shown()
        assert min(len(rows), 8) <= len(shown) <= len(rows)
        for texts, row in zip(shown, rows, strict=False):
            for column, text in texts.items():
                assert_cell_shows(text, row[column], units[column])
