"""Finding: something to tell the user about a line of their kernel."""

from dataclasses import dataclass
from enum import Enum

from npulens.program.program import Stack


class Severity(str, Enum):
    ERROR = "error"
    WARNING = "warning"
    ADVICE = "advice"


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
