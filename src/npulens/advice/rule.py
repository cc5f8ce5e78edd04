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


def amount(size_bytes: float) -> str:
    """Such as `96 B`, `4 KiB` or `1.5 MiB`."""
    unit, name = next(
        (each for each in ((2**30, "GiB"), (2**20, "MiB"), (2**10, "KiB")) if size_bytes >= each[0]), (1, "B")
    )
    return f"{size_bytes / unit:.4g} {name}"


def listed(words: Iterable[object]) -> str:
    """`a, b and c`, each once."""
    *most, last = dict.fromkeys(map(str, words))
    return f"{', '.join(most)} and {last}" if most else last
