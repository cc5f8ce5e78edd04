"""Target: the program that a command is given, and the chip that it is to run on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from os import PathLike
from pathlib import Path
from typing import TypeVar

from npulens.architectures import DEFAULT_ARCH, THREADS_ARCH
from npulens.chips import Chip, default_soc, load_chip, named_chip
from npulens.errors import InputError
from npulens.toolchain.build import build, project_soc
from npulens.toolchain.chip_text import built_for
from npulens.toolchain.operator.request import Request, is_operator
from npulens.toolchain.options import SOURCE_SUFFIXES

AnyPath = str | PathLike[str]
Defines = Sequence[str] | Mapping[str, object]
_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Target:
    paths: tuple[Path, ...]
    args: tuple[str, ...] = ()
    defines: tuple[str, ...] = ()
    includes: tuple[Path, ...] = ()
    request: Request = field(default_factory=Request)
    enable_simt: bool = False

    @staticmethod
    def of(
        paths: AnyPath | Sequence[AnyPath],
        args: Sequence[object],
        defines: Defines,
        includes: Sequence[AnyPath],
        enable_simt: bool = False,
        inputs: Mapping[str, object] | None = None,
        attrs: Mapping[str, object] | None = None,
        operator: str | None = None,
    ) -> "Target":
        """From the arguments that the public functions share."""
        if isinstance(defines, Mapping):
            defines = [_definition(name, value) for name, value in defines.items()]
        return Target(
            tuple(map(Path, listed(paths))),
            tuple(map(str, listed(args))),
            tuple(map(str, listed(defines))),
            tuple(map(Path, listed(includes))),
            Request(inputs or {}, attributes=attrs or {}, name=operator),
            enable_simt,
        )

    def below(self, folder: Path) -> "Target":
        paths, includes = (tuple(folder / path for path in each) for each in (self.paths, self.includes))
        return replace(self, paths=paths, includes=includes)

    def build(self, chip: Chip, work: Path, variables: Mapping[str, str] | None = None) -> Path:
        executable = build(
            self.paths,
            work,
            arch=chip.arch,
            soc=chip.name,
            defines=self.defines,
            includes=self.includes,
            enable_simt=self.enable_simt,
            variables=variables,
        )
        # A project may set its own architecture, and a program that is already built has one.
        soc = None if self.paths[0].suffix.lower() in SOURCE_SUFFIXES else built_for(executable)
        if soc and (arch := load_chip(soc).arch) != chip.arch:
            raise InputError(
                f"{self.paths[0]} is built for {arch}, but {chip.name} is a {chip.arch} chip. "
                f"Choose one such as --soc {soc}, or build it for {chip.arch}."
            )
        return executable


def listed(given: AnyPath | Sequence[_Item]) -> Sequence[AnyPath | _Item]:
    """A lone string or path stands for a list of one, not for its letters."""
    return [given] if isinstance(given, str | PathLike) else given


def _definition(name: str, value: object) -> str:
    """C spells none of Python's None, True and False."""
    return name if value is None else f"{name}={int(value) if isinstance(value, bool) else value}"


def choose_chip(
    soc: str | None, chip_file: AnyPath | None, arch: str | None = None, target: Target | None = None
) -> Chip:
    """With none named, a `target` runs on the chip that it was built or configured for."""
    if target and target.paths and not (soc or chip_file or arch):
        soc = _own_soc(target)
        arch = THREADS_ARCH if target.enable_simt and not soc else None
    chip = named_chip(soc, chip_file) or load_chip(default_soc(arch or DEFAULT_ARCH))
    if arch and arch.lower() != chip.arch:
        raise InputError(f"{chip.name} is a {chip.arch} chip, but --npu-arch is {arch}.")
    return chip


def _own_soc(target: Target) -> str | None:
    if operator := next(filter(is_operator, target.paths), None):
        from npulens.toolchain.operator.project import configured_soc

        return configured_soc(operator)
    path = target.paths[0]
    if (path / "CMakeLists.txt").is_file() and not target.enable_simt:
        return project_soc(path, target.defines)
    return built_for(path)
