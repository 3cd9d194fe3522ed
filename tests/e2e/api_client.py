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
        planes = [plane for host in self.layout["hosts"] for plane in host["planes"]]
        self.tracks = [track for plane in planes for track in plane["tracks"]]

    def get(self, route, **parameters):
        whole = {"start": 0, "end": self.layout["duration_ns"] + 1}
        identity = {"session": self.session, "version": self.layout["version"]}
        return get(self.url, f"timeline/{route}", **(whole | identity | parameters))
