"""What is compiled ahead of every Ascend C file: kernel_operator.h and its like, precompiled."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from npulens.cache import cached, digest, keep_recent
from npulens.errors import InputError
from npulens.toolchain import runtime
from npulens.toolchain.compiler import Compiler

HEADERS = (
    *("algorithm", "cmath", "cstdio", "cstring", "fstream", "iostream", "iterator", "string", "vector"),
    *("npulens/core_type.h", "kernel_operator.h", "acl/acl.h", "npulens/launch.h"),
)
KEPT_PRELUDES = 16

_CONDITION = re.compile(rb"^[ \t]*#[ \t]*(?:if|ifdef|ifndef|elif)\b(.*)", re.MULTILINE)


@dataclass(frozen=True)
class Prelude:
    preprocess_flags: tuple[str | Path, ...]
    compile_flags: tuple[str | Path, ...]


@cache
def switches() -> frozenset[str]:
    """The macros that our headers test, such as ASCENDC_DUMP. A user's value must come before the prelude."""
    headers = b"".join(text for name, text in runtime.sources().items() if name.startswith("include/"))
    names = re.findall(r"\b[A-Za-z]\w+", b" ".join(_CONDITION.findall(headers)).decode())
    return frozenset(
        {*names, "NDEBUG", "ASCENDC_CUBE_ONLY", "_GLIBCXX_USE_CXX11_ABI"}
        - {"defined", "GM_ADDR", "K_MAX_SHAPE_DIM"}
    )


def definitions(macros: Mapping[str, str]) -> str:
    return "".join(
        f"#undef {name.partition('(')[0]}\n#define {name} {text}\n" for name, text in macros.items()
    )


def prelude(compiler: Compiler, flags: list[str], macros: Mapping[str, str]) -> Prelude:
    """Flags that put the headers, as compiled with `flags` and `macros`, ahead of a file."""
    include = runtime.header_folder()
    text = definitions(macros) + "".join(f"#include <{name}>\n" for name in HEADERS)
    source = cached(
        "preludes", digest(text), lambda folder: (folder / "prelude.h").write_bytes(text.encode())
    )
    common = (*flags, "-isystem", str(include))

    def precompile(folder: Path) -> None:
        (folder / "prelude.h").symlink_to(source / "prelude.h")
        target = folder / "prelude.h.gch"
        timeless = ["-Xclang", "-fno-pch-timestamp"] if compiler.is_clang else []  # Headers may be restored.
        status, output = compiler.run(
            *common, *timeless, "-x", "c++-header", source / "prelude.h", "-o", target
        )
        if status:
            raise InputError(f"The npulens headers did not compile.\n{output[:4000]}")
        keep_recent("precompiled", KEPT_PRELUDES)

    folder = cached("precompiled", digest(compiler.identity, common, text), precompile)
    if os.access(folder, os.W_OK):
        os.utime(folder)
    if compiler.is_clang:
        return Prelude(
            (*common, "-include", source / "prelude.h"),
            (*common, "-include-pch", folder / "prelude.h.gch", "-x", "c++"),
        )
    return Prelude((*common, "-fpch-preprocess", "-include", folder / "prelude.h"), common)
