"""The ranked table that `tune` prints."""

from collections import Counter
from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from npulens.phrases import counted
from npulens.report.terminal import grid, indented, make_console, plain, show
from npulens.report.tuning import OK, Tuning
from npulens.report.wording import microseconds

_LISTED = 15


def print_tuning(tuning: Tuning) -> None:
    show(make_console(), _parts(tuning))


def _parts(tuning: Tuning) -> Iterator[RenderableType]:
    passed = [trial for trial in tuning.trials if trial.status == OK]
    yield plain(f"{counted(len(tuning.trials), 'variant')} on {tuning.soc}, predicted", "bold")
    if best := tuning.best:
        rows = [[Text(title, "dim") for title in (*best.params, "duration", "slower", "")]]
        for trial in passed[:_LISTED]:
            cells = [*(str(trial.params[name]) for name in best.params), microseconds(trial.duration_us)]
            cells += [f"{tuning.slower_percent(trial):.1f}%" * (trial is not best), tuning.verdict(trial)]
            rows.append([plain(cell, "bold green" * (trial is best)) for cell in cells])
        yield indented(grid(rows, "r" * (len(best.params) + 2) + "l"))
        if len(passed) > _LISTED:
            yield indented(Text(f"and {len(passed) - _LISTED} slower", "dim"))
    rejected = tuning.trials[len(passed) :]
    for status, count in Counter(trial.status for trial in rejected).items():
        example = next(trial for trial in rejected if trial.status == status)
        yield Text(f"\nRejected, {status}: ", "yellow") + plain(
            example.name + f" and {count - 1} more" * (count > 1)
        )
        yield indented(plain(example.reason or ""))
    if best:
        yield Text("\nBest: ", "bold") + plain(
            f"{best.name}, {microseconds(best.duration_us)}. It passed a run with values and the checks."
        )
        if any(map(tuning.is_tie, passed)):
            yield Text(
                f"A tie is within the model's mean error, {best.error_percent:g}%: only a board can order "
                "those."
            )
    else:
        yield Text("\nEvery variant was rejected.", "bold red")
    yield plain(f"Results: {tuning.folder}", "dim")
