"""The overview's findings, step chart and heat map."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from built_jobs import START_UNIX_NS, tpu_training
from built_servers import tpu_server
from built_traces import write_fleet
from playwright.sync_api import expect
from viewer_page import assert_shows
from xspace_writer import MS, US, Space

# The rows of the canvas's pixels that are mostly of the colour scale's upper half.
HOT_ROWS = """(canvas) => {
  const { data, width, height } = canvas.getContext("2d").getImageData(
    0, 0, canvas.width, canvas.height);
  const isHot = (at) => data[at] - data[at + 2] > 90;
  const hotIn = (y) => [...Array(width).keys()].filter((x) => isHot(4 * (y * width + x))).length;
  return [...Array(height).keys()].filter((y) => hotIn(y) > width / 2);
}"""


def params_of(viewer):
    query = parse_qs(urlsplit(viewer.page.url).fragment.partition("?")[2])
    return {name: values[0] for name, values in query.items()}


def picture(viewer, name):
    section = viewer.page.get_by_role("region", name=name, exact=True)
    return section, section.locator("canvas"), section.locator(".plot-readout")


@pytest.mark.parametrize(
    "name", ["tpu-inference", "nvidia-tf-bert", "amd-jax-conv-8gpu", "fresh-jax"]
)
def test_findings_are_on_the_first_screen(open_viewer, serve, sample, report_of, name):
    report = report_of(sample(name))
    viewer = open_viewer(serve(sample(name))).open_newest()
    expect(viewer.rows("What to fix")).to_have_count(len(report["findings"]))
    assert report["findings"]
    for row, finding in zip(viewer.rows("What to fix").all(), report["findings"], strict=True):
        expect(row).to_be_in_viewport(ratio=1)
        expect(row).to_contain_text(finding["text"])
        assert_shows(row.locator("th").inner_text(), finding["cost_ms"])
    viewer.rows("What to fix").first.get_by_role("link", name="Table of").click()
    assert params_of(viewer)["name"] == report["findings"][0]["table"]


def test_other_kinds_of_step_and_unused_devices_are_named(open_viewer, serve, tmp_path):
    space, now = Space("machine", START_UNIX_NS), 0
    space.plane("/device:GPU:1").line("Stream #7(Compute)").add("init", 0, 3 * US)
    for step, (name, ms) in enumerate([("fit", 30)] * 6 + [("validate", 2)] * 4):
        space.thread("python").add(name, now, ms * MS, step_num=step)
        space.plane("/device:GPU:0").line("Stream #7(Compute)").add("gemm", now, ms * MS)
        now += ms * MS
    space.write(tmp_path / "run" / "w0.xplane.pb")
    viewer = open_viewer(serve(tmp_path)).open_newest()
    expect(viewer.page.get_by_role("list", name="Notes")).to_contain_text("leave out GPU:1")
    viewer.page.get_by_role("link", name="Also 4 named validate (2.00 ms each)").click()
    expect(viewer.rows("step_kinds")).to_contain_text(["fit", "validate"])


def test_a_server_opens_with_its_latency(open_viewer, serve, report_of, tmp_path):
    latency = report_of(tpu_server(tmp_path))["requests"]
    viewer = open_viewer(serve(tmp_path)).open_newest()
    card = viewer.page.get_by_role("region", name="Request latency")
    expect(card).to_be_in_viewport(ratio=1)
    shown = card.locator("dd").all_inner_texts()
    for text, key in zip(shown, ("p50_ms", "p90_ms", "p99_ms", "mean_ms"), strict=False):
        assert_shows(text, latency[key])


def test_a_step_leads_to_its_events_by_keyboard(open_viewer, serve, table, tmp_path):
    tpu_training(tmp_path, hosts=3, late_input_ms=lambda host, step: 4 * (step == 3))
    (tmp_path / "worker2.xplane.pb").write_bytes(b"")
    viewer = open_viewer(serve(tmp_path)).open_newest()
    expect(viewer.problems).to_contain_text("worker2.xplane.pb")
    expect(viewer.page.get_by_role("list", name="Notes")).to_contain_text("lacks 2 devices")

    (tmp_path / "worker2.xplane.pb").unlink()
    steps = table(tmp_path, "steps")
    _, canvas, readout = picture(viewer, "Step time")
    canvas.focus()
    expect(readout).to_contain_text(f"Step {steps[3]['step']}:")
    viewer.page.keyboard.press("ArrowRight")
    expect(readout).to_contain_text(f"Step {steps[4]['step']}:")
    assert_shows(readout.inner_text().partition(":")[2], steps[4]["period_ms"])
    viewer.page.keyboard.press("Enter")
    explanation = viewer.page.get_by_role("complementary", name=f"Step {steps[4]['step']}")
    expect(explanation).to_contain_text("nothing in it stands out")
    start, _ = viewer.range_after(explanation.get_by_role("link", name="on the timeline").click)
    assert start == pytest.approx(1e6 * steps[4]["start_ms"], rel=1e-3)


def test_one_late_host_in_a_thousand_shows(open_viewer, serve, tmp_path):
    write_fleet(tmp_path, 1000, 6, lambda host, step: 2 * (host == 777))
    viewer = open_viewer(serve(tmp_path)).open_newest()
    section, canvas, readout = picture(viewer, "Hosts by step")
    expect(section.get_by_role("link", name="worker777")).to_be_visible()
    hot = canvas.evaluate(HOT_ROWS)
    assert len(hot) == 4
    assert hot[0] / canvas.bounding_box()["height"] == pytest.approx(0.777, abs=0.02)

    canvas.hover(position={"x": 10, "y": hot[0] - 6})
    box = canvas.bounding_box()
    viewer.page.mouse.down()
    viewer.page.mouse.move(box["x"] + box["width"] / 2 - 10, box["y"] + hot[0] + 1)
    viewer.page.mouse.up()
    expect(viewer.page).to_have_url(re.compile(r"steps=0-2&places=750-786"))
    expect(section.locator(".plot-axis")).to_have_text("012")
    viewer.page.go_back()
    expect(section.locator(".plot-axis")).to_have_text("012345")

    section.get_by_label("Measure").select_option("input")
    section.get_by_label("Sort by").select_option("lateness")
    expect(section.get_by_role("link").first).to_have_text("worker777")
    expect(viewer.page).to_have_url(re.compile("measure=input&order=lateness"))
    viewer.page.reload()
    canvas.hover(position={"x": 10, "y": 1})
    expect(readout).to_have_text("worker777, step 0: 3.00 ms, the most of 12 hosts")
    canvas.click(position={"x": 10, "y": 1})
    expect(viewer.page).to_have_url(re.compile("timeline.*host=worker777"))
