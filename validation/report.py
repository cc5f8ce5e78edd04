"""Print predicted against published figures: `python -m validation.report [FAMILY or GROUP ...]`."""

import click
from rich.console import Console
from rich.table import Table

from validation.cases import read_families, read_groups, record_cases
from validation.scores import STEP_PERCENT, Score, score, spread, wrong_steps

PIPE_COLUMNS = {
    "Vector": ("vector",),
    "Cube": ("cube",),
    "MTE1": ("mte1",),
    "MTE2": ("cube_mte2", "mte2"),
    "MTE3": ("mte3",),
    "Scalar": ("cube_scalar", "scalar"),
}


def print_report(scores: list[Score], console: Console) -> None:
    table = Table("Case", box=None, title="Task Duration in us, and the error of each time in %")
    for heading in ("Published", "Predicted", "Error", *PIPE_COLUMNS):
        table.add_column(heading, justify="right")
    for each in scores:
        durations = [
            f"{figures['duration']:.2f}" if "duration" in figures else ""
            for figures in (each.published, each.predicted)
        ]
        table.add_row(
            each.case, *durations, *(_error(each, names) for names in [("duration",), *PIPE_COLUMNS.values()])
        )
    console.print(table)
    for kind in dict.fromkeys(each.kind for each in scores):
        if errors := spread(each for each in scores if each.kind == kind):
            console.print(f"Task Duration, {kind} kernels: {errors}")
    for unit in ("vector", "cube"):
        if errors := spread(scores, unit):
            console.print(f"{unit.capitalize()} time: {errors}")
    missed = ", ".join(f"{before} to {after}" for before, after in wrong_steps(scores))
    console.print(f"Steps of over {STEP_PERCENT}% that the prediction does not follow: {missed or 'none'}")


def _error(each: Score, names: tuple[str, ...]) -> str:
    return next((f"{each.error_percent(name):+.1f}" for name in names if name in each.published), "")


@click.command()
@click.argument(
    "names", nargs=-1, type=click.Choice([*read_families(), *(group.name for group in read_groups())])
)
def main(names: tuple[str, ...]) -> None:
    """Predict the published cases named, or all. The chip files were fitted to them."""
    console = Console(highlight=False, width=110)
    groups = read_groups(names)
    for name, family in read_families().items():
        scores = []
        with Console(stderr=True).status("Running") as status:
            for recorded in record_cases(group for group in family.groups if group in groups):
                status.update(recorded.case.name)
                scores.append(score(recorded))
        if scores:
            console.rule(name)
            print_report(scores, console)
    console.print("\nFigures published by:")
    for group in groups:
        console.print(f"  {group.name}: {group.credit}", soft_wrap=True)


if __name__ == "__main__":
    main()
