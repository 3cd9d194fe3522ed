"""Every call that reads a session, by each interface, with what it may cost in cold reports."""

import json
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from tools.bench.measure import measure
from tools.bench.visitor import Visitor, empty_cache, visiting
from tools.paths import FLEETPROF, PYTHON

USUAL = 4
"""For a call that reads the session once, and gives a screenful."""
SCAN = 12
"""For one that reads the files again, or gives a row for each event."""
FIX = "op=*:0.5"


@dataclass(frozen=True)
class Call:
    name: str
    seconds: Callable[[Path, Path], float]
    """Given a session's folder and a scratch folder, it makes the call with an empty cache."""
    most_reports: float = USUAL
    in_cpu_time: bool = False
    trials: int = 1


def run_command(words: list[str], in_cpu_time: bool, folder: Path, scratch: Path) -> float:
    typed = [word.format(path=folder, scratch=scratch) for word in words]
    run = measure([FLEETPROF, *typed], empty_cache(scratch), keep_output=False)
    return run.cpu_seconds if in_cpu_time else run.seconds


def command(text: str, most: float = USUAL, trials: int = 1) -> Call:
    first, *rest = text.split()
    name = " ".join([first, *rest]).replace("{scratch}/", "").replace("{path}", "PATH")
    return Call(name, partial(run_command, [first, "{path}", *rest], False), most, trials=trials)


def query(
    sql: str, most: float, in_cpu_time: bool = False, trials: int = 1, form: str = "--csv"
) -> Call:
    words = ["query", "{path}", sql, form]
    name = f"{sql.removeprefix('SELECT ')} {form}".removesuffix(" --csv")
    return Call(name, partial(run_command, words, in_cpu_time), most, in_cpu_time, trials)


REPORT = command("report --json")
COMMANDS = [
    command("sessions"),
    command("report"),
    command("report --markdown"),
    command("report --html {scratch}/page.html"),
    command("report --steps 0- --json"),
    command("report --table", SCAN),
    command(f"whatif --fix {FIX}"),
    command("diff {path}", 2 * USUAL),
    command("doctor"),
    command("export", 20),
    command("export -o {scratch}/out.json.gz", 20, trials=3),
    command("export -o {scratch}/out.pftrace", 6, trials=3),
]
LAST_COMMAND = command("index --force", SCAN)
"""It leaves an index beside the profiles, which later calls would use."""
QUERIES = [
    query("SELECT count(*) FROM events", USUAL),
    query("SELECT name, count(*), sum(self_us) FROM events GROUP BY name", USUAL, trials=3),
    query("SELECT host, track, kind, max(duration_us) FROM events GROUP BY 1, 2, 3", SCAN),
    query("SELECT step, sum(self_us) FROM events GROUP BY step", SCAN),
    query("SELECT name, median(duration_us) FROM events GROUP BY name", SCAN),
    query("SELECT DISTINCT name FROM events", SCAN),
    query("SELECT * FROM events ORDER BY duration_us DESC LIMIT 10", SCAN),
    query("SELECT count(*) FROM events WHERE name LIKE '%all%'", SCAN),
    query("SELECT * FROM events WHERE step = 2", USUAL),
    query("SELECT sum(arg(id, 'flops')) FROM events", SCAN, in_cpu_time=True),
    query("SELECT count(*) FROM steps JOIN events USING (host, step)", SCAN),
    query("SELECT count(value) FROM arguments", SCAN, in_cpu_time=True, trials=3),
    query("SELECT name, count(*) FROM arguments GROUP BY name", SCAN, in_cpu_time=True),
    query("SELECT * FROM events", SCAN, in_cpu_time=True, trials=3),
    query("SELECT * FROM events", SCAN, in_cpu_time=True, form="--json"),
    query("SELECT * FROM events", SCAN, in_cpu_time=True, form="--arrow"),
    query("SELECT name, end_ms - start_ms FROM events", SCAN),
]

Parameters = dict[str, object]


def ask_route(
    route: str, prepare: Callable[[Visitor], Parameters], folder: Path, scratch: Path
) -> float:
    """What `prepare` asks for is not timed: the page has it before it can make this request."""
    with visiting(folder, empty_cache(scratch)) as visitor:
        parameters = prepare(visitor)
        started = time.perf_counter()
        visitor.fetch(route, **parameters)
        return time.perf_counter() - started


def route(
    path: str, prepare: Callable[[Visitor], Parameters] = lambda _: {}, most: float = USUAL
) -> Call:
    return Call(f"/api/{path}", partial(ask_route, path, prepare), most)


def busiest_track(visitor: Visitor) -> Parameters:
    """All that any of the timeline's routes takes."""
    layout, _ = visitor.first_picture()
    track = max(layout["hosts"][0]["tracks"], key=lambda track: track["events"])["id"]
    whole = {"start": 0, "end": layout["duration_ns"], "rows": f"{track}:0"}
    event = visitor.get("timeline/pick", **whole)["event"]
    return whole | {"width": 1920, "track": track, "tracks": track, "at": event["at"], "hosts": 0}


def a_search(visitor: Visitor) -> Parameters:
    visitor.first_picture()
    return {"search": "all", "from": 0}


def a_step(visitor: Visitor) -> Parameters:
    (row,) = visitor.get("table", name="steps", limit=1)["rows"]
    return {"host": row["host"], "step": row["step"]}


ROUTES = [
    *map(route, ["report", "report/html", "overview/steps", "overview/heat", "timeline/tracks"]),
    route("overview/moment", a_step),
    route("whatif", lambda _: {"fix": FIX}),
    route("critical_path", lambda _: {"start_ns": 0, "end_ns": 10**15}),
    route("diff", lambda visitor: dict.fromkeys("ab", visitor.session), 2 * USUAL),
    route("tables", most=SCAN),
    route("table", lambda _: {"name": "framework_ops", "sort": "name", "limit": 50}),
    route("table/download", lambda _: {"name": "framework_ops", "format": "csv"}),
    route(
        "table/series", lambda _: {"name": "steps", "x": "start_ms", "y": "period_ms", "width": 900}
    ),
    route("query", lambda _: {"sql": "SELECT name, sum(self_us) FROM events GROUP BY 1"}, SCAN),
    route("export", lambda _: {"format": "pftrace"}, 6),
    *(
        route(f"timeline/{name}", busiest_track)
        for name in ("derived", "slices", "pick", "event", "related", "totals")
    ),
    *(route(f"timeline/{name}", a_search) for name in ("search", "match")),
]


def python_calls(path: str) -> dict[str, Callable[[], Any]]:
    import fleetprof

    session = partial(fleetprof.open, path)
    return {
        "sessions": lambda: fleetprof.sessions(path),
        "report": lambda: session().report(),
        "table": lambda: session().table("framework_ops").to_pandas(),
        "query": lambda: list(session().query("SELECT name, count(*) FROM events GROUP BY 1")),
        "whatif": lambda: session().whatif(FIX),
        "to_markdown": lambda: session().to_markdown(),
        "diff": lambda: fleetprof.diff(path, path),
    }


def call_python(name: str, folder: Path, scratch: Path) -> float:
    package = {"PYTHONPATH": f"{PYTHON}:{PYTHON.parent}", "PATH": str(FLEETPROF.parent)}
    run = measure([sys.executable, "-m", __name__, name, folder], empty_cache(scratch) | package)
    return float(run.output)


PYTHON_CALLS = [
    Call(f"Python's {name}()", partial(call_python, name), 2 * USUAL if name == "diff" else USUAL)
    for name in ("sessions", "report", "table", "query", "whatif", "to_markdown", "diff")
]


def all_calls(folder: Path) -> Iterator[Call]:
    yield from COMMANDS
    for table in json.loads(measure([FLEETPROF, "report", folder, "--table", "--json"]).output):
        if table["rows"] > 0:
            yield command(f"report --table {table['name']} --json")
    yield from [*QUERIES, *ROUTES, *PYTHON_CALLS, LAST_COMMAND]


if __name__ == "__main__":
    # A notebook has these loaded already.
    import pandas  # noqa: F401

    call = python_calls(sys.argv[2])[sys.argv[1]]
    started = time.perf_counter()
    call()
    print(time.perf_counter() - started)
