"""The views of the hardware, the model's layers and its memory."""

import re

import pytest
from api_client import get
from built_jobs import TPU_OPS, TPU_PLANE, tpu_training
from kineto_writer import partly_counted
from playwright.sync_api import expect
from shared_traces import trace_set
from tables_page import TablesPage, assert_cell_shows
from viewer_page import assert_shows

WIDTHS = "(all) => all.map((each) => each.getBoundingClientRect().width)"


def figure(page, name):
    term = page.locator("dt").get_by_text(name, exact=True)
    return page.get_by_role("region", name="Hardware").locator("dl > div").filter(has=term)


def number_in(place, pattern):
    expect(place).to_contain_text(re.compile(pattern))
    return float(re.search(pattern, place.text_content())[1])


def test_the_models_work_gives_mfu_and_stays_in_the_address(open_viewer, serve, tmp_path):
    tpu_training(tmp_path / "run")
    url = serve(tmp_path)
    report = get(url, "report", session="run")
    seconds = report["steps"]["period_ms"] / 1000
    viewer = open_viewer(url).open_newest()
    page = viewer.page
    expect(figure(page, "Chip")).to_contain_text("TPU v6 Lite4 devices in use")
    share = number_in(figure(page, "Compute, on a device"), r"([\d.]+)% of the 16-bit peak of 918")
    assert share == pytest.approx(100 * report["hardware"]["flops_utilization"], abs=0.051)
    expect(figure(page, "Peak memory").get_by_role("img")).to_have_accessible_name(
        re.compile("Not measured: .+")
    )

    flops = page.get_by_label("Model FLOPs a step")
    flops.fill("1.2e13")
    page.get_by_label("Tokens a step").fill("4k")
    flops.press("Enter")
    page.wait_for_url(re.compile(r"model_flops=1\.2e13&tokens=4k"))
    page.reload()
    peak = 4 * TPU_PLANE["peak_teraflops_per_second"] * 1e12
    mfu = number_in(figure(page, "MFU"), r"([\d.]+)%")
    assert mfu == pytest.approx(100 * 1.2e13 / seconds / peak, abs=0.051)
    tokens = figure(page, "Tokens a second").locator("dd").inner_text()
    assert_cell_shows(tokens, round(4000 / seconds), "large_count")

    viewer.tolerate("400")
    flops.fill("many")
    flops.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("model_flops.*many"))
    expect(figure(page, "MFU")).to_have_count(0)
    expect(viewer.headline).to_have_text(report["finding"])


def test_a_lower_bound_gets_no_share_of_the_peak(open_viewer, serve, tmp_path):
    partly_counted(tmp_path / "run", 200)
    page = open_viewer(serve(tmp_path)).open_newest().page
    compute = figure(page, "Compute, on a device")
    expect(compute).to_contain_text(re.compile(r"at least [\d.]+ TFLOP/s"))
    expect(compute).not_to_contain_text("% of the 16-bit peak")


def test_a_top_ops_time_shows_on_a_phone_and_leads_to_its_events(open_viewer, serve, sample):
    url = serve(sample("tpu-inference"))
    session = get(url, "sessions")[0]["name"]
    group = get(url, "report", session=session)["top_op_groups"][0]
    viewer = open_viewer(url).open_newest()
    viewer.page.set_viewport_size({"width": 390, "height": 720})
    link = viewer.rows("Top ops").first.get_by_role("link")
    box = link.bounding_box()
    assert box["x"] + box["width"] < 390
    viewer.page.set_viewport_size({"width": 1280, "height": 720})
    link.click()
    expect(viewer.detail("Program")).to_contain_text(group["program"])
    expect(viewer.details).to_contain_text(group["op"])


def test_the_flame_graph_is_to_scale_and_zooms(open_viewer, serve):
    url = serve(trace_set("mi300-ddp-1of8"))
    tables = TablesPage(open_viewer, url, "layers")
    rows = get(url, "table", session=tables.session, name="layers")["rows"]
    graph = tables.picture("Flame graph")
    frames = graph.get_by_role("button")

    def frame(name):
        return graph.get_by_role("button", name=re.compile(f"^{re.escape(name)}, ")).first

    def share_of(part, whole):
        return part.bounding_box()["width"] / whole.bounding_box()["width"]

    root = frame("all ops")
    first, second, *_ = (row for row in rows if row["depth"] == 0)
    for row in (first, second):
        assert share_of(frame(row["name"]), root) == pytest.approx(row["share"], abs=0.001)
    talker = max(rows, key=lambda row: row["communication_us"])
    assert share_of(frame(talker["name"]).locator("i"), frame(talker["name"])) == pytest.approx(
        talker["communication_us"] / talker["total_us"], abs=0.005
    )

    widths = frames.evaluate_all(WIDTHS)
    tables.click("Fold all")
    tables.filter("no-such-layer")
    assert frames.evaluate_all(WIDTHS) == widths

    frame(second["name"]).hover()
    _, times = graph.get_by_role("tooltip").inner_text().split("\n", 1)
    assert_shows(times, second["total_us"] / 1000)
    frame(second["name"]).click()
    tables.page.wait_for_url(re.compile("zoom="))
    tables.page.reload()
    expect(frame(second["name"])).to_have_attribute("aria-current", "true")
    expect(frame(first["name"])).to_have_count(0)
    assert share_of(frame(second["name"]), root) == 1

    frame(second["name"]).press("Escape")
    expect(root).to_have_attribute("aria-current", "true")
    for key in ("ArrowLeft", "Enter"):
        tables.page.keyboard.press(key)
    expect(frame(first["name"])).to_have_attribute("aria-current", "true")


def test_compare_leads_with_the_layer_that_changed(open_viewer, serve, tmp_path, monkeypatch):
    markup = "<img src=x>"
    category, text, _, *costs = TPU_OPS["fusion.2"]
    monkeypatch.setitem(TPU_OPS, "fusion.2", (category, text, f"{markup}/dot_general", *costs))
    tpu_training(tmp_path / "old")
    tpu_training(tmp_path / "new", seed=1, slow_ops={"fusion.2": 1.5})
    url = serve(tmp_path)
    viewer = open_viewer(url + "#/compare?session=new&baseline=old")
    changes = viewer.page.locator(".data-grid").first.locator("tbody tr")
    expect(viewer.rows("layers").first).to_contain_text(re.compile(f"{markup}.*slower"))
    assert changes.first.inner_text() == viewer.rows("layers").first.inner_text()

    graph = TablesPage(open_viewer, url, "layers").picture("Flame graph")
    graph.get_by_role("button", name=markup).hover()
    expect(graph.get_by_role("tooltip")).to_contain_text(markup)
    expect(graph.locator("img")).to_have_count(0)
