"""Cloud Storage and Google's token servers on one loopback port, with faults on demand.

Every request has a kind: list, stat, read, insert, start, chunk, query, cancel and delete for
storage; token, impersonate, subject, metadata and email for credentials. `script(kind, *steps)`
hands the next requests of a kind to the steps. A step takes the request and a function that
gives the usual reply, and returns the reply to send.
"""

import base64
import ctypes
import gzip
import itertools
import json
import re
import threading
import time
import uuid
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

BUCKET = "profiles"
SECRET = "s3cr3t"
"""Part of every token, key and session URI, so that one search finds any that leaks."""

_crc32_iscsi = ctypes.CDLL("libisal.so.2").crc32_iscsi
_crc32_iscsi.argtypes = [ctypes.c_char_p, ctypes.c_int, ctypes.c_uint32]
_crc32_iscsi.restype = ctypes.c_uint32


def crc32c(content):
    crc = _crc32_iscsi(bytes(content), len(content), 0xFFFFFFFF) ^ 0xFFFFFFFF
    return base64.b64encode(crc.to_bytes(4)).decode()


@dataclass
class Request:
    method: str
    target: str
    headers: Message
    body: bytes

    def __post_init__(self):
        url = urlsplit(self.target)
        self.path = url.path
        self.query = dict(parse_qsl(url.query))
        self.token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        self.kind = self._kind()

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))

    def _kind(self):
        if "upload_id" in self.query:
            return "cancel" if self.method == "DELETE" else "chunk" if self.body else "query"
        if self.path.startswith("/upload/"):
            return "start" if self.query["uploadType"] == "resumable" else "insert"
        if self.path.startswith("/storage/"):
            if self.method == "DELETE":
                return "delete"
            return "list" if self.path.endswith("/o") else "read" if "alt" in self.query else "stat"
        if self.path.startswith("/computeMetadata/v1/instance/service-accounts/default/"):
            return "metadata" if self.path.endswith("/token") else "email"
        return "impersonate" if self.path.endswith(":generateAccessToken") else self.path[1:]


@dataclass
class Reply:
    status: int = 200
    body: bytes | dict | list = b""
    headers: dict = field(default_factory=dict)
    cut: bool = False
    """Close the connection halfway through the body."""


@dataclass
class Object:
    name: str
    content: bytes
    generation: int
    encoding: str = "identity"
    metadata: dict = field(default_factory=dict)

    def resource(self):
        return {
            "name": self.name,
            "size": str(len(self.content)),
            "generation": str(self.generation),
            "updated": "2026-01-02T03:04:05.678Z",
            "crc32c": crc32c(self.content),
            "metadata": self.metadata,
        }


@dataclass
class Upload:
    query: dict
    resource: dict
    content: bytes = b""
    outcome: Reply | None = None


def error(status, message="Something went wrong.", **headers):
    return Reply(status, {"error": {"code": status, "message": message}}, headers)


def answer(reply):
    """A step that sends `reply` and does nothing else."""
    return lambda request, usual: reply


def as_usual(request, usual):
    return usual()


def cut_mid_body(request, usual):
    reply = usual()
    reply.cut = True
    return reply


def lose_reply(request, usual):
    """The request takes effect, and the connection closes without a word."""
    usual()


class ScriptedGoogle:
    def __init__(self):
        self.objects = {}
        self.requests = []
        self.tokens = []
        """The access tokens that work, oldest first."""
        self.token_lifetime = 3600
        self.public = True
        self.requester_pays = False
        self.transcodes = False
        """Unpack gzip objects even for a client that accepts them packed."""
        self.page_size = 1000
        self.backend = self._imitate
        """Gives the usual reply to a request."""
        self._uploads = {}
        self._steps = defaultdict(lambda: iter(()))
        self._generations = itertools.count(time.time_ns() // 1000)
        self._lock = threading.RLock()
        self._server = _Server(("127.0.0.1", 0), _Handler)
        self._server.respond = self._respond
        self.host = f"127.0.0.1:{self._server.server_port}"
        self.url = f"http://{self.host}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.01]).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def put(self, name, content, **options):
        self.objects[name] = Object(name, content, next(self._generations), **options)
        return self.objects[name]

    def issue_token(self):
        self.tokens.append(f"ya29.{SECRET}{uuid.uuid4().hex}")
        return self.tokens[-1]

    def script(self, kind, *steps):
        self._steps[kind] = iter(steps)

    def always(self, kind, step):
        self._steps[kind] = itertools.repeat(step)

    def seen(self, *kinds):
        return [request for request in self.requests if request.kind in kinds]

    def _respond(self, request):
        # The probe for write access would use up the steps that are meant for a file.
        if ".fleetprof-" in request.target:
            return self.backend(request)
        with self._lock:
            self.requests.append(request)
            step = next(self._steps[request.kind], as_usual)
        return step(request, lambda: self.backend(request))

    def _imitate(self, request):
        with self._lock:
            return self._refusal(request) or getattr(self, f"_{request.kind}")(request)

    def _refusal(self, request):
        if "/storage/" not in request.path or "upload_id" in request.query:
            return None
        if request.path.split("/b/")[1].split("/")[0] != BUCKET:
            return error(404, "The specified bucket does not exist.")
        if request.token and request.token not in self.tokens:
            return error(401, "Invalid Credentials")
        if not request.token and not self.public:
            return error(401, "Anonymous caller does not have access.")
        if self.requester_pays and "userProject" not in request.query:
            return error(400, "Bucket is a requester pays bucket but no user project provided.")
        return None

    def _token(self, request):
        return Reply(body={"access_token": self.issue_token(), "expires_in": self.token_lifetime})

    def _metadata(self, request):
        return self._token(request) if request.headers["Metadata-Flavor"] else error(403)

    def _email(self, request):
        return Reply(body=b"machine@example.com")

    def _impersonate(self, request):
        if request.token not in self.tokens:
            return error(401)
        expiry = datetime.now(UTC) + timedelta(seconds=self.token_lifetime)
        return Reply(body={"accessToken": self.issue_token(), "expireTime": expiry.isoformat()})

    def _list(self, request):
        prefix, after = request.query.get("prefix", ""), request.query.get("pageToken", "")
        glob = request.query.get("matchGlob", "**").replace(".", r"\.")
        glob = re.sub(r"\*+", lambda stars: ".*" if stars[0] == "**" else "[^/]*", glob)
        names = [n for n in sorted(self.objects) if n.startswith(prefix) and n > after]
        names = [name for name in names if re.fullmatch(glob, name)]
        page = {"items": [self.objects[name].resource() for name in names[: self.page_size]]}
        if len(names) > self.page_size and "nextPageToken" in request.query["fields"]:
            page["nextPageToken"] = names[self.page_size - 1]
        return Reply(body=page if names else {})

    def _find(self, request):
        found = self.objects.get(unquote(request.path.rsplit("/", 1)[1]))
        wanted = request.query.get("generation")
        return found if found and wanted in (None, str(found.generation)) else None

    def _stat(self, request):
        found = self._find(request)
        return Reply(body=found.resource()) if found else error(404, "No such object")

    def _delete(self, request):
        if not (found := self._find(request)):
            return error(404, "No such object")
        del self.objects[found.name]
        return Reply(204)

    def _read(self, request):
        if not (found := self._find(request)):
            return Reply(404, b"No such object")
        content = found.content
        headers = {
            "x-goog-generation": found.generation,
            "x-goog-hash": f"crc32c={crc32c(content)}",
            "x-goog-stored-content-encoding": found.encoding,
        }
        if found.encoding == "gzip":
            if self.transcodes or request.headers["Accept-Encoding"] != "gzip":
                return Reply(200, gzip.decompress(content), headers)
            headers["Content-Encoding"] = "gzip"
        if not request.headers["Range"]:
            return Reply(200, content, headers)
        first, last = map(int, re.findall(r"\d+", request.headers["Range"]))
        headers["Content-Range"] = f"bytes {first}-{last}/{len(content)}"
        return Reply(206, content[first : last + 1], headers)

    def _store(self, upload):
        name = upload.query["name"]
        if upload.query.get("ifGenerationMatch") == "0" and name in self.objects:
            return error(412, "At least one of the pre-conditions you specified did not hold.")
        if upload.resource["crc32c"] != crc32c(upload.content):
            return error(400, "Provided CRC32C doesn't match calculated CRC32C.")
        stored = self.put(name, upload.content, metadata=upload.resource.get("metadata", {}))
        return Reply(body=stored.resource())

    def _insert(self, request):
        boundary = request.headers.get_boundary().encode()
        parts = (b"\r\n" + request.body).split(b"\r\n--" + boundary)[1:3]
        resource, content = (part.split(b"\r\n\r\n", 1)[1] for part in parts)
        return self._store(Upload(request.query, json.loads(resource), content))

    def _start(self, request):
        upload_id = SECRET + uuid.uuid4().hex
        self._uploads[upload_id] = Upload(request.query, json.loads(request.body))
        return Reply(headers={"Location": f"{self.url}{request.target}&upload_id={upload_id}"})

    def _chunk(self, request):
        upload = self._uploads[request.query["upload_id"]]
        first, last, total = map(int, re.findall(r"\d+", request.headers["Content-Range"]))
        if first > len(upload.content) or (last + 1 < total and (last + 1 - first) % (256 << 10)):
            return error(400, "Invalid Content-Range")
        upload.content += request.body[len(upload.content) - first :]
        if len(upload.content) == total:
            upload.outcome = self._store(upload)
        return self._query(request)

    def _query(self, request):
        upload = self._uploads[request.query["upload_id"]]
        kept = {"Range": f"bytes=0-{len(upload.content) - 1}"} if upload.content else {}
        return upload.outcome or Reply(308, headers=kept)

    def _cancel(self, request):
        del self._uploads[request.query["upload_id"]]
        return Reply(499)


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def exchange(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.respond(Request(self.command, self.path, self.headers, body))
        self.close_connection = reply is None or reply.cut
        if reply is None:
            return
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in (reply.headers | {"Content-Length": len(body)}).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if reply.cut else body)

    do_GET = do_POST = do_PUT = do_DELETE = exchange

    def log_message(self, *_):
        pass
