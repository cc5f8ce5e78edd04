"""On dav-3510 a call on whole tensors is a vector function too. Add(z, x, y, 200) on floats is

for (4 turns) { UpdateMask; Load x; Load y; Add; Store z; }
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from npulens.program import BLOCK_BYTES, BLOCKS_PER_REPEAT, OPCODES, Access, DType, Mode, Program
from npulens.program.distinct import distinct_rows
from npulens.program.layout import Table
from npulens.program.register_ops import RegisterOp
from npulens.program.step_builder import StepBuilder
from npulens.sim.banks import MAX_OPERANDS

_USES_REGISTERS = np.array([opcode.runs_as is not None for opcode in OPCODES])


class TensorCalls(NamedTuple):
    instructions: NDArray[np.int64]
    function_of: NDArray[np.int64]
    """For each of those, its place in `bodies`."""
    bodies: list[Table]


def tensor_calls(program: Program) -> TensorCalls:
    chosen = np.flatnonzero(_USES_REGISTERS[program.instructions["opcode"]])
    rows = program.instructions.take(chosen)
    key = [rows[name] for name in ("opcode", "label", "dtype", "result_dtype", "count", "operand_count")]
    for number in range(MAX_OPERANDS if len(program.operands) else 0):
        operand = rows["first_operand"] + np.minimum(number, np.maximum(rows["operand_count"], 1) - 1)
        key.append(program.operands["burst_stride"].take(operand, mode="clip"))
    first, function_of = distinct_rows(*key)
    return TensorCalls(chosen, function_of, [_body(program, int(index)) for index in chosen[first]])


def _body(program: Program, index: int) -> Table:
    row, operands = program.instructions[index], program.operands_of(index)[:MAX_OPERANDS]
    dtype, result_dtype, builder = DType(row["dtype"]), DType(row["result_dtype"]), StepBuilder()
    reads = operands[operands["access"] == Access.READ]
    with builder.loop(int(row["count"])):
        mask = builder.add(RegisterOp.PLT, dtype)
        # What is read through indices is the gather's own access, and no load.
        sources = [
            _access(builder, each, dtype, RegisterOp.VLD, RegisterOp.VSLDB)
            for each in (reads[:1] if row["mode"] & Mode.INDEXED else reads)
        ]
        named = RegisterOp.__members__.get(program.name_of(index)) if row["label"] else None
        for op in (named,) if named else OPCODES[row["opcode"]].runs_as or ():
            sources = [builder.add(op, dtype, *sources, mask, result_dtype=result_dtype)]
        for each in operands[operands["access"] != Access.READ]:
            _access(builder, each, result_dtype, RegisterOp.VST, RegisterOp.VSSTB, *sources)
    return builder.steps()


def _access(
    builder: StepBuilder,
    operand: np.void,
    dtype: DType,
    plain: RegisterOp,
    strided: RegisterOp,
    *sources: int,
) -> int:
    bursts, stride = min(int(operand["burst_count"]), BLOCKS_PER_REPEAT), int(operand["burst_stride"])
    if bursts <= 1 or operand["burst_bytes"] != BLOCK_BYTES or stride == BLOCK_BYTES:
        return builder.add(plain, dtype, *sources, bank_passes=1)
    blocks = np.unique(np.arange(bursts) * stride // BLOCK_BYTES)
    return builder.add(strided, dtype, *sources, bank_passes=np.bincount(blocks % BLOCKS_PER_REPEAT).max())
