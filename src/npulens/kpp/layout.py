"""Layout: all that is known of a tensor, apart from where it is.

Layouts are interned, so that the rules about them can be cached by identity: a loop of a million
instructions is checked once for each distinct combination of operands.
"""

from dataclasses import dataclass
from functools import lru_cache
from math import prod
from typing import Any

from npulens.kpp.mistakes import boolean, integer, mistake, unknown, wrong_type
from npulens.program import DTYPE_BITS, DType, Memory

Shape = tuple[int, ...]

REGISTERS = "VEC"
MEMORIES = (*Memory.__members__, REGISTERS)
FORMATS = ("ND", "NZ", "NCHW", "NHWC", "NC1HWC0", "FRACTAL", "FRACTAL_NZ")
MOVABLE = {dtype.name: DTYPE_BITS[dtype] for dtype in DType if DType.NONE < dtype < DType.FP64}
BITS = {**MOVABLE, "BOOL": 8, "UINT1": 1, "UINT2": 2}
MAX_ELEMENTS = 2**31 - 1

cached = lru_cache(maxsize=1 << 14)


@dataclass(frozen=True, eq=False, slots=True)
class Layout:
    """An empty `dtype`, `shape` or `format` is not known yet."""

    memory: str
    dtype: str
    shape: Shape
    format: str
    ready: bool
    """It holds data, whether or not the model has written it."""
    strides: Shape
    """In elements."""
    whole: Shape
    """For a slice, the shape of the tensor that it was first cut from."""
    declared: bool
    """The script chose the shape, so a larger result is a mistake."""
    per_row: bool
    """It comes from a reduction or a broadcast, so it may meet a tensor of any multiple of its size."""

    def __str__(self) -> str:
        return f"{self.memory}({list(self.shape) or None},{self.dtype or None},{self.format or None})"

    @property
    def elements(self) -> int:
        return prod(self.shape)

    @property
    def bits(self) -> int:
        return BITS.get(self.dtype, 0)

    @property
    def size_bytes(self) -> int:
        return -(-self.elements * self.bits // 8)

    @property
    def frame(self) -> Shape:
        """The shape of the buffer that it lies in."""
        return self.whole or self.shape

    @property
    def span(self) -> int:
        """Elements from its first to its last."""
        return sum(max(size - 1, 0) * stride for size, stride in zip(self.shape, self.strides, strict=True))

    def changed(self, **fields: Any) -> "Layout":
        return _interned(*(fields.get(name, getattr(self, name)) for name in self.__slots__))

    def reshaped(self, shape: Shape) -> "Layout":
        if shape == self.shape:
            return self
        return self.changed(shape=shape, strides=_dense_strides(shape), declared=False)


_interned = cached(Layout)


def _dense_strides(shape: Shape) -> Shape:
    return tuple(prod(shape[axis + 1 :]) for axis in range(len(shape)))


def checked_name(what: str, name: object, known: Any) -> str:
    """One of the known names, or nothing for None."""
    if name is None:
        return ""
    if not isinstance(name, str) or name not in known:
        raise unknown(what, name, known)
    return name


def checked_shape(name: str, size: object) -> Shape:
    if not isinstance(size, list | tuple) or not size:
        raise wrong_type(name, "a list of one or more integers", size)
    shape = tuple(integer(f"Each axis of {name}", length, least=0) for length in size)
    if prod(filter(None, shape)) > MAX_ELEMENTS:
        raise mistake(f"{list(shape)} is over the limit of {MAX_ELEMENTS} elements. Use several tensors.")
    return shape


@lru_cache(maxsize=1 << 14, typed=True)
def declare(memory: object, dtype: object, format: object, is_inited: object, *size: object) -> Layout:
    memory_name = checked_name("memory", memory or "", MEMORIES)
    shape = checked_shape("size", list(size)) if size else ()
    return _interned(
        memory_name,
        checked_name("data type", dtype, BITS),
        shape,
        checked_name("format", format, FORMATS),
        boolean("is_inited", is_inited) or memory == "GM",
        _dense_strides(shape),
        (),
        bool(shape),
        False,
    )


@cached
def cut(layout: Layout, *axes: int) -> Layout:
    """The slice that has a length and a step for each leading axis. A step of 0 drops the axis."""
    lengths, steps = axes[::2], axes[1::2]
    kept = [axis for axis, step in enumerate(steps) if step]
    shape = tuple(lengths[axis] for axis in kept) + layout.shape[len(steps) :]
    strides = tuple(layout.strides[axis] * steps[axis] for axis in kept) + layout.strides[len(steps) :]
    if not shape:
        raise mistake(f"This index drops every axis of {layout}. Keep one with a range, as in [i:i + 1].")
    return layout.changed(shape=shape, strides=strides, whole=layout.frame, declared=True)


def require_complete(name: str, layout: Layout) -> None:
    missing = [what for what, value in (("dtype", layout.dtype), ("size", layout.shape)) if not value]
    missing += [] if layout.format else ["format"]
    if missing:
        raise mistake(f"{name}, {layout}, has no {' or '.join(missing)}. Declare it, or load it first.")
