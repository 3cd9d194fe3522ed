"""Parts for seeded jobs, whose sizes and names vary."""

import string

from built_jobs import START_UNIX_NS
from xspace_writer import Space, Unsigned


def word(rng):
    return "".join(rng.choices(string.ascii_lowercase, k=7))


def new_space(ahead_ms=0):
    return Space("machine", START_UNIX_NS + round(ahead_ms * 10**6))


def write(folder, *spaces):
    for rank, space in enumerate(spaces):
        space.write(folder / f"r{rank}.xplane.pb")
    return folder


def cpu_op(space, thread, op, start, length, program, run, program_id=3):
    stats = {"hlo_op": op, "hlo_module": f"jit_{program}", "program_id": program_id, "run_id": run}
    space.thread(thread).add(op, start, length, **stats)


def tpu_op(space, name, category, start, length, text="f32[8]{0} fusion()", core=0, **stats):
    plane = space.plane(f"/device:TPU:{core}", peak_teraflops_per_second=100.0)
    plane.stats["peak_hbm_bw_gigabytes_per_second"] = 1000.0
    plane.describe(
        f"%{name} = {text}", name, hlo_category=category, program_id=Unsigned(5), **stats
    )
    plane.line("XLA Ops").add(f"%{name} = {text}", start, length)


def tpu_step(space, number, start, end, core=0):
    space.plane(f"/device:TPU:{core}").line("Steps").add(str(number), start, end - start)


def kernel(space, name, start, length, gpu=0, stream="Stream #7(Compute)", **stats):
    space.plane(f"/device:GPU:{gpu}").line(stream).add(name, start, length, **stats)


def mark(space, number, start, length, name="train"):
    space.thread("python").add(name, start, length, step_num=number)


MEGASCALE = (
    ", is_host_transfer=true, frontend_attributes={"
    '_xla_host_transfer_handler_name="xla_megascale_runtime",'
    '_xla_host_transfer_rendezvous="grads_0",_xla_megascale_transfer_type="ALL_REDUCE"}'
)
ASYNC_COLLECTIVES = {
    "sparse core": [
        ("reduce-scatter.N.cloned.1.call-start", "async-start", "f32[8]{0} call-start()"),
        ("reduce-scatter.N.cloned.1.call-done", "async-done", "f32[8]{0} call-done()"),
    ],
    "fusion": [
        ("async-collective-start.N", "custom fusion", "f32[8]{0} fusion(), kind=kCustom"),
        ("async-collective-done.N", "custom fusion", "f32[8]{0} fusion(), kind=kCustom"),
    ],
    "slices": [
        ("send.N", "host send", "(f32[8]{0}, token[]) send(f32[8]{0} %x)" + MEGASCALE),
        ("recv-done.N", "host recv-done", "(f32[8]{0}, token[]) recv-done(%recv.1)" + MEGASCALE),
    ],
}
