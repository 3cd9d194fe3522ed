"""Searching, selecting, pinning and linking in the timeline."""

import gzip
from urllib.parse import urlencode

import pytest
from api_client import get
from built_traces import write_steps, write_trace
from chrome_traces import read_slices
from playwright.sync_api import expect
from viewer_page import assert_shows


@pytest.fixture
def open_timeline(open_viewer, serve):
    def open_at(path, **view):
        url = serve(path)
        query = urlencode({"session": get(url, "sessions")[0]["name"], **view})
        viewer = open_viewer(f"{url}#/timeline?{query}")
        viewer.wait_until_drawn()
        return viewer

    return open_at


def title_of(viewer):
    return viewer.details.get_by_role("heading", level=2)


def test_a_search_counts_marks_and_visits_its_matches(open_timeline, sample, table):
    path, name = sample("tpu-inference"), "broadcast_add_fusion.2"
    count = sum(row["count"] for row in table(path, "hlo_ops") if row["op"] == name)
    viewer = open_timeline(path)
    page, matches = viewer.page, viewer.page.get_by_role("status", name="Matches")
    assert max(width for _, _, width in viewer.runs("copy")) > 4

    page.keyboard.press("/")
    page.keyboard.type(f'"{name}"')
    expect(matches).to_have_text(f"{count:,} matches")
    assert viewer.runs("compute")
    assert all(width <= 4 for _, _, width in viewer.runs("copy")), "the rest is not faded"
    assert page.locator(".strip-matches").get_attribute("d")
    for key, number in [("Enter", 1), ("Enter", 2), ("Shift+Enter", 1), ("Shift+Enter", count)]:
        page.keyboard.press(key)
        expect(matches).to_have_text(f"{number:,} of {count:,} matches")
    expect(title_of(viewer)).to_have_text(name)
    expect(viewer.detail("Source")).to_contain_text("host_offload_stress_test.py:29")

    viewer.details.get_by_role("link", name="Op", exact=True).click()
    expect(page.get_by_role("main")).to_contain_text(name)
    page.go_back()
    expect(title_of(viewer)).to_have_text(name)


def test_a_link_selects_the_first_match_on_its_host_and_unfolds_it(open_timeline, tmp_path):
    for index in range(60):
        write_steps(tmp_path / f"worker{index}.xplane.pb")
    stack = [(f"frame{depth}", depth / 10, 40 - depth / 5, {}) for depth in range(100)]
    write_trace(tmp_path / "worker60.xplane.pb", {"python": stack})
    link = {"host": "worker50", "time": "20000000..45000000", "search": '"dot.1"', "find": 1}
    viewer = open_timeline(tmp_path, **link)
    expect(viewer.detail("Host")).to_have_text("worker50")
    expect(viewer.detail("Start")).to_have_text("22 ms")
    expect(viewer.detail("Step")).to_have_text("2")
    expect(viewer.label("worker50")).to_be_in_viewport()

    viewer.page.get_by_role("searchbox", name="Search events").fill("frame90")
    viewer.page.keyboard.press("Enter")
    expect(title_of(viewer)).to_have_text("frame90")
    expect(viewer.label("93 deeper lanes")).to_have_attribute("aria-expanded", "true")


def test_keys_step_through_events_and_follow_a_launch(open_timeline, sample):
    viewer = open_timeline(sample("nvidia-tf-bert"), search="fillphilox", find=1)
    press = viewer.page.keyboard.press
    expect(viewer.detail("Launched")).to_be_visible()
    press("]")
    expect(viewer.detail("Launched by")).to_be_visible()
    kernel, start = title_of(viewer).inner_text(), viewer.detail("Start").inner_text()

    press("[")
    expect(viewer.detail("Plane")).to_have_text("/host:CPU")
    expect(viewer.detail("Launched")).to_contain_text(kernel)
    press("]")
    expect(viewer.detail("Start")).to_have_text(start)
    viewer.wait_until_drawn()
    press(".")
    expect(viewer.detail("Start")).not_to_have_text(start)
    viewer.wait_until_drawn()
    press("ArrowLeft")
    expect(viewer.detail("Start")).to_have_text(start)
    viewer.page.go_back()
    expect(viewer.detail("Plane")).to_have_text("/host:CPU")


def test_an_area_has_the_totals_of_the_kernel_table(open_timeline, open_viewer, sample, table):
    path = sample("amd-jax-gemm")
    viewer = open_timeline(path, filter="stream")
    box = viewer.canvas.bounding_box()
    viewer.drag((box["x"] + 1, box["y"] + 10), (box["x"] + box["width"] + 5, box["y"] + 10))

    kernel = max(table(path, "kernels"), key=lambda row: row["total_us"])
    totals = viewer.page.get_by_role("region", name="Area totals")
    first = totals.locator("tbody tr").first
    expect(first).to_contain_text(kernel["name"][:40])
    *_, count, total, _, _, _ = filter(None, first.locator("th, td").all_inner_texts())
    assert count == str(kernel["count"])
    assert_shows(total, kernel["total_us"] / 1000)

    viewer.page.wait_for_url("**area=**")
    shared = open_viewer(viewer.page.url).page.get_by_role("region", name="Area totals")
    expect(shared).to_have_text(totals.text_content())


def test_a_collective_lists_its_hosts_with_the_slow_one_first(open_timeline, demo):
    viewer = open_timeline(demo.log_directory, time="500000000..600000000")
    viewer.click("collective")
    arrivals = viewer.details.locator("tbody tr")
    expect(arrivals).to_have_count(3)
    expect(arrivals.first).to_contain_text(demo.slow_host)
    arrivals.first.get_by_role("button").click()
    expect(viewer.detail("Host")).to_have_text(demo.slow_host)


@pytest.mark.jax
def test_a_link_keeps_pins_marks_the_filter_and_a_derived_span(open_timeline, open_viewer, sample):
    viewer = open_timeline(sample("built-nccl"), host="worker1", search="train.py:12", find=1)
    expect(viewer.detail("Track")).to_have_text("Source code, derived")
    viewer.wait_until_drawn()
    for key in "pmt":
        viewer.page.keyboard.press(key)
    viewer.page.keyboard.type("worker0 gpu:1 stream")
    viewer.page.wait_for_url("**stream**")
    assert {"pin", "mark", "filter", "search", "track", "at"} <= set(viewer.linked())

    shared = open_viewer(viewer.page.url)
    expect(shared.detail("Start")).to_have_text(viewer.detail("Start").inner_text())
    expect(shared.tracks.locator(".pinned")).to_contain_text("Source code")
    expect(shared.tracks.get_by_title("Stream #")).to_have_count(3 + 3)
    expect(shared.tracks.get_by_title("queue depth")).to_have_count(3)
    assert shared.runs("alert") == viewer.runs("alert") != []
    shared.page.keyboard.press("Shift+M")
    assert shared.runs("alert") == []


def test_the_last_of_thousands_of_tracks_can_be_scrolled_to(open_timeline, tmp_path):
    threads = {f"thread{index}": [(f"work{index}", 0, 1, {})] for index in range(3000)}
    write_trace(tmp_path / "host.xplane.pb", threads)
    viewer = open_timeline(tmp_path)
    viewer.tracks.evaluate("(tracks) => tracks.scrollTo(0, tracks.scrollHeight)")
    viewer.wait_until_drawn()
    box = viewer.canvas.bounding_box()
    viewer.page.mouse.click(box["x"] + 100, box["y"] + box["height"] - 8)
    expect(title_of(viewer)).to_have_text("work2999")


def test_the_time_shown_can_be_exported(open_timeline, tmp_path):
    write_steps(tmp_path / "run" / "host.xplane.pb")
    page = open_timeline(tmp_path, time="11000000..19000000").page
    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    slices = read_slices(gzip.decompress(download.value.path().read_bytes()))
    assert [(each.name, each.start) for each in slices] == [("train", 10e6), ("dot.1", 12e6)]


def test_back_returns_to_a_view_that_was_left_at_once(open_timeline, tmp_path):
    write_steps(tmp_path / "run" / "host.xplane.pb")
    page = open_timeline(tmp_path).page
    page.get_by_role("button", name="All lanes").evaluate(
        """async (button) => {
          button.click();
          await new Promise(setTimeout);
          document.querySelector('nav a[href*="overview"]').click();
        }"""
    )
    page.wait_for_url("**/overview?**")
    page.go_back()
    expect(page.get_by_role("button", name="All lanes")).to_have_attribute("aria-pressed", "true")
