"""Fit the chip files to the published cases: `python -m validation.fit`.

It minimises robust log errors of the published times, under the weak priors of priors.toml. Then it
refits with each group left out in turn, and records the error on that group.
"""

from dataclasses import dataclass
from functools import cached_property

import click
import msgspec
import numpy as np
from numpy.typing import NDArray
from rich.console import Console
from scipy.optimize import least_squares

from npulens.sim.accuracy import ACCURACY_FILE, MeasuredError
from validation.cases import RecordedCase, read_groups, record_cases
from validation.parameters import Logs, Parameter, chip_with, read_parameters, rounded, write_parameters
from validation.report import print_report
from validation.scores import Score, score, spread

Vector = NDArray[np.float64]

TOLERANCES = {
    "duration": 0.02,
    "vector": 0.03,
    "cube": 0.03,
    "vector_core": 0.08,
    "cube_core": 0.08,
    "mte1": 0.1,
    "mte2": 0.15,
    "cube_mte2": 0.15,
    "mte3": 0.3,
    "scalar": 0.3,
    "fixpipe": 1.0,
    "cube_scalar": 1.0,
}
"""The log error of each figure that counts as one unit. The loose ones vary that much between board runs."""

DIFFERENCE_STEP = 0.05
"""Wide, because the order of events under contention makes the predictions slightly rough."""
MAX_STEP = 0.4
STEPS_PER_JACOBIAN = 4


@dataclass(frozen=True)
class Problem:
    cases: list[RecordedCase]
    parameters: list[Parameter]

    def scores(self, logs: Logs) -> list[Score]:
        chips = {
            soc: chip_with(soc, self.parameters, logs) for soc in {each.group.soc for each in self.cases}
        }
        return [score(each, chips[each.group.soc]) for each in self.cases]

    def residuals(self, logs: Logs) -> Vector:
        return np.array(
            [
                np.log(each.predicted[name] / published) / TOLERANCES[name]
                for each in self.scores(logs)
                for name, published in each.published.items()
            ]
        )

    def jacobian(self, logs: Logs) -> Vector:
        centre = self.residuals(logs)
        steps = np.eye(len(logs)) * DIFFERENCE_STEP
        return np.column_stack([(self.residuals(logs + step) - centre) / DIFFERENCE_STEP for step in steps])

    def descend(self, logs: Logs, jacobian: Vector) -> Logs:
        """A few Gauss-Newton steps on one Jacobian, each kept only if the real model confirms it."""
        residuals, radius = self.residuals(logs), MAX_STEP
        for _ in range(STEPS_PER_JACOBIAN):
            trial = logs + self._linear_step(logs, residuals, jacobian, radius)
            trial_residuals = self.residuals(trial)
            if self.loss(trial, trial_residuals) < self.loss(logs, residuals):
                logs, residuals = trial, trial_residuals
            else:
                radius /= 3
        return logs

    def loss(self, logs: Logs, residuals: Vector) -> float:
        return float(np.sum(self._terms(logs, residuals) ** 2))

    def _linear_step(self, logs: Logs, residuals: Vector, jacobian: Vector, radius: float) -> Logs:
        def terms(step: Logs) -> Vector:
            return self._terms(logs + step, residuals + jacobian @ step)

        return least_squares(terms, np.zeros(len(logs)), bounds=(-radius, radius)).x

    def _terms(self, logs: Logs, residuals: Vector) -> Vector:
        """Their squares are the soft L1 loss of each residual, and the plain square for each prior."""
        centres, widths = self._priors
        return np.concatenate(
            [residuals * np.sqrt(2 / (1 + np.hypot(1, residuals))), (logs - centres) / widths]
        )

    @cached_property
    def _priors(self) -> Vector:
        return np.log([(each.prior, each.prior_factor) for each in self.parameters]).T


def left_out_scores(problem: Problem, logs: Logs, jacobian: Vector) -> list[Score]:
    """Each case's score from a refit that did not see its group."""
    group_of_row = np.array([each.group.name for each in problem.cases for _ in each.case.published])
    scores = []
    for name in dict.fromkeys(group_of_row):
        seen = Problem([each for each in problem.cases if each.group.name != name], problem.parameters)
        unseen = Problem([each for each in problem.cases if each.group.name == name], problem.parameters)
        scores += unseen.scores(seen.descend(logs, jacobian[group_of_row != name]))
    return scores


def write_accuracy(fitted: list[Score], left_out: list[Score]) -> None:
    errors = {}
    for kind in dict.fromkeys(each.kind for each in fitted):
        own = [each for each in fitted if each.kind == kind and "duration" in each.published]
        seen, unseen = spread(own), spread(each for each in left_out if each.kind == kind)
        assert seen and unseen
        percents = (seen.mean_percent, seen.worst_percent, unseen.mean_percent, unseen.worst_percent)
        socs = tuple(sorted({each.soc for each in own}))
        errors[kind] = MeasuredError(seen.cases, socs, *(round(percent, 1) for percent in percents))
    heading = b"# Errors of Task Duration on published boards. Written by `python -m validation.fit`.\n\n"
    ACCURACY_FILE.write_bytes(heading + msgspec.toml.encode(errors))


@click.command()
@click.option(
    "--rounds",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    help="Rounds of fitting, a few minutes each. With 0, only measure the errors again.",
)
@click.option("--from-priors", is_flag=True, help="Start from priors.toml, not from the chip files.")
def main(rounds: int, from_priors: bool) -> None:
    """Fit the [fitted] parameters of the chip files, and write them and the measured errors back."""
    console = Console(highlight=False, width=110)
    problem = Problem(list(record_cases(read_groups())), read_parameters())
    logs = np.log([each.prior if from_priors else each.current() for each in problem.parameters])
    jacobian = problem.jacobian(logs)
    for number in range(1, rounds + 1):
        jacobian = problem.jacobian(logs) if number > 1 else jacobian
        logs = rounded(problem.descend(logs, jacobian))
        console.print(f"Round {number}: loss {problem.loss(logs, problem.residuals(logs)):.1f}")
    write_parameters(problem.parameters, logs)
    fitted, left_out = problem.scores(logs), left_out_scores(problem, logs, jacobian)
    write_accuracy(fitted, left_out)
    for title, scores in (("Fitted", fitted), ("With each group left out of the fit", left_out)):
        console.rule(title)
        print_report(scores, console)


if __name__ == "__main__":
    main()
