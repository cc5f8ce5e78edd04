"""From what the user names to an executable: source files, a CMake project, or a program already built."""

import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from npulens.architectures import DEFAULT_ARCH
from npulens.chips import default_soc, known_chips
from npulens.errors import InputError
from npulens.toolchain.compiler import find_compiler, find_tool
from npulens.toolchain.driver import drive
from npulens.toolchain.home import environment, home_folder
from npulens.toolchain.options import SOURCE_SUFFIXES, Source, parse_options
from npulens.toolchain.preprocessed import ENCODING
from npulens.toolchain.processes import run_tool

_STATED_ARCHITECTURES = (
    r'(?i)\bset\s*\(\s*CMAKE_ASC_ARCHITECTURES\s+"?(dav-\d+)',
    r"--npu-arch[= ](dav-\d+)",
)


def build(
    targets: Sequence[Path],
    work: Path,
    *,
    arch: str = DEFAULT_ARCH,
    soc: str = "",
    defines: Sequence[str] = (),
    includes: Sequence[Path] = (),
    enable_simt: bool = False,
    variables: Mapping[str, str] | None = None,
) -> Path:
    """Build in the folder `work`. Each of `defines` is NAME or NAME=VALUE. `variables` are for CMake."""
    for target in targets:
        if not target.exists():
            raise InputError(f"{target} does not exist.")
    if all(target.suffix.lower() in SOURCE_SUFFIXES and target.is_file() for target in targets):
        return _build_sources(targets, work, arch, defines, includes, enable_simt)
    if len(targets) > 1:
        raise InputError("Name source files, or one CMake project folder, or one executable.")
    if targets[0].is_dir():
        settings = [
            *_older_settings(soc, arch),
            *(["CMAKE_ASC_ENABLE_SIMT=ON"] if enable_simt else []),
            *defines,
        ]
        return _build_project(targets[0], work / "build", arch, settings, includes, variables or {})
    if not os.access(targets[0], os.X_OK):
        suffixes = ", ".join(SOURCE_SUFFIXES)
        raise InputError(f"{targets[0]} is neither an executable nor a source file ({suffixes}).")
    if defines or includes:
        raise InputError(
            f"-D and -I cannot change {targets[0]}, which is already built. Name its source instead."
        )
    return targets[0].absolute()


def project_soc(project: Path, defines: Sequence[str]) -> str | None:
    """The chip that `defines` choose for a CMake project, or else the one that it builds for by default."""
    given = dict(each.split("=", 1) for each in defines if "=" in each)
    if soc := given.get("SOC_VERSION"):
        return soc
    if arch := given.get("CMAKE_ASC_ARCHITECTURES"):
        return default_soc(arch)
    text = re.sub("#.*", "", (project / "CMakeLists.txt").read_text(ENCODING))
    for pattern in _STATED_ARCHITECTURES:
        if len(stated := set(re.findall(pattern, text))) == 1:
            return default_soc(stated.pop())
    return None


def _build_sources(
    sources: Sequence[Path],
    work: Path,
    arch: str,
    defines: Sequence[str],
    includes: Sequence[Path],
    enable_simt: bool,
) -> Path:
    options = parse_options([*(f"-D{each}" for each in defines), *(f"-I{each}" for each in includes)])
    options.inputs += [Source(path) for path in sources]
    options.arch, options.enable_simt = arch, enable_simt
    options.output = work.absolute() / (sources[0].stem if sources else "program")
    drive(options)
    return options.output


def _older_settings(soc: str, arch: str) -> list[str]:
    """What the run.sh of a kernel-launch project gives CMake. A chip file's own name would not do."""
    version = soc if soc in (chip.name for chip in known_chips()) else default_soc(arch)
    return ["RUN_MODE=npu", f"SOC_VERSION={version}", f"ASCEND_CANN_PACKAGE_PATH={home_folder()}"]


def _build_project(
    project: Path,
    folder: Path,
    arch: str,
    defines: Sequence[str],
    includes: Sequence[Path],
    extra: Mapping[str, str],
) -> Path:
    if not (project / "CMakeLists.txt").is_file():
        raise InputError(f"{project} has no CMakeLists.txt. Name the source files in it instead.")
    cmake = find_tool("cmake", package="cmake")
    settings = [
        f"CMAKE_ASC_ARCHITECTURES={arch}",
        *(each if "=" in each else f"{each}=ON" for each in defines),
    ]
    if includes:
        flags = " ".join(f'-I"{each.absolute()}"' for each in includes)
        settings += [f"CMAKE_ASC_FLAGS={flags}", f"CMAKE_CXX_FLAGS={flags}"]
    variables = {**environment(home_folder()), **extra, "CXX": " ".join(find_compiler().command)}
    for step in (
        ["--no-warn-unused-cli", "-S", str(project), "-B", str(folder), *(f"-D{each}" for each in settings)],
        ["--build", str(folder), "--parallel", str(len(os.sched_getaffinity(0)))],
    ):
        status, output = run_tool([cmake, *step], environment=variables)
        if status:
            said = [line for line in output.splitlines() if not re.match(r"-- |\[ *\d+%\]|g?make.*: ", line)]
            raise InputError("\n".join([f"CMake could not build {project}.", *said[:60]]).strip())
    return _only_executable(project, folder)


def _only_executable(project: Path, folder: Path) -> Path:
    found = [
        path
        for root in (folder, project)
        for path in sorted(root.rglob("*"))
        if _is_program(path) and path.stat().st_mtime >= (folder / "CMakeCache.txt").stat().st_mtime
    ]
    if not found:
        raise InputError(f"{project} builds no executable. A kernel needs a main() that launches it.")
    if len(set(found)) > 1:
        raise InputError(
            f"{project} builds several executables: {', '.join(path.name for path in found)}. "
            'Build it with CMake after `eval "$(npulens env)"`, and name the one to run.'
        )
    return found[0].absolute()


def _is_program(path: Path) -> bool:
    if (
        "CMakeFiles" in path.parts
        or ".so" in path.suffixes
        or not path.is_file()
        or not os.access(path, os.X_OK)
    ):
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"
