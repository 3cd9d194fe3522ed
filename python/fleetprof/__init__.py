"""Profiles of JAX, TensorFlow and PyTorch jobs: what to fix, and the figures behind that.

    session = fleetprof.open("logs")
    print(session.report()["finding"])
    steps = session.table("steps").to_pandas()

The fleetprof program does the work, in a process of its own.
"""

from fleetprof._capture import capture
from fleetprof._errors import Error, PartialResultWarning, ProfileWarning, UsageError
from fleetprof._profile import Profile, profile
from fleetprof._session import Session, diff, open, sessions
from fleetprof._table import Table
from fleetprof._viewer import Viewer

__all__ = [
    "Error",
    "PartialResultWarning",
    "Profile",
    "ProfileWarning",
    "Session",
    "Table",
    "UsageError",
    "Viewer",
    "capture",
    "diff",
    "open",
    "profile",
    "sessions",
]
