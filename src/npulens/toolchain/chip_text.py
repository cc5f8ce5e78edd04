"""A chip as the runtime reads it: from NPULENS_CHIP, or else from the program that was built for it."""

import mmap
import os
import re
from pathlib import Path

from npulens.chips import Chip, default_soc
from npulens.program import Memory
from npulens.toolchain.options import SOURCE_SUFFIXES
from npulens.toolchain.processes import run_tool
from npulens.toolchain.runtime import LIBRARY_NAME

_FIGURES = ("clock_mhz", "cube_cores", "vector_cores", "l2_bytes", "coupled", "ub_reserved_bytes")
_DESCRIPTION = re.compile(rb"name=(Ascend[\w-]+) clock_mhz=")
_STARTS_KERNELS = b"_ZN7npulens12start_kernel"
"""A build for the default chip has no description, only this symbol."""


def describe(chip: Chip) -> str:
    figures = {name: int(getattr(chip, name)) for name in _FIGURES}
    figures["arch"] = int(chip.arch.removeprefix("dav-"))
    figures |= {f"{memory.name.lower()}_bytes": chip.capacity_bytes(memory) for memory in Memory}
    name = os.fsdecode("_".join(chip.name.split()).encode())  # UTF-8 in the environment, in any locale.
    return " ".join([f"name={name}", *(f"{key}={value}" for key, value in figures.items())])


def built_for(program: Path) -> str | None:
    """The SoC that an executable, or a library that it loads, was built for. None if it holds no kernel."""
    if (
        program.suffix.lower() in SOURCE_SUFFIXES
        or not program.is_file()
        or not os.access(program, os.R_OK | os.X_OK)
    ):
        return None
    libraries = re.findall(r"=> (/.*) \(0x", run_tool(["ldd", program.absolute()])[1])
    has_kernels = False
    for path in [program, *(Path(each) for each in libraries if not re.match(r"(/usr)?/lib", each))]:
        if path.stat().st_size:
            with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
                if found := _DESCRIPTION.search(content):
                    return found[1].decode()
                has_kernels |= content.find(_STARTS_KERNELS) >= 0 and path.name != LIBRARY_NAME
    return default_soc() if has_kernels else None
