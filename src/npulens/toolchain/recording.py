"""Read what the runtime recorded. The format is described in `ascendc/runtime/core/recording.cpp`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

import msgspec
import numpy as np
from numpy.typing import NDArray

from npulens.errors import InputError, KernelError
from npulens.program import Finding, KernelKind, Program, Severity, layout, registers, thread_faults, threads
from npulens.toolchain.integrity import flaws_of
from npulens.toolchain.symbols import Address, Symbols

_TABLES = {
    "cores": layout.CORE,
    "instructions": layout.INSTRUCTION,
    "operands": layout.OPERAND,
    "masks": layout.MASK,
    "buffers": layout.BUFFER,
    "allocations": layout.ALLOCATION,
    "written": layout.WRITTEN_RANGE,
}
_SIDE_TABLES = registers.TABLES | threads.TABLES | thread_faults.TABLES
"""A launch has only those that it filled."""

T = TypeVar("T")


class _Launch(msgspec.Struct):
    kernel: str
    kind: KernelKind
    block_dim: int
    complete: bool
    labels: tuple[str, ...]
    stacks: list[list[Address]]


class _Fault(msgspec.Struct):
    rule: str
    exit_status: Literal[1, 2]
    message: str
    stack: list[Address]


class _Warning(msgspec.Struct):
    message: str
    stack: list[Address]


@dataclass(frozen=True)
class Execution:
    exit_status: int
    """The program's own; after a fault, 1 if the kernel is to blame and 2 if npulens could not run it."""
    programs: tuple[Program, ...]
    """The selected launches that ran to their end."""
    fault: Finding | None = None
    unfinished: Program | None = None
    """What the launch that met the fault had issued by then."""
    outputs: Mapping[str, NDArray[Any]] = field(default_factory=dict)
    """An operator's, by name."""
    warnings: tuple[Finding, ...] = ()
    """What ran, but not quite as on the device."""


def read_recording(folder: Path, exit_status: int) -> Execution:
    if (folder / "unwritten").is_symlink():
        raise InputError(
            f"Cannot write the recording in {folder.parent}: {(folder / 'unwritten').readlink()}."
        )
    # A launch has no launch.json if the process was killed while writing it.
    paths = sorted(folder.glob("*/launch.json"), key=lambda path: (len(path.parent.name), path))
    launches = {path.parent: _decoded(path, _Launch) for path in paths}
    faults = [_decoded(path, _Fault) for path in folder.glob("fault.json")]
    notes = [_decoded(path, _Warning) for path in sorted(folder.glob("warning-*.json"))]
    stacks = [
        *(stack for each in launches.values() for stack in each.stacks),
        *(each.stack for each in faults),
        *(each.stack for each in notes),
    ]
    symbols = Symbols(address for stack in stacks for address in stack)
    programs = tuple(_program(path, each, symbols) for path, each in launches.items() if each.complete)
    warnings = tuple(
        Finding("not-modelled", Severity.WARNING, each.message, symbols.stack(each.stack, ""))
        for each in notes
    )
    if not faults:
        return Execution(exit_status, programs, warnings=warnings)
    unfinished, fault = None, faults[0]
    with suppress(KernelError):  # What crashed the launch may have garbled it too, and the fault says more.
        cut_short = (_program(path, each, symbols) for path, each in launches.items() if not each.complete)
        unfinished = next(cut_short, None)
    stack = symbols.stack(fault.stack, "" if unfinished is None else unfinished.kernel)
    finding = Finding(fault.rule, Severity.ERROR, fault.message, stack if stack.frames else None)
    return Execution(fault.exit_status, programs, finding, unfinished, warnings=warnings)


def _damaged(flaw: str) -> KernelError:
    return KernelError(
        f"The program damaged npulens's record of it ({flaw}). The likely cause is a write through a stray "
        "pointer or past an array, in the host code or the kernel."
    )


def _decoded(path: Path, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(path.read_text(encoding="utf-8", errors="replace"), type=shape)
    except msgspec.DecodeError as error:
        raise _damaged(f"{path.name}: {error}") from error


def _table(path: Path, row: np.dtype[np.void]) -> layout.Table:
    if not path.is_file() or path.stat().st_size % row.itemsize:
        raise _damaged(f"{path.name} is cut short")
    return np.fromfile(path, row)


def _program(folder: Path, launch: _Launch, symbols: Symbols) -> Program:
    filled = {name: row for name, row in _SIDE_TABLES.items() if (folder / f"{name}.bin").exists()}
    tables = {name: _table(folder / f"{name}.bin", row) for name, row in (_TABLES | filled).items()}
    stacks = tuple(symbols.stack(stack, launch.kernel) for stack in launch.stacks)
    program = Program(
        launch.kernel, launch.kind, launch.block_dim, stacks=stacks, labels=launch.labels, **tables
    )
    if flaw := next(flaws_of(program), None):
        raise _damaged(f"{flaw} is out of range")
    return program
