from contextlib import ExitStack
from itertools import count

import pytest
from disks import small_disk

from tools.tracer_hosts import running_hosts


@pytest.fixture
def disk(tmp_path):
    """Makes a file system of a size such as "1m"."""
    numbers = count()
    with ExitStack() as stack:
        yield lambda size: stack.enter_context(small_disk(tmp_path / f"disk{next(numbers)}", size))


@pytest.fixture
def host():
    """The address of a profiler server whose trace has over 300 kB."""
    with running_hosts(1, step_ms=1, extra_bytes=300_000) as hosts:
        yield hosts.addresses[0]
