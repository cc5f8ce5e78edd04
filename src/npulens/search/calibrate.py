"""`calibrate`: fit a chip file to a board's own profiles."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from rich.progress import track

from npulens.api.target import AnyPath, choose_chip
from npulens.architectures import DEFAULT_ARCH
from npulens.chips import Chip
from npulens.chips.files import FORMAT
from npulens.errors import InputError
from npulens.report.calibration import Calibration, CaseErrors, FittedValue
from npulens.report.terminal import make_console
from npulens.search.board_cases import BoardCase, read_cases, record_cases
from npulens.search.fitting import (
    DIFFERENCE_STEP,
    Figures,
    Logs,
    Parameter,
    Problem,
    Vector,
    read_parameters,
    rounded,
    value_of,
)
from npulens.staging import replace_file, require_writable, scratch_folder
from npulens.user_files import read_toml

ROUNDS = 8
_SET_UP_TABLES = ("scalar.", "control.")
UNDETERMINED = 0.5
"""A parameter that keeps more than this share of its prior's doubt is not determined by the cases."""


def calibrate(
    cases: AnyPath,
    *,
    soc: str | None = None,
    chip: AnyPath | None = None,
    output: AnyPath = "calibrated.toml",
) -> Calibration:
    """Do what `npulens calibrate` does."""
    path, output = Path(cases), Path(output)
    file = read_cases(path)
    if not (soc or chip or file.soc):
        raise InputError(
            f'Name the board\'s chip: with --soc, or as soc = "Ascend910B3" at the top of {path}.'
        )
    base = choose_chip(soc or (None if chip else file.soc), chip)
    if output.exists():
        raise InputError(f"{output} exists. Remove it, or choose another --output.")
    require_writable(output.parent)
    parameters = _parameters(base)
    with scratch_folder() as work:
        recorded = list(record_cases(file, path.parent, base, work))

    start = np.log([each.prior for each in parameters])
    problem, logs, jacobian = _fit(Problem(recorded, parameters), start)

    doubts = problem.doubt_left(jacobian)
    values = tuple(
        FittedValue(each.name, each.prior, float(f"{value:.4g}"), bool(doubt <= UNDETERMINED))
        for each, value, doubt in zip(parameters, np.exp(logs), doubts, strict=True)
    )
    errors = _errors(replace(problem, noise=1.0), recorded, start, logs, jacobian)
    replace_file(output, _chip_file(base, chip, values, len(recorded)))
    return Calibration(base.name, output, errors, values)


def _parameters(chip: Chip) -> list[Parameter]:
    """Those that were fitted for its architecture, and those that were only assumed for want of cases."""
    known = read_parameters()
    if not any(each.owner == chip.arch for each in known):
        raise InputError(f"The model of {chip.arch} has no fitted parameters.")
    factors = {
        each.name: each.prior_factor
        for each in known
        if each.owner == chip.arch or (each.owner == DEFAULT_ARCH and each.name.startswith(_SET_UP_TABLES))
    }
    # The chip as it is makes the prior. Boards differ most in their memory, so no prior is narrow.
    return [
        Parameter(chip.arch, name, value_of(chip, name), max(each, 1.3)) for name, each in factors.items()
    ]


def _fit(problem: Problem, logs: Logs) -> tuple[Problem, Logs, Vector]:
    console = make_console(stderr=True)
    for _ in track(
        range(ROUNDS), "Fitting", console=console, transient=True, disable=not console.is_terminal
    ):
        # As the fit closes in, so may the differences that give its slopes.
        jacobian = problem.jacobian(logs, DIFFERENCE_STEP * max(problem.noise, 0.2))
        logs = problem.descend(logs, jacobian)
        problem = problem.trusting(logs)
    return problem, rounded(logs), jacobian


def _errors(
    problem: Problem, cases: list[BoardCase], start: Logs, logs: Logs, jacobian: Vector
) -> tuple[CaseErrors, ...]:
    def percent(case: BoardCase, predicted: Figures) -> float:
        return 100 * (predicted["duration"] / case.measured["duration"] - 1)

    # Each refit starts from the chip as it was, so that it keeps nothing of the group that it leaves out.
    left_out = dict(problem.left_out(start, jacobian)) if len({case.group_name for case in cases}) > 1 else {}
    return tuple(
        CaseErrors(
            case.name,
            case.measured["duration"],
            percent(case, before),
            percent(case, after),
            percent(case, left_out[case]) if left_out else None,
        )
        for case, before, after in zip(
            cases, problem.predictions(start), problem.predictions(logs), strict=True
        )
    )


def _chip_file(
    base: Chip, base_file: AnyPath | None, values: tuple[FittedValue, ...], case_count: int
) -> bytes:
    """A chip file of the user's is carried over, but for its fitted values."""
    document: dict[str, Any] = {"format": FORMAT, "base": base.name}
    if base_file:
        document = read_toml(Path(base_file), "a chip file")
    tables = {source: document.setdefault(source, {}) for source in ("documented", "assumed", "fitted")}
    for value in values:
        table, key = value.name.split(".")
        for each in tables.values():
            each.get(table, {}).pop(key, None)
        tables["fitted"].setdefault(table, {})[key] = value.after
    heading = f"# Fitted by `npulens calibrate` to {case_count} cases. Use it with --chip.\n"
    return heading.encode() + msgspec.toml.encode({key: each for key, each in document.items() if each})
