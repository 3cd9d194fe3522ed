"""Reads and drives the viewer as a user does: by text, roles and pixels."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from playwright.sync_api import expect

MILLISECONDS_PER = {"ns": 1e-6, "µs": 1e-3, "ms": 1, "s": 1e3}

# The horizontal runs of a kind's colour on the canvas, as [x, y, width] in page pixels.
FIND_RUNS = """(canvas, kind) => {
  const hex = getComputedStyle(canvas).getPropertyValue(`--${kind}`).trim();
  const wanted = [1, 3, 5].map((at) => Number.parseInt(hex.slice(at, at + 2), 16));
  const { data, width, height } = canvas.getContext("2d").getImageData(
    0, 0, canvas.width, canvas.height);
  const box = canvas.getBoundingClientRect();
  const ratio = width / box.width;
  const runs = [];
  for (let y = 0; y < height; y++) {
    for (let x = 0, start = 0; x <= width; x++) {
      const at = 4 * (y * width + x);
      if (x < width && wanted.every((value, channel) => data[at + channel] === value)) continue;
      if (x > start) runs.push([box.x + start / ratio, box.y + y / ratio, (x - start) / ratio]);
      start = x + 1;
    }
  }
  return runs;
}"""


def milliseconds(text):
    number, unit = re.match(r"\s*(-?[\d.]+) (ns|µs|ms|s)", text).groups()
    return float(number) * MILLISECONDS_PER[unit]


def assert_shows(text, value_ms):
    """A time is shown to three digits, and one that was not measured as a dash."""
    if value_ms is None:
        assert text == "\N{EN DASH}"
    else:
        assert milliseconds(text) == pytest.approx(value_ms, rel=0.006, abs=1e-6)


class Viewer:
    def __init__(self, page, url):
        self.page = page
        self.faults = []
        self.tracks = page.get_by_role("region", name="Tracks")
        self.canvas = self.tracks.locator("canvas")
        self.details = page.get_by_role("region", name="Event details")
        self.problems = page.get_by_role("region", name="Problems")
        self.headline = page.get_by_role("heading", level=1)
        self._server = urlsplit(url).netloc
        self._tolerated = []
        page.on("console", self._check_message)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("request", self._check_request)
        page.goto(url)

    def _check_message(self, message):
        if message.type == "error" and not any(text in message.text for text in self._tolerated):
            self.faults.append(message.text)

    def _check_request(self, request):
        if urlsplit(request.url).netloc != self._server:
            self.faults.append(f"outside request: {request.url}")

    def tolerate(self, text):
        """Chromium logs every failed request, even one that the test brought about."""
        self._tolerated.append(text)

    def rows(self, table):
        return self.page.get_by_role("table", name=table).locator("tbody tr")

    def open_newest(self):
        self.rows("Sessions").first.get_by_role("link").first.click()
        expect(self.page.locator(".finding")).to_be_visible()
        return self

    def open_timeline(self):
        self.page.get_by_role("navigation").get_by_role("link", name="Timeline").click()
        self.wait_until_drawn()
        return self

    def assert_overview_shows(self, report):
        expect(self.headline).to_have_text(report["finding"])
        expect(self.page.locator(".finding")).to_contain_text(f"{report['events']:,} events")

        period, length, _ = self._figures("Steps")
        assert_shows(period, report["steps"]["period_ms"])
        assert_shows(length, report["steps"]["mean_ms"])
        parts = (
            "input_ms",
            "compute_ms",
            "collectives_ms",
            "device_to_device_ms",
            "copies_ms",
            "compile_ms",
            "idle_ms",
        )
        times = [ms for ms in map((report["breakdown"] or {}).get, parts) if ms != 0]
        for text, ms in zip(self._figures("Breakdown"), times, strict=True):
            assert_shows(text, ms)

        for host in report["hosts"]:
            link = self.page.get_by_title(host["name"], exact=True)
            cells = self.rows("Hosts").filter(has=link).locator("td").all_inner_texts()
            _, step, _, _, collective, waiting, _, events = cells
            assert_shows(step, host["step_ms"])
            assert_shows(collective, host["collective_ms"])
            assert_shows(waiting, host["collective_wait_ms"])
            assert events == f"{host['events']:,}"

        for row, op in zip(self.rows("Top ops").all(), report["top_op_groups"], strict=True):
            name, _, _, count, self_time, *_ = row.locator("th, td").all_text_contents()
            assert (name, count) == (op["name"], f"{op['count']:,}")
            assert_shows(self_time, op["total_self_ms"])

    def _figures(self, card):
        return self.page.get_by_role("region", name=card).locator("dd").all_inner_texts()

    def wait_until_drawn(self):
        expect(self.tracks).to_be_visible()
        self.page.evaluate(
            "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
        )
        expect(self.tracks).to_have_attribute("aria-busy", "false")

    def scroll_to_top(self):
        self.tracks.evaluate("tracks => tracks.scrollTo(0, 0)")
        self.wait_until_drawn()

    def label(self, name):
        """Only rows in sight have one, and opening the details may scroll the first ones away."""
        return self.tracks.get_by_role("button", name=name, exact=True)

    def runs(self, kind):
        self.wait_until_drawn()
        return self.canvas.evaluate(FIND_RUNS, kind)

    def point_at(self, kind):
        """The middle of the widest slice of a kind, of those that no edge cuts to a sliver."""
        runs = self.runs(kind)
        drawn = {(x, round(y)) for x, y, _ in runs}
        tall = (run for run in runs if (run[0], round(run[1]) + 4) in drawn)
        x, y, width = max(tall, key=lambda run: run[2])
        return x + width / 2, y + 4

    def click(self, kind):
        self.page.mouse.click(*self.point_at(kind))
        expect(self.details).to_be_visible()
        self.wait_until_drawn()

    def detail(self, name):
        term = self.page.locator("dt").get_by_text(name, exact=True)
        return self.details.locator("dl > div").filter(has=term).locator("dd").first

    def drag(self, first, last):
        self.page.mouse.move(*first)
        self.page.mouse.down()
        self.page.mouse.move(*last, steps=2)
        self.page.mouse.up()

    def linked(self):
        return parse_qs(urlsplit(self.page.url).fragment.partition("?")[2])

    def linked_range(self):
        """The nanoseconds that the URL holds."""
        query = self.linked()
        return tuple(map(float, query["time"][0].split(".."))) if "time" in query else None

    def range_after(self, action):
        before = self.page.url
        action()
        self.page.wait_for_url(lambda url: url != before)
        return self.linked_range()
