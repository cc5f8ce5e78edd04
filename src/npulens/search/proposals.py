"""Which variant to try next: each in turn, or those that Optuna expects most of."""

from itertools import islice
from typing import Protocol

from npulens.errors import InputError
from npulens.report.tuning import OK, Point, Trial
from npulens.search.journal import key_of
from npulens.search.space import Space

MAX_ENUMERATED = 10_000
MAX_COMBINATIONS = 1_000_000
_MOST_MISSES = 200
_GUIDED_MISSES = 10


class Proposals(Protocol):
    total: int

    def ask(self) -> Point | None:
        """None once there are no more."""

    def tell(self, trial: Trial) -> None: ...


def proposals_for(space: Space, budget: int | None, saved: list[Trial]) -> Proposals:
    """`saved` trials are proposed again, first, so that they count once and cost nothing."""
    limit = budget or MAX_ENUMERATED
    few = list(islice(space.points(), limit + 1)) if space.size <= MAX_COMBINATIONS else None
    if few == []:
        raise InputError(
            f"No variant meets --where {' and '.join(space.conditions)}, so there is nothing to try."
        )
    if few and len(few) <= limit:
        return _Enumerated(few)
    if not budget:
        raise InputError(
            f"There are over {MAX_ENUMERATED:,} variants. Give a --budget of trials, or fewer values."
        )
    return _Searched(space, budget, saved)


class _Enumerated:
    def __init__(self, points: list[Point]) -> None:
        self.total, self._left = len(points), iter(points)

    def ask(self) -> Point | None:
        return next(self._left, None)

    def tell(self, trial: Trial) -> None:
        """Results change nothing that follows."""


class _Searched:
    """Optuna sees each parameter as a place in its sorted values, so that neighbours inform each other."""

    def __init__(self, space: Space, budget: int, saved: list[Trial]) -> None:
        try:
            import optuna
        except ImportError as error:
            raise InputError(
                "--budget needs Optuna. Install npulens with its extra: npulens[search]."
            ) from error
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        self.total, self._space, self._optuna = budget, space, optuna
        self._values = {
            name: sorted(each, key=lambda value: (isinstance(value, str), value))
            for name, each in space.values.items()
        }
        self._ranges: dict[str, optuna.distributions.BaseDistribution] = {
            name: optuna.distributions.IntDistribution(0, len(each) - 1)
            for name, each in self._values.items()
        }
        self._guided = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=len(saved)))
        self._blind = optuna.create_study(sampler=optuna.samplers.RandomSampler(seed=len(saved)))
        self._saved = [trial.params for trial in saved if self._is_inside(trial.params)]
        self._asked: set[tuple[object, ...]] = set()

    def ask(self) -> Point | None:
        if len(self._asked) == self.total:
            return None
        point = self._saved.pop(0) if self._saved else self._fresh_point()
        if point:
            self._asked.add(key_of(point))
        return point

    def tell(self, trial: Trial) -> None:
        places = {name: self._values[name].index(value) for name, value in trial.params.items()}
        value = trial.duration_us if trial.status == OK else float("inf")
        self._guided.add_trial(
            self._optuna.trial.create_trial(params=places, distributions=self._ranges, value=value)
        )

    def _fresh_point(self) -> Point | None:
        for miss in range(_MOST_MISSES):
            study = self._guided if miss < _GUIDED_MISSES else self._blind
            asked = study.ask(self._ranges)
            study.tell(asked, state=self._optuna.trial.TrialState.FAIL)  # Its result comes through tell().
            point = {name: self._values[name][place] for name, place in asked.params.items()}
            if key_of(point) not in self._asked and self._space.allows(point):
                return point
        return None

    def _is_inside(self, point: Point) -> bool:
        listed = point.keys() == self._values.keys() and all(
            point[name] in self._values[name] for name in point
        )
        return listed and self._space.allows(point)
