"""Build the C++ runtime and its headers into the cache, once for each machine."""

import posixpath
import re
import shutil
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from npulens.cache import cached, digest, entry, is_whole, write_tree
from npulens.errors import InputError
from npulens.toolchain.compiler import Compiler
from npulens.toolchain.header_aliases import alias_headers
from npulens.toolchain.processes import in_parallel

PACKAGE = Path(__file__).parent.parent
HEADER_SHELF = "npulens-headers"
LIBRARY_NAME = "libnpulens.so"
FLAGS = ("-std=c++17", "-O3", "-fno-math-errno", "-fno-semantic-interposition")

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">]+)[">]', re.MULTILINE)


@cache
def sources() -> dict[str, bytes]:
    """Every C++ file of the package by its path under `ascendc/`, read once so that hashes stay true."""
    root = PACKAGE / "ascendc"
    paths = sorted(path for folder in ("include", "runtime") for path in (root / folder).rglob("*.*"))
    files = {path.relative_to(root).as_posix(): path.read_bytes() for path in paths if path.is_file()}
    return files | alias_headers() | _generated_headers()


def header_folder() -> Path:
    """What Ascend C programs have on their include path."""
    headers = {name: content for name, content in sources().items() if name.startswith("include/")}
    key = digest(*headers, *headers.values())
    return cached(HEADER_SHELF, key, lambda folder: write_tree(folder, headers)) / "include"


def library(compiler: Compiler) -> Path:
    flags = [*FLAGS, *compiler.machine_flags]
    keys = {
        name: digest(compiler.identity, flags, name, *(sources()[each] for each in _with_includes(name)))
        for name in sources()
        if name.endswith(".cpp")
    }

    def link(folder: Path) -> None:
        objects = _compile_all(compiler, flags, keys, folder / "sources")
        options = ["-shared", "-pthread", f"-Wl,-soname,{LIBRARY_NAME}", "-Wl,-Bsymbolic-functions"]
        _require(compiler.run(*options, *objects, "-ldl", "-o", folder / LIBRARY_NAME))

    return cached("runtime", digest(*keys.values()), link) / LIBRARY_NAME


def _generated_headers() -> dict[str, bytes]:
    def generate(folder: Path) -> None:
        from npulens.toolchain.generated_header import generated_headers  # Slow: it imports NumPy.

        write_tree(folder, {name: text.encode() for name, text in generated_headers().items()})

    inputs = [*sorted(PACKAGE.glob("program/*.py")), PACKAGE / "toolchain/generated_header.py"]
    key = digest(*(path.read_bytes() for path in inputs))
    return {
        f"include/npulens/{path.name}": path.read_bytes()
        for path in sorted(cached("generated", key, generate).glob("*.h"))
    }


@cache
def _written_includes(text: bytes) -> list[str]:
    return [each.decode() for each in _INCLUDE.findall(text)]


def _with_includes(name: str) -> list[str]:
    """The file, and those of ours that it includes, however indirectly."""
    found = [name]
    for each in found:
        for written in _written_includes(sources()[each]):
            for folder in (posixpath.dirname(each), "include", "runtime"):
                path = posixpath.normpath(f"{folder}/{written}")
                if path in sources() and path not in found:
                    found.append(path)
    return found


def _compile_all(compiler: Compiler, flags: list[str], keys: dict[str, str], scratch: Path) -> list[Path]:
    def compile_one(name: str) -> Path:
        arguments = [*flags, "-Iinclude", "-Iruntime", "-c", name, "-o"]
        return cached(
            "objects",
            keys[name],
            lambda folder: _require(compiler.run(*arguments, folder / "object.o", folder=scratch)),
        )

    missing = [name for name, key in keys.items() if not is_whole(entry("objects", key))]
    if missing:
        write_tree(scratch, sources())
        _show_progress(in_parallel(compile_one, missing), len(missing))
        shutil.rmtree(scratch)
    return [entry("objects", key) / "object.o" for key in keys.values()]


def _show_progress(files: Iterator[str], total: int) -> None:
    from rich.console import Console
    from rich.progress import track

    console = Console(stderr=True, highlight=False)
    console.print("npulens: building the runtime for this machine. This happens once.")
    list(track(files, "Compiling", total, console=console, transient=True, disable=not console.is_terminal))


def _require(result: tuple[int, str]) -> None:
    status, output = result
    if status:
        raise InputError(f"The npulens runtime did not build.\n{output[:4000]}")
