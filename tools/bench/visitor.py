"""Browses one session over HTTP as the page does."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from tools.viewer import RunningViewer, fetch, peak_resident_mb, running_viewer

HOSTS_ON_SCREEN = 3


class Visitor:
    def __init__(self, viewer: RunningViewer) -> None:
        self._viewer = viewer
        self._identity: dict[str, str] = {}
        self._identity["session"] = self.get("sessions")[0]["name"]

    @property
    def session(self) -> str:
        return self._identity["session"]

    def fetch(self, route: str, **parameters: object) -> bytes:
        return fetch(self._viewer.port, f"/api/{route}?{urlencode(self._identity | parameters)}")

    def get(self, route: str, **parameters: object) -> Any:
        return json.loads(self.fetch(route, **parameters))

    def first_picture(self) -> Any:
        layout = self.get("timeline/tracks")
        self._identity["version"] = layout["version"]
        return layout, self.picture(layout, layout["hosts"][:HOSTS_ON_SCREEN], 0, 1)

    def picture(self, layout: Any, hosts: list[Any], start: float, end: float) -> Any:
        """A row for each track, between two shares of the session's time."""
        rows = [f"{t['id']}:0-{t['lanes'] - 1}" for host in hosts for t in host["tracks"]]
        span = {"start": start * layout["duration_ns"], "end": end * layout["duration_ns"]}
        return self.get("timeline/slices", rows=",".join(rows), width=1700, **span)

    def browse(self) -> list[Any]:
        """Sees every host whole, zooms in on every fifth, and looks into the last."""
        layout, picture = self.first_picture()
        hosts = layout["hosts"]
        seen = [self.get("report"), layout, picture]
        seen += [self.picture(layout, [host], 0, 1) for host in hosts]
        seen += [self.picture(layout, [host], 0.5, 0.501) for host in hosts[::5]]
        seen.append(self.get("timeline/search", search="AllReduce"))
        stream = max(hosts[-1]["tracks"], key=lambda track: track["events"])["id"]
        whole = {"start": 0, "end": layout["duration_ns"]}
        event = self.get("timeline/pick", rows=f"{stream}:0", **whole)["event"]
        for route in ("event", "related"):
            seen.append(self.get(f"timeline/{route}", track=stream, at=event["at"]))
        seen.append(self.get("timeline/totals", tracks=stream, **whole))
        return [*seen, self.get("timeline/derived", hosts=len(hosts) - 1)]

    def viewer_peak_mb(self) -> float:
        return peak_resident_mb(self._viewer.pid)


@contextmanager
def visiting(path: Path, cache: dict[str, str], *flags: str) -> Iterator[Visitor]:
    """Starts a viewer for the visit, with the `cache` that `empty_cache` gave."""
    with running_viewer(path, *flags, environment=os.environ | cache, quiet=True) as viewer:
        yield Visitor(viewer)


def empty_cache(scratch: Path) -> dict[str, str]:
    shutil.rmtree(scratch / "cache", ignore_errors=True)
    return {"XDG_CACHE_HOME": str(scratch / "cache")}
