"""An attribute's value, from text or from Python, as the bytes that `gert::RuntimeAttrs` holds."""

import json
import operator
import struct
from typing import Any

from npulens.errors import InputError

_LIST = "list of "


def attribute_bytes(name: str, kind: str, value: object) -> bytes:
    if kind == "string":
        return str(value).encode(errors="surrogateescape")
    try:
        return _packed(kind, _parsed(kind, value) if isinstance(value, str) else value)
    except (ValueError, TypeError, OverflowError, struct.error) as error:
        raise InputError(f"The attribute {name} is of type {kind}, which {value!r} is not.") from error


def _parsed(kind: str, text: str) -> object:
    if kind == "float":
        return float(text)
    is_bare_list = kind.startswith(_LIST) and not text.lstrip().startswith("[")
    return json.loads(f"[{text.lower()}]" if is_bare_list else text.lower())


def _packed(kind: str, value: Any) -> bytes:
    if kind.startswith(_LIST):
        items = [_packed(kind.removeprefix(_LIST), item) for item in value]
        return struct.pack("Q", len(items)) + b"".join(items)
    if kind == "bool":
        return struct.pack("?", (False, True).index(value))
    return struct.pack("f", value) if kind == "float" else struct.pack("q", operator.index(value))
