"""The time of each vector function in a Program: the kernel's own, and those behind its tensor calls."""

import numpy as np

from npulens.chips import Chip, register_unit_of
from npulens.program import Opcode, Program
from npulens.program.layout import Table
from npulens.program.registers import as_functions, bodies_of
from npulens.sim.register_pipeline import run_functions
from npulens.sim.tensor_calls import tensor_calls


def price_vector_functions(
    program: Program, chip: Chip, costs: Table, timing: Table, core_timing: Table
) -> None:
    """Enter their occupancy and latency in `costs`, and their bank conflicts in the other two tables."""
    calls = np.flatnonzero(program.instructions["opcode"] == Opcode.SIMD_VF)
    if not len(calls) and not chip.registers:
        return
    unit, function_of = register_unit_of(chip), program.instructions["m"][calls].astype(np.int64)
    bodies = bodies_of(program.vector_functions, program.register_steps)
    if chip.registers:
        implied = tensor_calls(program)
        calls = np.r_[calls, implied.instructions]
        function_of = np.r_[function_of, implied.function_of + len(bodies)]
        bodies += implied.bodies
    if not len(calls):
        return
    functions, steps = as_functions(bodies)
    cycles = clean_cycles = run_functions(functions, steps, unit).cycles
    if (steps["bank_passes"] > 1).any():
        steps["bank_passes"] = 1
        clean_cycles = np.minimum(run_functions(functions, steps, unit).cycles, cycles)
    # Advice that tries another tile size scales a call's `count`.
    opcode, count, recorded_count = (program.instructions[name][calls] for name in ("opcode", "count", "n"))
    scale = np.where(
        (opcode == Opcode.SIMD_VF) & (recorded_count > 0), count / np.maximum(recorded_count, 1), 1
    )
    conflict_cycles = (cycles - clean_cycles)[function_of] * scale
    whole_cycles = cycles[function_of] * scale + unit.call_cycles
    occupancy = np.maximum(whole_cycles - unit.overlap_cycles, max(unit.min_call_cycles, 1))
    costs["occupancy_cycles"][calls] = occupancy
    costs["latency_cycles"][calls] = np.maximum(whole_cycles - occupancy, 0)
    timing["conflict_cycles"][calls] = conflict_cycles
    core = program.cores_of(calls)
    core_timing["group_conflict_cycles"] += np.bincount(core, conflict_cycles, len(program.cores))
