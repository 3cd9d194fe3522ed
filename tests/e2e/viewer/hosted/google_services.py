"""Stand-ins for what a VM meets at Google: the metadata server, the inverting proxy, and the access
control in front of Cloud Storage, which is fake-gcs-server.

The proxy follows the protocol of Google's open-source agent, and is strict about its headers.
"""

import http.client
import io
import json
import queue
import threading
import uuid
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import parse_qsl, urlsplit

from api_client import send

SECRET = "s3cr3t"
"""Part of every token, so that one search finds any that leaks."""
ACCESS_TOKEN = f"ya29.{SECRET}"
BACKEND = "4f2a"
HOSTNAME = f"{BACKEND}-dot-us-central1.proxy.test"
AFFINITY = "server=7"


class GoogleServices:
    def __init__(self, storage):
        self.zone = "us-central1-a"
        self.attributes = {}
        self.reports = []
        """Each value that the guest attribute was given."""
        self.denied = lambda target: False
        """Whether Cloud Storage refuses a request."""
        self.registers = True
        self.streamed_replies = 0
        self._storage = storage
        self._visits = {}
        self._news = threading.Condition()
        self._servers = ExitStack()

    def __enter__(self):
        metadata, storage, self.proxy, self.front = (
            self._servers.enter_context(serving(respond))
            for respond in (self._metadata, self._guard_storage, self._serve_agent, self._visit)
        )
        self.environment = {
            "GCE_METADATA_HOST": urlsplit(metadata).netloc,
            "STORAGE_EMULATOR_HOST": storage,
        }
        return self

    def __exit__(self, *_):
        self._servers.close()

    def _metadata(self, request):
        if request.headers["Metadata-Flavor"] != "Google":
            return 403, b""
        url = urlsplit(request.path)
        entry, query = url.path.removeprefix("/computeMetadata/v1/instance/"), parse_qsl(url.query)
        if request.command == "PUT":
            enabled = self.attributes.get("enable-guest-attributes") == "TRUE"
            if not enabled or entry != "guest-attributes/fleetprof/status":
                return 403, b""
            self.reports.append(request.body.decode())
            return 200, b""
        account = "service-accounts/default"
        entries = {f"attributes/{key}": value for key, value in self.attributes.items()} | {
            "zone": f"projects/1/zones/{self.zone}",
            f"{account}/email": "viewer@example.com",
            f"{account}/token": json.dumps({"access_token": ACCESS_TOKEN, "expires_in": 3599}),
            f"{account}/identity": _identity(**dict(query)),
        }
        return (200, entries[entry].encode()) if entry in entries else (404, b"")

    def _guard_storage(self, request):
        if request.headers["Authorization"] != f"Bearer {ACCESS_TOKEN}":
            return _refusal(401, "Anonymous caller does not have access")
        if self.denied(request.path):
            return _refusal(403, "viewer@example.com does not have access")
        headers = dict(request.headers)
        reply = send(self._storage, request.command, request.path, request.body, headers)
        return reply.status, reply.body, reply.getheaders()

    def _is_the_vm(self, request, audience):
        identity = request.headers["X-Inverting-Proxy-VM-ID"]
        return (request.headers["Authorization"], identity) == (
            f"Bearer {ACCESS_TOKEN}",
            _identity("full", audience),
        )

    def _serve_agent(self, request):
        route = f"{request.command} {request.path}"
        if route == "POST /tunnel/request-endpoint":
            if not self.registers or not self._is_the_vm(request, self.proxy + request.path):
                return _refusal(403, f"{request.headers['X-Inverting-Proxy-VM-ID']} may not")
            return 200, json.dumps({"backendID": BACKEND, "hostname": HOSTNAME}).encode()
        known = request.headers["X-Inverting-Proxy-Backend-ID"] == BACKEND
        if not known or not self._is_the_vm(request, f"{self.proxy}/tunnel/"):
            return _refusal(403, "not this backend's VM")
        if route == "GET /tunnel/agent/pending":
            with self._news:
                # An id is repeated until its reply is in, as Google's App Engine proxy does.
                self._news.wait_for(lambda: self._visits, timeout=1)
                ids = json.dumps(list(self._visits) or None).encode()
            expiry = "Expires=Wed, 21 Oct 2099 07:28:00 GMT"
            return 200, ids, [("Set-Cookie", f"{AFFINITY}; {expiry}; Path=/")]
        visit = self._visits.get(request.headers["X-Inverting-Proxy-Request-ID"])
        if not visit or request.headers["Cookie"] != AFFINITY:
            return 404, b""
        if route == "GET /tunnel/agent/request":
            visit.reads += 1
            return 200, visit.request
        assert route == "POST /tunnel/agent/response"
        self.streamed_replies += request.headers["Transfer-Encoding"] == "chunked"
        visit.reply.put(request.body)
        return 200, b""

    def _visit(self, request):
        """A visitor whom Google has signed in."""
        headers = dict(request.headers) | {"Host": HOSTNAME, "Authorization": "Bearer visitor"}
        head = [request.requestline, *(f"{name}: {value}" for name, value in headers.items())]
        wire = "\r\n".join([*head, "", ""]).encode("latin-1") + request.body
        key, visit = uuid.uuid4().hex, SimpleNamespace(request=wire, reply=queue.Queue(), reads=0)
        with self._news:
            self._visits[key] = visit
            self._news.notify_all()
        try:
            connection = SimpleNamespace(
                makefile=lambda _: io.BytesIO(visit.reply.get(timeout=120))
            )
            reply = http.client.HTTPResponse(connection, method=request.command)
        finally:
            with self._news:
                del self._visits[key]
        assert visit.reads == 1
        reply.begin()
        return reply.status, reply.read(), reply.getheaders()


def _identity(format=None, audience=None):
    return f"{SECRET}.{format}.{audience}"


def _refusal(status, message):
    return status, json.dumps({"error": {"code": status, "message": message}}).encode()


@contextmanager
def serving(respond, tls=None):
    """Yields a URL. `respond` returns a status, a body and perhaps headers."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def read_body(self):
            if self.headers["Transfer-Encoding"] != "chunked":
                return self.rfile.read(int(self.headers.get("Content-Length", 0)))
            chunks = []
            while chunk := self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2]:
                chunks.append(chunk)
            return b"".join(chunks)

        def exchange(self):
            self.body = self.read_body()
            status, body, *headers = respond(self)
            self.send_response_only(status)
            for name, value in headers[0] if headers else []:
                if name.lower() not in ("connection", "content-length", "transfer-encoding"):
                    self.send_header(name, value)
            self.send_header("Content-Length", len(body))
            self.end_headers()
            self.wfile.write(body)

        def handle(self):
            with suppress(ConnectionError):
                super().handle()

        do_GET = do_POST = do_PUT = do_DELETE = exchange

    class Server(ThreadingHTTPServer):
        request_queue_size = 128

    with Server(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield f"{'https://localhost' if tls else 'http://127.0.0.1'}:{server.server_port}"
        finally:
            server.shutdown()
