"""The register API's loads, stores and masks, its faults, and the ways into a vector function."""

from pathlib import Path

import numpy as np
import pytest

import npulens
from npulens.program import Opcode
from tests.ascendc.register_rig import SOC, SOME, RegisterRig, assert_starts_with
from tests.kernels import Kernels

X = np.random.default_rng(2).integers(1, 1 << 16, 1024, np.uint16)
BITS = np.unpackbits(X.view(np.uint8), bitorder="little")
LANES = np.arange(128)
UPDATE = "PostLiteral::POST_MODE_UPDATE"
BLOCKS = "DataCopyMode::DATA_BLOCK_COPY"


def packed(bits: np.ndarray) -> np.ndarray:
    return np.packbits(bits, bitorder="little")


def placed(indices: np.ndarray, values: np.ndarray) -> np.ndarray:
    output = np.zeros(indices.max() + 1, values.dtype)
    output[indices] = values
    return output


def load(distribution: str, offset: int = 0) -> str:
    return f"LoadAlign<T, LoadDist::DIST_{distribution}>(c, x + {offset}); StoreAlign(z, c, all);"


def on_masks(call: str) -> str:
    return f"MaskReg p, q; LoadAlign(p, x); LoadAlign(q, x + 16); {call}; StoreAlign(z, m);"


P, Q = BITS[:256], BITS[256:512]
MOVES = {
    load("BRC_B16", 3): np.full(128, X[3]),
    load("US_B16"): X[:64].repeat(2),
    load("DS_B16"): X[:256:2],
    load("UNPACK_B16"): X[:64].astype(np.uint32),
    load("UNPACK4_B8"): X.view(np.uint8)[:64].astype(np.uint32),
    load("BLK", 16): np.tile(X[16:32], 8),
    load("E2B_B16", 8): X[8:16].repeat(16),
    "StoreAlign(z, a, some);": X[:SOME],
    "StoreAlign(z, a, CreateMask<T, MaskPattern::M3>());": X[:128] * (LANES % 3 == 0),
    "StoreAlign<T, StoreDist::DIST_FIRST_ELEMENT_B16>(z + 1, b, m);": np.uint16([0, X[128]]),
    "StoreAlign<T, StoreDist::DIST_PACK_B32>(z, a, some);": X[:SOME:2],
    "StoreAlign<T, StoreDist::DIST_PACK4_B32>(z, a, all);": X[:128:2].astype(np.uint8),
    "DataCopy<T, LoadDist::DIST_DINTLV_B16>(a, b, x);"
    " DataCopy<T, StoreDist::DIST_INTLV_B16>(z, b, a, all);": X[np.arange(256) ^ 1],
    f"for (int i = 0; i < 2; ++i) {{ DataCopy<T, {UPDATE}>(c, x, 256);"
    f" DataCopy<T, {UPDATE}>(z, c, 128, all); }}": np.r_[X[:128], X[256:384]],
    "for (uint16_t i = 0; i < 2; ++i) for (uint16_t j = 0; j < 2; ++j) {"
    " LoadAlign(c, x, CreateAddrReg<T>(i, 128, j, 256));"
    " asc_storealign(z, c, asc_update_addr_reg_b16(128, 256), all); }": X[:512]
    .reshape(4, 128)[[0, 2, 1, 3]]
    .ravel(),
    f"LoadAlign<T, {BLOCKS}>(c, x, 3, some); StoreAlign(z, c, all);": np.r_[X[:16], X[48:64]],
    f"StoreAlign<T, {BLOCKS}>(z, a, 2, all);": placed(LANES // 16 * 32 + LANES % 16, X[:128]),
    "UnalignReg in, out; x += 3, z += 5; LoadUnAlignPre(in, x);"
    " for (int i = 0; i < 3; ++i) { LoadUnAlign(c, in, x, 99); StoreUnAlign(z, c, out, 99); }"
    " StoreUnAlignPost(z, out, 0);": np.r_[np.zeros(5, np.uint16), X[3:300]],
    "UnalignReg out; StoreUnAlign(z, a, out, 20);": X[:16],  # The last four wait for StoreUnAlignPost.
    "asc_load(c, x + 1); asc_store(z + 1, c, 7);": np.r_[np.uint16(0), X[1:8]],
    "UnalignReg out; Reg::ClearSpr<SpecialPurposeReg::AR>();"
    " for (auto& each : {a, b}) { asc_squeeze_with_status(c, each, some); StoreUnAlign(z, c, out); }"
    " StoreUnAlignPost(z, out);": np.r_[X[:SOME], X[128 : 128 + SOME]],
    "ShiftRights(a, a, 6, all); DataCopyGather(c, x, a, some); StoreAlign(z, c, all);": X[X[:SOME] >> 6],
    "Arange(c, 0); Muls(c, c, 3, all); Scatter(z, a, c, all);": placed(3 * LANES, X[:128]),
    "vector_uint32_t at; Arange(at, 1); Muls(at, at, 64, all); GatherB(c, x, at, all);"
    " StoreAlign(z, c, all);": X.reshape(-1, 16)[2:18:2].ravel(),
    "LoadAlign<T, MaskDist::DIST_US>(m, x); StoreAlign(z, m);": packed(BITS[:128].repeat(2)),
    "LoadAlign<T, MaskDist::DIST_DS>(m, x); StoreAlign<T, MaskDist::DIST_PACK>(z, m);": packed(BITS[:512:4]),
    "MaskGenWithRegTensor<T, 1>(m, a); StoreAlign(z, m);": packed(BITS[128:256].repeat(2)),
    "UnalignReg out; StoreUnAlign(z, some, out); StoreUnAlignPost(z, out, 0);": packed(LANES < SOME),
    on_masks("MaskXor(m, p, q, all)"): packed((P ^ Q) & np.tile([1, 0], 128)),
    on_masks("Not(m, p, q)"): packed(~P & Q),
    on_masks("Select(m, p, q, q)"): packed(P & Q),
    on_masks("MaskPack<HighLowPart::HIGHEST>(m, p)"): packed(np.r_[0 * P[::2], P[::2]]),
    on_masks("asc_unpack_upper(m, p)"): packed(np.c_[P[128:], 0 * P[128:]].ravel()),
    on_masks("Interleave<T>(p, m, p, q)"): packed(np.c_[P.reshape(-1, 2), Q.reshape(-1, 2)].ravel()[256:]),
    on_masks("asc_deintlv_b32(p, m, p, q)"): packed(BITS[:512].reshape(-1, 4)[1::2].ravel()),
}
FAULTS = {
    "UnalignReg in; LoadUnAlign(c, in, x + 3);": ("uninitialized", "LoadUnAlignPre"),
    "LoadAlign(c, x + 8);": ("misaligned", "byte 16 of UB"),
    "StoreAlign(z + (1 << 17), a, all);": ("out-of-bounds", "of UB"),
    "Duplicate(c, 65535); Gather(c, x + 70000, c, all);": ("out-of-bounds", "of UB"),
    "Exp(c, a, all);": ("bad-argument", "VEXP does not take UINT16"),
    "Store(z, a, 129);": ("bad-argument", "258 bytes"),
}
PRINTS = 'Arange(c, 4); asc_dump_reg<T>(c, 9, 3); printf("%d left\\n", count);'
RIG = RegisterRig(("uint16_t", body) for body in [*MOVES, *FAULTS, PRINTS])

OLDER = Kernels(
    """
using namespace AscendC;
__aicore__ inline void Double(__local_mem__ float* x, uint32_t count) {
  MicroAPI::RegTensor<float> a;
  for (uint16_t i = 0; count; ++i) {
    MicroAPI::MaskReg mask = MicroAPI::UpdateMask<float>(count);
    MicroAPI::DataCopy(a, x + 64 * i);
    MicroAPI::Add(a, a, a, mask);
    MicroAPI::DataCopy(x + 64 * i, a, mask);
  }
}
__global__ __vector__ void older(GM_ADDR y) {
  GlobalTensor<float> yGm;
  yGm.SetGlobalBuffer((__gm__ float*)y);
  LocalTensor<float> x(TPosition::VECCALC, 0, 128);
  DataCopy(x, yGm, 128);
  PipeBarrier<PIPE_ALL>();
  auto* at = (__local_mem__ float*)x.GetPhyAddr();
  VF_CALL<Double>(at, 100);
  __VEC_SCOPE__ { Double(at, 10); }
  PipeBarrier<PIPE_ALL>();
  DataCopy(yGm, x, 128);
}
__global__ __vector__ void outside() { Double((__local_mem__ float*)0, 1); }
__simd_vf__ void Spin(uint32_t turns) {
  for (uint16_t i = 0; i < turns; ++i) Reg::CreateMask<float>();
}
__global__ __vector__ void endless() { asc_vf_call<Spin>(70000); }
""",
    flags=["--npu-arch=dav-3510"],
)


@pytest.mark.parametrize("body", MOVES)
def test_moves(body: str) -> None:
    assert_starts_with(RIG.run(("uint16_t", body), X), MOVES[body])


@pytest.mark.parametrize("body", FAULTS)
def test_a_fault_has_the_users_line(body: str) -> None:
    fault = RIG.run(("uint16_t", body), X, may_fault=True).fault
    rule, words = FAULTS[body]
    assert fault and fault.rule == rule and words in fault.message
    assert fault.stack.line.line == RIG.kernels.line_of(body)


def test_printing() -> None:
    assert RIG.run(("uint16_t", PRINTS), X).stdout.splitlines()[1:] == ["[4, 5, 6]", "0 left"]


def test_older_ways_into_a_vector_function() -> None:
    ran = OLDER.run("older", outputs={"y": np.ones(128, np.float32)}, soc=SOC)
    assert ran["y"].tolist() == [4] * 10 + [2] * 90 + [1] * 28
    assert (ran.program.instructions["opcode"] == Opcode.SIMD_VF).sum() == 2
    assert not ran.program.cores["loop_turns"].any()


@pytest.mark.parametrize(("kernel", "rule"), [("outside", "bad-argument"), ("endless", "endless-loop")])
def test_misuse_is_stopped(kernel: str, rule: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("NPULENS_MAX_LOOP_TURNS", "200000")
    fault = OLDER.run(kernel, soc=SOC, may_fault=True).fault
    assert fault and fault.rule == rule


def test_the_example_passes_its_own_check() -> None:
    result = npulens.check(Path(__file__).parents[2] / "examples/register_gelu.asc", soc=SOC)
    assert [launch.findings for launch in result.launches] == [()]
