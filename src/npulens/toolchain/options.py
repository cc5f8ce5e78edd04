"""The command line of the vendor's compiler, sorted by what each argument means here."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from npulens.architectures import DEFAULT_ARCH
from npulens.errors import InputError

SOURCE_SUFFIXES = (".asc", ".cce", ".cpp", ".cc", ".cxx", ".c")
VENDOR_LIBRARIES = (
    *("acl_rt", "ascend_dump", "ascend_hal", "ascendalog", "ascendc_runtime", "ascendcl", "c_sec"),
    *("error_manager", "graph_base", "mmpa", "nnopbase", "npu_drv", "npu_drv_camodel", "platform", "profapi"),
    *("register", "runtime", "runtime_camodel", "tiling_api", "unified_dlog"),
)
"""The runtime stands in for all of them."""

_WITH_VALUE = (
    "-o",
    "-x",
    "-D",
    "-U",
    "-I",
    "-isystem",
    "-iquote",
    "-include",
    "-L",
    "-l",
    "-MF",
    "-MT",
    "-MQ",
)
_WITH_SEPARATE_VALUE = ("-mllvm", "-Xlinker", "-Xclang", "--npu-arch", "--npu-soc", "-z")
_MAX_RESPONSE_DEPTH = 16
_MACRO = re.compile(r"\s*(?!\d)[\w$]+(?:[(\s].*)?")
_LINKER_FLAG = re.compile(r"-Wl,.*|-static-lib.*|-rdynamic|-pie|-no-pie|-fuse-ld=.*|-fopenmp|-fsanitize=.*")
_HOST_FLAG = re.compile(r"-fopenmp|-fsanitize=.*|-f(un)?signed-char|-fvisibility.*|-fwrapv")
_IGNORED = re.compile(
    r"-[OgWwfm].*|-s|-pthread|-pipe|-pedantic.*|-M[MP]?D?|-Xaicore-.*|-Xhost-.*|-Xclang|--sanitizer|--cce-.*"
    r"|--run-mode=.*|--gcc-toolchain=.*|--asc-.*|-v"
)
"""They steer the vendor's code generator or its warnings, or ask for what is always on."""


class Product(Enum):
    EXECUTABLE = "executable"
    OBJECT = "object"
    SHARED_LIBRARY = "shared library"
    STATIC_LIBRARY = "static library"


_PRODUCTS = {
    "-c": Product.OBJECT,
    "-dc": Product.OBJECT,
    "-shared": Product.SHARED_LIBRARY,
    "--shared": Product.SHARED_LIBRARY,
    "-lib": Product.STATIC_LIBRARY,
    "--cce-build-static-lib": Product.STATIC_LIBRARY,
}


@dataclass(frozen=True)
class Source:
    path: Path
    language: str = ""
    """As given by `-x`."""


@dataclass
class Options:
    inputs: list[Source | str] = field(default_factory=list)
    """Sources among the linker's arguments, in order."""
    output: Path | None = None
    product: Product = Product.EXECUTABLE
    arch: str = DEFAULT_ARCH
    soc: str = ""
    standard: str = "-std=c++17"
    macros: dict[str, str] = field(default_factory=dict)
    search_flags: list[str] = field(default_factory=list)
    host_flags: list[str] = field(default_factory=list)
    dependency_flags: list[str] = field(default_factory=list)
    auto_sync: bool = True
    enable_simt: bool = False
    core_target: str = ""
    launch_headers: Path | None = None
    """The folder for each kernel's aclrtlaunch_NAME.h."""


def parse_options(arguments: Sequence[str]) -> Options:
    options, language = Options(), ""
    for flag, value in _flags(arguments):
        if flag == "-x":
            language = "" if value == "none" else value
        elif flag:
            _apply(options, flag, value)
        elif value.lower().endswith(SOURCE_SUFFIXES) or (
            language and not re.search(r"\.(o|a|so[.\d]*)$", value)
        ):
            options.inputs.append(Source(Path(value), language))
        else:
            options.inputs.append(value)
    return options


def _response_file(path: Path, depth: int) -> list[str]:
    if depth == _MAX_RESPONSE_DEPTH:
        raise InputError(f"@{path}: response files name each other over {_MAX_RESPONSE_DEPTH} deep.")
    try:
        return shlex.split(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise InputError(f"@{path} cannot be read as arguments: {error}.") from error


def _flags(arguments: Sequence[str], depth: int = 0) -> Iterator[tuple[str, str]]:
    """Each flag and its value. A file is a value with no flag."""
    remaining = iter(arguments)
    for argument in remaining:
        if argument.startswith("@") and Path(argument[1:]).is_file():
            yield from _flags(_response_file(Path(argument[1:]), depth), depth + 1)
        elif not argument.startswith("-"):
            if argument.strip():
                yield "", argument
        elif re.match(r"(--|-dc|-fPIC|-O|-g)\S* +-", argument):  # CMake projects pack several into one.
            yield from _flags(argument.split(), depth)
        elif argument in _WITH_VALUE or argument in _WITH_SEPARATE_VALUE:
            if (value := next(remaining, None)) is None:
                raise InputError(f"{argument} needs a value.")
            yield argument, value
        elif argument != "-lib" and (flag := next(filter(argument.startswith, _WITH_VALUE), None)):
            yield flag, argument.removeprefix(flag)
        elif argument.startswith(("--npu-", "--cce-auto-sync", "--cce-aicore-arch")):
            yield argument.partition("=")[::2]
        else:
            yield argument, ""


def _apply(options: Options, flag: str, value: str) -> None:
    if flag == "-o":
        options.output = Path(value)
    elif flag in _PRODUCTS:
        options.product = _PRODUCTS[flag]
    elif flag == "-D":
        name, equals, text = value.partition("=")
        if not _MACRO.fullmatch(name):
            raise InputError(f"-D {value} does not start with a macro's name. Write it as -D NAME=VALUE.")
        options.macros[name] = text if equals else "1"
    elif flag == "-U":
        options.macros.pop(value, None)
    elif flag in ("-I", "-isystem", "-iquote", "-include"):
        # System headers are not rewritten, and the user's may hold kernels.
        options.search_flags += ["-I" if flag == "-isystem" else flag, value]
    elif flag in ("-MD", "-MMD", "-MP", "-MF", "-MT", "-MQ"):
        options.dependency_flags += [flag, value] if value else [flag]
    elif flag in ("-L", "-l", "-Xlinker", "-z"):
        options.inputs += [] if flag == "-l" and value in VENDOR_LIBRARIES else [flag, value]
    elif flag == "--npu-arch":
        options.arch = value or options.arch  # From CMake, if the project names none.
    elif flag == "--npu-soc":
        from npulens.chips import load_chip

        options.arch, options.soc = load_chip(value).arch, value
    elif flag == "--npu-launch-headers":
        options.launch_headers = Path(value)
    elif flag == "--cce-aicore-arch":
        options.core_target = value
    elif flag == "--enable-simt":
        options.enable_simt = True
    elif flag == "--cce-auto-sync":
        options.auto_sync = value not in ("off", "false")
    elif flag.startswith("-std="):
        options.standard = flag if re.search(r"\+\+(17|2.)$", flag) else options.standard
    elif _LINKER_FLAG.fullmatch(flag) or _HOST_FLAG.fullmatch(flag):
        options.inputs += [flag] if _LINKER_FLAG.fullmatch(flag) else []
        options.host_flags += [flag] if _HOST_FLAG.fullmatch(flag) else []
    elif not _IGNORED.fullmatch(flag):
        raise InputError(f"The option {flag} is not supported by npulens yet.")
