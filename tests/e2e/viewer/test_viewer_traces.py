"""The viewer on accelerator profiles, and on traces that are broken, odd or large."""

import re
from urllib.parse import parse_qs, urlsplit

import pytest
from answers import empty_cache
from built_traces import write_steps, write_trace
from playwright.sync_api import expect
from shared_traces import trace_set


@pytest.mark.parametrize(
    ("profile", "device"),
    [
        ("tpu-inference", "/device:TPU:"),
        ("nvidia-tf-bert", "/device:GPU:"),
        ("amd-jax-gemm", "/device:GPU:"),
    ],
)
def test_accelerator_profiles(open_viewer, serve, report_of, shared_profiles, profile, device):
    viewer = open_viewer(serve(shared_profiles / profile)).open_newest()
    report = report_of(shared_profiles / profile)
    viewer.assert_overview_shows(report)
    reasons = {gap["figure"]: gap["reason"] for gap in report["not_measured"]}
    expect(viewer.rows("Hosts").get_by_title(reasons["collective_wait_ms"]).first).to_be_visible()

    viewer.open_timeline().click("compute")
    expect(viewer.detail("Plane")).to_contain_text(device)
    assert viewer.details.locator(".literal dd").count() > 0


@pytest.mark.parametrize("bucket", ["gcs"], indirect=True)
@pytest.mark.jax
def test_an_indexed_session_opens_without_its_profiles(
    open_viewer, serve, fleetprof, sample, bucket, relay
):
    for file in sample("built-nccl").glob("*.xplane.pb"):
        bucket.put(f"run/{file.name}", file.read_bytes())
    fleetprof("index", bucket.url)
    empty_cache()
    viewer = open_viewer(serve(bucket.url))
    expect(viewer.rows("Sessions")).to_have_count(1)
    relay.requests.clear()  # The list has read the end of one profile, for the session's time.
    viewer.open_newest().open_timeline()
    assert viewer.runs("compute")
    assert any(".tracks" in request for request in relay.downloads())
    assert not any(".xplane.pb" in request for request in relay.downloads())


def test_a_broken_file_is_shown_above_the_good_ones(open_viewer, serve, report_of, tmp_path):
    write_steps(tmp_path / "run" / "good.xplane.pb")
    (tmp_path / "run" / "empty.xplane.pb").touch()
    report = report_of(tmp_path, status=3)
    viewer = open_viewer(serve(tmp_path)).open_newest()

    viewer.assert_overview_shows(report)
    expect(viewer.problems).to_contain_text("empty.xplane.pb")
    expect(viewer.problems).to_contain_text(report["problems"][0]["message"])
    assert viewer.problems.bounding_box()["y"] < viewer.headline.bounding_box()["y"]

    assert viewer.open_timeline().runs("compute")
    expect(viewer.problems).to_contain_text("empty.xplane.pb")


def test_a_session_of_only_a_broken_file_names_it(open_viewer, serve, shared_profiles):
    viewer = open_viewer(serve(shared_profiles / "broken-tpu-utf8-mangled"))
    named = re.compile(r"\.xplane\.pb.*mangled")
    expect(viewer.open_newest().problems).to_contain_text(named)
    viewer.page.get_by_role("link", name="Timeline").click()
    expect(viewer.headline).to_have_text("No events to draw")
    expect(viewer.problems).to_contain_text(named)


def test_markup_in_names_stays_text(open_viewer, serve, tmp_path):
    markup = "<img src=x onerror=alert(1)> & #1+2%"
    arguments = {"hlo_op": markup, "hlo_module": markup, markup: markup}
    path = tmp_path / markup / f"{markup}.xplane.pb"
    write_trace(path, {markup: [(markup, 0, 5, arguments)]}, warning=markup)
    viewer = open_viewer(serve(tmp_path))
    images = viewer.page.get_by_role("main").locator("img")

    expect(viewer.rows("Sessions").get_by_role("link").first).to_have_text(markup)
    expect(images).to_have_count(0)

    viewer.open_newest()
    for place in (viewer.problems, viewer.rows("Hosts"), viewer.rows("Top ops")):
        expect(place).to_contain_text(markup)
    expect(images).to_have_count(0)

    viewer.open_timeline().click("compute")
    expect(viewer.page.get_by_role("tooltip")).to_contain_text(markup)
    for name in ("Host", "Track", markup):
        expect(viewer.detail(name)).to_have_text(markup)
    expect(images).to_have_count(0)


def test_the_overview_follows_a_session_that_gains_a_host(open_viewer, serve, tmp_path):
    write_steps(tmp_path / "run" / "worker0.xplane.pb")
    viewer = open_viewer(serve(tmp_path)).open_newest()
    write_steps(tmp_path / "run" / "worker1.xplane.pb")
    expect(viewer.rows("Hosts")).to_contain_text(["worker0", "worker1"])


def test_an_outdated_timeline_reloads_and_keeps_its_selection(open_viewer, serve, tmp_path):
    write_steps(tmp_path / "run" / "worker1.xplane.pb")
    viewer = open_viewer(serve(tmp_path)).open_newest().open_timeline()
    viewer.click("compute")
    # With the list frozen, only a 409 can tell the page.
    listing = viewer.page.evaluate("fetch('api/sessions').then((reply) => reply.json())")
    viewer.page.route("**/api/sessions", lambda route: route.fulfill(json=listing))
    viewer.tolerate("409")

    write_steps(tmp_path / "run" / "worker0.xplane.pb")
    open_viewer(viewer.page.url).label("worker0").wait_for()
    viewer.page.keyboard.press("w")
    expect(viewer.label("worker0")).to_be_visible()
    assert viewer.runs("compute")
    expect(viewer.detail("Host")).to_have_text("worker1")


def test_an_event_of_nanoseconds_can_be_reached(open_viewer, serve, tmp_path):
    op = {"hlo_op": "tiny", "hlo_module": "jit_f"}
    write_trace(
        tmp_path / "run" / "host.xplane.pb",
        {"python": [("wait", 0, 60_000, {})], "worker": [("tiny", 31_234.567891, 20e-6, op)]},
    )
    viewer = open_viewer(serve(tmp_path)).open_newest().open_timeline()
    viewer.click("compute")
    expect(viewer.detail("Duration")).to_have_text("20 ns")
    viewer.page.keyboard.press("f")
    expect(viewer.page.get_by_text("25 ns shown")).to_be_visible()
    drawn = max(width for _, _, width in viewer.runs("compute"))
    assert drawn == pytest.approx(viewer.canvas.bounding_box()["width"] * 20 / 25, abs=4)


def test_only_the_visible_lanes_of_a_deep_stack_are_requested(open_viewer, serve, tmp_path):
    stack = [(f"frame{depth}", depth, 2 * (600 - depth), {}) for depth in range(500)]
    write_trace(tmp_path / "run" / "host.xplane.pb", {"python": stack})
    viewer = open_viewer(serve(tmp_path)).open_newest().open_timeline()
    lanes = []

    def record(request):
        for rows in parse_qs(urlsplit(request.url).query).get("rows", []):
            lanes.extend(rows.split(","))

    viewer.page.on("request", record)
    viewer.label("493 deeper lanes").click()
    viewer.wait_until_drawn()
    viewer.tracks.evaluate("(tracks) => tracks.scrollTo(0, tracks.scrollHeight)")
    viewer.wait_until_drawn()
    assert 60 < len(lanes) < 100

    box = viewer.canvas.bounding_box()
    viewer.page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] - 8)
    expect(viewer.details.get_by_role("heading")).to_have_text("frame499")
    viewer.wait_until_drawn()
    below = "(tracks) => tracks.scrollHeight - tracks.scrollTop - tracks.clientHeight"
    assert viewer.tracks.evaluate(below) == 0, "the details cover the selected row"


def test_one_of_a_thousand_hosts_can_be_found(open_viewer, serve, tmp_path):
    for index in range(1000):
        write_steps(tmp_path / "run" / f"worker{index}.xplane.pb")
    viewer = open_viewer(serve(tmp_path)).open_newest()
    expect(viewer.rows("Hosts")).to_have_count(16)
    viewer.page.get_by_role("button", name="Show all 1,000 hosts").click()
    expect(viewer.rows("Hosts")).to_have_count(1000)

    viewer.page.get_by_role("searchbox").fill("worker777")
    viewer.rows("Hosts").get_by_role("link", name="worker777").click()
    expect(viewer.label("worker777")).to_be_in_viewport()
    assert viewer.tracks.locator(".track-label").count() < 40
    viewer.click("compute")
    expect(viewer.detail("Host")).to_contain_text("worker7")


def test_a_lone_step_has_the_length_that_shares_are_of(open_viewer, serve):
    viewer = open_viewer(serve(trace_set("sglang-decode"))).open_newest()
    steps = viewer.page.get_by_role("region", name="Steps", exact=True)
    expect(steps).to_contain_text("465 ms")
    expect(steps).to_contain_text("the pauses around that take 10.4 ms")
