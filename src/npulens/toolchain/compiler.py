"""The host's C++ compiler, and the flags that differ between g++ and clang."""

import os
import platform
import re
import shlex
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from npulens.cache import cached, digest
from npulens.errors import InputError
from npulens.toolchain.processes import run_tool

OLDEST_VERSIONS = {"__GNUC__": 11, "__clang_major__": 10}
INSTALL_HINT = "Install g++ 11 or clang 10, or newer (`sudo apt install g++`, or `sudo dnf install gcc-c++`)"


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    identity: str
    """Changes with the compiler and with the CPU that it tunes for."""
    is_clang: bool

    @property
    def machine_flags(self) -> list[str]:
        """For all code. Fused multiply-adds would round differently from the device."""
        native = "-mcpu=native" if platform.machine() == "aarch64" else "-march=native"
        return [native, "-ffp-contract=off", "-fno-strict-aliasing", "-fPIC", "-pthread", *STACK_FLAGS]

    @property
    def kernel_flags(self) -> list[str]:
        """For Ascend C: line tables with inlined frames, and the vendor compiler's leniency."""
        if self.is_clang:
            own = ["-gline-tables-only", "-fdebug-info-for-profiling", "-Wno-everything"]
            own += ["-fno-caret-diagnostics", "-mllvm", "-enable-tail-merge=false"]
            own += ["-mllvm", "-simplifycfg-hoist-common=false", "-mllvm", "-simplifycfg-sink-common=false"]
        else:
            own = ["-g1", "-w", "-fpermissive", "-ftrack-macro-expansion=0", "-fno-gnu-unique"]
            own += ["-fno-diagnostics-show-caret", "-fdiagnostics-column-unit=byte"]
        # With DWARF 5, GNU addr2line takes the first header's lines for those of the source file.
        return ["-O1", "-gdwarf-4", *self.machine_flags, *own]

    def run(self, *arguments: str | Path, folder: Path | None = None) -> tuple[int, str]:
        return run_tool([*self.command, *arguments], folder=folder)


STACK_FLAGS = ("-fno-omit-frame-pointer", "-fno-optimize-sibling-calls")
"""Call stacks are read by walking frame pointers."""


def find_compiler() -> Compiler:
    if chosen := _chosen_compiler():
        with suppress(ValueError):  # An open quotation, or only spaces.
            name, *arguments = [chosen] if shutil.which(chosen) else shlex.split(chosen)
            if path := shutil.which(name):
                return _probe((path, *arguments))
        raise InputError(
            f"The C++ compiler `{chosen}`, named by NPULENS_CXX or CXX, was not found. {INSTALL_HINT}."
        )
    for name in ("g++", "clang++", "c++"):
        if path := shutil.which(name):
            return _probe((path,))
    raise InputError(f"No C++ compiler was found. {INSTALL_HINT}, or name one in NPULENS_CXX.")


def second_compiler(first: Compiler) -> Compiler | None:
    """clang, for a file that g++ refuses. The vendor's compiler is a clang, and takes more than g++ does."""
    path = None if first.is_clang or os.environ.get("NPULENS_CXX") else shutil.which("clang++")
    try:
        return _probe((path,)) if path else None
    except InputError:
        return None


def _chosen_compiler() -> str:
    chosen = os.environ.get("NPULENS_CXX") or os.environ.get("CXX", "")
    return "" if Path(chosen).name == "bisheng" else chosen


def find_tool(*names: str, package: str) -> str:
    for name in names:
        if path := shutil.which(name):
            return path
    raise InputError(f"`{names[0]}` was not found. Install it with `sudo apt install {package}`.")


@cache
def _probe(command: tuple[str, ...]) -> Compiler:
    def save_macros(folder: Path) -> None:
        status, output = run_tool([*command, "-std=c++17", "-x", "c++", "-dM", "-E", os.devnull])
        if status or "__cplusplus" not in output:
            raise InputError(f"`{shlex.join(command)}` cannot compile C++17. {INSTALL_HINT}.\n{output}")
        (folder / "macros").write_text(output, encoding="utf-8")

    program = Path(command[0]).stat()
    identity = digest(command, program.st_size, program.st_mtime_ns, _cpu_features())
    macros = (cached("compilers", identity, save_macros) / "macros").read_text(encoding="utf-8")
    versions = dict(re.findall(r"#define (__clang_major__|__GNUC__) (\d+)", macros))
    family = "__clang_major__" if "__clang_major__" in versions else "__GNUC__"
    if int(versions.get(family, 0)) < OLDEST_VERSIONS[family]:
        raise InputError(f"`{command[0]}` is too old. {INSTALL_HINT}, and name it in NPULENS_CXX.")
    return Compiler(command, identity, family == "__clang_major__")


def _cpu_features() -> str:
    with Path("/proc/cpuinfo").open(encoding="utf-8") as lines:
        return next((line for line in lines if line.startswith(("flags", "Features"))), "")
