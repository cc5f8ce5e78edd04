"""Shared libraries built from the user's files, kept in the cache until one of those files changes."""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from npulens.cache import cache_folder, cached, digest, keep_recent
from npulens.toolchain import runtime
from npulens.toolchain.compiler import Compiler, find_compiler
from npulens.toolchain.driver import drive
from npulens.toolchain.options import Source, parse_options
from npulens.toolchain.preprocessed import ENCODING

SHELF = "operators"
KEPT_BUILDS = 200

_COMMENT = re.compile(r"//.*|/\*(?s:.*?)\*/")
_INCLUDE = re.compile(r'#[ \t]*include[ \t]*["<]([^">\n]+)[">]')


def read_sources(files: Iterable[Path], flags: Sequence[str]) -> dict[Path, str]:
    """The text, less comments, of the files and of the user's headers that they may include."""
    folders = [Path(flag[2:]) for flag in flags if flag.startswith("-I")]
    pending, texts = list(files), {}
    for path in pending:
        if path not in texts:
            texts[path] = _COMMENT.sub(" ", path.read_text(ENCODING))
            for name in _INCLUDE.findall(texts[path]):
                places = (folder / name for folder in (path.parent, *folders))
                pending += [place.resolve() for place in places if place.is_file()]
    return texts


def shared_library(files: Sequence[Path], flags: Sequence[str], wrapper: str = "") -> Path:
    """With a `wrapper`, that Ascend C text is compiled in place of the files, which it includes."""
    contents = [(path, path.read_bytes()) for path in read_sources(files, flags)]
    return built(digest(contents), files, [*flags, "-shared", "-Wl,--no-undefined"], wrapper, "wrapper.asc")


def built(key: str, files: Sequence[Path], flags: Sequence[str], text: str, text_name: str) -> Path:
    def fill(folder: Path) -> None:
        options = parse_options([*flags, "-o", str(folder / "built")])
        (folder / text_name).write_bytes(os.fsencode(text))
        options.inputs += map(Source, [folder / text_name] if text else files)
        drive(options)
        keep_recent(SHELF, KEPT_BUILDS)

    folder = cached(SHELF, digest(_toolchain(find_compiler(), cache_folder()), key, flags, text), fill)
    with suppress(OSError):
        os.utime(folder)
    return folder / "built"


@cache
def _toolchain(compiler: Compiler, cache: Path) -> str:
    scripts = (path.read_bytes() for path in sorted(runtime.PACKAGE.glob("toolchain/*.py")))
    return digest(cache, runtime.library(compiler), runtime.header_folder(), *scripts)
