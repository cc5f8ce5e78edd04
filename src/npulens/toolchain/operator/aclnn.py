"""Generate an operator's aclnn calls, laid out like an installed package, for the user's own test program.

Only tiling says which kernel a call needs, so the running program builds it, by starting `main` below.
"""

import json
import os
import shlex
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import msgspec

from npulens.cache import write_tree
from npulens.errors import InputError
from npulens.toolchain import runtime
from npulens.toolchain.compiler import find_compiler
from npulens.toolchain.driver import drive
from npulens.toolchain.operator.kernel import Variant, operator_library
from npulens.toolchain.operator.project import Definition, Option, Parameter, Project, snake_case
from npulens.toolchain.options import VENDOR_LIBRARIES, parse_options
from npulens.toolchain.processes import own_command

_API = "opp/vendors/customize/op_api"
_LIBRARIES = ("npulens", "acl_op_compiler", "opapi", *VENDOR_LIBRARIES)
_PARAMETER_TYPES = {"tensor": "aclTensor", "scalar": "aclScalar", "scalars": "aclScalarList"}
_ARRAY_TYPES = {"fp32": "aclFloatArray", "bool": "aclBoolArray"}
_ATTRIBUTE_TYPES = {
    "bool": "bool",
    "int": "int64_t",
    "float": "double",
    "string": "const char*",
    "list of bool": "const aclBoolArray*",
    "list of int": "const aclIntArray*",
    "list of float": "const aclFloatArray*",
}
_NOT_RUN = (
    "npulens: warning: the hand-written aclnn code in {} is not run. The calls are generated from the OpDef, "
    "and pass their tensors straight to the kernel. If that code converts them or takes other arguments, "
    "run the operator with --input instead."
)


@dataclass(frozen=True)
class Package:
    folder: Path

    @property
    def include(self) -> Path:
        return self.folder / _API / "include"

    @property
    def source(self) -> Path:
        return self.folder / "aclnn.cpp"

    def for_cmake(self) -> dict[str, str]:
        """Add the libraries that a CMake project links, and return the variables by which it finds them."""
        libraries = self.folder / _API / "lib"
        libraries.mkdir()
        output = libraries / "libcust_opapi.so"
        drive(parse_options(["-shared", f"-I{self.include}", str(self.source), "-o", str(output)]))
        for name in set(_LIBRARIES):
            (libraries / f"lib{name}.so").symlink_to(runtime.library(find_compiler()))
        (self.folder / "lib64").symlink_to(libraries)
        for name in ("include", "runtime/include"):
            (self.folder / name).parent.mkdir(exist_ok=True)
            (self.folder / name).symlink_to(runtime.header_folder())
        homes = dict.fromkeys(("DDK_PATH", "ASCEND_HOME_PATH", "ASCEND_CUSTOM_PATH"), str(self.folder))
        return {**homes, "NPU_HOST_LIB": str(libraries)}


def install(project: Project, folder: Path) -> Package:
    if project.own_aclnn:
        print(_NOT_RUN.format(", ".join(project.own_aclnn)), file=sys.stderr)
    files = {"project.json": msgspec.json.encode(project)}
    source = ['#line 1 "<aclnn>"', '#include "operator/aclnn.h"']
    for definition in project.registered.operators:
        header = f"aclnn_{snake_case(definition.name)}.h"
        declarations = "".join(f"{head};\n" for head in _heads(definition))
        text = '#pragma once\n#include "aclnn/acl_meta.h"\n#ifdef __cplusplus\nextern "C" {\n#endif\n'
        text += f"{declarations}#ifdef __cplusplus\n}}\n#endif\n"
        files |= {f"{_API}/include/{place}{header}": text.encode() for place in ("", "aclnnop/")}
        source += [f'#include "{header}"', *_bodies(project, definition, folder / "project.json")]
    write_tree(folder, {**files, "aclnn.cpp": os.fsencode("\n".join(source) + "\n")})
    return Package(folder)


def _arguments(definition: Definition) -> list[tuple[str, str]]:
    """The type and name of each. An output that is also an input appears twice."""
    if unknown := [each for each in definition.attributes if each.kind not in _ATTRIBUTE_TYPES]:
        raise InputError(f"An aclnn call cannot take the attribute {unknown[0]}. Use --input and --attr.")
    return [
        *((f"const {_type_of(each)}*", f"{each.name}_") for each in definition.inputs),
        *((_ATTRIBUTE_TYPES[each.kind], f"{each.name}_attribute") for each in definition.attributes),
        *((f"const {_type_of(each)}*", f"{each.name}_") for each in definition.outputs),
    ]


def _type_of(parameter: Parameter) -> str:
    if parameter.option is Option.DYNAMIC:
        return "aclTensorList"
    return _PARAMETER_TYPES.get(parameter.form) or _ARRAY_TYPES.get(parameter.types[0], "aclIntArray")


def _heads(definition: Definition) -> tuple[str, str]:
    own = "".join(f"{kind} {name}, " for kind, name in dict.fromkeys(_arguments(definition)))
    call = f"aclnnStatus aclnn{definition.name}"
    return (
        f"{call}GetWorkspaceSize({own}uint64_t* workspaceSize, aclOpExecutor** executor)",
        f"{call}(void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream)",
    )


def _bodies(project: Project, definition: Definition, saved_project: Path) -> Iterator[str]:
    builder = shlex.join([*own_command(__name__), str(saved_project), definition.name])
    texts = (
        json.dumps(text, ensure_ascii=False) for text in (definition.name, project.host_library, builder)
    )
    pointers = ", ".join(name if "*" in kind else f"&{name}" for kind, name in _arguments(definition))
    first, second = _heads(definition)
    yield f"{first} {{\n  const void* arguments[] = {{{pointers}}};"
    yield f"  return npulens::op::prepare({{{', '.join(texts)}}}, arguments, workspaceSize, executor);\n}}"
    yield f"{second} {{ return npulens::op::execute(workspace, workspaceSize, executor, stream); }}"


def main() -> None:
    """Given PROJECT.json OPERATOR, VARIANT... TYPE:FORMAT..., print the library's path, or why not."""
    saved, name, key, task_type, structure, *words = sys.argv[1:]
    project = msgspec.json.decode(Path(saved).read_bytes(), type=Project)
    definition = next(each for each in project.registered.operators if each.name == name)
    choices = [(kind, int(number)) for kind, number in (word.split(":") for word in words)]
    try:
        sys.stdout.write(
            str(operator_library(project, definition, choices, Variant(int(key), task_type, structure)))
        )
    except InputError as error:
        sys.stdout.write(str(error))
        sys.exit(error.exit_status)
