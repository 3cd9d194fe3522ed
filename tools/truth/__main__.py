"""Runs the trials, prints a line for each, and fails unless the scoreboard meets its targets."""

import argparse
import math
import random
import statistics
import sys
from pathlib import Path

from tools.paths import BUILD
from tools.truth.plan import draw_trials
from tools.truth.running import run_trials
from tools.truth.score import Score, score

LEAST_RIGHT = 0.95
MOST_MEDIAN_ERROR = 0.03
MOST_ERROR_IN_NINE_OF_TEN = 0.10


def line_of(each: Score) -> str:
    is_good = each.is_right and not each.false_stragglers
    line = f"{each.trial.name:<36}{each.trial.tracing:<12}{'right' if is_good else 'WRONG':<6}"
    if each.error is not None:
        line += f"{each.step_ms:8.1f}{each.measured_ms:9.1f}{each.predicted_ms:10.1f}"
        line += f"{each.error:7.1%}"
    return line if is_good else f"{line}\n    rank{each.trial.rank} was chosen. {each.headline}"


def meets_targets(scores: list[Score]) -> bool:
    right = sum(each.is_right for each in scores)
    blamed = sum(len(each.false_stragglers) for each in scores)
    print(f"\nThe first finding is right in {right} of {len(scores)} runs.")
    print(f"Healthy hosts called stragglers: {blamed}.")
    errors = sorted(each.error for each in scores if each.error is not None) or [0]
    median, ninth = statistics.median(errors), errors[math.ceil(0.9 * len(errors)) - 1]
    print(
        f"The predicted gain is off by {median:.1%} of the step at the median, at most "
        f"{ninth:.1%} in nine runs of ten, and {errors[-1]:.1%} at worst."
    )
    return (
        right >= LEAST_RIGHT * len(scores)
        and blamed == 0
        and median <= MOST_MEDIAN_ERROR
        and ninth <= MOST_ERROR_IN_NINE_OF_TEN
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="make truth", description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--only", default="", help="trials with this in their names")
    parser.add_argument("--folder", type=Path, default=BUILD / "truth", help="for the profiles")
    parser.add_argument("--rescore", action="store_true", help="use that seed's earlier profiles")
    flags = parser.parse_args()
    trials = [trial for trial in draw_trials(flags.seed) if flags.only in trial.name]
    if not trials:
        parser.error(f"no trial has '{flags.only}' in its name")
    folder = flags.folder.resolve() / f"seed{flags.seed}"
    print(f"Seed {flags.seed}: {len(trials)} trials, in {folder}", flush=True)
    if not flags.rescore:
        run_trials(trials, folder)
    scores = [score(trial, folder) for trial in trials]
    print(f"{'Trial':<36}{'Tracing':<18}{'Step ms':>8}{'Measured':>9}{'Predicted':>10}{'Error':>7}")
    print("\n".join(map(line_of, scores)))
    sys.exit(not meets_targets(scores))


if __name__ == "__main__":
    main()
