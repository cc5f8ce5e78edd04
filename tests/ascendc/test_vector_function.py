"""The recorder of vector functions, driven through its own interface."""

import numpy as np
import pytest

from npulens.checker import check_program
from npulens.chips import load_chip
from npulens.program import Access, Opcode, Program, Severity
from npulens.program.regions import spans_of
from npulens.program.register_ops import RegisterOp
from npulens.program.registers import LOOP, executions_of
from tests.kernels import Kernels

SOC = "Ascend950PR_9589"
KERNELS = Kernels(
    """
#include "npulens/vector_function.h"
using npulens::RegisterOp;
using Tag = npulens::RegisterTag;
constexpr auto kFloat = npulens::DType::kFp32;
__aicore__ inline void* Ub(uint32_t address) { return npulens::on_chip(npulens::Memory::kUb, address); }
__aicore__ inline bool Load(Tag& x, uint32_t address) {
  const npulens::UbAccess access{Ub(address), npulens::Access::kRead, 256};
  return npulens::execute({RegisterOp::kVld, kFloat}, {&x}, {}, &access);
}
__aicore__ inline void Store(Tag& x, int address, uint32_t bytes, uint32_t count = 1, int stride = 0) {
  const npulens::UbAccess access{Ub(address), npulens::Access::kWrite, bytes, count, stride};
  npulens::execute({RegisterOp::kVst, kFloat}, {}, {&x}, &access);
}
__aicore__ inline bool Max(Tag& z, Tag& x, Tag& y) {
  return npulens::execute({RegisterOp::kVmax, kFloat}, {&z}, {&x, &y});
}

__simd_vf__ void RowMaxima(uint32_t rows, uint32_t columns) {
  npulens::VectorFunction function;
  Tag x, most;
  for (uint16_t i = 0; i < rows; ++i) {
    npulens::execute({RegisterOp::kVbr, kFloat}, {&most}, {});
    for (uint16_t j = 0; j < columns; ++j) {
      Load(x, 4096 * i + 256 * j);
      Max(most, most, x);
    }
    Store(most, 200000 + 32 * i, 4);
  }
}
__global__ __vector__ void maxima(uint32_t rows, uint32_t columns) {
  for (int call = 0; call < 3; ++call) RowMaxima(rows, columns);
}

__simd_vf__ void Triangle(uint32_t rows) {
  npulens::VectorFunction function;
  Tag x;
  for (uint16_t i = 0; i < rows; ++i)
    for (uint16_t j = 0; j < i; ++j) Load(x, 0);
}
__global__ __vector__ void triangle(uint32_t rows) { Triangle(rows); }

__global__ __vector__ void strided(int32_t blocks) {
  npulens::VectorFunction function;
  Tag x;
  Store(x, 0, 32, 8, 32 * blocks);
}

__simd_vf__ void Reload(uint32_t turns, bool barrier, bool same_register) {
  npulens::VectorFunction function;
  Tag x, y;
  for (uint16_t i = 0; i < turns; ++i) Store(x, 256 * i, 256);
  if (barrier) npulens::execute({RegisterOp::kMemBar, kFloat, kFloat, 1, npulens::kStoreThenLoad}, {}, {});
  for (uint16_t i = 0; i < turns; ++i) Load(same_register ? x : y, 256 * i);
}
__global__ __vector__ void reload(uint32_t turns, uint32_t barrier, uint32_t same) {
  Reload(turns, barrier, same);
}

// Two rows of one buffer.
__global__ __vector__ void masked(uint32_t count) {
  AscendC::LocalTensor<float> rows(AscendC::TPosition::VECCALC, 0, 2048);
  npulens::VectorFunction function;
  AscendC::Reg::RegTensor<float> value;
  for (uint16_t i = 0; i < 4; ++i) {
    AscendC::Reg::LoadAlign(value, (__ubuf__ float*)rows.GetPhyAddr() + 64 * i);
    AscendC::Reg::MaskReg mask = AscendC::Reg::UpdateMask<float>(count);
    AscendC::Reg::StoreAlign((__ubuf__ float*)rows.GetPhyAddr() + 1024 + 64 * i, value, mask);
  }
}

__simd_vf__ void Overrun() {
  AscendC::Reg::RegTensor<float> value;
  AscendC::Reg::StoreAlign((float*)Ub(0), value, AscendC::Reg::CreateMask<float>());
}
__global__ __vector__ void overrun() {
  AscendC::LocalTensor<float> few(AscendC::TPosition::VECCALC, 0, 40);
  Overrun();
}

__global__ __vector__ void tail(GM_ADDR x, GM_ADDR computed) {
  AscendC::LocalTensor<float> large(AscendC::TPosition::VECCALC, 0, 1024);
  AscendC::LocalTensor<float> small(AscendC::TPosition::VECCALC, 4096, 8);
  AscendC::GlobalTensor<float> source;
  source.SetGlobalBuffer((__gm__ float*)x);
  AscendC::DataCopy(large, source, 1024);
  AscendC::DataCopy(small, source, 8);
  npulens::VectorFunction function;
  Tag a, b, c;
  Load(a, 0);
  Load(b, 4096);
  computed[0] = Max(c, a, b);
  computed[1] = Max(c, b, b);
}

__simd_vf__ void FillRow() {
  Tag x;
  Store(x, 0, 256);
}
__global__ __vector__ void direct(int) {
  FillRow();
}
""",
    flags=["--npu-arch=dav-3510"],
)


def _program(name: str, *arguments: int) -> Program:
    return KERNELS.run(name, {str(place): each for place, each in enumerate(arguments)}, soc=SOC).program


def _spans(program: Program, access: Access) -> list[tuple[int, int]]:
    operands = program.operands_of(np.flatnonzero(program.instructions["opcode"] == Opcode.SIMD_VF)[0])
    spans = spans_of(operands[operands["access"] == access], program.masks)
    return sorted(zip(spans.begin.tolist(), spans.end.tolist(), strict=True))


def test_loops_fold_and_equal_calls_share_their_steps():
    program = _program("maxima", 40, 10)
    calls, steps = (
        program.instructions[program.instructions["opcode"] == Opcode.SIMD_VF],
        program.register_steps,
    )
    assert calls["count"].tolist() == [40 * 22] * 3 and len(program.vector_functions) == 1
    assert steps["trips"][steps["op"] == LOOP].tolist() == [40, 1, 9]
    assert executions_of(steps).sum() == 40 * 22
    assert program.cores["loop_turns"].tolist() == [3]
    maxima = steps[steps["op"] == RegisterOp.VMAX]
    assert maxima["sources"][:, :2].tolist() == [[1, 2], [3, 2]]
    assert KERNELS.line_of("Max(most") in [frame.line for frame in program.stacks[maxima["stack"][0]].frames]


def test_the_footprint_is_exact_and_strided():
    program = _program("maxima", 40, 10)
    assert _spans(program, Access.READ) == [(4096 * i, 4096 * i + 2560) for i in range(40)]
    assert _spans(program, Access.WRITE) == [(200000 + 32 * i, 200004 + 32 * i) for i in range(40)]
    assert program.instructions["operand_count"].max() == 2


@pytest.mark.parametrize("count", [256, 200, 192, 130])
def test_lanes_that_a_tail_s_mask_leaves_out_are_not_read(count):
    assert _spans(_program("masked", count), Access.READ) == [(0, 4 * count)]


def test_an_overrun_is_on_the_line_of_the_store():
    (finding,) = check_program(_program("overrun"), load_chip(SOC))
    assert (finding.rule, finding.stack.line.line) == ("out-of-bounds", KERNELS.line_of("(float*)Ub(0)"))


def test_turns_that_all_differ_are_sampled():
    steps = _program("triangle", 2000).register_steps
    assert len(steps) < 500
    assert executions_of(steps).sum() == pytest.approx(2000 * 1999 / 2, rel=0.05)


@pytest.mark.parametrize(("blocks", "passes"), [(0, 1), (1, 1), (2, 2), (4, 4), (8, 8), (9, 1)])
def test_bank_passes_follow_the_stride(blocks, passes):
    assert _program("strided", blocks).register_steps["bank_passes"].tolist() == [passes]


@pytest.mark.parametrize(
    ("turns", "barrier", "same_register", "severities"),
    [(4, 0, 0, [Severity.ERROR]), (500, 0, 0, [Severity.WARNING]), (4, 1, 0, []), (4, 0, 1, [])],
)
def test_a_load_needs_a_barrier_after_a_store(turns, barrier, same_register, severities):
    findings = check_program(_program("reload", turns, barrier, same_register), load_chip(SOC))
    assert [each.severity for each in findings if each.rule == "race"] == severities


@pytest.mark.parametrize(("timing_only", "computed"), [(False, [1, 1]), (True, [0, 1])])
def test_loads_end_with_their_buffer_and_pass_on_what_was_skipped(timing_only, computed):
    inputs, outputs = {"x": np.ones(1024, np.float32)}, {"computed": (np.uint8, 2)}
    ran = KERNELS.run("tail", inputs, outputs, soc=SOC, timing_only=timing_only)
    assert ran["computed"].tolist() == computed
    assert _spans(ran.program, Access.READ) == [(0, 256), (4096, 4128)]


def test_a_direct_call_goes_by_the_name_of_its_function():
    program = _program("direct", 0)
    (call,) = np.flatnonzero(program.instructions["opcode"] == Opcode.SIMD_VF)
    assert program.stack_of(call).api == "FillRow"
