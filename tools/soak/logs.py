"""A log directory that keeps changing, with profiles that every answer tells apart."""

import itertools
import json
import random
from contextlib import suppress
from pathlib import Path
from typing import Protocol
from urllib.parse import quote
from urllib.request import Request

from tools.emulators import DIRECT
from tools.soak.history import History
from tools.wire import field

HOSTS = ("alpha", "beta")
FEWEST_SESSIONS, MOST_SESSIONS = 10, 14
STEP_PS = 10**9


def steps_of(serial: int) -> int:
    return 500 + serial % 499


def profile(host: str, serial: int) -> bytes:
    """Steps of one op each. The op, its argument and its thread are named after `serial`."""

    def stat(number: int, value: int) -> bytes:
        return field(4, field(1, number) + field(4, value))

    def event(name: int, start: int, duration: int, stats: bytes) -> bytes:
        return field(4, field(1, name) + field(2, start) + field(3, duration) + stats)

    def names(number: int, *texts: str) -> bytes:
        entries = enumerate(texts, 1)
        return b"".join(
            field(number, field(1, i) + field(2, field(1, i) + field(2, text)))
            for i, text in entries
        )

    steps = range(steps_of(serial))
    marks = b"".join(event(1, i * STEP_PS, STEP_PS, stat(1, i) + stat(2, 1)) for i in steps)
    ops = b"".join(event(2, i * STEP_PS, STEP_PS // 2, stat(3, serial)) for i in steps)
    return field(
        1,
        field(2, "/host:CPU")
        + field(3, field(1, 1) + field(2, "python") + marks)
        + field(3, field(1, 2) + field(2, f"worker_{serial}") + ops)
        + names(4, "train", f"{host}_op_{serial}")
        + names(5, "step_num", "_r", "serial"),
    )


class Place(Protocol):
    url: str

    def put(self, key: str, content: bytes) -> None: ...

    def delete(self, key: str) -> None: ...


class Folder:
    def __init__(self, path: Path) -> None:
        self.url = str(path)

    def put(self, key: str, content: bytes) -> None:
        file = Path(self.url, key)
        file.parent.mkdir(parents=True, exist_ok=True)
        draft = file.with_suffix(".draft")
        draft.write_bytes(content)
        draft.replace(file)

    def delete(self, key: str) -> None:
        file = Path(self.url, key)
        file.unlink()
        with suppress(OSError):
            file.parent.rmdir()


class Bucket:
    url = "gs://soak"

    def __init__(self, endpoint: str) -> None:
        self._endpoint = endpoint
        self._send("POST", "/storage/v1/b", json.dumps({"name": "soak"}).encode())

    def put(self, key: str, content: bytes) -> None:
        path = f"/upload/storage/v1/b/soak/o?uploadType=media&name={quote(key, safe='')}"
        self._send("POST", path, content)

    def delete(self, key: str) -> None:
        self._send("DELETE", f"/storage/v1/b/soak/o/{quote(key, safe='')}")

    def _send(self, method: str, path: str, body: bytes | None = None) -> None:
        headers = {"Content-Type": "application/octet-stream"}
        DIRECT.open(
            Request(self._endpoint + path, body, headers, method=method), timeout=60
        ).close()


class ChangingLogs:
    def __init__(self, place: Place, chance: random.Random) -> None:
        self.place = place
        self.history = History()
        self.changes = {"added": 0, "replaced": 0, "deleted": 0}
        self._chance = chance
        self._serials = itertools.count(1)
        self._sessions: list[str] = []
        for _ in range(FEWEST_SESSIONS):
            self._add()

    def change(self) -> None:
        choices = [self._replace]
        choices += [self._add] * (len(self._sessions) < MOST_SESSIONS)
        choices += [self._delete] * (len(self._sessions) > FEWEST_SESSIONS)
        self._chance.choice(choices)()

    def _add(self) -> None:
        self.changes["added"] += 1
        self._sessions.append(f"s{self.changes['added']}")
        for host in HOSTS:
            self._write(self._sessions[-1], host, next(self._serials))

    def _replace(self) -> None:
        self.changes["replaced"] += 1
        session, host = self._chance.choice(self._sessions), self._chance.choice(HOSTS)
        self._write(session, host, next(self._serials))

    def _delete(self) -> None:
        self.changes["deleted"] += 1
        session = self._sessions.pop(self._chance.randrange(len(self._sessions)))
        for host in HOSTS:
            self._write(session, host, None)

    def _write(self, session: str, host: str, serial: int | None) -> None:
        key = f"plugins/profile/{session}/{host}.xplane.pb"
        content = None if serial is None else profile(host, serial)
        with self.history.writing(session, host, serial):
            if content is None:
                self.place.delete(key)
            else:
                self.place.put(key, content)
