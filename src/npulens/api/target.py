"""The stages that `run` and `check` share: choose the chip, build the target, execute it."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import IO, Any

from npulens.checker import Evidence
from npulens.checker.flags import deadlock
from npulens.chips import DEFAULT_ARCH, Chip, default_soc, load_chip, read_chip_file
from npulens.errors import InputError, KernelError
from npulens.profile import Profile, Source
from npulens.program import Finding, Program, Severity
from npulens.report.result import Launch
from npulens.staging import scratch_folder
from npulens.toolchain.build import build
from npulens.toolchain.chip_text import built_for
from npulens.toolchain.execute import Execution, Selection, execute
from npulens.toolchain.operator.request import Request, is_operator
from npulens.toolchain.options import THREADS_ARCH

AnyPath = str | PathLike[str]
Defines = Sequence[str] | Mapping[str, object]
Stream = IO[Any] | int | None

SOME_OF_EACH = Selection(each=100)
"""A benchmark's loop may launch one kernel ten thousand times."""


@dataclass(frozen=True)
class Target:
    paths: tuple[Path, ...]
    args: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    includes: tuple[Path, ...] = ()
    request: Request = field(default_factory=Request)
    enable_simt: bool = False

    @staticmethod
    def of(
        paths: AnyPath | Sequence[AnyPath],
        args: Sequence[object],
        defines: Defines,
        includes: Sequence[AnyPath],
        request: Request | None = None,
        enable_simt: bool = False,
    ) -> "Target":
        if isinstance(defines, Mapping):
            defines = [f"{name}={value}" for name, value in defines.items()]
        return Target(
            tuple(map(Path, [paths] if isinstance(paths, str | PathLike) else paths)),
            tuple(map(str, args)),
            tuple(defines),
            tuple(map(Path, includes)),
            request or Request(),
            enable_simt,
        )


def choose_chip(
    soc: str | None, chip_file: AnyPath | None, arch: str | None = None, target: Target | None = None
) -> Chip:
    """With none named, a `target` that is already built runs on the chip that it was built for."""
    if target and target.paths and not (soc or chip_file or arch):
        soc = built_for(target.paths[0])
        arch = THREADS_ARCH if target.enable_simt and not soc else None
    if soc and chip_file:
        raise InputError("Give either --soc or --chip, not both.")
    chip = (
        read_chip_file(Path(chip_file)) if chip_file else load_chip(soc or default_soc(arch or DEFAULT_ARCH))
    )
    if arch and arch.lower() != chip.arch:
        raise InputError(f"{chip.name} is a {chip.arch} chip, but --npu-arch is {arch}.")
    return chip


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
            execution = start(_built(target, chip, work), target.args)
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


def _built(target: Target, chip: Chip, work: Path, variables: Mapping[str, str] | None = None) -> Path:
    return build(
        target.paths,
        work,
        arch=chip.arch,
        soc=chip.name,
        defines=target.defines,
        includes=target.includes,
        enable_simt=target.enable_simt,
        variables=variables,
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
            return start(_built(program, chip, work, package.for_cmake()), target.args)
        return start(_built(replace(program, paths=(*others, package.source)), chip, work), target.args)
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
