import pytest
from programs import ProgramBuilder, read, write

from npulens.advice.edits.rows import without
from npulens.advice.edits.sync import mended, pipe_flags, without_orphan_waits
from npulens.advice.trial import Run, trial_of
from npulens.checker import Evidence
from npulens.chips import load_chip
from npulens.program import Kind, Memory, Opcode, Pipe
from npulens.sim import schedule_program

CHIP = load_chip("Ascend910B1")
TILE = 4096


@pytest.fixture
def trial():
    """Eight tiles through one buffer."""
    builder = ProgramBuilder("copy")
    core = builder.core()
    for at in range(0, 8 * TILE, TILE):
        core.emit(Opcode.COPY, Pipe.MTE2, write(Memory.UB, 0, TILE), read(Memory.GM, at, TILE))
        core.flag(Pipe.MTE2, Pipe.MTE3)
        core.emit(Opcode.COPY, Pipe.MTE3, write(Memory.GM, at + 8 * TILE, TILE), read(Memory.UB, 0, TILE))
        core.flag(Pipe.MTE3, Pipe.MTE2)
    program = builder.build()
    return trial_of(Run(Evidence(program, CHIP), schedule_program(program, CHIP)))


def test_an_edit_that_races_gains_nothing_however_fast_it_is(trial):
    racing = without(trial.whole.program, pipe_flags(trial.whole.program))
    assert trial.bound(racing).percent > 30
    assert trial.price(racing).percent == 0


def test_mending_puts_back_one_flag_for_each_handover(trial):
    program = mended(without(trial.whole.program, pipe_flags(trial.whole.program)), trial.whole.evidence)
    assert (program.kinds() == Kind.WAIT).sum() == 8 + 7
    assert not trial.whole.again(program).errors


def test_a_wait_goes_with_its_set(trial):
    program = without_orphan_waits(without(trial.whole.program, [1]))
    assert [program.name_of(index) for index in range(3)] == ["COPY", "COPY", "SET_FLAG"]
    assert len(program) == len(trial.whole.program) - 2
