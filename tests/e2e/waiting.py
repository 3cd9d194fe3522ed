"""Waits on conditions and not on the clock, so that a busy machine fails no test."""

import socket
import time


def wait_until(condition, what="it happens"):
    """Returns the first true value of `condition()`."""
    deadline = time.monotonic() + 300
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.05)
    return value


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def wait_until_listening(server, port):
    """Returns False if the process ends first."""
    wait_until(lambda: is_listening(port) or server.poll() is not None, "the server listens")
    return server.poll() is None
