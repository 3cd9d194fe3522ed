"""The fleetprof tab of TensorBoard, which passes its requests on to a viewer of the log directory.

Only TensorBoard imports this, through the wheel's entry point.
"""

from __future__ import annotations

import html
import http.client
import json
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any
from urllib.parse import quote

from tensorboard.plugins import base_plugin
from werkzeug.wrappers import Request, Response

from fleetprof._arguments import location_of
from fleetprof._errors import Error
from fleetprof._server import Server

_ROUTE = "/fleetprof/viewer/"
# TensorBoard calls render() in a frame whose address lies beside this module's.
_MODULE = """export function render() {
  location.replace(new URL("viewer/index.html", import.meta.url));
}
"""
_REQUEST_HEADERS = ("Accept-Encoding", "Content-Type", "If-None-Match", "Sec-Fetch-Site")
_OF_ONE_CONNECTION = ("connection", "transfer-encoding")
# TensorBoard warns of both. The page itself runs no WebAssembly, and notebooks frame TensorBoard.
_NOT_FOR_PAGES = re.compile(r" 'wasm-unsafe-eval'|; frame-ancestors .*")


class Plugin(base_plugin.TBPlugin):  # type: ignore[misc]
    plugin_name = "fleetprof"

    def __init__(self, context: base_plugin.TBContext) -> None:
        # TensorBoard has no login, so whoever reaches it may read but not capture.
        logdir = context.logdir if context.flags is None else context.flags.logdir
        self._server = Server(location_of(logdir), "--hide-capture") if logdir else None

    def is_active(self) -> bool:
        """Always, so that the tab is there before the first capture and with no event file."""
        return True

    def frontend_metadata(self) -> base_plugin.FrontendMetadata:
        return base_plugin.FrontendMetadata(es_module_path="/index.js", disable_reload=True)

    def get_plugin_apps(self) -> dict[str, Callable[..., Iterable[bytes]]]:
        return {"/index.js": _reply(_MODULE, "text/javascript"), "/viewer/*": self._forward}

    def _forward(self, environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        request = Request(environ)
        try:
            response = self._ask_viewer(request)
        except (Error, OSError, http.client.HTTPException) as error:
            response = _failure(request, str(error))
        body: Iterable[bytes] = response(environ, start_response)
        return body

    def _ask_viewer(self, request: Request) -> Response:
        if self._server is None:
            raise Error("fleetprof shows one directory: start TensorBoard with --logdir")
        port, secret = self._server.address()
        target = secret + quote(request.path.partition(_ROUTE)[2])
        connection = http.client.HTTPConnection("127.0.0.1", port)
        connection.request(
            request.method,
            f"{target}?{quote(request.query_string, safe='%&=+')}",
            request.get_data() or None,
            {name: request.headers[name] for name in _REQUEST_HEADERS if name in request.headers},
        )
        reply = connection.getresponse()
        headers = {k: v for k, v in reply.getheaders() if k.lower() not in _OF_ONE_CONNECTION}
        if headers["Content-Type"].startswith("text/html"):
            policy = headers["Content-Security-Policy"]
            headers["Content-Security-Policy"] = _NOT_FOR_PAGES.sub("", policy)
        response = Response(_pieces_of(reply), reply.status, headers)
        response.call_on_close(connection.close)
        return response


def _pieces_of(reply: http.client.HTTPResponse) -> Iterator[bytes]:
    while piece := reply.read(1 << 18):
        yield piece


def _reply(body: str, content_type: str, status: int = 200) -> Response:
    headers = {"X-Content-Type-Options": "nosniff", "Content-Security-Policy": "default-src 'none'"}
    return Response(body, status, headers, mimetype=content_type)


def _failure(request: Request, message: str) -> Response:
    if not request.path.endswith(".html"):
        return _reply(json.dumps({"error": {"message": message}}), "application/json", 503)
    # A job makes its log directory when it first writes, so the page tries again.
    page = f'<meta http-equiv="refresh" content="5"><p>{html.escape(message)}</p>'
    return _reply(f"<!doctype html><title>fleetprof</title>{page}", "text/html", 503)
