"""Asks about a session in many ways, to compare two routes to the same answers."""

import json
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

from api_client import Timeline, get
from viewers import running_viewer

from tools.paths import FLEETPROF


def cache_folder():
    return Path(os.environ["XDG_CACHE_HOME"])


def empty_cache():
    shutil.rmtree(cache_folder(), ignore_errors=True)


@contextmanager
def viewer_of(path, *flags):
    """A viewer has finished with the cache once it has stopped."""
    with running_viewer([FLEETPROF, "serve", path, "--port", "0", *flags]) as (url, _):
        yield Timeline(url)


def pictures(timeline, tracks, **span):
    rows = [f"{track['id']}:0-{min(track['lanes'], 50) - 1}" for track in tracks]
    return [
        timeline.get("slices", rows=",".join(rows[first : first + 50]), width=1500, **span)
        for first in range(0, len(rows), 50)
    ]


def first_sight(timeline):
    """What the overview and the first picture of the timeline ask for."""
    derived = [timeline.derived(host) for host in range(len(timeline.layout["hosts"]))]
    counters = [counter["id"] for host in derived for counter in host["counters"]]
    tracks = timeline.tracks + [track for host in derived for track in host["tracks"]]
    return {
        "overview": [
            get(timeline.url, route, session=timeline.session)
            for route in ("report", "overview/steps", "overview/heat")
        ],
        "layout": timeline.layout,
        "derived": derived,
        "tracks": tracks,
        "pictures": pictures(timeline, tracks),
        "counters": [timeline.get("slices", rows=counter, width=99) for counter in counters[:20]],
    }


def closer_look(timeline, tracks):
    """All that needs events, but not their arguments."""
    duration = timeline.layout["duration_ns"]
    span = {"start": duration * 0.4, "end": duration * 0.5}
    return {
        "searches": [timeline.get("search", search=text) for text in ("on", "jit", "no such name")],
        "match": timeline.find("e"),
        "marked": pictures(timeline, tracks, search="e"),
        "zoomed": pictures(timeline, tracks, **span),
        "totals": timeline.totals(tracks[:200], **span),
        "picked": [timeline.pick(track) for track in tracks[:12]],
    }


def browse(path, *flags):
    with viewer_of(path, *flags) as timeline:
        seen = first_sight(timeline)
        seen |= closer_look(timeline, seen["tracks"])
        seen["events"] = [
            timeline.about(place, route)
            for place in seen["picked"]
            for route in ("event", "related")
        ]
        sql = "SELECT host, count(*), max(self_us) FROM events GROUP BY 1"
        seen["sql"] = get(timeline.url, "query", session=timeline.session, sql=sql)
    return seen


def reports(fleetprof, path, *flags):
    tables = [["--table", name] for name in ("hlo_ops", "steps", "collectives")]
    done = [fleetprof("report", path, "--json", *table, *flags) for table in [[], *tables]]
    return [json.loads(each.stdout) for each in done]
