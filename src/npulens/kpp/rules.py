"""Which operands a computation accepts, and what it leaves in its output."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from npulens.kpp import registers
from npulens.kpp.form import Form, Role
from npulens.kpp.layout import MAX_ELEMENTS, REGISTERS, Layout, Shape, cached, declare, require_complete
from npulens.kpp.mistakes import mistake
from npulens.program import BLOCK_BYTES, REPEAT_BYTES, Opcode

TRANSPOSE_ELEMENTS = 256
SORT_ELEMENTS = 32
SORTED_PAIR_BYTES = 8

_CUBE_TYPES = (
    ("FP16", "FP16", "FP16"),
    ("FP16", "FP16", "FP32"),
    ("BF16", "BF16", "FP32"),
    ("FP32", "FP32", "FP32"),
    ("INT4", "INT4", "INT32"),
    ("INT8", "INT8", "INT32"),
    ("UINT8", "UINT8", "UINT32"),
    ("UINT8", "INT8", "INT32"),
)


def same_shape(x: Layout, option: Any) -> Shape:
    return x.shape


def reduced_shape(x: Layout, group: int) -> Shape:
    last = x.shape[-1] // group
    return x.shape[:-1] if last <= 1 and len(x.shape) > 1 else (*x.shape[:-1], max(last, 1))


def broadcast_shape(x: Layout, copies: int) -> Shape:
    return (*x.shape[:-1], x.shape[-1] * copies)


def given_shape(x: Layout, shape: Shape) -> Shape:
    return shape


def sorted_shape(x: Layout, option: Any) -> Shape:
    return tuple(2 * length for length in x.shape)


def transposed_shape(x: Layout, option: Any) -> Shape:
    if x.elements != TRANSPOSE_ELEMENTS:
        raise mistake(f"vtranspose takes 16 by 16 elements, but {x} has {x.elements}.")
    return x.shape


@dataclass(frozen=True, eq=False)
class Rule:
    name: str
    dtypes: Mapping[str, tuple[str, ...]]
    """For each type of x, those of the result; the first is the default."""
    shape: Callable[[Layout, Any], Shape] = same_shape
    priced_on_output: bool = False
    y_like_x: bool = True
    """Otherwise y holds indices or a mask."""
    packs_output: bool = False
    """The hardware writes less than the shape that msKPP reports, so a smaller tensor will do."""

    @property
    def label(self) -> str:
        return self.name.upper() if self.needs_registers else self.name.upper().replace("_", "")

    @property
    def needs_registers(self) -> bool:
        return self.name.startswith("rv_")


@cached
def vector_form(rule: Rule, output: Layout, x: Layout, y: Layout | None, dtype: str, option: Any) -> Form:
    inputs = (x,) if y is None else (x, y)
    for name, layout in zip("xy", inputs, strict=False):
        require_complete(f"{name} of {rule.name}", layout)
    # vector_dup's x is a scalar, which may be anywhere.
    placed = (output,) if rule.name == "vector_dup" else (output, *inputs)
    memory = REGISTERS if rule.needs_registers or output.memory == REGISTERS else "UB"
    for layout in placed:
        if layout.memory != memory:
            raise mistake(f"{rule.name} works on tensors in {memory}, not on {layout}.")
    dtype = _result_dtype(rule, x, dtype)
    if y is not None and rule.y_like_x:
        _require_matching(rule.name, x, y)
    per_row = x.per_row or rule.shape in (reduced_shape, broadcast_shape)
    result = output.reshaped(rule.shape(x, option)).changed(
        dtype=dtype, format=x.format, ready=True, per_row=per_row
    )
    if result.size_bytes > MAX_ELEMENTS or x.size_bytes > MAX_ELEMENTS:
        raise mistake(f"{rule.name} works on more than the limit of {MAX_ELEMENTS} bytes. Tile it.")
    if output.declared and output.elements < result.elements and not rule.packs_output:
        raise mistake(f"{rule.name} gives {list(result.shape)}, which does not fit in its output, {output}.")
    elements = (result if rule.priced_on_output else x).elements
    operands = (result, *inputs)
    if memory == REGISTERS:
        lane = registers.EXECUTE
        return Form(
            rule.label, Role.COMPUTE, lane, Opcode.CUSTOM, operands, amount=elements, in_registers=True
        )
    opcode = Opcode[rule.label] if elements else Opcode.CUSTOM
    count = _repeats(opcode, elements, max(x.bits, result.bits))
    return Form(rule.label, Role.COMPUTE, "PIPE-V", opcode, operands, amount=elements, count=count)


def _repeats(opcode: Opcode, elements: int, bits: int) -> int:
    per_repeat = {Opcode.VBITSORT: SORT_ELEMENTS, Opcode.VMRGSORT: 8 * SORTED_PAIR_BYTES // bits}
    return -(-elements // per_repeat.get(opcode, 8 * REPEAT_BYTES // bits))


def _result_dtype(rule: Rule, x: Layout, asked: str) -> str:
    if x.dtype not in rule.dtypes:
        raise mistake(f"{rule.name} does not take {x.dtype}. It takes {', '.join(rule.dtypes)}.")
    results = rule.dtypes[x.dtype]
    if asked and asked not in results:
        raise mistake(f"{rule.name} cannot turn {x.dtype} into {asked}, only into {', '.join(results)}.")
    return asked or results[0]


def _require_matching(name: str, x: Layout, y: Layout) -> None:
    if x.dtype != y.dtype:
        raise mistake(f"{name} needs operands of one data type, not {x} and {y}. Convert with vconv.")
    if not (x.elements == y.elements or _spreads_over(y, x) or _spreads_over(x, y)):
        raise mistake(f"{name} cannot combine the sizes of {x} and {y}: neither broadcasts to the other.")


def _spreads_over(small: Layout, large: Layout) -> bool:
    """By NumPy's broadcasting, or as one value or one 32-byte block for each row."""
    if not small.elements or large.elements % small.elements:
        return False
    by_numpy = all(a in (1, b) for a, b in zip(small.shape[::-1], large.shape[::-1], strict=False))
    one_value = small.shape == large.shape[: len(small.shape)]
    one_block = small.shape[-1] * small.bits == 8 * BLOCK_BYTES and (
        small.shape[:-1] == large.shape[: len(small.shape) - 1]
    )
    return by_numpy or one_value or one_block or small.per_row


@cached
def accumulates(b: Layout, result_elements: int) -> bool:
    """Whether mmad's result lands in b itself. Otherwise b is a bias, and the result gets a new buffer."""
    return b.memory == "L0C" and b.elements >= result_elements


@cached
def cube_form(x: Layout, y: Layout, b: Layout) -> Form:
    for name, layout, memories in (("x", x, ["L0A"]), ("y", y, ["L0B"]), ("b", b, ["L0C", "BT"])):
        require_complete(f"{name} of mmad", layout)
        if layout.memory not in memories:
            raise mistake(f"mmad needs {name} in {' or '.join(memories)}, but it is {layout}.")
    if len(x.shape) != 2 or len(y.shape) != 2:
        raise mistake(f"mmad multiplies [M, K] by [K, N], not {list(x.shape)} by {list(y.shape)}.")
    (m, k), (y_rows, n) = x.shape, y.shape
    if k != y_rows:
        raise mistake(f"mmad has two values of K: x, {x}, has {k} columns, but y, {y}, has {y_rows} rows.")
    if (x.dtype, y.dtype, b.dtype) not in _CUBE_TYPES:
        known = "; ".join(" ".join(types) for types in _CUBE_TYPES)
        raise mistake(f"mmad does not take {x.dtype} {y.dtype} {b.dtype} for x, y and b. It takes {known}.")
    if b.elements < m * n and not b.elements == b.shape[-1] >= n:
        raise mistake(f"mmad gives [{m}, {n}], but b, {b}, is neither that large nor a bias of {n}.")
    format = x.format if b.format == "ND" else b.format
    result = declare("L0C", b.dtype, format, True, m, n)
    if accumulates(b, m * n):
        result = b.reshaped((m, n)).changed(format=format, ready=True)
    operands = (result, x, y, b)
    opcode = Opcode.MMAD if m * k * n else Opcode.CUSTOM
    return Form("MMAD", Role.COMPUTE, "PIPE-M", opcode, operands, amount=m * k * n, mkn=(m, k, n))
