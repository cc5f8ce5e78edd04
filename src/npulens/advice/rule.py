"""What a rule of advice is: a function that looks at a kernel and yields Suggestions, each with its gain."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from npulens.program import Finding, GainBasis, Priority, Severity, Stack

QUIET_PERCENT = 2.0
"""Smaller gains are not reported."""

Subject = TypeVar("Subject")


class Gain(NamedTuple):
    percent: float
    basis: GainBasis

    def __bool__(self) -> bool:
        return bool(self.percent >= QUIET_PERCENT)


NO_GAIN = Gain(0.0, GainBasis.SIMULATED)


@dataclass(frozen=True)
class Suggestion:
    gain: Gain | None
    """None for a cost that the timing model leaves out."""
    evidence: str
    change: str
    stacks: tuple[Stack, ...] = ()
    """The line to change, and then any others that take part."""
    is_notable: bool = False
    """It looks costly in the counters, so a gain too small for a finding is worth a note."""


@dataclass(frozen=True)
class Rule(Generic[Subject]):
    name: str
    priority: Priority | None
    suggest: Callable[[Subject], Iterable[Suggestion]]
    for_models: bool = False
    """An msKPP model has no real addresses, flags or scalar code, and usually shows one core of many."""

    def finding(self, suggestion: Suggestion) -> Finding:
        stacks = list({stack.line: stack for stack in suggestion.stacks if stack.line}.values())
        gain = suggestion.gain
        return Finding(
            self.name,
            Severity.ADVICE,
            f"{suggestion.evidence}\n{suggestion.change}",
            stacks[0] if stacks else None,
            tuple(stacks[1:]),
            gain_percent=None if gain is None else round(float(gain.percent), 1),
            gain_basis=None if gain is None else gain.basis,
            priority=self.priority,
        )
