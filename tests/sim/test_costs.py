import pytest
from instructions import compute, load, mmad
from programs import ProgramBuilder, read, vector, write

from npulens.chips import load_chip
from npulens.errors import InputError
from npulens.program import OPCODES, Access, CoreKind, DType, Memory, Mode, Opcode, Pipe
from npulens.sim import schedule_program


def timing_of(chip, emit, kind=CoreKind.VECTOR):
    builder = ProgramBuilder("kernel")
    emit(builder.core(kind))
    return schedule_program(builder.build(), chip).instructions[-1]


def cycles_of(*arguments):
    timing = timing_of(*arguments)
    return round(timing["end_cycle"] - timing["start_cycle"])


@pytest.mark.parametrize(
    ("sources", "target", "conflict_cycles"),
    [
        ((0, 0x10100), 0x20000, 0),
        ((0, 0x4000), 0x10000, 64),  # Both sources in the same groups.
        ((0, 0), 0x10000, 0),  # One source, twice.
        ((0, 0x10100), 0x4000, 0),  # The write meets a source's banks block for block.
        ((0, 0x10100), 0x4020, 48),  # And one block out of step.
        ((0, 0x10100), 0x20020, 0),  # In another bank.
    ],
)
def test_bank_conflicts_follow_addresses(chip, sources, target, conflict_cycles):
    def add(core):
        compute(core, 64, Opcode.VADD, sources=(0, 0x8000), target=target)  # Must not be taken for the next.
        compute(core, 64, Opcode.VADD, sources=sources, target=target)

    assert timing_of(chip, add)["conflict_cycles"] == conflict_cycles
    assert cycles_of(chip, add) == 64 + conflict_cycles + 20


@pytest.mark.parametrize(
    ("block_stride", "cycles_per_repeat"), [(0, 1), (2, 1), (4, 2), (8, 4), (16, 8), (17, 1)]
)
def test_block_strides_pile_blocks_into_groups(chip, block_stride, cycles_per_repeat):
    operands = vector(Access.WRITE, 0x10000, 2560), vector(Access.READ, 0, 2560, block_stride)
    assert cycles_of(chip, lambda core: core.emit(Opcode.VCOPY, Pipe.V, *operands, count=10)) == (
        10 * cycles_per_repeat + 20
    )


@pytest.mark.parametrize(
    ("opcode", "dtype", "repeats", "cycles"),
    [
        (Opcode.VABS, DType.FP16, 1, 3 + 20),
        (Opcode.VEXP, DType.FP16, 10, 40 + 28),
        (Opcode.VEXP, DType.FP32, 10, 20 + 28),
        (Opcode.VCMAX, DType.FP32, 10, 70 + 40),
        (Opcode.VLN, DType.FP16, 10, 40 + 28),  # These two are not in the chip file.
        (Opcode.VCMIN, DType.FP32, 10, 70 + 40),
    ],
)
def test_vector_rates_depend_on_opcode_and_type(chip, opcode, dtype, repeats, cycles):
    assert cycles_of(chip, lambda core: compute(core, repeats, opcode, dtype)) == cycles


def test_every_vector_opcode_has_a_rate():
    rates = load_chip("Ascend910B1").vector.repeat_cycles
    assert set(rates) == {opcode.name for opcode in OPCODES if opcode.name.startswith("V")}


@pytest.mark.parametrize(
    ("shape", "dtype", "mode", "cycles"),
    [
        ((128, 64, 256), DType.FP16, Mode.NONE, 128 * 64 * 256 // 4096),
        ((128, 64, 256), DType.INT8, Mode.NONE, 128 * 64 * 256 // 8192),
        ((128, 64, 256), DType.INT4, Mode.NONE, 128 * 64 * 256 // 16384),
        ((128, 64, 256), DType.FP32, Mode.NONE, 128 * 64 * 256 // 1024),
        ((128, 64, 256), DType.FP32, Mode.HF32, 128 * 64 * 256 // 2048),
        ((128, 64, 256), DType.INT8, Mode.SPARSE, 128 * 32 * 256 // 8192),
        ((17, 17, 1), DType.FP16, Mode.NONE, 4),
    ],
)
def test_mmad_runs_at_the_documented_rate(chip, shape, dtype, mode, cycles):
    assert (
        cycles_of(chip, lambda core: mmad(core, *shape, dtype, mode=mode), CoreKind.CUBE) == cycles + 4 + 50
    )


@pytest.mark.parametrize(("target", "cycles"), [(Memory.L0A, 32), (Memory.L0B, 64), (Memory.BT, 256)])
def test_mte1_rates_depend_on_the_path(chip, target, cycles):
    operands = write(target, 0, 8192), read(Memory.L1, 0, 8192)
    assert cycles_of(chip, lambda core: core.emit(Opcode.LOAD_2D, Pipe.MTE1, *operands)) == cycles + 10 + 20


def test_nd_to_nz_pays_for_each_row(chip):
    def convert(core):
        load(core, 0, 128, rows=64, pitch_bytes=1024, to=Memory.L1, mode=Mode.ND_TO_NZ)

    assert cycles_of(chip, convert, CoreKind.CUBE) == 400 + 64 + 64 * 3


def test_an_instruction_without_a_cost_is_refused(chip):
    with pytest.raises(InputError, match="no timing for MMAD on INT64"):
        cycles_of(chip, lambda core: mmad(core, 16, 16, 16, DType.INT64))
    with pytest.raises(InputError, match="no timing for COPY from GM to L0C"):
        cycles_of(chip, lambda core: load(core, 0, 512, to=Memory.L0C))


@pytest.mark.parametrize(
    ("targets", "source", "cycles"),
    [
        ([Memory.UB], Memory.L0C, 8192 / 128),
        ([Memory.UB, Memory.UB], Memory.L0C, 8192 / 128),  # One for each vector core, side by side.
        ([Memory.L1], Memory.UB, 8192 / 128),
        ([Memory.L0B], Memory.L1, 8192 / 256),
        ([Memory.L0A_MX], Memory.L1, 8192 / 32),
    ],
)
def test_the_paths_of_an_ascend_950(targets, source, cycles):
    chip = load_chip("Ascend950PR_9589")

    def copy(core):
        written = [write(target, 0, 8192) for target in targets]
        core.emit(Opcode.COPY, Pipe.MTE1, *written, read(source, 0, 8192 * len(targets)))

    fixed_cycles = chip.transfer.local_head_cycles + chip.transfer.local_latency_cycles
    assert cycles_of(chip, copy, CoreKind.CUBE) == round(cycles + fixed_cycles)
