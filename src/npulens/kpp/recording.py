"""Recording: the calls that a script made inside one Chip, at a few bytes each."""

import warnings
from array import array
from contextvars import ContextVar
from dataclasses import dataclass, field
from types import FrameType

from npulens.kpp.form import Form, Role
from npulens.kpp.mistakes import ModelWarning, mistake
from npulens.kpp.registers import VECTOR_FUNCTION, Operation, RegisterUnits
from npulens.program import Frame

NO_CORE = ""
OFFSET_BITS = 32
"""A *place* is a buffer's number, above this many bits of offset in elements."""


@dataclass(slots=True)
class Recording:
    """A *step* is one executed instruction, numbered in script order. A *call* is a Form at a line."""

    calls: list[tuple[Form, Frame]] = field(default_factory=list)
    steps: "array[int]" = field(default_factory=lambda: array("i"))
    """Each step's call."""
    places: "array[int]" = field(default_factory=lambda: array("q"))
    """Of each operand of each step."""
    core_changes: list[tuple[int, str]] = field(default_factory=lambda: [(0, NO_CORE)])
    """From which step on each core was current."""
    tags_set: dict[int, int] = field(default_factory=dict)
    tags_expected: dict[int, int] = field(default_factory=dict)
    """The `set_value` and `expect_value` of the loads that have one, by step."""
    validity: dict[int, bool] = field(default_factory=dict)
    """The last `set_valid` or `set_invalid`, by buffer."""
    functions: list[list[Operation]] = field(default_factory=list)
    register_rows: "array[int]" = field(default_factory=lambda: array("i"))
    """For each register instruction, its place among the operations of its vector function."""
    uncalled: dict[object, tuple[str, str, int]] = field(default_factory=dict)
    """Instructions that were built and are yet to be called, each with its name, file and line."""
    scope: RegisterUnits | None = None
    _call_numbers: dict[tuple[Form, int, int], int] = field(default_factory=dict)
    _code_in_use: list[object] = field(default_factory=list)

    @property
    def core(self) -> str:
        return self.core_changes[-1][1]

    def move_to(self, core: str) -> None:
        self.core_changes.append((len(self.steps), core))

    def add(self, form: Form, frame: FrameType, places: list[int]) -> None:
        if form.in_registers:
            form = self._dispatch(form, frame, places)
        # A code object is slow to hash and a line number slow to find, so neither is in the key.
        key = (form, id(frame.f_code), frame.f_lasti)
        call = self._call_numbers.get(key)
        if call is None:
            call = self._call_numbers[key] = len(self.calls)
            self.calls.append((form, Frame(frame.f_code.co_filename, frame.f_lineno, frame.f_code.co_name)))
            self._code_in_use.append(frame.f_code)
        self.steps.append(call)
        self.places.fromlist(places)

    def _dispatch(self, form: Form, frame: FrameType, places: list[int]) -> Form:
        if self.scope is None:
            raise mistake(f"{form.name} works on VEC registers, so it belongs inside `with VecScope(...)`.")
        step = len(self.steps)
        if step != self.scope.next_step or step == self.core_changes[-1][0]:
            self.add(VECTOR_FUNCTION, frame, [])
            self.functions.append(self.scope.start_function())
        self.scope.next_step = len(self.steps) + 1
        self.register_rows.append(len(self.scope.operations))
        return self.scope.dispatch(form, places)


current: ContextVar[Recording | None] = ContextVar("recording", default=None)
"""That of the innermost open Chip."""


def record(form: Form, frame: FrameType, places: list[int]) -> None:
    recording = current.get()
    if recording is None:
        warn_of_no_chip(form, frame)
    else:
        recording.add(form, frame, places)


def warn_of_no_chip(form: Form, frame: FrameType) -> None:
    what = "flag" if form.role in (Role.SET, Role.WAIT) else "instruction"
    warnings.warn_explicit(
        f"This {what} is outside every `with Chip(...)` block, so it is checked but never timed.",
        ModelWarning,
        frame.f_code.co_filename,
        frame.f_lineno,
        registry=frame.f_globals.setdefault("__warningregistry__", {}),
    )
