"""What a vector function executed. A SIMD_VF instruction's `m` is a row of VECTOR_FUNCTION.

Its `count` and its `n` are both the number of operations. An edit that scales `count` scales the work.

A function is a run of *steps*: operations, and the loops around them. Consecutive turns of a loop that do
the same are one *stretch*. In `Duplicate(m); for (64 turns) { Load(x); Max(m, m, x); }` the first turn
differs, since its `m` comes from outside:

    op    site  sources  trips  length  variant
    VBR   1
    LOOP                 1      2       1        enters the loop
    VLD   2
    VMAX  3     1, 2
    LOOP                 63     2       0        goes on with it
    VLD   2
    VMAX  3     3, 2

Calls that execute the same steps share their rows.
"""

from collections.abc import Sequence
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from npulens.program.layout import Table, row
from npulens.program.register_ops import RegisterOp

LOOP = 0
"""In the column `op`."""
MOST_SOURCES = 4
REGISTER_BYTES = 256

VECTOR_FUNCTION = row(("first_step", "u4"), ("step_count", "u4"))

REGISTER_STEP = row(
    ("op", "u1"),
    ("dtype", "u1"),  # Of the first source.
    ("result_dtype", "u1"),
    ("variant", "u1"),  # A barrier's scope; 1 for precise arithmetic, or for a loop's first stretch.
    ("registers", "u1"),  # 2 for a register pair.
    ("results", "u1"),  # How many registers it writes. 1 for a LOOP whose counter is not a hardware loop's.
    ("site", "u2"),  # Its place in the code, numbered from 1 in each function.
    ("sources", "u2", (MOST_SOURCES,)),  # The sites whose results it reads, or 0.
    ("ages", "u1", (MOST_SOURCES,)),  # For each: 0 for that site's latest result, 1 for the one before...
    ("stack", "u4"),
    ("trips", "u4"),
    ("length", "u4"),  # The steps after it that a LOOP repeats.
    ("bank_passes", "f4"),  # The rows that an access needs of its busiest UB bank group, on average.
)

UNORDERED_LOAD = row(
    ("load_stack", "u4"),
    ("store_stack", "u4"),
    ("address", "u4"),
    ("distance", "u4"),  # In operations: the least that was seen.
)
"""A load of UB that the same call had stored, with neither a barrier nor a common register to order them."""

ENUMS: dict[str, type[Enum]] = {"op": RegisterOp}
ROWS = {"VectorFunctionRow": VECTOR_FUNCTION, "StepRow": REGISTER_STEP, "UnorderedLoadRow": UNORDERED_LOAD}
TABLES = {
    "vector_functions": VECTOR_FUNCTION,
    "register_steps": REGISTER_STEP,
    "unordered_loads": UNORDERED_LOAD,
}
"""By field of Program."""


def span_of(function: np.void) -> slice:
    """A function's rows of `Program.register_steps`."""
    first = int(function["first_step"])
    return slice(first, first + int(function["step_count"]))


def executions_of(steps: Table) -> NDArray[np.float64]:
    """How often one call runs each step. A LOOP counts for none."""
    executions = np.ones(len(steps))
    loops = np.flatnonzero(steps["op"] == LOOP)
    for loop, trips, length in zip(loops, steps["trips"][loops], steps["length"][loops], strict=True):
        executions[loop + 1 : loop + 1 + length] *= trips
    executions[loops] = 0
    return executions


def as_functions(bodies: Sequence[Table]) -> tuple[Table, Table]:
    """The two tables of a Program that hold these runs of steps."""
    functions = np.zeros(len(bodies), VECTOR_FUNCTION)
    functions["step_count"] = [len(body) for body in bodies]
    functions["first_step"] = np.cumsum(functions["step_count"]) - functions["step_count"]
    return functions, np.concatenate([np.zeros(0, REGISTER_STEP), *bodies], dtype=REGISTER_STEP)


def bodies_of(functions: Table, steps: Table) -> list[Table]:
    return [steps[span_of(function)] for function in functions]
