"""The published cases: read them, record our kernel for each, and predict their figures.

Each file of `published/` is a *family*: groups of cases from one architecture that are fitted together.
"""

import subprocess
import tempfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from npulens.chips import Chip, load_chip
from npulens.search.fitting import Figures, cycles_of
from npulens.sim import L2State, Schedule
from npulens.sim.accuracy import kind_of
from npulens.sim.engine import schedule_workload
from npulens.sim.workload import Workload, describe_workload
from npulens.toolchain.build import build
from npulens.toolchain.execute import execute

FOLDER = Path(__file__).parent


class Case(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    arguments: str
    published: Figures
    """In microseconds. `duration` is the Task Duration."""
    shorten: int = 1
    """Run 1/N of a steady workload against 1/N of the L2, and multiply the time by N."""
    keeps_l2: bool = False
    """For many-core products: with the whole L2 they miss as often as at full size."""
    needs_values: bool = False


class Group(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    kernel: str
    soc: str
    credit: str
    """Who measured and published the figures."""
    cases: tuple[Case, ...]
    l2: L2State = L2State.COLD
    defines: tuple[str, ...] = ()


class Family(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    arch: str
    fits: tuple[str, ...]
    """What its fit moves: tables of the chip file, such as `memory`, or single parameters."""
    groups: tuple[Group, ...]


@dataclass(frozen=True, eq=False)
class RecordedCase:
    group: Group
    case: Case
    workload: Workload

    @property
    def kind(self) -> str:
        return kind_of(self.workload.program)

    @property
    def group_name(self) -> str:
        return self.group.name

    @cached_property
    def chip(self) -> Chip:
        return load_chip(self.group.soc)

    @property
    def measured(self) -> Figures:
        return self.case.published

    def predict(self, chip: Chip) -> Figures:
        """The same figures as were published."""
        if not self.case.keeps_l2:
            chip = msgspec.structs.replace(chip, l2_bytes=chip.l2_bytes // self.case.shorten)
        schedule = schedule_workload(self.workload, chip, l2=self.group.l2)
        return {name: self._cycles(name, schedule) / chip.clock_mhz for name in self.case.published}

    def _cycles(self, name: str, schedule: Schedule) -> float:
        launch_cycles = float(schedule.cores["start_cycle"].mean()) if name == "duration" else 0.0
        cycles = cycles_of(name, self.workload.program, schedule)
        return launch_cycles + (cycles - launch_cycles) * self.case.shorten


def read_families() -> dict[str, Family]:
    paths = sorted((FOLDER / "published").glob("*.toml"))
    return {path.stem: msgspec.toml.decode(path.read_bytes(), type=Family) for path in paths}


def read_groups(names: Collection[str] = ()) -> list[Group]:
    """The groups and families named, or all."""
    return [
        group
        for family_name, family in read_families().items()
        for group in family.groups
        if not names or group.name in names or family_name in names
    ]


def record_cases(groups: Iterable[Group]) -> Iterator[RecordedCase]:
    with tempfile.TemporaryDirectory(prefix="npulens-validation-") as work:
        executables: dict[object, Path] = {}
        for group in groups:
            chip = load_chip(group.soc)
            key = group.kernel, chip.arch, group.defines
            if key not in executables:
                folder = Path(tempfile.mkdtemp(dir=work))
                executables[key] = build(
                    [FOLDER / "kernels" / group.kernel], folder, arch=chip.arch, defines=group.defines
                )
            for case in group.cases:
                arguments = [*case.arguments.split(), f"shorten={case.shorten}"]
                run = execute(
                    executables[key],
                    arguments,
                    chip,
                    timing_only=not case.needs_values,
                    stdout=subprocess.DEVNULL,
                )
                if run.fault or run.exit_status:
                    raise RuntimeError(f"{case.name} failed with status {run.exit_status}: {run.fault}")
                yield RecordedCase(group, case, describe_workload(run.programs[0], chip))
