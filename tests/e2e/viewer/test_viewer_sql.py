"""The SQL console."""

import pytest
from built_traces import write_steps
from playwright.sync_api import expect

NUMBERS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


class Console:
    def __init__(self, viewer):
        viewer.open_newest()
        self.viewer, self.page = viewer, viewer.page
        self.page.get_by_role("navigation").get_by_role("link", name="SQL").click()
        self.editor = self.page.get_by_role("textbox", name="SQL")
        self.result = self.page.locator(".data-grid")
        self.alert = self.page.get_by_role("alert")

    def run(self, sql):
        self.editor.fill(sql)
        self.editor.press("Control+Enter")


@pytest.mark.parametrize("name", ["tpu-inference", "nvidia-tf-bert", "amd-jax-gemm", "fresh-jax"])
@pytest.mark.extended
def test_examples_give_what_the_command_gives(open_viewer, serve, sample, query, name):
    console = Console(open_viewer(serve(sample(name))))
    examples = console.page.get_by_role("region", name="Examples").get_by_role("button")
    expect(examples.first).to_be_visible()
    for example in examples.all():
        with console.page.expect_response("**/api/query?*") as reply:
            example.click()
        rows = query(sample(name), console.editor.input_value())
        assert len(reply.value.json()["rows"]) == len(rows)
        if rows:
            expect(console.page.locator(".row-count")).to_contain_text(f"{len(rows):,} row")
            if "name" in rows[0]:
                expect(console.result).to_contain_text(rows[0]["name"][:20])


def test_the_url_holds_the_query_and_rows_lead_to_the_timeline(open_viewer, serve, tmp_path):
    write_steps(tmp_path / "run" / "worker0.xplane.pb")
    console = Console(open_viewer(serve(tmp_path)))
    first = "SELECT host, start_ms, name, '<b>&#' AS text FROM events WHERE op = 'dot.1'"
    console.run(first)
    expect(console.result).to_contain_text("<b>&#")
    console.run("SELECT 9223372036854775807 AS big")
    expect(console.result).to_contain_text("9223372036854775807")
    console.page.reload()
    expect(console.result).to_contain_text("9223372036854775807")
    console.page.go_back()
    expect(console.editor).to_have_value(first)
    console.result.get_by_role("link", name="12.0").click()
    console.viewer.wait_until_drawn()


def test_errors_and_limits_are_stated(open_viewer, serve, tmp_path):
    write_steps(tmp_path / "run" / "worker0.xplane.pb")
    console = Console(open_viewer(serve(tmp_path, "--query-time-limit", "2s")))
    console.viewer.tolerate("status of 4")
    console.run("SELECT dur FROM events")
    expect(console.alert).to_contain_text("no such column: dur. events has id, host")
    console.run(NUMBERS + "SELECT i FROM n")
    expect(console.page.get_by_text("after 10,000 rows")).to_be_visible()
    console.run(NUMBERS + "SELECT max(i) FROM n")
    expect(console.alert).to_contain_text("time limit of 2.00 s")
    console.page.get_by_role("button", name="Run", exact=True).click()
    console.page.get_by_role("button", name="Stop").click()
    expect(console.page.get_by_text("Stopped.")).to_be_visible()

    console.editor.fill("SELECT ")
    console.page.get_by_role("searchbox", name="Find a table or column").fill("track_i")
    console.page.get_by_role("button", name="track_id").click()
    expect(console.editor).to_have_value("SELECT track_id")
