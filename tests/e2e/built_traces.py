"""Small traces of a host's threads."""

import random
import shutil

from xspace_writer import MS, US, Space, Unsigned, message

NOON_NS = 1_798_200_000 * 10**9


def write_trace(path, threads, warning=None):
    """`threads` maps a name to events, each (name, start in ms, length in ms, arguments)."""
    space = Space()
    space.plane("/host:CPU")
    space.warnings = [warning] if warning else []
    for thread, events in threads.items():
        line = space.thread(thread)
        for name, start_ms, length_ms, arguments in events:
            line.add(name, start_ms * MS, length_ms * MS, **arguments)
    space.write(path)


def write_steps(path, count=5):
    """A host that runs steps of 10 ms, each with one op."""
    steps = [("train", 10 * step, 10, {"step_num": step, "_r": 1}) for step in range(count)]
    op = {"hlo_op": "dot.1", "hlo_module": "jit_train"}
    ops = [("dot.1", 10 * step + 2, 6, op) for step in range(count)]
    write_trace(path, {"python": steps, "tf_XLAEigen/1": ops})


def write_fleet(folder, hosts, steps, late_ms=lambda host, step: 0, seed=0):
    """Hosts that load a batch for 1 ms, compute for about 5 ms, and then all-reduce for 2 ms."""
    jitter = random.Random(seed)
    threads = [{"python": [], "tf_XLAEigen/1": []} for _ in range(hosts)]
    start = 1
    for step in range(steps):
        loading = [1 + late_ms(host, step) for host in range(hosts)]
        arrivals = [start + each + 5 + jitter.random() / 10 for each in loading]
        end = max(arrivals) + 2
        for own, loads, arrives in zip(threads, loading, arrivals, strict=True):
            own["python"] += [
                ("train", start, end - start, {"step_num": step, "_r": 1}),
                ("load_batch", start, loads, {}),
            ]
            for op, begin, until in (("dot.1", start + loads, arrives), ("psum.2", arrives, end)):
                stats = {"hlo_op": op, "hlo_module": "jit_train"}
                own["tf_XLAEigen/1"].append((op, begin, until - begin, stats))
        start = end + 0.1
    for host, own in enumerate(threads):
        write_trace(folder / f"worker{host}.xplane.pb", own)
    return folder


def write_large_fleet(folder, names, steps, late):
    """As `write_fleet`, but quick, since all hosts are copies but for the one that is `late`."""
    write_fleet(folder, 2, steps, lambda host, step: 2 * host)
    usual, slow = (folder / f"worker{host}.xplane.pb" for host in range(2))
    for name in names:
        shutil.copyfile(slow if name == late else usual, folder / f"{name}.xplane.pb")
    usual.unlink()
    slow.unlink()
    return folder


def tiny_profile(events, padding=0, name=b"work"):
    """A profile that its event count tells from others. Readers skip the `padding` bytes."""
    line = message(
        (2, "main"), *((4, message((1, 1), (2, 1000 * i), (3, 100))) for i in range(events))
    )
    metadata = message((1, 1), (2, message((1, 1), (2, name))))
    filler = (bytes(range(251)) * (padding // 251 + 1))[:padding]
    return message((1, message((2, "/host:CPU"), (3, line), (4, metadata), (15, filler))))


def recorded_window(start, stop):
    """The plane that profilers write last, to append to a profile. In seconds from NOON_NS."""
    window = Space(start_unix_ns=NOON_NS + round(start * 1e9))
    window.plane("Task Environment", profile_stop_time=Unsigned(NOON_NS + round(stop * 1e9)))
    return window.encode()


def timed_profile(start, stop, events=1, padding=0):
    return tiny_profile(events, padding) + recorded_window(start, stop)


def write_allocations(path, count, spike):
    """An allocator with an event each microsecond. Its use is 1 GB at one, else under 1 MB."""
    space = Space()
    thread = space.thread("python")
    for index in range(count):
        used = 10**9 if index == spike else 1000 + index % 500
        state = {"allocator_name": "pool", "bytes_allocated": used, "tf_op": f"=op{index}"}
        thread.add("MemoryAllocation", index * US, 0, addr=index + 1, **state)
    space.write(path)
