"""Follows docs/guide.md on its real job, and checks that each command answers what it says."""

import json
import os
import re
import shlex
import subprocess
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent, indent

import pytest
from built_jobs import tpu_training
from cases import unpack_case
from parallel import alone
from shared_traces import trace_set
from viewers import running_viewer
from waiting import wait_until

from tools.jobs import WORKER_ENVIRONMENT
from tools.paths import FLEETPROF, ROOT, venv_python
from tools.release.readme import check_viewer

GUIDE = (ROOT / "docs/guide.md").read_text()
HOSTS = "localhost:9012 localhost:9013"
TIME = r"[\d.]+ [µm]?s"
BLAME = rf"localhost_9012 holds the job up by {TIME} a step .*: log_percentiles takes"
GAIN = rf"\AA step would take {TIME} instead of {TIME}: a gain of {TIME} \(([\d.]+)%\)"
SLOW_STEP = rf"\AStep \d+ takes {TIME} on localhost_9012, .* typical step on log_percentiles"
FIX = "fleetprof whatif logs/before --fix span=log_percentiles:0.02"
FASTER_NETWORK = "fleetprof whatif logs/before --fix collectives:0.5"
SERVE = "fleetprof serve logs"
HTML = "fleetprof report logs/before --html report.html"
WATCH = f"fleetprof watch -l logs -n {HOSTS}"
DOCTOR = f"fleetprof doctor logs -n {HOSTS}"

# What each command of the story prints, both in the guide and when it is run.
STORY = {
    f"fleetprof capture -l logs/before -n {HOSTS} -d 4s": [
        r"^localhost_9013  stored",
        r"^Stored 2 hosts in .*logs/before/",
    ],
    "fleetprof report logs/before": [
        rf"\A{BLAME}",
        r"^Steps +\d+ named train",
        r"^Share +Table +What to fix\n[\d.]+% +stragglers",
        r"^In a step +Time +Share\ncompute",
        r"^Self time +Share +Count +Kind +Op\n.* all-reduce",
        r"^Host +Events +Devices +Step +Compute +Input +Idle +Collectives +Waiting +Clock +±",
        r"^Not measured \(flops_utilization\)",
    ],
    "fleetprof report logs/before --table critical_path --limit 3": [
        r"^host +device +kind +time_ms +share +cause\nlocalhost_9012 +- +host .* log_percentiles"
    ],
    FIX: [GAIN],
    FASTER_NETWORK: [GAIN],
    f"fleetprof capture -l logs/after -n {HOSTS} -d 4s": [r"^Stored 2 hosts in .*logs/after/"],
    # On a busy machine, the change in the whole step may be within noise.
    "fleetprof diff logs/before logs/after": [
        rf"\A.*: a step takes {TIME} in B and {TIME} in A \(.* ± {TIME}\)",
        r"^localhost_9012 no longer holds the job up .* in log_percentiles",
        r"Verdict +In a step\n.* compute$",
    ],
    "fleetprof report logs/after --steps 100": [SLOW_STEP],
    "fleetprof report logs/before --markdown": [r"holds the job up", r"^\|.*---"],
    "fleetprof diff logs/before logs/after --markdown": [r"no longer holds", r"^\|.*---"],
}


@dataclass(frozen=True)
class Question:
    logs: str
    """What `logs` stands for: a capture of the guide's job, or a session that it cannot give."""
    answer: str
    status: int = 0


QUESTIONS = {
    "fleetprof report logs --table stragglers": Question(
        "before", r"^localhost_9012 .* yes .* log_percentiles\nlocalhost_9013 "
    ),
    "fleetprof report logs --steps 100": Question("after", SLOW_STEP),
    "fleetprof report logs --model-flops 6.2T --tokens 8944": Question(
        "h100", r"^Model +MFU 17.8%, 254 k tokens a second"
    ),
    "fleetprof report logs --table layers --depth 2": Question(
        "after", r"(?s) G .* forward\n.* block_.* up\n.* backward\n"
    ),
    "fleetprof report logs --table memory_use": Question(
        "after", r"(?s)MB .* activations\n.* 1.6 MB [^\n]* parameters\n"
    ),
    "fleetprof diff baseline logs --fail-over 5%": Question(
        "regressed", r"(?s)slower +dense.*slower +fusion.2.*^Regression: ", status=4
    ),
    "fleetprof report logs": Question(
        "hang", r"hangs waiting for localhost_9103, .* last recorded span load_batch"
    ),
    "fleetprof report logs --table": Question(
        "after", r"(?s)^layers [^\n]* \d+  -$.*^kernels [^\n]* 0  no kernel ran"
    ),
    'fleetprof query logs "SELECT host, max(period_ms) FROM steps GROUP BY host"': Question(
        "after", r"^localhost_9012 +[\d.]+.*\nlocalhost_9013 +[\d.]+"
    ),
}


def story():
    """Each command of the guide's blocks, in order, with the output shown under it."""
    for kind, block in re.findall(r"^```(sh|console)\n(.*?)^```", GUIDE, re.M | re.S):
        if kind == "sh":
            yield from ((line, "") for line in block.splitlines())
        else:
            yield from (each.split("\n", 1) for each in re.split(r"(?m)^\$ ", block)[1:])


def arguments_of(line):
    program, *arguments = shlex.split(line.removesuffix(" &"))
    return [{"fleetprof": FLEETPROF, "python": venv_python("jax")}[program], *arguments]


def run(line, folder, status=0):
    """Its standard output, and then its standard error."""
    done = subprocess.run(arguments_of(line), cwd=folder, capture_output=True, text=True)
    assert done.returncode == status, f"{line}\n{done.stdout}{done.stderr}"
    return done.stdout + done.stderr


@contextmanager
def started(line, folder, environment=None):
    """Yields a function that gives the output so far. Afterwards it sends what `kill` does."""
    log = folder / f"{shlex.join(shlex.split(line)[2:]).replace('/', '_')}.log"
    options = {"cwd": folder, "env": os.environ | (environment or {}), "stderr": subprocess.STDOUT}
    with log.open("w") as file, subprocess.Popen(arguments_of(line), stdout=file, **options) as job:

        def output():
            assert job.poll() is None, log.read_text()
            return log.read_text()

        try:
            yield output
            job.terminate()
            job.wait(60)
        finally:
            job.kill()


@dataclass(frozen=True)
class Followed:
    folder: Path
    outputs: dict
    """Of the commands that need the job to be running."""


@pytest.fixture(scope="module")
def followed(tmp_path_factory):
    """The guide's job has run, been captured, been fixed and been captured again."""
    folder, elsewhere = tmp_path_factory.mktemp("guide"), tmp_path_factory.mktemp("watched")
    (folder / "examples").symlink_to(ROOT / "examples")
    outputs, ranks = {}, []
    with pytest.MonkeyPatch.context() as patch, alone(), ExitStack() as job:
        patch.setenv("XDG_CACHE_HOME", str(folder / "cache"))
        patch.setenv("XDG_STATE_HOME", str(folder / "state"))
        for line, _ in story():
            if line.startswith("python "):
                ranks.append(job.enter_context(started(line, folder, WORKER_ENVIRONMENT)))
            elif line == "kill %1 %2":
                job.close()
                ranks.clear()
            elif line.startswith("fleetprof capture "):
                wait_until(lambda: all("is training" in said() for said in ranks), "it trains")
                outputs[line] = run(line, folder)
        with started(WATCH, elsewhere) as said:
            wait_until(lambda: " a step" in said(), "the watcher has seen a window")
            outputs[WATCH] = said()
        outputs[DOCTOR] = run(DOCTOR, folder)
    return Followed(folder, outputs)


def with_a_captured_step(line, folder):
    """The guide asks for a step of the reader's own capture, which need not reach step 100."""
    if "--steps 100" not in line:
        return line
    sql = "SELECT step FROM steps WHERE counted AND step % 50 = 0 ORDER BY abs(step - 100)"
    rows, _ = json.JSONDecoder().raw_decode(
        run(f'fleetprof query logs/after "{sql}" --json', folder)
    )
    return line.replace("--steps 100", f"--steps {rows[0]['step']}")


def test_every_command_of_the_guide_has_a_check_here():
    typed = {line for line, _ in story() if not line.startswith("python examples/train.py ")}
    assert typed == {*STORY, SERVE, HTML, "kill %1 %2"}
    _, table = GUIDE.split("## From question to command")
    assert set(re.findall(r"`(fleetprof .*?)`", table)) == {*QUESTIONS, WATCH, DOCTOR}


def test_the_loop_that_it_shows_is_the_jobs_own():
    shown = re.search(r"```python\n(.*?)```", GUIDE, re.S)[1]
    assert indent(dedent(shown), "    ") in (ROOT / "examples/train.py").read_text()


def test_the_readme_quotes_the_guides_report():
    quoted = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text(), re.S)[1]
    report = dict(story())["fleetprof report logs/before"]
    assert set(quoted.splitlines()) <= set(report.splitlines())


@pytest.mark.jax
@pytest.mark.parametrize("line", STORY)
def test_a_command_of_the_story_prints_what_is_shown(followed, line):
    folder, shown = followed.folder, dict(story())[line]
    printed = followed.outputs.get(line) or run(with_a_captured_step(line, folder), folder)
    for pattern in STORY[line]:
        assert re.search(pattern, printed, re.M), f"/{pattern}/ is not in:\n{printed}"
        assert not shown or re.search(pattern, shown, re.M), f"/{pattern}/ is not in the guide"


@pytest.mark.jax
def test_less_logging_is_predicted_to_gain_far_more_than_a_faster_network(followed):
    fix, network = (
        float(re.search(GAIN, run(line, followed.folder))[1]) for line in (FIX, FASTER_NETWORK)
    )
    assert fix > 25
    assert fix > 2 * network


@pytest.mark.jax
def test_the_viewer_and_the_page_to_send_hold_the_job(followed):
    with running_viewer(arguments_of(SERVE), cwd=followed.folder) as (url, _):
        check_viewer(url, ["localhost_9012", "localhost_9013"])
    run(HTML, followed.folder)
    assert re.search(BLAME, (followed.folder / "report.html").read_text())


@pytest.mark.jax
def test_watch_and_doctor_reach_both_hosts(followed):
    assert re.search(rf"healthy +{TIME} a step.* 2 hosts", followed.outputs[WATCH])
    answering = re.findall(r"^ok +host +(\S+) answers", followed.outputs[DOCTOR], re.M)
    assert answering == HOSTS.split()


@pytest.mark.jax
@pytest.mark.parametrize("line", QUESTIONS)
def test_a_command_of_the_table_answers_its_question(followed, line, tmp_path):
    question, captured = QUESTIONS[line], followed.folder / "logs"
    if question.logs == "h100":
        logs = trace_set("h100-qwen")
    elif question.logs == "hang":
        logs = unpack_case("hang", tmp_path)
    elif question.logs == "regressed":
        tpu_training(tmp_path / "baseline")
        logs = tpu_training(tmp_path / "slower", slow_ops={"fusion.2": 1.5})
    else:
        logs = captured / question.logs
    (tmp_path / "logs").symlink_to(logs)
    printed = run(with_a_captured_step(line, followed.folder), tmp_path, question.status)
    assert re.search(question.answer, printed, re.M), printed
