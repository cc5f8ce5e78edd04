"""Programs whose times are stated by hand, so that tests know what a timeline must show."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from programs import CoreBuilder, Operand, ProgramBuilder, read, vector, write

from npulens.chips import load_chip
from npulens.profile.predicted_timeline import timeline_of
from npulens.profile.profile import Profile, Source
from npulens.program import NONE, Access, CoreKind, CrossCoreScope, DType, Frame, Memory, Opcode, Pipe, Stack
from npulens.sim.schedule import CORE_TIMING, TIMING, Schedule

CLOCK_MHZ = 1000.0
"""So that a cycle is a nanosecond."""
FETCH_CYCLES = 100
SOURCE = "".join(f"statement_{line}();\n" for line in range(1, 31))


@dataclass
class Script:
    """Each instruction comes with its start and end cycle. Line 30 calls every other line."""

    file: str = "/home/user/kernel.asc"
    builder: ProgramBuilder = field(default_factory=lambda: ProgramBuilder("scripted"))
    spans: list[tuple[float, float]] = field(default_factory=list)

    @property
    def core(self) -> CoreBuilder:
        return self.builder.cores[-1]

    def add(self, span, line: int, opcode: Opcode, pipe: Pipe, *operands: Operand, **columns: int) -> None:
        stack = self.builder.stack(Stack((Frame(self.file, line), Frame(self.file, 30))))
        self.core.emit(opcode, pipe, *operands, stack=stack, **columns)
        self.spans.append(span)

    def flag(self, source: Pipe, target: Pipe, wait_from: float, set_at: float, line: int = 20) -> None:
        self.add((set_at, set_at), line, Opcode.SET_FLAG, source, peer_pipe=target)
        self.add((wait_from, max(wait_from, set_at)), line, Opcode.WAIT_FLAG, target, peer_pipe=source)

    def profile(self, labels: tuple[str, ...] = ("",), physical: list[int] | None = None) -> Profile:
        program = self.builder.build(labels=labels)
        timing, cores = np.zeros(len(program), TIMING), np.zeros(len(program.cores), CORE_TIMING)
        timing["start_cycle"], timing["end_cycle"] = np.array(self.spans).T
        timing["issue_cycle"], timing["cause"] = timing["start_cycle"], NONE
        cores["physical_block"] = program.cores["block"] if physical is None else physical
        for core in range(len(cores)):
            rows = timing[program.span_of(core)]
            cores["start_cycle"][core] = rows["start_cycle"][0] - FETCH_CYCLES
            cores["end_cycle"][core] = rows["end_cycle"].max()
        schedule = Schedule(timing, cores, cores["end_cycle"].max() + 500, CLOCK_MHZ)
        return Profile(
            program.kernel,
            Source.NPULENS,
            soc="Ascend910B1",
            block_dim=program.block_dim,
            duration_us=schedule.duration_us,
            timeline=timeline_of(program, schedule, load_chip("Ascend910B1")),
        )


def add_vector_core(script: Script) -> None:
    """Two loads that overlap, an addition and a store, from 1 us to 4 us, in the user's range number 1."""
    script.add((1000, 1000), 9, Opcode.MARK_START, Pipe.S, label=1)
    for span, address in (((1000, 2000), 0), ((1500, 3000), 4096)):
        script.add(
            span, 10, Opcode.COPY, Pipe.MTE2, write(Memory.UB, address, 4096), read(Memory.GM, 0, 4096)
        )
    script.flag(Pipe.MTE2, Pipe.V, wait_from=1100, set_at=3000)
    operands = vector(Access.WRITE, 8192, 4096), vector(Access.READ, 0, 4096), vector(Access.READ, 4096, 4096)
    script.add((3000, 3200), 11, Opcode.VADD, Pipe.V, *operands, count=16, dtype=DType.FP16)
    script.add((1200, 1200), 12, Opcode.MARK_STOP, Pipe.S, label=1)
    script.flag(Pipe.V, Pipe.MTE3, wait_from=1300, set_at=3200)
    script.add(
        (3200, 4000), 13, Opcode.COPY, Pipe.MTE3, write(Memory.GM, 0, 4096), read(Memory.UB, 8192, 4096)
    )


def vector_kernel(blocks: int = 2, file: Path | str = Script.file, label: str = "compute") -> Profile:
    script = Script(str(file))
    for _ in range(blocks):
        script.builder.core()
        add_vector_core(script)
    return script.profile(("", label))


def mix_kernel() -> Profile:
    """One block, whose cube core releases both its vector cores at 0.9 us."""
    script, cross = Script(), {"count": CrossCoreScope.BLOCK, "event": 3}
    script.builder.core(CoreKind.CUBE, 0)
    script.add((200, 400), 1, Opcode.COPY, Pipe.MTE2, write(Memory.L1, 0, 512), read(Memory.GM, 0, 512))
    script.add((400, 450), 2, Opcode.LOAD_2D, Pipe.MTE1, write(Memory.L0A, 0, 512), read(Memory.L1, 0, 512))
    script.add((450, 600), 3, Opcode.MMAD, Pipe.M, write(Memory.L0C, 0, 1024), m=16, k=32, n=16)
    script.add((300, 600), 4, Opcode.BARRIER, Pipe.ALL)
    script.add((600, 900), 5, Opcode.FIXPIPE, Pipe.FIX, write(Memory.GM, 0, 1024), read(Memory.L0C, 0, 1024))
    script.add((900, 900), 6, Opcode.SET_CROSS_CORE, Pipe.FIX, **cross)
    for sub_block in range(2):
        script.builder.core(CoreKind.VECTOR, 0, sub_block)
        script.add((200, 210), 7, Opcode.PIPE_SETUP, Pipe.S)
        script.add((210, 900), 8, Opcode.WAIT_CROSS_CORE, Pipe.S, **cross)
        add_vector_core(script)
    return script.profile(("", "compute"))


def crowded_kernel(seed: int, turns: int = 150) -> Profile:
    """Random work and flags, packed so tightly that many overlap, touch, or last under a nanosecond."""
    script, random = Script(), np.random.default_rng(seed)
    for _ in range(3):
        script.builder.core()
        now = 200.0
        for _ in range(turns):
            now += random.choice([0, 0.4, 1, 3])
            source, target = map(Pipe, random.choice([Pipe.V, Pipe.MTE2, Pipe.MTE3], 2, replace=False))
            script.add((now, now + random.choice([0, 0.4, 1, 3, 9])), 10, Opcode.VADD, source)
            script.flag(source, target, now + random.choice([0, 1, 4]), now + random.choice([0, 0.6, 1, 3]))
    return script.profile()


def detail_of(timeline, index):
    which, texts = timeline.details(timeline.slices["detail"][[index]])
    return texts[int(which[0])]
