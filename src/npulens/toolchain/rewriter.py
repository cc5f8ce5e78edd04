"""Turn preprocessed Ascend C into C++, moving no line.

    __global__ __vector__ void add(float* x) { BODY }
    add<<<8, nullptr, stream>>>(x);

becomes, in effect,

    void add(float* x) { npulens::run_kernel({"add", 0, 1, true}, [=]() mutable { BODY }); }
    (npulens::configure_launch(8, nullptr, stream), add(x));

So a kernel stays an ordinary function, to be declared, overloaded, instantiated and linked like any other,
and each core runs a copy of the closure, with its own copy of the arguments. See `npulens/launch.h`.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from npulens.errors import InputError
from npulens.toolchain import launch_stubs, outline, simt
from npulens.toolchain.edits import Edit, after, apply, before, replace
from npulens.toolchain.kernel_kind import Cores
from npulens.toolchain.on_chip_variables import MEMORY_OF_SPACE, on_chip_variables
from npulens.toolchain.outline import DeviceFunction
from npulens.toolchain.preprocessed import Preprocessed
from npulens.toolchain.probes import probes
from npulens.toolchain.register_loops import register_loops
from npulens.toolchain.specialisations import member_specialisations
from npulens.toolchain.ssbuf import ssbuf_accesses
from npulens.toolchain.vector_scopes import vector_scopes

BUILT_IN_TYPES = {"__fp16": "half", "__bf16": "bfloat16_t"}
QUALIFIERS = frozenset(
    {*outline.DEVICE_QUALIFIERS, *MEMORY_OF_SPACE, "__host__", "__vector__", "__cube__", "__kfc_workspace__"}
    - {"aicore"}
)
ANNOTATIONS = frozenset(
    {
        "__mix__",
        "__schedmode__",
        "KERNEL_TASK_TYPE_DEFAULT",
        "KERNEL_TASK_TYPE",
        "__launch_bounds__",
        "__maxnreg__",
    }
)
"""These take arguments. They and the qualifiers must pass through the preprocessor unexpanded."""

_QUALIFIER = re.compile(rf"\b(?:{'|'.join(sorted(QUALIFIERS))})\b")
_HOST_MAY_NEED = frozenset({"constexpr", "auto", "host", "__host__", "__host_aicore__"})
_TURN = "::npulens::loop_turn()"
_OPEN_TURN = "::npulens::open_turn()"


class Role(Enum):
    """What one compilation of a file provides."""

    WHOLE = "whole"
    HOST = "host"
    CUBE = "cube"
    VECTOR = "vector"


@dataclass(frozen=True)
class Unit:
    """What the passes over one file share."""

    name: str
    """Tells its kernels from those of the same name in other files."""
    cores: dict[str, Cores]
    """By `kernel_key`."""
    auto_sync: bool
    for_clang: bool
    coupled: bool = False
    launch_stubs: bool = False
    workspace_index: int | None = None
    """Which parameter of each kernel is its workspace, counted from the end."""
    has_threads: bool = False
    """Whether the architecture has SIMT."""
    enable_simt: bool = False
    unprobed: frozenset[str] = frozenset()
    """Lines, as `file:number`, that do not compile with probes."""


def kernel_key(source: Preprocessed, kernel: DeviceFunction) -> str:
    return source.place_of(kernel.parameters) + kernel.name


def rewrite(source: Preprocessed, functions: list[DeviceFunction], unit: Unit, role: Role) -> str:
    edits = [*_erase_qualifiers(source), *_launches(source)]
    if not unit.for_clang:
        edits += member_specialisations(source)
    for function in functions:
        if function.is_kernel:
            edits += _kernel(source, function, unit, role)
        if unit.launch_stubs and role in (Role.WHOLE, Role.HOST) and launch_stubs.has_stub(function):
            edits.append(after(source, function.body[-1], launch_stubs.definition(source, function)))
        elif role is Role.HOST and not function.is_kernel and _HOST_MAY_NEED.isdisjoint(function.head):
            # Without __NPU_ARCH__, the host's pass can take a branch written for another architecture.
            edits.append(replace(source, function.body[0], function.body[-1], "{ __builtin_trap(); }"))
        if unit.has_threads:
            edits += simt.bound_edits(source, function, unit.enable_simt)
        edits += _loops(source, function)
        if unit.has_threads:  # The same architecture has registers.
            edits += register_loops(source, function)
        edits += vector_scopes(source, function)
        edits += _on_chip_casts(source, function)
        edits += _library_calls(source, function, unit)
    edits += on_chip_variables(source, functions, unit.has_threads)
    if unit.has_threads and role is not Role.HOST:
        for kernel in simt.hybrid_kernels(source, functions):
            edits.append(after(source, kernel.body[0], " ::npulens::probe::need_all_values();"))
        edits += ssbuf_accesses(source, functions)
        threaded = simt.thread_functions(source, functions, unit.enable_simt)
        edits += [*simt.lockstep_edits(source, threaded), *probes(source, threaded, unit.unprobed)]
    return apply(source.text, edits)


def _plain(source: Preprocessed, first: int, last: int) -> str:
    return _QUALIFIER.sub("", source.spelled(first, last))


def _erase_qualifiers(source: Preprocessed) -> Iterator[Edit]:
    for section in source.sections:
        if not section.is_users:
            for found in _QUALIFIER.finditer(source.text, section.start, section.end):
                yield Edit(found.start(), found.end(), " ")
    for index, word in enumerate(source.words):
        if word in QUALIFIERS:
            yield replace(source, index, index)
        elif word in ANNOTATIONS and source.words[index + 1] == "(":
            yield replace(source, index, source.partner[index + 1])
        elif word == "__mix__":
            yield replace(source, index, index)
        elif word == "aicore" and (tokens := outline.bracketed_qualifier(source, index)):
            yield replace(source, tokens[0], tokens[-1])
        elif word in BUILT_IN_TYPES:
            yield replace(source, index, index, BUILT_IN_TYPES[word])
        elif word == "__inline__" and "inline" in source.words[max(0, index - 3) : index + 4]:
            yield replace(source, index, index)


def _launches(source: Preprocessed) -> Iterator[Edit]:
    words = source.words
    for index, word in enumerate(words):
        if word != "<<<" or words[index - 1] == "operator":
            continue
        stops = source.outside_brackets(index + 1)
        end = next(
            each for each in stops if words[each] in (";", "<<<") or words[each : each + 4] == [*">>>("]
        )
        if words[end] != ">":
            place = source.place_of(index)
            raise InputError(f"{place}: a launch is written kernel<<<blocks, nullptr, stream>>>(arguments).")
        configuration = _plain(source, index + 1, end)
        yield before(
            source, _callee_start(source, index - 1), f"(::npulens::configure_launch({configuration}), "
        )
        yield replace(source, index, end + 2, "")
        yield after(source, source.partner[end + 3], ")")


def _callee_start(source: Preprocessed, last: int) -> int:
    words = source.words
    while True:
        first = outline.name_start(source, max(last, 0))
        outer = words[first - 2]
        if words[first] == "[" and first:
            last = first - 1
        elif words[first - 1] not in ("::", ".", "->"):
            return first
        elif outer in ">]" or (outline.is_name(outer) and outer not in ("return", "else", "do")):
            last = first - 2
        else:
            return first - 1


def _kernel(source: Preprocessed, kernel: DeviceFunction, unit: Unit, role: Role) -> Iterator[Edit]:
    cores = unit.cores[kernel_key(source, kernel)]
    parameters = outline.parameters_of(source, kernel)
    is_simt = unit.has_threads and simt.is_simt_kernel(source, kernel, unit.enable_simt)
    traits = f"{unit.auto_sync:d}, {unit.coupled:d}, {is_simt:d}"
    facts = f'{{"{kernel.name}", {cores.cubes}, {cores.vectors}, {traits}}}'
    opening, closing = kernel.body[0], kernel.body[-1]
    if role is Role.WHOLE:
        call = f"::npulens::run_kernel({facts}, [=]() mutable {{"
    else:
        # Naming every argument gives the closure the same layout in each pass.
        captures = ", ".join(parameters)
        part = f"npulens_kernel*, 0x{unit.name[:15]}"
        runner = f"run_device_part<{part}, ::npulens::CoreKind::k{role.name.title()}>"
        runner = f"run_host_part<{part}>" if role is Role.HOST else runner
        call = f"struct npulens_kernel; ::npulens::{runner}({facts}, [{captures}]() mutable {{"
    if (
        role is Role.HOST
        or (role is Role.CUBE and not cores.cubes)
        or (role is Role.VECTOR and not cores.vectors)
    ):
        yield replace(source, opening, closing, f"{{ {call}}}); }}")
        return
    for index, (name, words) in enumerate(parameters.items(), -len(parameters)):
        if "__kfc_workspace__" in words:
            call += f" ::npulens::use_system_workspace({name});"
        elif index == unit.workspace_index and "*" in words:
            call += f" ::npulens::split_workspace({name});"
    for index in kernel.body:
        if source.words[index] in ("__func__", "__FUNCTION__"):
            yield replace(source, index, index, f'"{kernel.name}"')
    yield after(source, opening, call + (" ::npulens::simt::run_kernel([=]() mutable {" if is_simt else ""))
    yield replace(source, closing, closing, "}); }); }" if is_simt else "}); }")


def _loops(source: Preprocessed, function: DeviceFunction) -> Iterator[Edit]:
    labels = set()
    for index in function.body:
        word = source.words[index]
        if source.words[index + 1] == ":":
            labels.add(word)
        if word == "goto" and source.words[index + 1] in labels:  # It jumps back.
            yield before(source, index, f"if ({_OPEN_TURN}, {_TURN}, false) {{}} else ")
        if word == "do" and source.words[index + 1] == "{":
            yield after(source, index + 1, f"{_OPEN_TURN};")
        if word not in ("for", "while") or (closing := source.partner.get(index + 1)) is None:
            continue
        head = source.words[index + 2 : closing]
        if word == "while" and source.words[closing + 1] == ";":
            yield after(source, index + 1, f"{_OPEN_TURN}, {_TURN}, ")
            continue
        if word == "while" and not _declares(source, index + 2, closing):
            yield after(source, index + 1, f"{_OPEN_TURN}, ")
        turn = f"{_OPEN_TURN}, {_TURN}" if ";;" in "".join(head) else _TURN
        if source.words[closing + 1] == "{":
            yield after(source, closing + 1, f"{turn};")
        else:
            yield after(source, closing, f" if ({turn}, false) {{}} else ")


def _declares(source: Preprocessed, first: int, stop: int) -> bool:
    """A condition such as `int left = next()`, which takes no comma before it."""
    words = source.words
    return any(
        outline.is_name(words[each]) and words[each + 1] == "=" and words[each + 2] != "="
        for each in source.outside_brackets(first, stop)
    )


def _library_calls(source: Preprocessed, function: DeviceFunction, unit: Unit) -> Iterator[Edit]:
    """The C library's `assert` would abort, and so pass for a crash. Its `clock` differs from run to run."""
    for index in function.body:
        if source.words[index] == "__assert_fail":
            yield replace(source, index, index, "::npulens::fail_c_assertion")
        is_clock = source.words[index : index + 3] == ["clock", "(", ")"]
        if is_clock and unit.has_threads and source.words[index - 1] not in (".", "->", "::"):
            yield replace(source, index, index, "::npulens::simt::clock")


def _on_chip_casts(source: Preprocessed, function: DeviceFunction) -> Iterator[Edit]:
    """`(__ubuf__ float*)256` points 256 bytes into the running core's UB."""
    words = source.words
    for index in function.body:
        if words[index] not in MEMORY_OF_SPACE:
            continue
        address = f"(::npulens::AddressIn<::npulens::Memory::{MEMORY_OF_SPACE[words[index]]}>)"
        opening = index - 1 - (words[index - 1] in ("const", "volatile"))
        if words[opening - 1 : opening + 1] == ["reinterpret_cast", "<"]:
            closing = outline.angle_brackets(source, opening)[-1]
            if words[closing - 1] == "*" and closing + 1 in source.partner:
                yield after(source, closing + 1, f"(void*){address}(")
                yield before(source, source.partner[closing + 1], ")")
        elif words[opening] == "(" and words[(closing := source.partner.get(opening, index)) - 1] == "*":
            follows_name = outline.is_name(words[opening - 1]) and words[opening - 1] != "return"
            if not follows_name and words[opening - 1] != "]" and re.match(r"[\w(]|::", words[closing + 1]):
                yield after(source, closing, f"(void*){address}")
