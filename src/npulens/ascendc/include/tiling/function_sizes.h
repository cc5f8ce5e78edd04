// The temporary space of the element-wise functions and CumSum.
#pragma once

#include <type_traits>

#include "graph/tensor.h"
#include "highlevel/function_names.h"
#include "tiling/footprint.h"
#include "tiling/platform/platform_ascendc.h"

namespace npulens::tiling {

// All axes but the last make the rows.
inline Query by_last_axis(const ge::Shape& shape, uint32_t type_bytes, uint32_t offered_bytes = 0) {
  const int64_t columns = shape.GetDim(shape.GetDimNum() - 1);
  return {uint32_t(columns > 0 ? shape.GetShapeSize() / columns : 0), uint32_t(columns), type_bytes,
          offered_bytes};
}

// As so many copies of the source, and some bytes more.
inline void give_factors(const char* api, uint32_t type_bytes, uint32_t& copies, uint32_t& extra_bytes) {
  constexpr uint32_t kElements = 1024;
  const uint32_t once = footprint(api, {1, kElements, type_bytes}).most_bytes;
  const uint32_t growth = footprint(api, {2, kElements, type_bytes}).most_bytes - once;
  copies = growth ? (growth - 1) / (kElements * type_bytes) + 1 : 0;
  extra_bytes = once - growth;
}

// To the last two arguments.
inline void give_zeros(uint32_t& first, uint32_t& second) { first = second = 0; }
template <class First, class... Rest, class = std::enable_if_t<(sizeof...(Rest) > 1)>>
void give_zeros(const First&, Rest&... rest) {
  give_zeros(rest...);
}

}  // namespace npulens::tiling

namespace AscendC {

#define NPULENS_RANGE uint32_t &maxValue, uint32_t &minValue
#define NPULENS_OF(api, shape) npulens::tiling::footprint(api, npulens::tiling::by_last_axis(shape, typeSize))
#define NPULENS_SIZES(name)                                                                                  \
  inline bool Get##name##MaxMinTmpSize(const TensorShape& shape, uint32_t typeSize, bool /*isReuseSource*/,  \
                                       NPULENS_RANGE) {                                                      \
    return NPULENS_OF(#name, shape).give(maxValue, minValue);                                                \
  }                                                                                                          \
  inline void Get##name##TmpBufferFactorSize(uint32_t typeSize, uint32_t& liveNodes, uint32_t& extraBytes) { \
    npulens::tiling::give_factors(#name, typeSize, liveNodes, extraBytes);                                   \
  }
// clang-format off
NPULENS_FUNCTIONS_OF_ONE(NPULENS_SIZES)
NPULENS_FUNCTIONS_OF_TWO(NPULENS_SIZES)
NPULENS_SIZES(Axpy) NPULENS_SIZES(Clamp) NPULENS_SIZES(Exp) NPULENS_SIZES(Sign) NPULENS_SIZES(SwiGLU)

inline void GetRoundMaxMinTmpSize(const platform_ascendc::PlatformAscendC&, const TensorShape& shape,
                                  uint32_t typeSize, bool isReuseSource, NPULENS_RANGE) {
  // clang-format on
  GetRoundMaxMinTmpSize(shape, typeSize, isReuseSource, maxValue, minValue);
}
inline void GetRoundTmpBufferFactorSize(const platform_ascendc::PlatformAscendC&, uint32_t typeSize,
                                        uint32_t& liveNodes, uint32_t& extraBytes) {
  GetRoundTmpBufferFactorSize(typeSize, liveNodes, extraBytes);
}

inline void GetSwiGLUMaxMinTmpSize(const TensorShape& shape, uint32_t typeSize, NPULENS_RANGE,
                                   bool /*isReuseSource*/) {
  NPULENS_OF("SwiGLU", shape).give(maxValue, minValue);
}

inline void GetPowerMaxMinTmpSize(const TensorShape& bases, const TensorShape& exponents, bool typeIsInt,
                                  uint32_t typeSize, bool /*isReuseSource*/, NPULENS_RANGE) {
  const TensorShape& shape = bases.GetShapeSize() > exponents.GetShapeSize() ? bases : exponents;
  NPULENS_OF(typeIsInt ? "IntegerPower" : "Power", shape).give(maxValue, minValue);
}
inline void GetPowerTmpBufferFactorSize(bool /*baseIsTensor*/, bool /*expIsTensor*/, bool typeIsInt,
                                        uint32_t typeSize, uint32_t& liveNodes, uint32_t& extraBytes) {
  npulens::tiling::give_factors(typeIsInt ? "IntegerPower" : "Power", typeSize, liveNodes, extraBytes);
}

inline void GetCumSumMaxMinTmpSize(const TensorShape& shape, uint32_t typeSize, bool /*isLastAxis*/,
                                   bool /*isReuseSource*/, NPULENS_RANGE) {
  NPULENS_OF("CumSum", shape).give(maxValue, minValue);
}

inline void GetGeluMaxMinTmpSize(const TensorShape& shape, uint32_t typeSize, NPULENS_RANGE) {
  NPULENS_OF("Gelu", shape).give(maxValue, minValue);
}
inline uint32_t GetGeluMaxTmpSize(const TensorShape& shape, uint32_t typeSize) {
  return NPULENS_OF("Gelu", shape).most_bytes;
}
inline uint32_t GetGeluMinTmpSize(const TensorShape& shape, uint32_t typeSize) {
  return NPULENS_OF("Gelu", shape).least_bytes;
}

// These two work in their destination.
inline void GetSiluTmpSize(const TensorShape&, uint32_t, bool, NPULENS_RANGE) { maxValue = minValue = 0; }
inline void GetSwishTmpSize(const TensorShape&, uint32_t, bool, NPULENS_RANGE) { maxValue = minValue = 0; }

// These are dav-3510's alone, where they work in registers. Their arguments differ, and none of them matters.
#define NPULENS_NO_SPACE(name)                                    \
  template <class... Arguments>                                   \
  void Get##name##MaxMinTmpSize(Arguments&&... arguments) {       \
    npulens::tiling::give_zeros(arguments...);                    \
  }                                                               \
  template <class... Arguments>                                   \
  void Get##name##TmpBufferFactorSize(Arguments&&... arguments) { \
    npulens::tiling::give_zeros(arguments...);                    \
  }
// clang-format off
NPULENS_NO_SPACE(BitwiseAnd) NPULENS_NO_SPACE(BitwiseOr) NPULENS_NO_SPACE(BitwiseXor) NPULENS_NO_SPACE(BitwiseNot)
NPULENS_NO_SPACE(LogicalAnd) NPULENS_NO_SPACE(LogicalOr) NPULENS_NO_SPACE(LogicalXor) NPULENS_NO_SPACE(LogicalNot)
NPULENS_NO_SPACE(LogicalAnds) NPULENS_NO_SPACE(LogicalOrs) NPULENS_NO_SPACE(Where) NPULENS_NO_SPACE(Fma)
NPULENS_NO_SPACE(IsInf) NPULENS_NO_SPACE(IsNan) NPULENS_NO_SPACE(Hypot) NPULENS_NO_SPACE(Rint)
NPULENS_NO_SPACE(SinCos) NPULENS_NO_SPACE(Quantize) NPULENS_NO_SPACE(Dequantize) NPULENS_NO_SPACE(AntiQuantize)
// clang-format on

#undef NPULENS_NO_SPACE
#undef NPULENS_SIZES
#undef NPULENS_OF
#undef NPULENS_RANGE

}  // namespace AscendC
