"""The package in a real JupyterLab."""

import json
import os
import signal
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest
from hostile_names import BROKEN_FILE, SLOW_HOST, SPAN, write_hostile_session
from notebook_programs import assert_names_stay_text, running
from playwright.sync_api import expect
from waiting import is_listening, wait_until

pytestmark = pytest.mark.notebook

TOKEN = "not-a-secret"
FLAGS = [
    *("--no-browser", "--allow-root", "--ip=127.0.0.1", f"--IdentityProvider.token={TOKEN}"),
    *("--expose-app-in-browser", "--LabApp.extension_manager=readonly", "--LabApp.news_url=None"),
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
CELLS = [
    "import fleetprof, os; print('kernel', os.getpid()); session = fleetprof.open('logs'); session",
    "session.query('SELECT DISTINCT name FROM events')",
    "session.show()",
]
RUN_ALL = """async () => {
  await jupyterapp.restored;
  const notebook = jupyterapp.shell.currentWidget;
  await notebook.context.ready;
  await notebook.sessionContext.ready;
  await jupyterapp.commands.execute("notebook:run-all-cells");
}"""


@contextmanager
def notebook_that_has_run(browser, site, folder, host, base, *flags):
    write_hostile_session(folder / "logs")
    empty = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    cells = [empty | {"id": str(i), "source": code} for i, code in enumerate(CELLS)]
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python"}}
    notebook = {"nbformat": 4, "nbformat_minor": 5, "metadata": kernel, "cells": cells}
    (folder / "slow.ipynb").write_text(json.dumps(notebook))
    places = [f"--ServerApp.root_dir={folder}", f"--ServerApp.base_url={base}"]
    with (
        running(site, "jupyterlab", *FLAGS, *places, *flags) as (_, port, _),
        browser.new_context(viewport={"width": 1500, "height": 2200}) as context,
    ):
        page = context.new_page()
        page.goto(f"http://{host}:{port}{base}lab/tree/slow.ipynb?token={TOKEN}")
        page.wait_for_function("window.jupyterapp?.shell.currentWidget?.sessionContext")
        page.evaluate(RUN_ALL)
        yield page


def browse_in_the_cell(page):
    """Returns the frame's address."""
    viewer = page.frame_locator("fleetprof-viewer iframe")
    expect(viewer.get_by_role("heading", level=1)).to_contain_text(SLOW_HOST)
    viewer.get_by_role("link", name="SQL", exact=True).click()
    viewer.get_by_role("textbox").first.fill("SELECT DISTINCT name FROM events")
    viewer.get_by_role("button", name="Run").click()
    expect(viewer.locator(".data-grid")).to_contain_text(SPAN)
    assert_names_stay_text(page)
    return page.locator("fleetprof-viewer iframe").evaluate("frame => frame.src")


def test_on_this_machine(browser, installed_wheel, tmp_path):
    no_proxy = "--ServerApp.jpserver_extensions=jupyter_server_proxy=False"
    with notebook_that_has_run(
        browser, installed_wheel, tmp_path, "localhost", "/", no_proxy
    ) as page:
        summary, names = page.locator(".jp-RenderedHTML").all()[:2]
        expect(summary).to_contain_text(f"{SLOW_HOST} holds the job up")
        for text in (SPAN, BROKEN_FILE, "In a step", "compute"):
            expect(summary).to_contain_text(text)
        expect(names).to_contain_text(SPAN)
        address = browse_in_the_cell(page)
        port = urlsplit(address).port
        assert port != urlsplit(page.url).port

        # The same Jupyter under another name is another origin.
        other = page.context.new_page()
        other.goto(f"http://127.0.0.1:{urlsplit(page.url).port}/login")
        with other.expect_console_message(lambda message: "frame-ancestors" in message.text):
            other.evaluate(
                "url => document.body.appendChild(document.createElement('iframe')).src = url",
                address,
            )

        kernel = page.locator(".jp-RenderedText", has_text="kernel").first.inner_text().split()[1]
        page.evaluate("jupyterapp.commands.execute('docmanager:save').then(() => {})")
        os.kill(int(kernel), signal.SIGKILL)
        wait_until(lambda: not is_listening(port), "the viewer ends with its kernel")
        page.reload()
        expect(page.locator("fleetprof-viewer")).to_contain_text("run the cell again")


def test_behind_jupyter_server_proxy(browser, installed_wheel, tmp_path):
    """As under JupyterHub, whose name the viewer does not know."""
    place = ("hub.localhost", "/user/a/", "--ServerApp.allow_remote_access=True")
    with notebook_that_has_run(browser, installed_wheel, tmp_path, *place) as page:
        address = browse_in_the_cell(page)
        assert address.startswith(f"http://{urlsplit(page.url).netloc}/user/a/proxy/")
        with browser.new_context() as stranger:
            visitor = stranger.new_page()
            visitor.goto(address)
            assert "/login" in visitor.url
