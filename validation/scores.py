"""Errors of predicted figures against published ones."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from npulens.search.fitting import Figures
from validation.cases import RecordedCase

STEP_PERCENT = 10


@dataclass(frozen=True)
class Score:
    group: str
    case: str
    kind: str
    soc: str
    published: Figures
    predicted: Figures

    def error_percent(self, figure: str) -> float:
        return 100 * (self.predicted[figure] / self.published[figure] - 1)


@dataclass(frozen=True)
class Spread:
    """Of absolute errors."""

    cases: int
    mean_percent: float
    worst_percent: float

    def __str__(self) -> str:
        return f"{self.mean_percent:.1f}% on average, {self.worst_percent:.1f}% at worst ({self.cases} cases)"


def score(recorded: RecordedCase, predicted: Figures | None = None) -> Score:
    """By default, of the prediction on the case's own chip."""
    predicted = predicted or recorded.predict(recorded.chip)
    group, case = recorded.group, recorded.case
    return Score(group.name, case.name, recorded.kind, group.soc, case.published, predicted)


def spread(scores: Iterable[Score], figure: str = "duration") -> Spread | None:
    errors = [abs(each.error_percent(figure)) for each in scores if figure in each.published]
    return Spread(len(errors), fmean(errors), max(errors)) if errors else None


def wrong_steps(scores: Iterable[Score]) -> list[tuple[str, str]]:
    """Neighbours in a group whose durations differ by over 10%, where the predictions do not follow."""
    wrong = []
    for before, after in pairwise(each for each in scores if "duration" in each.published):
        published = after.published["duration"] / before.published["duration"] - 1
        predicted = after.predicted["duration"] / before.predicted["duration"] - 1
        if before.group == after.group and abs(published) > STEP_PERCENT / 100 and published * predicted <= 0:
            wrong.append((before.case, after.case))
    return wrong
