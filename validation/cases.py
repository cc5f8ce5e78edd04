"""The published cases: read them, record our kernel for each, and predict their figures."""

import subprocess
import tempfile
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import msgspec

from npulens.chips import Chip, load_chip
from npulens.search.fitting import Figures, cycles_of
from npulens.sim import L2State, Schedule
from npulens.sim.engine import schedule_workload
from npulens.sim.workload import Workload, describe_workload
from npulens.toolchain.build import build
from npulens.toolchain.execute import execute

FOLDER = Path(__file__).parent


class Case(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    arguments: str
    published: Figures
    shorten: int = 1
    keeps_l2: bool = False
    needs_values: bool = False


class Group(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    kernel: str
    soc: str
    credit: str
    cases: tuple[Case, ...]
    l2: L2State = L2State.COLD


@dataclass(frozen=True, eq=False)
class RecordedCase:
    group: Group
    case: Case
    workload: Workload

    @property
    def kind(self) -> str:
        return self.workload.program.kind.name.lower()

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


def read_groups(names: Collection[str] = ()) -> list[Group]:
    """Those named, or all."""
    groups = msgspec.toml.decode((FOLDER / "cases.toml").read_bytes(), type=dict[str, list[Group]])["groups"]
    return [group for group in groups if not names or group.name in names]


def record_cases(groups: list[Group]) -> Iterator[RecordedCase]:
    with tempfile.TemporaryDirectory(prefix="npulens-validation-") as work:
        executables: dict[str, Path] = {}
        for group in groups:
            if group.kernel not in executables:
                folder = Path(tempfile.mkdtemp(dir=work))
                executables[group.kernel] = build([FOLDER / "kernels" / group.kernel], folder)
            chip = load_chip(group.soc)
            for case in group.cases:
                arguments = [*case.arguments.split(), f"shorten={case.shorten}"]
                run = execute(
                    executables[group.kernel],
                    arguments,
                    chip,
                    timing_only=not case.needs_values,
                    stdout=subprocess.DEVNULL,
                )
                if run.fault or run.exit_status:
                    raise RuntimeError(f"{case.name} failed with status {run.exit_status}: {run.fault}")
                yield RecordedCase(group, case, describe_workload(run.programs[0], chip))
