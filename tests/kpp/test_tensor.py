import copy

import numpy as np
import pytest
from models import fetched, gm, held, here, predicted

from mskpp import Chip, ModelError, ModelWarning, Tensor
from npulens.program import Memory, Mode, Opcode

s = np.s_


@pytest.mark.parametrize(
    "key", [s[1:5], s[:], s[-3:], s[::-2], s[9:2], s[5:99], s[2, :], s[3,], s[1:5, ::3], s[:, 2, -4:-1]]
)
def test_slices_have_numpys_shapes(key):
    assert gm(10, 12, 14)[key].size == list(np.empty((10, 12, 14))[key].shape)


@pytest.mark.parametrize("key", [3, ..., "a", s[1, ...], s[0.5:2], s[::0], s[None, :]])
def test_other_keys_are_exactly_type_errors(key):
    with pytest.raises(TypeError, match=here(1)) as error:
        gm(4, 4)[key]
    assert error.type is TypeError


@pytest.mark.parametrize(
    ("key", "cause"),
    [(s[4, :], "at most 3"), (s[-1, :], "at least 0"), (s[1, 2], "every axis"), (s[:, :, :], "2 axes")],
)
def test_indices_must_fit(key, cause):
    with pytest.raises(ModelError, match=cause):
        gm(4, 4)[key]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("L3",), "Unknown memory 'L3'"),
        ((None,), "Unknown memory"),
        (("UB", "FP17"), "Unknown data type 'FP17'"),
        (("UB", [1, 2]), "Unknown data type"),
        (("UB", "FP16", [4], "XY"), "Unknown format 'XY'"),
        (("UB", "FP16", []), "one or more integers"),
        (("UB", "FP16", 4), "one or more integers"),
        (("UB", "FP16", [4.0]), "must be an integer"),
        (("UB", "FP16", [[4]]), "must be an integer"),
        (("UB", "FP16", [-1]), "at least 0"),
        (("GM", "INT8", [2, 2**30]), "over the limit"),
        (("UB", "FP16", [4], "ND", 1), "True or False"),
    ],
)
def test_a_bad_declaration_names_its_line_and_cause(arguments, cause):
    with pytest.raises((ValueError, TypeError), match=f"{here(1)}: .*{cause}"):
        Tensor(*arguments)


def test_sizes_may_be_tuples_and_numpy_integers():
    assert str(Tensor("GM", "FP16", (np.int64(32), 48), "ND")) == "GM([32, 48],FP16,ND)"


def test_a_load_fills_in_what_its_target_lacks_and_shares_nothing():
    source, target = gm(32, 48), Tensor("L1", format="NZ")
    predicted(lambda: target.load(source))
    assert (target.dtype, target.size, target.format) == ("FP16", [32, 48], "NZ")
    target.size[-1] //= 2
    copy.copy(target.size).pop()
    assert (target.size, source.size) == ([32, 24], [32, 48])


@pytest.mark.parametrize(
    ("source", "target", "pipe"),
    [
        (source, target, pipe)
        for pipe, paths in {
            "MTE2": "GM>UB GM>L1 GM>L0A GM>L0B",
            "MTE1": "L1>L0A L1>L0B L1>BT",
            "MTE3": "UB>GM UB>UB L1>GM",
            "FIX": "L0C>GM L0C>L1 L1>FB",
        }.items()
        for source, target in (path.split(">") for path in paths.split())
    ],
)
def test_every_path_runs_on_its_pipe(source, target, pipe):
    result = predicted(lambda: Tensor(target).load(held(source, 16, 32)))
    assert list(result.pipes) == [f"PIPE-{pipe}"]
    assert result.instructions[f"MOV-{source}_TO_{target}"].size_bytes == 1024


@pytest.mark.parametrize(
    ("target", "source", "options", "cause"),
    [
        (Tensor("L0C"), held("L1", 8), {}, "no path from L1 to L0C. L1 can be copied to L0A"),
        (gm(8), gm(8), {}, "no path from GM to GM"),
        (Tensor("UB"), Tensor("GM", "FP16"), {}, "has no size or format"),
        (Tensor("UB", "FP32"), gm(8), {}, "data types differ"),
        (Tensor("UB", size=[4]), gm(8), {}, "8 elements do not fit in 4"),
        (Tensor("UB", format="NZ"), gm(8), {}, "formats differ"),
        (Tensor("UB"), gm(8, dtype="BOOL"), {}, "not moved"),
        (Tensor("UB"), gm(2**30), {}, "over the limit"),
        (Tensor("UB"), 3, {}, "must be a Tensor"),
        (Tensor("UB"), gm(8), {"repeat": 0}, "repeat must be at least 1"),
        (Tensor("UB"), gm(8), {"expect_value": True}, "expect_value must be an integer"),
    ],
)
def test_a_bad_load_names_its_line_and_cause(target, source, options, cause):
    with pytest.raises((ValueError, TypeError), match=f"{here(1)}: .*{cause}"), Chip("Ascend910B1"):
        target.load(source, **options)


def test_int4_is_half_a_byte_and_an_empty_copy_is_none():
    assert predicted(lambda: fetched(gm(64, dtype="INT4"), "UB")).pipes["PIPE-MTE2"].size_bytes == 32
    assert predicted(lambda: fetched(gm(64)[8:8], "UB")).pipes["PIPE-MTE2"].size_bytes == 0


def gm_regions(source, target):
    def model():
        target.load(source[0:1])
        target.load(source[32:48, 64:96])

    program = predicted(model).program
    origin, block = program.operands[program.operands["memory"] == Memory.GM]
    offset = int(block["address"] - origin["address"])
    return program, (offset, *block[["burst_bytes", "burst_count", "burst_stride"]].tolist())


def test_a_block_of_a_matrix_is_read_row_by_row():
    program, region = gm_regions(gm(128, 256), Tensor("L1", size=[512], format="NZ"))
    assert region == (2 * (32 * 256 + 64), 64, 16, 512)
    assert program.instructions[["opcode", "mode"]].tolist() == [(Opcode.COPY, Mode.ND_TO_NZ)] * 2


def test_a_block_of_an_nz_matrix_is_read_stripe_by_stripe():
    _, region = gm_regions(gm(128, 256, format="NZ"), Tensor("L1", size=[512]))
    assert region == (4 * 128 * 32 + 32 * 32, 16 * 32, 2, 128 * 32)


def test_work_outside_a_chip_is_flagged_and_reaches_no_model():
    with pytest.warns(ModelWarning, match="outside every"):
        assert fetched(gm(8), "UB").size == [8]
    assert predicted(lambda: None).instructions == {}
