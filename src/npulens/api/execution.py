"""Build a target and execute it, whichever kind it is."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from npulens.api.target import Target
from npulens.chips import Chip
from npulens.errors import InputError, KernelError
from npulens.staging import scratch_folder
from npulens.toolchain.execute import Execution, Selection, execute
from npulens.toolchain.operator.request import Request, is_operator

Stream = IO[Any] | int | None

SOME_OF_EACH = Selection(each=100)
"""A benchmark's loop may launch one kernel ten thousand times."""


def execute_target(
    target: Target,
    chip: Chip,
    *,
    timing_only: bool = False,
    stdout: Stream = None,
    select: Selection = SOME_OF_EACH,
    timeout_s: float | None = None,
) -> Execution:
    """What comes back has a launch or a fault of the kernel's; anything less is an error."""
    start = partial(
        execute, chip=chip, timing_only=timing_only, stdout=stdout, select=select, timeout_s=timeout_s
    )
    with scratch_folder() as work:
        if target.request != Request() or any(map(is_operator, target.paths)):
            execution = call_target(target, chip, work, start)
        else:
            execution = start(target.build(chip, work), target.args)
    if timing_only:
        execution = replace(execution, outputs={})
    fault, name = execution.fault, target.paths[0]
    if fault and execution.exit_status == InputError.exit_status:
        raise InputError(f"{fault.stack.line if fault.stack else name}: {fault.message}")
    if fault or execution.programs:
        return execution
    if execution.exit_status:
        raise KernelError(f"{name} ended with status {execution.exit_status} before it launched a kernel.")
    if select.skip or select.names != SOME_OF_EACH.names:
        raise InputError(
            f"No launch of {name} was selected. Check --kernel-name and --launch-skip-before-match."
        )
    raise InputError(
        f"{name} launched no kernel, so there is nothing to profile. It must reach a kernel<<<...>>>() call, "
        "and be built by npulens."
    )


def call_target(target: Target, chip: Chip, work: Path, start: Callable[..., Execution]) -> Execution:
    """An operator folder with inputs or with a program that makes its aclnn calls, or a bare kernel."""
    from npulens.toolchain.operator.aclnn import install
    from npulens.toolchain.operator.call import call_kernel, call_operator
    from npulens.toolchain.operator.project import open_project
    from npulens.toolchain.operator.runner import Runner

    path, *others = sorted(target.paths, key=is_operator, reverse=True)
    runner = Runner(work, start)
    flags = [f"--npu-arch={chip.arch}", *(f"-D{each}" for each in target.defines)]
    flags += [f"-I{each.absolute()}" for each in target.includes]
    if not path.exists():
        raise InputError(f"{path} does not exist.")
    if others and target.request == Request():
        package = install(open_project(path, flags, runner), work / "package")
        program = replace(target, paths=tuple(others), includes=(*target.includes, package.include))
        if others[0].is_dir():
            return start(program.build(chip, work, package.for_cmake()), target.args)
        return start(replace(program, paths=(*others, package.source)).build(chip, work), target.args)
    if others or target.args:
        raise InputError("Inputs go with one operator folder, and with no other target or program arguments.")
    if is_operator(path):
        return call_operator(path, flags, target.request, runner)
    if path.is_file() and (target.request.block_dim is not None or target.request.outputs):
        return call_kernel(path, flags, target.request, runner)
    raise InputError(
        f"{path} is not an operator folder, with op_host/ and op_kernel/, so it takes no inputs. "
        "To call a bare kernel, give npulens.launch its outputs and block_dim."
    )
