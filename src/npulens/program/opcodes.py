"""The one table of machine instructions: what each means. The cycles are in the chip files."""

from enum import IntEnum

import numpy as np

from npulens.program.register_ops import RegisterOp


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
    costs_like: str
    """The vector opcode whose cycles it takes, where an architecture's file gives it none of its own."""
    runs_as: tuple[RegisterOp, ...] | None
    """On a chip with registers, the operations between its loads and its store. None if it works on UB."""

    def __new__(cls, kind: Kind, costs_like: str = "", runs_as: str | None = None) -> "Opcode":
        member = int.__new__(cls, len(cls.__members__))
        member._value_ = len(cls.__members__)
        member.kind, member.costs_like = kind, costs_like
        member.runs_as = None if runs_as is None else tuple(RegisterOp[name] for name in runs_as.split())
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

    # After its kind, what each costs like and what it runs as.
    VABS = Kind.VECTOR, "VADD", "VABS"
    VADD = Kind.VECTOR, "VADD", "VADD"
    VADDDEQRELU = Kind.VECTOR, "VADD", "VADD VCVT VMULS VCVT VRELU"
    VADDRELU = Kind.VECTOR, "VADD", "VADD VRELU"
    VADDRELUCONV = Kind.VECTOR, "VADD", "VADD VRELU VCVT"
    VADDS = Kind.VECTOR, "VADD", "VADDS"
    VAND = Kind.VECTOR, "VADD", "VAND"
    VAXPY = Kind.VECTOR, "VADD", "VAXPY"
    VBITSORT = Kind.VECTOR, "VBITSORT", None
    VBRCB = Kind.VECTOR, "VADD", ""
    VCADD = Kind.VECTOR, "VCADD", "VCADD"
    VCGADD = Kind.VECTOR, "VCGADD", "VCGADD"
    VCGMAX = Kind.VECTOR, "VCGMAX", "VCGMAX"
    VCGMIN = Kind.VECTOR, "VCGMAX", "VCGMIN"
    VCMAX = Kind.VECTOR, "VCMAX", "VCMAX"
    VCMIN = Kind.VECTOR, "VCMAX", "VCMIN"
    VCMP = Kind.VECTOR, "VADD", "VCMP"
    VCMPV = Kind.VECTOR, "VADD", "VCMP"
    VCMPVS = Kind.VECTOR, "VADD", "VCMPS"
    VCONV = Kind.VECTOR, "VADD", "VCVT"
    VCONVDEQ = Kind.VECTOR, "VADD", "VCVT VMULS VCVT"
    VCONVVDEQ = Kind.VECTOR, "VADD", "VCVT VMUL VCVT"
    VCOPY = Kind.VECTOR, "VADD", ""
    VCPADD = Kind.VECTOR, "VCPADD", "VCPADD"
    VDIV = Kind.VECTOR, "VDIV", "VDIV"
    VECTORDUP = Kind.VECTOR, "VADD", ""
    VEXP = Kind.VECTOR, "VEXP", "VEXP"
    VGATHER = Kind.VECTOR, "VGATHER", "VGATHER2"
    VGATHERB = Kind.VECTOR, "VGATHERB", "VGATHERB"
    VLN = Kind.VECTOR, "VEXP", "VLN"
    VLRELU = Kind.VECTOR, "VADD", "VLRELU"
    VMADD = Kind.VECTOR, "VADD", "VMADD"
    VMADDRELU = Kind.VECTOR, "VADD", "VMADD VRELU"
    VMAX = Kind.VECTOR, "VADD", "VMAX"
    VMAXS = Kind.VECTOR, "VADD", "VMAXS"
    VMIN = Kind.VECTOR, "VADD", "VMIN"
    VMINS = Kind.VECTOR, "VADD", "VMINS"
    VMLA = Kind.VECTOR, "VMLA", "VMULA"
    VMRGSORT = Kind.VECTOR, "VMRGSORT", None  # `count` is the number of (score, index) pairs merged.
    VMUL = Kind.VECTOR, "VADD", "VMUL"
    VMULCONV = Kind.VECTOR, "VADD", "VMUL VCVT"
    VMULS = Kind.VECTOR, "VADD", "VMULS"
    VNCHWCONV = Kind.VECTOR, "VNCHWCONV", None
    VNOT = Kind.VECTOR, "VADD", "VNOT"
    VOR = Kind.VECTOR, "VADD", "VOR"
    VREC = Kind.VECTOR, "VADD", "VDIV"
    VREDUCE = Kind.VECTOR, "VREDUCE", "VSQZ"
    VREDUCEV2 = Kind.VECTOR, "VREDUCE", "VSQZ"
    VRELU = Kind.VECTOR, "VADD", "VRELU"
    VRSQRT = Kind.VECTOR, "VADD", "VSQRT VDIV"
    VSEL = Kind.VECTOR, "VADD", "VSEL"
    VSHL = Kind.VECTOR, "VADD", "VSHL"
    VSHR = Kind.VECTOR, "VADD", "VSHR"
    VSQRT = Kind.VECTOR, "VEXP", "VSQRT"
    VSUB = Kind.VECTOR, "VADD", "VSUB"
    VSUBRELU = Kind.VECTOR, "VADD", "VSUB VRELU"
    VSUBRELUCONV = Kind.VECTOR, "VADD", "VSUB VRELU VCVT"
    VTRANSPOSE = Kind.VECTOR, "VNCHWCONV", None


FUNCTION_CALLS = (Opcode.SIMD_VF, Opcode.SIMT_VF)
"""Their operands are footprints, not patterns that repeat. Side tables say what they executed."""

OPCODES = tuple(Opcode)
"""Indexed by opcode number."""

KIND_OF = np.array([opcode.kind for opcode in OPCODES], np.uint8)
"""`KIND_OF[program.instructions["opcode"]]` is each instruction's Kind."""
