"""The totals of an area of the timeline do not depend on how its rows are shown."""

import pytest
from playwright.sync_api import expect


@pytest.fixture
def viewer(open_viewer, serve, sample):
    return open_viewer(serve(sample("amd-jax-gemm"))).open_newest().open_timeline()


def drag_over(viewer, top, bottom):
    viewer.wait_until_drawn()
    box = viewer.canvas.bounding_box()
    viewer.drag((box["x"] + 1, box["y"] + top), (box["x"] + box["width"] + 5, box["y"] + bottom))
    return totals_of(viewer)


def totals_of(viewer):
    viewer.wait_until_drawn()
    panel = viewer.page.get_by_role("region", name="Area totals")
    expect(panel.locator("tbody tr").first).to_be_visible()
    return panel.text_content()


def show(viewer, level="Threads", words=""):
    viewer.page.get_by_role("button", name=level, exact=True).click()
    viewer.page.get_by_role("searchbox", name="Filter tracks").fill(words)


@pytest.mark.parametrize(
    ("level", "words"), [("Hosts", ""), ("Threads", ""), ("Threads", "stream")]
)
@pytest.mark.extended
def test_an_area_keeps_its_totals_whatever_is_shown(viewer, open_viewer, level, words):
    show(viewer, level, words)
    totals = drag_over(viewer, 30, 400)
    for later in [("All lanes", ""), ("Hosts", ""), ("Threads", "stream"), ("Threads", "absent")]:
        show(viewer, *later)
        assert totals_of(viewer) == totals, later
    viewer.page.wait_for_url("**filter=absent**")
    assert totals_of(open_viewer(viewer.page.url)) == totals


def test_a_drag_in_the_ruler_counts_the_same_folded_or_not(viewer):
    found = set()
    for level in ("Hosts", "All lanes"):
        show(viewer, level)
        found.add(drag_over(viewer, 10, 10))
        viewer.tracks.press("Escape")
    assert len(found) == 1


def test_derived_rows_alone_have_totals_that_a_link_keeps(viewer, open_viewer):
    show(viewer, words="XLA Modules")
    totals = drag_over(viewer, 10, 10)
    assert "on derived rows" in totals
    show(viewer, "Hosts")
    viewer.page.wait_for_url("**rows=hosts&area=**")
    assert totals_of(open_viewer(viewer.page.url)) == totals
