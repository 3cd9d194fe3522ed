"""`make bench` leaves out no way of asking."""

import re

from api_client import get
from built_traces import write_steps

from tools.bench import calls

# These read no session, or have a benchmark of their own.
OTHER_COMMANDS = {"capture", "watch", "run", "collect", "serve", "completions"}
OTHER_COMMANDS |= {"create", "list", "connect", "delete", "register", "query"}
OTHER_ROUTES = ("capture", "watch", "rows", "about", "status", "progress", "sessions")
OTHER_ROUTES += ("tables/definitions", "query/schema")


def test_every_command_is_timed(fleetprof):
    listed = re.findall(r"^  ([a-z]+)  ", fleetprof("--help").stdout, re.MULTILINE)
    timed = {call.name.split()[0] for call in [*calls.COMMANDS, calls.LAST_COMMAND]}
    assert set(listed) - OTHER_COMMANDS == timed


def test_every_route_is_timed(serve, tmp_path):
    write_steps(tmp_path / "a.xplane.pb")
    paths = {route["path"] for route in get(serve(tmp_path), "about")["routes"]}
    others = tuple(f"/api/{start}" for start in OTHER_ROUTES)
    reading = {path for path in paths if path.startswith("/api/") and not path.startswith(others)}
    assert reading == {call.name for call in calls.ROUTES}
