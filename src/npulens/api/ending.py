"""What a result says of how the program ended, and of what was left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from npulens.api.execution import SOME_OF_EACH
from npulens.checker import Evidence
from npulens.checker.flags import deadlock
from npulens.chips import Chip
from npulens.profile import Profile, Source
from npulens.program import Finding, Program, Severity
from npulens.report.result import Launch
from npulens.toolchain.execute import Execution, Selection


def untimed_launch(
    program: Program | None, chip: Chip, findings: Sequence[Finding], failed: bool = False
) -> Launch:
    """With no program, it stands for a fault outside any kernel."""
    profile = Profile(None, Source.NPULENS, chip.name, failed=failed)
    if program is not None:
        profile = replace(profile, kernel=program.kernel, kind=program.kind, block_dim=program.block_dim)
    return Launch(profile, tuple(findings))


def with_ending(
    launches: Sequence[Launch], execution: Execution, chip: Chip, timing_only: bool
) -> tuple[Launch, ...]:
    """Add how the program ended, if that was badly. Under --timing-only its own verdict means nothing."""
    if execution.fault:
        return (
            *launches,
            untimed_launch(
                execution.unfinished,
                chip,
                [_explained(execution.fault, execution.unfinished, chip)],
                failed=True,
            ),
        )
    if not execution.exit_status or timing_only:
        return tuple(launches)
    message = f"The program ended with status {execution.exit_status}. Its own output may say why."
    last = launches[-1]
    findings = (*last.findings, Finding("program-failed", Severity.ERROR, message))
    return (*launches[:-1], replace(last, findings=findings))


def _explained(fault: Finding, unfinished: Program | None, chip: Chip) -> Finding:
    """The runtime names one blocked wait. The checker, given what was issued, finds them all."""
    if fault.rule != "deadlock" or not fault.stack or unfinished is None:
        return fault
    for finding in deadlock(Evidence(unfinished, chip)):
        if any(stack and stack.line == fault.stack.line for stack in (finding.stack, *finding.related)):
            return finding
    return fault


def run_notes(execution: Execution, timing_only: bool, select: Selection = SOME_OF_EACH) -> tuple[str, ...]:
    notes = [
        f"Only the first {count} launches of {kernel} are recorded. `msprof op --launch-count` takes more."
        for kernel, count in Counter(program.kernel for program in execution.programs).items()
        if count == select.each
    ]
    skipped = "--timing-only skipped the values, so the program's own outputs and verdict are invalid."
    return (*notes, skipped) if timing_only else tuple(notes)
