"""A TCP relay in front of an HTTP server, which counts requests and can delay or drop them."""

import re
import socket
import socketserver
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

REQUEST_LINE = re.compile(rb"(GET|HEAD|POST|PUT|DELETE) (\S+) HTTP/1\.1\r\n")
BLOCK = 1 << 20
FIRST_WINDOW = 14_600
"""The ten segments that TCP may send before its first acknowledgement."""


class Relay(socketserver.ThreadingTCPServer):
    """Serves inside a `with` block. Each request waits for the latency. With `like_tcp` so does
    each new connection, and its replies go through slow start; bandwidth has no limit.
    """

    daemon_threads = True
    request_queue_size = 256

    def __init__(
        self,
        upstream_url: str,
        latency_seconds: float = 0,
        like_tcp: bool = False,
        listen: tuple[str, int] = ("127.0.0.1", 0),
    ) -> None:
        super().__init__(listen, socketserver.BaseRequestHandler)
        self.url = f"http://{listen[0]}:{self.server_address[1]}"
        self.requests: list[str] = []
        """Each as "METHOD target"."""
        self.reply_bytes = 0
        self.cut = False
        """While set, every request has its connection closed."""
        self._stalls: dict[str, threading.Event] = {}
        self._upstream = ("127.0.0.1", urlsplit(upstream_url).port)
        self._latency_seconds = latency_seconds
        self._tcp_round_trip = latency_seconds if like_tcp else 0

    def __enter__(self) -> "Relay":
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @contextmanager
    def stalling(self, part: str) -> Iterator[None]:
        """Until the block ends, holds the requests whose target has `part` in it."""
        self._stalls[part] = threading.Event()
        try:
            yield
        finally:
            self._stalls.pop(part).set()

    def downloads(self) -> list[str]:
        """The requests for a profile's content, from either service."""
        content = re.compile(r"^GET (?!/storage/v1)[^?]*\.xplane\.|alt=media")
        return [request for request in self.requests if content.search(request)]

    def finish_request(self, request: Any, client_address: Any) -> None:
        with suppress(OSError), socket.create_connection(self._upstream) as server:
            for end in (request, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            time.sleep(self._tcp_round_trip)
            threading.Thread(target=self._copy_replies, args=(server, request), daemon=True).start()
            while (sent := request.recv(BLOCK)) and not self.cut:
                if line := REQUEST_LINE.match(sent):
                    self.requests.append(b" ".join(line.groups()).decode())
                    time.sleep(self._latency_seconds)
                    for part, ended in list(self._stalls.items()):
                        if part in line[2].decode():
                            ended.wait()
                server.sendall(sent)
            server.shutdown(socket.SHUT_RDWR)

    def _copy_replies(self, server: socket.socket, client: socket.socket) -> None:
        window = room = FIRST_WINDOW
        with suppress(OSError):
            while block := server.recv(min(room, BLOCK)):
                self.reply_bytes += len(block)
                client.sendall(block)
                room -= len(block)
                if room == 0:
                    time.sleep(self._tcp_round_trip)
                    window = room = 2 * window
            client.shutdown(socket.SHUT_RDWR)
