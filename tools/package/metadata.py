"""What all packages say of themselves."""

import os
import platform
import re

from tools.paths import ROOT

VERSION = re.findall(r"project\(fleetprof VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())[0]
SUMMARY = "Profile every host of a JAX, TensorFlow or PyTorch/XLA job at once"
DESCRIPTION = """\
fleetprof captures a profile from every host of a job at the same instant, and
shows where the time went and which host holds the others up. It also answers
to the name xprofiler.
"""
MACHINE = platform.machine()

TIMESTAMP = int(os.environ.get("SOURCE_DATE_EPOCH", 315_532_800))
"""Of every packed file, so that one program gives one package. A zip knows no time before 1980."""
