"""docs/limits.md: input at a limit is taken, and input past it is refused in little memory."""

import json
import socket
from urllib.parse import urlsplit

import pytest
from api_client import Timeline, get, send
from built_traces import tiny_profile
from caps import MIB, capped, expansion_limit
from riegeli_files import riegeli
from viewers import running_viewer
from xspace_writer import US, Space, message

from tools.paths import FLEETPROF

FLOATS = message((2, 11), (3, 8))


@pytest.fixture
def problems(fleetprof, tmp_path):
    """What is said about a profile, beside one that is sound."""

    def of(content, status, *flags, mebibytes=100):
        (tmp_path / "good.xplane.pb").write_bytes(tiny_profile(1))
        (tmp_path / "odd.xplane.pb").write_bytes(content)
        return fleetprof("report", tmp_path, *flags, status=status, **capped(mebibytes)).stderr

    return of


def entry(number, name, *more):
    return message((1, number), (2, message((2, name), *more)))


def plane(*fields, name="/host:CPU"):
    return message((1, message((2, name), *fields)))


def line(*events, name="main"):
    return 3, message((2, name), *((4, event) for event in events))


EVENT = message((1, 1), (3, 100))
NAMES = {
    "a plane": (4 << 10, lambda name: plane(name=name)),
    "a thread": (64 << 10, lambda name: plane(line(EVENT, name=name))),
    "an event": (32 * MIB, lambda name: plane(line(), (4, entry(1, name)))),
    "an argument": (32 * MIB, lambda name: plane((5, entry(1, name)))),
}


@pytest.mark.parametrize("owner", NAMES)
def test_name_length(problems, owner):
    most, profile = NAMES[owner]
    assert "too large" not in problems(profile("n" * most), 0, mebibytes=400)
    refusal = f"too large: the name of {owner} has {most + 1:,} bytes, and the limit is {most:,}"
    assert refusal in problems(profile("n" * (most + 1)), 3)


def test_plane_count(problems):
    empty = message((1, b""))
    problems(tiny_profile(1) + empty * 32_767, 0, mebibytes=400)
    for count in (32_768, 5_000_000):
        assert "limit of 32,768 planes" in problems(tiny_profile(1) + empty * count, 3)
    assert "limit of 32,768 planes" in problems(riegeli([empty * 500_000]), 3)


def test_what_a_riegeli_file_unpacks_to(problems):
    def unpacking_to(size):
        head = tiny_profile(1)
        return riegeli([head + message((15, bytes(size - len(head) - 4)))], "group_size:1,brotli:6")

    size = len(unpacking_to(MIB + 50_000))
    at_limit, past_it = (unpacking_to(expansion_limit(size) + more) for more in (0, 1))
    assert len(at_limit) == len(past_it) == size
    problems(at_limit, 0)
    for content in (past_it, riegeli([bytes(200 * MIB)], "group_size:1,zstd")):
        assert "too large: it claims to unpack to over" in problems(content, 3)


LONG_TEXT = (5, entry(2, "t" * 200_000))
REFERENCE = message((1, 1), (7, 2))
REPEATERS = {
    "a plane's arguments": lambda count: plane(LONG_TEXT, *[(6, REFERENCE)] * count),
    "kinds of events": lambda count: plane(
        LONG_TEXT,
        (5, entry(1, "hlo_op")),
        line(EVENT),
        *((4, entry(i, "op", (5, REFERENCE))) for i in range(count)),
    ),
    "events": lambda count: plane(
        LONG_TEXT,
        (5, entry(1, "tf_op")),
        (4, entry(1, "MemoryAllocation")),
        line(*[EVENT + message((4, REFERENCE))] * count),
    ),
}


@pytest.mark.parametrize("repeater", REPEATERS)
def test_references_to_one_long_text(problems, repeater):
    flags = ("--table", "memory")
    problems(REPEATERS[repeater](250), 0, *flags, mebibytes=400)
    # Its 300 kB stand for 2 GB.
    said = problems(REPEATERS[repeater](10_000), 3, *flags, mebibytes=250)
    assert "too large: it refers to long texts so often" in said


def op(number, *more, name="op", shape=FLOATS):
    return 2, message((1, name), (2, "call"), (3, shape), (35, number), *more)


def program(*computations):
    numbered = ((3, message((1, f"c{i}"), (5, i), *ops)) for i, ops in enumerate(computations))
    return message((1, message((1, "f"), *numbered)))


def nested_calls(depth):
    return program([op(1)], *([op(1, (38, callee))] for callee in range(depth - 1)))


def nested_tuples(depth):
    shape = FLOATS
    for _ in range(depth):
        shape = message((2, 13), (4, shape))
    return program([op(1, shape=shape)])


def of_rank(rank):
    return program([op(1, shape=message((2, 11), (3, b"\1" * rank)))])


def with_operands(count):
    return program([op(1, name="n" * 100_000), op(2, (36, b"\1" * count))])


@pytest.mark.parametrize(
    ("make", "most", "far_past", "cause"),
    [
        (nested_calls, 256, 20_000, "nests calls over 256 deep"),
        (nested_tuples, 64, 10_000, "at most 64 nested tuples"),
        (of_rank, 256, MIB, "256 dimensions"),
        (with_operands, 267, 100_000, "refers to long names so often"),
    ],
)
def test_a_program(fleetprof, tmp_path, make, most, far_past, cause):
    def hlo_table(size, mebibytes):
        space = Space()
        space.add_program("f", 1, make(size))
        space.thread("xla").add("op", 0, US, hlo_op="op", hlo_module="f", program_id=1)
        space.write(tmp_path / "h.xplane.pb")
        flags = ("--table", "hlo", "--program", "1", "--json")
        return fleetprof("report", tmp_path, *flags, **capped(mebibytes))

    assert json.loads(hlo_table(most, 400).stdout)
    for size in (most + 1, far_past):
        done = hlo_table(size, 100)
        assert json.loads(done.stdout) == []
        assert cause in done.stderr


def test_the_size_of_a_hosts_file(fleetprof, tmp_path):
    def refusal(size):
        (tmp_path / "hosts").write_bytes(b"\n" * (size - 1) + b"?")
        flags = ("-l", tmp_path, "--hosts-file", tmp_path / "hosts")
        return fleetprof("capture", *flags, status=2, **capped()).stderr

    assert "hosts:16000000: '?' is not an address" in refusal(16_000_000)
    assert "it is too large, at over 16.0 MB" in refusal(16_000_001)


def test_a_name_in_an_aws_file(fleetprof, tmp_path, monkeypatch):
    def failure(length):
        nested = "".join(f" {i} = 1\n" for i in range(10_000))
        (tmp_path / "config").write_text(f"[default]\n{'n' * length} =\n{nested}")
        return fleetprof("sessions", "s3://bucket", status=1, **capped()).stderr

    monkeypatch.setenv("AWS_CONFIG_FILE", str(tmp_path / "config"))
    monkeypatch.setenv("FLEETPROF_RETRY_SECONDS", "0")
    assert "is unreachable" in failure(256)
    for length in (257, 100_000):
        assert "line 2 has a name of over 256 bytes" in failure(length)


@pytest.fixture
def url(tmp_path):
    (tmp_path / "h.xplane.pb").write_bytes(tiny_profile(1))
    with running_viewer([FLEETPROF, "serve", tmp_path, "--port", "0"], **capped(300)) as (url, _):
        yield url


def exchange(url, request):
    """The reply to exactly these bytes."""
    address = urlsplit(url)
    with socket.create_connection((address.hostname, address.port), timeout=60) as connection:
        connection.sendall(request)
        return connection.makefile("rb").read().decode()


def test_the_size_of_a_request(url):
    start = b"GET /healthz HTTP/1.1\r\nConnection: close\r\n"

    def head_of(size):
        return (start + b"Filler: ").ljust(size - 4, b"x") + b"\r\n\r\n"

    def claiming(size):
        return start + b"Content-Length: %d\r\n\r\n" % size

    assert exchange(url, head_of(64 << 10)).startswith("HTTP/1.1 200")
    assert "over 64 KiB" in exchange(url, head_of(8 * MIB))
    assert exchange(url, claiming(MIB) + bytes(MIB)).startswith("HTTP/1.1 200")
    for size in (MIB + 1, 1 << 40):
        assert "over 1 MiB" in exchange(url, claiming(size))
    chunked = start + b"Transfer-Encoding: chunked\r\n\r\nffffffffff\r\n"
    assert "over 1 MiB" in exchange(url, chunked)


def test_the_nesting_of_a_request(url):
    def refusal(depth):
        body = '{"retries":' + "[" * (depth - 1) + "]" * (depth - 1) + "}"
        reply = send(url, "POST", "/api/capture", body, {"Content-Type": "application/json"})
        assert reply.status == 400
        return json.loads(reply.body)["error"]["message"]

    assert refusal(128).startswith("retries: it must be a whole number")
    for depth in (129, 500_000):
        assert refusal(depth) == "the body nests over 128 deep"


def test_the_rows_of_a_reply(url):
    timeline = Timeline(url)
    endless = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    query = {"session": timeline.session, "sql": endless}
    reply = get(url, "query", limit=100_000, **query)
    assert (len(reply["rows"]), reply["cut"]) == (100_000, True)
    assert "at most 100000" in get(url, "query", 400, limit=100_001, **query)["error"]["message"]

    def rows(count):
        return ",".join(["0:0"] * count)

    assert len(timeline.get("slices", rows=rows(32), width=8192)["rows"]) == 32
    assert len(timeline.get("slices", rows=rows(4096), width=64)["rows"]) == 4096
    for route, parameters, cause in [
        ("slices", {"rows": rows(33), "width": 8192}, "at most 262144"),
        ("slices", {"rows": rows(1), "width": 8193}, "from 1 to 8192"),
        ("slices", {"rows": rows(4097), "width": 1}, "at most 4096 lanes"),
        ("derived", {"hosts": "0,0"}, "more than the session has"),
    ]:
        assert cause in timeline.get(route, status=400, **parameters)["error"]["message"]
