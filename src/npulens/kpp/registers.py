"""The register instructions of a VecScope, as steps for the chip's model of vector functions.

To the scalar unit a run of them is one instruction. msKPP's tables put loads on two lanes in turn, and
computations on two others.
"""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

from npulens.kpp.form import Form, Role
from npulens.kpp.layout import REGISTERS, cached
from npulens.program import DType, Opcode
from npulens.program.layout import Table
from npulens.program.register_ops import RegisterOp
from npulens.program.step_builder import StepBuilder, site_of

LOAD, EXECUTE, STORE = "RVECLD", "RVECEX", "RVECST"
VECTOR_FUNCTION = Form("VF", Role.VECTOR_FUNCTION, "PIPE-VEC", Opcode.SIMD_VF, outputs=0)

_ACCESSES = {LOAD: RegisterOp.VLD, STORE: RegisterOp.VST}


class Operation(NamedTuple):
    op: RegisterOp
    dtype: DType
    sources: tuple[int, ...]


@dataclass(slots=True)
class RegisterUnits:
    next_step: int = -1
    """The step that would continue the current vector function."""
    operations: list[Operation] = field(default_factory=list)
    """Of that function."""
    writers: dict[int, int] = field(default_factory=dict)
    """The site that last wrote each register, by its place."""
    turns: dict[str, int] = field(default_factory=lambda: {LOAD: 0, EXECUTE: 0})

    def start_function(self) -> list[Operation]:
        self.operations, self.writers = [], {}
        return self.operations

    def dispatch(self, form: Form, places: list[int]) -> Form:
        """Add an instruction to the function, and give it its lane."""
        ops, dtype = _meaning(form)
        sources = tuple(self.writers[place] for place in places[form.outputs :] if place in self.writers)
        for op in ops:
            self.operations.append(Operation(op, dtype, sources))
            sources = (site_of(len(self.operations) - 1),)
        if form.operands[0].memory == REGISTERS:
            self.writers[places[0]] = sources[0]
        lane = form.lane
        if lane in self.turns:
            self.turns[lane] ^= 1
            lane += "0" if self.turns[lane] else "1"
        return _on_lane(form, lane)


def body_of(operations: tuple[Operation, ...]) -> Table:
    builder = StepBuilder()
    for op, dtype, sources in operations:
        builder.add(op, dtype, *sources)
    return builder.steps()


@cached
def _meaning(form: Form) -> tuple[tuple[RegisterOp, ...], DType]:
    name, dtype = form.name.removeprefix("RV_"), DType.__members__.get(form.operands[0].dtype, DType.NONE)
    if op := _ACCESSES.get(form.lane) or RegisterOp.__members__.get(name):
        return (op,), dtype
    return Opcode[name].runs_as or (RegisterOp.VMOV,), dtype


@cached
def _on_lane(form: Form, lane: str) -> Form:
    return replace(form, lane=lane)
