"""The simulator's blocks of visualize_data.bin: source files, the merged trace, and totals by line and by
instruction. Each figure is an array with one entry for each core."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from npulens.formats.visualize_bin import Block, BlockType, FileBlock
from npulens.profile.timeline import INSTRUCTION_BYTES
from npulens.profile.totals import CoreTotals, Instruction, Total
from npulens.program import Frame

_HIDDEN, _INTEGER, _TEXT, _PERCENTAGE = 0, 1, 3, 4
_MISSING = -1
_LARGEST = 2**31 - 1  # The viewer shows anything larger as 0.
_FIGURES = dict.fromkeys(("Cycles", "GPR Count", "Instructions Executed", "Process Bytes"), _INTEGER)
_NOT_MODELLED = {
    "UB Read Conflict": _INTEGER,
    "UB Write Conflict": _INTEGER,
    "Vector Utilization Percentage": _PERCENTAGE,
}
_INSTRUCTION_TEXTS = dict.fromkeys(("Address", "AscendC Inner Code", "Pipe", "Source"), _TEXT)


def simulator_blocks(merged_trace: Path, totals: Mapping[str, CoreTotals]) -> Iterator[Block | FileBlock]:
    cores = list(totals.values())
    instructions = sorted(
        {each for core in cores for each in core.instructions}, key=lambda each: each.address
    )
    addresses: dict[str, dict[Frame, list[int]]] = defaultdict(lambda: defaultdict(list))
    for instruction in instructions:
        for frame in set(instruction.frames):
            addresses[frame.file][frame].append(instruction.address)
    for file in sorted(addresses):
        if Path(file).is_file():
            yield Block(BlockType.SOURCE, Path(file).read_bytes(), file)
    yield FileBlock(BlockType.TIMELINE, merged_trace)
    if addresses:
        files = [
            {"Lines": [_line(frame, lines[frame], cores) for frame in sorted(lines)], "Source": file}
            for file, lines in sorted(addresses.items())
        ]
        columns = {"Address Range": _HIDDEN, "Line": _INTEGER, **_FIGURES}
        document = {"Cores": list(totals), "Files": files, "Files Dtype": {"Lines": columns}}
        yield Block.of_json(BlockType.LINES, document)
    yield Block.of_json(
        BlockType.INSTRUCTIONS,
        {
            "Cores": list(totals),
            "Instructions": [_instruction(each, cores) for each in instructions],
            "Instructions Dtype": {"Instructions": {**_INSTRUCTION_TEXTS, **_FIGURES, **_NOT_MODELLED}},
        },
    )


def _line(frame: Frame, addresses: list[int], cores: Sequence[CoreTotals]) -> dict[str, Any]:
    ranges: list[list[int]] = []
    for address in addresses:
        if ranges and address == ranges[-1][1] + INSTRUCTION_BYTES:
            ranges[-1][1] = address
        else:
            ranges.append([address, address])
    return {
        "Address Range": [[hex(first), hex(last)] for first, last in ranges],
        "Line": frame.line,
        **_figures([core.lines.get(frame) for core in cores]),
    }


def _instruction(instruction: Instruction, cores: Sequence[CoreTotals]) -> dict[str, Any]:
    return {
        "Address": hex(instruction.address),
        "AscendC Inner Code": instruction.frames[0].place if instruction.frames else "",
        "Pipe": instruction.lane,
        "Source": f"{instruction.name} {instruction.detail}".strip(),
        **_figures([core.instructions.get(instruction) for core in cores]),
        **{column: [_MISSING] * len(cores) for column in _NOT_MODELLED},
    }


def _figures(totals: Sequence[Total | None]) -> dict[str, list[int]]:
    sizes = (_MISSING if total is None or total.size_bytes is None else total.size_bytes for total in totals)
    return {
        "Cycles": [min(total.cycles, _LARGEST) if total else 0 for total in totals],
        "GPR Count": [_MISSING] * len(totals),
        "Instructions Executed": [total.calls if total else 0 for total in totals],
        "Process Bytes": [min(size, _LARGEST) for size in sizes],
    }


def source_texts(blocks: Sequence[Block]) -> dict[str, list[str]]:
    """Each embedded file's lines, by its path."""
    return {
        block.source_path: block.payload.decode("utf-8-sig", errors="replace").split("\n")
        for block in blocks
        if block.type == BlockType.SOURCE
    }
