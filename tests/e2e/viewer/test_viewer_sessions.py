import os
import re
import shutil

import pytest
from built_traces import timed_profile, tiny_profile, write_steps
from playwright.sync_api import expect

from tools.relay import Relay


def test_an_empty_directory_says_where_it_looked_until_a_session_appears(
    open_viewer, serve, tmp_path
):
    viewer = open_viewer(serve(tmp_path))
    expect(viewer.headline).to_have_text("No sessions yet")
    expect(viewer.page.locator("pre")).to_contain_text(f"fleetprof capture -l {tmp_path} -n")
    expect(viewer.page.get_by_role("main")).to_contain_text("must be started with fleetprof run")

    write_steps(tmp_path / "first" / "worker0.xplane.pb")
    expect(viewer.rows("Sessions")).to_contain_text(["first"])
    write_steps(tmp_path / "second" / "worker0.xplane.pb")
    expect(viewer.rows("Sessions")).to_contain_text(["second", "first"])


def test_the_filter_finds_a_host_and_outlasts_a_visit(open_viewer, serve, tmp_path):
    write_steps(tmp_path / "first" / "alpha.xplane.pb")
    write_steps(tmp_path / "second" / "beta.xplane.pb")
    viewer = open_viewer(serve(tmp_path))
    viewer.page.get_by_role("searchbox").fill("ALPHA")
    viewer.page.wait_for_url("**filter=ALPHA")

    viewer.open_newest().page.go_back()
    expect(viewer.rows("Sessions")).to_have_count(1)
    expect(viewer.rows("Sessions")).to_contain_text("first")


def test_a_lost_server_is_reported_and_the_list_kept(open_viewer, serve, tmp_path):
    write_steps(tmp_path / "run" / "worker0.xplane.pb")
    viewer = open_viewer(serve(tmp_path))
    expect(viewer.rows("Sessions")).to_have_count(1)

    viewer.tolerate("ERR_INTERNET_DISCONNECTED")
    viewer.page.context.set_offline(True)
    expect(viewer.page.get_by_role("alert")).to_contain_text("Disconnected")
    expect(viewer.rows("Sessions")).to_have_count(1)
    viewer.page.context.set_offline(False)
    expect(viewer.page.get_by_role("alert")).to_have_count(0)


def test_a_directory_that_vanished_is_not_shown_as_empty(open_viewer, serve, tmp_path):
    logs = tmp_path / "logs"
    logs.mkdir()
    viewer = open_viewer(serve(logs))
    expect(viewer.headline).to_have_text("No sessions yet")

    viewer.tolerate("Failed to load resource")
    logs.rmdir()
    expect(viewer.headline).to_have_text("Could not look for sessions")
    expect(viewer.page.get_by_role("alert")).to_contain_text(str(logs))


def test_a_hidden_page_does_not_poll(open_viewer, serve, tmp_path):
    viewer = open_viewer(serve(tmp_path))
    page = viewer.page
    expect(viewer.headline).to_have_text("No sessions yet")
    # Headless Chromium never hides a page by itself.
    set_hidden = """(value) => {
      Object.defineProperty(document, "hidden", { value, configurable: true });
      document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page.evaluate(set_hidden, True)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    write_steps(tmp_path / "run" / "worker0.xplane.pb")
    page.wait_for_timeout(3000)
    assert [url for url in requests if "/api/" in url] == []

    page.evaluate(set_hidden, False)
    expect(viewer.rows("Sessions")).to_have_count(1)


def test_a_link_to_a_missing_session_says_so(open_viewer, serve, tmp_path):
    url = serve(tmp_path)
    viewer = open_viewer(url)
    viewer.tolerate("404")
    viewer.page.goto(f"{url}#/overview?session=gone")
    expect(viewer.headline).to_have_text("This session could not be opened")
    expect(viewer.page.get_by_role("alert")).to_contain_text("gone")


def test_a_link_followed_before_the_first_paint_is_not_lost(open_viewer, serve, tmp_path):
    write_steps(tmp_path / "run" / "worker0.xplane.pb")
    viewer = open_viewer(serve(tmp_path))
    viewer.page.add_init_script(
        'addEventListener("DOMContentLoaded", () => (location.hash = "#/overview?session=run"))'
    )
    viewer.page.reload()
    expect(viewer.page.locator(".finding")).to_contain_text("1 host")


def open_link(open_viewer, url, session):
    viewer = open_viewer(url)
    viewer.page.goto(f"{url}#/overview?session={session}")
    return viewer, viewer.page.locator(".finding")


def test_a_link_by_the_folders_name_follows_its_session(open_viewer, serve, folder):
    folder.put("a/plugins/profile/s/w0.xplane.pb", timed_profile(0, 5, events=2))
    viewer, finding = open_link(open_viewer, serve(folder.url), "s")
    expect(finding).to_contain_text("1 host · 2 events")
    folder.put("a/plugins/profile/s/w1.xplane.pb", timed_profile(0, 5, events=3))
    expect(finding).to_contain_text("2 hosts · 5 events")

    folder.put("b/plugins/profile/s/w0.xplane.pb", timed_profile(600, 605))
    folder.put("a/plugins/profile/s/w2.xplane.pb", timed_profile(0, 5, events=4))
    expect(finding).to_contain_text("3 hosts · 9 events")
    expect(viewer.page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize("other_run", ["a", "b"])
def test_another_capture_never_takes_a_deleted_ones_place_unannounced(
    open_viewer, serve, folder, other_run
):
    folder.put("a/plugins/profile/s/w0.xplane.pb", timed_profile(0, 5, events=2))
    viewer, finding = open_link(open_viewer, serve(folder.url), "s")
    expect(finding).to_contain_text("2 events")

    viewer.tolerate("404")
    shutil.rmtree(folder.path / "a")
    folder.put(f"{other_run}/plugins/profile/s/w0.xplane.pb", timed_profile(600, 605, events=7))
    expect(viewer.headline).to_have_text("This session was deleted or replaced")
    viewer.page.get_by_role("link", name="Open that one").click()
    expect(finding).to_contain_text("7 events")


def test_the_overview_says_what_was_merged(open_viewer, serve, folder):
    for rank in ("r0", "r1"):
        folder.put(f"{rank}/plugins/profile/warm/box.xplane.pb", timed_profile(0, 5))
    viewer = open_viewer(serve(folder.url), timezone_id="UTC")
    expect(viewer.rows("Sessions")).to_have_text([re.compile("2 folders.*2026-12-25 12:00:00")])
    notes = viewer.open_newest().page.get_by_role("list", name="Notes")
    expect(notes).to_contain_text(re.compile("Merged from 2 folders.*r0/warm, r1/warm"))


@pytest.mark.extended
def test_an_unreachable_bucket_keeps_its_sessions_and_says_how_old_they_are(
    open_viewer, serve, gcs, monkeypatch
):
    gcs.put("run/h.xplane.pb", tiny_profile(1))
    with Relay(gcs.endpoint) as relay:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", relay.url)
        viewer = open_viewer(serve(gcs.url))
        expect(viewer.rows("Sessions")).to_contain_text(["run"])

        relay.cut = True
        banner = viewer.page.get_by_role("alert")
        expect(banner).to_contain_text(re.compile(r"what was there \d+ s ago.*unreachable"))
        expect(viewer.rows("Sessions")).to_contain_text(["run"])
        relay.cut = False
        expect(banner).to_have_count(0)


def test_the_list_is_searched_by_time_and_shows_problems(open_viewer, serve, tmp_path):
    write_steps(tmp_path / "new" / "worker0.xplane.pb")
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "worker0.xplane.pb").touch()
    os.utime(tmp_path / "old" / "worker0.xplane.pb", (1_700_000_000, 1_700_000_000))
    viewer = open_viewer(serve(tmp_path), timezone_id="Asia/Tokyo")
    viewer.page.get_by_role("searchbox").fill("2023-11-15 07:13")
    expect(viewer.rows("Sessions")).to_have_text([re.compile("^old.*1 problem")])

    viewer.page.get_by_role("searchbox").fill("nothing")
    viewer.page.wait_for_url("**filter=nothing")
    viewer.page.get_by_role("link", name="Show all").click()
    expect(viewer.rows("Sessions")).to_have_count(2)
