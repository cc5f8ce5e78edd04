"""msKPP's Chip block: record a model, then schedule it and write its files."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import Token
from functools import cache, partial
from numbers import Real
from pathlib import Path
from typing import BinaryIO

from npulens import chips
from npulens.api.kpp_result import ModelResult
from npulens.errors import InputError
from npulens.formats import mskpp_folder as files
from npulens.formats.mskpp_chart import write_chart
from npulens.formats.mskpp_tables import Measured, read_measured, write_instruction_table, write_pipe_table
from npulens.formats.mskpp_trace import write_trace
from npulens.kpp.lowering import Model, lower
from npulens.kpp.mistakes import ModelDeadlock, ModelWarning, boolean, mistake, script_frame, wrong_type
from npulens.kpp.recording import Recording, current
from npulens.profile.model_events import ModelEvents, events_of
from npulens.profile.model_statistics import statistics_of
from npulens.program import Finding
from npulens.sim import DeadlockError, schedule_program

PathLike = str | os.PathLike[str]

_FAMILIES = dict.fromkeys(("ascend910_95", "ascend950"), "Ascend950PR_9589")
"""msKPP's names for whole families, and the SoC that stands for each."""

_built_in_chip = cache(chips.load_chip)


class Chip:
    """Instructions inside the `with` block make one model, which is timed when the block ends.

    `name` is a SoC, or the path of a chip file. The MSKPP folder goes into `output`; None writes nothing.
    `debug_mode` writes nothing either, and lists every stuck pipe of a deadlock. `summary` prints one.
    """

    def __init__(
        self,
        name: PathLike,
        debug_mode: bool = False,
        *,
        output: PathLike | None = ".",
        summary: bool = False,
    ) -> None:
        self.debug_mode = boolean("debug_mode", debug_mode)
        self._summary = boolean("summary", summary)
        self._chip = _load(name)
        self.name = self._chip.name
        self._parent = None if output is None or debug_mode else _path("output", output).absolute()
        self._kernel = Path(script_frame().file).stem
        self._trace = self._metrics = False
        self._hit_ratio: float | None = None
        self._measured: list[Measured] = []
        self._folder: Path | None = None
        self._token: Token[Recording | None] | None = None
        self._result: ModelResult | None = None

    def enable_trace(self) -> None:
        """Write trace.json."""
        self._trace = True

    def enable_metrics(self) -> None:
        """Write the two tables and the pie chart."""
        self._metrics = True

    def disable_instr_log(self) -> None:
        """Accepted for msKPP's scripts. There is no log of instructions to turn off."""

    def set_cache_hit_ratio(self, config: Mapping[str, float]) -> None:
        """Let this share of all GM traffic hit the L2, whichever tensors it touches."""
        if not isinstance(config, Mapping) or "cache_hit_ratio" not in config:
            raise wrong_type("The argument", 'a dict such as {"cache_hit_ratio": 0.5}', config)
        ratio: object = config["cache_hit_ratio"]
        if isinstance(ratio, bool) or not isinstance(ratio, Real) or not 0 <= float(ratio) <= 1:
            raise mistake(f"cache_hit_ratio must be a number from 0 to 1, not {ratio!r}.")
        self._hit_ratio = float(ratio)

    def set_prof_summary_path(self, file_path: PathLike) -> None:
        """Put the pipe times of a profiler's CSV beside the model's in Pipe_statistic.csv."""
        path = _path("file_path", file_path)
        with _at_script_line():
            self._measured = read_measured(path)

    @property
    def output_dir(self) -> str:
        """The MSKPP folder, which is made when it is first needed. Empty if nothing is to be written."""
        if self._folder is None and self._parent is not None:
            with _at_script_line():
                self._folder = files.reserve_folder(self._parent)
        return str(self._folder or "")

    @property
    def result(self) -> ModelResult:
        if self._result is None:
            raise mistake("A Chip has a result only after its `with` block has ended without an error.")
        return self._result

    def __enter__(self) -> "Chip":
        if self._token:
            raise mistake("This Chip is already open. Make another for the inner block.")
        if self._result:
            self._result = self._folder = None
        self._token = current.set(Recording())
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        try:
            if error_type is None:
                self._result = self._predict(lower(self._close(), self._chip, self._kernel, self.debug_mode))
                if self._summary:
                    self._result.print_summary()
            else:
                self._close()
        finally:
            if self._result is None and self._folder:
                with suppress(OSError):  # It stays if the script put files of its own there.
                    self._folder.rmdir()
                self._folder = None

    def _close(self) -> Recording:
        recording = current.get()
        assert self._token and recording
        current.reset(self._token)
        self._token = None
        return recording

    def _predict(self, model: Model) -> ModelResult:
        for finding in () if self._summary else model.warnings:
            _warn(finding)
        try:
            schedule = schedule_program(model.program, self._chip, l2_hit_ratio=self._hit_ratio)
        except DeadlockError as error:
            raise ModelDeadlock(str(error)) from None
        events = events_of(model, schedule, self._chip)
        pipes, instructions = statistics_of(events)
        folder = self.output_dir if self._trace or self._metrics else self._folder
        result = ModelResult(
            events.duration_cycles / events.clock_mhz,
            schedule.duration_us,
            pipes,
            instructions,
            model.warnings,
            Path(folder) if folder else None,
            self._chip,
            model.program,
            schedule,
            self._hit_ratio,
        )
        if result.folder:
            with _at_script_line():
                files.write_files(result.folder, self._writers(model, events, result))
        return result

    def _writers(self, model: Model, events: ModelEvents, result: ModelResult) -> files.Writers:
        writers: dict[str, Callable[[BinaryIO], None]] = {}
        if self._trace:
            writers[files.TRACE] = partial(write_trace, events=events)
        if self._metrics:
            caption = f"{self._kernel} on {self.name}: {result.duration_us:.3f} us, predicted by npulens."
            writers[files.CHART] = partial(write_chart, instructions=result.instructions, caption=caption)
            writers[files.INSTRUCTION_TABLE] = partial(
                write_instruction_table, instructions=result.instructions
            )
            writers[files.PIPE_TABLE] = lambda file: write_pipe_table(
                file, result.pipes, result.duration_us, self._measured, model.core_kinds
            )
        return writers


@contextmanager
def _at_script_line() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise mistake(str(error)) from None


def _path(name: str, value: object) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise wrong_type(name, "a path", value)
    return Path(value)


def _load(name: PathLike) -> chips.Chip:
    if not isinstance(name, str | os.PathLike):
        raise wrong_type("A Chip's name", "a string such as 'Ascend910B1'", name)
    with _at_script_line():
        if not isinstance(name, str) or name.endswith(".toml"):
            return chips.read_chip_file(Path(name))
        return _built_in_chip(_FAMILIES.get(name.lower(), name))


def _warn(finding: Finding) -> None:
    line = (finding.stack and finding.stack.line) or script_frame()
    warnings.warn_explicit(finding.message, ModelWarning, line.file, line.line)
