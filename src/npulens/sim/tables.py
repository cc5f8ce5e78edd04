"""Views of a Program's tables in the forms that the timing model reads."""

import numpy as np
from numpy.typing import NDArray

from npulens.program import Program
from npulens.program.layout import OPERAND, Table

COMPILE_ABOVE = 4000
"""Instructions. Fewer are scheduled in plain Python in about the time that loading Numba takes."""

_SIGNED_OPERAND = np.dtype(
    [(name, OPERAND[name].str.replace("u", "i")) for name in OPERAND.names or ()], align=True
)


def signed_operands(program: Program) -> Table:
    """The same bytes with signed columns, so that address arithmetic never mixes signedness."""
    return program.operands.view(_SIGNED_OPERAND)


def destinations(program: Program, indices: NDArray[np.intp]) -> NDArray[np.intp]:
    """The row of `Program.operands` that each of these instructions writes."""
    return program.instructions["first_operand"][indices].astype(np.intp)


def sources(program: Program, indices: NDArray[np.intp]) -> NDArray[np.intp]:
    """The row of each one's first source; its destination if it has no source."""
    return destinations(program, indices) + (program.instructions["operand_count"][indices] > 1)
