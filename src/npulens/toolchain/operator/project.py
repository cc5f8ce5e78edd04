"""An operator project: its files, its compiler options, and what its host code registers."""

import re
from collections.abc import Sequence
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple

import msgspec

from npulens.errors import InputError
from npulens.toolchain.operator.libraries import read_sources, shared_library
from npulens.toolchain.operator.runner import Runner
from npulens.toolchain.preprocessed import ENCODING

_SUFFIXES = (".cpp", ".cc", ".asc")
_SHARED_HEADERS = ("common/inc", "common/include", "common/inc/kernel", "common/op_host/op_tiling")
"""Where a repository of many operators keeps what they share."""
_OWN_ACLNN = re.compile(r'#\s*include\s*["<](aclnn/)?(opdev/(?!bfloat16|fp16_t)|aclnn_kernels/|aclnn_base)')
_CONFIGURED = re.compile(r'(?:\bAddConfig\s*\(\s*"|\bREGISTER_OP_AICORE_CONFIG\s*\(\s*\w+\s*,\s*)(\w+)')
_FAMILIES = {
    "ascend910b": "Ascend910B1",
    "ascend910_93": "Ascend910_9391",
    "ascend950": "Ascend950PR_9589",
    "ascend910_95": "Ascend950PR_9589",
    "ascend310p": "Ascend310P3",
}
_OPTIONS_CALL = re.compile(r"^\s*(?:add_ops_compile_options|npu_op_kernel_options)\s*\(([^)]*)", re.MULTILINE)
_KERNEL_OPTION = re.compile(r"(?<!\S)(?:--cce-auto-sync=\w+|-D\w+(?:=\w+)?(?!\S))")


class Option(IntEnum):
    IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL = range(5)


class Parameter(msgspec.Struct):
    name: str
    option: Option
    form: str
    starts_cleared: bool
    shaped_by_kernel: bool
    types: list[str]

    def __str__(self) -> str:
        remark = {Option.REQUIRED: "", Option.DYNAMIC: "; a list"}.get(self.option, "; optional")
        return f"{self.name} ({', '.join(dict.fromkeys(self.types)) or 'any type'}{remark})"


class Attribute(msgspec.Struct):
    name: str
    option: Option
    kind: str

    def __str__(self) -> str:
        return f"{self.name} ({self.kind}{'' if self.option is Option.REQUIRED else '; optional'})"


class Definition(msgspec.Struct):
    name: str
    kernel_file: str
    kernel_function: str
    inputs: list[Parameter]
    outputs: list[Parameter]
    attributes: list[Attribute]

    def shaped_by_kernel(self) -> list[str]:
        """The outputs whose shapes the kernel writes, through one more argument."""
        return [each.name for each in self.outputs if each.shaped_by_kernel]

    def __str__(self) -> str:
        groups: dict[str, Sequence[object]] = {
            "Inputs": self.inputs,
            "Outputs": self.outputs,
            "Attributes": self.attributes,
        }
        lines = (f"  {title}: {', '.join(map(str, group))}" for title, group in groups.items() if group)
        return "\n".join([f"{self.name} has:", *lines])


class Field(NamedTuple):
    structure: str
    type: str
    name: str
    length: int
    """0 unless it is an array."""


class Registered(msgspec.Struct):
    operators: list[Definition]
    fields: list[Field]
    uses: list[tuple[str, str]]
    """An operator, or one with a tiling key as in `Add_1`, and its tiling structure."""


class Project(msgspec.Struct):
    folder: str
    flags: list[str]
    host_library: str
    registered: Registered
    own_aclnn: list[str]
    """The names of the host files that were left out."""

    def kernel_files(self) -> list[Path]:
        return _sources(Path(self.folder, "op_kernel"))

    def kernel_flags(self) -> list[str]:
        stated = _KERNEL_OPTION.findall(" ".join(_OPTIONS_CALL.findall(_cmake_text(Path(self.folder)))))
        return [*stated, f"-I{self.folder}/op_kernel", *self.flags]


def open_project(folder: Path, flags: Sequence[str], runner: Runner) -> Project:
    """Build the host code, and ask it what it defines."""
    folder = folder.resolve()
    shared = (parent / name for parent in (folder, *folder.parents[:3]) for name in _SHARED_HEADERS)
    named = _shared_in_cmake(folder)
    flags = [*flags, *(f"-I{path}" for path in (*named, *shared) if path.is_dir())]
    # The aclnn calls are generated, so a project's own are left out.
    files = [*_host_sources(folder), *(path for path in named if path.suffix in _SUFFIXES)]
    own_aclnn = [path for path in files if _OWN_ACLNN.search(path.read_text(ENCODING))]
    files = [path for path in files if path not in own_aclnn]
    if not files:
        raise InputError(f"{folder}/op_host has no source file with an OpDef.")
    # The toolkit's headers include one another widely, and projects count on that.
    first = ["-include", "register/op_def_registry.h", f"-I{folder}/op_host", *_shared_labels(folder)]
    # The toolkit links definitions, inference and tiling apart, so they may each hold one header's functions.
    library = shared_library(files, [*first, *flags, f"-I{folder}/op_kernel", "-Wl,-z,muldefs"])
    registered = runner.ask(Registered, "describe", library)
    if not registered.operators:
        raise InputError(f"{folder}/op_host registers no operator. Its OpDef needs an OP_ADD line.")
    return Project(str(folder), flags, str(library), registered, [path.name for path in own_aclnn])


def configured_soc(folder: Path) -> str | None:
    """A chip of the first family in `_FAMILIES` that the operator is configured for."""
    texts = read_sources(_sources(folder / "op_host"), ()).values()
    named = {name.lower() for text in texts for name in _CONFIGURED.findall(text)}
    family = next((family for family in _FAMILIES if family in named), None)
    return _FAMILIES[family] if family else None


def _host_sources(folder: Path) -> list[Path]:
    """Where the CMake files list them one by one, any other is a leftover."""
    sources, cmake = _sources(folder / "op_host"), _cmake_text(folder)
    listed = [path for path in sources if path.name in cmake]
    if re.search("GLOB|aux_source_directory", cmake) or not any(map(_adds_operator, listed)):
        return sources
    return listed


def _adds_operator(source: Path) -> bool:
    return "OP_ADD" in source.read_text(ENCODING)


def _shared_labels(folder: Path) -> list[str]:
    """The strings that the repository's `common` defines for all host code, such as its name in a log."""
    cmake = "".join(_cmake_text(parent / "common") for parent in folder.parents[:3])
    calls = re.findall(r"target_compile_definitions\s*\(([^)]*)", cmake)
    # Of the strings that a generator expression chooses between, the first.
    labels = dict(reversed(re.findall(r'(?<!\S)(\w+)=(?:\$<[^\s"]*)?("[^"]*")', " ".join(calls))))
    return [f"-D{name}={text}" for name, text in labels.items()]


def _shared_in_cmake(folder: Path) -> list[Path]:
    """The host sources and header folders under the repository's `common` that are named as ${ANY}/path."""
    names = re.findall(r"\$\{\w+\}/([\w./-]+)", _cmake_text(folder))
    places = (parent / "common" / name for name in dict.fromkeys(names) for parent in folder.parents[:3])
    return [path for path in places if path.is_dir() or (path.is_file() and "op_kernel" not in path.parts)]


def _cmake_text(folder: Path) -> str:
    lists = (folder / each / "CMakeLists.txt" for each in (".", "op_host", "op_kernel"))
    return re.sub("#.*", "", "\n".join(path.read_text(ENCODING) for path in lists if path.is_file()))


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _sources(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in _SUFFIXES and path.is_file())
