"""The page of a sweep: time against size, both on logarithmic scales."""

import math
from collections.abc import Sequence

from npulens.report.html.page import render
from npulens.report.sweep import Sweep

_MOST_LABELS = 8
_TIME_LABELS = 5


def sweep_page(sweep: Sweep) -> bytes:
    timed = sorted((each.size, each.launch.duration_us) for each in sweep.points if each.launch.duration_us)
    sizes, times = [size for size, _ in timed], [time for _, time in timed]
    dots = list(zip(_shares(sizes), _shares(times), sizes, times, strict=True))
    steps = [step / (_TIME_LABELS - 1) for step in range(_TIME_LABELS)] if timed else []
    ticks = [min(times) * (max(times) / min(times)) ** step for step in steps]
    return render(
        "sweep.html",
        title=sweep.title,
        sweep=sweep,
        dots=dots,
        size_labels=dots[:: math.ceil(len(dots) / _MOST_LABELS) or 1],
        time_labels=list(zip(_shares(ticks), ticks, strict=True)),
    )


def _shares(values: Sequence[float]) -> list[float]:
    """Each one's place along an axis, from 0 to 1."""
    if len(set(values)) < 2:
        return [0.5] * len(values)
    return [math.log(value / min(values)) / math.log(max(values) / min(values)) for value in values]
