"""The one table of machine instructions: what each means. What it costs is in the chip files."""

from enum import IntEnum

import numpy as np


class Kind(IntEnum):
    """How the scheduler and the checker treat an instruction."""

    SCALAR = 0  # Occupies the scalar unit alone.
    TRANSFER = 1
    VECTOR = 2
    CUBE = 3
    SET = 4
    WAIT = 5
    BARRIER = 6
    FIXED = 7  # Occupies its pipe for the `count` cycles that the program states.
    MARK = 8  # Costs nothing.


class Opcode(IntEnum):
    """A vector opcode's name is the hardware's mnemonic; its `count` is the number of repeats."""

    kind: Kind

    def __new__(cls, kind: Kind) -> "Opcode":
        member = int.__new__(cls, len(cls.__members__))
        member._value_ = len(cls.__members__)
        member.kind = kind
        return member

    PIPE_SETUP = Kind.SCALAR  # Constructing a TPipe.
    BUFFER_SETUP = Kind.SCALAR  # InitBuffer of `count` buffers.
    QUEUE_CALL = Kind.SCALAR  # AllocTensor, EnQue, DeQue or FreeTensor.
    SET_REGISTER = Kind.SCALAR  # Atomic mode, pad value, dequantisation scale and their like.
    SET_MASK = Kind.SCALAR
    SCALAR_ACCESS = Kind.SCALAR  # `count` element accesses by one source line, over `n` 64-byte lines.
    DCACHE_FLUSH = Kind.SCALAR  # Of its operand's lines, or of the whole cache if it has none.
    PRELOAD = Kind.SCALAR  # Into the instruction or data cache.
    LIBRARY_CALL = Kind.SCALAR  # A high-level API's own bookkeeping, worth `count` small calls.

    COPY = Kind.TRANSFER  # The operands' memories give the path. `k` bytes were asked for but left out.
    FILL = Kind.TRANSFER  # A constant into L1 or L0.
    LOAD_2D = Kind.TRANSFER
    LOAD_3D = Kind.TRANSFER  # `m` by `k` elements.
    LOAD_SCALES = Kind.TRANSFER  # Of an MX product.
    FIXPIPE = Kind.TRANSFER  # `m` by `n` elements.

    MMAD = Kind.CUBE  # `m` by `k` times `k` by `n`.

    SET_FLAG = Kind.SET  # On `pipe`, towards `peer_pipe`.
    WAIT_FLAG = Kind.WAIT  # On `pipe`, for a set on `peer_pipe`.
    SET_CROSS_CORE = Kind.SET  # `count` is the CrossCoreScope.
    WAIT_CROSS_CORE = Kind.WAIT  # It holds `pipe`, which before dav-3510 is always S.
    WAIT_FOR = Kind.WAIT  # Holds `pipe` until instruction `link`, of any core, has finished.
    BARRIER = Kind.BARRIER

    SIMD_VF = Kind.VECTOR  # One call of a vector function. `m` is its row of `Program.vector_functions`.
    SIMT_VF = Kind.VECTOR  # One block of threads. `m` is its row of `Program.thread_blocks`.

    CUSTOM = Kind.FIXED
    MARK_START = Kind.MARK  # A user's range, named by `label`.
    MARK_STOP = Kind.MARK

    VABS = Kind.VECTOR
    VADD = Kind.VECTOR
    VADDDEQRELU = Kind.VECTOR
    VADDRELU = Kind.VECTOR
    VADDRELUCONV = Kind.VECTOR
    VADDS = Kind.VECTOR
    VAND = Kind.VECTOR
    VAXPY = Kind.VECTOR
    VBITSORT = Kind.VECTOR
    VBRCB = Kind.VECTOR
    VCADD = Kind.VECTOR
    VCGADD = Kind.VECTOR
    VCGMAX = Kind.VECTOR
    VCGMIN = Kind.VECTOR
    VCMAX = Kind.VECTOR
    VCMIN = Kind.VECTOR
    VCMP = Kind.VECTOR
    VCMPV = Kind.VECTOR
    VCMPVS = Kind.VECTOR
    VCONV = Kind.VECTOR
    VCONVDEQ = Kind.VECTOR
    VCONVVDEQ = Kind.VECTOR
    VCOPY = Kind.VECTOR
    VCPADD = Kind.VECTOR
    VDIV = Kind.VECTOR
    VECTORDUP = Kind.VECTOR
    VEXP = Kind.VECTOR
    VGATHER = Kind.VECTOR
    VGATHERB = Kind.VECTOR
    VLN = Kind.VECTOR
    VLRELU = Kind.VECTOR
    VMADD = Kind.VECTOR
    VMADDRELU = Kind.VECTOR
    VMAX = Kind.VECTOR
    VMAXS = Kind.VECTOR
    VMIN = Kind.VECTOR
    VMINS = Kind.VECTOR
    VMLA = Kind.VECTOR
    VMRGSORT = Kind.VECTOR  # `count` is the number of (score, index) pairs merged.
    VMUL = Kind.VECTOR
    VMULCONV = Kind.VECTOR
    VMULS = Kind.VECTOR
    VNCHWCONV = Kind.VECTOR
    VNOT = Kind.VECTOR
    VOR = Kind.VECTOR
    VREC = Kind.VECTOR
    VREDUCE = Kind.VECTOR
    VREDUCEV2 = Kind.VECTOR
    VRELU = Kind.VECTOR
    VRSQRT = Kind.VECTOR
    VSEL = Kind.VECTOR
    VSHL = Kind.VECTOR
    VSHR = Kind.VECTOR
    VSQRT = Kind.VECTOR
    VSUB = Kind.VECTOR
    VSUBRELU = Kind.VECTOR
    VSUBRELUCONV = Kind.VECTOR
    VTRANSPOSE = Kind.VECTOR


FUNCTION_CALLS = (Opcode.SIMD_VF, Opcode.SIMT_VF)
"""Their operands are footprints, not patterns that repeat. Side tables say what they executed."""

OPCODES = tuple(Opcode)
"""Indexed by opcode number."""

KIND_OF = np.array([opcode.kind for opcode in OPCODES], np.uint8)
"""`KIND_OF[program.instructions["opcode"]]` is each instruction's Kind."""
