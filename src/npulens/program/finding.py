"""Finding: something to tell the user about a line of their kernel."""

from dataclasses import dataclass
from enum import Enum

from npulens.program.program import Stack


class Severity(str, Enum):
    ERROR = "error"
    WARNING = "warning"
    ADVICE = "advice"


class Priority(str, Enum):
    """What the vendor's best-practice guide gives a suggestion."""

    HIGH = "high"
    MEDIUM = "medium"


class GainBasis(str, Enum):
    SIMULATED = "simulated"  # The whole program was scheduled again with the fix in it.
    ESTIMATE = "estimate"  # The fix was rebuilt from the loop's pattern, or tried on a shortened program.
    BOUND = "bound"  # The most that any fix of this kind could gain.


@dataclass(frozen=True)
class Finding:
    rule: str
    severity: Severity
    message: str
    stack: Stack | None = None
    related: tuple[Stack, ...] = ()
    """The other side, where there is one."""
    count: int = 1
    gain_percent: float | None = None
    gain_basis: GainBasis | None = None
    priority: Priority | None = None
