"""Write docs/supported-api.md from the headers, as the preprocessor sees them on each architecture.

Run `python scripts/supported_api.py` after adding a call.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from npulens.architectures import ARCH_MACROS, THREADS_ARCH
from npulens.toolchain import runtime
from npulens.toolchain.compiler import find_compiler

PAGE = Path(__file__).parent.parent / "docs/supported-api.md"
INTRODUCTION = """\
# Supported API

These are the functions and classes that compile on each architecture. A call that is not here is a compile
error that names it. A listed call may still refuse some types or modes, and then says so. Parameter
structures, constants and macros are left out. The table is about npulens: the vendor's compiler may refuse a
call that a chip lacks, where npulens runs it as on dav-2201. The last section lists what is
[accepted without effect](#accepted-without-effect).

`python scripts/supported_api.py` writes this page from the headers, and a test keeps it current.
"""
WITHOUT_EFFECT = """\
## Accepted without effect

In npulens these change no value, check or time. The last column says what they do on a device.

| Family | Argument or call | On a device |
| --- | --- | --- |
| L2 | The `LAST_VICTIM` and `PERSISTENT` modes, which print a warning | The order of eviction |
| L2 | `SetL2CacheHint`'s `rwMode`: a hint holds for reads and writes | Either one alone |
| Queues | Depth, except in `VacantInQue`; `TQueConfig`'s sizes; `TBufPool`'s limit | Scalar bookkeeping |
| Vector | `GatherMaskMode`, reserved fields of repeat parameters, a copy's `sid` | Reserved |
| Vector | A precision config's digits; its subnormal mode does count | The last place, and time |
| Vector | `asc_squeeze`'s strides of `dst`, and the block stride of its bits | Undocumented |
| Registers | `__no_simd_vf_fusion__` | Keeps vector functions apart |
| Registers | The mask of an interleaving store | Nothing |
| Cube | `SetFixPipeConfig`'s `reluPre` and `isUnitFlag` | Reserved; clears L0C's unit flags |
| Cube | `asc_set_l0c2gm_lrelu_alpha`, `asc_set_l0c2gm_relu_alpha`, `asc_set_l0c2gm_quant_post` | \
Parameters of modes that npulens refuses |
| Atomics | `SetStoreAtomicConfig` and its C spellings, which can be read back | \
The scalar unit's atomic store |
| High-level | `isBasicBlock`, `isReuseSource` outside reductions, constant shapes, `CumSum`'s algorithm, \
`SortConfig`'s type, `DropOut`'s `isInitBitMode`, `AscendQuant`'s sizes | Other steps to the same result |
| High-level | `TopK`'s `sorted`: the result is always sorted | May leave it unsorted |
| High-level | `Sum`'s `reduceDim`, `UnPad`'s `leftPad` | Reserved |
| High-level | `sharedTmpBuffer` of a call that stays in registers on dav-3510 | May be overwritten |
| Host | Timeouts, flags of streams and events, `aclrtMalloc`'s policy, the kind of a copy, \
`aclInit`'s file | Settings of the driver |
| Operators | Graph-mode settings, `SetScheduleMode`, logs other than errors | Settings of the framework |

These take one scalar instruction and do nothing else: `DataCachePreload`, `ICachePreLoad`,
`SetNextTaskStart`, `WaitPreTaskEnd`, `SetSyncBaseAddr`, `NdDmaDci`, `SetMMRowMajor`, `SetMMColumnMajor`,
`SetMMLayoutTransform`, their spellings in the C API, `asc_enable_fp8` and `asc_enable_hif8`.
"""
FOLDER_TITLES = {
    "basic": "Basic API",
    "highlevel": "High-level API",
    "c_api": "C API",
    "tensor_api": "Tensor API",
    "simt": "SIMT",
    "simt_api": "SIMT",
    "intrinsics": "Intrinsics",
    "tiling": "Host tiling",
    "acl": "Host runtime",
    "runtime": "Host runtime",
    "graph": "Host types",
    "utils": "Utilities",
    "securec": "Safe C functions",
}
OWN_NAMESPACE = "npulens"
THREADS_ARCH_ONLY = ("simt", "tensor_api")

_LINE_MARKER = re.compile(r'^# \d+ "(.*)".*$', re.MULTILINE)
_TOKEN = re.compile(r"""^#.*|"(?:\\.|[^"\\])*"|\w[\w']*|'(?:\\.|[^'\\])*'|->|<=|>=|<<|\S""", re.MULTILINE)
_ALIAS = re.compile(r"[\w ]+ (?:\( )?[&*] (\w+) [=)]")
_NOT_CALLS = {"decltype", "alignas", "sizeof", "__attribute__"}
_OTHER_STATEMENTS = {"using", "typedef", "static_assert", "enum", "struct", "union", "operator", "="}


def entry_headers() -> list[str]:
    """Those that no other header includes: what they bring in may depend on the architecture."""
    headers = {name: text for name, text in runtime.sources().items() if name.startswith("include/")}
    everything = b"".join(headers.values())
    names = (name.removeprefix("include/") for name in headers)
    roots = [name for name in names if f'#include "{name}"'.encode() not in everything]
    return ["kernel_operator.h", *(name for name in roots if not name.startswith(OWN_NAMESPACE))]


def tokens_of(arch: str) -> Iterator[tuple[str, str]]:
    """Each token of our own headers, with its header."""
    folder = runtime.header_folder()
    flags = [f"-D{name}={value}" for name, value in ARCH_MACROS[arch].items()]
    flags += ["-DNPULENS_SIMT"] if arch == THREADS_ARCH else []
    headers = [
        name for name in entry_headers() if arch == THREADS_ARCH or not name.startswith(THREADS_ARCH_ONLY)
    ]
    flags += [word for name in headers for word in ("-include", str(folder / name))]
    status, text = find_compiler().run(
        "-std=c++17", "-w", "-I", folder, *flags, "-E", "-x", "c++", "/dev/null"
    )
    if status:
        raise SystemExit(text)
    pieces = _LINE_MARKER.split(text)
    for file, code in zip(pieces[1::2], pieces[2::2], strict=True):
        if Path(file).is_relative_to(folder):
            header = Path(file).relative_to(folder).as_posix()
            yield from ((header, word) for word in _TOKEN.findall(code) if not word.startswith("#"))


def declared_name(head: list[str]) -> str | None:
    """The function or class that a statement declares, from its words ahead of any body."""
    if alias := _ALIAS.match(" ".join(head)):
        return alias[1]
    brackets = angles = 0
    for index, word in enumerate(head):
        if not brackets and not angles:
            if word in _OTHER_STATEMENTS:
                return None
            if word == "class":
                return head[index + 1]
            if word == "(" and head[index - 1] not in _NOT_CALLS:
                is_member = head[index - 2 : index - 1] == [":"]
                return head[index - 1] if head[index - 1].isidentifier() and not is_member else None
        brackets += (word in "([") - (word in ")]")
        angles += 0 if brackets else (word == "<") - (word == ">")
    return None


def declarations(tokens: Iterator[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Each public name with its header. A function that can only refuse does not count."""
    scopes: list[str] = []
    head: list[str] = []
    for header, word in tokens:
        is_nested = head.count("(") > head.count(")")
        if word not in "{};" or is_nested:
            head.append(word)
            continue
        if word == "}":
            scopes.pop()
        elif word == "{" and ("namespace" in head[:2] or head == ["extern", '"C"']):
            scopes.append("".join(head[1:]))
        else:
            body = "".join(_body(tokens)) if word == "{" else ""
            refuses = re.match(r"(return)?(::)?npulens::unsupported\(", body) or head[-2:] == ["=", "delete"]
            is_public = not any(scope.startswith(OWN_NAMESPACE) for scope in (header, *scopes))
            if is_public and not refuses and (name := declared_name(head)):
                yield header, name
        head = []


def _body(tokens: Iterator[tuple[str, str]]) -> Iterator[str]:
    depth = 1
    for _, word in tokens:
        depth += (word == "{") - (word == "}")
        if not depth:
            return
        yield word


def family_of(header: str) -> tuple[int, str]:
    """Its title, after a number that puts the titled folders first."""
    path = PurePosixPath(header)
    folder, *rest = [*path.parent.parts[:2], path.stem][:2]
    rank = [*FOLDER_TITLES, folder].index(folder)
    return rank, ": ".join([FOLDER_TITLES.get(folder, folder), *rest]).replace("_", " ")


def page() -> str:
    archs_of: dict[tuple[tuple[int, str], str], set[str]] = defaultdict(set)
    for arch in ARCH_MACROS:
        for header, name in declarations(tokens_of(arch)):
            archs_of[family_of(header), name].add(arch)
    rows = defaultdict(list)
    for (family, name), archs in sorted(archs_of.items()):
        rows[family, tuple("yes" if arch in archs else "no" for arch in ARCH_MACROS)].append(f"`{name}`")
    table = [["Family", "Calls", *ARCH_MACROS], ["---"] * (2 + len(ARCH_MACROS))]
    table += [[title, ", ".join(names), *marks] for ((_, title), marks), names in rows.items()]
    calls = "".join(f"| {' | '.join(cells)} |\n" for cells in table)
    return "\n".join([INTRODUCTION, calls, WITHOUT_EFFECT])


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
