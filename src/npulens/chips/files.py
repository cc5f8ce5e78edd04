"""Read chip files. A file names the one it is based on, and lists what differs under its source:

format = 1
name = "My910B4"
base = "Ascend910B4"

[documented]
clock_mhz = 1500
peaks.hbm_tb_per_s = 1.25

A built-in *series* stands for many such files that set the same few parameters, with one row for each SoC.
"""

import reprlib
from collections.abc import Iterator
from difflib import get_close_matches
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any, get_args

import msgspec

from npulens.architectures import DEFAULT_ARCH
from npulens.chips.chip import Chip, RegisterUnit, Source
from npulens.errors import InputError
from npulens.program import OPCODES
from npulens.user_files import read_toml

FORMAT = 1
ARCH_FOLDER = Path(__file__).with_name("arch")
SOC_FOLDER = Path(__file__).with_name("soc")
SERIES_FOLDER = Path(__file__).with_name("series")
_MAX_DEPTH = 8

Parameters = dict[str, tuple[object, Source]]
"""Each value and its source, by dotted name."""


class _ChipFile(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    name: str = ""
    base: str = ""
    default_soc: str = ""
    documented: dict[str, Any] = {}
    fitted: dict[str, Any] = {}
    assumed: dict[str, Any] = {}


class _Series(msgspec.Struct, forbid_unknown_fields=True):
    format: int
    documented: list[str]
    assumed: list[str]
    based_on: dict[str, dict[str, list[Any]]]
    """By base and SoC: the values of those parameters, in their order."""


def known_chips() -> tuple[Chip, ...]:
    return tuple(_chip(_built_in(path), path) for path in _soc_paths())


def load_chip(name: str) -> Chip:
    """A built-in SoC, by its name in any letter case."""
    path = _find(name, "SoC", _soc_paths())
    return _chip(_built_in(path), path)


def default_soc(arch: str = DEFAULT_ARCH) -> str:
    return _built_in(_find(arch, "architecture", _arch_paths())).default_soc


def named_chip(soc: str | None, file: str | PathLike[str] | None) -> Chip | None:
    """The one that --soc or --chip names, if either is given."""
    if soc and file:
        raise InputError("Give either --soc or --chip, not both.")
    return read_chip_file(Path(file)) if file else load_chip(soc) if soc else None


def register_unit_of(chip: Chip) -> RegisterUnit:
    """An msKPP model may use registers on a chip that has none. It then borrows another architecture's."""
    units = (load_chip(default_soc(path.stem)).registers for path in _arch_paths())
    return chip.registers or next(filter(None, units))


def read_chip_file(path: Path | str) -> Chip:
    return _chip(_decode(Path(path)), Path(path))


def _chip(file: _ChipFile, path: Path) -> Chip:
    arch, parameters = _inherit(file, path)
    tree: dict[str, Any] = {"name": file.name or path.stem, "arch": arch}
    tree["sources"] = {name: source for name, (_, source) in parameters.items()}
    for name, (value, _) in parameters.items():
        *tables, key = name.split(".")
        branch = tree
        for table in tables:
            branch = branch.setdefault(table, {})
        branch[key] = value
    try:
        return msgspec.convert(tree, Chip)
    except msgspec.ValidationError as error:
        raise InputError(f"{path}: {str(error).replace('`$.', '`')}.") from None


def _arch_paths() -> list[Path]:
    return sorted(ARCH_FOLDER.glob("*.toml"))


def _soc_paths() -> list[Path]:
    return sorted([*SOC_FOLDER.glob("*.toml"), *_series_files()], key=lambda path: path.stem)


@cache
def _series_files() -> dict[Path, _ChipFile]:
    """The file that each row stands for, by the path that it would have."""
    files = {}
    for path in SERIES_FOLDER.glob("*.toml"):
        series = msgspec.toml.decode(path.read_bytes(), type=_Series)
        for base, rows in series.based_on.items():
            for name, row in rows.items():
                values = dict(zip(series.documented + series.assumed, row, strict=True))
                assumed = {key: values.pop(key) for key in series.assumed}
                files[SOC_FOLDER / f"{name}.toml"] = _ChipFile(FORMAT, name, base, "", values, {}, assumed)
    return files


@cache
def _built_in(path: Path) -> _ChipFile:
    return _series_files().get(path) or _decode(path)


def _find(name: str, what: str, paths: list[Path]) -> Path:
    files = {path.stem.lower(): path for path in paths}
    if name.lower() not in files:
        known = ", ".join(path.stem for path in paths)
        raise InputError(f"Unknown {what} {name!r}. The known ones are {known}.")
    return files[name.lower()]


def _decode(path: Path) -> _ChipFile:
    document = read_toml(path, "a chip file")
    if document.get("format") != FORMAT:
        raise InputError(
            f"{path}: this version reads chip files that start with `format = {FORMAT}`, "
            f"but the format here is {reprlib.repr(document.get('format'))}."
        )
    try:
        return msgspec.convert(document, _ChipFile)
    except msgspec.ValidationError as error:
        raise InputError(
            f"{path}: {error}. Parameters go under [documented], [fitted] or [assumed]."
        ) from None


def _own_parameters(file: _ChipFile, path: Path) -> Parameters:
    own: Parameters = {}
    for source in get_args(Source):
        for name, value in _flatten(getattr(file, source)):
            if name in own:
                raise InputError(f"{path}: {name} is under both [{own[name][1]}] and [{source}].")
            own[name] = (value, source)
    return own


def _inherit(file: _ChipFile, path: Path) -> tuple[str, Parameters]:
    """The architecture at the root of a file's bases, and the parameters of the whole chain."""
    own = _own_parameters(file, path)
    if path.parent == ARCH_FOLDER:
        # What an architecture borrows from another was neither documented nor fitted for it.
        other = ARCH_FOLDER / f"{file.base}.toml"
        borrowed = _inherit(_built_in(other), other)[1] if file.base else {}
        assumed: Parameters = {name: (value, "assumed") for name, (value, _) in borrowed.items()}
        # A unit with many parameters has a file of its own, in a folder of the architecture's name.
        for part in sorted(path.with_suffix("").glob("*.toml")):
            own |= _own_parameters(_built_in(part), part)
        return path.stem, assumed | _like_costs(own) | own
    if not file.base:
        raise InputError(f'{path} needs the chip that it starts from, such as `base = "{default_soc()}"`.')
    base_path = _find(file.base, f"base in {path}:", _soc_paths() + _arch_paths())
    arch, inherited = _inherit(_built_in(base_path), base_path)
    for name in own:
        if name not in inherited:
            hint = "".join(f" Did you mean {match}?" for match in get_close_matches(name, inherited, n=1))
            raise InputError(f"{path}: there is no parameter named {name}.{hint}")
    return arch, inherited | own


def _like_costs(parameters: Parameters) -> Parameters:
    """For each vector opcode, the parameters of the one that it costs like."""
    return {
        f"{table}.{opcode.name}": parameters[f"{table}.{opcode.costs_like}"]
        for table in ("vector.repeat_cycles", "vector.extra_latency_cycles")
        for opcode in OPCODES
        if f"{table}.{opcode.costs_like}" in parameters
    }


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if isinstance(value, dict) and prefix.count(".") < _MAX_DEPTH:
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
