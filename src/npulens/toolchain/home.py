"""A folder laid out like the vendor's toolkit, for ASCEND_HOME_PATH: commands, headers, libraries, CMake."""

import os
import shlex
from pathlib import Path

from npulens.cache import cached, digest, write_tree
from npulens.toolchain import runtime
from npulens.toolchain.compiler import find_compiler
from npulens.toolchain.options import VENDOR_LIBRARIES
from npulens.toolchain.processes import own_command

ENTRY_POINTS = {"bisheng": "bisheng", "msprof": "msprof", "msopprof": "msprof"}
"""Each vendor command, and the module of `npulens.cli` whose `main` it runs."""

_FORWARDS = {
    "compiler/tikcpp/ascendc_kernel_cmake/ascendc.cmake": "ascendc.cmake",
    "tools/tikcpp/ascendc_kernel_cmake/ascendc.cmake": "ascendc.cmake",
    "lib/cmake/tikicpulib/tikicpulibConfig.cmake": "no_cpu_mode.cmake",
}
"""Where kernel-launch projects look for CMake files, and which of ours answers."""

_SET_ENVIRONMENT = b"# Build scripts source this. `npulens env` has already set all that they need.\n"


def home_folder() -> Path:
    headers, library = runtime.header_folder(), runtime.library(find_compiler())
    files = {f"bin/{name}": _script(name, module) for name, module in ENTRY_POINTS.items()}
    for path in sorted((Path(__file__).parent / "cmake").iterdir()):
        files[f"lib/cmake/ASC/{path.name}"] = path.read_bytes()
    for name, own in _FORWARDS.items():
        up = "../" * name.count("/")
        files[name] = f'include("${{CMAKE_CURRENT_LIST_DIR}}/{up}lib/cmake/ASC/{own}")\n'.encode()
    files |= dict.fromkeys(("bin/setenv.bash", "set_env.sh"), _SET_ENVIRONMENT)

    def fill(folder: Path) -> None:
        write_tree(folder, files)
        for name in ENTRY_POINTS:
            (folder / "bin" / name).chmod(0o755)
        (folder / "include").symlink_to(headers)
        (folder / "lib64").mkdir()
        for name in ("npulens", *VENDOR_LIBRARIES):
            (folder / f"lib64/lib{name}.so").symlink_to(library)

    return cached("homes", digest(headers, library, files), fill)


def search_paths(home: Path) -> dict[str, Path]:
    """The folder that goes first in each list of the environment."""
    return {"PATH": home / "bin", "CMAKE_PREFIX_PATH": home, "LD_LIBRARY_PATH": home / "lib64"}


def environment(home: Path) -> dict[str, str]:
    lists = {
        name: os.pathsep.join(filter(None, [str(folder), os.environ.get(name)]))
        for name, folder in search_paths(home).items()
    }
    return {"ASCEND_HOME_PATH": str(home), **lists}


def _script(name: str, module: str) -> bytes:
    command = shlex.join(own_command(f"npulens.cli.{module}", name))
    operation = " op" if name == "msopprof" else ""
    return os.fsencode(f'#!/bin/sh\nexec {command}{operation} "$@"\n')
