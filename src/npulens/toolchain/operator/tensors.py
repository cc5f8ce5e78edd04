"""From what the user gives for a tensor to an array: `fp16[8,2048]`, a .npy file, or an array of any kind."""

import math
import os
import re
import zlib
from dataclasses import dataclass
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from npulens.errors import InputError
from npulens.user_files import require_size

Array = NDArray[Any]
MAX_RANK = 25
MAX_BYTES = 8 << 30
_HEADER_BYTES = 1 << 16


class Type(NamedTuple):
    enumerator: str
    number: int
    in_kernel: str
    numpy: Any


TYPES = {
    "fp32": Type("DT_FLOAT", 0, "float", np.float32),
    "fp16": Type("DT_FLOAT16", 1, "half", np.float16),
    "int8": Type("DT_INT8", 2, "int8_t", np.int8),
    "int32": Type("DT_INT32", 3, "int32_t", np.int32),
    "uint8": Type("DT_UINT8", 4, "uint8_t", np.uint8),
    "int16": Type("DT_INT16", 6, "int16_t", np.int16),
    "uint16": Type("DT_UINT16", 7, "uint16_t", np.uint16),
    "uint32": Type("DT_UINT32", 8, "uint32_t", np.uint32),
    "int64": Type("DT_INT64", 9, "int64_t", np.int64),
    "uint64": Type("DT_UINT64", 10, "uint64_t", np.uint64),
    "fp64": Type("DT_DOUBLE", 11, "double", np.float64),
    "bool": Type("DT_BOOL", 12, "bool", np.bool_),
    "complex64": Type("DT_COMPLEX64", 16, "complex64", np.complex64),
    "bf16": Type("DT_BF16", 27, "bfloat16_t", ml_dtypes.bfloat16),
    "int4": Type("DT_INT4", 29, "int4b_t", ml_dtypes.int4),
    "fp8_e5m2": Type("DT_FLOAT8_E5M2", 35, "fp8_e5m2_t", ml_dtypes.float8_e5m2),
    "fp8_e4m3fn": Type("DT_FLOAT8_E4M3FN", 36, "fp8_e4m3fn_t", ml_dtypes.float8_e4m3fn),
    "fp8_e8m0": Type("DT_FLOAT8_E8M0", 37, "fp8_e8m0_t", ml_dtypes.float8_e8m0fnu),
    "fp4_e2m1": Type("DT_FLOAT4_E2M1", 40, "fp4x2_e2m1_t", ml_dtypes.float4_e2m1fn),
}
"""By the names of `graph/types.h`."""

_TWO_TO_A_BYTE = ("int4", "fp4_e2m1")
_SAVED_AS = {"int4": np.int8} | {name: np.float32 for name in TYPES if name.startswith(("bf", "fp8", "fp4"))}
_NAME_OF_DTYPE = {np.dtype(each.numpy): name for name, each in TYPES.items()}
_SPELLINGS = {
    spelling: name
    for name, each in TYPES.items()
    for spelling in (name, each.in_kernel, np.dtype(each.numpy).name)
}
_SHAPED = re.compile(r"\s*(\w+)\s*\[([^\]]*)\]\s*")


@dataclass(frozen=True)
class Tensor:
    type: str
    shape: tuple[int, ...]
    values: Array | None = None
    """None where only a shape was given."""

    def __post_init__(self) -> None:
        size_bytes = math.prod(self.shape) * np.dtype(TYPES[self.type].numpy).itemsize
        if len(self.shape) > MAX_RANK or size_bytes > MAX_BYTES:
            raise InputError(f"{self} is over the limit of {MAX_RANK} dimensions and {MAX_BYTES >> 30} GiB.")

    def __str__(self) -> str:
        return f"{self.type}[{','.join(map(str, self.shape))}]"

    def to_bytes(self, seed: str) -> Array:
        """As on the device. Without values: floats in [-1, 1) or integers in [0, 8), the same every time."""
        values = self.values
        if values is None:
            random = np.random.default_rng(zlib.crc32(seed.encode()))
            if "int" in self.type or self.type == "bool":
                values = random.integers(2 if self.type == "bool" else 8, size=self.shape, dtype=np.int8)
            else:
                values = np.asarray(random.random(self.shape, np.float32)) * 2 - 1
                values = np.exp2(values) if self.type == "fp8_e8m0" else values  # It has no sign.
        flat = np.ascontiguousarray(values, TYPES[self.type].numpy).reshape(-1).view(np.uint8)
        if self.type not in _TWO_TO_A_BYTE:
            return flat
        nibbles = np.pad(flat & 15, (0, flat.size % 2))
        return np.asarray(nibbles[::2] | nibbles[1::2] << 4)

    def from_bytes(self, data: Array) -> Array:
        if self.type in _TWO_TO_A_BYTE:
            data = np.stack([data & 15, data >> 4], axis=1).reshape(-1)[: math.prod(self.shape)]
        return np.reshape(data.view(np.dtype(TYPES[self.type].numpy)), self.shape)


def tensor_of(name: str, given: object) -> Tensor:
    if not isinstance(given, str | os.PathLike):
        return _of_array(name, _array(name, given))
    text = os.fspath(given)
    if shaped := _SHAPED.fullmatch(text):
        dims = [dim.strip() for dim in shaped[2].split(",")] if shaped[2].strip() else []
        if not all(dim.isdecimal() and len(dim) < 19 for dim in dims):
            raise InputError(f"{name}={text}: a shape is whole numbers between commas, as in fp16[8,2048].")
        return Tensor(_type_named(name, shaped[1]), tuple(map(int, dims)))
    prefix, colon, path = text.partition(":")
    if colon and prefix.lower() in _SPELLINGS:
        return _of_array(name, _load(name, path).astype(TYPES[_type_named(name, prefix)].numpy))
    return _of_array(name, _load(name, text))


def save(path: Path, array: Array) -> None:
    """.npy has no bf16, int4 or small floats, so they are widened, which loses nothing."""
    wider = _SAVED_AS.get(_NAME_OF_DTYPE[array.dtype])
    np.save(path, array.astype(wider) if wider else array)


def _type_named(name: str, spelling: str) -> str:
    if spelling.lower() not in _SPELLINGS:
        raise InputError(f"{name}: {spelling} is not a type. The types are {', '.join(TYPES)}.")
    return _SPELLINGS[spelling.lower()]


def _of_array(name: str, array: Array) -> Tensor:
    if array.dtype.fields:  # A structure goes as its bytes.
        array = np.frombuffer(array.tobytes(), np.uint8)
    if (dtype := array.dtype.newbyteorder("=")) not in _NAME_OF_DTYPE:
        raise InputError(f"{name} is an array of {array.dtype}. The types are {', '.join(TYPES)}.")
    return Tensor(_NAME_OF_DTYPE[dtype], array.shape, array)


def _load(name: str, path: str) -> Array:
    try:
        require_size(Path(path).expanduser(), MAX_BYTES + _HEADER_BYTES, "a tensor")
        with Path(path).expanduser().open("rb") as file:
            array: Array = np.lib.format.read_array(file)
    except OSError as error:
        raise InputError(
            f"{name}={path}: {error.strerror}. Give a .npy file, or a type and shape such as fp16[8,2048]."
        ) from error
    except (ValueError, MemoryError, OverflowError, TokenError) as error:
        raise InputError(f"{name}={path} is not a whole array as numpy.save writes one: {error}.") from error
    return array.view(ml_dtypes.bfloat16) if array.dtype == "V2" else array  # How NumPy saves bf16.


def _array(name: str, given: Any) -> Array:
    if isinstance(given, np.ndarray | np.generic):
        return np.asarray(given)
    if isinstance(given, bytes):
        return np.frombuffer(given, np.uint8)
    if not hasattr(given, "__dlpack__"):
        raise InputError(f"{name} is a {type(given).__name__}. Give a NumPy array, or a tensor with DLPack.")
    try:
        if str(getattr(given, "dtype", "")) == "torch.bfloat16":  # NumPy's DLPack has no bf16.
            return np.from_dlpack(given.float()).astype(ml_dtypes.bfloat16)
        return np.from_dlpack(given)
    except (BufferError, RuntimeError) as error:
        raise InputError(f"{name} cannot be read through DLPack: {error}") from error
