"""Fit a chip's parameters to measured times: robust log errors, under weak priors, by Gauss-Newton steps.

Each evaluation schedules every case, so SciPy works on the model's Jacobian and each step is then confirmed.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Protocol

import msgspec
import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip
from npulens.errors import InputError
from npulens.program import CoreKind, Pipe, Program
from npulens.sim import Schedule

Vector = NDArray[np.float64]
Logs = Vector
"""The natural logarithm of each parameter, so that all stay positive and steps are relative."""
Figures = dict[str, float]
"""Microseconds, by the names of TOLERANCES."""

PRIORS_FILE = Path(__file__).with_name("priors.toml")

CORE_TIMES = {"vector_core": CoreKind.VECTOR, "cube_core": CoreKind.CUBE}
PIPE_TIMES = {
    "vector": (CoreKind.VECTOR, Pipe.V),
    "mte2": (CoreKind.VECTOR, Pipe.MTE2),
    "mte3": (CoreKind.VECTOR, Pipe.MTE3),
    "scalar": (CoreKind.VECTOR, Pipe.S),
    "cube": (CoreKind.CUBE, Pipe.M),
    "mte1": (CoreKind.CUBE, Pipe.MTE1),
    "cube_mte2": (CoreKind.CUBE, Pipe.MTE2),
    "fixpipe": (CoreKind.CUBE, Pipe.FIX),
    "cube_scalar": (CoreKind.CUBE, Pipe.S),
}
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
BOUND_DEVIATIONS = 4
"""A parameter stays within this many of its prior's deviations."""
LEAST_NOISE = 0.01


@dataclass(frozen=True)
class Parameter:
    owner: str
    """The architecture or SoC whose file holds it."""
    name: str
    prior: float
    prior_factor: float


class Case(Protocol):
    @property
    def group_name(self) -> str: ...

    @property
    def chip(self) -> Chip:
        """Before the fit."""

    @property
    def measured(self) -> Figures: ...

    def predict(self, chip: Chip) -> Figures: ...


def read_parameters() -> list[Parameter]:
    """Architectures come first, so that a SoC's own value is applied last."""
    owners = msgspec.toml.decode(
        PRIORS_FILE.read_bytes(), type=dict[str, dict[str, dict[str, tuple[float, float]]]]
    )
    return [
        Parameter(owner, f"{table}.{key}", *prior)
        for owner, tables in owners.items()
        for table, priors in tables.items()
        for key, prior in priors.items()
    ]


def value_of(chip: Chip, name: str) -> float:
    table, key = name.split(".")
    return float(getattr(getattr(chip, table), key))


def with_values(chip: Chip, values: Mapping[str, float]) -> Chip:
    for name, value in values.items():
        table, key = name.split(".")
        chip = msgspec.structs.replace(
            chip, **{table: msgspec.structs.replace(getattr(chip, table), **{key: value})}
        )
    return chip


def cycles_of(figure: str, program: Program, schedule: Schedule) -> float:
    """But for the duration, the mean over the cores of one kind."""
    cores, kinds = schedule.cores, program.cores["kind"]
    if figure == "duration":
        return schedule.duration_cycles
    if figure in CORE_TIMES:
        return float(np.mean((cores["end_cycle"] - cores["start_cycle"])[kinds == CORE_TIMES[figure]]))
    kind, pipe = PIPE_TIMES[figure]
    return float(cores["busy_cycles"][kinds == kind, pipe].mean())


def rounded(logs: Logs) -> Logs:
    """As the chip files will hold them."""
    return np.log([float(f"{value:.4g}") for value in np.exp(logs)])


@dataclass(frozen=True)
class Problem:
    cases: Sequence[Case]
    parameters: Sequence[Parameter]
    noise: float = 1.0
    """Of the measurements, in tolerances. The smaller it is, the less the priors count."""
    steps: int = STEPS_PER_JACOBIAN

    def chip_at(self, chip: Chip, logs: Logs) -> Chip:
        values = zip(self.parameters, np.exp(logs).tolist(), strict=True)
        return with_values(
            chip, {each.name: value for each, value in values if each.owner in (chip.name, chip.arch)}
        )

    def predictions(self, logs: Logs) -> list[Figures]:
        chips = {case.chip.name: case.chip for case in self.cases}
        chips = {name: self.chip_at(chip, logs) for name, chip in chips.items()}
        return [case.predict(chips[case.chip.name]) for case in self.cases]

    def residuals(self, logs: Logs) -> Vector:
        return np.array(
            [
                np.log(predicted[name] / measured) / TOLERANCES[name]
                for case, predicted in zip(self.cases, self.predictions(logs), strict=True)
                for name, measured in case.measured.items()
            ]
        )

    def jacobian(self, logs: Logs, step: float = DIFFERENCE_STEP) -> Vector:
        centre = self.residuals(logs)
        return np.column_stack(
            [(self.residuals(logs + each) - centre) / step for each in np.eye(len(logs)) * step]
        )

    def descend(self, logs: Logs, jacobian: Vector, residuals: Vector | None = None) -> Logs:
        """A few steps on one Jacobian, each kept only if the real model confirms it."""
        residuals, radius = self.residuals(logs) if residuals is None else residuals, MAX_STEP
        for _ in range(self.steps):
            trial = logs + self._linear_step(logs, residuals, jacobian, radius)
            trial_residuals = self.residuals(trial)
            if self.loss(trial, trial_residuals) < self.loss(logs, residuals):
                logs, residuals = trial, trial_residuals
            else:
                radius /= 3
        return logs

    def trusting(self, logs: Logs) -> "Problem":
        """With the noise that is left at `logs`: measurements that fit well may overrule the priors."""
        return replace(
            self, noise=float(np.clip(np.sqrt(np.mean(self.residuals(logs) ** 2)), LEAST_NOISE, 1))
        )

    def left_out(
        self, logs: Logs, jacobian: Vector, is_fitted: bool = False
    ) -> Iterator[tuple[Case, Figures]]:
        """Each case's prediction after a refit that did not see its group.

        From `logs` fitted to all groups, the model's roughness can refuse every step, which would pass off a
        fitted error as an unseen one. So the refit first undoes the group's pull, whatever that costs.
        """
        group_of_row = np.array([case.group_name for case in self.cases for _ in case.measured])
        residuals = self.residuals(logs)
        for name in dict.fromkeys(group_of_row):
            seen = replace(self, cases=[case for case in self.cases if case.group_name != name])
            unseen = replace(self, cases=[case for case in self.cases if case.group_name == name])
            rows = group_of_row != name
            if is_fitted:
                pull = self._linear_step(logs, residuals, jacobian, MAX_STEP)
                pull -= seen._linear_step(logs, residuals[rows], jacobian[rows], MAX_STEP)
                refitted = seen.descend(logs - pull, jacobian[rows])
            else:
                refitted = seen.descend(logs, jacobian[rows], residuals[rows])
            yield from zip(unseen.cases, unseen.predictions(refitted), strict=True)

    def doubt_left(self, jacobian: Vector) -> Vector:
        """Each parameter's deviation after the fit, as a share of its prior's, at a board's usual noise."""
        widths = self._priors[1]
        covariance = np.linalg.inv(jacobian.T @ jacobian + np.diag(widths**-2))
        return np.asarray(np.sqrt(np.diag(covariance)) / widths)

    def loss(self, logs: Logs, residuals: Vector) -> float:
        return float(np.sum(self._terms(logs, residuals) ** 2))

    def _linear_step(self, logs: Logs, residuals: Vector, jacobian: Vector, radius: float) -> Logs:
        try:
            from scipy.optimize import least_squares
        except ImportError as error:
            raise InputError(
                "Fitting needs SciPy. Install npulens with its extra: npulens[search]."
            ) from error

        def terms(step: Logs) -> Vector:
            return self._terms(logs + step, residuals + jacobian @ step)

        centres, widths = self._priors
        lowest = np.clip(centres - BOUND_DEVIATIONS * widths - logs, -radius, -1e-9)
        highest = np.clip(centres + BOUND_DEVIATIONS * widths - logs, 1e-9, radius)
        return np.asarray(least_squares(terms, np.zeros(len(logs)), bounds=(lowest, highest)).x)

    def _terms(self, logs: Logs, residuals: Vector) -> Vector:
        """Their squares are the soft L1 loss of each residual, and the plain square for each prior."""
        centres, widths = self._priors
        residuals = residuals / self.noise
        return np.concatenate(
            [residuals * np.sqrt(2 / (1 + np.hypot(1, residuals))), (logs - centres) / widths]
        )

    @cached_property
    def _priors(self) -> Vector:
        return np.log([(each.prior, each.prior_factor) for each in self.parameters]).T
