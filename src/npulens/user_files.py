"""Reading a file that the user names, within the limits of docs/limits.md."""

from pathlib import Path
from typing import Any

import msgspec

from npulens.errors import InputError

MAX_TOML_BYTES = 1 << 20
_MAX_TOML_LINE = 4096


def require_size(path: Path, most_bytes: int, what: str) -> int:
    """Gives the size. `what` completes "the limit for ..."."""
    size = path.stat().st_size
    if not path.is_file():  # A device or a pipe may never end.
        raise InputError(f"{path} is not a plain file, so it cannot be {what}.")
    if size > most_bytes:
        limit = f"{most_bytes >> 30} GiB" if most_bytes >> 30 else f"{most_bytes >> 20} MiB"
        raise InputError(f"{path} is over {limit}, the limit for {what}.")
    return size


def read_toml(path: Path, what: str) -> dict[str, Any]:
    try:
        require_size(path, MAX_TOML_BYTES, what)
        text = path.read_text(encoding="utf-8-sig")
        for number, line in enumerate(text.split("\n"), 1):
            if len(line) > _MAX_TOML_LINE:  # The parser's time and memory go with the square of a dotted key.
                raise InputError(f"{path}:{number} is over {_MAX_TOML_LINE} characters long.")
        document: dict[str, Any] = msgspec.toml.decode(text)
    except OSError as error:
        raise InputError(f"Cannot read {path} as {what}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except msgspec.DecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}.") from None
    except RecursionError:
        raise InputError(f"{path} nests its values too deeply to be {what}.") from None
    return document


def source_lines(path: Path) -> dict[int, str]:
    """A source file's lines by their numbers, to show beside results. Empty if it is no longer at hand."""
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace") if path.is_file() else ""
    except OSError:
        return {}
    return dict(enumerate(text.rstrip().split("\n"), 1)) if text else {}
