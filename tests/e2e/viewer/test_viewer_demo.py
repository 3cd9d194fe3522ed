import pytest
from playwright.sync_api import expect
from viewer_page import milliseconds


@pytest.fixture(scope="module")
def report(demo, report_of):
    return report_of(demo.log_directory)


@pytest.fixture
def example(open_viewer, demo):
    """The timeline at the straggler's example."""
    viewer = open_viewer(demo.url).open_newest()
    viewer.page.get_by_role("link", name="Show it on the timeline").click()
    viewer.wait_until_drawn()
    return viewer


def test_the_overview_shows_the_report_and_puts_the_slow_host_first(open_viewer, demo, report):
    viewer = open_viewer(demo.url).open_newest()
    viewer.assert_overview_shows(report)
    expect(viewer.rows("Hosts").nth(0)).to_contain_text(demo.slow_host)
    expect(viewer.rows("Hosts").nth(1)).to_contain_text(report["stragglers"][0]["cause"])

    waits = viewer.rows("Hosts").locator(".fill-waiting").all()
    *slow, first, second = (wait.bounding_box()["width"] for wait in waits)
    assert min(first, second) > max([50, *slow])


@pytest.mark.parametrize(("scheme", "density"), [("light", 1), ("dark", 2)])
def test_every_host_is_drawn_on_one_screen(open_viewer, demo, report, scheme, density):
    viewer = open_viewer(demo.url, color_scheme=scheme, device_scale_factor=density)
    viewer.open_newest().open_timeline()
    width = viewer.canvas.bounding_box()["width"]
    assert viewer.canvas.get_attribute("width") == str(round(width * density))

    tops = [viewer.label(host["name"]).bounding_box()["y"] for host in report["hosts"]]
    for kind in ("step", "input", "collective"):
        heights = {y for _, y, _ in viewer.runs(kind)}
        for top, bottom in zip(tops, [*tops[1:], 720], strict=True):
            assert any(top < y < bottom for y in heights), (kind, top)


def test_the_example_leads_to_the_cause(example, demo, report):
    straggler = report["stragglers"][0]
    assert example.linked_range() == pytest.approx(
        (straggler["example"]["start_ns"], straggler["example"]["end_ns"])
    )

    example.page.mouse.move(*example.point_at("input"))
    expect(example.page.get_by_role("tooltip")).to_contain_text(straggler["cause"])
    expect(example.page.get_by_role("tooltip")).to_contain_text(" ms")
    example.click("input")
    expect(example.details.get_by_role("heading")).to_have_text(straggler["cause"])
    expect(example.detail("Host")).to_have_text(demo.slow_host)
    assert milliseconds(example.detail("Duration").inner_text()) > straggler["cause_excess_ms"] / 2

    example.page.keyboard.press("Escape")
    expect(example.details).to_have_count(0)


def test_keys_zoom_and_pan(example):
    def press(key):
        return example.range_after(lambda: example.page.keyboard.press(key))

    start, end = example.linked_range()
    picture = example.runs("input")
    near_start, near_end = press("w")
    assert start < near_start < near_end < end
    assert example.runs("input") != picture

    later_start, later_end = press("d")
    assert later_start > near_start
    assert later_end - later_start == pytest.approx(near_end - near_start)
    assert press("a")[0] < later_start
    far_start, far_end = press("s")
    assert far_end - far_start > near_end - near_start
    assert press("0") is None

    example.page.keyboard.press("?")
    expect(example.page.get_by_role("dialog")).to_contain_text("Zoom in")
    example.page.keyboard.press("Escape")
    expect(example.page.get_by_role("dialog")).to_have_count(0)


def test_the_pointer_zooms_about_itself_and_pans(example):
    page = example.page
    box = example.canvas.bounding_box()
    x, y = box["x"] + box["width"] / 4, box["y"] + 100

    def wheel(key, pixels):
        page.keyboard.down(key)
        page.mouse.wheel(0, pixels)
        page.keyboard.up(key)

    def drag_left():
        page.keyboard.down("Shift")
        example.drag((x, y), (x - 100, y))
        page.keyboard.up("Shift")

    page.mouse.move(x, y)
    start, end = example.linked_range()
    near_start, near_end = example.range_after(lambda: wheel("Control", -100))
    per_pixel = (near_end - near_start) / box["width"]
    assert near_end - near_start < end - start
    under_pointer = pytest.approx(start + (end - start) / 4, abs=per_pixel)
    assert near_start + (near_end - near_start) / 4 == under_pointer

    shifted, _ = example.range_after(lambda: wheel("Shift", 50))
    assert shifted == pytest.approx(near_start + 50 * per_pixel, abs=per_pixel)
    dragged, _ = example.range_after(drag_left)
    assert dragged == pytest.approx(shifted + 100 * per_pixel, abs=per_pixel)
    expect(example.details).to_have_count(0)


def test_a_link_restores_the_view_and_back_leaves_it(example, open_viewer, report):
    page = example.page
    host = report["hosts"][0]["name"]
    example.scroll_to_top()
    example.label(host).click()
    page.wait_for_url("**toggle=**")
    example.click("collective")
    expect(example.detail("hlo_module")).to_have_text("jit_train_step")
    length_ns = milliseconds(example.detail("Duration").inner_text()) * 1e6
    page.wait_for_url("**track=**")
    start, end = example.range_after(lambda: page.keyboard.press("f"))
    assert length_ns < end - start < 1.5 * length_ns

    shared = open_viewer(page.url)
    expect(shared.details).to_have_text(example.details.text_content())
    widest = max(width for _, _, width in shared.runs("collective"))
    assert widest > shared.canvas.bounding_box()["width"] / 1.5
    # Each page has scrolled to the event from where it was.
    shared.scroll_to_top()
    example.scroll_to_top()
    expect(shared.label(host)).to_have_attribute("aria-expanded", "false")
    assert shared.runs("collective") == example.runs("collective")

    page.go_back()
    expect(example.headline).to_have_text(report["finding"])


def test_the_app_works_under_a_path_prefix(open_viewer, demo):
    viewer = open_viewer(demo.url)
    root = demo.url.rstrip("/")
    prefixed = f"{root}/team/viewer"

    def proxy(route):
        url = route.request.url
        if url.startswith(prefixed):
            route.fulfill(response=route.fetch(url=url.replace(prefixed, root)))
        else:
            route.fulfill(status=404)

    expect(viewer.rows("Sessions")).to_have_count(1)
    # Or the open page would poll through the proxy, without the prefix.
    viewer.page.goto("about:blank")
    viewer.page.route("**", proxy)
    viewer.page.goto(f"{prefixed}/")
    assert viewer.open_newest().open_timeline().runs("collective")
    viewer.page.goto("about:blank")
    viewer.page.unroute_all(behavior="ignoreErrors")
