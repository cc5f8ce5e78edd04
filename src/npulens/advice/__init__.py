"""What to change in a kernel, and what each change would gain."""

from collections.abc import Iterable
from dataclasses import dataclass

from npulens.advice import (
    api_use,
    banks,
    counters,
    cube,
    looped_copies,
    memory,
    pipeline,
    threads,
    tiling,
    transfer,
    vector_functions,
)
from npulens.advice.case import Case
from npulens.advice.rule import QUIET_PERCENT, Rule, Subject
from npulens.advice.trial import Run, trial_of
from npulens.checker import Evidence
from npulens.chips import Chip
from npulens.profile import Profile
from npulens.program import Finding, Program
from npulens.sim import L2State, Schedule

__all__ = ["RULES", "Advice", "Adviser", "advise", "advise_model", "advise_profile"]

RULES = (
    *transfer.RULES,
    *looped_copies.RULES,
    *memory.RULES,
    *banks.RULES,
    *api_use.RULES,
    *vector_functions.RULES,
    *threads.RULES,
    *pipeline.RULES,
    *tiling.RULES,
    *cube.RULES,
)

MOST_SHAPES = 32


@dataclass(frozen=True)
class Advice:
    findings: tuple[Finding, ...] = ()
    """The largest gain first. Each gain is that of its change alone."""
    notes: tuple[str, ...] = ()
    """About what looks costly in the counters, but is not worth changing."""


def advise(evidence: Evidence, schedule: Schedule, l2: L2State = L2State.COLD) -> Advice:
    """For a Program without errors, and the Schedule that it got."""
    return _try(RULES, Run(evidence, schedule, l2))


class Adviser:
    """Advises the launches of one run. Those of one shape, which differ only in addresses, share advice."""

    def __init__(self, l2: L2State) -> None:
        self._l2 = l2
        self._by_shape: dict[object, Advice] = {}

    def advise(self, evidence: Evidence, schedule: Schedule) -> Advice:
        program = evidence.program
        shape = (
            program.kernel,
            program.stacks,
            program.block_dim,
            len(program),
            int(program.operands["size_bytes"].sum()),
        )
        if shape not in self._by_shape:
            if len(self._by_shape) == MOST_SHAPES:
                return Advice(notes=(f"Only the first {MOST_SHAPES} different launches get advice.",))
            self._by_shape[shape] = advise(evidence, schedule, self._l2)
        return self._by_shape[shape]


def advise_model(program: Program, chip: Chip, schedule: Schedule, l2_hit_ratio: float | None) -> Advice:
    """For an msKPP model."""
    rules = [rule for rule in RULES if rule.for_models]
    return _try(rules, Run(Evidence(program, chip), schedule, l2_hit_ratio=l2_hit_ratio))


def advise_profile(profile: Profile) -> Advice:
    """From counters alone, so every gain is a bound."""
    return _apply(counters.RULES, profile)


def _try(rules: Iterable[Rule[Case]], run: Run) -> Advice:
    if not len(run.program.operands) and not len(run.program.thread_blocks):
        return Advice()
    case, has_threads = Case(trial_of(run)), len(run.program.thread_blocks)
    if case.has_only_threads:
        return _apply(threads.RULES, case)
    return _apply((rule for rule in rules if has_threads or rule not in threads.RULES), case)


def _apply(rules: Iterable[Rule[Subject]], subject: Subject) -> Advice:
    findings: dict[object, Finding] = {}
    notes = []
    for rule in rules:
        try:
            suggestions = list(rule.suggest(subject))
        except Exception as error:  # A fault in one rule must not cost the user the prediction.
            notes.append(f"The rule {rule.name} failed on this kernel, which is a bug in npulens: {error!r}")
            continue
        for suggestion in suggestions:
            if suggestion.gain or suggestion.gain is None:
                finding = rule.finding(suggestion)
                findings.setdefault((finding.rule, finding.stack), finding)
            elif suggestion.is_notable:
                notes.append(
                    f"{suggestion.stacks[0].line}: {suggestion.evidence} The {rule.name.replace('-', ' ')} "
                    f"is real but worth little: removing it would save under {QUIET_PERCENT:g}% of the "
                    "duration."
                )
    return Advice(
        tuple(sorted(findings.values(), key=lambda finding: -(finding.gain_percent or 0))), tuple(notes)
    )
