// Quantisation and its inverse.
#pragma once

#include "basic/vector_arithmetic.h"
#include "basic/vector_cast.h"
#include "basic/vector_move.h"
#include "highlevel/scratch.h"

namespace AscendC {

enum class DeQuantMode { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

// `m` rows of `n` elements, of which the first `calCount` count.
struct DequantParams {
  uint32_t m, n, calCount;
};

}  // namespace AscendC

namespace npulens::highlevel {

// A scale in the form that Mul or Muls takes.
inline float as_float_scale(float scale, Scratch&, uint32_t) { return scale; }
template <class T>
AscendC::LocalTensor<float> as_float_scale(const AscendC::LocalTensor<T>& scales, Scratch& scratch,
                                           uint32_t count) {
  NPULENS_REQUIRE_TYPE(AscendDequant, T, float, bfloat16_t, uint64_t);
  if constexpr (std::is_same_v<T, float>) {
    return scales;
  } else {
    const auto wide = carve<float>(scratch, count, "AscendDequant");
    if constexpr (std::is_same_v<T, uint64_t>) {
      constexpr uint8_t kEvenElements = 1;  // The low half of each word is the float.
      uint64_t gathered = 0;
      AscendC::GatherMask(wide, scales.template ReinterpretCast<float>(), kEvenElements, true, 2 * count,
                          {1, 1, 0, 0}, gathered);
    } else {
      AscendC::Cast(wide, scales, AscendC::RoundMode::CAST_NONE, count);
    }
    then();
    return wide;
  }
}

// The documented steps: to float, a multiplication for each row, and each row into the result's type.
template <class T, class Scale>
void dequantise(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<int32_t>& src,
                const Scale& given_scale, Scratch scratch, AscendC::DequantParams shape,
                AscendC::DeQuantMode mode) {
  using AscendC::RoundMode;
  NPULENS_REQUIRE_TYPE(AscendDequant, T, half, bfloat16_t, float);
  constexpr uint32_t kPerBlock = kBlockBytes / sizeof(T);
  if (!shape.calCount || shape.calCount > shape.n || shape.n * sizeof(int32_t) % kBlockBytes)
    fault("bad-argument",
          "AscendDequant needs n to be a multiple of 8 and calCount from 1 to n, but they are %u and %u.",
          shape.n, shape.calCount);
  if (mode == AscendC::DeQuantMode::DEQUANT_WITH_SINGLE_ROW && shape.m == 1 &&
      shape.calCount % kPerBlock == 0 && shape.n % shape.calCount == 0)
    shape = {shape.n / shape.calCount, shape.calCount, shape.calCount};
  const auto scale = as_float_scale(given_scale, scratch, shape.calCount);
  const uint32_t dst_pitch = round_up(shape.n, kPerBlock),
                 step = units_in(scratch, shape.n * sizeof(float), "AscendDequant");
  const auto wide = scratch.ReinterpretCast<float>();
  for (uint32_t first = 0; first < shape.m; first += step) {
    const uint32_t rows = std::min(step, shape.m - first);
    AscendC::Cast(wide, src[first * shape.n], RoundMode::CAST_RINT, rows * shape.n), then();
    for (uint32_t row = 0; row < rows; ++row) {
      const auto sums = wide[row * shape.n];
      if constexpr (std::is_same_v<decltype(scale), const float>)
        AscendC::Muls(sums, sums, scale, shape.calCount);
      else
        AscendC::Mul(sums, sums, scale, shape.calCount);
    }
    then();
    for (uint32_t row = 0; row < rows; ++row) {
      if constexpr (std::is_same_v<T, float>)
        AscendC::Adds(dst[(first + row) * dst_pitch], wide[row * shape.n], 0.f, shape.calCount);
      else
        AscendC::Cast(dst[(first + row) * dst_pitch], wide[row * shape.n], RoundMode::CAST_RINT,
                      shape.calCount);
    }
    then();
  }
}

// The older forms take one row, as long as the source.
inline AscendC::DequantParams dequant_shape(const AscendC::LocalTensor<int32_t>& src, uint32_t count) {
  return {1, src.GetSize(), count};
}

}  // namespace npulens::highlevel

namespace AscendC {

#define NPULENS_DEQUANT(Scale, ...)                                                                        \
  template <class dstT, class scaleT, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW>             \
  void AscendDequant(const LocalTensor<dstT>& dst, const LocalTensor<int32_t>& src, const Scale& deqScale, \
                     __VA_ARGS__)
#define NPULENS_DEQUANT_FORMS(Scale, Shape, shape)                                                  \
  NPULENS_DEQUANT(Scale, const LocalTensor<uint8_t>& sharedTmpBuffer, Shape params) {               \
    npulens::highlevel::dequantise(dst, src, deqScale, sharedTmpBuffer, shape, mode);               \
  }                                                                                                 \
  NPULENS_DEQUANT(Scale, Shape params) {                                                            \
    npulens::highlevel::dequantise(dst, src, deqScale, npulens::highlevel::free_ub(), shape, mode); \
  }
NPULENS_DEQUANT_FORMS(scaleT, DequantParams, params)
NPULENS_DEQUANT_FORMS(LocalTensor<scaleT>, DequantParams, params)
NPULENS_DEQUANT_FORMS(LocalTensor<scaleT>, uint32_t, npulens::highlevel::dequant_shape(src, params))
NPULENS_DEQUANT(LocalTensor<scaleT>,
                const LocalTensor<uint8_t>& sharedTmpBuffer = npulens::highlevel::free_ub()) {
  AscendDequant<dstT, scaleT, mode>(dst, src, deqScale, sharedTmpBuffer, deqScale.GetSize());
}
#undef NPULENS_DEQUANT_FORMS
#undef NPULENS_DEQUANT

}  // namespace AscendC
