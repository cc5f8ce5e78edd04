"""A cases file: programs, each with what a board measured for it."""

import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import msgspec

from npulens.api.analyze import analyze
from npulens.api.execution import execute_target
from npulens.api.target import Target
from npulens.chips import Chip
from npulens.errors import InputError, KernelError
from npulens.profile import Counter, Profile
from npulens.profile.counters import BUSY
from npulens.report.result import typical_launch
from npulens.search.fitting import CORE_TIMES, PIPE_TIMES, Figures, cycles_of
from npulens.sim import L2State
from npulens.sim.engine import schedule_workload
from npulens.sim.workload import Workload, describe_workload
from npulens.toolchain.build import build
from npulens.toolchain.execute import Selection
from npulens.user_files import read_toml

FORMAT = 1
LEAST_PIPE_SHARE = 0.02
"""A pipe that is busy for less of the duration shows its start-up, not its rate."""


class Entry(msgspec.Struct, forbid_unknown_fields=True):
    name: str
    target: str
    args: str = ""
    defines: tuple[str, ...] = ()
    kernel: str = "*"
    l2: L2State = L2State.COLD
    group: str = ""
    profile: str = ""
    duration_us: Annotated[float, msgspec.Meta(gt=0, lt=1e9)] | None = None


class CasesFile(msgspec.Struct, forbid_unknown_fields=True):
    cases: Annotated[list[Entry], msgspec.Meta(min_length=1, max_length=500)]
    soc: str | None = None
    format: int = FORMAT


@dataclass(frozen=True, eq=False)
class BoardCase:
    name: str
    group_name: str
    chip: Chip
    measured: Figures
    workload: Workload
    l2: L2State

    def predict(self, chip: Chip) -> Figures:
        schedule = schedule_workload(self.workload, chip, l2=self.l2)
        return {
            name: cycles_of(name, self.workload.program, schedule) / chip.clock_mhz for name in self.measured
        }


def read_cases(path: Path) -> CasesFile:
    try:
        file = msgspec.convert(read_toml(path, "a cases file"), CasesFile)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {str(error).replace('`$.', '`')}.") from None
    if file.format != FORMAT:
        raise InputError(f"{path} has format {file.format}, but this npulens reads {FORMAT}.")
    for entry in file.cases:
        if bool(entry.profile) == bool(entry.duration_us):
            raise InputError(f"{path}: the case {entry.name} needs either a profile or a duration_us.")
    return file


def board_commands(file: CasesFile, arch: str) -> Iterator[str]:
    """Shell lines that make each case's profile with the real toolkit, from the folder of the cases file."""
    if not any(entry.profile for entry in file.cases):
        raise InputError('No case names a profile to collect. Give each a folder, as in profile = "add".')
    programs: dict[object, str] = {}
    for entry in filter(lambda entry: entry.profile, file.cases):
        key = entry.target, entry.defines
        if key not in programs:
            programs[key] = f"./case{len(programs)}"
            flags = [f"--npu-arch={arch}", *(f"-D{each}" for each in entry.defines)]
            yield shlex.join(["bisheng", entry.target, "-o", programs[key], *flags])
        flags = [f"--output={entry.profile}", *[f"--kernel-name={entry.kernel}"] * (entry.kernel != "*")]
        flags += ["--replay-mode=application"] * (entry.l2 is L2State.WARM)
        yield shlex.join(["msprof", "op", *flags, programs[key], *entry.args.split()])


def record_cases(file: CasesFile, folder: Path, chip: Chip, work: Path) -> Iterator[BoardCase]:
    """Paths are taken from `folder`, and programs are built in `work`."""
    measured = [_board_profile(entry, folder, chip) for entry in file.cases]
    executables: dict[object, Path] = {}
    for entry, profile in zip(file.cases, measured, strict=True):
        key = entry.target, entry.defines
        if key not in executables:
            (place := work / str(len(executables))).mkdir()
            executables[key] = build([folder / entry.target], place, arch=chip.arch, defines=entry.defines)
        workload = _workload(entry, Target((executables[key],), tuple(entry.args.split())), chip)
        figures = _figures(entry, profile, workload) if profile else {"duration": entry.duration_us or 0}
        yield BoardCase(entry.name, entry.group or entry.name, chip, figures, workload, entry.l2)


def _board_profile(entry: Entry, folder: Path, chip: Chip) -> Profile | None:
    if not entry.profile:
        return None
    profile = typical_launch(analyze(folder / entry.profile).launches).profile
    if not profile.duration_us:
        raise InputError(
            f"The profile of the case {entry.name} has no Task Duration. Make it again with msprof op."
        )
    if profile.clock_mhz not in (None, chip.clock_mhz):
        raise InputError(
            f"The case {entry.name} ran at {profile.clock_mhz:g} MHz, but {chip.name} runs at "
            f"{chip.clock_mhz:g}. "
            "Name the board's SoC, or a chip file with its clock."
        )
    return profile


def _workload(entry: Entry, target: Target, chip: Chip) -> Workload:
    select = Selection(names=(f"{entry.kernel}*",), count=1, kill=True)
    try:
        execution = execute_target(target, chip, timing_only=True, stdout=subprocess.DEVNULL, select=select)
    except InputError:  # It may need its values. Any other error comes again.
        execution = execute_target(target, chip, stdout=subprocess.DEVNULL, select=select)
    if execution.fault:
        raise KernelError(f"The case {entry.name} failed: {execution.fault.message}")
    return describe_workload(execution.programs[0], chip)


def _figures(entry: Entry, profile: Profile, workload: Workload) -> Figures:
    program, duration_us = workload.program, profile.duration_us or 0
    if profile.block_dim not in (None, program.block_dim):
        raise InputError(
            f"The case {entry.name} launches {program.block_dim} blocks, but its profile has "
            f"{profile.block_dim}. "
            "Check that the two belong together."
        )
    cores, works = program.cores["kind"][program.core_of()], program.instructions["operand_count"] > 0
    counters = {name: (Counter.TIME_US, kind) for name, kind in CORE_TIMES.items() if (cores == kind).any()}
    for name, (kind, pipe) in PIPE_TIMES.items():
        if (works & (cores == kind) & (program.instructions["pipe"] == pipe)).any():
            counters[name] = (BUSY[pipe], kind)
    times = {name: profile.mean(*counter) or 0 for name, counter in counters.items()}
    return {"duration": duration_us} | {
        name: each for name, each in times.items() if each > LEAST_PIPE_SHARE * duration_us
    }
