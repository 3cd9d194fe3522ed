"""A plain simulator of training jobs, which knows nothing of replay. Times are microseconds.

Every piece of work is a task that starts when those that it needs have ended. Running a job twice,
with a change and without, gives the true gain of that change.
"""

import graphlib
import itertools
import random
import statistics
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from built_jobs import START_UNIX_NS, TPU_PLANE
from kineto_writer import Rank
from xspace_writer import US, Space, Unsigned

LAUNCH = 10
LATENCY = 3


@dataclass(frozen=True)
class Plan:
    replicas: int = 2
    shards: int = 1
    """Of each layer, as in tensor or expert parallelism."""
    stages: int = 1
    microbatches: int = 1
    schedule: str = "1f1b"
    exchange: str = "allreduce"
    """What the shards of a layer call."""
    on_tpu: bool = False
    steps_ahead: int = 0
    """How many steps the host launches beyond the one that it waits for."""
    steps: int = 12
    seed: int = 0
    jitter: float = 0.02
    layer_us: float = 4000
    transfer_us: float = 300
    op_factor: Callable[[int, int, str], float] = lambda rank, step, op: 1
    input_us: Callable[[int, int], float] = lambda rank, step: 200
    after_step: Callable[[int, int], list] = lambda rank, step: []
    """The names and lengths of spans that follow the wait."""

    @property
    def ranks(self):
        return range(self.replicas * self.shards * self.stages)

    def place(self, rank):
        """Its stage, replica and shard."""
        stage, rest = divmod(rank, self.replicas * self.shards)
        return stage, *divmod(rest, self.shards)

    def group(self, rank, axis):
        def others(each):
            return [at for index, at in enumerate(self.place(each)) if index != axis]

        return tuple(each for each in self.ranks if others(each) == others(rank))

    def passes(self, stage):
        count = self.microbatches
        early = count if self.schedule == "gpipe" else min(self.stages - stage, count)
        late = ["backward", "forward"] * (count - early)
        return ["forward"] * early + late + ["backward"] * early


@dataclass(eq=False)
class Task:
    length: float
    needs: list
    name: str = ""
    start: float = 0
    facts: dict = field(default_factory=dict)

    @property
    def end(self):
        return self.start + self.length


class Simulation:
    def __init__(self, plan):
        self.plan, self.tasks = plan, []
        self.meetings = {}
        self.host, self.device = defaultdict(list), defaultdict(list)
        self.steps = defaultdict(list)
        for rank in plan.ranks:
            _RankProgram(self, rank).write()
        needs = {task: task.needs for task in self.tasks}
        for task in graphlib.TopologicalSorter(needs).static_order():
            task.start = max((need.end for need in task.needs), default=0)

    def add(self, length, needs, name="", **facts):
        self.tasks.append(Task(length, [need for need in needs if need], name, facts=facts))
        return self.tasks[-1]

    @property
    def period_ms(self):
        """A step begins once it is marked and the work before it is done."""
        return statistics.mean(
            max(steps[-1][0].start, steps[-2][2].end) / (len(steps) - 1) / 1000
            for steps in self.steps.values()
        )

    def write(self, folder):
        folder.mkdir(exist_ok=True)
        for rank in self.plan.ranks:
            (self._write_xspace if self.plan.on_tpu else self._write_kineto)(rank, folder)
        return folder

    def _groups(self):
        return sorted(
            {self.plan.group(rank, axis) for rank in self.plan.ranks for axis in range(3)}
        )

    def _write_kineto(self, rank, folder):
        groups = self._groups()
        trace = Rank(rank, len(self.plan.ranks), [list(group) for group in groups])
        for step, (first, last, _) in enumerate(self.steps[rank]):
            trace.annotate(f"ProfilerStep#{step}", first.start, last.end - first.start)
        # Correlation ids rise with time.
        for task in sorted(
            self.host[rank] + self.device[rank], key=lambda task: task.facts.get("call", task).end
        ):
            facts = task.facts
            if "since" in facts:
                since = facts["since"].end
                trace.launch(since, call="cudaEventSynchronize", length=task.end - since)
            elif "call" not in facts:
                trace.annotate(task.name, task.start, task.length)
            elif "group" not in facts:
                trace.launch(
                    facts["call"].start, (task.name, task.start, task.length), length=LAUNCH
                )
            else:
                trace.collective(
                    *(task.name, facts["call"].start, facts["arrival"].end, task.end),
                    *(list(facts["group"]), groups.index(facts["group"]), facts["stream"]),
                    **facts.get("peer", {}),
                )
        trace.save(folder)

    def _write_xspace(self, rank, folder):
        space = Space(f"rank{rank}", START_UNIX_NS)
        python, core = space.thread("python"), space.plane("/device:TPU:0", **TPU_PLANE)

        def add(line, name, start, end, **stats):
            line.add(name, round(start * US), round(end * US) - round(start * US), **stats)

        runs = itertools.groupby(self.device[rank], lambda task: task.facts["call"])
        for step, ((first, last, _), (call, run)) in enumerate(
            zip(self.steps[rank], runs, strict=True)
        ):
            add(python, "train", first.start, last.end, step_num=step, _r=1)
            add(python, "PjitFunction(step)", call.start, call.end)
            ops = list(run)
            add(core.line("XLA Modules"), "jit_step(7)", ops[0].start, ops[-1].end)
            for number, task in enumerate(ops):
                name, text, category = (
                    f"{task.name}.{number}",
                    "fusion(), kind=kLoop",
                    "loop fusion",
                )
                if "group" in task.facts:
                    category = {"allreduce": "all-reduce", "all_to_all": "all-to-all"}[task.name]
                    groups = sorted(
                        {self.plan.group(each, task.facts["axis"]) for each in self.plan.ranks}
                    )
                    listed = ",".join("{" + ",".join(map(str, group)) + "}" for group in groups)
                    name, text = (
                        f"{category}.{number}",
                        f"{category}(), replica_groups={{{listed}}}",
                    )
                long_name = f"%{name} = f32[8] {text}"
                core.describe(long_name, name, hlo_category=category, program_id=Unsigned(7))
                start = task.facts["arrival"].end if "group" in task.facts else task.start
                add(core.line("XLA Ops"), long_name, start, task.end)
        for task in self.host[rank]:
            # Without its Python tracer, JAX records no wait.
            if "since" not in task.facts:
                add(python, task.name, task.start, task.end)
        space.write(folder / f"rank{rank}.xplane.pb")


class _RankProgram:
    def __init__(self, simulation, rank):
        self.simulation, self.plan, self.rank = simulation, simulation.plan, rank
        self.noise = random.Random(f"{self.plan.seed} {rank}")
        self.thread = self.queue = self.call = None
        self.streams = {}
        self.calls = defaultdict(itertools.count)

    def write(self):
        plan, steps = self.plan, self.simulation.steps[self.rank]
        for step in range(plan.steps):
            first = self.span("load_batch", plan.input_us(self.rank, step))
            self.call = None
            for direction in plan.passes(plan.place(self.rank)[0]):
                self.run_pass(step, direction)
            if plan.replicas > 1:
                self.collective("allreduce", axis=1)
            self.kernel(step, "optimizer", plan.layer_us / 4)
            done = [each[2] for each in steps] + [self.queue]
            if step >= plan.steps_ahead:
                awaited = done[step - plan.steps_ahead]
                self.thread = self.simulation.add(
                    LATENCY, [self.thread, awaited], since=self.thread
                )
                self.simulation.host[self.rank].append(self.thread)
            for name, length in plan.after_step(self.rank, step):
                self.span(name, length)
            steps.append((first, self.thread, self.queue))

    def run_pass(self, step, direction):
        plan = self.plan
        stage, onward = plan.place(self.rank)[0], 1 if direction == "forward" else -1
        if 0 <= stage - onward < plan.stages:
            self.message("recv", stage - onward)
        self.kernel(step, direction, plan.layer_us * (1 if direction == "forward" else 2))
        if plan.shards > 1:
            self.collective(plan.exchange, axis=2)
        if 0 <= stage + onward < plan.stages:
            self.message("send", stage + onward)

    def span(self, name, length):
        self.thread = self.simulation.add(length * self.jitter(), [self.thread], name)
        self.simulation.host[self.rank].append(self.thread)
        return self.thread

    def jitter(self):
        return 1 + self.noise.random() * self.plan.jitter

    def launched(self, *needs):
        """A task that ends when the next work may begin. A compiled step has one launch."""
        if not self.plan.on_tpu or self.call is None:
            self.call = self.thread = self.simulation.add(LAUNCH, [self.thread])
        return self.simulation.add(LATENCY, [self.call, self.queue, *needs])

    def kernel(self, step, name, length):
        length *= self.jitter() * self.plan.op_factor(self.rank, step, name)
        ready = self.launched()
        self.queue = self.simulation.add(length, [ready], name, call=self.call)
        self.simulation.device[self.rank].append(self.queue)

    def meet(self, name, key, stream, **facts):
        arrival = self.launched(self.streams.get(stream))
        meetings, key = self.simulation.meetings, (key, next(self.calls[key]))
        if key not in meetings:
            meetings[key] = self.simulation.add(0, [])
        meetings[key].needs.append(arrival)
        facts |= {"call": self.call, "arrival": arrival, "stream": stream}
        end = self.simulation.add(self.plan.transfer_us, [meetings[key]], name, **facts)
        self.simulation.device[self.rank].append(end)
        self.streams[stream] = end
        return end

    def collective(self, name, axis):
        group = self.plan.group(self.rank, axis)
        self.queue = self.meet(name, group, 20 + axis, group=group, axis=axis)

    def message(self, name, stage):
        """A send has a stream of its own, so only a receive holds the device up."""
        group = self.plan.group(self.rank, 0)
        peer = group[stage]
        pair = (self.rank, peer) if name == "send" else (peer, self.rank)
        stream = 30 + 2 * (peer > self.rank) + (name == "send")
        stated = {"Dst Rank" if name == "send" else "Src Rank": peer}
        end = self.meet(name, ("message", pair), stream, group=group, peer=stated)
        if name == "recv":
            self.queue = end
