"""The user's cache: folders named for the hash of all that went into them, each made once.

An entry lists its own files with their checksums, and one that no longer matches its list is made again.
"""

import hashlib
import json
import os
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from npulens.errors import InputError
from npulens.janitor import removed_if_killed

_CONTENTS = ".contents"


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("NPULENS_CACHE") or platformdirs.user_cache_path("npulens")).absolute()


def digest(*parts: object) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(part if isinstance(part, bytes) else repr(part).encode())
        hasher.update(b"\0")
    return hasher.hexdigest()[:20]


def entry(shelf: str, key: str) -> Path:
    return cache_folder() / shelf / key


def cached(shelf: str, key: str, fill: Callable[[Path], object]) -> Path:
    """The entry's folder. If it is new or damaged, `fill` writes its contents while other processes wait."""
    final = entry(shelf, key)
    if is_whole(final):
        return final
    with _locked(final):
        if is_whole(final):
            return final
        partial = final.with_suffix(f".{os.getpid()}.partial")
        with removed_if_killed(partial):
            try:
                _empty(partial)
                fill(partial)
                _list_contents(partial)
                _empty(final)
                partial.replace(final)
            finally:
                shutil.rmtree(partial, ignore_errors=True)
    return final


@contextmanager
def extended(folder: Path) -> Iterator[None]:
    """Let one process at a time read an entry and add to it. A damaged one is emptied first."""
    with _locked(folder):
        if not is_whole(folder):
            _empty(folder)
        before = _files(folder)
        yield
        if _files(folder) != before:
            _list_contents(folder)


def is_whole(folder: Path) -> bool:
    """Only a file whose time has changed, as in a copy of the cache, is read."""
    try:
        for name, size_bytes, changed_ns, checksum in json.loads((folder / _CONTENTS).read_bytes()):
            status = os.lstat(f"{folder}/{name}")
            if status.st_size != size_bytes:
                return False
            if status.st_mtime_ns != changed_ns and _checksum(folder / name) != checksum:
                return False
    except (OSError, ValueError, TypeError):
        return False
    return True


def keep_recent(shelf: str, count: int) -> None:
    """Remove all but the entries touched last."""
    entries = [path for path in (cache_folder() / shelf).iterdir() if not path.suffix]
    with suppress(FileNotFoundError):  # Another process is doing the same.
        for stale in sorted(entries, key=lambda path: path.stat().st_mtime)[:-count]:
            shutil.rmtree(stale, ignore_errors=True)


def write_tree(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    from filelock import FileLock

    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            yield
    except OSError as error:
        raise InputError(
            f"Cannot write to the cache in {cache_folder()}: {error.strerror or error}. "
            "Set NPULENS_CACHE to a folder that you can write to."
        ) from error


def _empty(folder: Path) -> None:
    if folder.is_dir():
        shutil.rmtree(folder)
    folder.unlink(missing_ok=True)
    folder.mkdir()


def _files(folder: Path) -> list[Path]:
    found = sorted(folder.rglob("*"))
    return [path for path in found if path.is_symlink() or (path.is_file() and path.name != _CONTENTS)]


def _list_contents(folder: Path) -> None:
    rows = [
        (str(path.relative_to(folder)), path.lstat().st_size, path.lstat().st_mtime_ns, _checksum(path))
        for path in _files(folder)
    ]
    (folder / _CONTENTS).write_text(json.dumps(rows), encoding="utf-8")


def _checksum(path: Path) -> int:
    return zlib.crc32(os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes())
