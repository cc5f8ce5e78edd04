"""Fit the chip files to the published cases: `python -m validation.fit`.

It minimises robust log errors of the published times, under the weak priors of `npulens calibrate`.
Then it refits with each group left out in turn, and records the error on that group.
"""

import re
from pathlib import Path

import click
import msgspec
import numpy as np
from rich.console import Console

from npulens.chips.files import ARCH_FOLDER, SOC_FOLDER
from npulens.search.fitting import Parameter, Problem, read_parameters, rounded
from npulens.sim.accuracy import ACCURACY_FILE, MeasuredError
from validation.cases import read_groups, record_cases
from validation.report import print_report
from validation.scores import Score, score, spread


def file_of(parameter: Parameter) -> Path:
    return (SOC_FOLDER if parameter.owner.startswith("Ascend") else ARCH_FOLDER) / f"{parameter.owner}.toml"


def read_value(parameter: Parameter) -> float:
    table, key = parameter.name.split(".")
    return float(msgspec.toml.decode(file_of(parameter).read_bytes())["fitted"][table][key])


def write_value(parameter: Parameter, value: float) -> None:
    """Replace the number alone, so that the file keeps its comments."""
    path, pattern = file_of(parameter), rf"(?m)^({re.escape(parameter.name)} = )\S+"
    path.write_text(re.sub(pattern, rf"\g<1>{value:.4g}", path.read_text("utf-8")), "utf-8")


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
@click.option("--from-priors", is_flag=True, help="Start from the priors, not from the chip files.")
def main(rounds: int, from_priors: bool) -> None:
    """Fit the [fitted] parameters of the chip files, and write them and the measured errors back."""
    console = Console(highlight=False, width=110)
    cases = list(record_cases(read_groups()))
    problem = Problem(cases, read_parameters())
    logs = np.log([each.prior if from_priors else read_value(each) for each in problem.parameters])
    jacobian = problem.jacobian(logs)
    for number in range(1, rounds + 1):
        jacobian = problem.jacobian(logs) if number > 1 else jacobian
        logs = rounded(problem.descend(logs, jacobian))
        console.print(f"Round {number}: loss {problem.loss(logs, problem.residuals(logs)):.1f}")
    for parameter, value in zip(problem.parameters, np.exp(logs), strict=True):
        write_value(parameter, value)
    fitted = [score(case, figures) for case, figures in zip(cases, problem.predictions(logs), strict=True)]
    unseen = dict(problem.left_out(logs, jacobian))
    left_out = [score(case, unseen[case]) for case in cases]
    write_accuracy(fitted, left_out)
    for title, scores in (("Fitted", fitted), ("With each group left out of the fit", left_out)):
        console.rule(title)
        print_report(scores, console)


if __name__ == "__main__":
    main()
