"""Short ways to put common instructions on a `CoreBuilder`."""

from programs import read, vector, write

from npulens.program import Access, DType, Memory, Opcode, Pipe


def load(core, address, row_bytes, rows=1, pitch_bytes=0, to=Memory.UB, **columns):
    source = read(Memory.GM, address, row_bytes, rows, pitch_bytes)
    return core.emit(Opcode.COPY, Pipe.MTE2, write(to, 0, row_bytes * rows), source, **columns)


def store(core, address, size_bytes, access=Access.WRITE, **columns):
    target = write(Memory.GM, address, size_bytes)._replace(access=access)
    return core.emit(Opcode.COPY, Pipe.MTE3, target, read(Memory.UB, 0, size_bytes), **columns)


def compute(core, repeats, opcode=Opcode.VABS, dtype=DType.FP16, target=0x10000, sources=(0,)):
    """By default free of bank conflicts."""
    size_bytes = 256 * repeats
    operands = [
        vector(Access.WRITE, target, size_bytes),
        *(vector(Access.READ, at, size_bytes) for at in sources),
    ]
    return core.emit(opcode, Pipe.V, *operands, count=repeats, dtype=dtype)


def mmad(core, m, k, n, dtype=DType.FP16, tile=0, **columns):
    return core.emit(
        Opcode.MMAD, Pipe.M, write(Memory.L0C, tile, m * n * 4), m=m, k=k, n=n, dtype=dtype, **columns
    )


def fixpipe(core, m, n, tile=0, **columns):
    operands = write(Memory.GM, 0, m * n * 4), read(Memory.L0C, tile, m * n * 4)
    return core.emit(Opcode.FIXPIPE, Pipe.FIX, *operands, m=m, n=n, **columns)


def work(core, pipe, cycles):
    return core.emit(Opcode.CUSTOM, pipe, count=cycles)
