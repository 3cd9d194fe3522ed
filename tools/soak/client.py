"""One visitor, who holds every answer to what was in the log directory."""

import http.client
import json
import random
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

from tools.soak.history import History
from tools.soak.logs import HOSTS, steps_of

MEAN_PAUSE_SECONDS = 0.5
SQL = "SELECT host, name, max(arg(id, 'serial')) AS serial FROM events WHERE name GLOB '*_op_*' "
SQL += "GROUP BY 1, 2"


@dataclass
class Tally:
    statuses: Counter[int] = field(default_factory=Counter)
    seconds: list[float] = field(default_factory=list)
    checks: int = 0
    oldest: float = 0
    """The longest that something in an answer had been untrue when it was asked for."""
    faults: list[str] = field(default_factory=list)


class NoAnswerError(Exception):
    """Ends a visit."""


def serial_in(name: str) -> int:
    return int(name.rpartition("_")[2])


class Client:
    def __init__(
        self, port: int, history: History, freshness: float, seed: int, stop: threading.Event
    ) -> None:
        self.tally = Tally()
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self._history = history
        self._freshness = freshness
        self._chance = random.Random(seed)
        self._stop = stop
        self._target = ""
        self._asked = 0.0
        self._opened = 0.0
        """When the timeline that is being looked at was asked for."""

    def browse(self) -> None:
        visits = [self._overview, self._tables, self._timeline, self._query]
        while not self._stop.is_set():
            try:
                sessions = self._sessions()
                for _ in range(3):
                    self._chance.choice(visits)(self._chance.choice(sessions))
            except NoAnswerError:
                continue
            except Exception as error:
                self._fault(repr(error))
                self._connection.close()
        self._connection.close()

    def _sessions(self) -> list[str]:
        hosts = {session["name"]: session["hosts"] for session in self._get("sessions")}
        for session in self._history.sessions() | hosts.keys():
            for host in HOSTS:
                self._expect_presence(session, host, host in hosts.get(session, []))
        return list(hosts)

    def _overview(self, session: str) -> None:
        report = self._get("report", session=session)
        self._expect_events(session, {host["name"]: host["events"] for host in report["hosts"]})
        self._get("overview/steps", session=session, bars=100)

    def _tables(self, session: str) -> None:
        self._get("tables", session=session)
        order = self._chance.choice(["events", "-events"])
        rows = self._get("table", session=session, name="hosts", sort=order)["rows"]
        self._expect_events(session, {row["host"]: row["events"] for row in rows})

    def _query(self, session: str) -> None:
        rows = self._get("query", session=session, sql=SQL)["rows"]
        self._expect_serials(session, {row["host"]: serial_in(row["name"]) for row in rows})
        self._expect_serials(session, {row["host"]: row["serial"] for row in rows})

    def _timeline(self, session: str) -> None:
        layout = self._get("timeline/tracks", session=session)
        self._opened = self._asked
        workers = {
            host["name"]: track
            for host in layout["hosts"]
            for track in host["tracks"]
            if track["name"].startswith("worker_")
        }
        self._expect_serials(session, {h: serial_in(track["name"]) for h, track in workers.items()})
        if not workers:
            return
        host, track = self._chance.choice(list(workers.items()))

        def get(route: str, **parameters: object) -> Any:
            identity = {"session": session, "version": layout["version"]}
            return self._get(f"timeline/{route}", **identity, **parameters)

        get("derived", hosts=list(workers).index(host))
        picture = get("slices", rows=f"{track['id']}:0", start=0, end=5e6, width=1000)
        self._expect_serial(session, host, serial_in(picture["styles"][0][0]))
        count = get("search", search=f"{host}_op")["count"]
        self._expect(session, host, count, lambda s: count == (0 if s is None else steps_of(s)))
        place = get("pick", rows=f"{track['id']}:0", start=0, end=1e6)["event"]
        self._expect_serial(session, host, serial_in(place["name"]))
        arguments = get("event", track=place["track"], at=place["at"])["arguments"]
        self._expect_serial(session, host, int(arguments[0]["value"]))

    def _get(self, route: str, **parameters: object) -> Any:
        if self._stop.wait(self._chance.uniform(0, 2 * MEAN_PAUSE_SECONDS)):
            raise NoAnswerError
        self._target = f"/api/{route}?{urlencode(parameters)}"
        self._asked = time.monotonic()
        self._connection.request("GET", self._target)
        reply = self._connection.getresponse()
        body = reply.read()
        self.tally.seconds.append(time.monotonic() - self._asked)
        self.tally.statuses[reply.status] += 1
        if reply.status == 200:
            return json.loads(body)
        if not self._is_excused(reply.status, route, parameters):
            self._fault(f"{reply.status} {body.decode()}")
        raise NoAnswerError

    def _is_excused(self, status: int, route: str, parameters: dict[str, object]) -> bool:
        session = str(parameters.get("session"))
        if status == 429:
            return route == "query"
        if status not in (404, 409):
            return False
        since = self._opened if "version" in parameters else self._asked
        if self._history.changed_since(session, HOSTS, since - self._freshness):
            return True
        is_gone = all(self._history.age(session, h, since, lambda s: s is None) == 0 for h in HOSTS)
        return status == 404 and is_gone

    def _expect_events(self, session: str, by_host: dict[str, int]) -> None:
        def expect(host: str, events: int) -> None:
            self._expect(
                session, host, events, lambda s: events == (0 if s is None else 2 * steps_of(s))
            )

        for host in HOSTS:
            expect(host, by_host.get(host, 0))

    def _expect_serials(self, session: str, by_host: dict[str, int]) -> None:
        for host in HOSTS:
            self._expect_serial(session, host, by_host.get(host))

    def _expect_serial(self, session: str, host: str, serial: int | None) -> None:
        self._expect(session, host, serial, lambda s: s == serial)

    def _expect_presence(self, session: str, host: str, present: bool) -> None:
        self._expect(session, host, present, lambda s: present == (s is not None))

    def _expect(
        self, session: str, host: str, said: object, fits: Callable[[int | None], bool]
    ) -> None:
        age = self._history.age(session, host, self._asked, fits)
        self.tally.checks += 1
        self.tally.oldest = max(self.tally.oldest, age)
        if age > self._freshness:
            self._fault(f"{said} for {host} of {session} had been untrue for {age:.2f} s")

    def _fault(self, what: str) -> None:
        self.tally.faults.append(f"{self._target}: {what}")
