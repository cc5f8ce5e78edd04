// A pipelined GEMM in the basic API: C = A x transpose(B), halves, on a grid of 4 x 6 or 4 x 8 cube cores.
#pragma once

#include "device.h"

constexpr uint32_t kSide = 8192, kGridRows = 4, kCoreColumns = BASE_M == 128 ? 1536 : 1024;
constexpr uint32_t kGridColumns = (kSide + kCoreColumns - 1) / kCoreColumns;
constexpr uint32_t kBaseM = BASE_M, kBaseN = 256, kBaseK = 64, kSteps = kSide / kBaseK, kFractal = 16;

// Calls visit(row, column) for each base block of one core, whose rows come in `rounds` separate parts.
template <typename Visit>
__aicore__ inline void ForEachBaseBlock(uint32_t core, uint32_t rows, uint32_t rounds, Visit visit) {
  const uint32_t partRows = rows / kGridRows / rounds, left = core / kGridRows * kCoreColumns;
  for (uint32_t round = 0; round < rounds; ++round) {
    const uint32_t top = (round * kGridRows + core % kGridRows) * partRows;
    for (uint32_t column = left; column < Least(left + kCoreColumns, kSide); column += kBaseN) {
      for (uint32_t row = top; row < top + partRows; row += kBaseM) visit(row, column);
    }
  }
}

// One matrix's half of L1: two buffers, each holding `stepsPerLoad` K steps of `rows` rows.
template <TPosition position, uint32_t rows, uint32_t stepsPerLoad, uint32_t firstId>
struct Panel {
  static constexpr uint32_t kCount = rows * kBaseK * stepsPerLoad;

  __aicore__ static int32_t Id(uint32_t step) { return firstId + step / stepsPerLoad % 2; }
  __aicore__ static LocalTensor<half> At(uint32_t step) {
    return LocalTensor<half>(position, Id(step) * kCount * sizeof(half),
                             kCount)[step % stepsPerLoad * rows * kBaseK];
  }
  __aicore__ static void Load(const GlobalTensor<half>& source, uint32_t step) {
    WaitFlag<HardEvent::MTE1_MTE2>(Id(step));
    DataCopy(At(step), source[step * kBaseK],
             Nd2NzParams(1, rows, kBaseK * stepsPerLoad, 0, kSide, rows, 1, 0));
    SetFlag<HardEvent::MTE2_MTE1>(Id(step));
  }
  __aicore__ static void Acquire(uint32_t step) {
    if (step % stepsPerLoad == 0) WaitFlag<HardEvent::MTE2_MTE1>(Id(step));
  }
  __aicore__ static void Release(uint32_t step) {
    if ((step + 1) % stepsPerLoad == 0) SetFlag<HardEvent::MTE1_MTE2>(Id(step));
  }
  // After the first step the second buffer is filled; from then on, whichever has just been used up.
  __aicore__ static void Prefetch(const GlobalTensor<half>& source, uint32_t step) {
    const uint32_t next = step ? step + 1 + stepsPerLoad : stepsPerLoad;
    if (next % stepsPerLoad == 0 && next < kSteps) Load(source, next);
  }
};

class Gemm {
  using PanelA = Panel<TPosition::A1, kBaseM, 1024 / kBaseM, 0>;
  using PanelB = Panel<TPosition::B1, kBaseN, 4, 2>;

 public:
  __aicore__ Gemm(GM_ADDR a, GM_ADDR b) : a_(Global<half>(a)), b_(Global<half>(b)) {
    for (int32_t id = 0; id < 4; ++id) SetFlag<HardEvent::MTE1_MTE2>(id);
    for (int32_t id = 0; id < 2; ++id) SetFlag<HardEvent::M_MTE1>(id);
  }
  __aicore__ ~Gemm() {
    for (int32_t id = 0; id < 4; ++id) WaitFlag<HardEvent::MTE1_MTE2>(id);
    for (int32_t id = 0; id < 2; ++id) WaitFlag<HardEvent::M_MTE1>(id);
  }

  // Leaves one base block in L0C, for Store or Share.
  __aicore__ void Multiply(uint32_t row, uint32_t column) {
    const auto a = a_[row * kSide], b = b_[column * kSide];
    PanelA::Load(a, 0);
    PanelB::Load(b, 0);
    for (uint32_t step = 0; step < kSteps; ++step) {
      Step(sums_, step);
      PanelB::Prefetch(b, step);
      PanelA::Prefetch(a, step);
    }
  }

  template <typename Out>
  __aicore__ void Store(const GlobalTensor<Out>& block) {
    FixpipeParamsV220 out(kBaseN, kBaseM, kBaseM, kSide, false);
    out.quantPre = sizeof(Out) == sizeof(half) ? QuantMode_t::F322F16 : QuantMode_t::NoQuant;
    out.unitFlag = kLastOfUnit;
    Fixpipe(block, sums_, out);
  }

#if __NPU_ARCH__ == 3510
  // Half of the rows go to the UB of each vector core.
  __aicore__ void Share(const LocalTensor<float>& rows) {
    static constexpr FixpipeConfig kToUb{CO2Layout::ROW_MAJOR, true};
    FixpipeParamsArch3510<CO2Layout::ROW_MAJOR> out;
    out.nSize = out.dstStride = kBaseN;
    out.mSize = out.srcStride = kBaseM;
    out.dualDstCtl = 1;
    out.unitFlag = kLastOfUnit;
    Fixpipe<float, float, kToUb>(rows, sums_, out);
  }
#endif

 private:
  static constexpr uint8_t kWithinUnit = 2, kLastOfUnit = 3;
  static constexpr uint32_t kL0HalfBytes = 32 * 1024;

  __aicore__ static void LoadOperands(const LocalTensor<half>& a, const LocalTensor<half>& aInL1,
                                      const LocalTensor<half>& b, const LocalTensor<half>& bInL1) {
#if __NPU_ARCH__ == 3510
    const auto whole = [](uint32_t rows) {
      LoadData2DParamsV2 fractals;
      fractals.mStep = fractals.srcStride = fractals.dstStride = rows / kFractal;
      fractals.kStep = kBaseK / kFractal;
      return fractals;
    };
    LoadData(a, aInL1, whole(kBaseM));
    LoadData(b, bInL1, whole(kBaseN));
#else
    LoadData3DParamsV2<half> image;
    image.l1H = 1;
    image.l1W = image.mExtension = kBaseM;
    image.channelSize = image.kExtension = kBaseK;
    LoadData(a, aInL1, image);
    LoadData2DParams fractals;
    fractals.repeatTimes = kBaseN / kFractal;
    fractals.srcStride = 1;
    for (uint32_t offset = 0; offset < kBaseN * kBaseK; offset += kBaseN * kFractal) {
      LoadData(b[offset], bInL1[offset], fractals);
    }
#endif
  }

  __aicore__ static void Step(const LocalTensor<float>& sums, uint32_t step) {
    const int32_t id = step % 2;
    const LocalTensor<half> a(TPosition::A2, id * kL0HalfBytes, kBaseM * kBaseK);
    const LocalTensor<half> b(TPosition::B2, id * kL0HalfBytes, kBaseN * kBaseK);
    WaitFlag<HardEvent::M_MTE1>(id);
    PanelA::Acquire(step);
    PanelB::Acquire(step);
    LoadOperands(a, PanelA::At(step), b, PanelB::At(step));
    PanelA::Release(step);
    PanelB::Release(step);
    HandOver<HardEvent::MTE1_M>(id);
    MmadParams shape;
    shape.m = kBaseM;
    shape.n = kBaseN;
    shape.k = kBaseK;
    shape.cmatrixInitVal = step == 0;
    shape.unitFlag = step + 1 < kSteps ? kWithinUnit : kLastOfUnit;
    Mmad(sums, a, b, shape);
    SetFlag<HardEvent::M_MTE1>(id);
  }

  GlobalTensor<half> a_, b_;
  const LocalTensor<float> sums_{TPosition::CO1, 0, kBaseM * kBaseN};
};
