"""The user's cache: folders named for the hash of all that went into them, each made once."""

import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from npulens.cache_folder import cache_folder
from npulens.errors import InputError


def digest(*parts: object) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        hasher.update(part if isinstance(part, bytes) else repr(part).encode())
        hasher.update(b"\0")
    return hasher.hexdigest()[:20]


def entry(shelf: str, key: str) -> Path:
    return cache_folder() / shelf / key


def cached(shelf: str, key: str, fill: Callable[[Path], object]) -> Path:
    """The entry's folder. If it is new, `fill` writes its contents while other processes wait."""
    final = entry(shelf, key)
    if final.is_dir():
        return final
    from filelock import FileLock

    partial = final.with_suffix(".partial")
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(final.with_suffix(".lock")):
            if not final.is_dir():
                try:
                    shutil.rmtree(partial, ignore_errors=True)
                    partial.mkdir()
                    fill(partial)
                    partial.rename(final)
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
    except OSError as error:
        raise InputError(
            f"Cannot write to the cache in {cache_folder()}: {error.strerror or error}. "
            "Set NPULENS_CACHE to a folder that you can write to."
        ) from error
    return final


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
