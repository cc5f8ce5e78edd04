"""What a vector function executed. A SIMD_VF instruction's `m` is a row of VECTOR_FUNCTION."""

from enum import Enum

from npulens.program.layout import row
from npulens.program.register_ops import RegisterOp

VECTOR_FUNCTION = row(("operation_count", "u8"))

ENUMS: dict[str, type[Enum]] = {"op": RegisterOp}
ROWS = {"VectorFunctionRow": VECTOR_FUNCTION}
TABLES = {"vector_functions": VECTOR_FUNCTION}
"""By field of Program."""
