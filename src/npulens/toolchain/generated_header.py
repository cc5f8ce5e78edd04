"""`npulens/generated.h`: the numbers and row layouts of `npulens.program`, for the C++ side."""

from enum import Enum

import numpy as np

from npulens.program import layout, vocabulary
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


def generated_header() -> str:
    enums: list[type[Enum]] = [
        *dict.fromkeys(_ENUMS.values()),
        vocabulary.KernelKind,
        vocabulary.CrossCoreScope,
    ]
    bits = ", ".join(str(vocabulary.DTYPE_BITS[dtype]) for dtype in vocabulary.DType)
    lines = [
        "// Generated from npulens.program.",
        "#pragma once",
        "#include <stdint.h>",
        "namespace npulens {",
        f"constexpr int32_t kNone = {layout.NONE};",
        f"constexpr uint8_t kDTypeBits[] = {{{bits}}};",
        *map(_enum, enums),
        *(_struct(name, row) for name, row in _ROWS.items()),
        "}",
    ]
    return "\n".join(lines) + "\n"


def _enum(enum: type[Enum]) -> str:
    """Members are spelt `kLikeThis`, since users define macros such as M and S."""
    members = enum.__members__
    values = ", ".join(
        f"k{name.title().replace('_', '')} = {member.value}" for name, member in members.items()
    )
    width = 8 if max(member.value for member in members.values()) < 256 else 16
    text = f"enum class {enum.__name__} : uint{width}_t {{ {values} }};"
    if enum is vocabulary.Mode:
        return text
    names = ", ".join(f'"{name}"' for name in members)
    return f"""{text}
inline const char* name_of({enum.__name__} value) {{
  static const char* const names[] = {{{names}}};
  return names[int(value)];
}}"""


def _struct(name: str, row: np.dtype[np.void]) -> str:
    fields = []
    for column in row.names or ():
        kind = _ENUMS[column].__name__ if column in _ENUMS else f"{row[column].base.name}_t"
        fields.append(f"  {kind} {column}{''.join(f'[{size}]' for size in row[column].shape)};")
    return "\n".join(
        [f"struct {name} {{", *fields, "};", f"static_assert(sizeof({name}) == {row.itemsize});"]
    )
