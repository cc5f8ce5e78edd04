"""Output that appears whole or not at all, and scratch folders that never stay."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from npulens.errors import InputError
from npulens.janitor import removed_if_killed

_FULL_BYTES = 1 << 20


@contextmanager
def scratch_folder(parent: Path | None = None) -> Iterator[Path]:
    """Hidden in `parent`, or else among the system's temporary files."""
    name = f"npulens-{uuid.uuid4().hex}"
    folder = parent / f".{name}" if parent else Path(tempfile.gettempdir(), name)
    with removed_if_killed(folder):
        try:
            folder.mkdir(0o777 if parent else 0o700, parents=True)
            yield folder
        except (OSError, InputError) as error:
            # A tool that runs out of room may report something else.
            if parent or shutil.disk_usage(folder.parent).free > _FULL_BYTES:
                raise
            raise InputError(
                f"No space left on device: {folder.parent}. Free some, or set TMPDIR."
            ) from error
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def staged_folder(final: Path) -> Iterator[Path]:
    """Yield a hidden folder to fill, which takes the name `final` once the block succeeds."""
    try:
        with scratch_folder(final.parent) as staging:
            yield staging
            staging.rename(final)
    except OSError as error:
        raise InputError(f"Cannot write {final}: {error.strerror or error}.") from error


def replace_file(final: Path, content: bytes) -> None:
    """What `final` held stays until all of `content` is written."""
    try:
        with scratch_folder(final.parent) as staging:
            (staging / final.name).write_bytes(content)
            (staging / final.name).replace(final)
    except OSError as error:
        raise InputError(f"Cannot write {final}: {error.strerror or error}.") from error


def require_writable(parent: Path) -> None:
    """Refuse an output folder that cannot be made or written, before any long work."""
    existing = next(folder for folder in (parent, *parent.absolute().parents) if os.path.lexists(folder))
    if not existing.is_dir():
        raise InputError(f"Cannot write into {parent}: {existing} is not a folder.")
    if not os.access(existing, os.W_OK | os.X_OK):
        raise InputError(f"Cannot write into {parent}: no permission. Choose another --output.")
