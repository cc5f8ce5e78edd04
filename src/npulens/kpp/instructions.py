"""Computations. Building one checks it; calling it runs it and gives a tuple of its outputs."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from types import FrameType
from typing import Any, ClassVar

from npulens.kpp.cost_models import InstrApiRegister, ProfDataRegister, priced_form
from npulens.kpp.form import Form, Role
from npulens.kpp.layout import BITS, checked_name, checked_shape, require_complete
from npulens.kpp.mistakes import boolean, integer, mistake, wrong_type
from npulens.kpp.recording import current, record
from npulens.kpp.rules import Rule, accumulates, cube_form, vector_form
from npulens.kpp.tensor import Tensor

_cost_models = ProfDataRegister.classes


def _require_tensors(name: str, *operands: object) -> None:
    for operand in operands:
        if not isinstance(operand, Tensor):
            raise wrong_type(f"An operand of {name}", "a Tensor", operand)


def _await_call(instruction: object, name: str, frame: FrameType) -> None:
    if recording := current.get():
        recording.uncalled[instruction] = (name, frame.f_code.co_filename, frame.f_lineno)


def _run(instruction: object, form: Form, frame: FrameType, places: list[int]) -> None:
    if recording := current.get():
        recording.uncalled.pop(instruction, None)
        recording.add(form, frame, places)
    else:
        record(form, frame, places)


def _priced_by_script(name: str, lane: str, outputs: Sequence[Tensor], inputs: Sequence[Any]) -> Form:
    model = _cost_models[name](inputs, outputs)
    tensors = [each for each in inputs if isinstance(each, Tensor)]
    layouts = [each.layout for each in outputs], [each.layout for each in tensors]
    return priced_form(model, name, Role.COMPUTE, lane, *layouts)


class VectorInstruction:
    """Each subclass below is one signature, which `instruction_set` pairs with each Rule that has it."""

    rule: ClassVar[Rule]

    def _build(
        self, output: Tensor, x: Tensor, y: Tensor | None, dtype: str = "", option: Any = None
    ) -> None:
        self.arguments = output, x, y, dtype, option
        try:
            vector_form(self.rule, output.layout, x.layout, None if y is None else y.layout, dtype, option)
        except AttributeError:
            _require_tensors(self.rule.name, output, x, y)
            raise
        _await_call(self, self.rule.name, sys._getframe(2))

    def __call__(self) -> tuple[Tensor]:
        output, x, y, dtype, option = self.arguments
        if y is None:
            form = vector_form(self.rule, output.layout, x.layout, None, dtype, option)
            places = [output.place, x.place]
        else:
            form = vector_form(self.rule, output.layout, x.layout, y.layout, dtype, option)
            places = [output.place, x.place, y.place]
        output.layout = form.operands[0]
        if form.name in _cost_models:
            form = _priced_by_script(form.name, form.lane, (output,), (x,) if y is None else (x, y))
        _run(self, form, sys._getframe(1), places)
        return (output,)

    def _second(self, y: Tensor) -> Tensor:
        _require_tensors(self.rule.name, y)
        return y


class Unary(VectorInstruction):
    def __init__(self, x: Tensor, y: Tensor) -> None:
        self._build(y, x, None)


class Binary(VectorInstruction):
    def __init__(self, x: Tensor, y: Tensor, z: Tensor) -> None:
        self._build(z, x, y or self._second(y))


class WithScalar(VectorInstruction):
    def __init__(self, x: Tensor, y: object, z: Tensor) -> None:
        self._build(z, x, None)


class Axpy(VectorInstruction):
    def __init__(self, x: Tensor, y: object, z: Tensor, if_mix: bool = False) -> None:
        self._build(z, x, None, "FP32" if boolean("if_mix", if_mix) else "")


class MultiplyAdd(VectorInstruction):
    def __init__(self, x: Tensor, y: Tensor, z: Tensor, if_mix: bool = False) -> None:
        self._build(z, x, self._second(y), "FP32" if boolean("if_mix", if_mix) else "")


class Convert(VectorInstruction):
    def __init__(self, x: Tensor, y: Tensor, dtype: str) -> None:
        self._build(y, x, None, checked_name("data type", dtype or "", BITS))


class BinaryConvert(VectorInstruction):
    def __init__(self, x: Tensor, y: Tensor, z: Tensor, dtype: str) -> None:
        self._build(z, x, self._second(y), checked_name("data type", dtype or "", BITS))


class Reduce(VectorInstruction):
    def __init__(self, x: Tensor, y: Tensor, reduce_num: int) -> None:
        self._build(y, x, None, option=integer("reduce_num", reduce_num, least=1))


class Keep(VectorInstruction):
    def __init__(self, x: Tensor, y: object, z: Tensor, reserve_num: int) -> None:
        self._build(z, x, None, option=(integer("reserve_num", reserve_num, least=0),))


class Broadcast(VectorInstruction):
    def __init__(self, x: Tensor, y: Tensor, broadcast_num: int) -> None:
        self._build(y, x, None, option=integer("broadcast_num", broadcast_num, least=1))


class Fill(VectorInstruction):
    def __init__(self, x: Tensor, y: Tensor, fill_shape: Sequence[int]) -> None:
        self._build(y, x, None, option=checked_shape("fill_shape", fill_shape))


@InstrApiRegister.register("MMAD")
class mmad:
    """`x @ y + b` on the cube. `is_inited` lets b be read although nothing writes it."""

    def __init__(self, x: Tensor, y: Tensor, b: Tensor, is_inited: bool = False) -> None:
        _require_tensors("mmad", x, y, b)
        if boolean("is_inited", is_inited) and not b.layout.ready:
            b.set_valid()
        self.inputs = x, y, b
        cube_form(x.layout, y.layout, b.layout)
        _await_call(self, "mmad", sys._getframe(1))

    def __call__(self) -> tuple[Tensor]:
        x, y, b = self.inputs
        form = cube_form(x.layout, y.layout, b.layout)
        result = form.operands[0]
        output = Tensor.at(result, b.place if accumulates(b.layout, result.elements) else None)
        if form.name in _cost_models:
            form = _priced_by_script(form.name, form.lane, (output,), self.inputs)
        _run(self, form, sys._getframe(1), [output.place, x.place, y.place, b.place])
        return (output,)


class ComputationInstruction(ABC):
    """The base of a script's own instructions. The PrefModel registered under `name` prices it."""

    def __init__(
        self,
        name: str,
        inputs: Sequence[Any],
        outputs: Sequence[Tensor],
        attr: Any = None,
        instr_type: str | None = None,
    ) -> None:
        self.name = name
        self.inputs = inputs
        self.outputs = outputs
        self.attr = attr
        self.instr_type = instr_type
        _require_tensors(name, *outputs)
        frame = sys._getframe(1)
        while frame.f_back and frame.f_locals.get("self") is self:  # Past the subclasses' constructors.
            frame = frame.f_back
        _await_call(self, name, frame)

    @abstractmethod
    def infer_shape(self, inputs: Sequence[Any], outputs: Sequence[Tensor], attr: Any) -> None:
        """Give each output its size, dtype and format."""

    def __call__(self) -> tuple[Tensor, ...]:
        if self.name not in _cost_models:
            raise mistake(
                f'{self.name} has no cost. Give it one with @ProfDataRegister.register("{self.name}").'
            )
        tensors = [each for each in self.inputs if isinstance(each, Tensor)]
        for tensor in tensors:
            require_complete(f"An input of {self.name}", tensor.layout)
        self.infer_shape(self.inputs, self.outputs, self.attr)
        form = _priced_by_script(self.name, "PIPE-V", self.outputs, self.inputs)
        for output in self.outputs:
            output.layout = output.layout.changed(ready=True)
        _run(self, form, sys._getframe(1), [each.place for each in (*self.outputs, *tensors)])
        return tuple(self.outputs)
