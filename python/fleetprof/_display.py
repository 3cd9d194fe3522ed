"""What a notebook shows for a session or a table. All text from a trace passes through `_tag`."""

from __future__ import annotations

import html
from collections.abc import Iterable
from typing import Any

_LEFT = ' style="text-align:left"'
_LONGEST_CELL = 120
_PARTS = {"device_to_device": "device to device"}


def _tag(name: str, text: object, attributes: str = "") -> str:
    return f"<{name}{attributes}>{html.escape(str(text))}</{name}>"


def _whole(parts: Iterable[str]) -> str:
    # Without these classes, Jupyter would typeset what lies between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'


def _table(headings: Iterable[str], rows: Iterable[Iterable[str]]) -> str:
    body = "".join(f"<tr>{''.join(cells)}</tr>" for cells in rows)
    head = f"<thead><tr>{''.join(headings)}</tr></thead>"
    return f'<table style="margin-left:0;table-layout:auto">{head}<tbody>{body}</tbody></table>'


def _cell(value: object) -> str:
    if isinstance(value, str):
        half = _LONGEST_CELL // 2
        shown = value if len(value) <= _LONGEST_CELL else f"{value[:half]}…{value[-half:]}"
        return _tag("td", shown, _LEFT)
    if isinstance(value, float):
        return _tag("td", f"{value:.6g}" if abs(value) < 1e5 else f"{value:.0f}")
    return _tag("td", "-" if value is None else value)


def table_html(columns: list[str], rows: list[dict[str, Any]], count: int, notes: list[str]) -> str:
    size = f"The first {len(rows)} of {count:,} rows." if len(rows) < count else f"Rows: {count}."
    texts = {name for row in rows for name in row if isinstance(row[name], str)}
    headings = [_tag("th", name, _LEFT if name in texts else "") for name in columns]
    cells = (map(_cell, row.values()) for row in rows)
    return _whole([_table(headings, cells), *(_tag("p", note) for note in [size, *notes])])


def _milliseconds(time: float) -> str:
    return f"{time:,.0f} ms" if time >= 99.95 else f"{time:#.3g} ms"


def _facts(report: dict[str, Any], hosts: int) -> str:
    facts = [f"{hosts:,} host{'s' * (hosts != 1)}", f"{report['events']:,} events"]
    if steps := report["steps"]:
        facts.append(f"{steps['count']:,} step{'s' * (steps['count'] != 1)}")
        if steps["period_ms"] is not None:
            facts.append(f"one every {_milliseconds(steps['period_ms'])}")
    return f"{report['session']}: {', '.join(facts)}"


def _findings(findings: list[dict[str, Any]]) -> str:
    def cells(finding: dict[str, Any]) -> list[str]:
        share = "-" if finding["share"] is None else f"{finding['share']:.1%}"
        texts = (finding["text"], finding["table"] or "-")
        return [_tag("td", share), *(_tag("td", text, _LEFT) for text in texts)]

    headings = [_tag("th", "Share"), _tag("th", "What to fix", _LEFT), _tag("th", "Table", _LEFT)]
    return _table(headings, map(cells, findings))


def _breakdown(breakdown: dict[str, Any]) -> str:
    times = {key[:-3]: time for key, time in breakdown.items() if key.endswith("_ms") and time}
    whole = sum(times.values())

    def cells(part: str) -> list[str]:
        share = times[part] / whole
        bar = f'<div style="width:{240 * share:.0f}px;height:10px;background-color:#4c78a8"></div>'
        return [
            _tag("td", _PARTS.get(part, part), _LEFT),
            _tag("td", _milliseconds(times[part])),
            _tag("td", f"{share:.1%}"),
            f"<td>{bar}</td>",
        ]

    title = "In a step" if breakdown["per"] == "step" else "In the capture"
    headings = [_tag("th", title, _LEFT), *(_tag("th", name) for name in ("Time", "Share", ""))]
    return _table(headings, map(cells, times))


def report_html(report: dict[str, Any]) -> str:
    parts = [
        f"<p>{_tag('b', report['finding'])}</p>",
        _tag("p", _facts(report, len(report["hosts"]))),
    ]
    if report["findings"]:
        parts.append(_findings(report["findings"]))
    if report["breakdown"]:
        parts.append(_breakdown(report["breakdown"]))
    for problem in report["problems"]:
        parts.append(_tag("p", f"{problem['severity']}: {problem['file']}: {problem['message']}"))
    return _whole(parts)
