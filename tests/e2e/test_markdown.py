"""`--markdown`, as GitHub's own parser reads it."""

import random
import re
from html.parser import HTMLParser

import cmarkgfm
import hostile_names as hostile
import pytest
from built_jobs import tpu_training
from built_traces import write_large_fleet, write_trace
from cmarkgfm.cmark import Options

COMMENT_CHARACTERS = 65_536
OWN_TAGS = {"h4", "p", "ul", "li", "strong", "code", "table", "thead", "tbody", "tr", "th", "td"}
# What GitHub goes on to look for in the parser's text, outside code.
LINKED_LATER = re.compile(r"@\w|#\d|\$|:\w+:|gh-\d", re.IGNORECASE)


class Comment(HTMLParser):
    """The text of each heading, paragraph and item, and of each table's cells. It fails on any
    markup that is not the report's own."""

    def __init__(self, markdown):
        super().__init__()
        self.lines, self.tables, self._open = [], [], []
        self.feed(cmarkgfm.github_flavored_markdown_to_html(markdown, Options.CMARK_OPT_UNSAFE))

    def handle_starttag(self, tag, attributes):
        assert tag in OWN_TAGS
        assert tag != "strong" or self._open[-1] == "li"
        self._open.append(tag)
        if tag == "table":
            self.tables.append([])
        elif tag == "tr":
            self.tables[-1].append([])
        elif tag in ("h4", "p", "li", "th", "td"):
            self._texts().append("")

    def handle_endtag(self, tag):
        assert self._open.pop() == tag

    def handle_comment(self, data):
        pytest.fail(f"an HTML comment: {data}")

    def handle_data(self, data):
        assert "code" in self._open or not LINKED_LATER.search(data)
        if data != "\n":
            self._texts()[-1] += data

    def _texts(self):
        return self.tables[-1][-1] if "tr" in self._open else self.lines

    def words(self):
        cells = [cell for table in self.tables for row in table for cell in row]
        return sorted(" ".join(self.lines + cells).replace(":", " ").split())


def words_of(text):
    return sorted(text.replace(":", " ").split())


@pytest.fixture(scope="module")
def jobs(tmp_path_factory):
    before, after = (tmp_path_factory.mktemp(name) for name in ("before", "after"))
    return tpu_training(before, steps=12), tpu_training(after, steps=12, slow_ops={"fusion.4": 2})


@pytest.mark.parametrize(
    "flags",
    [[], ["--limit", 1], ["--steps", "103-105"], ["--model-flops", "1T", "--tokens", "4k"]],
    ids=str,
)
def test_the_report_says_what_the_text_says(fleetprof, jobs, flags):
    text = fleetprof("report", jobs[1], *flags).stdout
    comment = Comment(fleetprof("report", jobs[1], "--markdown", *flags).stdout)
    assert comment.lines[0] == text.splitlines()[0]
    assert comment.words() == words_of(text)


def test_a_diff_says_what_the_text_says_and_keeps_its_status(fleetprof, jobs):
    text = fleetprof("diff", *jobs).stdout
    done = fleetprof("diff", *jobs, "--markdown", "--fail-over", "5%", status=4)
    assert Comment(done.stdout).words() == words_of(text)
    fleetprof("diff", *jobs, "--markdown", "--fail-over", "50%")


def test_a_table_comes_with_its_notes(fleetprof, table, jobs):
    rows = table(jobs[0], "hlo_ops")
    flags = ["report", jobs[0], "--table", "hlo_ops", "--markdown"]
    comment = Comment(fleetprof(*flags, "--wide", "--limit", 2).stdout)
    ((names, *shown),) = comment.tables
    assert names == list(rows[0])
    assert [row[names.index("op")] for row in shown] == [row["op"] for row in rows[:2]]
    assert comment.lines[0] == f"--limit leaves out {len(rows) - 2} of {len(rows)} rows."
    assert len(Comment(fleetprof(*flags).stdout).tables[0][0]) < len(names)

    empty = Comment(fleetprof("report", jobs[0], "--table", "requests", "--markdown").stdout)
    assert empty.tables == []
    assert empty.lines[0].startswith("requests has no rows: ")


def test_names_stay_text(fleetprof, report_of, tmp_path):
    slow = hostile.write_hostile_session(tmp_path / "slow")
    comment = Comment(fleetprof("report", slow, "--markdown", status=3).stdout)
    assert comment.lines[0] == report_of(slow, status=3)["finding"]
    assert hostile.SPAN in comment.lines[0]
    assert comment.lines[1].startswith(f"Error: {hostile.BROKEN_FILE}: ")
    assert comment.lines[2].endswith(hostile.WARNING.replace("\n", r"\x0a"))
    assert comment.lines[3].startswith(f"Session: {hostile.SESSION}: ")
    *_, ops, hosts = comment.tables
    assert {f"{hostile.OP} in jit_f", r"bad\xff\xc3<u> in jit_f"} < {row[-1] for row in ops}
    assert hostile.SLOW_HOST in [row[0] for row in hosts]

    quick = hostile.write_hostile_session(tmp_path / "quick", late_ms=0)
    diff = Comment(fleetprof("diff", quick, slow, "--markdown", status=3).stdout)
    assert hostile.SPAN in [row[-1] for table in diff.tables for row in table]
    assert any(line.startswith(f"Error: {hostile.BROKEN_FILE} of B: ") for line in diff.lines)


def test_a_tree_is_indented(fleetprof, tmp_path):
    hostile.write_layers(tmp_path, [hostile.LAYER])
    comment = Comment(fleetprof("report", tmp_path, "--table", "layers", "--markdown").stdout)
    assert [row[-1] for row in comment.tables[0][1:]] == ["forward", f"\N{EM SPACE}{hostile.LAYER}"]


def test_any_mix_of_markup_stays_text(fleetprof, table, tmp_path, rng):
    pieces = [*"\\`*_~[]()<>&|#@$:!-+=.,;'\" a1é", "``", "www.", "http://a.b", "a@b.co", "GH-1"]
    names = {" ".join("".join(rng.choices(pieces, k=8)).split()) for _ in range(1500)} - {""}
    ops = [
        (name, start, 1, {"hlo_op": name, "hlo_module": "jit_f"})
        for start, name in enumerate(sorted(names))
    ]
    write_trace(tmp_path / "host.xplane.pb", {"tf_XLAEigen/1": ops})
    flags = ["--table", "hlo_ops", "--markdown", "--limit", len(names)]
    ((columns, *rows),) = Comment(fleetprof("report", tmp_path, *flags).stdout).tables
    read = [row["op"].strip() for row in table(tmp_path, "hlo_ops")]
    assert len(read) > 1000
    assert [row[columns.index("op")] for row in rows] == read


def test_a_thousand_hosts_fit_a_comment(fleetprof, tmp_path):
    noise = "".join(random.Random(0).choices("|`*", k=230))
    names = [f"w{noise}w{host}" for host in range(1000)]
    write_large_fleet(tmp_path, names, 6, late=names[777])
    for broken in range(100):
        (tmp_path / f"broken{noise}{broken}.xplane.pb").write_bytes(b"no profile" * (broken + 1))

    def comment_of(*arguments):
        markdown = fleetprof(*arguments, "--markdown", status=3).stdout
        assert len(markdown) <= COMMENT_CHARACTERS
        return Comment(markdown)

    report = comment_of("report", tmp_path)
    assert len(report.tables[-1]) == 1 + 20
    assert "Left out to suit a comment: the last 980 of 1,000 rows." in report.lines
    assert any("777" in row[-1] for row in report.tables[0])

    steps = comment_of("report", tmp_path, "--table", "steps")
    left_out = 6000 - (len(steps.tables[0]) - 1)
    assert 0 < left_out < 5980
    assert f"Left out to suit a comment: the last {left_out:,} of 6,000 rows." in steps.lines
    comment_of("diff", tmp_path, tmp_path)

    whole = fleetprof("report", tmp_path, "--markdown", "--limit", 1000, status=3).stdout
    assert len(Comment(whole).tables[-1]) == 1 + 1000


@pytest.mark.parametrize(
    "arguments",
    [
        ["report", "logs", "--json"],
        ["report", "logs", "--table", "steps", "--csv"],
        ["diff", "a", "b", "--json"],
    ],
    ids=" ".join,
)
def test_it_is_refused_beside_another_format(fleetprof, arguments):
    assert "--markdown" in fleetprof(*arguments, "--markdown", status=2).stderr
