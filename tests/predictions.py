"""Small programs with known traffic, and their predicted profiles."""

from programs import ProgramBuilder, read, vector, write

from npulens.chips import load_chip
from npulens.profile.predicted import profile_of
from npulens.program import Access, CoreKind, DType, Frame, Memory, Opcode, Pipe, Stack
from npulens.sim import schedule_program

TILE_BYTES = 16384
LOAD_LINE, ADD_LINE, STORE_LINE = 1, 2, 3


def add_tiles(builder, core, tiles, file):
    """z = x + y on floats, one tile at a time."""
    load, add, store = (
        builder.stack(Stack((Frame(file, line),))) for line in (LOAD_LINE, ADD_LINE, STORE_LINE)
    )
    for tile in range(tiles):
        offset = ((2 * core.block + core.sub_block) * 4096 + tile) * TILE_BYTES
        for operand in range(2):
            source = read(Memory.GM, (operand << 33) + offset, TILE_BYTES)
            core.emit(
                Opcode.COPY, Pipe.MTE2, write(Memory.UB, operand * TILE_BYTES, TILE_BYTES), source, stack=load
            )
        core.flag(Pipe.MTE2, Pipe.V)
        operands = [vector(Access.WRITE, 2 * TILE_BYTES, TILE_BYTES)]
        operands += [vector(Access.READ, operand * TILE_BYTES, TILE_BYTES) for operand in range(2)]
        types = {"dtype": DType.FP32, "result_dtype": DType.FP32}
        core.emit(Opcode.VADD, Pipe.V, *operands, count=TILE_BYTES // 256, stack=add, **types)
        core.flag(Pipe.V, Pipe.MTE3)
        target = write(Memory.GM, (2 << 33) + offset, TILE_BYTES)
        core.emit(Opcode.COPY, Pipe.MTE3, target, read(Memory.UB, 2 * TILE_BYTES, TILE_BYTES), stack=store)
        core.flag(Pipe.MTE3, Pipe.MTE2)


def multiply(core, dtype=DType.FP16):
    """One 128 x 64 by 64 x 256 product, from GM to GM."""
    left, right, product = 128 * 64 * 2, 64 * 256 * 2, 128 * 256 * 4
    core.emit(
        Opcode.COPY, Pipe.MTE2, write(Memory.L1, 0, left + right), read(Memory.GM, 3 << 33, left + right)
    )
    core.flag(Pipe.MTE2, Pipe.MTE1)
    core.emit(Opcode.LOAD_2D, Pipe.MTE1, write(Memory.L0A, 0, left), read(Memory.L1, 0, left))
    core.emit(Opcode.LOAD_2D, Pipe.MTE1, write(Memory.L0B, 0, right), read(Memory.L1, left, right))
    core.flag(Pipe.MTE1, Pipe.M)
    operands = (write(Memory.L0C, 0, product), read(Memory.L0A, 0, left), read(Memory.L0B, 0, right))
    core.emit(Opcode.MMAD, Pipe.M, *operands, m=128, k=64, n=256, dtype=dtype, result_dtype=DType.FP32)
    core.flag(Pipe.M, Pipe.FIX)
    target = write(Memory.GM, (4 << 33) + core.block * product, product)
    core.emit(Opcode.FIXPIPE, Pipe.FIX, target, read(Memory.L0C, 0, product), m=128, n=256)


def vector_program(tiles=(4, 4), kernel="add", file="add.asc"):
    """A block for each entry of `tiles`."""
    builder = ProgramBuilder(kernel)
    for count in tiles:
        add_tiles(builder, builder.core(), count, file)
    return builder.build()


def cube_program(dtype=DType.FP16):
    builder = ProgramBuilder("matmul")
    multiply(builder.core(CoreKind.CUBE), dtype)
    return builder.build()


def mix_program():
    builder = ProgramBuilder("fused")
    for block in range(2):
        multiply(builder.core(CoreKind.CUBE, block))
        for sub_block in range(2):
            add_tiles(builder, builder.core(CoreKind.VECTOR, block, sub_block), 3, "fused.asc")
    return builder.build()


def predict(program, soc="Ascend910B1"):
    chip = load_chip(soc)
    return profile_of(program, schedule_program(program, chip), chip)
