"""Inside vector functions: their operations by name and by source line."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip, register_unit_of
from npulens.program import Opcode, Program
from npulens.program.distinct import distinct_rows
from npulens.program.layout import Table
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import LOOP, executions_of, span_of
from npulens.sim.register_costs import WIDTHS, step_costs


def operations_text(program: Program, function: int) -> str:
    """Such as `VLD*128|VADD*64|VST*64`."""
    steps = program.register_steps[span_of(program.vector_functions[function])]
    counts: Counter[int] = Counter()
    for op, executions in zip(steps["op"].tolist(), executions_of(steps).tolist(), strict=True):
        counts[op] += int(executions)
    return "|".join(f"{RegisterOp(op).name}*{count}" for op, count in counts.items() if op != LOOP)


def move_to_operations(
    program: Program, chip: Chip, cycles: NDArray[np.float64], calls: NDArray[np.intp]
) -> None:
    """In tables by stack, share each function's cycles among its operations, by their use of its units."""
    rows = program.instructions[program.instructions["opcode"] == Opcode.SIMD_VF]
    if not len(rows):
        return
    steps = program.register_steps
    has_line = np.array([stack.line is not None for stack in program.stacks])[steps["stack"]]
    executions = executions_of(steps) * has_line
    loads = executions * _unit_cycles(step_costs(steps, register_unit_of(chip)))
    first, number = distinct_rows(rows["stack"], rows["m"])
    shares: dict[int, NDArray[np.float64]] = {}
    for row, count in zip(rows[first], np.bincount(number), strict=True):
        span = span_of(program.vector_functions[row["m"]])
        share = shares.setdefault(int(row["stack"]), np.zeros(len(calls)))
        np.add.at(share, steps["stack"][span], count * loads[span])
        np.add.at(calls, steps["stack"][span], (count * executions[span]).astype(np.intp))
    for stack, share in shares.items():
        if share.any():
            spent, cycles[stack] = cycles[stack].copy(), 0
            cycles += np.multiply.outer(share / share.sum(), spent)


def _unit_cycles(costs: Table) -> NDArray[np.float64]:
    held = costs["cycles"] * costs["width"] / np.maximum(WIDTHS[costs["unit"]], 1)
    cycles: NDArray[np.float64] = np.maximum(held, costs["sequence_cycles"])
    return cycles
