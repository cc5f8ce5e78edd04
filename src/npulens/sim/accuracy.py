"""How far predictions have been from real boards, so that each can be printed with its error."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from npulens.chips import Chip, load_chip
from npulens.program import Program

ACCURACY_FILE = Path(__file__).with_name("accuracy.toml")


class MeasuredError(msgspec.Struct, frozen=True):
    """Absolute errors of Task Duration on the published cases of one kind of kernel."""

    cases: int
    socs: tuple[str, ...]
    fitted_mean_percent: float
    fitted_worst_percent: float
    left_out_mean_percent: float
    """With each case's group left out of the fit: the better guide to a new kernel."""
    left_out_worst_percent: float

    @property
    def mean_percent(self) -> float:
        """The larger of the two: with few cases, a refit can do better than the chip files by chance."""
        return max(self.fitted_mean_percent, self.left_out_mean_percent)

    @property
    def worst_percent(self) -> float:
        return max(self.fitted_worst_percent, self.left_out_worst_percent)


@dataclass(frozen=True)
class ExpectedError:
    kind: str
    """vector, cube or mix."""
    chip: str
    measured: MeasuredError | None
    validated: bool
    """Whether some of those cases ran on this very chip."""

    def __str__(self) -> str:
        if self.measured is None:
            return f"Predictions for {self.kind} kernels have not been checked against a board."
        sentence = (
            f"Error on {self.measured.cases} published {self.kind} cases, in the fit or left out of it: "
            f"{self.measured.mean_percent:.1f}% on average, "
            f"{self.measured.worst_percent:.1f}% at worst."
        )
        return sentence if self.validated else f"{sentence} None of them ran on {self.chip}."


def expected_error(program: Program, chip: Chip) -> ExpectedError:
    kind = program.kind.name.lower()
    measured = msgspec.toml.decode(ACCURACY_FILE.read_bytes(), type=dict[str, MeasuredError]).get(kind)
    validated = measured is not None and chip.name in measured.socs and chip == load_chip(chip.name)
    return ExpectedError(kind, chip.name, measured, validated)
