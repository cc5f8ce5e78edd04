"""How far predictions have been from real boards, so that each can be printed with its error."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np

from npulens.chips import Chip, load_chip
from npulens.program import KernelKind, Opcode, Program

ACCURACY_FILE = Path(__file__).with_name("accuracy.toml")
_SPELT_OUT = {"reg": "register vector", "simt": "SIMT"}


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
    """As from `kind_of`."""
    chip: str
    measured: MeasuredError | None
    validated: bool
    """Whether some of those cases ran on this very chip."""

    def __str__(self) -> str:
        kind = _SPELT_OUT.get(self.kind, self.kind)
        if self.measured is None:
            return f"Predictions for {kind} kernels on {self.chip} have not been checked against a board."
        sentence = (
            f"On {self.measured.cases} published {kind} cases, predictions were off by "
            f"{self.measured.mean_percent:.1f}% on average and {self.measured.worst_percent:.1f}% at worst "
            "(fitted, or left out of the fit where that is worse)."
        )
        return sentence if self.validated else f"{sentence} None of them ran on {self.chip}."


def kind_of(program: Program) -> str:
    """vector, cube, mix or coupled; or by its programming model, reg, simt or hybrid."""
    opcodes = program.instructions["opcode"]
    if len(program.thread_blocks):
        return "simt" if program.thread_blocks["is_kernel"].all() else "hybrid"
    if program.kind is KernelKind.VECTOR and (opcodes == Opcode.SIMD_VF).any():
        return "reg"
    return program.kind.name.lower()


def read_errors() -> dict[str, dict[str, dict[str, MeasuredError]]]:
    """By architecture, kind of kernel and family of cases."""
    return msgspec.toml.decode(
        ACCURACY_FILE.read_bytes(), type=dict[str, dict[str, dict[str, MeasuredError]]]
    )


def expected_error(program: Program, chip: Chip) -> ExpectedError:
    kind = kind_of(program)
    families = read_errors().get(chip.arch, {}).get(kind)
    measured = _combined(families.values()) if families else None
    validated = measured is not None and chip.name in measured.socs and chip == load_chip(chip.name)
    return ExpectedError(kind, chip.name, measured, validated)


def _combined(errors: Collection[MeasuredError]) -> MeasuredError:
    cases = [each.cases for each in errors]
    return MeasuredError(
        sum(cases),
        tuple(sorted({soc for each in errors for soc in each.socs})),
        round(float(np.average([each.fitted_mean_percent for each in errors], weights=cases)), 1),
        max(each.fitted_worst_percent for each in errors),
        round(float(np.average([each.left_out_mean_percent for each in errors], weights=cases)), 1),
        max(each.left_out_worst_percent for each in errors),
    )
