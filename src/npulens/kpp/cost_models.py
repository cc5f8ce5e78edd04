"""Costs that a script supplies, for instructions of its own or in place of the built-in ones."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from math import ceil
from numbers import Real
from typing import Any, ClassVar, TypeVar

from npulens.kpp.form import LANES, Form, Role
from npulens.kpp.layout import Layout, cached
from npulens.kpp.mistakes import mistake, unknown
from npulens.program import Opcode

Registered = TypeVar("Registered", bound=type)
MAX_CYCLES = 2**32 - 1
MAX_AMOUNT = 2**40


class Register:
    """Classes by name. Registering a name again replaces it."""

    classes: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        cls.classes = {}

    @classmethod
    def register(cls, name: str) -> Callable[[Registered], Registered]:
        def add(target: Registered) -> Registered:
            cls.classes[name] = target
            return target

        return add

    @classmethod
    def get(cls, name: str) -> Any:
        return cls.classes.get(name)


class ProfDataRegister(Register):
    """PrefModel classes, by the name of the instruction that they price."""


class InstrApiRegister(Register):
    """Instruction classes, by the name that the statistics give them."""


class PrefModel(ABC):
    """The cost of one instruction."""

    def __init__(self, name: str, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        self.name = name
        self.inputs = inputs
        self.outputs = outputs

    @abstractmethod
    def size(self) -> int:
        """Operations computed, or bytes copied."""

    @abstractmethod
    def time(self) -> float:
        """Cycles."""

    def pipe_name(self) -> str | None:
        """The pipe that runs it. None leaves a copy on its path's pipe, and anything else on PIPE-V."""
        return None


def priced_form(
    model: PrefModel,
    name: str,
    role: Role,
    usual_lane: str,
    outputs: Sequence[Layout],
    inputs: Sequence[Layout],
) -> Form:
    pipe_name = str(model.pipe_name() or usual_lane)
    lane = pipe_name if pipe_name in LANES else pipe_name.partition("-")[2]
    if lane not in LANES:
        raise unknown(f"pipe for {name}:", pipe_name, LANES)
    amount = _rounded_up(model, "size", MAX_AMOUNT)
    cycles = _rounded_up(model, "time", MAX_CYCLES)
    return _form(name, role, lane, Opcode.CUSTOM, (*outputs, *inputs), len(outputs), amount, cycles)


_form = cached(Form)


def _rounded_up(model: PrefModel, method: str, most: int) -> int:
    value = getattr(model, method)()
    if not isinstance(value, Real) or not 0 <= float(value) <= most:
        raise mistake(f"{type(model).__name__}.{method}() gave {value!r}, not a number from 0 to {most}.")
    return ceil(float(value))
