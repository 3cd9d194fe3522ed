from __future__ import annotations

import warnings
from collections.abc import Iterable
from typing import Any

from fleetprof import _display, _program, _viewer
from fleetprof._arguments import Steps, StrPath, flags, joined, location_of, steps_text
from fleetprof._errors import ProfileWarning, UsageError
from fleetprof._table import Table

_ONLY_IN_SQL = ("events", "arguments", "columns")


class Session:
    """One capture of a job. `open`, `capture` and `profile` make these.

    Each call reads the session's files as they are then, or takes the answer from the cache.
    """

    def __init__(self, paths: list[str], name: str | None, merge: bool = True) -> None:
        self._paths, self._name, self._merge = paths, name, merge

    @property
    def path(self) -> str:
        """What was opened: the first, if there were several."""
        return self._paths[0]

    @property
    def name(self) -> str | None:
        """What `--session` takes for it. None for the newest of each of several paths."""
        return self._name

    def _command(self, name: str, **options: object) -> list[str]:
        chosen = flags(session=self.name, no_merge=not self._merge, **options)
        return [name, *self._paths, *chosen]

    def _report(
        self,
        steps: Steps | None = None,
        model_flops: float | str | None = None,
        tokens: float | str | None = None,
        limit: int | None = None,
    ) -> list[str]:
        return self._command(
            "report", steps=steps_text(steps), limit=limit, model_flops=model_flops, tokens=tokens
        )

    def report(
        self,
        *,
        steps: Steps | None = None,
        model_flops: float | str | None = None,
        tokens: float | str | None = None,
        limit: int | None = None,
    ) -> dict[str, Any]:
        """The findings and the summary, as `fleetprof report --json` gives them."""
        report: dict[str, Any] = _program.json_of(*self._report(steps, model_flops, tokens, limit))
        return report

    def tables(self) -> Table:
        """Each table's name, the question that it answers, and its number of rows."""
        return _table_from(*self._command("report"), "--table")

    def table(
        self,
        name: str,
        *,
        hosts: str | Iterable[str] | None = None,
        steps: Steps | None = None,
        program: str | None = None,
        op: str | None = None,
        depth: int | None = None,
        limit: int | None = None,
    ) -> Table:
        """A table of `fleetprof report --table`, or all of SQL's `events` or `arguments`."""
        choice = flags(
            hosts=joined(hosts), steps=steps_text(steps), program=program, op=op, depth=depth
        )
        if not name:
            raise UsageError("the table's name is empty: tables() lists them")
        if name not in _ONLY_IN_SQL:
            return _table_from(*self._command("report", table=name, limit=limit), *choice)
        if choice:
            raise UsageError(f"to choose among {name}, use query() with WHERE")
        return self.query(f"SELECT * FROM {name}" + ("" if limit is None else f" LIMIT {limit:d}"))

    def query(self, sql: str) -> Table:
        """The result of one SELECT, in SQLite's dialect."""
        return _table_from(*self._command("query"), "-", stdin=sql)

    def whatif(self, *fixes: str | Iterable[str], steps: Steps | None = None) -> dict[str, Any]:
        """What a step would gain from fixes such as "host=worker1", or from a finding's "fix"."""
        listed = [fix for each in fixes for fix in ([each] if isinstance(each, str) else each)]
        command = self._command("whatif", steps=steps_text(steps), fix=listed)
        prediction: dict[str, Any] = _program.json_of(*command)
        return prediction

    def to_markdown(
        self,
        *,
        steps: Steps | None = None,
        model_flops: float | str | None = None,
        tokens: float | str | None = None,
    ) -> str:
        """The report, for a pull request."""
        return _program.text_of(*self._report(steps, model_flops, tokens), "--markdown")

    def to_html(
        self,
        file: StrPath,
        *,
        steps: Steps | None = None,
        model_flops: float | str | None = None,
        tokens: float | str | None = None,
    ) -> None:
        """Writes the report as one page that opens offline."""
        _program.text_of(*self._report(steps, model_flops, tokens), *flags(html=location_of(file)))

    def show(self, view: _viewer.View = "overview", *, height: int = 800) -> _viewer.Viewer:
        """Puts the viewer in the notebook's cell. Elsewhere it prints the viewer's address."""
        if len(self._paths) > 1:
            raise UsageError("the viewer takes one path: put the folders' files into one folder")
        name = _listed(self.path, self.name, self._merge)["name"]
        return _viewer.show(self.path, self._merge, name, view, height)

    def __repr__(self) -> str:
        named = f", session={self._name!r}" if self._name else ""
        merging = "" if self._merge else ", merge=False"
        return f"fleetprof.open({', '.join(map(repr, self._paths))}{named}{merging})"

    def _repr_html_(self) -> str:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ProfileWarning)  # The display lists the problems.
            return _display.report_html(self.report())


def _table_from(*arguments: str, stdin: str = "") -> Table:
    with _program.output_of(*arguments, "--arrow", stdin=stdin) as (file, notes):
        return Table(file, notes)


def _listed(path: str, name: str | None, merge: bool) -> dict[str, Any]:
    choice = flags(newest=name is None, session=name, no_merge=not merge)
    listed: dict[str, Any] = _program.json_of("sessions", path, *choice)[0]
    return listed


def open(path: StrPath, *more: StrPath, session: str | None = None, merge: bool = True) -> Session:
    """The newest session under `path`, or the one that is named. A later capture does not take
    its place.

    `path` is a profile, a folder, an archive, or a gs:// or s3:// URL. With `more` paths, the
    sessions of all make one, and each call chooses them anew.
    """
    paths = [location_of(each) for each in (path, *more)]
    listed = [_listed(each, session or None, merge) for each in paths]
    return Session(paths, (session or None) if more else listed[0]["lasting_name"], merge)


def sessions(path: StrPath, *, merge: bool = True) -> list[dict[str, Any]]:
    """The sessions under `path`, newest first, as `fleetprof sessions --json` gives them."""
    return list(_program.json_of("sessions", location_of(path), *flags(no_merge=not merge)))


def diff(
    a: Session | StrPath,
    b: Session | StrPath,
    *,
    all: bool = False,
    limit: int | None = None,
) -> dict[str, Any]:
    """How step time changed from `a` to `b`, and why, as `fleetprof diff --json` gives it."""
    first, second = (side if isinstance(side, Session) else open(side) for side in (a, b))
    merging = {side._merge for side in (a, b) if isinstance(side, Session)}
    if len(merging) > 1:
        raise UsageError("open both sessions with merge=False, or neither")
    options = flags(
        session_a=first.name,
        session_b=second.name,
        no_merge=False in merging,
        all=all,
        limit=limit,
    )
    result: dict[str, Any] = _program.json_of(
        "diff", *first._paths, "--vs", *second._paths, *options
    )
    return result
