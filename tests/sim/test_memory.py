import pytest
from instructions import load, store, work
from programs import ProgramBuilder, read, write

from npulens.errors import InputError
from npulens.program import Access, Memory, Mode, Opcode, Pipe
from npulens.sim import L2State, schedule_program

START, KIB = 500, 1024


def run(chip, *cores, **options):
    builder = ProgramBuilder("kernel")
    for emit in cores:
        emit(builder.core())
    return schedule_program(builder.build(), chip, **options)


def cycles(*arguments, **options):
    return pytest.approx(run(*arguments, **options).duration_cycles - START, abs=0.5)


@pytest.fixture
def slow_hbm(vary):
    """Ten bytes a cycle."""
    return vary(peaks={"hbm_tb_per_s": 0.01})


def test_a_load_pays_the_latency_of_where_its_lines_are(chip):
    def once(core):
        load(core, 0, 16 * KIB)

    assert cycles(chip, once) == 400 + 128
    assert cycles(chip, once, l2=L2State.WARM) == 200 + 128
    assert cycles(chip, once, l2_hit_ratio=0.75) == 250 + 128


def test_bursts_that_share_a_cold_line_all_wait_for_it(chip):
    assert cycles(chip, lambda core: load(core, 0, 512)) == 400 + 20
    assert cycles(chip, lambda core: load(core, 0, 32, 8, 64)) == 400 + 20


def test_short_loads_pipeline_at_the_issue_rate(chip):
    assert cycles(chip, lambda core: [load(core, 512 * turn, 128) for turn in range(10)]) == 10 * 20 + 400


def test_few_requests_in_flight_make_latency_bound_the_rate(vary):
    chip = vary(transfer={"in_flight_requests": 16})
    assert cycles(chip, lambda core: load(core, 0, 64 * KIB)) == 128 / 16 * 400 + 400


@pytest.mark.parametrize(("size_bytes", "hit_bytes"), [(64 * KIB, 64 * KIB), (65 * KIB, 0)])
def test_a_second_pass_hits_only_if_the_first_fitted_in_l2(chip, size_bytes, hit_bytes):
    counters = run(chip, lambda core: [load(core, 0, size_bytes) for _ in range(2)]).cores[0]
    assert counters["l2_read_hit_bytes"] == hit_bytes
    assert counters["l2_read_miss_bytes"] == 2 * size_bytes - hit_bytes


def test_dirty_lines_are_written_back_unless_the_loads_bypass_l2(chip):
    def stream(mode):
        def emit(core):
            store(core, 0, 32 * KIB)
            core.emit(Opcode.BARRIER, Pipe.ALL)
            load(core, 1 << 20, 48 * KIB, mode=mode)

        return run(chip, emit).cores["l2_evicted_bytes"][0]

    assert (stream(Mode.NONE), stream(Mode.L2_BYPASS)) == (16 * KIB, 0)


def test_cores_share_hbm(slow_hbm):
    readers = [lambda core, at=number << 20: load(core, at, 100 * KIB) for number in range(4)]
    assert cycles(slow_hbm, *readers) == 4 * 100 * KIB / 10 + 400
    assert run(slow_hbm, *readers).instructions["contention_cycles"].min() > 0


def test_hbm_moves_whole_lines_and_a_misaligned_row_one_more(slow_hbm):
    def rows(offset):
        return lambda core: load(core, offset, 128, rows=64, pitch_bytes=1024)

    assert cycles(slow_hbm, rows(0)) == 64 * 512 / 10 + 400
    assert cycles(slow_hbm, rows(2)) == 2 * 64 * 512 / 10 + 400


def test_an_atomic_store_fetches_its_lines(slow_hbm):
    assert cycles(slow_hbm, lambda core: store(core, 0, 6400)) == 100 + 100
    assert cycles(slow_hbm, lambda core: store(core, 0, 10 * KIB, Access.ATOMIC)) == 100 + KIB


def test_cores_reading_one_address_together_take_turns(vary):
    chip = vary(memory={"same_address_ns": 2})

    def readers(step):
        return [lambda core, at=n * step: load(core, at, 32 * KIB, mode=Mode.L2_BYPASS) for n in range(4)]

    assert cycles(chip, *readers(1 << 20)) == 400 + 256
    assert cycles(chip, *readers(0)) == 400 + 64 * 4 * 2


def test_jitter_is_bounded_and_centred(vary):
    def waited_loads(core):
        for turn in range(100):
            load(core, turn * 4096, 2560)
            core.emit(Opcode.BARRIER, Pipe.MTE2)

    loads = run(vary(memory={"hbm_jitter_ns": 50}), waited_loads).instructions[::2]
    offsets = loads["end_cycle"] - loads["start_cycle"] - 420
    assert 40 < abs(offsets).max() <= 50 and abs(offsets.mean()) < 8


def test_a_hit_ratio_must_be_a_share(chip):
    with pytest.raises(InputError, match="from 0 to 1"):
        run(chip, lambda core: load(core, 0, 512), l2_hit_ratio=1.5)


def test_a_chip_with_sectors_moves_only_those_that_are_touched(vary):
    chip = vary(peaks={"hbm_tb_per_s": 0.01}, memory={"fetch_bytes": 128, "unaligned_refetch_bytes": 0})

    def columns(*offsets):
        return lambda core: [load(core, offset, 128, rows=64, pitch_bytes=1024) for offset in offsets]

    assert cycles(chip, columns(0)) == 64 * 128 / 10 + 400
    assert cycles(chip, columns(2)) == 64 * 256 / 10 + 400
    assert run(chip, columns(0, 128, 0)).cores["l2_read_hit_bytes"][0] == 64 * 128

    def dirty_sector_then_a_stream(core):
        store(core, 128, 128)
        core.emit(Opcode.BARRIER, Pipe.ALL)
        load(core, 1 << 20, 64 * KIB)

    assert run(chip, dirty_sector_then_a_stream).cores["l2_evicted_bytes"][0] == 128


def test_turns_at_one_address_stop_growing_at_the_chips_limit(vary):
    readers = [lambda core: load(core, 0, 32 * KIB)] * 4
    for most in (2, 4):
        chip = vary(memory={"same_address_ns": 10, "same_address_max_cores": most})
        assert cycles(chip, *readers) == 64 * most * 10 + 400


def test_a_copy_with_several_regions_in_gm_moves_them_all(chip):
    def nest(core):
        regions = (read(Memory.GM, number << 20, 512, 8, 1024) for number in range(4))
        core.emit(Opcode.COPY, Pipe.MTE2, write(Memory.UB, 0, 16 * KIB), *regions)

    assert cycles(chip, nest) == 400 + 128
    assert run(chip, nest).cores["l2_read_miss_bytes"][0] == 16 * KIB


def test_a_store_and_a_miss_take_their_own_shares_of_l2(vary):
    chip = vary(peaks={"l2_tb_per_s": 0.01}, memory={"l2_write_cost_factor": 0.5, "l2_miss_cost_factor": 2})
    assert cycles(chip, lambda core: store(core, 0, 10 * KIB)) == 100 + 512
    assert cycles(chip, lambda core: load(core, 0, 10 * KIB)) == 400 + 2048
    assert cycles(chip, lambda core: load(core, 0, 10 * KIB), l2=L2State.WARM) == 200 + 1024


def test_merged_reads_all_wait_for_the_one_fetch(vary):
    readers = [lambda core: load(core, 0, 16 * KIB)] * 2
    apart = run(vary(memory={"same_address_ns": 10}), *readers)
    merged = run(vary(memory={"same_address_ns": 1, "merges_reads": True}), *readers)
    assert (apart.cores["end_cycle"] - START).tolist() == [400 + 640, 200 + 640]
    assert (merged.cores["end_cycle"] - START).round().tolist() == [400 + 128, 400 + 128]


def test_a_line_in_use_outlasts_a_stream_that_fills_l2_if_the_chip_keeps_used_lines(chip, vary):
    def emit(core):
        for turn in range(8):
            store(core, 0, 16 * KIB)
            core.emit(Opcode.BARRIER, Pipe.ALL)
            load(core, (1 << 20) + turn * 32 * KIB, 32 * KIB)
            core.emit(Opcode.BARRIER, Pipe.ALL)

    assert run(chip, emit).cores["l2_evicted_bytes"][0] > 0
    counters = run(vary(memory={"keeps_used_lines": True}), emit).cores[0]
    assert (counters["l2_write_miss_bytes"], counters["l2_evicted_bytes"]) == (16 * KIB, 0)


def test_a_short_read_does_not_wait_for_a_long_one_at_the_port(vary):
    chip = vary(transfer={"shared_read_bytes_per_cycle": 64})
    cores = [lambda core: load(core, 0, 32 * KIB), lambda core: load(core, 1 << 20, 512)]
    cores.append(lambda core: [work(core, Pipe.S, 10), load(core, 2 << 20, KIB)])
    assert run(chip, *cores).cores["end_cycle"][2] - START == pytest.approx(10 + 400 + 3 * 16, abs=0.5)


@pytest.mark.parametrize(("cores", "port_cycles"), [(2, 256), (4, 512)])
def test_vector_cores_share_a_port_once_there_are_more_of_them_than_ports(vary, cores, port_cycles):
    chip = vary(transfer={"shared_read_bytes_per_cycle": 64})
    readers = [lambda core, at=number << 20: load(core, at, 16 * KIB) for number in range(cores)]
    assert cycles(chip, *readers) == 400 + port_cycles
