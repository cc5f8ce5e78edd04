"""One trial: build a variant, execute it, check it and predict it. This is all that a worker runs."""

import os
import subprocess
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from npulens.api.execution import call_target
from npulens.cache import cached, digest, keep_recent, write_tree
from npulens.checker import Evidence, faults_in
from npulens.chips import Chip
from npulens.errors import InputError, KernelError
from npulens.program import Access, Finding, Memory, Program, Severity
from npulens.program.identity import once_for_equal_programs
from npulens.program.regions import spans_of
from npulens.report.tuning import OK, Point, Trial
from npulens.search.variants import Variant
from npulens.sim import L2State, schedule_program
from npulens.sim.accuracy import expected_error
from npulens.staging import scratch_folder
from npulens.toolchain import runtime
from npulens.toolchain.compiler import find_compiler
from npulens.toolchain.execute import Execution, execute

_KEPT_BUILDS = 200


@dataclass(frozen=True)
class Study:
    """What all trials share."""

    written: Variant
    chip: Chip
    l2: L2State
    timeout_s: float
    sent: dict[str, bytes] | None
    """Files to put in a fresh working folder for each run. With None, the current folder serves."""


def run_trial(study: Study, point: Point, with_values: bool = False) -> Trial:
    variant = study.written.at(point)
    runtime.library(find_compiler())  # A missing compiler is no fault of the variant's.
    try:
        start = _starter(variant, study)
        execution = start(not with_values)
    except InputError as error:
        return Trial(point, None, "compile-error", _first_error(str(error)))
    except KernelError as error:
        return Trial(point, None, "program-failed", str(error))
    if execution.fault and execution.fault.rule == "needs-values":
        execution, with_values = start(False), True
    if execution.fault:
        return _rejected(point, execution.fault)
    if execution.exit_status and (with_values or not execution.programs):
        return Trial(point, None, "program-failed", f"The program ended with status {execution.exit_status}.")
    if not execution.programs:
        return Trial(point, None, "no-launch", "The program launched no kernel.")
    outcomes = once_for_equal_programs(execution.programs, lambda program: _judge(program, study))
    if errors := [outcome for outcome in outcomes if isinstance(outcome, Finding)]:
        return _rejected(point, errors[0])
    measured = expected_error(execution.programs[0], study.chip).measured
    return Trial(
        point,
        round(sum(outcome for outcome in outcomes if isinstance(outcome, float)), 6),
        OK,
        verified=with_values,
        error_percent=measured.mean_percent if measured else None,
        unwritten_bytes=_unwritten_bytes(execution.programs),
    )


def _starter(variant: Variant, study: Study) -> Callable[[bool], Execution]:
    """What executes the variant, given whether to do so for timing only."""
    target = variant.target
    if not target.request.inputs:
        return partial(_execute, _built(variant, study.chip), variant, study)
    key = digest(*variant.files, *variant.files.values())
    source = cached("variants", key, lambda folder: write_tree(folder / "source", variant.files)) / "source"
    start = partial(execute, chip=study.chip, stdout=subprocess.DEVNULL, timeout_s=study.timeout_s)

    def call(timing_only: bool) -> Execution:
        with scratch_folder() as work:
            return call_target(
                target.below(source), study.chip, work, partial(start, timing_only=timing_only)
            )

    return call


def _built(variant: Variant, chip: Chip) -> Path:
    """Variants that differ only in their arguments share one build."""
    target = variant.target

    def fill(folder: Path) -> None:
        write_tree(folder / "source", variant.files)
        placed = target.below(folder / "source")
        if variant.prebuilt:
            placed.paths[0].chmod(0o755)
        built = placed.build(chip, folder)
        (folder / "executable").symlink_to(built.relative_to(folder))
        keep_recent("variants", _KEPT_BUILDS)

    toolchain = runtime.header_folder(), runtime.library(find_compiler())
    sources = (*variant.files, *variant.files.values())
    key = digest(*sources, replace(target, args=()), chip.arch, chip.name, toolchain)
    folder = cached("variants", key, fill)
    os.utime(folder)
    return folder / "executable"


def _execute(executable: Path, variant: Variant, study: Study, timing_only: bool) -> Execution:
    with ExitStack() as clean_up:
        folder = None
        if study.sent is not None:
            folder = clean_up.enter_context(scratch_folder())
            write_tree(folder, study.sent)
        return execute(
            executable,
            variant.target.args,
            study.chip,
            timing_only=timing_only,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            folder=folder,
            timeout_s=study.timeout_s,
        )


def _judge(program: Program, study: Study) -> float | Finding:
    """Its duration, or its first error."""
    for finding in faults_in(Evidence(program, study.chip)):
        if finding.severity is Severity.ERROR:
            return finding
    try:
        return schedule_program(program, study.chip, l2=study.l2).duration_us
    except KernelError as error:
        return Finding("deadlock", Severity.ERROR, str(error))


def _rejected(point: Point, finding: Finding) -> Trial:
    place = f"{finding.stack.line}: " if finding.stack and finding.stack.line else ""
    return Trial(point, None, finding.rule, place + finding.message.partition("\n")[0])


def _first_error(output: str) -> str:
    lines = output.splitlines()
    return next((line for line in lines if "error" in line), lines[0]).rpartition("/source/")[2]


def _unwritten_bytes(programs: tuple[Program, ...]) -> tuple[int, ...]:
    """For each allocation, how much of it lies outside all that the kernels wrote."""
    stores = np.concatenate(
        [
            each.operands[(each.operands["memory"] == Memory.GM) & (each.operands["access"] != Access.READ)]
            for each in programs
        ]
    )
    spans = spans_of(stores, programs[0].masks)
    order = np.argsort(spans.begin)
    end = np.maximum.accumulate(spans.end[order])
    begin = np.maximum(spans.begin[order], np.r_[0, end[:-1]][: len(end)])
    return tuple(
        size_bytes - int((np.minimum(end, start + size_bytes) - np.maximum(begin, start)).clip(0).sum())
        for start, size_bytes in programs[-1].allocations.tolist()
    )
