"""Read chip files. A file names the one it is based on, and lists what differs under its source:

format = 1
name = "My910B4"
base = "Ascend910B4"

[documented]
clock_mhz = 1500
peaks.hbm_tb_per_s = 1.25
"""

from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

import msgspec

from npulens.chips.chip import Chip, Source
from npulens.errors import InputError

FORMAT = 1
DEFAULT_ARCH = "dav-2201"
ARCH_FOLDER = Path(__file__).with_name("arch")
SOC_FOLDER = Path(__file__).with_name("soc")
MAX_FILE_BYTES = 1 << 20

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


def known_chips() -> tuple[Chip, ...]:
    return tuple(read_chip_file(path) for path in _files(SOC_FOLDER).values())


def load_chip(name: str) -> Chip:
    """A built-in SoC, by its name in any letter case."""
    return read_chip_file(_find(name, "SoC", SOC_FOLDER))


def default_soc(arch: str = DEFAULT_ARCH) -> str:
    return _decode(_find(arch, "architecture", ARCH_FOLDER)).default_soc


def read_chip_file(path: Path | str) -> Chip:
    path = Path(path)
    file = _decode(path)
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


def _files(folder: Path) -> dict[str, Path]:
    return {path.stem.lower(): path for path in sorted(folder.glob("*.toml"), key=lambda path: path.stem)}


def _find(name: str, what: str, *folders: Path) -> Path:
    files = {key: path for folder in folders for key, path in _files(folder).items()}
    if name.lower() not in files:
        known = ", ".join(path.stem for path in files.values())
        raise InputError(f"Unknown {what} {name!r}. The known ones are {known}.")
    return files[name.lower()]


def _decode(path: Path) -> _ChipFile:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"{path} is over 1 MiB, so it cannot be a chip file.")
        document = msgspec.toml.decode(path.read_text(encoding="utf-8-sig"))
        if document.get("format") != FORMAT:
            raise InputError(
                f"{path}: this version reads chip files that start with `format = {FORMAT}`, "
                f"but the format here is {document.get('format')!r}."
            )
        return msgspec.convert(document, _ChipFile)
    except OSError as error:
        raise InputError(f"Cannot read the chip file {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except msgspec.ValidationError as error:
        raise InputError(
            f"{path}: {error}. Parameters go under [documented], [fitted] or [assumed]."
        ) from None
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None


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
        borrowed = _inherit(_decode(other), other)[1] if file.base else {}
        assumed: Parameters = {name: (value, "assumed") for name, (value, _) in borrowed.items()}
        # A unit with many parameters has a file of its own, in a folder of the architecture's name.
        for part in sorted(path.with_suffix("").glob("*.toml")):
            own |= _own_parameters(_decode(part), part)
        return path.stem, assumed | own
    if not file.base:
        raise InputError(f'{path} needs the chip that it starts from, such as `base = "{default_soc()}"`.')
    base_path = _find(file.base, f"base in {path}:", SOC_FOLDER, ARCH_FOLDER)
    arch, inherited = _inherit(_decode(base_path), base_path)
    for name in own:
        if name not in inherited:
            hint = "".join(f" Did you mean {match}?" for match in get_close_matches(name, inherited, n=1))
            raise InputError(f"{path}: there is no parameter named {name}.{hint}")
    return arch, inherited | own


def _flatten(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, object]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
