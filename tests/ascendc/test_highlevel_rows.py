"""SoftMax, the normalisations and their relatives, against NumPy in doubles, with the host's own tilings."""

from itertools import product

import numpy as np
import pytest
from formula_rig import DTYPES, LEAST, MIDDLE, MOST, Case, Gives, Rig

from npulens.program import Opcode

# The numbers of a case start with its rows, their padded length, and their length.
DECLARATIONS = """const TensorShape mk({p[0], p[1]}), ar({p[0], p[2]}), bsh({1, p[0], p[1]}), bsh4({1,
  p[0], p[1], p[2]}),
  original({1, p[0], p[2]}); const SoftMaxShapeInfo shape{p[0], p[1], p[0], p[2]};
  const uint32_t size = sizeof(T);"""
BYTES = "const uint32_t bytes = ROOM(least, most);"
SOFTMAX = f"""least = GetSoftMaxMinTmpSize(mk, size, false), most = GetSoftMaxMaxTmpSize(mk, size, false);
  {BYTES}
  SoftMaxTiling tiling; SoftMaxTilingFunc(mk, size, bytes, tiling);"""
FLASH = f"""least = GetSoftMaxFlashV2MinTmpSize(mk, size, 4, true), most = GetSoftMaxFlashV2MaxTmpSize(mk,
  size, 4, true);
  {BYTES} const auto tiling = SoftMaxFlashV2TilingFunc(shape, size, 4, bytes, true);"""
GRAD = f"""least = GetSoftMaxGradMinTmpSize(mk, size, false, false), most = GetSoftMaxGradMaxTmpSize(mk,
  size, false, false);
  {BYTES} SoftMaxTiling tiling; SoftMaxGradTilingFunc(mk, size, bytes, tiling);"""
FLASH_V3 = f"""GetSoftMaxFlashV3MaxMinTmpSize(mk, 2, 4, most, least, true); {BYTES}
  SoftMaxTiling tiling; SoftMaxFlashV3TilingFunc(mk, 2, 4, bytes, tiling, true);
  SoftmaxFlashV3<T, float, %s>(A(0), F(1), F(2), F(3), A(0), A(4), F(1), F(2), F(3), tmp(bytes), tiling,
                               {{p[0], p[1], p[0], p[1], 3, 8, 0.75}})"""
CALLS = {
    "SoftMax": f"{SOFTMAX} SoftMax<T>(A(0), A(1), A(2), A(3), tmp(bytes), tiling, shape)",
    "SoftMax NZ": f"""{SOFTMAX}
        SoftMax<T, false, false, true>(A(0), F(1), F(2), A(0), tmp(bytes), tiling, shape)""",
    "SoftMax alone": """auto x = A(0); const uint32_t padded[] = {p[0], p[1]}, real[] = {p[0], p[2]};
        x.SetShapeInfo({2, padded, 2, real, DataFormat::ND}); SoftMax(x, x, SoftMaxTiling{})""",
    "LogSoftMax": f"{SOFTMAX} LogSoftMax(A(0), A(1), A(2), A(3), tmp(bytes), LogSoftMaxTiling{{}}, shape)",
    "SimpleSoftMax": f"{SOFTMAX} SimpleSoftMax(A(0), A(1), A(2), A(3), tmp(bytes), tiling, shape)",
    "Flash": "SoftmaxFlash(A(0), F(1), F(2), A(0), A(3), F(1), F(2), SoftMaxTiling{}, true, shape)",
    "FlashV2": f"""{FLASH}
        SoftmaxFlashV2<T, true>(A(0), F(1), F(2), A(0), A(3), F(1), F(2), tmp(bytes), tiling, shape)""",
    "FlashV2 first": f"""{FLASH}
        SoftmaxFlashV2<T>(A(0), A(1), A(2), A(3), A(1), A(1), A(2), tmp(bytes), tiling, shape)""",
    "FlashV2 compact": f"""{FLASH}
        static constexpr SoftmaxConfig config{{false, 0, 0, SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC}};
        SoftmaxFlashV2<T, true, false, false, false, config>(A(0), A(4), A(1), A(2), A(0), A(3), A(1),
        A(2), tmp(bytes), tiling, shape)""",
    "FlashV3 0": FLASH_V3 % "false",
    "FlashV3 1": FLASH_V3 % "true",
    "Grad": f"""{GRAD} const auto work = tmp(bytes);
        SoftmaxGrad(A(0), A(2), A(3), work, tiling, false, shape);
        SoftmaxGradFront(A(1), A(2), A(3), work, tiling, shape)""",
    "Adjust": "if (AdjustSoftMaxRes(A(0), F(1), p[3], T(7), shape)) Duplicate(A(2), T(1), 1)",
    "LayerNorm": f"""GetLayerNormMaxMinTmpSize(bsh4, size, false, most, least); {BYTES}
        optiling::LayerNormTiling tiling; GetLayerNormNDTilingInfo(bsh4, bytes, size, false, tiling);
        LayerNorm<T>(A(0), A(1), A(2), A(0), A(3), A(4), tmp(bytes), T(0.25), tiling)""",
    "LayerNorm rstd": f"""GetLayerNormMaxMinTmpSize(ar, size, false, true, false, most, least); {BYTES}
        LayerNormSeparateTiling tiling; GetLayerNormNDTilingInfo(ar, bytes, size, false, true, tiling);
        LayerNorm<float, T>(A(0), F(1), F(2), A(3), F(4), F(5), 0.25, tmp(bytes), {{p[0], p[2], p[1]}},
        tiling)""",
    "Normalize": f"""GetNormalizeMaxMinTmpSize(ar, size, size, false, true, false, most, least); {BYTES}
        Normalize<T, T, false, NLCFG_NOBETA>(A(0), F(1), F(2), F(3), A(4), A(5), A(5), tmp(bytes), 0.25,
        {{p[0], p[2], p[1]}})""",
    "DeepNorm": f"""GetDeepNormMaxMinTmpSize(bsh, size, false, false, most, least); {BYTES}
        DeepNormTiling tiling; GetDeepNormTilingInfo(bsh, original, bytes, size, false, false, tiling);
        DeepNorm(A(0), A(1), A(2), A(3), A(4), A(5), A(6), tmp(bytes), T(2), T(0.25), tiling)""",
    "RmsNorm": f"""GetRmsNormMaxMinTmpSize(bsh, size, most, least); {BYTES}
        RmsNormTiling tiling; GetRmsNormTilingInfo(bsh, original, bytes, size, tiling);
        RmsNorm(A(0), A(1), A(2), tmp(bytes), T(0.25), tiling)""",
    "LayerNormGrad": f"""GetLayerNormGradMaxMinTmpSize(bsh4, size, false, most, least); {BYTES}
        LayerNormGradTiling tiling; GetLayerNormGradNDTilingInfo(bsh4, bytes, size, false, tiling);
        LayerNormGrad(A(0), A(1), A(0), A(1), A(2), A(3), A(4), tmp(bytes), T(0.25), tiling)""",
    "LayerNormGradBeta": f"""GetLayerNormGradBetaMaxMinTmpSize(bsh4, size, false, most, least); {BYTES}
        LayerNormGradBetaTiling tiling; GetLayerNormGradBetaNDTilingInfo(bsh4, bytes, size, false, tiling);
        LayerNormGradBeta(A(0), A(1), A(2), A(3), tmp(bytes), tiling)""",
    "BatchNorm": f"""const TensorShape b({{p[0], 1, p[1]}});
        GetBatchNormMaxMinTmpSize(b, b, size, false, most, least); {BYTES}
        BatchNormTiling tiling; GetBatchNormNDTilingInfo(b, b, bytes, size, false, tiling);
        BatchNorm(A(0), A(1), A(2), A(0), A(3), A(4), tmp(bytes), T(0.25), tiling)""",
    "GroupNorm": """const TensorShape g({2, p[0], 1, p[2]});
        GetGroupNormMaxMinTmpSize(g, size, false, p[3], most, least);
        GroupNormTiling tiling; GetGroupNormNDTilingInfo(g, least, size, false, p[3], tiling);
        GroupNorm(A(0), A(1), A(2), A(3), A(4), A(5), tmp(least), T(0.25), tiling)""",
    "Welford": """GetWelfordUpdateMaxMinTmpSize(TensorShape({1, p[1]}), size, 4, false, true, most, least);
        const auto work = tmp(least), state = tmp(12 * p[1]);
        const auto mean = state.ReinterpretCast<float>(), squares = mean[p[1]];
        const auto counts = state.ReinterpretCast<int32_t>()[2 * p[1]];
        Duplicate(mean, 0.f, 2 * p[1]); Duplicate(counts, p[0] - 1, p[1]); Duplicate(counts, p[0], p[2]);
        for (uint32_t i = 0; i < p[0]; ++i)
          WelfordUpdate(mean, squares, mean, squares, A(4)[i * p[1]], work, {1, p[1],
        i + 1 < p[0] ? p[1] : p[2], 1.f / (i + 1)});
        GetWelfordFinalizeMaxMinTmpSize(TensorShape({p[1]}), 4, false, most, least);
        const WelfordFinalizePara para{p[0], p[1], p[0], p[2], p[0] - 1, p[1] - p[2], 1.f / p[1],
        1.f / ((p[0] - 1) * p[1] + p[2])};
        const auto more = tmp(least); WelfordFinalize(F(0), F(1), mean, squares, more, para);
        WelfordFinalize(F(2), F(3), mean, squares, counts, more, para)""",
}
RIG = Rig(
    {f"{name} {T}": code.replace("F(", "AS(float, ") for name, code in CALLS.items() for T in DTYPES},
    " ".join(DECLARATIONS.split()),
)
# One block; ragged rows and columns; more rows than one instruction repeats; rows too long for a stride.
SHAPES = [(1, 16, 9), (21, 208, 199), (8, 64, 64), (300, 16, 16), (3, 2176, 2170)]
EPSILON = 0.25
RANDOM = np.random.default_rng(7)
pytestmark = pytest.mark.parametrize("T", DTYPES)


def sample(T, *shape, low=-3, high=3):
    """Doubles that the type holds exactly."""
    return RANDOM.uniform(low, high, shape).astype(DTYPES[T]).astype(float)


def blocks(column, dtype):
    return np.repeat(column, 32 // np.dtype(dtype).itemsize, 1).astype(dtype)


def gives_blocks(column, dtype, start=None):
    return Gives(blocks(column, dtype), dtype, None if start is None else blocks(start, dtype))


def check(T, tensors_of, shapes=SHAPES):
    """`tensors_of(rows, padded, length)` gives the tensors of each call."""
    tolerance = {"rtol": 2e-3, "atol": 1e-4} if T == "half" else {"rtol": 1e-4, "atol": 1e-5}
    for shape in shapes:
        calls = product(tensors_of(*shape[:3]).items(), (LEAST, MIDDLE, MOST))
        RIG.check([Case(f"{name} {T}", tensors, shape, room, tolerance) for (name, tensors), room in calls])


def test_softmax(T):
    t = DTYPES[T]

    def tensors_of(rows, padded, length):
        x = sample(T, rows, padded, low=97, high=103)
        x[:, 1] = -6e4
        top = x[:, :length].max(1, keepdims=True)
        e = np.exp(x - top)
        total = e[:, :length].sum(1, keepdims=True)
        statistics = [gives_blocks(total, t), gives_blocks(top, t)]
        with np.errstate(divide="ignore"):
            logs = np.log10(e / total)

        def fractal(values):
            return values.reshape(rows, -1, 16).swapaxes(0, 1)

        return {
            "SoftMax": [Gives(e / total, t), *statistics, x.astype(t)],
            "SoftMax alone": [Gives(e / total, t, x.astype(t))],
            "SoftMax NZ": [
                Gives(fractal(e / total), t, fractal(x).astype(t)),
                gives_blocks(total, "f4"),
                gives_blocks(top, "f4"),
            ],
            "LogSoftMax": [Gives(logs, t), *statistics, x.astype(t)],
            "SimpleSoftMax": [Gives(e / total.astype(t), t), blocks(total, t), blocks(top, t), x.astype(t)],
            "FlashV2 first": [Gives(e, t), *statistics, x.astype(t)],
        }

    check(T, tensors_of)


def test_flash_forms_update_their_statistics_in_place(T):
    t = DTYPES[T]

    def tensors_of(rows, padded, length):
        x, old_top, old_total = (
            sample(T, rows, padded),
            sample(T, rows, 1, low=1, high=5),
            sample(T, rows, 1, low=1),
        )
        own_top = x[:, :length].max(1, keepdims=True)
        top = np.maximum(own_top, old_top)
        e, rescale = np.exp(x - top), np.exp(old_top - top)
        total = e[:, :length].sum(1, keepdims=True) + rescale * old_total
        statistics = [gives_blocks(total, "f4", old_total), gives_blocks(top, "f4", old_top)]
        compact = [Gives(total, t, old_total.astype(t)), Gives(top, t, old_top.astype(t))]
        return {
            "Flash": [
                Gives(e / total, t, x.astype(t)),
                *statistics,
                gives_blocks(rescale * old_total / total, t),
            ],
            "FlashV2": [Gives(e, t, x.astype(t)), *statistics, gives_blocks(rescale, t)],
            "FlashV2 compact": [Gives(e, t, x.astype(t)), *compact, Gives(rescale, t), Gives(own_top, t)],
        }

    check(T, tensors_of)


@pytest.mark.parametrize("updates", [0, 1])
def test_flash_v3(T, updates):
    t, gain = DTYPES[T], 3

    def tensors_of(rows, columns, _):
        given, (old_mean, old_total, old_top) = sample(T, rows, columns), sample(T, 3, rows, 1, low=1)
        sums = given[:, :512].reshape(rows, 8, 64).sum(2) + given[:, 512:].reshape(rows, -1, 8, 8).sum((1, 3))
        own_mean = given.mean(1, keepdims=True)
        x = given - np.repeat((own_mean - sums * 8 / columns) * gain, columns // 8, 1)
        mean = (own_mean + 2 * old_mean) / 3 if updates else own_mean
        x += (own_mean - mean) * gain
        earlier = old_top + (old_mean - mean) * gain if updates else np.full((rows, 1), -np.inf)
        top = np.maximum(x.max(1, keepdims=True), earlier)
        e, rescale = np.exp(x - top), np.exp(earlier - top)
        total = e.sum(1, keepdims=True) + rescale * old_total
        statistics = [(mean, old_mean), (total, old_total), (top, old_top)]
        return {
            f"FlashV3 {updates}": [
                Gives(e, t, given.astype(t)),
                *(gives_blocks(new, "f4", old) for new, old in statistics),
                gives_blocks(rescale, t, 0 * rescale),
            ]
        }

    check(T, tensors_of, [(8, 512, 512), (8, 1088, 1088)])


def test_softmax_gradients(T):
    t = DTYPES[T]

    def tensors_of(rows, padded, length):
        dy, y = sample(T, rows, padded), sample(T, rows, padded, low=0, high=0.1)
        total = (dy * y)[:, :length].sum(1, keepdims=True)
        return {"Grad": [Gives((dy - total) * y, t), gives_blocks(total, t), dy.astype(t), y.astype(t)]}

    check(T, tensors_of)


def test_adjusting_rows(T):
    t, x, top = DTYPES[T], sample(T, 5, 80), np.array([[0.0], [1], [2], [1], [-1]])
    cases = []
    for wanted in (1, 3):
        rows, found = Gives(np.where(top == wanted, 7, x), t, x.astype(t)), np.array([wanted in top])
        numbers = [5, 80, 80, np.float32(wanted).view("u4")]
        cases.append(Case(f"Adjust {T}", [rows, blocks(top, "f4"), Gives(found, t, np.zeros(1, t))], numbers))
    RIG.check(cases)


def moments(x, axis):
    return x.mean(axis, keepdims=True), x.var(axis, keepdims=True)


def test_normalising_rows(T):
    t = DTYPES[T]

    def tensors_of(rows, padded, length):
        (x, gx), (gamma, beta) = sample(T, 2, rows, padded, low=0), sample(T, 2, padded)
        mean, variance = moments(x[:, :length], 1)
        rstd, deep = (variance + EPSILON) ** -0.5, 2 * x + gx
        deep_mean, deep_variance = moments(deep[:, :length], 1)
        y, rms = (x - mean) * rstd * gamma, np.sqrt(variance + mean**2 + EPSILON)
        given_x, given_gamma, given_beta = (each.astype(t) for each in (x, gamma, beta))
        return {
            "LayerNorm": [
                Gives(y + beta, t, given_x),
                Gives(mean, t),
                Gives(variance, t),
                given_gamma,
                given_beta,
            ],
            "LayerNorm rstd": [
                *(Gives(y + beta, t), Gives(mean, "f4"), Gives(rstd, "f4")),
                *(given_x, gamma.astype("f4"), beta.astype("f4")),
            ],
            "Normalize": [
                Gives(y, t),
                Gives(rstd, "f4"),
                mean.astype("f4"),
                variance.astype("f4"),
                given_x,
                given_gamma,
            ],
            "DeepNorm": [
                Gives((deep - deep_mean) / np.sqrt(deep_variance + EPSILON) * gamma + beta, t),
                *(
                    Gives(deep_mean, t),
                    Gives(deep_variance, t),
                    given_x,
                    gx.astype(t),
                    given_beta,
                    given_gamma,
                ),
            ],
            "RmsNorm": [Gives(x / rms * gamma, t), given_x, given_gamma],
        }

    check(T, tensors_of)


def test_layer_norm_gradients_and_batch_norm(T):
    t = DTYPES[T]

    def tensors_of(rows, columns, _):
        (x, dy), gamma, (scale, shift) = (
            sample(T, 2, rows, columns),
            sample(T, columns),
            sample(T, 2, rows, 1),
        )
        mean, variance = (each.astype(t) for each in moments(x, 1))
        rstd, centred, g = (variance.astype(float) + EPSILON) ** -0.5, x - mean, dy * gamma
        unit = centred * rstd
        along = (g * unit).mean(1, keepdims=True)
        dx = rstd * (g - g.mean(1, keepdims=True) - (unit - unit.mean(1, keepdims=True)) * along)
        batch_mean, batch_variance = moments(x, 0)
        batch = (x - batch_mean) / np.sqrt(batch_variance + EPSILON) * scale + shift
        return {
            "LayerNormGrad": [
                Gives(dx, t, dy.astype(t)),
                Gives(unit, t, x.astype(t)),
                variance,
                mean,
                gamma.astype(t),
            ],
            "LayerNormGradBeta": [Gives((dy * x).sum(0), t), Gives(dy.sum(0), t), x.astype(t), dy.astype(t)],
            "BatchNorm": [
                *(Gives(batch, t, x.astype(t)), Gives(batch_mean, t), Gives(batch_variance, t)),
                *(scale.astype(t), shift.astype(t)),
            ],
        }

    check(T, tensors_of, [(rows, padded, padded) for rows, padded, _ in SHAPES])


@pytest.mark.parametrize(("channels", "padded", "length", "groups"), [(9, 80, 75, 3), (140, 16, 16, 2)])
def test_group_norm(T, channels, padded, length, groups):
    t = DTYPES[T]
    x, (gamma, beta) = (
        sample(T, 2, groups, channels // groups, padded),
        sample(T, 2, groups, channels // groups, 1),
    )
    mean, variance = moments(x[..., :length], (2, 3))
    y = (x - mean) / np.sqrt(variance + EPSILON) * gamma + beta
    tensors = [
        *(Gives(each, t) for each in (y, mean, variance)),
        *(each.astype(t) for each in (x, gamma, beta)),
    ]
    check(T, lambda *_: {"GroupNorm": tensors}, [(channels, padded, length, groups)])


def test_welford_gives_the_moments_of_all_its_pieces(T):
    def tensors_of(pieces, width, last):
        x = sample(T, (pieces - 1) * width + last, low=5, high=9)
        return {"Welford": [*[Gives(each, "f4") for each in moments(x, 0)] * 2, x.astype(DTYPES[T])]}

    check(T, tensors_of, [(5, 208, 208), (5, 208, 77), (2, 16, 1)])


def test_the_tiling_decides_how_many_rows_go_at_a_time(T):
    x = np.zeros((32, 128), DTYPES[T])

    def tiles(room):
        program = RIG.launch([Case(f"SoftMax {T}", [x] * 4, [32, 128, 128], room)]).program
        return (program.instructions["opcode"] == Opcode.VEXP).sum()

    assert tiles(MOST) == 1 < tiles(MIDDLE) < tiles(LEAST) == 32


@pytest.mark.parametrize(
    ("call", "shape", "message"),
    [
        ("SoftMax", (2, 20, 20), "SoftMax needs rows padded to a multiple of"),
        ("SoftMax", (2, 16, 17), "their original length cannot be 17"),
        ("SoftMax", (0, 0, 0), "has no shape"),
        ("FlashV3 0", (8, 64, 64), "multiple of 64 from 512 up, but it is 64"),
    ],
)
def test_bad_shapes(T, call, shape, message):
    case = Case(f"{call} {T}", [np.zeros(512, "f4")] * 5, shape)
    assert message in RIG.launch([case], may_fault=True).fault.message
