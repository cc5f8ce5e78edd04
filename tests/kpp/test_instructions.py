import pytest
from models import fetched, gm, held, here, predicted

import mskpp
from mskpp import Chip, Core, ModelError, ModelWarning, Tensor, VecScope, mmad, rv_vadd, vadd, vcadd, vexp
from mskpp.core import ComputationInstruction, InstrApiRegister, PrefModel, ProfDataRegister, get_size_of

Y, OUT = "a second tensor", "the output"
SAME = [4, 64]
SIGNATURES = [
    # names, x's type, the other arguments, the result's type and size, operations
    ("vabs vcmp vexp vln vrec vrsqrt vsqrt vrelu vtranspose", "FP16", [OUT], "FP16", SAME, 256),
    ("vnot vcopy vshl vshr vgather vgatherb", "UINT16", [OUT], "UINT16", SAME, 256),
    ("vadd vsub vmul vmax vmin vaddrelu vsubrelu vand vor", "INT16", [Y, OUT], "INT16", SAME, 256),
    ("vdiv vmadd vmaddrelu vcmpv vsel vmrgsort vmla", "FP32", [Y, OUT], "FP32", SAME, 256),
    ("vadds vmuls vmaxs vmins vlrelu vcmpvs vaxpy", "FP16", [0.5, OUT], "FP16", SAME, 256),
    ("vaxpy vmla", "FP16", [Y, OUT, True], "FP32", SAME, 256),
    ("vaddreluconv vsubreluconv", "FP32", [Y, OUT], "FP16", SAME, 256),
    ("vbitsort", "FP16", [Y, OUT], "FP16", [8, 128], 256),
    ("vmulconv", "FP16", [Y, OUT, "UINT8"], "UINT8", SAME, 256),
    ("vreduce vreducev2", "UINT32", [Y, OUT, 24], "UINT32", [24], 256),
    ("vcadd vcgadd vcmax vcgmax vcmin vcgmin vcpadd", "FP16", [OUT, 8], "FP16", [4, 8], 256),
    ("vcadd", "FP16", [OUT, 64], "FP16", [4], 256),
    ("vbrcb", "UINT32", [OUT, 8], "UINT32", [4, 512], 2048),
    ("vector_dup", "FP32", [OUT, [3, 100]], "FP32", [3, 100], 300),
    ("vconv", "BF16", [OUT, "FP32"], "FP32", SAME, 256),
    ("vconv_deq vconv_vdeq", "INT16", [OUT, "INT8"], "INT8", SAME, 256),
]
CASES = [(name, *rest) for names, *rest in SIGNATURES for name in names.split()]


@pytest.mark.parametrize(("name", "dtype", "arguments", "result_dtype", "size", "operations"), CASES)
def test_each_vector_instruction(name, dtype, arguments, result_dtype, size, operations):
    x, out = held("UB", *SAME, dtype=dtype), Tensor("UB")
    given = [
        out if each is OUT else held("UB", *SAME, dtype=dtype) if each is Y else each for each in arguments
    ]
    with Chip("Ascend910B1") as chip:
        assert getattr(mskpp, name)(x, *given)() == (out,)
    assert (out.dtype, out.size, x.size) == (result_dtype, size, SAME)
    assert chip.result.instructions[name.upper().replace("_", "")].operations == operations
    assert list(chip.result.pipes) == ["PIPE-V"]


def test_the_cases_cover_every_vector_instruction():
    assert {case[0] for case in CASES} == {name for name in mskpp.__all__ if name.startswith("v")}


def cycles_of(model):
    return sum(each.cycles for each in predicted(model).instructions.values())


def test_a_reduction_is_priced_on_its_input():
    sixty_four_repeats = cycles_of(lambda: vcadd(held("UB", 8192), Tensor("UB"), 128)())
    assert 64 * 7 <= sixty_four_repeats <= 64 * 7 + 46  # The published fixed cost of a lone vcadd.


@pytest.mark.parametrize("name", ["vmul", "vbitsort"])
def test_cost_grows_with_size(name):
    def cycles(size):
        return cycles_of(lambda: getattr(mskpp, name)(*(held("UB", size) for _ in "xy"), Tensor("UB"))())

    costs = [cycles(size) for size in (512, 1024, 2048, 8192)]
    assert costs == sorted(set(costs))


def test_a_tiny_copy_still_pays_the_latency():
    assert cycles_of(lambda: gm(2).load(held("UB", 2))) > 0.8 * cycles_of(
        lambda: gm(512).load(held("UB", 512))
    )


def multiply(m, k, n, dtype="FP16", result="FP32"):
    x, y = held("L0A", m, k, dtype=dtype), held("L0B", k, n, dtype=dtype)
    return mmad(x, y, Tensor("L0C", result, [m, n], "NZ"), True)()[0]


@pytest.mark.parametrize(
    ("dtype", "result", "macs_per_cycle"),
    [("FP16", "FP16", 4096), ("BF16", "FP32", 4096), ("INT8", "INT32", 8192), ("FP32", "FP32", 1024)],
)
def test_mmad_runs_at_the_documented_rate(dtype, result, macs_per_cycle):
    long, short = (cycles_of(lambda k=k: multiply(128, k, 128, dtype, result)) for k in (128, 64))
    assert long - short == pytest.approx(128 * 64 * 128 / macs_per_cycle, abs=1)


def test_mmad_pays_for_whole_fractals():
    assert cycles_of(lambda: multiply(1, 2048, 1)) == cycles_of(lambda: multiply(16, 2048, 16, result="FP16"))


def test_mmad_with_a_bias_makes_a_new_tensor():
    with Chip("Ascend910B1"):
        x, y = held("L0A", 32, 64, format="NZ"), held("L0B", 64, 48, format="NZ")
        (out,) = mmad(x, y, held("BT", 48, dtype="FP32"))()
    assert str(out) == "L0C([32, 48],FP32,NZ)"


@pytest.mark.parametrize("size", [[16, 512], [8192], [1], [16], [16, 1], [512], [16, 16]])
def test_the_second_operand_may_broadcast(size):
    result = predicted(lambda: vadd(held("UB", 16, 512), held("UB", *size), Tensor("UB"))())
    assert result.instructions["VADD"].operations == 8192


A, B, C = held("L0A", 32, 48), held("L0B", 48, 16), held("L0C", 32, 16, dtype="FP32")


@pytest.mark.parametrize(
    ("instruction", "arguments", "cause"),
    [
        (vadd, (held("UB", 256), held("UB", 128), Tensor("UB")), "cannot combine the sizes"),
        (vadd, (held("UB", 32, 48), held("UB", 64, 64), Tensor("UB")), "cannot combine the sizes"),
        (vadd, (held("UB", 8), held("UB", 8, dtype="FP32"), Tensor("UB")), "one data type"),
        (vadd, (held("UB", 8), gm(8), Tensor("UB")), "in UB, not on GM"),
        (vadd, (held("UB", 8), 2, Tensor("UB")), "must be a Tensor"),
        (vadd, (held("UB", 8), None, Tensor("UB")), "must be a Tensor"),
        (vexp, (Tensor("UB"), Tensor("UB")), "has no dtype or size or format"),
        (vexp, (held("UB", 8, dtype="INT32"), Tensor("UB")), "does not take INT32"),
        (vexp, (held("UB", 64), Tensor("UB", size=[8])), "does not fit in its output"),
        (vcadd, (held("UB", 8), Tensor("UB"), True), "reduce_num must be an integer"),
        (vcadd, (held("UB", 8), Tensor("UB"), 0), "at least 1"),
        (mskpp.vconv, (held("UB", 8), Tensor("UB"), "BF16"), "cannot turn FP16 into BF16"),
        (mskpp.vconv, (held("UB", 8), Tensor("UB"), "FP9"), "Unknown data type"),
        (mskpp.vtranspose, (held("UB", 16, 32), Tensor("UB")), "16 by 16"),
        (rv_vadd, (held("UB", 8), held("UB", 8), Tensor("UB")), "in VEC"),
        (mmad, (A, held("L0B", 64, 16), C), "two values of K: .* 48 columns.* 64 rows"),
        (mmad, (B, A, C), "needs x in L0A"),
        (mmad, (held("L0A", 48), B, C), r"\[M, K\]"),
        (mmad, (A, B, held("L0C", 32, 16, dtype="INT32")), "does not take FP16 FP16 INT32"),
        (mmad, (A, B, held("L0C", 16, 16, dtype="FP32")), "neither that large nor a bias"),
        (mmad, (A, B, C, 1), "True or False"),
    ],
)
def test_operands_that_do_not_fit_name_their_line_and_cause(instruction, arguments, cause):
    with pytest.raises((ValueError, TypeError), match=f"{here(1)}: .*{cause}"):
        instruction(*arguments)


def test_an_instruction_that_is_never_called_is_an_error():
    with pytest.raises(ModelError, match=f"{here(1)}: vexp is built but never called"), Chip("Ascend910B1"):
        vexp(held("UB", 8), Tensor("UB"))


def test_a_cores_name_says_which_units_it_has():
    with pytest.raises(ModelError, match=f"{here(1)}: mmad is on AIV3"), Chip("Ascend910B1"), Core("AIV3"):
        mmad(A, B, C)()
    with pytest.warns(ModelWarning, match="on aic0, a cube core"), Chip("Ascend910B1"), Core("aic0"):
        vexp(held("UB", 8), Tensor("UB"))()


def add_in_registers(vectors):
    x, y = (fetched(gm(128 * vectors), "UB") for _ in "xy")
    z = Tensor("UB", "FP16", [128 * vectors], "ND")
    with VecScope("add"):
        for start in range(0, 128 * vectors, 128):
            part = slice(start, start + 128)
            z[part].load(rv_vadd(fetched(x[part], "VEC"), fetched(y[part], "VEC"), Tensor("VEC"))()[0])
    gm(128 * vectors).load(z)


@pytest.mark.parametrize(("vectors", "board_cycles"), [(32, 95), (170, 381)])
def test_a_vector_function_takes_about_what_a_950_board_does(vectors, board_cycles):
    result = predicted(lambda: add_in_registers(vectors))
    (function,) = [row for row in range(len(result.program)) if result.program.name_of(row) == "VF"]
    timing = result.schedule.instructions[function]
    assert timing["end_cycle"] - timing["start_cycle"] == pytest.approx(board_cycles, rel=0.05)
    counts = [result.pipes[lane].count for lane in ("RVECLD0", "RVECLD1", "RVECEX0", "RVECEX1", "RVECST")]
    assert counts == [vectors, vectors, vectors // 2, vectors // 2, vectors]
    assert result.instructions["RV_VLD"].size_bytes == 2 * 256 * vectors


def test_registers_need_a_scope():
    with pytest.raises(ModelError, match=f"{here(1)}: RV_VADD .* VecScope"), Chip("Ascend910B1"):
        rv_vadd(held("VEC", 8), held("VEC", 8), Tensor("VEC"))()


@pytest.fixture
def registers():
    saved = {register: dict(register.classes) for register in (ProfDataRegister, InstrApiRegister)}
    yield
    for register, classes in saved.items():
        register.classes.clear()
        register.classes.update(classes)


def price(name, cycles, pipe="PIPE-V"):
    @ProfDataRegister.register(name)
    class Price(PrefModel):
        def __init__(self, inputs, outputs, *transfer):
            super().__init__(name, inputs, outputs)

        def size(self):
            return self.inputs[0].size[0] * get_size_of(self.inputs[0].dtype)

        def time(self):
            return cycles

        def pipe_name(self):
            return Core.get_aicore_pipe_name(pipe)


class Halve(ComputationInstruction):
    def __init__(self, x, y):
        super().__init__("HALVE", (x, 0.5), (y,))

    def infer_shape(self, inputs, outputs, attr):
        outputs[0].dtype, outputs[0].format, outputs[0].size = (
            inputs[0].dtype,
            inputs[0].format,
            inputs[0].size,
        )
        outputs[0].size[0] //= 2


def test_a_custom_instruction(registers):
    price("HALVE", 999.5, "PIPE-S")
    InstrApiRegister.register("HALVE")(Halve)
    with Chip("Ascend910B1") as chip, Core("aiv0"):
        x = held("UB", 64)
        gm(32).load(InstrApiRegister.get("HALVE")(x, Tensor("UB"))()[0])
    halve, store = (chip.result.pipes[f"aiv0-PIPE-{pipe}"] for pipe in ("S", "MTE3"))
    assert (halve.cycles, halve.operations, store.size_bytes, x.size) == (1000, 128, 64, [64])
    assert chip.result.duration_us >= halve.duration_us + store.duration_us - 1e-9
    assert InstrApiRegister.get("VADD") is vadd and InstrApiRegister.get("NONE") is None


def test_a_script_can_price_a_new_path_or_a_built_in_instruction(registers):
    price("MOV-L0C_TO_UB", 70, "PIPE-FIX")
    price("VEXP", 5)
    moved = predicted(lambda: fetched(held("L0C", 16), "UB")).pipes["PIPE-FIX"]
    assert (moved.cycles, moved.size_bytes) == (70, 32)
    assert cycles_of(lambda: vexp(held("UB", 8192), Tensor("UB"))()) == 5


def test_time_does_not_wrap_at_32_bits(registers):
    price("HALVE", 1_850_000_000)
    result = predicted(lambda: [Halve(held("UB", 8), Tensor("UB"))() for _ in range(3)])
    assert result.duration_us == pytest.approx(3e6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("OTHER", 1), "has no cost"),
        (("HALVE", float("nan")), "gave nan"),
        (("HALVE", 1, "Q"), "Unknown pipe"),
    ],
)
def test_a_bad_custom_instruction(registers, arguments, cause):
    price(*arguments)
    with pytest.raises(ModelError, match=f"{here(1)}: .*{cause}"):
        Halve(held("UB", 8), Tensor("UB"))()


def test_a_custom_instruction_that_is_never_called():
    with pytest.raises(ModelError, match=f"{here(1)}: HALVE is built"), Chip("Ascend910B1"):
        Halve(held("UB", 8), Tensor("UB"))
