"""Fit the chip files to a family of published cases: `python -m validation.fit FAMILY`.

It minimises robust log errors of the published times, under the weak priors of `npulens calibrate`.
Then it refits with each group left out in turn, and records the error on that group.
"""

import re

import click
import msgspec
import numpy as np
from rich.console import Console

from npulens.chips import default_soc, load_chip
from npulens.chips.files import ARCH_FOLDER
from npulens.search.fitting import STEPS_PER_JACOBIAN, Parameter, Problem, read_parameters, rounded, value_of
from npulens.sim.accuracy import ACCURACY_FILE, MeasuredError, read_errors
from validation.cases import Family, read_families, record_cases
from validation.report import print_report
from validation.scores import Score, score, spread

HEADING = b"""# Errors of Task Duration on published boards, by architecture, kind and family of cases.
# Written by `python -m validation.fit`.

"""


def parameters_of(family: Family) -> list[Parameter]:
    owners = {family.arch, *(group.soc for group in family.groups)}
    return [
        each
        for each in read_parameters()
        if each.owner in owners and not {each.name, each.name.split(".")[0]}.isdisjoint(family.fits)
    ]


def read_value(parameter: Parameter, arch: str) -> float:
    chip = load_chip(default_soc(arch) if parameter.owner == arch else parameter.owner)
    return value_of(chip, parameter.name)


def write_value(parameter: Parameter, value: float) -> None:
    """Replace the number alone, so that the file keeps its comments."""
    pattern, owner = rf"(?m)^({re.escape(parameter.name)} = )\S+", parameter.owner
    for path in (*ARCH_FOLDER.parent.glob(f"*/{owner}.toml"), *ARCH_FOLDER.glob(f"{owner}/*.toml")):
        path.write_text(re.sub(pattern, rf"\g<1>{value:.4g}", path.read_text("utf-8")), "utf-8")


def write_accuracy(arch: str, family_name: str, fitted: list[Score], left_out: list[Score]) -> None:
    """The errors of other families stay."""
    errors = read_errors()
    for families in errors.setdefault(arch, {}).values():
        families.pop(family_name, None)
    timed = [each for each in fitted if "duration" in each.published]
    for kind in dict.fromkeys(each.kind for each in timed):
        own = [each for each in timed if each.kind == kind]
        seen, unseen = spread(own), spread(each for each in left_out if each.kind == kind)
        assert seen and unseen
        percents = (seen.mean_percent, seen.worst_percent, unseen.mean_percent, unseen.worst_percent)
        socs = tuple(sorted({each.soc for each in own}))
        error = MeasuredError(seen.cases, socs, *(round(percent, 1) for percent in percents))
        errors[arch].setdefault(kind, {})[family_name] = error
    ACCURACY_FILE.write_bytes(HEADING + msgspec.toml.encode(errors, order="deterministic"))


@click.command()
@click.argument("name", type=click.Choice(list(read_families())))
@click.option(
    "--rounds",
    type=click.IntRange(min=0),
    default=3,
    show_default=True,
    help="Rounds of fitting, a few minutes each. With 0, only measure the errors again.",
)
@click.option(
    "--steps",
    type=click.IntRange(min=1),
    default=STEPS_PER_JACOBIAN,
    show_default=True,
    help="Steps in each round, and in each refit without a group.",
)
@click.option("--from-priors", is_flag=True, help="Start from the priors, not from the chip files.")
def main(name: str, rounds: int, steps: int, from_priors: bool) -> None:
    """Fit a family's parameters, and write them and the measured errors back."""
    console = Console(highlight=False, width=110)
    family = read_families()[name]
    cases = list(record_cases(family.groups))
    problem = Problem(cases, parameters_of(family), steps=steps)
    logs = np.log(
        [each.prior if from_priors else read_value(each, family.arch) for each in problem.parameters]
    )
    jacobian = problem.jacobian(logs)
    for number in range(1, rounds + 1):
        jacobian = problem.jacobian(logs) if number > 1 else jacobian
        logs = rounded(problem.descend(logs, jacobian))
        console.print(f"Round {number}: loss {problem.loss(logs, problem.residuals(logs)):.1f}")
    for parameter, value in zip(problem.parameters, np.exp(logs), strict=True):
        write_value(parameter, value)
    fitted = [score(case, figures) for case, figures in zip(cases, problem.predictions(logs), strict=True)]
    unseen = dict(problem.left_out(logs, jacobian, is_fitted=True))
    left_out = [score(case, unseen[case]) for case in cases]
    write_accuracy(family.arch, name, fitted, left_out)
    for title, scores in (("Fitted", fitted), ("With each group left out of the fit", left_out)):
        console.rule(title)
        print_report(scores, console)


if __name__ == "__main__":
    main()
