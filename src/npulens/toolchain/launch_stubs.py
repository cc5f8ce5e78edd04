"""The C function through which a kernel-launch project starts each kernel, and the header that declares it.

    __global__ __aicore__ void add(GM_ADDR x, uint32_t length, Tiling tiling)

is started by `ACLRT_LAUNCH_KERNEL(add)(blocks, stream, x, length, &tiling)`, which calls

    extern "C" uint32_t aclrtlaunch_add(uint32_t, void*, const void* x, uint32_t length, const void* tiling);
"""

import re
from pathlib import Path
from typing import NamedTuple

from npulens.errors import InputError
from npulens.toolchain import outline
from npulens.toolchain.outline import DeviceFunction
from npulens.toolchain.preprocessed import Preprocessed

_NUMBER_WORD = re.compile(
    r"u?int(8|16|32|64|ptr)_t|size_t|bool|char|short|int|long|(un)?signed|float|double|const|std|::"
)


class _Parameter(NamedTuple):
    declared: str
    passed: str


def has_stub(kernel: DeviceFunction) -> bool:
    return kernel.is_kernel and "template" not in kernel.head


def definition(source: Preprocessed, kernel: DeviceFunction) -> str:
    arguments = ", ".join(each.passed for each in _parameters(source, kernel))
    launch = f"::npulens::configure_launch(blockDim, nullptr, stream); {kernel.name}({arguments});"
    return f" {_prototype(source, kernel)} {{ {launch} return 0; }}"


def write_header(folder: Path, source: Preprocessed, kernel: DeviceFunction) -> None:
    text = f"""// Written by npulens. A struct is passed by its address on the host.
#pragma once
#include "acl/acl.h"
#ifndef ACLRT_LAUNCH_KERNEL
#define ACLRT_LAUNCH_KERNEL(kernel) aclrtlaunch_##kernel
#endif
{_prototype(source, kernel)};
"""
    path = folder / f"aclrtlaunch_{kernel.name}.h"
    try:
        # An unchanged header keeps its date, so host code is not compiled again.
        if not path.is_file() or path.read_text(encoding="utf-8") != text:
            path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error


def _prototype(source: Preprocessed, kernel: DeviceFunction) -> str:
    declared = ["uint32_t blockDim", "void* stream", *(each.declared for each in _parameters(source, kernel))]
    return f'extern "C" uint32_t aclrtlaunch_{kernel.name}({", ".join(declared)})'


def _parameters(source: Preprocessed, kernel: DeviceFunction) -> list[_Parameter]:
    parameters: list[_Parameter] = []
    for group in outline.split_at_commas(source, kernel.parameters + 1, source.partner[kernel.parameters]):
        words, name = [source.words[index] for index in group], f"argument{len(parameters)}"
        if words in ([], ["void"]):
            continue
        words = words[: words.index("=")] if "=" in words else words
        type_words = words if _NUMBER_WORD.fullmatch(words[-1]) else words[:-1] or words
        if "*" in words:
            parameters.append(_Parameter(f"const void* {name}", f"::npulens::AnyPointer{{{name}}}"))
        elif all(map(_NUMBER_WORD.fullmatch, type_words)):
            parameters.append(_Parameter(f"{' '.join(type_words)} {name}", name))
        else:
            parameters.append(_Parameter(f"const void* {name}", f"::npulens::AnyStruct{{{name}}}"))
    return parameters
