"""The timeline of a large session: its first picture, its replies, its search and its totals."""

import json
import random
import shutil
import statistics
import time
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import parse_qsl, urlencode, urlsplit

from playwright.sync_api import Browser, sync_playwright

from tools.bench.large_session import write_session
from tools.bench.measure import Check
from tools.viewer import fetch, running_viewer

EVENTS = 50_000_000
LAYOUTS = ["threads", "lanes", "hosts"]
VIEWS_A_ZOOM = 5
OPENINGS = 3
FIRST_PICTURE_MS = """() => new Promise((resolve) => {
  const look = () => {
    const asked = performance.getEntriesByType("resource").some((r) => r.name.includes("slices"));
    const drawn = asked && document.querySelector('.tracks[aria-busy="false"]');
    requestAnimationFrame(drawn ? () => resolve(performance.now()) : look);
  };
  look();
})"""

Request = dict[str, str]


def open_page(browser: Browser, url: str) -> tuple[float, list[Request]]:
    """The milliseconds from navigation to a whole picture, and the requests for it."""
    context = browser.new_context(viewport={"width": 1920, "height": 1080})
    page = context.new_page()
    urls: list[str] = []
    page.on("request", lambda request: urls.append(request.url))
    page.goto(url, wait_until="commit")
    milliseconds = float(page.evaluate(FIRST_PICTURE_MS))
    context.close()
    return milliseconds, [dict(parse_qsl(urlsplit(url).query)) for url in urls if "/slices" in url]


def timed(port: int, route: str, *requests: Request) -> tuple[float, int]:
    """Milliseconds and bytes, before compression, for one request after the other."""
    started = time.perf_counter()
    size = sum(len(fetch(port, f"/api/timeline/{route}?{urlencode(each)}")) for each in requests)
    return 1000 * (time.perf_counter() - started), size


def views(duration_ns: float) -> Iterator[Request]:
    """From the whole session down to 10 ns, in steps of three times."""
    chance, span = random.Random(2), duration_ns
    while span >= 10:
        for _ in range(VIEWS_A_ZOOM):
            start = chance.uniform(0, duration_ns - span)
            yield {"start": f"{start:.4f}", "end": f"{start + span:.4f}"}
        span /= 3


def measure_screens(port: int, screens: dict[str, list[Request]], duration: float) -> list[Check]:
    slowest, largest = 0.0, 0
    for name, requests in screens.items():
        results = [
            timed(port, "slices", *(request | view for request in requests))
            for view in views(duration)
        ]
        times, sizes = zip(*results, strict=True)
        high = statistics.quantiles(times, n=20)[-1]
        rows = sum(request["rows"].count(",") + 1 for request in requests)
        print(
            f"  {name:22}{rows:3} rows: median {statistics.median(times):5.1f} ms,"
            f" 95th percentile {high:5.1f} ms, at most {max(sizes) / 1e3:.0f} kB"
        )
        slowest, largest = max(slowest, high), max(largest, *sizes)
    return [
        Check("A screen of the timeline", f"{slowest:.1f} ms", "at most 30 ms", slowest <= 30),
        Check("Its largest reply", f"{largest / 1e3:.0f} kB", "under 1 MB", largest < 1e6),
    ]


def measure_questions(port: int, identity: Request, tracks: int, duration: float) -> None:
    whole = {"start": "0", "end": str(duration), "tracks": f"0-{tracks - 1}"}
    for name, route, parameters in [
        ("Search for one op", "search", {"search": '"fusion.7"'}),
        ("Search for most events", "search", {"search": "n"}),
        ("Its next match", "match", {"search": "n", "from": str(duration / 2)}),
        ("Search with no match", "search", {"search": "absent"}),
        ("Totals of everything", "totals", whole),
        ("Deriving the first host", "derived", {"hosts": "0"}),
    ]:
        print(f"  {name:26}{timed(port, route, identity | parameters)[0]:6.0f} ms")


def run(scratch: Path, events: int = EVENTS) -> list[Check]:
    write_session(scratch, events)
    with running_viewer(scratch) as viewer:
        port = viewer.port
        session = json.loads(fetch(port, "/api/sessions"))[0]["name"]
        load_ms, _ = timed(port, "tracks", {"session": session})
        layout = json.loads(fetch(port, f"/api/timeline/tracks?{urlencode({'session': session})}"))
        print(f"{sum(layout['histogram']):,} events, loaded in {load_ms / 1000:.1f} s")

        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            url = f"http://127.0.0.1:{port}/#/timeline?{urlencode({'session': session})}"
            # Chromium goes on starting during its first page. Each context has an empty cache.
            open_page(browser, url)
            rounds = [
                {rows: open_page(browser, f"{url}&rows={rows}") for rows in LAYOUTS}
                for _ in range(OPENINGS)
            ]
            browser.close()
        opened = rounds[-1]
        pictures = {rows: [each[rows][0] for each in rounds] for rows in LAYOUTS}
        for rows, times in pictures.items():
            print(f"  First picture of {rows}:", ", ".join(f"{ms:.0f} ms" for ms in times))
        screens = {f"rows={rows}": requests for rows, (_, requests) in opened.items()}
        screens["rows=lanes, searching"] = [each | {"search": "7"} for each in opened["lanes"][1]]

        identity = {"session": session, "version": layout["version"]}
        timed(port, "search", identity | {"search": "7"})
        checks = measure_screens(port, screens, layout["duration_ns"])
        tracks = sum(len(host["tracks"]) for host in layout["hosts"])
        measure_questions(port, identity, tracks, layout["duration_ns"])
    first_ms = max(statistics.median(times) for times in pictures.values())
    return [*checks, Check("First picture", f"{first_ms:.0f} ms", "at most 1 s", first_ms <= 1000)]
