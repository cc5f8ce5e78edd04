"""The hardware's nouns. The C++ runtime gets the same numbers from a generated header."""

from enum import IntEnum, IntFlag

import numpy as np

BLOCK_BYTES = 32
BLOCKS_PER_REPEAT = 8
REPEAT_BYTES = BLOCKS_PER_REPEAT * BLOCK_BYTES
FRACTAL_ROWS = 16


class Pipe(IntEnum):
    S = 0
    V = 1
    M = 2
    MTE1 = 3
    MTE2 = 4
    MTE3 = 5
    FIX = 6
    ALL = 7  # Only a barrier runs here.


PIPE_COUNT = int(Pipe.ALL)


class Memory(IntEnum):
    GM = 0
    UB = 1
    L1 = 2
    L0A = 3
    L0B = 4
    L0C = 5
    BT = 6
    FB = 7
    L0A_MX = 8  # The scales of an MX product.
    L0B_MX = 9
    SSBUF = 10  # Shared by the scalar units of a block.


class CoreKind(IntEnum):
    VECTOR = 0
    CUBE = 1


class KernelKind(IntEnum):
    VECTOR = 0
    CUBE = 1
    MIX = 2
    COUPLED = 3  # On dav-2002, where one core has both units. Its CoreKind is CUBE.


class DType(IntEnum):
    NONE = 0
    INT4 = 1
    INT8 = 2
    UINT8 = 3
    INT16 = 4
    UINT16 = 5
    INT32 = 6
    UINT32 = 7
    INT64 = 8
    UINT64 = 9
    FP16 = 10
    BF16 = 11
    FP32 = 12
    FP64 = 13
    FP8_E4M3 = 14
    FP8_E5M2 = 15
    FP8_E8M0 = 16
    HIF8 = 17
    FP4_E2M1 = 18
    FP4_E1M2 = 19
    COMPLEX32 = 20
    COMPLEX64 = 21


DTYPE_BITS = {dtype: int("0" + "".join(filter(str.isdigit, dtype.name.split("_")[0]))) for dtype in DType}

BITS_OF = np.array(list(DTYPE_BITS.values()), np.int64)
"""`BITS_OF[program.instructions["dtype"]]` is the width of each instruction's elements."""


class Origin(IntEnum):
    """Who asked for an instruction."""

    USER = 0
    QUEUE = 1  # Implied by AllocTensor, EnQue, DeQue or FreeTensor.
    COMPILER = 2  # Inserted by the vendor's compiler under --cce-auto-sync.


class Access(IntEnum):
    READ = 0
    WRITE = 1
    ATOMIC = 2  # An indivisible read and write, which commutes with its like.


class Mode(IntFlag):
    """Switches of one instruction."""

    NONE = 0
    L2_BYPASS = 1 << 0
    PADDED = 1 << 1  # The byte-granular copy behind DataCopyPad.
    ND_TO_NZ = 1 << 2
    NZ_TO_ND = 1 << 3
    COUNTER_MASK = 1 << 4  # The mask counts elements over all repeats.
    SETS_MASK = 1 << 5  # The call also wrote the mask register.
    TRANSPOSE = 1 << 6
    UNIT_FLAG = 1 << 7  # Mmad and Fixpipe hand over L0C block by block, with no flag between them.
    UNIT_FLAG_LAST = 1 << 8  # The last Mmad into a tile, or the Fixpipe that frees it.
    HF32 = 1 << 9
    SPARSE = 1 << 10
    INDEXED = 1 << 11  # Addresses come from data, so a region is a bound and not every byte is touched.
    DCACHE_BYPASS = 1 << 12
    MAY_WRITE = 1 << 13  # Through `tensor(i)`, and nothing changed: a read, or a write of the same value.
    OVERWRITES = 1 << 14  # This store changed bytes of GM that the launch had already written.
    SIGNAL = 1 << 15  # Moves a flag in GM that cores poll, so it races with its like by design.
    DN_TO_NZ = 1 << 16
    NZ_TO_DN = 1 << 17
    MX = 1 << 18  # With one scale for each 32 elements along K.
    COMPACT = 1 << 19  # A padded copy whose rows follow each other with no padding between.
    MULTI_DIMENSIONAL = 1 << 20  # An N-D copy, which moves single elements.
    MUTEX = 1 << 21  # This set or wait is the release or the taking of mutex `event`.


class CrossCoreScope(IntEnum):
    """The `modeId` of CrossCoreSetFlag."""

    SAME_KIND = 0  # All cube cores, or all vector cores.
    VECTOR_PAIR = 1  # The two vector cores of one block.
    BLOCK = 2  # A block's cube core and its vector cores.
    ONE_VECTOR = 4  # A block's cube core and one of its vector cores.
