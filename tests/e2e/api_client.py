"""Asks a running `fleetprof serve` questions."""

import http.client
import json
import time
from urllib.parse import urlencode, urlsplit


def send(url, method, path, body=None, headers=None):
    """The reply, with all its bytes in `body`."""
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request(method, path, body, headers or {})
    reply = connection.getresponse()
    reply.body = reply.read()
    connection.close()
    return reply


def get(url, route, status=200, headers=None, **parameters):
    reply = send(url, "GET", f"/api/{route}?{urlencode(parameters)}", headers=headers)
    assert reply.status == status, reply.body
    return json.loads(reply.body)


def post(url, route, body, status=200, headers=None):
    headers = {"Content-Type": "application/json"} | (headers or {})
    reply = send(url, "POST", f"/api/{route}", json.dumps(body), headers)
    assert reply.status == status, reply.body
    return json.loads(reply.body)


def watch_capture(url, capture, until=lambda capture: capture["done"]):
    deadline = time.monotonic() + 60
    while not until(capture):
        assert not capture["done"], capture
        assert time.monotonic() < deadline, capture
        time.sleep(0.05)
        capture = get(url, "capture", id=capture["id"])
    return capture


class Timeline:
    def __init__(self, url):
        self.url = url
        self.session = get(url, "sessions")[0]["name"]
        self.layout = get(url, "timeline/tracks", session=self.session)
        self.tracks = [track for host in self.layout["hosts"] for track in host["tracks"]]

    def get(self, route, **parameters):
        whole = {"start": 0, "end": self.layout["duration_ns"]}
        identity = {"session": self.session, "version": self.layout["version"]}
        return get(self.url, f"timeline/{route}", **(whole | identity | parameters))

    def pick(self, track, lane=0, **span):
        return self.get("pick", rows=f"{track['id']}:{lane}", **span)["event"]

    def about(self, place, route="event"):
        return self.get(route, track=place["track"], at=place["at"])

    def find(self, text, **parameters):
        return self.get("match", search=text, **{"from": 0}, **parameters)["event"]

    def derived(self, host=0):
        (reply,) = self.get("derived", hosts=host)
        assert reply["problems"] == []
        return reply

    def totals(self, tracks, **span):
        return self.get("totals", tracks=",".join(str(t["id"]) for t in tracks), **span)["rows"]
