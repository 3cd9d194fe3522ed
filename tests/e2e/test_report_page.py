"""`report --html` and its route: what the page holds, its size, and how its file is written.

viewer/test_shared_page.py opens it in a browser.
"""

import json
import re
import string
from itertools import product

import hostile_names as hostile
import pytest
from api_client import get, send
from built_jobs import tpu_training
from built_traces import write_large_fleet, write_steps, write_trace

MOST_BYTES = 2_000_000


def data_in(html):
    return json.loads(re.search(r'<script id="data"[^>]*>(.*?)</script>', html)[1])


@pytest.fixture
def page_of(fleetprof):
    """Returns the page's data."""

    def run(*arguments, status=0):
        html = fleetprof("report", *arguments, "--html", "-", status=status).stdout
        assert len(html.encode()) < MOST_BYTES
        return data_in(html)

    return run


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    """worker2 is late, and the hosts' clocks are far apart."""
    root = tmp_path_factory.mktemp("private-folder")
    planted = {"late_input_ms": lambda host, step: 3 * (host == 2)}
    tpu_training(root / "run", hosts=4, clock_ahead_ms={2: 900, 3: -400}, **planted)
    return root


def events_of(example, host, track):
    """The names in the track's first row, each with the pixel at which it first starts."""
    (tracks,) = [each["tracks"] for each in example["hosts"] if each["name"] == host]
    first = next(each["first_row"] for each in tracks if each["name"] == track)
    return starts_in(example["slices"], first)


def starts_in(slices, row):
    numbers, starts, x = slices["rows"][row], {}, 0
    for at in range(0, len(numbers), 4):
        gap, width, style, _ = numbers[at : at + 4]
        starts.setdefault(slices["styles"][style][0], x + gap)
        x += gap + width
    return starts


@pytest.mark.parametrize(
    "flags", [[], ["--steps", "103-104"], ["--model-flops", "1T", "--tokens", "4k"]], ids=str
)
def test_its_figures_are_the_reports(page_of, report_of, table, logs, flags):
    page, report = page_of(logs, *flags), report_of(logs, *flags)
    for key in ("finding", "steps", "breakdown", "hardware", "hosts", "top_op_groups"):
        assert page["report"][key] == report[key]
    assert [each["text"] for each in page["report"]["findings"]] == [
        each["text"] for each in report["findings"]
    ]
    layers = table(logs, "layers", *(flags if "--steps" in flags else []))
    assert [row["total_us"] for row in page["layers"]["rows"]] == [r["total_us"] for r in layers]
    assert page["chosen_steps"] == ("Steps 103 to 104" if "--steps" in flags else None)
    assert page["notes"] == []


def test_its_pictures_are_the_viewers(page_of, serve, logs):
    page, url = page_of(logs), serve(logs)
    assert page["steps"] == get(url, "overview/steps", session="run")
    assert page["heat"]["maps"] == [
        get(url, "overview/heat", session="run", measure=measure)
        for measure in page["steps"]["measures"]
    ]

    (example,) = [
        example
        for example, finding in zip(page["examples"], page["report"]["findings"], strict=True)
        if finding["kind"] == "straggler"
    ]
    assert [(host["name"], host["concerned"]) for host in example["hosts"]] == [
        ("worker2", True),
        ("worker3", False),
    ]
    # Though only these two hosts were read for it, they lie where the whole job's clock puts them.
    tracks = get(url, "timeline/tracks", session="run")
    view = {"session": "run", "version": tracks["version"], "width": example["width"]}
    for host in tracks["hosts"][2:]:
        track = next(each["id"] for each in host["tracks"] if each["name"] == "XLA Ops")
        drawn = get(url, "timeline/slices", rows=f"{track}:0", **view, **example["range"])
        served, shared = starts_in(drawn, 0), events_of(example, host["name"], "XLA Ops")
        for op in ("fusion.2", "fusion.6.remat"):
            assert shared[op] == served[op]


def test_the_route_gives_the_same_page_and_no_secret(fleetprof, serve, logs):
    token = "a-token-that-no-page-may-hold"
    url, headers = serve(logs, "--token", token), {"Authorization": f"Bearer {token}"}
    query = "session=run&steps=102-105&model_flops=1T&tokens=4k&limit=2"
    reply = send(url, "GET", f"/api/report/html?{query}", headers=headers)
    flags = ["--steps", "102-105", "--model-flops", "1T", "--tokens", "4k", "--limit", 2]
    html = fleetprof("report", logs, "--html", "-", *flags).stdout
    assert reply.body.decode() == html
    assert "attachment" in reply.headers["Content-Disposition"]
    assert "run.html" in reply.headers["Content-Disposition"]
    assert token not in html
    assert "private-folder" not in html

    get(url, "report/html", 404, headers, session="run", steps="900")
    get(url, "report/html", 400, headers, session="run", limit="few")


def test_a_limit_keeps_the_straggler_and_counts_the_rest(page_of, logs):
    page = page_of(logs, "--limit", 1)
    assert [host["name"] for host in page["report"]["hosts"]] == ["worker2"]
    assert (len(page["report"]["findings"]), len(page["examples"])) == (1, 1)
    assert page["report"]["omitted"]["devices"] == 6
    assert any(note.startswith("It leaves out 3 of 4 hosts") for note in page["notes"])


def test_it_takes_a_named_session_or_several_paths(page_of, tmp_path):
    for name in ("one", "two"):
        write_steps(tmp_path / name / f"{name}-host.xplane.pb")
    for name in ("one", "two"):
        assert page_of(tmp_path, "--session", name)["report"]["session"] == name
    both = page_of(tmp_path / "one", tmp_path / "two")["report"]
    assert [host["name"] for host in both["hosts"]] == ["one-host", "two-host"]


def test_a_thousand_hosts_with_many_steps_fit(page_of, tmp_path):
    names = [f"llama-pretrain-slice-job-0-{host}.llama-pretrain" for host in range(1000)]
    page = page_of(write_large_fleet(tmp_path, names, 260, late=names[777]))
    assert len(page["report"]["hosts"]) == 1000
    assert [note.partition(".")[0] for note in page["notes"]] == [
        "Some heat maps have fewer cells than the viewer\N{RIGHT SINGLE QUOTATION MARK}s"
    ]
    lateness = page["heat"]["maps"][0]
    assert (len(lateness["rows"]), len(lateness["columns"])) == (80, 250)
    for heat in (lateness, *(each for each in page["heat"]["maps"] if each["measure"] == "input")):
        worst = max(heat["rows"], key=lambda row: row["mean_ms"])
        assert dict(page["heat"]["hosts"])[worst["host"]] == names[777]
    assert all(page["examples"])


def test_names_that_swell_when_escaped_fit_too(page_of, tmp_path):
    names = [f"{host}{'<' * 230}" for host in range(1200)]
    write_large_fleet(tmp_path, names, 20, late=names[-1])
    for broken in range(200):
        (tmp_path / f"broken{broken}{'<' * 220}.xplane.pb").write_bytes(b"no profile")
    page = page_of(tmp_path, status=3)
    hosts, problems = page["report"]["hosts"], page["report"]["problems"]
    assert hosts[-1]["name"] == names[-1]
    notes = " ".join(page["notes"])
    assert f"It leaves out {1200 - len(hosts):,} of 1,200 hosts" in notes
    assert f"It leaves out {200 - len(problems)} of 200 problems" in notes


def test_a_crowded_timeline_of_long_names_is_drawn_coarsely(page_of, tmp_path):
    def ops_of(thread):
        names = (f"{thread}.{op}{'<' * 1500}" for op in range(250))
        return [
            (name, 0.4 * op, 0.4, {"hlo_op": name, "hlo_module": "jit_f"})
            for op, name in enumerate(names)
        ]

    threads = {f"tf_XLAEigen/{thread}": ops_of(thread) for thread in range(10)}
    threads["python"] = [("train", 0, 120, {"step_num": 0, "_r": 1}), ("load_batch", 100, 20, {})]
    write_trace(tmp_path / "host.xplane.pb", threads)
    page = page_of(tmp_path)
    (host,) = page["examples"][0]["hosts"]
    assert "load_batch" in [name for name, *_ in page["examples"][0]["slices"]["styles"]]
    assert len(host["tracks"]) + host["tracks_left_out"] == len(threads) + len(["Steps"])
    assert "Some timelines are drawn with fewer names, pixels or rows, to fit." in page["notes"]


def test_the_longest_of_many_layers_are_kept(page_of, tmp_path):
    names = ["".join(letters) for letters in product(string.ascii_lowercase, repeat=2)]
    page = page_of(hostile.write_layers(tmp_path, names))
    root, *kept = page["layers"]["rows"]
    assert [row["name"] for row in kept] == names[::-1][: len(kept)]
    assert {row["parent"] for row in kept} == {root["id"]}
    assert page["notes"] == [
        f"It leaves out {len(names) - len(kept)} of {len(names) + 1} layers: the shortest."
    ]


def test_a_partial_page_is_written_and_an_empty_one_is_not(fleetprof, tmp_path):
    output, folder = tmp_path / "new" / "report.html", tmp_path / "logs"
    write_steps(folder / "good.xplane.pb")
    (folder / "bad.xplane.pb").write_bytes(b"no profile")
    done = fleetprof("report", folder, "--html", output, status=3)
    assert (done.stdout, done.stderr.count("bad.xplane.pb")) == ("", 1)
    written = output.read_text()
    assert [each["file"] for each in data_in(written)["report"]["problems"]] == ["bad.xplane.pb"]

    (folder / "good.xplane.pb").unlink()
    assert "no page was written" in fleetprof("report", folder, "--html", output, status=1).stderr
    assert output.read_text() == written
    assert list(output.parent.iterdir()) == [output]


def test_it_never_replaces_a_profile_a_link_or_a_folder(fleetprof, tmp_path):
    profile = tmp_path / "logs" / "host.xplane.pb"
    write_steps(profile)
    before = profile.read_bytes()
    (tmp_path / "hard.html").hardlink_to(profile)
    (tmp_path / "soft.html").symlink_to(tmp_path / "elsewhere")
    names = ["hard.html", "soft.html", "logs", "other.pt.trace.json.gz", "rank0.json"]
    for output in (profile, *(tmp_path / name for name in names), "gs://bucket/a.html", ""):
        fleetprof("report", profile.parent, "--html", output, status=2)
    assert profile.read_bytes() == before


@pytest.mark.parametrize(
    "flags", [["--json"], ["--markdown"], ["--table", "steps"], ["--hosts", "a"]], ids=" ".join
)
def test_flags_that_make_no_sense_are_refused(fleetprof, logs, tmp_path, flags):
    done = fleetprof("report", logs, "--html", tmp_path / "report.html", *flags, status=2)
    assert flags[0] in done.stderr
    assert list(tmp_path.iterdir()) == []
