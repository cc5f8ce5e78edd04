"""The generated headers: the numbers and row layouts of `npulens.program`, for the C++ side."""

from collections.abc import Iterable
from enum import Enum

import numpy as np

from npulens.program import layout, registers, thread_faults, threads, vocabulary
from npulens.program.opcodes import Opcode

_ENUMS: dict[str, type[Enum]] = {
    "opcode": Opcode,
    "pipe": vocabulary.Pipe,
    "peer_pipe": vocabulary.Pipe,
    "origin": vocabulary.Origin,
    "dtype": vocabulary.DType,
    "result_dtype": vocabulary.DType,
    "mode": vocabulary.Mode,
    "memory": vocabulary.Memory,
    "access": vocabulary.Access,
    "kind": vocabulary.CoreKind,
}
"""The columns that hold an enumeration."""

_ROWS = {
    "Instruction": layout.INSTRUCTION,
    "Operand": layout.OPERAND,
    "MaskRow": layout.MASK,
    "CoreRow": layout.CORE,
    "BufferRow": layout.BUFFER,
    "AllocationRow": layout.ALLOCATION,
    "WrittenRow": layout.WRITTEN_RANGE,
}


_FAMILIES = {
    "generated_registers.h": registers,
    "generated_threads.h": threads,
    "generated_thread_faults.h": thread_faults,
}
"""Each lists its `ENUMS` by column and its `ROWS` by C++ name."""


def generated_headers() -> dict[str, str]:
    """By file name."""
    enums: list[type[Enum]] = [*_ENUMS.values(), vocabulary.KernelKind, vocabulary.CrossCoreScope]
    bits = ", ".join(str(vocabulary.DTYPE_BITS[dtype]) for dtype in vocabulary.DType)
    constants = [
        f"constexpr int32_t kNone = {layout.NONE};",
        f"constexpr int kMemoryCount = {len(vocabulary.Memory)};",
        f"constexpr uint8_t kDTypeBits[] = {{{bits}}};",
    ]
    headers = {"generated.h": _header("<stdint.h>", [*constants, *_declarations(enums, _ROWS, _ENUMS)])}
    for name, family in _FAMILIES.items():
        declarations = _declarations(family.ENUMS.values(), family.ROWS, _ENUMS | family.ENUMS)
        headers[name] = _header('"npulens/generated.h"', declarations)
    return headers


def _header(include: str, declarations: list[str]) -> str:
    opening = ["// Generated from npulens.program.", "#pragma once", f"#include {include}"]
    return "\n".join([*opening, "namespace npulens {", *declarations, "}", ""])


def _declarations(
    enums: Iterable[type[Enum]], rows: dict[str, np.dtype[np.void]], columns: dict[str, type[Enum]]
) -> list[str]:
    return [*map(_enum, dict.fromkeys(enums)), *(_struct(name, row, columns) for name, row in rows.items())]


def _enum(enum: type[Enum]) -> str:
    """Members are spelt `kLikeThis`, since users define macros such as M and S."""
    members = enum.__members__
    values = ", ".join(
        f"k{name.title().replace('_', '')} = {member.value}" for name, member in members.items()
    )
    width = 8 if max(member.value for member in members.values()) < 256 else 32
    text = f"enum class {enum.__name__} : uint{width}_t {{ {values} }};"
    if enum is vocabulary.Mode:
        return text
    by_value = {member.value: name for name, member in members.items()}
    names = ", ".join(f'"{by_value.get(value, "")}"' for value in range(max(by_value) + 1))
    return f"""{text}
inline const char* name_of({enum.__name__} value) {{
  static const char* const names[] = {{{names}}};
  return names[int(value)];
}}"""


def _struct(name: str, row: np.dtype[np.void], columns: dict[str, type[Enum]]) -> str:
    fields = []
    for column in row.names or ():
        kind = columns[column].__name__ if column in columns else _type_of(row[column].base)
        kind = "float" if kind == "float32_t" else kind
        fields.append(f"  {kind} {column}{''.join(f'[{size}]' for size in row[column].shape)};")
    return "\n".join(
        [f"struct {name} {{", *fields, "};", f"static_assert(sizeof({name}) == {row.itemsize});"]
    )


def _type_of(number: np.dtype[np.generic]) -> str:
    return "double" if number == np.float64 else f"{number.name}_t"
