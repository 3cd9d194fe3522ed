"""The manual's relative links lead somewhere, and every page can be reached from the README."""

import re

from tools.paths import ROOT


def prose_of(page):
    return re.sub(r"(?ms)^ *```.*?^ *```", "", page.read_text())


def anchors_of(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    names = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
    repeats = [names[:place].count(name) for place, name in enumerate(names)]
    return {f"{name}-{n}" if n else name for name, n in zip(names, repeats, strict=True)}


def links_of(page):
    """Each relative link as it is written, with its file and its anchor."""
    for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`\n]*`", "", prose_of(page))):
        if not re.match(r"[a-z]+:", link):
            path, _, anchor = link.partition("#")
            yield link, (page.parent / path).resolve() if path else page, anchor


def pages_in(root):
    return [*root.glob("README.md"), *root.glob("CHANGELOG.md"), *root.glob("docs/**/*.md")]


def broken_links(root):
    return sorted(
        f"{page.relative_to(root)}: {link}"
        for page in pages_in(root)
        for link, file, anchor in links_of(page)
        if not file.exists() or (anchor and anchor not in anchors_of(file))
    )


def unreachable(root):
    """Pages and pictures."""
    left = {*pages_in(root), *root.glob("docs/images/*")} - {root / "README.md"}
    waiting = [root / "README.md"]
    while waiting:
        found = left & {file for _, file, _ in links_of(waiting.pop())}
        left -= found
        waiting += [file for file in found if file.suffix == ".md"]
    return sorted(str(file.relative_to(root)) for file in left)


def test_every_link_and_anchor_resolves():
    assert broken_links(ROOT) == []


def test_every_page_and_picture_can_be_reached_from_the_readme():
    assert unreachable(ROOT) == []


def test_a_broken_link_and_a_lost_page_are_noticed(tmp_path):
    (tmp_path / "docs").mkdir()
    (tmp_path / "README.md").write_text(
        "[a](docs/a.md#diff---json) [b](docs/a.md#code) [c](docs/c.md) [d](https://d.example)"
    )
    (tmp_path / "docs/a.md").write_text("## `diff --json`\n```sh\n# code [b](b.md)\n```\n")
    (tmp_path / "docs/b.md").write_text("[back](../README.md)")
    assert broken_links(tmp_path) == ["README.md: docs/a.md#code", "README.md: docs/c.md"]
    assert unreachable(tmp_path) == ["docs/b.md"]
