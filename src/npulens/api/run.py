"""`run`: build a program, execute it, predict each launch, and write the profile."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from npulens.advice import Adviser
from npulens.api.ending import run_notes, untimed_launch, with_ending
from npulens.api.execution import SOME_OF_EACH, Stream, execute_target
from npulens.api.target import AnyPath, Defines, Target, choose_chip
from npulens.checker import Evidence, faults_in
from npulens.chips import Chip
from npulens.errors import InputError
from npulens.formats.opprof import DEFAULT_METRICS, opprof_name
from npulens.formats.simulator_tree import TreeOptions
from npulens.jit import building_loops
from npulens.profile import Profile
from npulens.profile.leading import leading_blocks
from npulens.profile.predicted import profile_of
from npulens.profile.predicted_timeline import timeline_of
from npulens.profile.window import Window
from npulens.program import Finding, Program, Severity
from npulens.program.identity import once_for_equal_programs, without_source
from npulens.report.folder import write_result
from npulens.report.result import Launch, Result
from npulens.report.timelines import write_timelines
from npulens.sim import DeadlockError, L2State, Schedule, schedule_program
from npulens.staging import require_writable, staged_folder
from npulens.toolchain.execute import Execution, Selection

_WHOLE_TIMELINE, _LEADING_TIMELINE = 1_200_000, 300_000
"""In instructions."""


@dataclass(frozen=True)
class Settings:
    """All that `npulens run` and `msprof op` may ask for."""

    chip: Chip
    output: Path | None = Path()
    l2: L2State = L2State.COLD
    source: bool = True
    timing_only: bool = False
    checks: bool = True
    advice: bool = True
    metrics: Collection[str] | None = DEFAULT_METRICS
    """None leaves the board's files out."""
    timeline: TreeOptions | None = None
    select: Selection = SOME_OF_EACH
    timeout_s: float | None = None
    stdout: Stream = None


def run(
    target: AnyPath | Sequence[AnyPath],
    args: Sequence[object] = (),
    *,
    soc: str | None = None,
    chip: AnyPath | None = None,
    npu_arch: str | None = None,
    defines: Defines = (),
    includes: Sequence[AnyPath] = (),
    enable_simt: bool = False,
    inputs: Mapping[str, object] | None = None,
    attrs: Mapping[str, object] | None = None,
    operator: str | None = None,
    output: AnyPath | None = ".",
    l2: Literal["cold", "warm"] = "cold",
    source: bool = True,
    timeline: bool = False,
    core_ids: Sequence[int] | None = None,
    timeline_window: tuple[float, float] | None = None,
    timeline_limit: int | None = None,
    timing_only: bool = False,
    checks: bool = True,
    advice: bool = True,
    timeout_s: float | None = None,
    stdout: Stream = None,
) -> Result:
    """Do what `npulens run` does. With `output` None, nothing is written.

    A kernel that fails gives a result whose `exit_status` is 1 and whose findings say why. Input that cannot
    be used raises InputError. `stdout` takes the program's own output, as in `subprocess`.
    """
    if l2 not in tuple(L2State):
        raise InputError(f"l2 is 'cold' or 'warm', not {l2!r}.")
    window = Window.of(core_ids, timeline_window, timeline_limit)
    what = Target.of(target, args, defines, includes, enable_simt, inputs, attrs, operator)
    settings = Settings(
        choose_chip(soc, chip, npu_arch, what),
        output=None if output is None else Path(output),
        l2=L2State(l2),
        source=source,
        timing_only=timing_only,
        checks=checks,
        advice=advice,
        timeline=TreeOptions(window, source=source) if timeline or window != Window() else None,
        timeout_s=timeout_s,
        stdout=stdout,
    )
    return profile_target(what, settings)


def profile_target(target: Target, settings: Settings) -> Result:
    if settings.output is not None:
        require_writable(settings.output)
    execution = execute_target(
        target,
        settings.chip,
        timing_only=settings.timing_only,
        stdout=settings.stdout,
        select=settings.select,
        timeout_s=settings.timeout_s,
    )
    if not settings.source:
        execution = _anonymous(execution)
    adviser = Adviser(settings.l2)
    with building_loops():  # Advice schedules even a small kernel many times.
        launches = once_for_equal_programs(execution.programs, lambda each: _predict(each, settings, adviser))
    launches = with_ending(launches, execution, settings.chip, settings.timing_only)
    result = Result(
        launches, notes=run_notes(execution, settings.timing_only, settings.select), outputs=execution.outputs
    )
    # A program that ran out of time keeps the launches that it had finished.
    kept = launches[:-1] if execution.fault and execution.fault.rule == "timeout" else launches
    if settings.output is None or not kept or any(launch.profile.failed for launch in kept):
        return result
    written = _write(replace(result, launches=kept, folder=settings.output / opprof_name()), settings)
    return replace(written, launches=(*written.launches, *launches[len(kept) :]))


def _anonymous(execution: Execution) -> Execution:
    """The fault's stack is hidden along with the programs' own, so that a file has one number throughout."""
    programs = [each for each in (*execution.programs, execution.unfinished) if each is not None]
    fault, count = execution.fault, len(execution.programs)
    holder = [replace(each, stacks=(fault.stack,)) for each in programs[:1] if fault and fault.stack]
    hidden = without_source([*programs, *holder])
    return replace(
        execution,
        programs=hidden[:count],
        unfinished=None if execution.unfinished is None else hidden[count],
        fault=fault and replace(fault, stack=hidden[-1].stacks[0] if holder else None),
    )


def _predict(program: Program, settings: Settings, adviser: Adviser) -> Launch:
    evidence = Evidence(program, settings.chip)
    findings = faults_in(evidence) if settings.checks else ()
    if any(finding.rule == "deadlock" for finding in findings):
        return untimed_launch(program, settings.chip, findings, failed=True)
    try:
        schedule = schedule_program(program, settings.chip, l2=settings.l2)
    except DeadlockError as error:
        finding = Finding("deadlock", Severity.ERROR, str(error), program.stack_of(error.blocked[0]))
        return untimed_launch(program, settings.chip, [finding], failed=True)
    profile = profile_of(program, schedule, settings.chip)
    # That only part of the run was checked is no advice on the kernel.
    remarks = [each for each in findings if each.severity is Severity.ADVICE]
    profile = replace(profile, notes=(*profile.notes, *(each.message for each in remarks)))
    findings = tuple(each for each in findings if each not in remarks)
    launch = Launch(_with_timeline(profile, program, schedule, settings), findings)
    if not settings.advice or launch.faulty:
        return launch
    return launch.with_advice(adviser.advise(evidence, schedule))


def _with_timeline(profile: Profile, program: Program, schedule: Schedule, settings: Settings) -> Profile:
    """Where only the page will show it, that of a long launch is of its first blocks."""
    if settings.output is None and not settings.timeline:
        return profile
    if not settings.timeline and program.block_dim > 1 and len(program) > _WHOLE_TIMELINE:
        program, schedule = leading_blocks(program, schedule, _LEADING_TIMELINE)
        note = f"The page's timeline has only {program.block_dim} of the blocks. Choose cores with --core-id."
        profile = replace(profile, notes=(*profile.notes, note))
    return replace(profile, timeline=timeline_of(program, schedule, settings.chip))


def _save_outputs(folder: Path, result: Result) -> None:
    from npulens.toolchain.operator.tensors import save

    folder.mkdir()
    for name, array in result.outputs.items():
        save(folder / f"{name}.npy", array)


def _write(result: Result, settings: Settings) -> Result:
    from npulens.report.html import page

    assert result.folder
    page_path = result.folder / page.FILE_NAME
    with staged_folder(result.folder) as folder:
        if result.outputs:
            _save_outputs(folder / "outputs", result)
        if settings.timeline:
            notes = write_timelines(folder, result, settings.timeline)
            result = replace(result, notes=(*result.notes, *notes))
        window = settings.timeline.window if settings.timeline else None
        (folder / page.FILE_NAME).write_bytes(page.result_page(result, fresh=True, window=window))
        return write_result(folder, replace(result, page=page_path), settings.metrics)
