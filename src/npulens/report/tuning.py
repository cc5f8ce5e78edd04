"""What `tune` gives back."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from msgspec import Struct

Value = int | str
Point = dict[str, Value]

OK = "ok"


class Trial(Struct, frozen=True):
    params: Point
    duration_us: float | None
    """Predicted, over all of the program's launches."""
    status: str
    """`ok`, or the rule that rejected it."""
    reason: str | None = None
    verified: bool = False
    """It has also been run with its values."""
    error_percent: float | None = None
    """The model's mean error on kernels of its kind."""
    unwritten_bytes: tuple[int, ...] = ()
    """Of each device allocation."""

    @property
    def name(self) -> str:
        return " ".join(f"{name}={value}" for name, value in self.params.items())


def ranked(trials: Iterable[Trial]) -> list[Trial]:
    """Fastest first, and the rejected last."""
    return sorted(
        trials, key=lambda trial: (trial.duration_us is None, trial.duration_us, trial.status, trial.name)
    )


@dataclass(frozen=True)
class Tuning:
    trials: tuple[Trial, ...]
    """As `ranked`."""
    soc: str
    folder: Path

    @property
    def best(self) -> Trial | None:
        return self.trials[0] if self.trials[0].status == OK else None

    @property
    def exit_status(self) -> int:
        """1 if every variant was rejected, or 2 if none even compiled."""
        return 0 if self.best else 2 if all(trial.status == "compile-error" for trial in self.trials) else 1

    def slower_percent(self, trial: Trial) -> float | None:
        best_us = self.trials[0].duration_us
        return 100 * (trial.duration_us / best_us - 1) if trial.duration_us and best_us else None

    def is_tie(self, trial: Trial) -> bool:
        """The model cannot tell it from the best."""
        slower = self.slower_percent(trial)
        return trial is not self.best and slower is not None and slower <= (trial.error_percent or 0)

    def verdict(self, trial: Trial) -> str:
        if trial is self.best:
            return "best"
        if self.is_tie(trial):
            return "tie"
        return "" if trial.status == OK else trial.status
