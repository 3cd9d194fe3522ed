"""A stand-in for the listing of a crowded Cloud Storage bucket.

fake-gcs-server ignores matchGlob, and takes time by the square of its objects to load them.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

PAGE = 1000


@contextmanager
def crowded_bucket(names: list[str], filters: bool) -> Iterator[str]:
    """Yields the server's URL. Unless it `filters`, it sends every name, as S3 must."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            query = dict(parse_qsl(urlsplit(self.path).query))
            glob = query.get("matchGlob", "*")
            listed = [name for name in names if fnmatchcase(name, glob)] if filters else names
            first = int(query.get("pageToken", 0))
            items = [{"name": name, "generation": "1"} for name in listed[first : first + PAGE]]
            more = {"nextPageToken": str(first + PAGE)} if first + PAGE < len(listed) else {}
            body = json.dumps({"items": items, **more}).encode()
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
