// Pairs of eight-bit floats, and their conversions.
#pragma once

#include "npulens/conversion.h"

using __asc_fp8x2_storage_t = unsigned short;
enum __asc_saturation_t { __ASC_NOSAT, __ASC_SATFINITE };
enum __asc_fp8_interpretation_t { __ASC_E4M3, __ASC_E5M2 };

inline __asc_fp8x2_storage_t __asc_cvt_float2_to_fp8x2(float2 x, __asc_saturation_t saturation,
                                                       __asc_fp8_interpretation_t format) {
  using namespace npulens;
  const auto code = [=](float value) {
    return small_float_code(format == __ASC_E4M3 ? DType::kFp8E4M3 : DType::kFp8E5M2, value,
                            Rounding::kNearestEven, conversion_saturates(saturation == __ASC_SATFINITE));
  };
  return code(x.x) | code(x.y) << 8;
}

#define NPULENS_TO_HIFLOAT8(From, suffix, saturates)                                                     \
  NPULENS_ROUNDING(__##From##2hif82_rna##suffix, hifloat8x2_t, From, kNearestAway, saturates)            \
  inline hifloat8x2_t __##From##2hif82_rh##suffix(From pair) {                                           \
    using namespace npulens::simt;                                                                       \
    return each<hifloat8_t>(                                                                             \
        [](auto x) {                                                                                     \
          return convert<hifloat8_t>(x, npulens::hybrid_rounding(x, npulens::dtype_of<From::Element>()), \
                                     saturates);                                                         \
        },                                                                                               \
        pair);                                                                                           \
  }
NPULENS_TO_HIFLOAT8(float2, , false)
NPULENS_TO_HIFLOAT8(float2, _sat, true)
NPULENS_TO_HIFLOAT8(half2, , false)
NPULENS_TO_HIFLOAT8(half2, _sat, true)
#undef NPULENS_TO_HIFLOAT8

inline float2 __e4m3x22float2(float8_e4m3x2_t a) { return {a.x, a.y}; }
inline float2 __e5m2x22float2(float8_e5m2x2_t a) { return {a.x, a.y}; }
inline float2 __hif822float2(hifloat8x2_t a) { return {a.x, a.y}; }
NPULENS_ROUNDING(__hif822half2, half2, hifloat8x2_t, kNearestEven, false)
