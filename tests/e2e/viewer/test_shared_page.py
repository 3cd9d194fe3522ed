"""The page of `report --html`, opened from a file with the network off, and the viewer's button."""

from pathlib import Path

import hostile_names as hostile
import pytest
from built_jobs import tpu_training
from built_servers import gpu_server
from built_traces import write_large_fleet, write_trace
from cases import unpack_case
from playwright.sync_api import expect
from shared_traces import trace_set
from viewer_page import FIND_RUNS


@pytest.fixture
def open_page(open_viewer, fleetprof, tmp_path_factory):
    """Writes the page and opens it. The test fails if it asks for anything but its own file."""
    requests, files = [], []

    def open_report(*arguments, status=0, **context_options):
        files.append(tmp_path_factory.mktemp("page") / "report.html")
        fleetprof("report", *arguments, "--html", files[-1], status=status)
        viewer = open_viewer("about:blank", offline=True, **context_options)
        viewer.page.on("request", lambda request: requests.append(request.url))
        viewer.page.goto(files[-1].as_uri())
        expect(viewer.headline).to_be_visible()
        return viewer

    yield open_report
    assert requests == [file.as_uri() for file in files]


def region(viewer, name):
    return viewer.page.get_by_role("region", name=name, exact=True)


def late_job(folder):
    return tpu_training(folder, hosts=3, late_input_ms=lambda host, step: 6 * (host == 1))


def assert_is_whole(viewer, report):
    """It has the report's figures, a drawn timeline for each example, and only links that work."""
    viewer.assert_overview_shows(report)
    expect(region(viewer, "About this page")).to_contain_text(report["session"])
    expect(viewer.rows("What to fix")).to_have_count(len(report["findings"]))
    expect(region(viewer, "Step time").locator("canvas")).to_have_count(
        int(report["steps"]["count"] > 0)
    )
    examples = [n for n, finding in enumerate(report["findings"], 1) if finding["example"]]
    links = viewer.page.locator("a").evaluate_all("all => all.map((a) => a.getAttribute('href'))")
    assert links == [f"#example-{number}" for number in examples]
    for link in links:
        expect(viewer.page.locator(f"{link} .track-label.track").first).to_be_visible()
    expect(viewer.page.locator("form, textarea, [role=alert], th button")).to_have_count(0)


@pytest.mark.parametrize(
    ("source", "name", "theme"),
    [
        ("profile", "tpu-inference", "dark"),
        ("profile", "nvidia-tf-bert", "light"),
        ("trace", "h100-qwen", "light"),
        ("case", "hang", "dark"),
    ],
)
def test_real_sessions_open_offline(open_page, report_of, sample, tmp_path, source, name, theme):
    find = {"profile": sample, "trace": trace_set, "case": lambda n: unpack_case(n, tmp_path)}
    folder = find[source](name)
    viewer = open_page(folder, color_scheme=theme)
    assert_is_whole(viewer, report_of(folder))
    expect(viewer.page.locator("html")).to_have_attribute("data-theme", theme)


def test_a_server_and_a_session_with_no_steps_or_findings(open_page, report_of, tmp_path):
    server = gpu_server(tmp_path / "server")
    viewer = open_page(server)
    assert_is_whole(viewer, report_of(server))
    expect(region(viewer, "Request latency")).to_contain_text("Median")

    write_trace(tmp_path / "bare" / "host.xplane.pb", {"main": [("a", 0, 5, {}), ("b", 5, 5, {})]})
    report = report_of(tmp_path / "bare")
    assert (report["steps"]["count"], report["findings"]) == (0, [])
    viewer = open_page(tmp_path / "bare")
    assert_is_whole(viewer, report)
    expect(region(viewer, "About this page")).to_contain_text("Not recorded")


def test_the_pictures_can_be_read_and_lead_nowhere(open_page, tmp_path):
    viewer = open_page(late_job(tmp_path), "--model-flops", "1T")
    page = viewer.page
    expect(region(viewer, "About this page")).to_contain_text("2026-12-25 10:00:00 UTC")
    expect(region(viewer, "Hardware")).to_contain_text("MFU")

    heat = region(viewer, "Hosts by step")
    heat.get_by_label("Measure").select_option("input")
    expect(heat.locator("canvas")).to_have_accessible_name("Input by host and step. Arrows move.")
    heat.locator("canvas").click()
    expect(heat.locator(".plot-readout")).to_contain_text("worker1, step 104: 6.20 ms")
    region(viewer, "Step time").locator("canvas").click()
    page.keyboard.press("Enter")
    expect(page.locator("aside, [role=alert]")).to_have_count(0)

    viewer.rows("What to fix").first.get_by_role("link", name="Example").click()
    example = region(viewer, "Example of finding 1")
    expect(example).to_be_in_viewport()
    expect(example).to_contain_text("worker2 is there for comparison.")
    runs = example.locator("canvas").evaluate(FIND_RUNS, "input")
    x, y, width = max(runs, key=lambda run: run[2])
    page.mouse.move(x + width / 2, y + 4)
    expect(page.get_by_role("tooltip")).to_contain_text("infeed.1")

    labels = example.locator(".track-label")
    unfolded = labels.count()
    example.get_by_role("button", name="worker2").click()
    expect(labels).to_have_count(unfolded // 2 + 1)


def test_names_stay_text(open_page, tmp_path):
    viewer = open_page(hostile.write_hostile_session(tmp_path), status=3)
    page = viewer.page
    expect(page).to_have_title(f"{hostile.SESSION} · fleetprof report")
    expect(viewer.headline).to_contain_text(f"{hostile.SLOW_HOST} holds the job up")
    expect(viewer.headline).to_contain_text(hostile.SPAN)
    expect(viewer.problems).to_contain_text(hostile.BROKEN_FILE)
    expect(viewer.problems).to_contain_text(hostile.WARNING)
    expect(viewer.rows("Top ops")).to_contain_text([hostile.OP, "<u>"])
    expect(region(viewer, "Example of finding 1")).to_contain_text(f"tf_XLAEigen/{hostile.HTML}")
    expect(page.locator("img, b, u")).to_have_count(0)
    expect(page.locator("script")).to_have_count(2)

    viewer = open_page(hostile.write_layers(tmp_path / "layers", [hostile.LAYER]))
    expect(viewer.rows("Top layers")).to_contain_text([hostile.LAYER])
    expect(region(viewer, "Top layers").get_by_role("button", name=hostile.LAYER)).to_be_visible()
    expect(viewer.page.locator("img")).to_have_count(0)


def test_the_page_forbids_the_network_and_other_scripts(open_page, tmp_path):
    viewer = open_page(late_job(tmp_path))
    viewer.tolerate("Content Security Policy")
    refused = viewer.page.evaluate("""() => new Promise((done) => {
      const refused = [];
      addEventListener("securitypolicyviolation", ({ effectiveDirective }) => {
        if (refused.push(effectiveDirective) === 2) done(refused.sort());
      });
      setTimeout(() => done(refused), 10_000);
      fetch("data:,").catch(() => {});
      document.body.append(Object.assign(document.createElement("script"), { text: "1" }));
    })""")
    assert refused == ["connect-src", "script-src-elem"]


def test_a_large_fleet_says_what_is_cut(open_page, tmp_path):
    names = [f"host{host}" for host in range(100)]
    viewer = open_page(write_large_fleet(tmp_path, names, 4, late="host77"), "--limit", 20)
    expect(viewer.page.locator(".finding")).to_contain_text("100 hosts")
    expect(region(viewer, "About this page")).to_contain_text("It leaves out 80 of 100 hosts")
    expect(viewer.rows("Hosts").first).to_contain_text("host77")
    expect(region(viewer, "Hosts by step").locator(".plot-labels .tag")).to_have_text("host77")
    viewer.page.get_by_label("Filter hosts").fill("host18")
    expect(viewer.rows("Hosts")).to_have_count(1)


def test_the_button_saves_it_from_a_frame_under_a_prefix(open_viewer, serve, fleetprof, tmp_path):
    late_job(tmp_path / "team" / "run")
    root = serve(tmp_path).rstrip("/")
    viewer = open_viewer(root)
    expect(viewer.rows("Sessions")).to_have_count(1)
    # Or the open page would poll through the proxy, without the prefix.
    viewer.page.goto("about:blank")
    page, prefixed = viewer.page, f"{root}/proxy/8791"
    frame = f'<iframe width=1200 height=700 src="{prefixed}/#/overview?session=team/run&tokens=4k">'

    def proxy(route):
        url = route.request.url
        if url.startswith(prefixed):
            route.fulfill(response=route.fetch(url=url.replace(prefixed, root)))
        else:
            route.fulfill(body=frame, content_type="text/html")

    page.route("**", proxy)
    page.goto(f"{root}/notebook")
    with page.expect_download() as saved:
        page.frame_locator("iframe").get_by_role("button", name="Save as a page").click()
    assert saved.value.suggested_filename == "run.html"
    expected = fleetprof("report", tmp_path, "--tokens", "4k", "--html", "-").stdout
    assert Path(saved.value.path()).read_text() == expected
    page.goto("about:blank")
    page.unroute_all(behavior="ignoreErrors")


def test_the_button_tells_of_a_failure(open_viewer, serve, tmp_path):
    viewer = open_viewer(serve(late_job(tmp_path))).open_newest()
    page = viewer.page
    viewer.tolerate("503")
    failure = {"error": {"message": "the disk is full"}}
    page.route("**/report/html?*", lambda route: route.fulfill(status=503, json=failure), times=1)
    page.get_by_role("button", name="Save as a page").click()
    expect(page.get_by_role("alert")).to_contain_text("The disk is full.")
    with page.expect_download():
        page.get_by_role("button", name="Try again").click()
    expect(page.get_by_role("alert")).to_have_count(0)
