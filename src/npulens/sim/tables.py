"""Views of a Program's tables in the forms that the timing model reads."""

import numpy as np

from npulens.program import NONE, Access, Memory, Program
from npulens.program.layout import OPERAND, Table

COMPILE_ABOVE = 4000
"""Instructions. Fewer are scheduled in plain Python in about the time that loading Numba takes."""

_SIGNED_OPERAND = np.dtype(
    [(name, OPERAND[name].str.replace("u", "i")) for name in OPERAND.names or ()], align=True
)


def signed_operands(program: Program) -> Table:
    """The same bytes with signed columns, so that address arithmetic never mixes signedness."""
    return program.operands.view(_SIGNED_OPERAND)


def source_of(rows: Table, operands: Table, index: int) -> int:
    """The row of `operands` that a transfer reads; its destination if it reads nothing."""
    first = int(rows[index]["first_operand"])
    for operand in range(first, first + int(rows[index]["operand_count"])):
        if int(operands[operand]["access"]) == Access.READ.value:
            return operand
    return first


def gm_side_of(rows: Table, operands: Table, index: int) -> int:
    """The row of `operands` that a transfer has in GM, or NONE."""
    first = int(rows[index]["first_operand"])
    for operand in range(first, first + int(rows[index]["operand_count"])):
        if int(operands[operand]["memory"]) == Memory.GM.value:
            return operand
    return NONE
