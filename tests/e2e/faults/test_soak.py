"""A moment of `make soak`, and proof that its checks can fail."""

import math
import subprocess
import sys
import time

from tools.paths import ROOT
from tools.soak.__main__ import judge_growth
from tools.soak.history import History


def test_a_few_seconds(fake_gcs):
    # How fresh an answer is depends on the machine's load. That it was once true does not.
    command = [sys.executable, "-m", "tools.soak", "--seconds=4", "--freshness=600"]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr


def test_an_answer_is_as_old_as_the_end_of_its_version():
    history = History()
    for serial in (1, 2):
        with history.writing("s", "h", serial):
            pass
    later = time.monotonic() + 10
    ages = [history.age("s", "h", later, lambda s, said=said: s == said) for said in (1, 2, 3)]
    assert ages[0] >= 10
    assert ages[1:] == [0, math.inf]


def test_growth_is_a_fault():
    samples = [{"memory (MB)": 50, "descriptors": 40 + i, "threads": 9} for i in range(100)]
    assert judge_growth(samples).faults == ["descriptors grew from 77 to 127"]
