"""Launches, synchronisations and hand-overs are edges of the model."""

from seeded_jobs import cpu_op, kernel, mark, new_space, word, write
from xspace_writer import MS, US


def test_launches_synchronisations_and_hand_overs_are_edges(rng, tmp_path, table):
    space, name, steps = new_space(), word(rng), rng.randint(4, 9)
    read, work = rng.randint(20, 50), rng.randint(3, 15)
    for step in range(steps):
        now = step * (read + work + 2) * MS
        space.thread("python").add("$queue.py:165 get", now, read * MS)
        space.thread("loader").add("$queue.py:122 put", now + read * MS - 20 * US, 10 * US)
        space.thread("python").add(f"PjitFunction({name})", now + read * MS, MS)
        cpu_op(space, "pool/1", "dot.1", now + (read + 1) * MS, work * MS, name, step + 1)
        space.thread("python").add("np.asarray(jax.Array)", now + (read + 1) * MS, (work + 1) * MS)
    rows = {row["kind"]: row for row in table(write(tmp_path, space), "dependencies")}
    assert {kind: (row["source"], row["target"], row["waits"]) for kind, row in rows.items()} == {
        "queue": ("loader", "python", steps),
        "launch": ("python", "CPU", steps),
        "sync": ("CPU", "python", steps),
    }
    assert (rows["queue"]["waited_ms"], rows["sync"]["waited_ms"]) == (
        steps * read,
        steps * (work + 1),
    )


def test_only_the_launches_that_a_gpu_waits_for_are_kept(rng, tmp_path, table):
    space, steps, pause = new_space(), rng.randint(4, 9), rng.randint(2, 9)
    for step in range(steps):
        now = step * (pause + 11) * MS
        mark(space, step, now, (pause + 11) * MS)
        for turn in range(100):
            launch = {"correlation_id": 100 * step + turn}
            space.thread("python").add(
                "cuLaunchKernel", now + pause * MS + turn * US - 100 * US, US, **launch
            )
            kernel(space, "add", now + pause * MS + turn * 100 * US, 100 * US, **launch)
        space.thread("python").add("cuStreamSynchronize", now + pause * MS, 11 * MS - US)
    rows = table(write(tmp_path, space), "dependencies")
    assert {row["kind"]: (row["count"], row["waits"]) for row in rows} == {
        "launch": (steps, steps),
        "sync": (steps, steps),
    }
