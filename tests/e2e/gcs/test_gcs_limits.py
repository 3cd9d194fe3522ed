"""What a server sends is held to docs/limits.md, in little memory."""

import gzip
import json

import pytest
from built_traces import tiny_profile
from caps import MIB, capped, expansion_limit
from scripted_google import BUCKET, Reply, answer
from xspace_writer import message

URL = f"gs://{BUCKET}"
FILE = "s/host.xplane.pb"
PACKED_SIZE = 4000


def unpacking_to(size):
    """Always of one size: what compression saves goes to the name in the gzip header."""
    head = tiny_profile(5)
    content = head + message((15, bytes(size - len(head) - 4)))
    assert len(content) == size
    packed = gzip.compress(content)
    name = b"n" * (PACKED_SIZE - len(packed) - 1) + b"\0"
    return packed[:3] + b"\x08" + packed[4:10] + name + packed[10:]


@pytest.mark.parametrize("transcodes", [False, True])
def test_what_a_gzip_object_unpacks_to(google, run, transcodes):
    google.transcodes = transcodes
    most = expansion_limit(PACKED_SIZE)
    google.put(FILE, unpacking_to(most), encoding="gzip")
    assert json.loads(run("report", URL, "--json", **capped()).stdout)["events"] == 5
    google.put(FILE, unpacking_to(most + 1), encoding="gzip")
    said = run("report", URL, status=1, **capped()).stderr
    assert "unpacks to over 2.1 MB, the limit for an object of 4.0 kB" in said


def test_a_size_that_is_only_claimed_costs_nothing(google, run):
    google.put(FILE, tiny_profile(1, 8 * MIB))
    listed = google.objects[FILE].resource() | {"size": str(1 << 62)}
    google.always("list", answer(Reply(body={"items": [listed]})))
    google.script("read", lambda request, usual: usual(), *[answer(Reply(400))] * 16)
    assert "HTTP 400" in run("report", f"{URL}/", status=1, **capped()).stderr


def test_the_size_of_a_reply(google, run):
    def listing(status, body):
        google.always("list", answer(Reply(body=body)))
        return run("sessions", URL, "--json", status=status, **capped(300))

    assert json.loads(listing(0, b"{}".ljust(64 * MIB)).stdout) == []
    assert "larger than 64 MiB" in listing(1, b"{}".ljust(64 * MIB + 1)).stderr


def test_the_nesting_of_json(google, run, use_credentials, login):
    def nested(depth):
        return "[" * (depth - 1) + "]" * (depth - 1)

    google.always("list", answer(Reply(body=f'{{"other":{nested(10_000_000)}}}'.encode())))
    assert "not one that Cloud Storage gives" in run("sessions", URL, status=1, **capped()).stderr
    google.script("list")
    use_credentials(json.dumps(login | {"other": json.loads(nested(128))}))
    run("sessions", URL, **capped())
    use_credentials(json.dumps(login | {"other": json.loads(nested(129))}))
    assert "it nests over 128 deep" in run("sessions", URL, status=1, **capped()).stderr
