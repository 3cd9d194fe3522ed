"""The profiles of the jobs in models/, which run once for all tests."""

from pathlib import Path

from frameworks import run_python

MODELS = Path(__file__).parent / "models"


def profiles_of(framework, made_once):
    """The folder that holds a log directory for each job."""

    def make(folder):
        run_python(framework, MODELS / f"{framework}_jobs.py", folder)
        return folder

    return made_once(f"{framework}-jobs", make)


def flax_line(comment):
    """The place of the line that ends in that comment, as file:line."""
    script = MODELS / "flax_jobs.py"
    lines = script.read_text().splitlines()
    (number,) = (n for n, line in enumerate(lines, 1) if line.endswith(f"# {comment}"))
    return f"{script}:{number}"
