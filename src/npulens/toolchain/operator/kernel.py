"""Build a kernel into a library with the entry of `operator/entry.h`.

An operator's kernel is built for one choice of types and one tiling key, behind a wrapper such as:

    #define DTYPE_X half
    #define TILING_KEY_VAR 1UL
    struct alignas(8) AddTiling { uint32_t length; };
    #define NpulensTilingData AddTiling
    #include "op_kernel/add.cpp"
    extern "C" void npulens_entry(...) { add<<<blocks, ub_bytes, stream>>>(...); }
"""

import ctypes
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from npulens.errors import InputError
from npulens.toolchain import runtime
from npulens.toolchain.kernel_kind import TASK_TYPES
from npulens.toolchain.operator.libraries import read_sources, shared_library
from npulens.toolchain.operator.project import Definition, Project, Registered, snake_case
from npulens.toolchain.operator.tensors import TYPES

Choice = tuple[str, int]
"""A parameter's type and format."""

_FORMATS = {"NCHW": 0, "NHWC": 1, "ND": 2, "NC1HWC0": 3, "FRACTAL_Z": 4, "FRACTAL_NZ": 29, "NCDHW": 30}
_KERNEL = re.compile(r"\b__global__\b[^;{}]*?\bvoid\s+(?:__\w+__\s+)*(\w+)\s*\(([^;{}]*)\)\s*\{")
_WITHOUT_SELECTIONS = (
    "#include <ascendc/host_api/tiling/template_argument.h>",
    "#undef ASCENDC_TPL_SEL\n#define ASCENDC_TPL_SEL(...)",
)
"""Only the host reads them, and they may run to thousands of lines."""
_NUMBER = r"(0[xX][0-9a-fA-F]+|\d+)[uUlL]*\b"


class Variant(NamedTuple):
    """A tiling key, and what ASCENDC_TPL_SEL states for it."""

    key: int
    task_type: str = ""
    structure: str = ""


@dataclass(frozen=True)
class Kernel:
    path: Path
    name: str
    """With its template arguments, if it has any."""
    parameters: tuple[str, ...]
    text: str
    """Of its file and the headers that it includes."""


def kernels_in(path: Path, flags: Sequence[str]) -> dict[str, Kernel]:
    text = "\n".join(read_sources([path], flags).values())
    return {name: Kernel(path, name, _names(declared), text) for name, declared in _KERNEL.findall(text)}


def _names(declared: str) -> tuple[str, ...]:
    parameters = re.sub(r"<[^<>]*>|=[^,]*", " ", declared).split(",")
    return tuple(words[-1] for each in parameters if len(words := re.findall(r"\w+", each)) > 1)


def kernel_library(
    kernel: Kernel, flags: Sequence[str], settings: Sequence[str] = (), threads: Sequence[int] = ()
) -> Path:
    """With `threads`, the shape of a block, it is launched as a SIMT kernel."""
    if hasattr(ctypes.CDLL(None), kernel.name):  # Such as `cos`: the device has no C library to clash with.
        settings = [*settings, f"#define {kernel.name} {kernel.name}_kernel"]
    arguments = (
        f'NPULENS_ARGUMENT({i}, "{name}", {kernel.name})' for i, name in enumerate(kernel.parameters)
    )
    block = f"dim3({', '.join(map(str, threads))}), " if threads else ""
    lines = [
        "#include <operator/entry.h>",
        *settings,
        "#define main npulens_unused_main",
        f'#include "{kernel.path}"',
        'extern "C" void npulens_entry(uint32_t blocks, uint32_t ub_bytes, void* stream,',
        "    const npulens::op::Argument* arguments) {",
        f"  {kernel.name}<<<blocks, {block}ub_bytes, stream>>>({', '.join(arguments)});",
        "}",
    ]
    return shared_library([kernel.path], flags, "\n".join(lines) + "\n")


def operator_library(
    project: Project, definition: Definition, choices: Sequence[Choice], variant: Variant
) -> Path:
    kernel = _kernel_of(project, definition)
    _require_branch(kernel, variant.key)
    settings = [
        f"#define TILING_KEY_VAR {variant.key}UL",
        *_type_macros(definition, choices, kernel),
        *_tiling_structures(project.registered, definition.name, kernel, variant),
        *_task_type(kernel, variant),
        *_own_traits(kernel),
    ]
    if arguments := _template_arguments(kernel):
        settings[:0] = _WITHOUT_SELECTIONS
        kernel = replace(kernel, name=f"{kernel.name}<{', '.join(arguments)}>")
    return kernel_library(kernel, project.kernel_flags(), settings)


def _template_arguments(kernel: Kernel) -> list[str]:
    """A kernel template's arguments are in its tiling key: see `template_argument.h`."""
    head = re.search(rf"\btemplate\s*<([^<>]*)>[\w\s]*\b__global__[\w\s]*\b{kernel.name}\s*\(", kernel.text)
    arguments = []
    for index, declared in enumerate(head[1].split(",") if head else ()):
        kind = " ".join(declared.partition("=")[0].split()[:-1])
        value = f"npulens::op::template_argument(npulens_template, TILING_KEY_VAR, {index})"
        is_type = kind in ("typename", "class")
        arguments.append(f"npulens::op::TypeNumbered<{value}>::Type" if is_type else f"({kind}){value}")
    return arguments


def _kernel_of(project: Project, definition: Definition) -> Kernel:
    name = definition.kernel_function or snake_case(definition.name)
    stem = definition.kernel_file or name
    files = sorted(project.kernel_files(), key=lambda path: path.stem != stem)
    kernels = (each for path in files for each in kernels_in(path, project.kernel_flags()).values())
    kernel = next((each for each in kernels if _plain(each.name) == _plain(name)), None)
    if not kernel:
        raise InputError(
            f"{project.folder}/op_kernel has no __global__ function {name} for {definition.name}."
        )
    expected = [each.name for each in (*definition.inputs, *definition.outputs)]
    expected += [*["shapeOut"] * bool(definition.shaped_by_kernel()), "workspace", "tiling"]
    if len(kernel.parameters) != len(expected):
        raise InputError(
            f"{kernel.path}: {kernel.name} takes {len(kernel.parameters)} arguments, but its OpDef calls for "
            f"{len(expected)}: {', '.join(expected)}."
        )
    return kernel


def _plain(name: str) -> str:
    return name.replace("_", "").lower()


def _key_value(word: str, text: str) -> int | None:
    """A key is written as a number, or as a name for one."""
    found = re.fullmatch(_NUMBER, word) or re.search(
        rf"\b{re.escape(word)}(?:[ \t]+|\s*=\s*)\(?{_NUMBER}", text
    )
    return int(found[1], 16 if "x" in found[1].lower() else 10) if found else None


def _require_branch(kernel: Kernel, key: int) -> None:
    words = re.findall(r"\bTILING_KEY_IS\s*\(\s*([^()]*?)\s*[()]", kernel.text)
    keys = {_key_value(word, kernel.text) for word in words}
    if keys and not keys & {key, None} and "TILING_KEY_LIST" not in kernel.text:
        raise InputError(
            f"{kernel.path}: the tiling function chose the key {key}, but {kernel.name} has no "
            f"TILING_KEY_IS({key}) branch. It has {', '.join(map(str, sorted(each or 0 for each in keys)))}."
        )


def _type_macros(definition: Definition, choices: Sequence[Choice], kernel: Kernel) -> Iterator[str]:
    constants = {each.enumerator: each.number for each in TYPES.values()}
    constants |= {f"FORMAT_{name}": number for name, number in _FORMATS.items()}
    if "matmul/tiling.h" in kernel.text:  # It has enumerators of the same names, so it must come first.
        yield "#include <tiling/tiling_api.h>"
    for name, number in constants.items():
        if re.search(rf"(?<![\w:]){name}\b", kernel.text):
            yield f"#define {name} {number}"
    inputs = [each.name for each in definition.inputs]
    outputs = [f"{each.name}_ref" if each.name in inputs else each.name for each in definition.outputs]
    for name, (type_name, format_number) in zip([*inputs, *outputs], choices, strict=True):
        if type_name not in TYPES:
            raise InputError(f"{name} is of type {type_name}, which is not supported by npulens yet.")
        yield f"#define DTYPE_{name.upper()} {TYPES[type_name].in_kernel}"
        yield f"#define ORIG_DTYPE_{name.upper()} {TYPES[type_name].number}"
        yield f"#define FORMAT_{name.upper()} {format_number}"


def _tiling_structures(
    registered: Registered, operator: str, kernel: Kernel, variant: Variant
) -> Iterator[str]:
    yield "#include <kernel_tiling/kernel_tiling.h>"
    fields = dict.fromkeys(registered.fields)
    known = kernel.text + runtime.sources()["include/kernel_tiling/kernel_tiling.h"].decode()
    structures = dict.fromkeys(field.structure for field in fields)
    for structure in structures:
        if not re.search(rf"\b(struct|class)\s+{structure}\s*\{{", known):
            yield f"struct alignas(8) {structure} {{"
            for field in (each for each in fields if each.structure == structure):
                kind, extent = field.type.split("::")[-1], f"[{field.length}]" if field.length else ""
                yield f"  {'alignas(8) ' if kind in structures else ''}{kind} {field.name}{extent};"
            yield "};"
    uses = dict(registered.uses)
    stated = re.search(r"\bREGISTER_TILING_DEFAULT\s*\(([^()]*)\)", kernel.text)
    registered_for_key = uses.get(f"{operator}_{variant.key}", uses.get(operator))
    default = variant.structure or (stated[1] if stated else registered_for_key)
    yield "#undef REGISTER_TILING_DEFAULT\n#define REGISTER_TILING_DEFAULT(...)\n#if 0"
    for condition, structure in re.findall(r'_FOR_TILINGKEY\s*\(\s*"(.*?)"\s*,([^()]*)\)', kernel.text):
        yield f"#elif {condition}\n#define NpulensTilingData {structure.strip()}"
    yield f"#else\n#define NpulensTilingData {default.strip()}\n#endif" if default else "#endif"


def _own_traits(kernel: Kernel) -> Iterator[str]:
    """A project written for a toolkit that lacked one of the API's type traits may define its own."""
    ours = runtime.sources()["include/basic/constants.h"].decode()
    for name in dict.fromkeys(re.findall(r"\bstruct\s+(\w+)\s*[{:]", kernel.text)):
        if re.search(rf"\b(using|struct) {name}\b", ours) and f"AscendC::{name}" not in kernel.text:
            yield f"#define {name} Own{name}"


def _task_type(kernel: Kernel, variant: Variant) -> Iterator[str]:
    stated = re.findall(r"\bKERNEL_TASK_TYPE\s*\(\s*(\w+)\s*,\s*(\w+)", kernel.text)
    names = [name for word, name in stated if _key_value(word, kernel.text) == variant.key]
    for name in (*names, variant.task_type):
        if cores := TASK_TYPES.get(name):
            yield f"#undef __global__\n#define __global__ __global__ __mix__({cores.cubes}, {cores.vectors})"
