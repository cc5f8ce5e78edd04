"""The container of visualize_data.bin: typed blocks, one after another, with no index.

8 bytes  length of the payload and its padding      1 byte  block type      1 byte  padding, 0 to 3
2 bytes  version and mark, both 0x5A                4096 bytes  the file's path, in a SOURCE block only
the payload (JSON, or a SOURCE block's text), then NULs up to a multiple of four
"""

import builtins
import io
import shutil
import struct
from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from npulens.errors import InputError
from npulens.user_files import require_size

FILE_NAME = "visualize_data.bin"
MAX_BYTES = 4 << 30
MAX_BLOCK_COUNT = 100_000

_HEADER = struct.Struct("<QBBBB")
_MARK = 0x5A
_PATH_BYTES = 4096

T = TypeVar("T")


class BlockType(IntEnum):
    SOURCE = 1
    TIMELINE = 2
    LINES = 3
    INSTRUCTIONS = 4
    DETAILS = 5
    COMPUTE_CHART = 6
    COMPUTE_TABLE = 7
    MEMORY_DIAGRAM = 8
    MEMORY_TABLES = 9
    CORE_BALANCE = 12
    ROOFLINE = 13


@dataclass(frozen=True)
class Block:
    type: int
    """A BlockType, or a number that npulens has no use for."""
    payload: bytes
    source_path: str = ""
    place: str = ""
    """Where it was read from, for messages."""

    @classmethod
    def of_json(cls, block_type: BlockType, document: Any) -> "Block":
        return cls(block_type, msgspec.json.encode(document))

    def decode(self, shape: builtins.type[T]) -> T:
        """The payload's JSON, checked against `shape`. Numbers may be spelled as strings."""
        try:
            return msgspec.json.decode(self.payload, type=shape, strict=False)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            raise InputError(f"{self.place} cannot be read: {error}.") from error


@dataclass(frozen=True)
class FileBlock:
    """A block whose payload is a whole file, which may be too large to hold in memory."""

    type: BlockType
    file: Path


def write_blocks(path: Path, blocks: Iterable[Block | FileBlock]) -> None:
    with path.open("wb") as file:
        for block in blocks:
            # The viewer rejects a whole file for one empty payload.
            with (
                io.BytesIO(block.payload or b"\n")
                if isinstance(block, Block)
                else block.file.open("rb") as payload
            ):
                length = payload.seek(0, io.SEEK_END)
                padding = -length % 4
                file.write(_HEADER.pack(length + padding, block.type, padding, _MARK, _MARK))
                if isinstance(block, Block) and block.type == BlockType.SOURCE:
                    file.write(block.source_path.encode()[: _PATH_BYTES - 1].ljust(_PATH_BYTES, b"\0"))
                payload.seek(0)
                shutil.copyfileobj(payload, file, 1 << 20)
                file.write(bytes(padding))


def read_blocks(path: Path) -> list[Block]:
    size = require_size(path, MAX_BYTES, f"a {FILE_NAME}")
    if not size:
        raise InputError(f"{path} is empty. Copy it again from where it was made.")
    blocks: list[Block] = []
    with path.open("rb") as file:
        while (offset := file.tell()) < size:
            if len(blocks) == MAX_BLOCK_COUNT:
                raise InputError(f"{path} holds over {MAX_BLOCK_COUNT:,} blocks, so it is not a {FILE_NAME}.")
            if size - offset < _HEADER.size:
                raise _truncated(path, offset, _HEADER.size, size)
            length, block_type, padding, _, mark = _HEADER.unpack(file.read(_HEADER.size))
            if mark != _MARK or padding > length:
                raise InputError(
                    f"{path}: no block starts at byte {offset}. It is damaged, or not a {FILE_NAME}."
                )
            path_bytes = _PATH_BYTES if block_type == BlockType.SOURCE else 0
            if file.tell() + path_bytes + length > size:
                raise _truncated(path, offset, _HEADER.size + path_bytes + length, size)
            source_path = file.read(path_bytes).rstrip(b"\0").decode(errors="replace")
            place = f"{path}: the block of type {block_type} at byte {offset}"
            blocks.append(Block(block_type, file.read(length - padding), source_path, place))
            file.read(padding)
    return blocks


def _truncated(path: Path, offset: int, needed: int, size: int) -> InputError:
    return InputError(
        f"{path} is truncated: the block at byte {offset} needs {needed} bytes, but {size - offset} remain. "
        "Copy it again from where it was made."
    )
