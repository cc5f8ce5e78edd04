"""Races, deadlocks and memory errors, found from a Program alone and never from its timing."""

from collections.abc import Callable, Iterable

from npulens.checker import (
    bounds,
    data_cache,
    flags,
    mutexes,
    overlap,
    overruns,
    races,
    redundant,
    threads,
    unaligned_stores,
    uninitialized,
    vector_functions,
)
from npulens.checker.evidence import Evidence
from npulens.chips import Chip
from npulens.program import Finding, Program, Severity

__all__ = ["Evidence", "check_program", "faults_in"]

Rule = Callable[[Evidence], Iterable[Finding]]

RULES: tuple[Rule, ...] = (
    flags.deadlock,
    mutexes.misused_mutexes,
    races.races,
    vector_functions.missing_barriers,
    threads.thread_faults,
    bounds.past_allocation,
    overruns.past_buffer,
    overruns.threads_past_buffer,
    bounds.oversized_tensors,
    bounds.dropped_tails,
    overlap.operand_overlap,
    uninitialized.uninitialized_on_chip,
    uninitialized.uninitialized_in_gm,
    data_cache.unflushed_writes,
    unaligned_stores.unfinished_stores,
    data_cache.shared_lines,
    flags.unpaired_flags,
    flags.doubled_sets,
    flags.event_ids,
)


def faults_in(evidence: Evidence) -> tuple[Finding, ...]:
    """The errors and warnings."""
    return tuple(finding for rule in RULES for finding in rule(evidence))


def check_program(program: Program, chip: Chip) -> tuple[Finding, ...]:
    """The errors and warnings and, if there is no error, the synchronisation that could go."""
    evidence = Evidence(program, chip)
    findings = faults_in(evidence)
    if any(finding.severity is Severity.ERROR for finding in findings):
        return findings
    return (*findings, *redundant.redundant_syncs(evidence))
