"""What all views share: progress, themes, the keyboard and the history."""

import pytest
from built_traces import tiny_profile, write_steps
from playwright.sync_api import expect

from tools.relay import Relay


def brightness(page):
    colour = page.evaluate("getComputedStyle(document.documentElement).backgroundColor")
    return "light" if int(colour[4:].split(",")[0]) > 128 else "dark"


@pytest.mark.extended
def test_loading_shows_how_many_files_are_read(open_viewer, serve, gcs, monkeypatch):
    for host in ("a", "b", "late"):
        gcs.put(f"run/{host}.xplane.pb", tiny_profile(1, padding=1_000_000))
    with Relay(gcs.endpoint) as relay:
        monkeypatch.setenv("STORAGE_EMULATOR_HOST", relay.url)
        url = serve(gcs.url)
        with relay.stalling("late.xplane.pb"):
            page = open_viewer(f"{url}#/overview?session=run").page
            for view in ("Overview", "Timeline"):
                page.get_by_role("navigation").get_by_role("link", name=view).click()
                expect(page.locator(".loading")).to_contain_text("2 of 3 files · 2.0 MB of 3.0 MB")
        expect(page.get_by_role("progressbar")).to_have_count(0)
        expect(page.locator("canvas").first).to_be_visible()


def test_the_theme_follows_the_system_until_one_is_chosen(open_viewer, serve, tmp_path):
    page = open_viewer(serve(tmp_path), color_scheme="dark").page
    switch = page.get_by_role("button", name="Theme")
    expect(switch).to_be_visible()
    assert brightness(page) == "dark"
    switch.press("Enter")
    assert brightness(page) == "light"
    page.reload()
    expect(switch).to_have_accessible_name("Theme: light. Switch to dark")
    assert brightness(page) == "light"

    switch.click()
    expect(switch).to_have_accessible_name("Theme: dark. Switch to system")
    switch.click()
    page.emulate_media(color_scheme="light")
    expect(page.locator("html")).to_have_attribute("data-theme", "light")


def test_the_keyboard_reaches_a_session_and_back_returns(open_viewer, serve, tmp_path):
    write_steps(tmp_path / "run" / "worker0.xplane.pb")
    viewer = open_viewer(serve(tmp_path))
    page = viewer.page
    expect(viewer.rows("Sessions")).to_have_count(1)
    for _ in range(6):
        page.keyboard.press("Tab")
        expect(page.locator(":focus")).to_have_css("outline-style", "solid")
    expect(page.locator(":focus")).to_have_text("run")
    page.keyboard.press("Enter")
    expect(page).to_have_title("Overview · run · fleetprof")
    page.go_back()
    expect(viewer.headline).to_have_text("Sessions")
