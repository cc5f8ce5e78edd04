'''Run Ascend C kernels from a test, with NumPy arrays for arguments and a generated main().

    KERNELS = Kernels("""
    __global__ __vector__ void scale(GM_ADDR x, float factor, GM_ADDR y) { ... }
    """)

    def test_scale():
        ran = KERNELS.run("scale", inputs={"x": x, "factor": 2.0}, outputs={"y": (np.float32, 64)})
        assert (ran["y"] == 2 * x).all() and len(ran.program) == 9

Compiling is what takes time, so put a test file's kernels in one `Kernels`. It compiles on first use, and
the executable stays in the cache. kernel_operator.h is always included.
'''

import re
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from npulens.cache import cached, digest, keep_recent
from npulens.chips import load_chip
from npulens.program import Finding, Program
from npulens.toolchain import runtime
from npulens.toolchain.compiler import find_compiler
from npulens.toolchain.driver import drive
from npulens.toolchain.execute import execute
from npulens.toolchain.options import Source, parse_options

_MAIN = Path(__file__).with_name("kernels_main.h")
_KERNEL = re.compile(r"(template\s*<[^{;]*>[^{;]*)?__global__[^{;]*?\bvoid\s+(\w+)\s*\(")


@dataclass(frozen=True)
class Ran:
    outputs: dict[str, np.ndarray]
    programs: Sequence[Program]
    fault: Finding | None
    stdout: str

    @property
    def program(self) -> Program:
        return self.programs[0]

    def __getitem__(self, name: str) -> np.ndarray:
        return self.outputs[name]


class Kernels:
    """Every kernel of `source` that is not a template, and any `instances`, such as "add<half, 8>".

    A kernel that a macro defines must be listed in `instances` too. `flags` are the compiler's.
    """

    def __init__(self, source: str, instances: Sequence[str] = (), flags: Sequence[str] = ()) -> None:
        self.source, self.flags = source, flags
        written = re.sub(r"(?m)^\s*#\s*define(.*\\\n)*.*", "", source)
        plain = [name for template, name in _KERNEL.findall(written) if not template]
        self.names = list(dict.fromkeys([*plain, *instances]))

    @cached_property
    def executable(self) -> Path:
        cases = "".join(f"  harness::offer({number}, {name});\n" for number, name in enumerate(self.names))
        main = f"int main(int, char** words) {{\n  harness::words = words;\n{cases}}}\n"
        return compile_program(f"{self.source}\n{_MAIN.read_text()}{main}", self.flags)

    def line_of(self, text: str) -> int:
        """The number of the first source line that holds `text`."""
        return self.source[: self.source.index(text)].count("\n") + 1

    def run(
        self,
        name: str,
        inputs: Mapping[str, Any] | None = None,
        outputs: Mapping[str, Any] | None = None,
        *,
        blocks: int = 1,
        threads: int | None = None,
        ub_bytes: int = 0,
        soc: str = "Ascend910B1",
        timing_only: bool = False,
        may_fault: bool = False,
    ) -> Ran:
        """The kernel's arguments are the inputs and then the outputs, in order.

        An input is an array, for a pointer or the bytes of a struct, or a number. An output is
        `(dtype, shape)`, which starts as zeros, or an array of starting values. A fault fails the test,
        unless `may_fault`. `threads` are those of a SIMT kernel's block.
        """
        sizes = f"{blocks} {ub_bytes}" if threads is None else f"{blocks} {threads} {ub_bytes}"
        starts = {
            key: value if isinstance(value, np.ndarray) else np.zeros(value[1], value[0])
            for key, value in (outputs or {}).items()
        }
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            words = [_word(value, folder / f"input-{key}") for key, value in (inputs or {}).items()]
            words += [_word(value, folder / key) for key, value in starts.items()]
            with (folder / "standard-output").open("w+") as printed:
                execution = execute(
                    self.executable,
                    [str(self.names.index(name)), sizes, *words],
                    load_chip(soc),
                    timing_only=timing_only,
                    stdout=printed,
                    timeout_s=120,
                )
                printed.seek(0)
                stdout = printed.read()
            ends = {
                key: np.fromfile(folder / key, start.dtype).reshape(start.shape)
                for key, start in starts.items()
            }
        assert may_fault or not execution.fault, execution.fault
        assert execution.fault or execution.exit_status == 0, f"exit status {execution.exit_status}"
        return Ran(ends, execution.programs, execution.fault, stdout)


def run_kernel(source: str, *arguments: Any, **options: Any) -> Ran:
    """`Kernels.run` on the one kernel of `source`."""
    kernels = Kernels(source)
    return kernels.run(kernels.names[-1], *arguments, **options)


def compile_program(source: str, flags: Sequence[str] = ()) -> Path:
    """The executable of a source with a main() of its own. Its file is named kernel.asc."""
    written = cached(
        "test-sources", digest(source), lambda folder: (folder / "kernel.asc").write_text(source)
    )

    def compile_into(folder: Path) -> None:
        options = parse_options([*flags, "-o", str(folder / "kernel")])
        options.inputs.append(Source(written / "kernel.asc"))
        drive(options)
        keep_recent("test-programs", 500)

    toolchain = [path.read_bytes() for path in sorted(runtime.PACKAGE.glob("toolchain/**/*.py"))]
    key = digest(source, flags, runtime.header_folder(), runtime.library(find_compiler()), *toolchain)
    return cached("test-programs", key, compile_into) / "kernel"


def _word(value: Any, file: Path) -> str:
    if isinstance(value, np.ndarray):
        file.write_bytes(value.tobytes())
        return str(file)
    return str(int(value)) if isinstance(value, int | np.integer) else float(value).hex()
