"""The view that compares two sessions."""

import json
import re

import pytest
from built_jobs import tpu_training
from built_servers import gpu_server
from playwright.sync_api import expect
from viewer_page import assert_shows


def assert_compare_shows(viewer, diff):
    expect(viewer.headline).to_have_text(diff["finding"])
    changes = [*diff["parts"], diff["time"], *diff["percentiles"]]
    for row, change in zip(viewer.rows("Parts").all(), changes, strict=True):
        a, b, difference, _, _, verdict = row.locator("td").all_inner_texts()
        assert_shows(a, change["a_ms"])
        assert_shows(b, change["b_ms"])
        assert_shows(difference.lstrip("+"), change["change_ms"])
        assert verdict == change["verdict"]


def choose(page, side, session=None):
    page.get_by_role("combobox", name=side).click()
    page.get_by_role("option", name=session).click()


def test_two_sessions_are_chosen_and_compared(open_viewer, serve, fleetprof, tmp_path):
    gpu_server(tmp_path / "server")
    tpu_training(tmp_path / "old", steps=20)
    planted = {"slow_ops": {"fusion.2": 1.5}, "renamed": {"fusion.2": "fusion.9"}}
    tpu_training(tmp_path / "new", seed=1, **planted)
    diff = json.loads(fleetprof("diff", tmp_path / "old", tmp_path / "new", "--json").stdout)
    viewer = open_viewer(serve(tmp_path) + "#/compare?session=new")
    page = viewer.page
    expect(viewer.headline).to_have_text("Choose a baseline")
    choose(page, "A, the baseline", "old")
    expect(page).to_have_url(re.compile(r"session=new&baseline=old$"))
    assert_compare_shows(viewer, diff)

    page.get_by_role("link", name="fusion.2", exact=True).click()
    expect(page).to_have_url(re.compile(r"timeline\?session=old.*fusion\.2"))
    page.go_back()
    page.get_by_role("link", name="Swap").click()
    expect(viewer.headline).to_contain_text("faster")

    viewer.tolerate("422")
    choose(page, "B, judged against it", "server")
    expect(page.get_by_role("alert")).to_contain_text("A takes steps and B serves requests")


@pytest.mark.parametrize(
    "name",
    ["tpu-inference", "nvidia-tf-bert", "amd-jax-conv-8gpu", "fresh-jax", "fresh-jax-serving"],
)
@pytest.mark.extended
def test_a_real_session_is_compared(open_viewer, serve, fleetprof, sample, name):
    folder = sample(name)
    diff = json.loads(fleetprof("diff", folder, folder, "--json").stdout)
    viewer = open_viewer(serve(folder)).open_newest()
    viewer.page.get_by_role("navigation").get_by_role("link", name="Compare").click()
    expect(viewer.headline).to_contain_text("no other session")
    choose(viewer.page, "A, the baseline")
    assert_compare_shows(viewer, diff)
