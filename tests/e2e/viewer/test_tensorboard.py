"""The fleetprof tab of a real TensorBoard."""

import gzip
import json
from contextlib import contextmanager
from pathlib import Path

import pytest
from api_client import send
from built_traces import write_steps
from frameworks import run_python
from hostile_names import SESSION, SLOW_HOST, SPAN, write_hostile_session
from notebook_programs import assert_names_stay_text, running
from playwright.sync_api import expect
from waiting import wait_until

pytestmark = pytest.mark.notebook

WRITE_LOSS = """
import sys
from tensorboard.summary import Writer
writer = Writer(sys.argv[1])
for step in range(9):
    writer.add_scalar("loss", 1 / (step + 1), step)
writer.close()
"""


@contextmanager
def tensorboard(site, *flags):
    with running(site, "tensorboard.main", "--host=127.0.0.1", *flags) as (process, port, printed):
        yield process, f"http://127.0.0.1:{port}"
        assert "will become an error" not in printed()
        assert "_tensorboard.py" not in printed(), "a traceback"


def open_tab(context, url):
    page = context.new_page()
    page.goto(url)
    page.get_by_role("tab", name="fleetprof").click()
    return page, page.frame_locator("plugins-component iframe")


def test_beside_loss_curves_under_a_path_prefix(browser, installed_wheel, tmp_path):
    write_hostile_session(tmp_path / "plugins/profile")
    run_python("notebook", "-c", WRITE_LOSS, tmp_path / "train")
    flags = [f"--logdir={tmp_path}", "--path_prefix=/team/tb"]
    with (
        tensorboard(installed_wheel, *flags) as (process, url),
        browser.new_context(viewport={"width": 1400, "height": 900}) as context,
    ):
        page, tab = open_tab(context, f"{url}/team/tb/")
        expect(page.get_by_role("tab", name="Scalars")).to_be_visible()
        tab.get_by_role("link", name=SESSION).first.click()
        expect(tab.get_by_role("heading", level=1)).to_contain_text(SLOW_HOST)
        tab.get_by_role("link", name="Timeline", exact=True).click()
        expect(tab.get_by_role("region", name="Tracks")).to_contain_text(SLOW_HOST)
        tab.get_by_role("link", name="SQL", exact=True).click()
        tab.get_by_role("textbox").first.fill("SELECT DISTINCT name FROM events")
        tab.get_by_role("button", name="Run").click()
        expect(tab.locator(".data-grid")).to_contain_text(SPAN)
        assert_names_stay_text(page)

        api = "/team/tb/data/plugin/fleetprof/viewer/api"
        capture = send(url, "POST", f"{api}/capture", "{}", {"Content-Type": "application/json"})
        assert capture.status == 404, "TensorBoard has no login"

        children = [
            file.read_text() for file in Path(f"/proc/{process.pid}").glob("task/*/children")
        ]
        folders = [Path("/proc", child) for child in " ".join(children).split()]
        (viewer,) = [each for each in folders if b"--embed" in (each / "cmdline").read_bytes()]
        process.kill()
        wait_until(lambda: not (viewer / "exe").exists(), "the viewer ends with TensorBoard")


def test_with_no_event_file_and_before_the_folder_exists(browser, installed_wheel, tmp_path):
    logs = tmp_path / "logs"
    with (
        tensorboard(installed_wheel, f"--logdir={logs}") as (_, url),
        browser.new_context() as context,
    ):
        _, tab = open_tab(context, url)
        expect(tab.locator("body")).to_contain_text("No such file")
        write_steps(logs / "first/host.xplane.pb")
        expect(tab.get_by_role("link", name="first").first).to_be_visible()


def test_in_a_bucket(installed_wheel, bucket, tmp_path, monkeypatch):
    monkeypatch.setenv("S3_ENDPOINT", bucket.endpoint)
    write_steps(file := tmp_path / "host.xplane.pb", count=20_000)
    bucket.put("logs/plugins/profile/a&b é/host.xplane.pb", file.read_bytes())
    # TensorBoard's faster loader would ask Google, and not the emulator.
    with tensorboard(installed_wheel, f"--logdir={bucket.url}/logs", "--load_fast=false") as (
        _,
        url,
    ):
        assert json.loads(send(url, "GET", "/data/plugins_listing").body)["fleetprof"]["enabled"]
        exported = send(url, "GET", "/data/plugin/fleetprof/viewer/api/export?session=a%26b+%C3%A9")
        events = json.loads(gzip.decompress(exported.body))["traceEvents"]
        assert sum(event["name"] == "dot.1" for event in events) == 20_000


def test_several_directories_get_an_explanation(installed_wheel, tmp_path):
    with tensorboard(installed_wheel, f"--logdir_spec=a:{tmp_path},b:{tmp_path}") as (_, url):
        page = send(url, "GET", "/data/plugin/fleetprof/viewer/index.html")
        assert b"start TensorBoard with --logdir" in page.body
