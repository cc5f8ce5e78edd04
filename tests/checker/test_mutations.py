"""Take each sync call out of the validation kernels in turn: the checker objects, or it was redundant."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from checker.brute_force import verdict

from npulens.api.execution import execute_target
from npulens.api.target import Target
from npulens.checker import Evidence, faults_in
from npulens.chips import load_chip
from npulens.program import Kind, Opcode, Origin, Pipe, Severity

CHIP = load_chip("Ascend910B1")
KERNELS = Path(__file__).parents[2] / "validation" / "kernels"


def first_block(program):
    cores = program.cores[program.cores["block"] == 0]
    instructions = program.instructions[: cores["instruction_count"].sum()]
    operands = program.operands[: instructions["operand_count"].sum()]
    return replace(program, block_dim=1, cores=cores, instructions=instructions, operands=operands)


def without(program, removed):
    instructions = program.instructions.copy()
    instructions["opcode"][removed], instructions["pipe"][removed] = Opcode.MARK_START, Pipe.S
    return replace(program, instructions=instructions)


def removals(program):
    """Each call alone; and each wait with its sets, which leaves no unpaired flag to give it away."""
    evidence, rows, kinds = Evidence(program, CHIP), program.instructions, program.kinds()
    syncs = np.isin(kinds, (Kind.SET, Kind.WAIT, Kind.BARRIER)) & (rows["origin"] != Origin.COMPILER)
    rendezvous = evidence.pairing.rendezvous
    calls = np.array([program.stacks.index(stack) for stack in program.stacks])[rows["stack"]]
    for call in np.unique(calls[syncs]):
        alone = syncs & (calls == call)
        yield np.flatnonzero(alone)
        if (waits := alone & (kinds == Kind.WAIT)).any():
            yield np.flatnonzero(np.isin(rendezvous, rendezvous[waits]))


def objections(program):
    return {(each.rule, each.severity, each.stack) for each in faults_in(Evidence(program, CHIP))}


@pytest.mark.parametrize(
    ("kernel", "arguments"),
    [
        ("queue_add", "blocks=1 tile=128 elements=640 buffers=2"),
        ("queue_relu", "batch=8"),
        ("one_tile_add", ""),
        ("static_add", "blocks=1 tile=2048 rows=1"),
        ("static_add", "blocks=1 tile=2048 rows=2 buffers=2"),
        ("nd_to_nz", "pitch=145"),
        ("gemm", "rows=512 gelu=1"),
    ],
)
def test_every_removal_is_flagged_or_provably_redundant(kernel, arguments):
    target = Target((KERNELS / f"{kernel}.asc",), tuple(arguments.split()))
    program = first_block(execute_target(target, CHIP, timing_only=True).programs[0])
    before = objections(program)
    assert Severity.ERROR not in {severity for _, severity, _ in before}
    mutants = [without(program, removed) for removed in removals(program)]
    unflagged = [mutant for mutant in mutants if objections(mutant) <= before]
    assert len(unflagged) < len(mutants) / 2
    assert not any(verdict(mutant) for mutant in unflagged)
