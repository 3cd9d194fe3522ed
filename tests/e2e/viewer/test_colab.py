"""Colab cannot be run here. The page below stands in for its port proxy and its nested frames."""

import os

from built_traces import write_steps
from playwright.sync_api import expect

import fleetprof as package
from tools.paths import FLEETPROF

OUTPUT = """<script>
  window.google = {colab: {kernel: {proxyPort: async (port) => `https://p${port}.colab.test/`}}};
</script>"""


def test_the_viewer_opens_through_a_port_proxy_in_nested_frames(browser, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(FLEETPROF.parent), prepend=os.pathsep)
    write_steps(tmp_path / "run/host.xplane.pb")
    viewer = package.open(tmp_path).show("tables")

    def answer(route):
        host, _, path = route.request.url.removeprefix("https://").partition("/")
        if host == "notebook.test":
            route.fulfill(content_type="text/html", body='<iframe src="https://output.test/">')
        elif host == "output.test":
            route.fulfill(content_type="text/html", body=OUTPUT + viewer._repr_html_())
        else:
            port = host.removeprefix("p").removesuffix(".colab.test")
            route.fulfill(response=route.fetch(url=f"http://127.0.0.1:{port}/{path}"))

    with browser.new_context() as context:
        context.route("**/*", answer)
        page = context.new_page()
        page.goto("https://notebook.test/")
        cell = page.frame_locator("iframe").frame_locator("iframe")
        expect(cell.get_by_role("link", name="hlo_ops").first).to_be_attached()
        context.unroute_all(behavior="ignoreErrors")
    viewer.close()
