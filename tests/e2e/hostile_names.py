"""Sessions whose every name tries to be HTML or Markdown."""

from built_traces import write_trace
from kineto_writer import Rank

HTML = "</script><img src=x onerror=alert(1)><!--"
MARKDOWN = "`a` | *b* _c_ [x](y) @user #12 $x$ www.example.com"
# A file's name has no slash.
SESSION = "<b>run_1_ @user"
SLOW_HOST = "<img src=x onerror=alert(1)> *w*|1"
BROKEN_FILE = "<!-- [x](y).xplane.pb"
SPAN = f"{HTML} {MARKDOWN}"
OP = "https://example.com/a ~~b~~ :smile:"
LAYER = "<img src=x onerror=alert(1)>&amp;__layer__"
WARNING = f"# {HTML}\n\n- {MARKDOWN}"
NOT_UTF8 = b"bad\xff\xc3<u>"


def write_hostile_session(parent, late_ms=4):
    """Three hosts, of which SLOW_HOST is late in SPAN, and a file that cannot be read."""
    folder = parent / SESSION
    for host in ("a", "b", SLOW_HOST):
        python, ops = [], []
        for step in range(8):
            start, end = step * (late_ms + 8), (step + 1) * (late_ms + 8) - 0.1
            loaded = start + 1 + late_ms * (host == SLOW_HOST)
            python += [
                ("train", start, end - start, {"step_num": step, "_r": 1}),
                (SPAN, start, loaded - start, {}),
            ]
            for op, begin, until in (
                (OP, loaded, loaded + 3),
                (NOT_UTF8, loaded + 3, loaded + 5),
                ("psum.2", loaded + 5, end),
            ):
                stats = {"hlo_op": op, "hlo_module": "jit_f"}
                ops.append((op, begin, until - begin, stats))
        threads = {"python": python, f"tf_XLAEigen/{HTML}": ops}
        write_trace(folder / f"{host}.xplane.pb", threads, WARNING if host == "a" else None)
    (folder / BROKEN_FILE).write_bytes(b"no profile")
    return folder


def write_layers(folder, names):
    """A PyTorch trace with a kernel in each of these layers. The last is the longest."""
    rank, start = Rank(), 0
    for length, name in enumerate(names, 100):
        rank.annotate(name, start, 40)
        rank.op("aten::relu", start + 10, 20)
        rank.launch(start + 15, ("relu_kernel", start + 50, length))
        start += 100 + length
    rank.save(folder)
    return folder
