"""A Program's instructions in the words of the vendor's simulator: a mnemonic, and a line of parameters.

    MOV_OUT_TO_UB   Src:OUT,Dst:UB@0x4000,Bytes:4096,Bursts:1x4096,Dtype:F16,
    SET_FLAG        PIPE:MTE2,TRIGGERPIPE:VEC,FLAGID:0,

A kernel repeats a few instructions many times, so each distinct text is built once. GM addresses are
left out, because they would make every copy distinct.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from npulens.profile.vector_functions import operations_text
from npulens.program import OPCODES, Access, CrossCoreScope, DType, Kind, Memory, Mode, Opcode, Pipe, Program
from npulens.program.distinct import ranked_rows
from npulens.program.layout import Table

Rows = NDArray[np.integer]

_PIPE_NAMES = {Pipe.S: "SCALAR", Pipe.V: "VEC", Pipe.M: "CUBE", Pipe.FIX: "FIXP"}
_MNEMONICS = {
    Opcode.BARRIER: "BAR",
    Opcode.DCACHE_FLUSH: "DCCI",
    Opcode.FILL: "SET_2D",
    Opcode.LOAD_3D: "LOAD_3DV2",
    Opcode.SET_MASK: "MOVEMASK",
    Opcode.SET_REGISTER: "MOV_SPR_XN",
    Opcode.VECTORDUP: "MOVEV",
    Opcode.WAIT_CROSS_CORE: "WAIT_FLAG_DEV",
}
_COPY_SUFFIXES = {
    Mode.ND_TO_NZ: "_MULTI_ND2NZ",
    Mode.DN_TO_NZ: "_MULTI_DN2NZ",
    Mode.NZ_TO_ND: "_MULTI_NZ2ND",
    Mode.MULTI_DIMENSIONAL: "_NDDMA",
    Mode.PADDED: "_ALIGN",
}
NAMING_MODES = int(sum(_COPY_SUFFIXES) | Mode.MUTEX | Mode.MX)
"""Those that a mnemonic depends on."""
_DESCRIBED_OPERANDS = 3
_INSTRUCTION_FIELDS = ("stack", "opcode", "pipe", "peer_pipe", "dtype", "result_dtype", "mode", "event")
_SIZE_FIELDS = ("count", "m", "k", "n")
_OPERAND_FIELDS = ("memory", "address", "size_bytes", "burst_bytes", "burst_count", "repeat_count")


def operand_column(program: Program, instructions: Table, place: int, field: str) -> NDArray[np.int64]:
    """A field of each instruction's operand number `place`; 0 where it has fewer."""
    column = np.zeros(len(instructions), np.int64)
    present = np.flatnonzero(instructions["operand_count"] > place)
    column[present] = program.operands[field][instructions["first_operand"][present] + place]
    return column


def mnemonic(program: Program, index: int) -> str:
    row = program.instructions[index]
    opcode, operands = OPCODES[int(row["opcode"])], program.operands_of(index)
    if row["label"]:
        return program.name_of(index)
    if int(row["mode"]) & Mode.MUTEX:
        return "MUTEX_UNLOCK" if opcode.kind is Kind.SET else "MUTEX_LOCK"
    if opcode is Opcode.MMAD and int(row["mode"]) & Mode.MX:
        return "MMAD_MX"
    if opcode in (Opcode.COPY, Opcode.FIXPIPE) and len(operands) >= 2:
        read = operands[np.argmax(operands["access"] == Access.READ)]
        target, source = _memory_name(operands[0]), _memory_name(read)
        if opcode is Opcode.FIXPIPE:
            return f"FIX_{source}_TO_{target}"
        suffix = next((text for mode, text in _COPY_SUFFIXES.items() if int(row["mode"]) & mode), "")
        return f"MOV_{source}_TO_{target}{suffix}"
    return _MNEMONICS.get(opcode, opcode.name)


def describe(program: Program, indices: Rows) -> tuple[Rows, Sequence[str]]:
    """The parameters of these instructions: for each its place in a list of distinct texts, and that list."""
    instructions = program.instructions.take(indices)
    columns = [instructions[field] for field in (*_INSTRUCTION_FIELDS, *_SIZE_FIELDS)]
    for place in range(_DESCRIBED_OPERANDS):
        present = np.flatnonzero(instructions["operand_count"] > place)
        operands = program.operands.take(instructions["first_operand"][present] + place)
        operands["address"][operands["memory"] == Memory.GM] = 0
        columns.append(np.zeros(len(indices), np.intp))
        columns[-1][present] = 1 + ranked_rows(*(operands[field] for field in _OPERAND_FIELDS))[1]
    first, which = ranked_rows(*columns)
    return which, [_detail(program, index) for index in indices[first].tolist()]


def _detail(program: Program, index: int) -> str:
    row = dict(zip(program.instructions.dtype.names or (), program.instructions[index].item(), strict=True))
    opcode = OPCODES[row["opcode"]]
    own, peer = _pipe_name(row["pipe"]), _pipe_name(row["peer_pipe"])
    if opcode is Opcode.BARRIER:
        return f"PIPE:{own}"
    if row["mode"] & Mode.MUTEX:
        return f"PIPE:{peer if opcode is Opcode.SET_REGISTER else own},MUTEXID:{row['event']},"
    if opcode in (Opcode.SET_FLAG, Opcode.WAIT_FLAG):
        source, target = (own, peer) if opcode is Opcode.SET_FLAG else (peer, own)
        return f"PIPE:{source},TRIGGERPIPE:{target},FLAGID:{row['event']},"
    if opcode is Opcode.SIMT_VF:
        return f"Threads:{program.thread_blocks[row['m']]['thread_count']},"
    if opcode is Opcode.SIMD_VF:
        stack = program.stack_of(index)
        is_named = stack.api not in ("", "asc_vf_call", "VF_CALL")
        name = f"Function:{stack.api if is_named else stack.line.function}," if stack.line else ""
        return f"{name}Ops:{operations_text(program, row['m'])},"
    if opcode in (Opcode.SET_CROSS_CORE, Opcode.WAIT_CROSS_CORE):
        return f"PIPE:{own},SCOPE:{CrossCoreScope(row['count']).name},FLAGID:{row['event']},"
    operands = program.operands_of(index)[:_DESCRIBED_OPERANDS]
    api = program.stack_of(index).api if opcode.kind is Kind.SCALAR else ""
    parts = [f"Call:{api}"] if api else []
    parts += _operand_parts(opcode, operands)
    if row["count"]:
        parts.append(f"{'Repeat' if opcode.kind is Kind.VECTOR else 'Count'}:{row['count']}")
    parts += [f"{axis.upper()}:{row[axis]}" for axis in "mkn" if row[axis]]
    dtypes = dict.fromkeys(_dtype_name(row[field]) for field in ("dtype", "result_dtype") if row[field])
    if dtypes:
        parts.append(f"Dtype:{'_'.join(dtypes)}")
    if row["mode"]:
        parts.append(f"Mode:{'|'.join(str(mode.name) for mode in Mode if row['mode'] & mode)}")
    return "".join(f"{part}," for part in parts)


def _operand_parts(opcode: Opcode, operands: Table) -> list[str]:
    if not len(operands):
        return []
    places = [
        _memory_name(each) + ("" if each["memory"] == Memory.GM else f"@{int(each['address']):#x}")
        for each in operands
    ]
    if opcode.kind is Kind.SCALAR:
        return [f"At:{places[0]}"]
    targets = max(1, int(np.count_nonzero(operands["access"] != Access.READ)))
    parts = [*(f"Src:{place}" for place in places[targets:]), *(f"Dst:{place}" for place in places[:targets])]
    if opcode.kind is Kind.TRANSFER:
        # The GM side's bursts are the ones that cost time.
        side = next((each for each in operands[:2] if each["memory"] == Memory.GM), operands[0])
        bursts = int(side["burst_count"]) * int(side["repeat_count"])
        parts += [f"Bytes:{side['size_bytes']}", f"Bursts:{bursts}x{side['burst_bytes']}"]
    return parts


def _memory_name(operand: np.void) -> str:
    return "OUT" if operand["memory"] == Memory.GM else Memory(int(operand["memory"])).name


def _pipe_name(pipe: int) -> str:
    return _PIPE_NAMES.get(Pipe(pipe), Pipe(pipe).name)


def _dtype_name(dtype: int) -> str:
    return DType(dtype).name.replace("FP", "F").replace("UINT", "U").replace("INT", "S")
