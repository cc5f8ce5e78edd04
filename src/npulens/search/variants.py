"""A program's files, held in memory, and the variant of them that a point asks for.

    constexpr uint32_t TILE = 2048;   becomes   constexpr uint32_t TILE = 4096;

The user's files never change, and a worker on another machine needs nothing but this.
"""

import difflib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from npulens.api.target import Target
from npulens.errors import InputError
from npulens.report.tuning import Point
from npulens.toolchain.options import SOURCE_SUFFIXES

MAX_BYTES = 256 << 20

_TEXT_SUFFIXES = (*SOURCE_SUFFIXES, ".h", ".hpp", ".inc", ".cmake", ".txt")
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)[">]', re.MULTILINE)


@dataclass(frozen=True)
class Variant:
    files: dict[str, bytes]
    """By their paths below the folder that holds them all."""
    target: Target
    """Its paths are among `files`, or folders of them. Its arguments and inputs may hold `{NAME}`."""
    prebuilt: bool

    def at(self, point: Point) -> "Variant":
        files, args, defines = dict(self.files), self.target.args, list(self.target.defines)
        request = self.target.request
        for name, value in point.items():
            if (sized := request.at({name: value})) != request:
                request = sized
                continue
            if any(f"{{{name}}}" in arg for arg in args):
                args = tuple(arg.replace(f"{{{name}}}", str(value)) for arg in args)
                continue
            if self._is_cmake_variable(name) or not self._places_of(name):
                defines.append(f"{name}={value}")
                continue
            for path in self._places_of(name):
                files[path] = _with_value(files[path], name, str(value))
        return replace(
            self, files=files, target=replace(self.target, args=args, defines=tuple(defines), request=request)
        )

    def require_parameter(self, name: str) -> None:
        request = self.target.request
        if any(f"{{{name}}}" in arg for arg in self.target.args) or request.at({name: ""}) != request:
            return
        if self.prebuilt:
            raise InputError(
                f"{self.target.paths[0]} is already built, so {name} can only be {{{name}}} in its arguments."
            )
        code = b"\n".join(self._texts().values())
        words = {word.decode() for word in re.findall(rb"[A-Za-z_]\w*", code)}
        if name not in words:
            near = difflib.get_close_matches(name, words, 1)
            raise InputError(
                f"{name} is nowhere in the source, and {{{name}}} is not in the program's arguments."
                + "".join(f" Did you mean {each}?" for each in near)
            )
        declared = re.search(rb"\w[ \t]+%s\s*=[^=]" % name.encode(), code)
        if declared and not self._places_of(name) and not self._is_cmake_variable(name):
            raise InputError(
                f"{name} is a variable or a template parameter. Make it a constexpr constant or a macro."
            )

    def _texts(self) -> dict[str, bytes]:
        return (
            {}
            if self.prebuilt
            else {path: text for path, text in self.files.items() if path.endswith(_TEXT_SUFFIXES)}
        )

    def _places_of(self, name: str) -> list[str]:
        return [path for path, text in self._texts().items() if _definition(name).search(text)]

    def _is_cmake_variable(self, name: str) -> bool:
        lists = (text for path, text in self.files.items() if path.endswith("CMakeLists.txt"))
        return any(f"${{{name}}}".encode() in text for text in lists)


def _definition(name: str) -> re.Pattern[bytes]:
    """All up to the value of a macro, or of a constant whose declaration may have others before it."""
    macro = rb"^[ \t]*#[ \t]*define[ \t]+%s[ \t]+" % name.encode()
    constant = (
        rb"\bconst(?:expr)?\b(?:[^;{}()]|\([^;{}()]*\))*?(?<![\w.:])%s\s*(?:=(?!=)\s*|\{)" % name.encode()
    )
    return re.compile(rb"(?P<macro>%s)|%s" % (macro, constant), re.MULTILINE)


def _with_value(text: bytes, name: str, value: str) -> bytes:
    for found in reversed(list(_definition(name).finditer(text))):
        end, depth = found.end(), 0
        while end < len(text) and (depth or text[end] not in (b"\r\n" if found["macro"] else b",;}")):
            depth += (text[end] in b"({") - (text[end] in b")}")
            end += 1
        lines = b"\n" * text.count(b"\n", found.end(), end)  # So that findings keep their line numbers.
        text = text[: found.end()] + value.encode() + lines + text[end:]
    return text


def read_variant(target: Target) -> Variant:
    """The program as it is written."""
    paths, includes = ([path.resolve() for path in each] for each in (target.paths, target.includes))
    if missing := [path for path in target.paths if not path.exists()]:
        raise InputError(f"{missing[0]} does not exist.")
    prebuilt = paths[0].is_file() and paths[0].suffix.lower() not in SOURCE_SUFFIXES
    own = [
        file for path in paths for file in files_below(path) if prebuilt or file.name.endswith(_TEXT_SUFFIXES)
    ]
    files = own if prebuilt else _with_headers(own, includes)
    root = Path(os.path.commonpath([*(path.parent for path in (*paths, *files)), *includes]))
    below = [tuple(path.relative_to(root) for path in each) for each in (paths, includes)]
    return Variant(read_files(files, root), replace(target, paths=below[0], includes=below[1]), prebuilt)


def files_below(path: Path) -> Iterator[Path]:
    """Less hidden folders and CMake's build trees."""
    if not path.is_dir():
        yield path
    elif not (path / "CMakeCache.txt").exists():
        for each in sorted(path.iterdir()):
            if not each.name.startswith(".") and not (each.is_symlink() and each.is_dir()):
                yield from files_below(each)


def read_files(files: Sequence[Path], root: Path) -> dict[str, bytes]:
    try:
        if sum(file.stat().st_size for file in files) > MAX_BYTES:
            raise InputError(f"The files to tune or send are over {MAX_BYTES >> 20} MiB. Name fewer.")
        return {str(file.relative_to(root)): file.read_bytes() for file in files}
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error


def _with_headers(sources: list[Path], includes: list[Path]) -> list[Path]:
    found = list(sources)
    folders = [*includes, *dict.fromkeys(source.parent for source in sources)]
    for file in found:
        for written in _INCLUDE.findall(read_files([file], file.parent)[file.name]):
            candidates = (
                Path(os.path.normpath(folder / os.fsdecode(written))) for folder in (file.parent, *folders)
            )
            header = next(filter(Path.is_file, candidates), None)
            if header and header not in found:
                found.append(header)
    return found
