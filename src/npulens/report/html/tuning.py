"""The page of a tuning: time against each parameter, and the ranked trials."""

import math
from dataclasses import dataclass

from npulens.report.html.page import render
from npulens.report.tuning import OK, Trial, Tuning, Value

_MOST_LABELS = 8
_TIME_LABELS = 5


@dataclass(frozen=True)
class Plot:
    """Places are shares of the plot's width and height, from its top left."""

    name: str
    labels: list[tuple[float, Value]]
    dots: list[tuple[float, float, Trial]]
    fastest: list[tuple[float, float]]
    """The best time at each value."""


def tuning_page(tuning: Tuning) -> bytes:
    passed = [trial for trial in tuning.trials if trial.status == OK]
    times = [trial.duration_us or 0 for trial in passed] or [1]
    low, high = min(times) / 1.05, max(times) * 1.05
    heights = [math.log(high / time) / math.log(high / low) for time in times]
    steps = [step / (_TIME_LABELS - 1) for step in range(_TIME_LABELS)]
    return render(
        "tuning.html",
        title="Tuning",
        tuning=tuning,
        plots=[_plot(name, passed, heights) for name in (passed[0].params if passed else ())],
        time_labels=[(step, high * (low / high) ** step) for step in steps],
    )


def _plot(name: str, trials: list[Trial], heights: list[float]) -> Plot:
    values = sorted(
        {trial.params[name] for trial in trials}, key=lambda value: (isinstance(value, str), value)
    )
    across = {value: (place + 0.5) / len(values) for place, value in enumerate(values)}
    dots = [
        (across[trial.params[name]], height, trial) for trial, height in zip(trials, heights, strict=True)
    ][::-1]
    labels = [(across[value], value) for value in values[:: math.ceil(len(values) / _MOST_LABELS)]]
    return Plot(name, labels, dots, sorted({x: y for x, y, _ in dots}.items()))
