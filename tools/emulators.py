"""Real storage servers on loopback: fake-gcs-server and MinIO."""

import os
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tools.jobs import free_ports
from tools.paths import BUILD

FAKE_GCS = BUILD / "emulators" / "gcs" / "fake-gcs-server"
MINIO = BUILD / "emulators" / "minio" / "bin" / "minio"
MINIO_USER = "testkey"
MINIO_PASSWORD = "testsecret123"

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))
"""Opens URLs without any proxy that the environment names."""


@contextmanager
def running_fake_gcs(seed: Path | None = None) -> Iterator[str]:
    """Yields its URL. Each folder of `seed` becomes a bucket."""
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"
    flags = ["-scheme=http", "-host=127.0.0.1", f"-port={port}", "-backend=memory"]
    flags += [f"-public-host=127.0.0.1:{port}", f"-external-url={url}", "-log-level=error"]
    flags += [f"-data={seed}"] if seed else []
    with _running([FAKE_GCS, *flags], {}, f"{url}/_internal/healthcheck"):
        yield url


@contextmanager
def running_minio() -> Iterator[str]:
    """Yields its URL."""
    (port,) = free_ports(1)
    url = f"http://127.0.0.1:{port}"
    environment = {
        "MINIO_UPDATE": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_ROOT_USER": MINIO_USER,
        "MINIO_ROOT_PASSWORD": MINIO_PASSWORD,
    }
    with tempfile.TemporaryDirectory(prefix="fleetprof-minio-") as data:
        command = [str(MINIO), "server", "--quiet", f"--address=127.0.0.1:{port}", f"{data}/data"]
        with _running(command, environment | {"HOME": data}, f"{url}/minio/health/cluster"):
            yield url


@contextmanager
def _running(
    command: Sequence[str | Path], environment: dict[str, str], health_url: str
) -> Iterator[None]:
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=os.environ | environment, stdout=quiet) as server:
        try:
            deadline = time.monotonic() + 120
            while not _answers(health_url):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start")
                time.sleep(0.05)
            yield
        finally:
            server.kill()


def _answers(url: str) -> bool:
    try:
        with DIRECT.open(url, timeout=5):
            return True
    except OSError:
        return False
