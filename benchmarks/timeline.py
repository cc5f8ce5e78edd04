"""Time and memory to write the whole simulator/ tree of a million instructions, with no window.

python -m benchmarks.timeline
"""

import resource
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from npulens.chips import load_chip
from npulens.formats.simulator_tree import TreeOptions, write_simulator_tree
from npulens.profile.predicted_timeline import timeline_of
from npulens.profile.profile import Profile, Source
from npulens.profile.window import Window
from npulens.program import Access, DType, Frame, Memory, Opcode, Pipe, Program, Stack
from npulens.sim import schedule_program
from tests.programs import ProgramBuilder, read, vector, write

CORES, TILES, TILE_BYTES = 48, 1737, 8192
TARGET_SECONDS, TARGET_GB = 5, 1


def double_buffered_add() -> Program:
    """Twelve instructions for each tile, half of them flags, each with a call stack three frames deep."""
    builder = ProgramBuilder("add")
    core = builder.core()

    def at(line: int) -> int:
        return builder.stack(Stack(tuple(Frame("/home/user/add/add.asc", n) for n in (line, 80, 95))))

    for tile in range(TILES):
        half, offset = tile % 2, tile * TILE_BYTES
        x, y, z = ((3 * half + place) * TILE_BYTES for place in range(3))
        for line, address in ((10, x), (11, y)):
            core.emit(Opcode.QUEUE_CALL, Pipe.S, stack=at(line))
            operands = write(Memory.UB, address, TILE_BYTES), read(Memory.GM, offset, TILE_BYTES)
            core.emit(Opcode.COPY, Pipe.MTE2, *operands, dtype=DType.FP16, stack=at(line + 2))
        core.flag(Pipe.MTE2, Pipe.V, half, stack=at(20))
        sources = (vector(Access.READ, address, TILE_BYTES) for address in (x, y))
        result = vector(Access.WRITE, z, TILE_BYTES)
        core.emit(Opcode.VADD, Pipe.V, result, *sources, count=32, dtype=DType.FP16, stack=at(21))
        core.flag(Pipe.V, Pipe.MTE3, half, stack=at(22))
        core.flag(Pipe.V, Pipe.MTE2, half, stack=at(23))
        operands = write(Memory.GM, offset, TILE_BYTES), read(Memory.UB, z, TILE_BYTES)
        core.emit(Opcode.COPY, Pipe.MTE3, *operands, dtype=DType.FP16, stack=at(30))
    one = builder.build()
    cores = np.tile(one.cores, CORES)
    cores["block"] = np.arange(CORES)
    cores["first_instruction"] = np.arange(CORES) * len(one)
    return replace(one, block_dim=CORES, cores=cores, instructions=np.tile(one.instructions, CORES))


def main() -> None:
    chip, program = load_chip("Ascend910B1"), double_buffered_add()
    schedule = schedule_program(program, chip)
    with tempfile.TemporaryDirectory() as folder:
        wall, cpu = time.perf_counter(), time.process_time()
        profile = Profile(program.kernel, Source.NPULENS, timeline=timeline_of(program, schedule, chip))
        left_out = write_simulator_tree(Path(folder), profile, TreeOptions(Window(limit=2 * len(program))))
        wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
        disk_gb = sum(path.stat().st_size for path in Path(folder).rglob("*")) / 1e9
    assert left_out is None
    peak_gb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9
    print(f"{len(program):,} instructions on {CORES} cores, {disk_gb:.2f} GB of files")
    print(f"time         {wall:.1f} s, {cpu:.1f} s of CPU (target {TARGET_SECONDS} s)")
    print(f"peak memory  {peak_gb:.2f} GB, the program and its schedule included (target {TARGET_GB} GB)")


if __name__ == "__main__":
    main()
