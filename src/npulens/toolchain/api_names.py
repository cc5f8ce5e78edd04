"""Where the API has a name that a file could not see: in a header that it leaves out, or on another chip."""

import re
from functools import cache

from npulens.architectures import ARCH_MACROS, THREADS_ARCH
from npulens.toolchain import runtime
from npulens.toolchain.compiler import Compiler

_ALWAYS = ("npulens/core_type.h", "kernel_operator.h", "acl/acl.h")
_OPTIONAL = ("utils/debug/asc_dump.h", "c_api/asc_simd.h", "lib/matmul_intf.h", "tiling/tiling_api.h")
_OPTIONAL_ON_3510 = (
    "tensor_api/tensor.h",
    *(f"simt_api/{name}.h" for name in ("asc_simt", "asc_fp16", "asc_bf16", "asc_fp8", "cooperative_groups")),
)
_API_LIKE = r"[A-Z]\w\w+|(?:asc|set|get|copy|load|vector|platform|_)_\w+|\w+_t|matmul(?:_tiling)?"


def whereabouts(compiler: Compiler, arch: str, compiled_text: str, name: str) -> str:
    """What to say after the name, or nothing. It runs the preprocessor, so keep it for errors."""
    if not re.fullmatch(_API_LIKE, name):  # The headers' own variables are among their words.
        return ""
    header = _headers_of_words(compiler, arch).get(name)
    if header is None and name in _headers_of_words(compiler, THREADS_ARCH):
        return f"exists only on {THREADS_ARCH}. Build for it with --npu-arch={THREADS_ARCH}."
    if header and header not in _ALWAYS and f'/{header}"' not in compiled_text:
        return f'needs #include "{header}".'
    return ""


@cache
def _headers_of_words(compiler: Compiler, arch: str) -> dict[str, str]:
    """Every word of the API's headers, with the first that brings it in."""
    headers = (*_ALWAYS, *_OPTIONAL, *(_OPTIONAL_ON_3510 if arch == THREADS_ARCH else ()))
    flags = [f"-D{name}={value}" for name, value in ARCH_MACROS[arch].items()]
    flags += [word for header in headers for word in ("-include", header)]
    folder = runtime.header_folder()
    _, text = compiler.run("-std=c++17", "-I", folder, *flags, "-E", "-dD", "-x", "c++", "/dev/null")
    _, *parts = re.split(rf'(?m)^# 1 ".*/include/({"|".join(map(re.escape, headers))})" 1.*', text)
    found: dict[str, str] = {}
    for header, part in zip(parts[::2], parts[1::2], strict=True):
        for word in re.findall(r"\w+", re.sub(r'"(?:\\.|[^"\\\n])*"', "", part)):
            found.setdefault(word, header)
    return found
