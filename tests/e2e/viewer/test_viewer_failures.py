"""A request that fails is shown, and can be repeated."""

import shutil
import signal
import subprocess

import pytest
from built_traces import write_fleet, write_steps
from playwright.sync_api import expect

from tools.paths import FLEETPROF


@pytest.fixture
def open_run(open_viewer, serve, tmp_path):
    """Opens the list of one session, `run`. `visit` leads on from there."""
    write_fleet(tmp_path / "run", hosts=2, steps=6)
    viewer = open_viewer(serve(tmp_path))
    viewer.tolerate("Failed to load resource")
    expect(viewer.rows("Sessions")).to_have_count(1)
    return viewer


def visit(viewer, view, query=""):
    viewer.page.evaluate("(hash) => (location.hash = hash)", f"#/{view}?session=run&{query}")


def drop(viewer, route):
    """Cuts the route's requests off, while all others work. Returns what ends that."""
    pattern = f"**/api/{route}"
    viewer.page.route(pattern, lambda request: request.abort())
    return lambda: viewer.page.unroute(pattern)


def retry(viewer, mend, complaint):
    alert = viewer.page.get_by_role("alert")
    expect(alert).to_contain_text(complaint)
    mend()
    alert.get_by_role("button", name="Try again").click()
    expect(alert).to_have_count(0)


FOUND = "search=dot.1&find=1"
AREA = "area=0..1e9&from=worker0&to=worker1"


@pytest.mark.parametrize(
    ("view", "query", "route", "complaint", "outcome"),
    [
        ("timeline", "search=dot.1", "timeline/search?*", "search failed", "12 matches"),
        ("timeline", FOUND, "timeline/match?*", "looked up", "1 of 12 matches"),
        ("timeline", FOUND, "timeline/event?*", "looked up", "Self time"),
        ("timeline", FOUND, "timeline/related?*", "launches and source", "HLO op"),
        ("timeline", AREA, "timeline/totals?*", "totals", "load_batch"),
        ("overview", "", "overview/steps?*", "steps could not", "Click a step"),
        ("overview", "", "overview/heat?*", "hosts could not", "Click a cell"),
        ("overview", "step=2", "report?*steps=2", "replayed", "Step 2"),
        ("overview", "fix=even", "whatif?*", "replayed", "A step would"),
        ("tables", "name=steps", "tables?*", "does not answer", "steps12"),
        ("tables", "name=hlo", "table?*name=programs*", "programs", "The costliest"),
        ("sql", "", "query/schema", "tables could not", "SQLite, read-only"),
    ],
)
@pytest.mark.extended
def test_a_dropped_request_is_shown_and_repeated(open_run, view, query, route, complaint, outcome):
    mend = drop(open_run, route)
    visit(open_run, view, query)
    retry(open_run, mend, complaint)
    expect(open_run.page.locator("#app")).to_contain_text(outcome)


@pytest.mark.parametrize(
    ("route", "kind"), [("timeline/slices?*", "compute"), ("critical_path?*", "alert")]
)
def test_a_dropped_picture_is_shown_and_repeated(open_run, route, kind):
    mend = drop(open_run, route)
    visit(open_run, "timeline", "path=1")
    # The banner and the derived rows each move the rows, which asks for their pictures anew.
    expect(open_run.page.get_by_role("alert")).to_be_visible()
    open_run.wait_until_drawn()
    retry(open_run, mend, "could not be drawn")
    assert open_run.runs(kind)


def test_a_link_to_a_derived_row_outlasts_a_dropped_request(open_viewer, serve, sample):
    viewer = open_viewer(serve(sample("amd-jax-gemm"))).open_newest().open_timeline()
    viewer.tolerate("Failed to load resource")
    viewer.page.get_by_role("searchbox", name="Filter tracks").fill("XLA Modules")
    viewer.wait_until_drawn()
    viewer.tracks.press(".")
    expect(viewer.detail("Track")).to_have_text("XLA Modules, derived")
    viewer.page.wait_for_url("**track=**")

    mend = drop(viewer, "timeline/derived?*")
    viewer.page.reload()
    expect(viewer.page.get_by_role("alert")).to_be_visible()
    expect(viewer.details).to_have_count(0)
    retry(viewer, mend, "Derived rows")
    expect(viewer.detail("Track")).to_have_text("XLA Modules, derived")


def test_a_dropped_click_is_shown_and_repeated(open_run):
    viewer, page = open_run, open_run.page
    visit(viewer, "timeline")
    point = viewer.point_at("compute")
    mend = drop(viewer, "timeline/pick?*")
    page.mouse.move(*point)
    expect(page.get_by_role("tooltip")).to_contain_text("does not answer")
    page.mouse.click(*point)
    retry(viewer, mend, "looked up")
    expect(viewer.details).to_contain_text("dot.1")

    visit(viewer, "overview")
    mend = drop(viewer, "overview/moment?*")
    page.get_by_role("region", name="Hosts by step").locator("canvas").click()
    retry(viewer, mend, "could not be opened")
    expect(viewer.tracks).to_be_visible()


def test_an_earlier_answer_does_not_pass_for_one_that_failed(open_run):
    viewer, page = open_run, open_run.page
    visit(viewer, "timeline", "search=dot.1")
    matches = page.get_by_role("status", name="Matches")
    expect(matches).to_have_text("12 matches")
    drop(viewer, "timeline/search?*")
    page.get_by_role("searchbox", name="Search events").fill("absent")
    expect(matches).to_have_text("Not searched")

    visit(viewer, "overview")
    heat = page.get_by_role("region", name="Hosts by step").locator("canvas")
    expect(heat).to_be_visible()
    drop(viewer, "overview/heat?*")
    page.get_by_label("Measure", exact=True).select_option(index=1)
    expect(heat).to_have_count(0)


@pytest.mark.parametrize("noticed", [True, False])
@pytest.mark.extended
def test_next_match_goes_on_after_the_files_change(open_run, open_viewer, tmp_path, noticed):
    viewer, page = open_run, open_run.page
    visit(viewer, "timeline", f"{FOUND}&host=worker1")
    expect(viewer.detail("Host")).to_have_text("worker1")
    viewer.wait_until_drawn()
    page.wait_for_url("**track=**")
    if not noticed:
        listing = page.evaluate("fetch('api/sessions').then((reply) => reply.json())")
        page.route("**/api/sessions", lambda route: route.fulfill(json=listing))

    # The second time, the page must not be stuck with the first refusal.
    for host, count in [("early0", 17), ("early1", 22)]:
        write_steps(tmp_path / f"{host}.xplane.pb.new")
        (tmp_path / f"{host}.xplane.pb.new").rename(tmp_path / "run" / f"{host}.xplane.pb")
        fresh = open_viewer(page.url)
        fresh.tolerate("409")
        wanted = fresh.page.get_by_role("status", name="Matches")
        expect(wanted).to_have_text(f"{count} matches")
        fresh.wait_until_drawn()
        fresh.page.keyboard.press("n")
        expect(wanted).to_contain_text(f"of {count} matches")

        matches = page.get_by_role("status", name="Matches")
        if noticed:
            expect(matches).to_have_text(f"{count} matches")
        before = page.url
        page.keyboard.press("n")
        expect(matches).to_have_text(wanted.inner_text())
        expect(page).not_to_have_url(before)
        expect(page.get_by_role("alert")).to_have_count(0)


def test_a_deleted_session_gets_one_message_in_every_view(open_run, tmp_path):
    viewer, page = open_run, open_run.page
    visit(viewer, "timeline", FOUND)
    expect(viewer.details).to_be_visible()
    page.wait_for_url("**track=**")
    shutil.rmtree(tmp_path / "run")
    expect(viewer.headline).to_have_text("This session was deleted")
    expect(page.get_by_role("alert")).to_have_count(1)

    for view in ("Overview", "Tables", "Compare", "SQL", "Timeline"):
        page.get_by_role("navigation").get_by_role("link", name=view).click()
        expect(page).to_have_title(f"{view} · run · fleetprof")
        expect(viewer.headline).to_have_text("This session could not be opened")
        expect(page.get_by_role("alert")).to_have_count(1)

    write_steps(tmp_path / "run" / "worker0.xplane.pb")
    expect(viewer.label("worker0")).to_be_visible()


def test_a_frozen_server_is_reported_and_the_page_goes_on_after_it(open_viewer, tmp_path):
    write_steps(tmp_path / "run" / "worker0.xplane.pb")
    command = [FLEETPROF, "serve", tmp_path, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            viewer = open_viewer(server.stdout.readline().strip())
            page, alert = viewer.page, viewer.page.get_by_role("alert")
            page.clock.install()
            page.reload()
            viewer.open_newest()
            server.send_signal(signal.SIGSTOP)
            page.get_by_role("navigation").get_by_role("link", name="Timeline").click()
            page.clock.run_for(15_000)
            expect(alert).to_contain_text("The server has stopped answering")

            server.send_signal(signal.SIGCONT)
            expect(alert).to_have_count(0)
            assert viewer.runs("compute")
            page.close()
        finally:
            server.kill()
