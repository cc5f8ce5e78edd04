import pytest
from programs import ProgramBuilder, read, write

from npulens.program import CoreKind, Memory, Opcode, Pipe
from npulens.sim import schedule_program

HALF, TILE = 256 << 10, 64 << 10


def last_load_cycles(chip, addresses):
    """Tiles stream from GM through the buffers at these addresses, and MTE1 reads each four times."""
    builder = ProgramBuilder("kernel")
    core = builder.core(CoreKind.CUBE)
    for turn in range(40):
        event = turn % len(addresses)
        if turn >= len(addresses):
            core.wait(Pipe.MTE1, Pipe.MTE2, event)
        core.emit(Opcode.COPY, Pipe.MTE2, write(Memory.L1, addresses[event], TILE), read(Memory.GM, 0, TILE))
        core.flag(Pipe.MTE2, Pipe.MTE1)
        for _ in range(4):
            core.emit(
                Opcode.LOAD_2D, Pipe.MTE1, write(Memory.L0A, 0, TILE), read(Memory.L1, addresses[event], TILE)
            )
        core.set(Pipe.MTE1, Pipe.MTE2, event)
    last = schedule_program(builder.build(), chip).instructions[-2]
    return last["end_cycle"] - last["start_cycle"] - chip.transfer.local_latency_cycles


@pytest.fixture
def banked(vary):
    return vary(transfer={"l1_bank_span_bytes": HALF, "local_head_cycles": 0})


@pytest.mark.parametrize("addresses", [[0], [0, HALF]])
def test_loads_run_at_full_speed_if_no_write_comes_to_their_bank(banked, addresses):
    assert last_load_cycles(banked, addresses) == pytest.approx(256)


def test_writes_to_the_same_bank_take_their_cycles_from_the_loads(banked):
    """A tile takes 256 cycles to write, which its four loads share."""
    assert last_load_cycles(banked, [0, TILE]) == pytest.approx(256 + 256 / 4, rel=0.06)
