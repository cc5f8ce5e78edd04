"""The counters of vector functions and thread blocks, from the tables of what they executed."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from npulens.chips import Chip
from npulens.chips.chip import RegisterUnit
from npulens.profile import work
from npulens.profile.counters import Counter
from npulens.program import Opcode, Pipe, Program
from npulens.program.layout import Table
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import REGISTER_BYTES, as_functions, executions_of
from npulens.sim import Schedule
from npulens.sim.register_costs import UNIT_OF, WIDTHS, Unit, step_costs
from npulens.sim.tensor_calls import tensor_calls

Column = NDArray[np.float64]
Numbers = NDArray[np.integer]
Columns = dict[Counter, Column]

_ON_DATA = [op for op in RegisterOp if op.name.startswith(("V", "DHIST", "CHIST"))]
_PAIRS = (RegisterOp.VLD_PAIR, RegisterOp.VST_PAIR)
_MOVE_NAMES = "VMOV VBR VDUP VCI VSEL VSELR VSQZ VUSQZ VINTLV VDINTLV VPACK VUNPACK"
_ONLY_MOVES = [RegisterOp[name] for name in _MOVE_NAMES.split()]


def function_counters(program: Program, schedule: Schedule, chip: Chip) -> Columns:
    """By row of `Program.cores`: what they add to the counters of the other instructions."""
    if not chip.registers:
        return {}
    return (
        _times(program, schedule)
        | _register_work(program)
        | _special_time(program, chip.registers, chip.clock_mhz)
    )


def _times(program: Program, schedule: Schedule) -> Columns:
    calls = np.flatnonzero(program.instructions["opcode"] == Opcode.SIMT_VF)
    spans = (schedule.instructions["end_cycle"] - schedule.instructions["start_cycle"])[calls]
    busy = np.rint(schedule.cores["busy_cycles"][:, Pipe.V])
    threads = np.minimum(np.rint(np.bincount(program.core_of()[calls], spans, len(busy))), busy)
    shares = {Counter.SIMT_FUNCTION_US: threads, Counter.SIMD_FUNCTION_US: busy - threads}
    return {counter: (cycles / schedule.clock_mhz).round(6) for counter, cycles in shares.items()}


def _register_work(program: Program) -> Columns:
    """An operation on one register counts as a repeat, and an access as a whole register."""
    steps = program.register_steps
    op, unit = steps["op"], UNIT_OF[steps["op"]]
    registers = np.isin(op, _ON_DATA) * np.where(np.isin(op, _PAIRS), 2, steps["registers"])
    share = work.share_numbers(steps["dtype"], steps["result_dtype"])
    share[np.isin(op, _ONLY_MOVES)] = list(work.LANES).index(Counter.VECTOR_MISC_US)
    amounts = {
        Counter.VECTOR_READ_BYTES: REGISTER_BYTES * (unit == Unit.LOAD),
        Counter.VECTOR_WRITE_BYTES: REGISTER_BYTES * (unit == Unit.STORE),
        **{each: (unit >= Unit.ARITHMETIC) & (share == number) for number, each in enumerate(work.LANES)},
    }
    calls = np.flatnonzero(program.instructions["opcode"] == Opcode.SIMD_VF)
    sum_by_core = _summing(program, calls, program.instructions["m"][calls], program.vector_functions, steps)
    return {counter: sum_by_core(amount * registers) for counter, amount in amounts.items()}


def _special_time(program: Program, unit: RegisterUnit, clock_mhz: float) -> Columns:
    """What threads ask of that unit is not modelled apart from their other arithmetic."""
    if len(program.thread_blocks):
        return {}
    calls, implied = np.flatnonzero(program.instructions["opcode"] == Opcode.SIMD_VF), tensor_calls(program)
    cycles = np.zeros(len(program.cores))
    for instructions, function_of, (functions, steps) in (
        (calls, program.instructions["m"][calls], (program.vector_functions, program.register_steps)),
        (implied.instructions, implied.function_of, as_functions(implied.bodies)),
    ):
        costs = step_costs(steps, unit)
        held = costs["cycles"] * (costs["unit"] == Unit.SPECIAL) / WIDTHS[Unit.SPECIAL]
        cycles += _summing(program, instructions, function_of, functions, steps)(held)
    return {Counter.SPECIAL_FUNCTION_US: (cycles / clock_mhz).round(6)}


def _summing(
    program: Program, calls: Numbers, function_of: Numbers, functions: Table, steps: Table
) -> Callable[[Column], Column]:
    """From an amount for each step to its total on each core, over these calls."""
    executions, core = executions_of(steps), program.core_of()[calls]
    first, stop = functions["first_step"], functions["first_step"] + functions["step_count"]

    def sum_by_core(amounts: Column) -> Column:
        before = np.r_[0, np.cumsum(amounts * executions)]
        by_call = (before[stop] - before[first])[function_of]
        return np.bincount(core, by_call, len(program.cores)).astype(np.float64)

    return sum_by_core
