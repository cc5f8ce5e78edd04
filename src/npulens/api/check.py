"""`check`: build and execute a program, and look for faults in each launch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from npulens.api.ending import run_notes, untimed_launch, with_ending
from npulens.api.execution import SOME_OF_EACH, Stream, execute_target
from npulens.api.target import AnyPath, Defines, Target, choose_chip
from npulens.checker import check_program
from npulens.program.identity import once_for_equal_programs
from npulens.report.result import Result

_THOROUGH = replace(SOME_OF_EACH, watched_accesses=1 << 26)


def check(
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
    timing_only: bool = False,
    timeout_s: float | None = None,
    stdout: Stream = None,
) -> Result:
    """Do what `npulens check` does. The arguments are those of `run`; nothing is timed or written."""
    what = Target.of(target, args, defines, includes, enable_simt, inputs, attrs, operator)
    device = choose_chip(soc, chip, npu_arch, what)
    execution = execute_target(
        what, device, timing_only=timing_only, timeout_s=timeout_s, stdout=stdout, select=_THOROUGH
    )
    launches = once_for_equal_programs(
        execution.programs, lambda program: untimed_launch(program, device, check_program(program, device))
    )
    return Result(
        with_ending(launches, execution, device, timing_only), notes=run_notes(execution, timing_only)
    )
