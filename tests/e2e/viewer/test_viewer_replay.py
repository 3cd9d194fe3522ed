"""Explaining a step, replaying a fix, and the critical path, in the browser."""

from playwright.sync_api import expect
from simulator import Plan, Simulation


def stall_in_step_five(folder):
    plan = Plan(replicas=3, input_us=lambda rank, step: 200 + 40_000 * ((rank, step) == (1, 5)))
    return Simulation(plan).write(folder)


def test_a_clicked_step_is_explained_and_leads_to_its_critical_path(open_viewer, serve, tmp_path):
    viewer = open_viewer(serve(stall_in_step_five(tmp_path))).open_newest()
    page = viewer.page
    canvas = page.get_by_role("region", name="Step time", exact=True).locator("canvas")
    box = canvas.bounding_box()
    canvas.click(position={"x": box["width"] * 5.5 / 12, "y": box["height"] - 4})
    explanation = page.get_by_role("complementary", name="Step 5")
    expect(explanation).to_contain_text("rank1 spends 40")
    expect(explanation).to_contain_text("load_batch")
    page.reload()
    expect(explanation).to_contain_text("load_batch")

    with page.expect_response("**/api/critical_path?*") as drawn:
        explanation.get_by_role("link", name="Open it on the timeline").click()
    assert ("rank1", "load_batch") in {(each["host"], each["cause"]) for each in drawn.value.json()}
    switch = page.get_by_role("button", name="Critical path")
    expect(switch).to_have_attribute("aria-pressed", "true")
    tracks = page.get_by_role("region", name="Tracks")
    expect(tracks).to_have_attribute("aria-busy", "false")
    with_path = tracks.locator("canvas").evaluate("canvas => canvas.toDataURL()")
    switch.click()
    page.wait_for_function(
        "old => document.querySelector('.tracks canvas').toDataURL() !== old", arg=with_path
    )


def test_a_findings_fix_is_one_click_away_and_can_be_changed(open_viewer, serve, tmp_path):
    viewer = open_viewer(serve(stall_in_step_five(tmp_path))).open_newest()
    viewer.tolerate("status of 400")
    page = viewer.page
    page.get_by_role("table", name="What to fix").get_by_role(
        "button", name="What if"
    ).first.click()
    what_if = page.get_by_role("region", name="What if")
    fixes = what_if.get_by_role("textbox", name="Fixes")
    expect(fixes).to_have_value("time=input:0")
    expect(what_if.get_by_role("status")).to_contain_text("a gain of 3.")

    fixes.fill("op=<b>:0")
    fixes.press("Enter")
    expect(what_if.get_by_role("alert")).to_contain_text("matches '<b>'")
    fixes.fill("op=backward:2")
    what_if.get_by_role("button", name="Replay").click()
    expect(what_if.get_by_role("status")).to_contain_text("a loss of 8.")
