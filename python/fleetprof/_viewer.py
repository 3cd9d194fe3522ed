from __future__ import annotations

import atexit
import html
import sys
from pathlib import Path
from typing import Any, Literal, get_args
from urllib.parse import urlencode

from fleetprof._arguments import flags
from fleetprof._errors import UsageError
from fleetprof._server import Server

View = Literal["overview", "timeline", "tables", "compare", "sql"]

_servers: dict[tuple[str, bool], Server] = {}


class Viewer:
    """A view of a session. All views of one path share a server, which ends with this process."""

    url: str
    """Opens it in a browser on this machine, for this user."""

    def __init__(self, server: Server, fragment: str, height: int) -> None:
        self._server, self._fragment, self._height = server, fragment, height
        self._port, self._path = server.address()
        self.url = f"http://127.0.0.1:{self._port}{self._path}{fragment}"
        self._shown_in_cell: int | None = None

    def close(self) -> None:
        """Stops the server, and so frees its memory."""
        self._server.stop()

    def __repr__(self) -> str:
        return f"<fleetprof.Viewer at {self.url}>"

    def _repr_html_(self) -> str:
        script = Path(__file__).with_name("notebook.js").read_text(encoding="utf-8")
        settings = {
            "port": self._port,
            "path": self._path,
            "fragment": self._fragment,
            "height": self._height,
        }
        attributes = "".join(f' data-{key}="{html.escape(str(v))}"' for key, v in settings.items())
        # A notebook that is not trusted runs no script, and shows the link.
        link = f'<a href="{html.escape(self.url)}" target="_blank">Open the viewer</a>'
        return f"<fleetprof-viewer{attributes}>{link}</fleetprof-viewer><script>{script}</script>"

    def _ipython_display_(self) -> None:
        """`show` displays it, and a cell that ends in `show()` would do so again."""
        from IPython.display import display

        if self._shown_in_cell is None or self._shown_in_cell != _cell_number():
            display({"text/html": self._repr_html_(), "text/plain": repr(self)}, raw=True)


def _cell_number() -> int | None:
    """None outside a notebook, which includes IPython's terminal."""
    shell: Any = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return shell.execution_count if hasattr(shell, "kernel") else None


def show(path: str, merge: bool, session: str, view: View, height: int) -> Viewer:
    if view not in get_args(View):
        raise UsageError(f"{view!r} is none of the views: {', '.join(get_args(View))}")
    if (path, merge) not in _servers:
        # Only its user gets in, so it may follow links, as the session's other calls do.
        _servers[path, merge] = Server(path, *flags(follow_links=True, no_merge=not merge))
        atexit.register(_servers[path, merge].stop)
    viewer = Viewer(_servers[path, merge], f"#/{view}?{urlencode({'session': session})}", height)
    if _cell_number() is None:
        print(f"The viewer runs until Python ends: {viewer.url}", file=sys.stderr)
    else:
        viewer._ipython_display_()
        viewer._shown_in_cell = _cell_number()
    return viewer
