"""The Profile of a prediction: the counters that a board would report for a Program and its Schedule.

The tables are summed in chunks, so the memory that this takes does not grow with the program.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip
from npulens.profile import work
from npulens.profile.counters import BUSY, ISSUED, L2_COUNTERS, PIPES_OF, WAITING, Counter, l2_hit_percent
from npulens.profile.critical_path import critical_path, critical_steps
from npulens.profile.function_counters import function_counters
from npulens.profile.hot_lines import hot_lines
from npulens.profile.profile import Core, Limits, Profile, Source
from npulens.profile.threads import thread_counters
from npulens.program import (
    BITS_OF,
    FRACTAL_ROWS,
    FUNCTION_CALLS,
    KIND_OF,
    Access,
    CoreKind,
    DType,
    KernelKind,
    Kind,
    Memory,
    Mode,
    Opcode,
    Pipe,
    Program,
)
from npulens.program.layout import Table
from npulens.program.regions import counting
from npulens.sim import ExpectedError, Schedule, expected_error, unseen_scalar_share
from npulens.sim.costs import fractal_cycles_of

Column = NDArray[np.float64]
Numbers = NDArray[np.integer]

_CHUNK = 1 << 16
_NOTABLE_UNSEEN_SHARE = 0.1
_ANY = slice(None)
_READ, _WRITE = 0, 1

_TRAFFIC: dict[Counter, tuple[Pipe | slice, Memory, int]] = {
    Counter.GM_READ_BYTES: (_ANY, Memory.GM, _READ),
    Counter.GM_WRITE_BYTES: (_ANY, Memory.GM, _WRITE),
    Counter.GM_TO_UB_BYTES: (Pipe.MTE2, Memory.UB, _WRITE),
    Counter.UB_TO_GM_BYTES: (Pipe.MTE3, Memory.UB, _READ),  # Less UB_TO_L1_BYTES, in the end.
    Counter.VECTOR_READ_BYTES: (Pipe.V, Memory.UB, _READ),
    Counter.VECTOR_WRITE_BYTES: (Pipe.V, Memory.UB, _WRITE),
    Counter.SCALAR_READ_BYTES: (Pipe.S, Memory.UB, _READ),
    Counter.SCALAR_WRITE_BYTES: (Pipe.S, Memory.UB, _WRITE),
    Counter.GM_TO_L1_BYTES: (Pipe.MTE2, Memory.L1, _WRITE),
    Counter.L1_TO_GM_BYTES: (Pipe.MTE3, Memory.L1, _READ),
    Counter.L0C_TO_GM_BYTES: (Pipe.FIX, Memory.GM, _WRITE),
    Counter.L0C_TO_L1_BYTES: (Pipe.FIX, Memory.L1, _WRITE),
    Counter.L0C_TO_UB_BYTES: (Pipe.FIX, Memory.UB, _WRITE),
    Counter.L1_TO_UB_BYTES: (Pipe.MTE1, Memory.UB, _WRITE),
    Counter.UB_TO_L1_BYTES: (Pipe.MTE3, Memory.L1, _WRITE),
    Counter.L1_READ_BYTES: (_ANY, Memory.L1, _READ),
    Counter.L1_WRITE_BYTES: (_ANY, Memory.L1, _WRITE),
    Counter.L0A_WRITE_BYTES: (_ANY, Memory.L0A, _WRITE),
    Counter.L0B_WRITE_BYTES: (_ANY, Memory.L0B, _WRITE),
    Counter.L0C_READ_BYTES: (Pipe.M, Memory.L0C, _READ),
    Counter.L0C_WRITE_BYTES: (Pipe.M, Memory.L0C, _WRITE),
}
"""The operands that each counter sums: by their instruction's pipe, their memory and their direction."""

_SHARES = list(work.LANES)
_MISC = _SHARES.index(Counter.VECTOR_MISC_US)
_ONLY_MOVES = np.isin(
    np.arange(len(Opcode)),
    [
        Opcode[name]
        for name in (
            *("VBITSORT", "VBRCB", "VCOPY", "VECTORDUP", "VGATHER", "VGATHERB", "VMRGSORT"),
            *("VNCHWCONV", "VREDUCE", "VREDUCEV2", "VSEL", "VTRANSPOSE"),
        )
    ],
)
_ON_TENSORS = (KIND_OF == Kind.VECTOR) & ~np.isin(np.arange(len(Opcode)), FUNCTION_CALLS)
_PAIRS_PER_REPEAT = 32
_STEPS_PER_L0A_READ = 4  # The ratio of L0B reads to L0A reads in board profiles of a matmul.

_VECTOR_ONLY = {
    *work.LANES,
    *(Counter.VECTOR_OPERATIONS, Counter.GM_TO_UB_BYTES, Counter.UB_TO_GM_BYTES),
    *(Counter.VECTOR_READ_BYTES, Counter.VECTOR_WRITE_BYTES),
    *(Counter.SCALAR_READ_BYTES, Counter.SCALAR_WRITE_BYTES),
    *(Counter.CONFLICT_US, Counter.GROUP_CONFLICT_US, Counter.BANK_CONFLICT_US),
    *(Counter.UB_TO_L1_BYTES, Counter.UB_FROM_L0C_BYTES),
    *(counter for counter in Counter if any(unit in counter.name for unit in ("FUNCTION", "SIMT", "DCACHE"))),
}
_CUBE_ONLY = {
    counter for counter in Counter if any(unit in counter.name for unit in ("CUBE", "L0", "L1", "MTE1"))
} - _VECTOR_ONLY
_BETWEEN_CORES = {
    *(Counter.L0C_TO_UB_BYTES, Counter.UB_FROM_L0C_BYTES, Counter.L1_TO_UB_BYTES, Counter.UB_TO_L1_BYTES)
}


def profile_of(program: Program, schedule: Schedule, chip: Chip) -> Profile:
    totals = _Totals(len(program.cores))
    for rows, core in _chunks(program):
        _count_traffic(totals, rows, core, program.operands)
        _count_instructions(totals, rows, core)
        _count_vector_work(totals, rows, core)
        _count_cube_work(totals, rows, core, chip)
    columns = totals.columns | _timings(schedule)
    for counter, values in (
        *function_counters(program, schedule, chip).items(),
        *thread_counters(program, chip).items(),
    ):
        columns[counter] = columns.get(counter, 0) + values
    error = expected_error(program, chip)
    return Profile(
        kernel=program.kernel,
        source=Source.NPULENS,
        soc=chip.name,
        kind=program.kind,
        block_dim=program.block_dim,
        duration_us=round(schedule.duration_us, 6),
        clock_mhz=schedule.clock_mhz,
        rated_clock_mhz=schedule.clock_mhz,
        cores=tuple(sorted(_cores(program, columns, chip), key=lambda core: core.place)),
        lines=hot_lines(program, schedule, chip),
        expected_error_percent=error.measured.mean_percent if error.measured else None,
        notes=tuple(_caveats(error, unseen_scalar_share(program, schedule, chip))),
        limits=Limits.of(chip),
        critical_path=critical_path(program, critical_steps(program, schedule, chip), chip.clock_mhz),
    )


def _caveats(error: ExpectedError, unseen_share: float) -> Iterator[str]:
    if error.kind == "coupled":
        yield f"Timing on {error.chip} is unvalidated: no measurement of such a board has been published."
    else:
        yield str(error)
    if unseen_share > _NOTABLE_UNSEEN_SHARE:
        yield (
            "The prediction is a lower bound: much of a core's time goes to the kernel's own loops, whose "
            "scalar arithmetic npulens does not see and prices at its least."
        )


class _Totals:
    """A column for each counter, with a row for each core."""

    def __init__(self, core_count: int) -> None:
        counters = (
            *(*_TRAFFIC, *ISSUED.values(), *work.LANES),
            *(Counter.CUBE_FLOAT_INSTRUCTIONS, Counter.CUBE_INTEGER_INSTRUCTIONS),
            *(Counter.CUBE_FLOAT_US, Counter.CUBE_INTEGER_US),
            *(Counter.L0A_READ_BYTES, Counter.L0B_READ_BYTES),
            *(Counter.CUBE_OPERATIONS, Counter.UB_FROM_L0C_BYTES),
        )
        self.columns = {counter: np.zeros(core_count) for counter in counters}

    def add(self, counter: Counter, first_core: int, values: Column) -> None:
        self.columns[counter][first_core : first_core + len(values)] += values


def _chunks(program: Program) -> Iterator[tuple[Table, Numbers]]:
    """Runs of instructions, each with the row of `Program.cores` that issued it."""
    core_of = program.core_of()
    for first in range(0, len(program), _CHUNK):
        yield program.instructions[first : first + _CHUNK], core_of[first : first + _CHUNK]


def _sums(core: Numbers, classes: Numbers, class_count: int, weights: Numbers | Column | None) -> Column:
    """A row for each core from `core[0]` to `core[-1]`, and a column for each class."""
    core_count = int(core[-1] - core[0]) + 1
    keys = (core - core[0]).astype(np.intp) * class_count + classes
    sums = np.bincount(keys, weights, core_count * class_count).astype(np.float64, copy=False)
    return sums.reshape(core_count, class_count)


def _count_traffic(totals: _Totals, rows: Table, core: Numbers, operands: Table) -> None:
    counts = np.where(np.isin(rows["opcode"], FUNCTION_CALLS), 0, rows["operand_count"]).astype(np.intp)
    owner, number = counting(counts)
    if not len(owner):
        return
    index = rows["first_operand"][owner] + number
    shape = (len(Pipe), len(Memory), 2)
    writes = operands["access"][index] != Access.READ
    classes = np.ravel_multi_index((rows["pipe"][owner], operands["memory"][index], writes), shape)
    sums = _sums(core[owner], classes, int(np.prod(shape)), operands["size_bytes"][index]).reshape(-1, *shape)
    for counter, (pipe, memory, direction) in _TRAFFIC.items():
        by_pipe = sums[:, pipe, memory, direction].reshape(len(sums), -1)
        totals.add(counter, int(core[owner[0]]), by_pipe.sum(axis=1))
    shared = classes == np.ravel_multi_index((Pipe.FIX, Memory.UB, _WRITE), shape)
    receivers = core[owner[shared]] + 1 + operands["sub_block"][index[shared]]
    np.add.at(totals.columns[Counter.UB_FROM_L0C_BYTES], receivers, operands["size_bytes"][index[shared]])


def _count_instructions(totals: _Totals, rows: Table, core: Numbers) -> None:
    """Flags included, as on the board."""
    sums = _sums(core, rows["pipe"], len(Pipe), None)
    for pipe, counter in ISSUED.items():
        totals.add(counter, int(core[0]), sums[:, pipe])


def _count_vector_work(totals: _Totals, rows: Table, core: Numbers) -> None:
    """The shares hold repeats until `_cores` turns them into time."""
    chosen = np.flatnonzero(_ON_TENSORS[rows["opcode"]])
    if not len(chosen):
        return
    opcode, source, result, count = (
        rows[name][chosen] for name in ("opcode", "dtype", "result_dtype", "count")
    )
    share = np.where(_ONLY_MOVES[opcode], _MISC, work.share_numbers(source, result))
    repeats = np.where(opcode == Opcode.VMRGSORT, np.ceil(count / _PAIRS_PER_REPEAT), count)
    sums = _sums(core[chosen], share, len(_SHARES), repeats)
    for number, counter in enumerate(_SHARES):
        totals.add(counter, int(core[chosen[0]]), sums[:, number])


def _count_cube_work(totals: _Totals, rows: Table, core: Numbers, chip: Chip) -> None:
    """The shares hold steps until `_cores` turns them into time."""
    chosen = rows["opcode"] == Opcode.MMAD
    if not chosen.any():
        return
    mmads, core = rows[chosen], core[chosen]
    bits = np.maximum(BITS_OF[mmads["dtype"]], 1)
    depth = work.FRACTAL_BYTES * 8 / FRACTAL_ROWS / bits * np.where(mmads["mode"] & Mode.SPARSE, 2, 1)
    passes = fractal_cycles_of(chip)[(mmads["mode"] & Mode.HF32 != 0).astype(int), mmads["dtype"]]
    left_fractals = np.ceil(mmads["m"] / FRACTAL_ROWS) * np.ceil(mmads["k"] / depth)
    columns = np.ceil(mmads["n"] / FRACTAL_ROWS)
    steps = left_fractals * columns * passes
    left_reads = left_fractals * np.ceil(columns / _STEPS_PER_L0A_READ)
    integer = np.isin(mmads["dtype"], (DType.INT4, DType.INT8, DType.UINT8))
    for counter, values in {
        Counter.CUBE_FLOAT_INSTRUCTIONS: ~integer,
        Counter.CUBE_INTEGER_INSTRUCTIONS: integer,
        Counter.CUBE_FLOAT_US: steps * ~integer,
        Counter.CUBE_INTEGER_US: steps * integer,
        Counter.L0A_READ_BYTES: left_reads * work.FRACTAL_BYTES,
        Counter.L0B_READ_BYTES: steps * work.FRACTAL_BYTES,
        Counter.CUBE_OPERATIONS: 2 * left_fractals * columns * depth * FRACTAL_ROWS**2,
    }.items():
        totals.add(counter, int(core[0]), np.bincount(core - core[0], values).astype(np.float64))


def _timings(schedule: Schedule) -> dict[Counter, Column]:
    cores = schedule.cores
    cycles = np.rint(cores["end_cycle"] - cores["start_cycle"])
    spans = {
        Counter.TIME_US: cycles,
        **{counter: cores["busy_cycles"][:, pipe] for pipe, counter in BUSY.items()},
        **{counter: cores["wait_cycles"][:, pipe] for pipe, counter in WAITING.items()},
        Counter.GROUP_CONFLICT_US: cores["group_conflict_cycles"],
        Counter.BANK_CONFLICT_US: cores["bank_conflict_cycles"],
        Counter.CONFLICT_US: cores["group_conflict_cycles"] + cores["bank_conflict_cycles"],
    }
    return {
        Counter.CYCLES: cycles,
        **{counter: (np.rint(span) / schedule.clock_mhz).round(6) for counter, span in spans.items()},
        **{counter: np.rint(cores[counter.name.lower()]) for counter in L2_COUNTERS},
    }


def _cores(program: Program, columns: dict[Counter, Column], chip: Chip) -> Iterator[Core]:
    foreign = {CoreKind.CUBE: set(_VECTOR_ONLY), CoreKind.VECTOR: set(_CUBE_ONLY)}
    for kind, pipes in PIPES_OF.items():
        foreign[kind] |= {table[pipe] for table in (BUSY, WAITING) for pipe in table if pipe not in pipes}
    if program.kind is KernelKind.COUPLED:
        foreign[CoreKind.CUBE] = {BUSY[Pipe.FIX], WAITING[Pipe.FIX]}
    columns[Counter.UB_TO_GM_BYTES] = np.maximum(
        columns[Counter.UB_TO_GM_BYTES] - columns[Counter.UB_TO_L1_BYTES], 0
    )
    if not chip.peaks.l0c_to_ub_gib_per_s:
        columns = {counter: column for counter, column in columns.items() if counter not in _BETWEEN_CORES}
    places = program.cores[["block", "kind", "sub_block"]].tolist()
    values = np.column_stack(list(columns.values())).tolist()
    for (block, kind, sub_block), row in zip(places, values, strict=True):
        counters = dict(zip(columns, row, strict=True))
        repeats = {share: counters[share] for share in work.LANES}
        counters |= work.vector_counters(repeats, counters[Counter.VECTOR_US])
        steps = counters[Counter.CUBE_FLOAT_US] + counters[Counter.CUBE_INTEGER_US]
        for share in (Counter.CUBE_FLOAT_US, Counter.CUBE_INTEGER_US):
            counters[share] *= counters[Counter.CUBE_US] / (steps or 1)
        if chip.profiler == "910B":  # It counts the cube's steps, not its operands.
            counters |= work.cube_operations(counters)
        counters[Counter.L2_HIT_PERCENT] = l2_hit_percent(counters, chip.profiler) or 0.0
        own = {counter: value for counter, value in counters.items() if counter not in foreign[kind]}
        yield Core(block, CoreKind(kind), sub_block, own)
