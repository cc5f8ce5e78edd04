"""What each step of a vector function needs of the vector unit."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from npulens.chips.chip import RegisterUnit
from npulens.program import DType
from npulens.program.layout import Table
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import LOOP


class Unit(IntEnum):
    NONE = 0
    LOAD = 1
    STORE = 2
    ARITHMETIC = 3
    SPECIAL = 4  # Exp, Ln, Sqrt and Div, which go on beside the arithmetic after they have issued.
    ACROSS_LANES = 5


WIDTHS = np.array([0.0, 2, 1, 2, 2, 1])
"""By Unit: how many operations it takes at once."""

STEP_COST = np.dtype(
    [
        ("unit", "i8"),
        ("cycles", "f8"),  # For which it holds its unit.
        ("width", "f8"),  # How much of that it holds.
        ("other_unit", "i8"),
        ("other_cycles", "f8"),
        ("other_width", "f8"),
        ("result_cycles", "f8"),  # From its start until another operation can use its result.
        ("sequence_cycles", "f8"),  # Of an operation that the compiler builds from many others.
    ]
)

_MEMBERS = {
    Unit.NONE: "SPR_CLEAR MEM_BAR",
    Unit.LOAD: "VLD VLD_PAIR VLDA VLDU VSLDB PLD VGATHER2 VGATHERB",
    Unit.STORE: "VST VST_PAIR VSTU VSTA VSSTB PST PSTU VSCATTER",
    Unit.SPECIAL: "VDIV VEXP VEXPDIF VLN VSQRT",
    Unit.ACROSS_LANES: "MOVVP PINTLV PDINTLV PPACK PUNPACK VCADD VCMAX VCMIN VCGADD VCGMAX VCGMIN VCPADD "
    "VSQZ VUSQZ VSELR VINTLV VDINTLV VPACK VUNPACK DHIST CHIST",
}
UNIT_OF = np.full(max(RegisterOp) + 1, Unit.ARITHMETIC, np.int64)
"""By the column `op`."""
UNIT_OF[LOOP] = Unit.NONE
for _unit, _names in _MEMBERS.items():
    UNIT_OF[[RegisterOp[name] for name in _names.split()]] = _unit

_SINGLE_LOADS = (RegisterOp.VLD_PAIR, RegisterOp.VSLDB, RegisterOp.VGATHER2, RegisterOp.VGATHERB)
_ON_MASKS = [op for op in RegisterOp if op.name.startswith("P")]
_WIDE = (DType.INT64, DType.UINT64, DType.FP64, DType.COMPLEX32, DType.COMPLEX64)
_FLOAT, _HALF, _OTHER = range(3)
_COLUMN_OF = np.full(len(DType), _OTHER)
_COLUMN_OF[[DType.NONE, DType.FP32]], _COLUMN_OF[[DType.FP16, DType.BF16]] = _FLOAT, _HALF


def step_costs(steps: Table, unit: RegisterUnit) -> Table:
    op, costs = steps["op"], np.zeros(len(steps), STEP_COST)
    names = ["LOOP", *(each.name for each in RegisterOp)]
    issue_cycles = np.array([unit.issue_cycles.get(name, (1, 1, 1)) for name in names], np.float64)
    result_cycles = np.array([unit.result_cycles.get(name, unit.usual_result_cycles) for name in names])
    issue_cycles[[RegisterOp.VSLDB, RegisterOp.VSSTB]] = unit.strided_cycles
    issue_cycles[[RegisterOp.VLDA, RegisterOp.VSTA]] = unit.stream_end_cycles
    result_cycles[[RegisterOp.VGATHER2, RegisterOp.VGATHERB]] = unit.gather_result_cycles
    extra_passes = np.maximum(steps["bank_passes"] - 1, 0)
    column = np.maximum(_COLUMN_OF[steps["dtype"]], _COLUMN_OF[steps["result_dtype"]])
    costs["unit"] = UNIT_OF[op]
    costs["cycles"] = issue_cycles[op, column] + extra_passes
    costs["result_cycles"] = costs["cycles"] - 1 + result_cycles[op]
    loads, stores = costs["unit"] == Unit.LOAD, costs["unit"] == Unit.STORE
    # Two reads and a write conflict in every bank group, so beside stores loads go one at a time.
    alone = loads & (np.isin(op, _SINGLE_LOADS) | _in_loop_with(steps, stores))
    costs["width"] = np.where(alone, WIDTHS[Unit.LOAD], 1)
    # A conflicting access keeps UB from the accesses in the other direction too.
    costs["other_unit"] = np.select([loads, stores], [Unit.STORE, Unit.LOAD], Unit.ARITHMETIC)
    costs["other_cycles"] = np.where(loads | stores, extra_passes, costs["unit"] > Unit.ARITHMETIC)
    costs["other_width"] = np.where(stores, WIDTHS[Unit.LOAD], 1)
    costs["sequence_cycles"] = _sequence_cycles(steps, unit) * (costs["unit"] >= Unit.ARITHMETIC)
    return costs


def _in_loop_with(steps: Table, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """By step: whether its innermost loop has one of the chosen."""
    found = np.ones(len(steps), np.bool_)
    for loop in np.flatnonzero(steps["op"] == LOOP):
        body = slice(loop + 1, loop + 1 + int(steps["length"][loop]))
        found[body] = chosen[body].any()
    return found


def _sequence_cycles(steps: Table, unit: RegisterUnit) -> NDArray[np.float64]:
    op, dtype = steps["op"], steps["dtype"]
    wide = np.isin(dtype, _WIDE) & ~np.isin(op, (*_ON_MASKS, RegisterOp.VCVT))
    divides = (op == RegisterOp.VDIV) & (_COLUMN_OF[dtype] == _OTHER)
    long_divides = divides & np.isin(dtype, (DType.INT64, DType.UINT64))
    cases = (
        (long_divides & (steps["registers"] > 1), unit.pair_divide_cycles),
        (long_divides, unit.wide_divide_cycles),
        (divides, unit.integer_divide_cycles),
        (wide, unit.wide_cycles),
        ((UNIT_OF[op] == Unit.SPECIAL) & (steps["variant"] != 0), unit.precise_cycles),
    )
    return np.select([where for where, _ in cases], [cycles for _, cycles in cases], 0.0)
