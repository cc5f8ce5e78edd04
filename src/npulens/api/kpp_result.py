"""ModelResult: what a Chip block predicted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

from npulens.chips import Chip
from npulens.profile import Profile
from npulens.profile.model_statistics import Statistic
from npulens.program import Finding, Program
from npulens.report.result import Launch, Result
from npulens.sim.schedule import Schedule


@dataclass(frozen=True)
class ModelResult:
    duration_us: float
    """From the start of the first instruction to the end of the last: the Total row of the pipe table."""
    task_duration_us: float
    """With the cost of the launch, as in a board's Task Duration."""
    pipes: Mapping[str, Statistic]
    instructions: Mapping[str, Statistic]
    """The rows of the two tables, by the names that they have there."""
    warnings: tuple[Finding, ...]
    folder: Path | None
    chip: Chip = field(repr=False, compare=False)
    program: Program = field(repr=False, compare=False)
    schedule: Schedule = field(repr=False, compare=False)
    l2_hit_ratio: float | None = field(default=None, repr=False)

    @cached_property
    def advice(self) -> tuple[Finding, ...]:
        """What to change, the largest gain first. Fixes are tried when this is first read."""
        from npulens.advice import advise_model

        return advise_model(self.program, self.chip, self.schedule, self.l2_hit_ratio).findings

    def profile(self) -> Profile:
        """The counters that a profiler would give for this model."""
        from npulens.profile.predicted import profile_of

        return profile_of(self.program, self.schedule, self.chip)

    def write_report(self, path: str | PathLike[str] = "report.html") -> Path:
        """The page that `npulens run` writes for a compiled kernel."""
        from npulens.profile.predicted_timeline import timeline_of
        from npulens.report.html.page import result_page, write_page

        launch = self._launch()
        profile = replace(launch.profile, timeline=timeline_of(self.program, self.schedule, self.chip))
        return write_page(Path(path), result_page(Result((replace(launch, profile=profile),)), fresh=True))

    def print_summary(self) -> None:
        """The summary that `npulens run` prints for a compiled kernel."""
        from npulens.report.terminal import print_result

        print_result(Result((self._launch(),)))

    def _launch(self) -> Launch:
        return Launch(self.profile(), (*self.warnings, *self.advice))
