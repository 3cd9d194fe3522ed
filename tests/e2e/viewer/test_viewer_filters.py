"""What people type is understood or named, in every table, and no picture misleads under it."""

import re
from urllib.parse import urlencode

import pytest
from api_client import get, post
from built_servers import tpu_server
from built_traces import write_allocations, write_fleet, write_steps
from playwright.sync_api import expect
from tables_page import TablesPage

FILTERS = {
    "total_us>=70": lambda row: row["total_us"] >= 70,
    "total_us > 70": lambda row: row["total_us"] > 70,
    "total_us>70us": lambda row: row["total_us"] > 70,
    "total_us <= 0.02 ms": lambda row: row["total_us"] <= 20,
    "share>0.5%": lambda row: row["share"] > 0.005,
    "count!=1": lambda row: row["count"] != 1,
    "shared_bytes>16KiB": lambda row: row["shared_bytes"] > 16384,
    "shared_bytes>=1,000": lambda row: row["shared_bytes"] >= 1000,
}
MISTAKES = {
    "total>70": "there is no column 'total'; try total_us",
    "total_us>7O": "'O' is not a unit of total_us",
    "count><b>": "'<b>' is not a number",
}
TOKEN = "correct+horse+battery"


def open_sql(open_viewer, url, sql):
    query = urlencode({"session": get(url, "sessions")[0]["name"], "sql": sql})
    return open_viewer(f"{url}#/sql?{query}")


def wait_for_rows(page):
    page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
    expect(page.locator(".data-table")).to_have_attribute("aria-busy", "false")


@pytest.mark.parametrize("view", ["tables", "sql"])
def test_filters_are_understood_or_named(open_viewer, serve, sample, table, view):
    path = sample("amd-jax-gemm")
    rows = table(path, "kernels")
    if view == "sql":
        page = open_sql(open_viewer, serve(path), "SELECT * FROM kernels").page
    else:
        page = TablesPage(open_viewer, serve(path), "kernels").page
    box = page.get_by_role("searchbox", name="Filter rows")
    for text, passes in FILTERS.items():
        count = sum(map(passes, rows))
        assert 0 < count < len(rows), text
        box.fill(text)
        wait_for_rows(page)
        expect(page.locator(".row-count")).to_have_text(f"{count:,} of {len(rows):,} rows")
    for text, message in MISTAKES.items():
        box.fill(text)
        expect(page.get_by_role("alert")).to_contain_text(message)
        expect(page.get_by_role("button", name="CSV")).to_be_disabled()


def test_a_result_larger_than_a_request_is_sorted(open_viewer, serve, tmp_path):
    write_steps(tmp_path / "s" / "host.xplane.pb")
    viewer = open_sql(
        open_viewer,
        serve(tmp_path),
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3000) "
        "SELECT i, printf('w%d %.200c', i, 'é') AS name FROM n",
    )
    page = viewer.page
    # The server drops rows that have not been used for long, and the page sends them again.
    viewer.tolerate("409")
    dropped = {"error": {"message": "dropped"}}
    page.route("**/api/rows/order", lambda route: route.fulfill(status=409, json=dropped), times=1)
    page.get_by_role("button", name="i", exact=True).click()
    expect(viewer.rows("Result").first).to_contain_text("w3000")
    page.get_by_role("searchbox", name="Filter rows").fill("i<1,500")
    expect(viewer.rows("Result").first).to_contain_text("w1499")

    viewer.tolerate("ERR_FAILED")
    page.route("**/api/rows/order", lambda route: route.abort(), times=1)
    page.get_by_role("searchbox", name="Filter rows").fill("i<10")
    expect(page.get_by_role("alert")).to_be_visible()
    expect(viewer.rows("Result").first).to_have_text("")
    page.get_by_role("button", name="Try again").click()
    expect(viewer.rows("Result").first).to_contain_text("w9 ")


def test_scripts_are_told_what_is_wrong(serve, tmp_path):
    write_steps(tmp_path / "s" / "host.xplane.pb")
    url = serve(tmp_path)
    part = post(url, "rows", [[1], [None], [2.5]])["part"]
    asked = {"columns": [{"name": "n", "unit": "count"}], "parts": [part]}
    assert post(url, "rows/order", asked | {"sort": "-n"})["rows"] == [2, 0, 1]
    post(url, "rows/order", asked | {"parts": ["never sent"]}, status=409)
    for fault in ({"columns": []}, {"columns": [1]}, {"filter": 1}, {"sort": "m"}):
        post(url, "rows/order", asked | fault, status=400)
    for rows in ({}, [1], [[[]]]):
        post(url, "rows", rows, status=400)
    wanted = {"session": "s", "name": "steps", "format": "json", "filter": "step>x"}
    assert "not a number" in get(url, "table/download", status=400, **wanted)["error"]["message"]


def test_the_peak_of_memory_does_not_depend_on_the_filter(open_viewer, serve, tmp_path):
    for host in "ab":
        write_allocations(tmp_path / "s" / f"{host}.xplane.pb", 200, spike=123)
    tables = TablesPage(open_viewer, serve(tmp_path), "memory")
    plot = tables.picture("Memory in use")
    tables.filter("host=b")
    expect(plot.get_by_role("listitem")).to_have_count(1)
    drawn = plot.locator("svg").inner_html()
    tables.filter("host=b used_bytes<1e6")
    expect(tables.page.locator(".row-count")).to_have_text("199 of 400 rows")
    tables.settle()
    expect(plot.get_by_role("listitem")).to_have_text(re.compile(r"b · pool.*Peak 1\.0 GB"))
    assert plot.locator("svg").inner_html() == drawn


def test_the_compilers_plan_is_drawn_whole(open_viewer, serve, sample):
    tables = TablesPage(open_viewer, serve(sample("tpu-inference")), "program_memory")
    peak = tables.picture("Memory that the compiler planned").get_by_text("Peak ").first
    true_peak = peak.inner_text()
    for name, text in (("program_memory", "position=0"), ("buffers", "memory_space < 1")):
        tables.open(name)
        tables.filter(text)
        expect(tables.page.get_by_text("each is drawn whole")).to_be_visible()
        tables.settle()
        expect(peak).to_have_text(true_peak)


@pytest.mark.extended
def test_pictures_of_some_rows_say_so(open_viewer, serve, sample, tmp_path):
    real = TablesPage(open_viewer, serve(sample("tpu-inference")), "steps")
    served = TablesPage(open_viewer, serve(tpu_server(tmp_path / "s")), "steps")
    for tables, name, text in (
        (real, "collectives", "count>0"),
        (real, "roofline", "count>0"),
        (real, "hlo", "copy"),
        (served, "request_latency", "latency_ms>0"),
        (served, "requests", "latency_ms>0"),
    ):
        tables.open(name)
        picture = tables.page.locator(".picture")
        expect(picture).not_to_contain_text("the filter")
        tables.filter(text)
        expect(picture).to_contain_text("Only rows that pass the filter")
    expect(picture).to_contain_text("Slowest that passes the filter")


def test_the_hosts_sort_by_any_column(open_viewer, serve, tmp_path):
    write_fleet(tmp_path / "s", 20, 4, late_ms=lambda host, step: (7 * host) % 20 / 100)
    url = serve(tmp_path)
    hosts = get(url, "report", session="s")["hosts"]
    viewer = open_viewer(url).open_newest()
    table = viewer.page.get_by_role("table", name="Hosts")
    names = table.get_by_role("rowheader")
    by_waiting = sorted(hosts, key=lambda host: host["collective_wait_ms"])
    for heading, expected in (
        ("Waiting", [host["name"] for host in reversed(by_waiting)]),
        ("Waiting", [host["name"] for host in by_waiting]),
        ("Host", [f"worker{number}" for number in range(20)]),
        ("Host", [f"worker{number}" for number in reversed(range(20))]),
    ):
        table.get_by_role("button", name=heading, exact=True).click()
        expect(names).to_have_text(expected[:16])
    viewer.page.wait_for_url(re.compile("sort=-host"))
    viewer.page.reload()
    expect(names).to_have_text(expected[:16])


def test_spaces_around_a_token_are_ignored(open_viewer, serve, tmp_path):
    write_steps(tmp_path / "s" / "host.xplane.pb")
    viewer = open_viewer(serve(tmp_path, "--token", f" {TOKEN}\n") + "favicon.svg")
    viewer.tolerate("401")
    viewer.page.goto(viewer.page.url.removesuffix("favicon.svg"))
    viewer.page.get_by_label("Token").fill(f" {TOKEN}  ")
    viewer.page.get_by_label("Token").press("Enter")
    expect(viewer.rows("Sessions")).to_have_count(1)


def test_rows_are_sorted_behind_a_proxy_that_rewrites_the_host(serve, tmp_path):
    url = serve(tmp_path)
    # Over plain HTTP a browser sends no Sec-Fetch-Site.
    proxied = {"Origin": "http://proxy.test:8080"}
    part = post(url, "rows", [[1], [2]], headers=proxied)["part"]
    asked = {"columns": [{"name": "n", "unit": "count"}], "parts": [part], "sort": "-n"}
    assert post(url, "rows/order", asked, headers=proxied)["rows"] == [1, 0]

    post(url, "capture", {}, status=403, headers=proxied)
    for foreign in ({"Content-Type": "text/plain"}, {"Sec-Fetch-Site": "cross-site"}):
        post(url, "rows", [[1]], status=403, headers=proxied | foreign)
