"""The scheduler's rate and memory on the `add` s2 workload: 48 cores contending for HBM.

python -m benchmarks.scheduler
"""

import time
import tracemalloc
from dataclasses import replace

import numpy as np

from npulens.chips import load_chip
from npulens.program import Access, DType, Memory, Opcode, Pipe, Program
from npulens.sim import schedule_program
from tests.programs import ProgramBuilder, read, vector, write

CORES, TILE_BYTES, MATRIX_BYTES = 48, 8192, 8192 * 8192 * 2
TARGET_RATE, TARGET_BYTES = 4e6, 200


def tiled_add() -> Program:
    builder = ProgramBuilder("add")
    tiles = MATRIX_BYTES // TILE_BYTES // CORES
    z, x, y = (
        vector(*each, TILE_BYTES)
        for each in ((Access.WRITE, 0x10000), (Access.READ, 0), (Access.READ, 0x8000))
    )
    for block in range(CORES):
        core = builder.core()
        core.set(Pipe.V, Pipe.MTE2)
        core.set(Pipe.MTE3, Pipe.V)
        for tile in range(block * tiles, (block + 1) * tiles):
            x_gm, y_gm, z_gm = (matrix * MATRIX_BYTES + tile * TILE_BYTES for matrix in range(3))
            core.wait(Pipe.V, Pipe.MTE2)
            for local, gm in ((x, x_gm), (y, y_gm)):
                core.emit(
                    Opcode.COPY,
                    Pipe.MTE2,
                    write(Memory.UB, local.address, TILE_BYTES),
                    read(Memory.GM, gm, TILE_BYTES),
                )
            core.flag(Pipe.MTE2, Pipe.V)
            core.wait(Pipe.MTE3, Pipe.V)
            core.emit(Opcode.VADD, Pipe.V, z, x, y, count=x.repeat_count, dtype=DType.FP16)
            core.set(Pipe.V, Pipe.MTE2)
            core.flag(Pipe.V, Pipe.MTE3)
            core.emit(
                Opcode.COPY,
                Pipe.MTE3,
                write(Memory.GM, z_gm, TILE_BYTES),
                read(Memory.UB, z.address, TILE_BYTES),
            )
            core.set(Pipe.MTE3, Pipe.V)
    return builder.build()


def main() -> None:
    program, chip = tiled_add(), load_chip("Ascend910B1")
    seconds = []
    for _ in range(6):
        started = time.process_time()
        schedule = schedule_program(program, chip)
        seconds.append(time.process_time() - started)
    tracemalloc.start()
    schedule_program(
        replace(program, instructions=np.copy(program.instructions), operands=np.copy(program.operands)), chip
    )
    peak_bytes = tracemalloc.get_traced_memory()[1]
    rate, bytes_each = len(program) / min(seconds), peak_bytes / len(program)
    print(f"{len(program):,} instructions, {schedule.duration_us:.1f} us; first call {seconds[0]:.2f} s")
    print(f"rate    {rate / 1e6:6.1f} M instructions/s   target {TARGET_RATE / 1e6:.0f} or more")
    print(f"memory  {bytes_each:6.0f} B/instruction      target {TARGET_BYTES} or less")


if __name__ == "__main__":
    main()
