"""What to change in a kernel, and what each change would gain."""

from collections.abc import Iterable
from dataclasses import dataclass

from npulens.advice import banks, pipeline, tiling, transfer
from npulens.advice.case import Case
from npulens.advice.rule import QUIET_PERCENT, Rule, Subject
from npulens.advice.trial import Run, trial_of
from npulens.checker import Evidence
from npulens.program import Finding
from npulens.sim import L2State, Schedule

__all__ = ["RULES", "Advice", "advise"]

RULES = (*transfer.RULES, *banks.RULES, *pipeline.RULES, *tiling.RULES)


@dataclass(frozen=True)
class Advice:
    findings: tuple[Finding, ...] = ()
    """The largest gain first. Each gain is that of its change alone."""
    notes: tuple[str, ...] = ()
    """About what looks costly in the counters, but is not worth changing."""


def advise(
    evidence: Evidence, schedule: Schedule, *, l2: L2State = L2State.COLD, l2_hit_ratio: float | None = None
) -> Advice:
    """For a Program without errors, and the Schedule that it got with these settings."""
    if not len(evidence.program.operands):
        return Advice()
    return _apply(RULES, Case(trial_of(Run(evidence, schedule, l2, l2_hit_ratio))))


def _apply(rules: Iterable[Rule[Subject]], subject: Subject) -> Advice:
    findings, notes = [], []
    for rule in rules:
        for suggestion in rule.suggest(subject):
            if suggestion.gain:
                findings.append(rule.finding(suggestion))
            elif suggestion.is_notable:
                notes.append(
                    f"{suggestion.stacks[0].line}: {suggestion.evidence} The {rule.name.replace('-', ' ')} is real but "
                    f"worth little: removing it would save under {QUIET_PERCENT:g}% of the duration."
                )
    return Advice(tuple(sorted(findings, key=lambda finding: -(finding.gain_percent or 0))), tuple(notes))
