"""Output folders that appear whole or not at all."""

import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from npulens.errors import InputError


@contextmanager
def staged_folder(final: Path) -> Iterator[Path]:
    """Yield a hidden folder to fill, which takes the name `final` once the block succeeds."""
    staging = final.with_name(f".npulens-{uuid.uuid4().hex}")
    try:
        staging.mkdir(parents=True)
        yield staging
        staging.rename(final)
    except OSError as error:
        raise InputError(f"Cannot write {final}: {error.strerror or error}.") from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def replace_file(final: Path, content: bytes) -> None:
    """What `final` held stays until all of `content` is written."""
    staging = final.parent / f".npulens-{uuid.uuid4().hex}"
    try:
        final.parent.mkdir(parents=True, exist_ok=True)
        try:
            staging.write_bytes(content)
            staging.replace(final)
        finally:
            staging.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot write {final}: {error.strerror or error}.") from error


def require_writable(parent: Path) -> None:
    """Refuse an output folder that cannot be made or written, before any long work."""
    existing = next(folder for folder in (parent, *parent.absolute().parents) if os.path.lexists(folder))
    if not existing.is_dir():
        raise InputError(f"Cannot write into {parent}: {existing} is not a folder.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write into {parent}: no permission. Choose another --output.")
