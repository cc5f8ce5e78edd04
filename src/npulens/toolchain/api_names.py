"""Which names the API has on an architecture, for saying that a call is another chip's."""

import re
from collections.abc import Mapping

from npulens.toolchain import runtime
from npulens.toolchain.compiler import Compiler

_HEADERS = ("npulens/core_type.h", "kernel_operator.h", "c_api/asc_simd.h", "lib/matmul_intf.h")


def api_names(compiler: Compiler, macros: Mapping[str, str]) -> set[str]:
    """Every word of the headers under these macros. It runs the preprocessor, so keep it for errors."""
    flags = [f"-D{name}={value}" for name, value in macros.items()]
    flags += [word for header in _HEADERS for word in ("-include", header)]
    _, text = compiler.run(
        "-std=c++17", "-I", runtime.header_folder(), *flags, "-E", "-x", "c++", "/dev/null"
    )
    return set(re.findall(r"\w+", re.sub(r'"(?:\\.|[^"\\\n])*"', "", text)))
