"""dav-2002: one core with both units, its paths, its sorting calls, and its CSV files."""

import csv

import numpy as np
import pytest
from kernels import Kernels

from npulens.checker import check_program
from npulens.chips import load_chip
from npulens.formats.opprof import write_opprof
from npulens.profile import Counter
from npulens.profile.predicted import profile_of
from npulens.program import KernelKind, Opcode, Pipe, Severity
from npulens.sim import schedule_program
from npulens.toolchain.chip_text import built_for

SOC = "Ascend310P3"
KERNELS = Kernels(
    r"""
#include "lib/matmul_intf.h"
using namespace AscendC;

template <class T>
__aicore__ GlobalTensor<T> global(__gm__ T* pointer) {
  GlobalTensor<T> tensor;
  tensor.SetGlobalBuffer(pointer);
  return tensor;
}

// relu(A * B^T) + 1 as halves. A reaches L1 by way of UB.
__global__ __aicore__ void fused(__gm__ half* a, __gm__ half* b, __gm__ half* c) {
  TPipe pipe;
  TQue<TPosition::CO1, 1> sums;
  TQue<TPosition::CO2, 1> results;
  pipe.InitBuffer(sums, 1, 1024);
  pipe.InitBuffer(results, 1, 512);
  LocalTensor<half> ub(TPosition::VECIN, 1024, 256), a1(TPosition::A1, 0, 256), b1(TPosition::B1, 512, 256);
  LocalTensor<half> a2(TPosition::A2, 0, 256), b2(TPosition::B2, 0, 256);
  DataCopy(ub, global(a), 256);
  DataCopy(b1, global(b), 256);
  PipeBarrier<PIPE_ALL>();
  DataCopy(a1, ub, 256);
  PipeBarrier<PIPE_ALL>();
  LoadData(a2, a1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));
  LoadData(b2, b1, LoadData2DParams(0, 1, 1, 0, 0, false, 0));
  PipeBarrier<PIPE_ALL>();
  auto sum = sums.AllocTensor<float>();
  Mmad(sum, a2, b2, MmadParams(16, 16, 16, 0, false, true));
  sums.EnQue(sum);
  auto result = results.AllocTensor<half>();
  DataCopyEnhancedParams enhanced;
  enhanced.blockMode = BlockMode::BLOCK_MODE_MATRIX;
  enhanced.isRelu = true;
  DataCopy(result, sums.DeQue<float>(), DataCopyParams(1, 1, 0, 0), enhanced);
  Adds(result, result, half(1), 256);
  results.EnQue(result);
  DataCopy(global(c)[GetBlockIdx() * 256], results.DeQue<half>(), 256);
}

__global__ __aicore__ void by_way_of_l1(__gm__ float* x, __gm__ float* y) {
  LocalTensor<float> l1(TPosition::A1, 0, 32), ub(TPosition::VECIN, 0, 32), l0c(TPosition::CO1, 0, 768);
  LocalTensor<float> out(TPosition::CO2, 1024, 512);
  DataCopy(l1, global(x), 32);
  PipeBarrier<PIPE_ALL>();
  DataCopy(ub, l1, 32);
  PipeBarrier<PIPE_ALL>();
  BroadCastVecToMM(l0c, ub, 2, 1, 0, 1);
  DataCopy(out, l0c, DataCopyParams(2, 1, 1, 0), DataCopyEnhancedParams{BlockMode::BLOCK_MODE_MATRIX});
  PipeBarrier<PIPE_ALL>();
  DataCopy(global(y), out, 512);
}

template <class T>
__global__ __aicore__ void ranked(__gm__ T* scores, __gm__ T* labels, __gm__ T* order) {
  LocalTensor<T> in(TPosition::VECIN, 0, 96), runs(TPosition::VECCALC, 1024, 384);
  LocalTensor<T> all(TPosition::VECCALC, 4096, 384);
  DataCopy(in, global(scores), 48);
  DataCopy(in[48], global(labels), 48);
  PipeBarrier<PIPE_ALL>();
  ProposalConcat(runs, in, 3, 4);
  ProposalConcat(runs, in[48], 3, 5);
  RpSort16(runs, runs, 3);
  const uint16_t lengths[4] = {16, 16, 16, 0};
  MrgSort4(all, MrgSortSrcList<T>(runs, runs[128], runs[256], runs), MrgSort4Info(lengths, false, 7, 1));
  ProposalExtract(in, all, 3, 5);
  PipeBarrier<PIPE_ALL>();
  DataCopy(global(order), in, 48);
}

__global__ __aicore__ void object(__gm__ half* a, __gm__ half* b, uint32_t relay_bytes, __gm__ float* c) {
  using Half = MatmulType<TPosition::GM, CubeFormat::ND, half>;
  TPipe pipe;
  TBuf<> relay;
  Matmul<Half, Half, MatmulType<TPosition::GM, CubeFormat::ND, float>> product;
  TCubeTiling t{};
  t.M = t.singleCoreM = 40, t.N = t.singleCoreN = 52, t.Ka = t.Kb = t.singleCoreK = 32;
  t.baseM = t.baseN = t.baseK = 32;
  t.usedCoreNum = t.depthA1 = t.depthB1 = t.stepM = t.stepN = t.stepKa = t.stepKb = 1;
  t.dbL0A = t.dbL0B = t.dbL0C = 1;
  REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), product, &t);
  if (relay_bytes) pipe.InitBuffer(relay, relay_bytes), product.SetLocalWorkspace(relay.Get<uint8_t>());
  product.SetTensorA(global(a));
  product.SetTensorB(global(b));
  product.IterateAll(global(c));
  product.End();
}

__global__ __aicore__ void flagged() { SyncAll(); }
""",
    instances=["ranked<half>", "ranked<float>"],
    flags=["--npu-arch=dav-2002"],
)
RANDOM = np.random.default_rng(2)


def errors(program):
    return [each for each in check_program(program, load_chip(SOC)) if each.severity == Severity.ERROR]


def pipes_of(program, opcode):
    return program.instructions["pipe"][program.instructions["opcode"] == opcode].tolist()


def run_fused(blocks):
    a, b = RANDOM.integers(-4, 4, (2, 16, 16)).astype(np.float16)
    ran = KERNELS.run(
        "fused", {"a": a, "b": b}, {"c": (np.float16, (blocks, 16, 16))}, blocks=blocks, soc=SOC
    )
    return ran, np.maximum(a @ b.T, 0) + 1


def test_one_core_runs_both_units():
    ran, expected = run_fused(2)
    assert (ran["c"] == expected).all()
    assert (ran.program.kind, len(ran.program.cores)) == (KernelKind.COUPLED, 2)
    assert pipes_of(ran.program, Opcode.COPY) == [Pipe.MTE2, Pipe.MTE2, Pipe.MTE3, Pipe.V, Pipe.MTE3] * 2
    assert errors(ran.program) == []


def test_rows_go_from_l1_through_ub_into_fractals():
    x = np.arange(32, dtype=np.float32)
    ran = KERNELS.run("by_way_of_l1", {"x": x}, {"y": (np.float32, (2, 16, 16))}, soc=SOC)
    assert (ran["y"] == x.reshape(2, 1, 16)).all()
    assert pipes_of(ran.program, Opcode.COPY) == [Pipe.MTE2, Pipe.MTE1, Pipe.V, Pipe.V, Pipe.MTE3]


@pytest.mark.parametrize(("name", "dtype"), [("half", np.float16), ("float", np.float32)])
def test_proposals_sort_by_score_and_keep_the_order_of_ties(name, dtype):
    scores = RANDOM.integers(-9, 9, 48).astype(dtype)
    inputs = {"scores": scores, "labels": np.arange(48, dtype=dtype)}
    ran = KERNELS.run(f"ranked<{name}>", inputs, {"order": (dtype, 48)}, soc=SOC)
    assert (ran["order"] == np.argsort(-scores, kind="stable")).all()


@pytest.mark.parametrize("relay_bytes", [0, 1024])
def test_a_matmul_object_sends_its_results_through_ub(relay_bytes):
    a, b = (RANDOM.integers(-4, 4, shape).astype(np.float16) for shape in ((40, 32), (32, 52)))
    ran = KERNELS.run(
        "object", {"a": a, "b": b, "relay": relay_bytes}, {"c": (np.float32, (40, 52))}, soc=SOC
    )
    assert (ran["c"] == a.astype(np.float32) @ b).all()
    assert set(pipes_of(ran.program, Opcode.FIXPIPE)) == {Pipe.V}
    assert Pipe.FIX not in ran.program.instructions["pipe"]
    assert errors(ran.program) == []


def test_there_are_no_cross_core_flags():
    assert "no cross-core flags" in KERNELS.run("flagged", soc=SOC, may_fault=True).fault.message


def test_a_program_knows_its_chip_and_refuses_another():
    assert built_for(KERNELS.executable) == SOC
    assert "another architecture" in KERNELS.run("flagged", may_fault=True).fault.message


def test_the_csv_files_have_one_row_for_all_cores(tmp_path):
    chip, program = load_chip(SOC), run_fused(12)[0].program
    profile = profile_of(program, schedule_program(program, chip), chip)
    write_opprof(tmp_path, [profile])
    (basic,), (pipes,) = (
        csv.DictReader((tmp_path / f"{name}.csv").read_text().splitlines())
        for name in ("OpBasicInfo", "PipeUtilization")
    )
    assert basic["Op Type"] == "AiCore"
    assert "Mix Block Dim" not in basic
    assert "block_id" not in pipes
    cycles = int(pipes["aic_total_cycles"])
    assert cycles == profile.total(Counter.CYCLES)
    # Twelve blocks take two rounds on eight cores.
    assert float(pipes["aic_time(us)"]) == pytest.approx(cycles / 1060 * 2 / 12, rel=1e-4)
    assert float(pipes["aic_cube_ratio"]) > 0
    assert float(pipes["aic_vec_ratio"]) > 0
    assert any("unvalidated" in note for note in profile.notes)


def test_no_cost_is_called_fitted():
    assert "fitted" not in load_chip(SOC).sources.values()
