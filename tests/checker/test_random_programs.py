"""The checker against the brute-force one, on small random programs."""

import numpy as np
import pytest
from checker.brute_force import bytes_of, verdict
from hypothesis import given, settings
from hypothesis import strategies as st
from programs import Operand, ProgramBuilder

from npulens.checker import Evidence, dependences, ordering
from npulens.checker.redundant import removable_syncs
from npulens.chips import load_chip
from npulens.program import NONE, Access, CrossCoreScope, Frame, Memory, Opcode, Pipe, Stack
from npulens.program.layout import MASK, OPERAND
from npulens.program.regions import extents_of, spans_of

CHIP = load_chip("Ascend910B1")
PIPES = [Pipe.S, Pipe.V, Pipe.MTE2, Pipe.MTE3]
MASKS = np.array([([0b1100_0011, 0, 0, 0],), ([0xFF0, 0, 0, 0],)], MASK)


def random_operand(random, access):
    burst_bytes, bursts, repeats = (int(each) for each in random.integers(1, (9, 4, 3)))
    mask = int(random.choice([NONE, NONE, NONE, 0, 1]))
    size_bytes = burst_bytes * bursts * repeats
    if random.random() < 0.3 and mask == NONE:
        size_bytes = int(random.integers(1, size_bytes + 1))
    address, burst_stride, repeat_stride = (int(each) for each in random.integers((40, -4, 0), (200, 14, 30)))
    memory = Memory.GM if random.random() < 0.3 else Memory.UB
    layout = (address, burst_stride, repeat_stride, burst_bytes, bursts, repeats, size_bytes)
    return Operand(*layout, mask, NONE, memory, access)


def random_program(seed):
    random, builder = np.random.default_rng(seed), ProgramBuilder("random")
    meetings, sync_share = random.integers(0, 3), random.uniform(0.3, 0.95)

    def line():
        return {"stack": builder.stack(Stack((Frame("random.asc", len(builder.stacks)),)))}

    for _ in range(random.integers(1, 4)):
        core, postponed = builder.core(), []
        for phase in range(meetings + 1):
            for _ in range(random.integers(1, 12)):
                source, target = (PIPES[each] for each in random.choice(4, 2, replace=False))
                if postponed and random.random() < 0.5:
                    emit, *flag = postponed.pop(0)
                    emit(*flag, **line())
                elif random.random() > sync_share:
                    write = Access.ATOMIC if random.random() < 0.2 else Access.WRITE
                    operands = [random_operand(random, each) for each in (write, Access.READ)]
                    core.emit(Opcode.COPY, source, *operands, **line())
                elif random.random() < 0.3:
                    core.emit(Opcode.BARRIER, Pipe.ALL if source == Pipe.S else source, **line())
                else:
                    first, second = (core.wait, core.set) if random.random() < 0.08 else (core.set, core.wait)
                    first(source, target, len(postponed), **line())
                    postponed.append((second, source, target, len(postponed)))
            if phase < meetings:
                scope = {"count": CrossCoreScope.SAME_KIND}
                core.emit(Opcode.SET_CROSS_CORE, PIPES[random.integers(4)], **scope, **line())
                core.emit(Opcode.WAIT_CROSS_CORE, Pipe.S, **scope, **line())
        for emit, *flag in postponed:
            emit(*flag, **line())
    return builder.build(masks=MASKS)


def found_by_checker(program):
    evidence = Evidence(program, CHIP)
    if len(evidence.trace.blocked):
        return "deadlock"
    hazards = evidence.hazards
    pairs = (evidence.owner[each[~hazards.ordered]].tolist() for each in (hazards.earlier, hazards.later))
    return {tuple(sorted(pair)) for pair in zip(*pairs, strict=True)}


SEEDS = st.integers(0, 2**32)


@settings(max_examples=250, deadline=None, derandomize=True)
@given(SEEDS)
def test_it_finds_a_race_or_a_deadlock_exactly_when_there_is_one(seed):
    program = random_program(seed)
    expected, found = verdict(program), found_by_checker(program)
    if "deadlock" in (expected, found):
        assert found == expected
    else:
        assert found <= expected
        assert bool(found) == bool(expected)


@settings(max_examples=100, deadline=None, derandomize=True)
@given(SEEDS)
def test_removing_all_redundant_synchronisation_makes_no_race(seed):
    program = random_program(seed)
    if not verdict(program):
        removals = removable_syncs(Evidence(program, CHIP))
        assert not verdict(program, [index for each in removals for index in each.instructions.tolist()])


@settings(max_examples=200, deadline=None, derandomize=True)
@given(SEEDS)
def test_spans_and_extents_are_the_bytes_of_the_pattern(seed):
    random = np.random.default_rng(seed)
    operands = np.array([tuple(random_operand(random, Access.READ)) for _ in range(6)], OPERAND)
    spans, (begin, end) = spans_of(operands, MASKS), extents_of(operands, MASKS)
    for row, operand in enumerate(operands):
        own = spans.operand == row
        listed = [
            byte for span in zip(spans.begin[own], spans.end[own], strict=True) for byte in range(*span)
        ]
        assert listed == bytes_of(operand, MASKS).tolist()
        assert not listed or (begin[row], end[row]) == (listed[0], listed[-1] + 1)


def test_the_random_programs_have_every_outcome():
    outcomes = [verdict(random_program(seed)) for seed in range(60)]
    assert (
        min(
            outcomes.count("deadlock"),
            outcomes.count(set()),
            sum(isinstance(each, set) and bool(each) for each in outcomes),
        )
        >= 5
    )


def test_compiled_and_uncompiled_agree():
    found = []
    for threshold in (np.inf, -1):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(ordering._follow, "compile_above", threshold)
            patch.setattr(dependences._meet_all, "compile_above", threshold)
            found.append([found_by_checker(random_program(seed)) for seed in range(40)])
    assert found[0] == found[1]
