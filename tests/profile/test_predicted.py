import numpy as np
import pytest
from predictions import ADD_LINE, LOAD_LINE, TILE_BYTES, cube_program, mix_program, predict, vector_program
from programs import ProgramBuilder

from npulens.chips import load_chip
from npulens.profile import Counter, predicted
from npulens.program import CoreKind, DType, Frame, Opcode, Pipe, Stack
from npulens.sim.schedule import CORE_TIMING, TIMING, Schedule


def test_a_vector_core_counts_its_own_traffic_and_work():
    for core, tiles in zip(predict(vector_program((2, 5))).cores, (2, 5), strict=True):
        counters, moved = core.counters, tiles * TILE_BYTES
        assert counters[Counter.GM_READ_BYTES] == counters[Counter.GM_TO_UB_BYTES] == 2 * moved
        assert counters[Counter.GM_WRITE_BYTES] == counters[Counter.UB_TO_GM_BYTES] == moved
        assert (counters[Counter.VECTOR_READ_BYTES], counters[Counter.VECTOR_WRITE_BYTES]) == (
            2 * moved,
            moved,
        )
        assert counters[Counter.VECTOR_OPERATIONS] == moved / 4
        assert counters[Counter.VECTOR_FP32_US] == pytest.approx(counters[Counter.VECTOR_US])
        assert Counter.CUBE_US not in counters


@pytest.mark.parametrize("dtype", [DType.FP16, DType.INT8])
def test_a_cube_core_counts_two_operations_for_each_multiply_add(dtype):
    (core,) = predict(cube_program(dtype)).cores
    assert core.counters[Counter.CUBE_OPERATIONS] == 2 * 128 * 64 * 256
    assert core.counters[Counter.CUBE_INTEGER_INSTRUCTIONS] == (dtype is DType.INT8)
    assert core.counters[Counter.L0C_TO_GM_BYTES] == 128 * 256 * 4
    assert Counter.VECTOR_US not in core.counters


def test_a_mix_block_lists_its_cube_core_first():
    assert [core.name for core in predict(mix_program()).cores] == ["cube0", "vector0", "vector1"] * 2


def test_chunks_do_not_change_the_sums(monkeypatch):
    whole = predict(mix_program())
    monkeypatch.setattr(predicted, "_CHUNK", 7)
    assert predict(mix_program()) == whole


def test_a_core_with_no_instructions_has_no_traffic():
    assert predict(vector_program((0, 1, 0))).values(Counter.GM_WRITE_BYTES) == [0, TILE_BYTES, 0]


def test_many_loop_turns_without_calls_make_the_prediction_a_lower_bound():
    program = vector_program()
    assert not any("lower bound" in note for note in predict(program).notes)
    program.cores["loop_turns"] = 1_000_000
    assert any("lower bound" in note for note in predict(program).notes)


def test_hot_lines_carry_their_text_and_pipe(tmp_path):
    source = tmp_path / "add.asc"
    source.write_bytes(b"  DataCopy(x, gm, n); // \xb0\xe1\r\n  Add(z, x, y, n);\r\n")
    lines = {line.frame.line: line for line in predict(vector_program(file=str(source))).lines}
    assert next(iter(lines)) == LOAD_LINE
    assert (lines[LOAD_LINE].pipe, lines[LOAD_LINE].calls) == (Pipe.MTE2, 16)
    assert (lines[ADD_LINE].pipe, lines[ADD_LINE].text) == (Pipe.V, "Add(z, x, y, n);")


def test_overlapping_instructions_share_their_pipes_time():
    builder = ProgramBuilder("overlap")
    core = builder.core(CoreKind.VECTOR)
    for line in (10, 11):
        core.emit(Opcode.COPY, Pipe.MTE2, stack=builder.stack(Stack((Frame("a.asc", line),))))
    timing = np.zeros(2, TIMING)
    timing["start_cycle"], timing["end_cycle"] = [0, 4], [8, 14]
    schedule = Schedule(timing, np.zeros(1, CORE_TIMING), duration_cycles=14, clock_mhz=1)
    profile = predicted.profile_of(builder.build(), schedule, load_chip("Ascend910B1"))
    assert [(line.frame.line, line.time_us) for line in profile.lines] == [(11, 8), (10, 6)]


def test_a_line_that_both_kinds_of_core_run_belongs_to_the_one_that_it_keeps_busier():
    builder = ProgramBuilder("mix")
    for kind in (CoreKind.CUBE, CoreKind.VECTOR):
        core = builder.core(kind, 0)
        for line in (10, 11):
            core.emit(Opcode.COPY, Pipe.MTE2, stack=builder.stack(Stack((Frame("a.asc", line),))))
    timing = np.zeros(4, TIMING)
    timing["start_cycle"], timing["end_cycle"] = [0, 9, 0, 2], [9, 10, 2, 7]
    schedule = Schedule(timing, np.zeros(2, CORE_TIMING), duration_cycles=10, clock_mhz=1)
    lines = predicted.profile_of(builder.build(), schedule, load_chip("Ascend910B1")).lines
    assert [(each.frame.line, each.time_us, each.core_kind) for each in lines] == [
        (10, 9, CoreKind.CUBE),
        (11, 5, CoreKind.VECTOR),
    ]
