// Activation functions.
#pragma once

#include "basic/vector_arithmetic.h"
#include "basic/vector_cast.h"
#include "highlevel/scratch.h"

namespace npulens::highlevel {

// x / (1 + exp(-1.702 x)). The fast form multiplies by the hardware's rough reciprocal.
template <bool fast, class T>
void faster_gelu(const AscendC::LocalTensor<T>& y, const AscendC::LocalTensor<T>& x,
                 const AscendC::LocalTensor<T>& divisor, uint32_t count) {
  AscendC::Muls(divisor, x, T(-1.702f), count), then();
  AscendC::Exp(divisor, divisor, count), then();
  AscendC::Adds(divisor, divisor, T(1), count), then();
  if (fast) {
    AscendC::Reciprocal(divisor, divisor, count), then();
    AscendC::Mul(y, x, divisor, count);
  } else {
    AscendC::Div(y, x, divisor, count);
  }
  then();
}

}  // namespace npulens::highlevel

namespace AscendC {

template <class T, bool highPrecision = false, bool highPerformance = false>
void FasterGelu(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                const LocalTensor<uint8_t>& sharedTmpBuffer, uint32_t dataSize) {
  using namespace npulens::highlevel;
  NPULENS_REQUIRE_TYPE(FasterGelu, T, half, float);
  constexpr bool widens = highPrecision && std::is_same_v<T, half>;
  constexpr uint32_t unit = ONE_BLK_SIZE / sizeof(T),
                     unit_bytes = widens ? 2 * unit * sizeof(float) : ONE_BLK_SIZE;
  const uint32_t step = units_in(sharedTmpBuffer, unit_bytes, "FasterGelu") * unit;
  for (uint32_t done = 0; done < dataSize; done += step) {
    const uint32_t count = std::min(step, dataSize - done);
    if constexpr (widens) {
      const LocalTensor<float> wide = sharedTmpBuffer.ReinterpretCast<float>();
      Cast(wide, src[done], RoundMode::CAST_NONE, count), then();
      faster_gelu<highPerformance>(wide, wide, wide[step], count);
      Cast(dst[done], wide, RoundMode::CAST_NONE, count), then();
    } else {
      faster_gelu<highPerformance>(dst[done], src[done], sharedTmpBuffer.ReinterpretCast<T>(), count);
    }
  }
}

template <class T, bool highPrecision = false, bool highPerformance = false>
void FasterGelu(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t dataSize) {
  FasterGelu<T, highPrecision, highPerformance>(dst, src, npulens::highlevel::free_ub(), dataSize);
}

}  // namespace AscendC
