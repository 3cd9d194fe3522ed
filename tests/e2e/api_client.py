"""Asks a running `fleetprof serve` questions."""

import http.client
import json
from urllib.parse import urlencode, urlsplit


def get(url, route, status=200, headers=None, **parameters):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request("GET", f"/api/{route}?{urlencode(parameters)}", headers=headers or {})
    reply = connection.getresponse()
    body = json.load(reply)
    connection.close()
    assert reply.status == status, body
    return body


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
