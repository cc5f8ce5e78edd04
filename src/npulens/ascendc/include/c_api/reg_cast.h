// The C API's conversions between registers. A name is built of its choices:
//
//   asc_float2half _rn _sat _v2    to nearest even, saturating, into the second of each two halves.
#pragma once

#include "c_api/reg_types.h"

#define NPULENS_CAST(name, part, To, From, rounding, hybrid, saturates)                            \
  NPULENS_INLINE void name(vector_##To& dst, const vector_##From& src, const vector_bool& mask) {  \
    npulens::reg::convert(dst, src, mask, {npulens::Rounding::rounding, saturates, part, hybrid}); \
  }
#define NPULENS_PARTS_1(name, ...) NPULENS_CAST(name, 0, __VA_ARGS__)
#define NPULENS_PARTS_2(name, ...) NPULENS_PARTS_1(name, __VA_ARGS__) NPULENS_CAST(name##_v2, 1, __VA_ARGS__)
#define NPULENS_PARTS_4(name, ...)   \
  NPULENS_PARTS_2(name, __VA_ARGS__) \
  NPULENS_CAST(name##_v3, 2, __VA_ARGS__) NPULENS_CAST(name##_v4, 3, __VA_ARGS__)

#define NPULENS_PLAIN(name, parts, ...) NPULENS_PARTS_##parts(name, __VA_ARGS__, false)
#define NPULENS_SATURABLE(name, parts, ...) \
  NPULENS_PLAIN(name, parts, __VA_ARGS__) NPULENS_PARTS_##parts(name##_sat, __VA_ARGS__, true)

#define NPULENS_UNROUNDED(name, forms, ...) forms(name, __VA_ARGS__, kNone, false)
#define NPULENS_TO_EVEN(name, forms, ...) forms(name##_rn, __VA_ARGS__, kNearestEven, false)
#define NPULENS_TO_ODD(name, forms, ...) forms(name##_ro, __VA_ARGS__, kOdd, false)
#define NPULENS_HYBRID(name, forms, ...) \
  forms(name##_rna, __VA_ARGS__, kNearestAway, false) forms(name##_rh, __VA_ARGS__, kNone, true)
#define NPULENS_ROUNDED(name, forms, ...)                                                          \
  NPULENS_TO_EVEN(name, forms, __VA_ARGS__)                                                        \
  forms(name##_rna, __VA_ARGS__, kNearestAway, false) forms(name##_rd, __VA_ARGS__, kFloor, false) \
      forms(name##_ru, __VA_ARGS__, kCeil, false) forms(name##_rz, __VA_ARGS__, kTruncate, false)

NPULENS_ROUNDED(asc_bfloat162e1m2x2, NPULENS_PLAIN, 4, fp4x2_e1m2_t, bfloat16_t)
NPULENS_ROUNDED(asc_bfloat162e2m1x2, NPULENS_PLAIN, 4, fp4x2_e2m1_t, bfloat16_t)
NPULENS_UNROUNDED(asc_bfloat162float, NPULENS_PLAIN, 2, float, bfloat16_t)
NPULENS_ROUNDED(asc_bfloat162half, NPULENS_SATURABLE, 1, half, bfloat16_t)
NPULENS_ROUNDED(asc_bfloat162int32, NPULENS_SATURABLE, 2, int32_t, bfloat16_t)
NPULENS_UNROUNDED(asc_e1m2x22bfloat16, NPULENS_PLAIN, 4, bfloat16_t, fp4x2_e1m2_t)
NPULENS_UNROUNDED(asc_e2m1x22bfloat16, NPULENS_PLAIN, 4, bfloat16_t, fp4x2_e2m1_t)
NPULENS_UNROUNDED(asc_e4m32float, NPULENS_PLAIN, 4, float, fp8_e4m3fn_t)
NPULENS_UNROUNDED(asc_e5m22float, NPULENS_PLAIN, 4, float, fp8_e5m2_t)
NPULENS_ROUNDED(asc_float2bfloat16, NPULENS_SATURABLE, 2, bfloat16_t, float)
NPULENS_TO_EVEN(asc_float2e4m3, NPULENS_SATURABLE, 4, fp8_e4m3fn_t, float)
NPULENS_TO_EVEN(asc_float2e5m2, NPULENS_SATURABLE, 4, fp8_e5m2_t, float)
NPULENS_ROUNDED(asc_float2half, NPULENS_SATURABLE, 2, half, float)
NPULENS_TO_ODD(asc_float2half, NPULENS_SATURABLE, 2, half, float)
NPULENS_HYBRID(asc_float2hif8, NPULENS_SATURABLE, 4, hifloat8_t, float)
NPULENS_ROUNDED(asc_float2int16, NPULENS_SATURABLE, 2, int16_t, float)
NPULENS_ROUNDED(asc_float2int32, NPULENS_SATURABLE, 1, int32_t, float)
NPULENS_ROUNDED(asc_float2int64, NPULENS_SATURABLE, 2, int64_t, float)
NPULENS_ROUNDED(asc_half2bfloat16, NPULENS_PLAIN, 1, bfloat16_t, half)
NPULENS_UNROUNDED(asc_half2float, NPULENS_PLAIN, 2, float, half)
NPULENS_HYBRID(asc_half2hif8, NPULENS_SATURABLE, 2, hifloat8_t, half)
NPULENS_ROUNDED(asc_half2int16, NPULENS_SATURABLE, 1, int16_t, half)
NPULENS_ROUNDED(asc_half2int32, NPULENS_PLAIN, 2, int32_t, half)
NPULENS_ROUNDED(asc_half2int4x2, NPULENS_SATURABLE, 4, int4x2_t, half)
NPULENS_ROUNDED(asc_half2int8, NPULENS_SATURABLE, 2, int8_t, half)
NPULENS_ROUNDED(asc_half2uint8, NPULENS_SATURABLE, 2, uint8_t, half)
NPULENS_UNROUNDED(asc_hif82float, NPULENS_PLAIN, 4, float, hifloat8_t)
NPULENS_UNROUNDED(asc_hif82half, NPULENS_PLAIN, 2, half, hifloat8_t)
NPULENS_UNROUNDED(asc_int162float, NPULENS_PLAIN, 2, float, int16_t)
NPULENS_ROUNDED(asc_int162half, NPULENS_PLAIN, 1, half, int16_t)
NPULENS_UNROUNDED(asc_int162int32, NPULENS_PLAIN, 2, int32_t, int16_t)
NPULENS_UNROUNDED(asc_int162uint32, NPULENS_PLAIN, 2, uint32_t, int16_t)
NPULENS_UNROUNDED(asc_int162uint8, NPULENS_SATURABLE, 2, uint8_t, int16_t)
NPULENS_ROUNDED(asc_int322float, NPULENS_PLAIN, 1, float, int32_t)
NPULENS_UNROUNDED(asc_int322int16, NPULENS_SATURABLE, 2, int16_t, int32_t)
NPULENS_UNROUNDED(asc_int322int64, NPULENS_PLAIN, 2, int64_t, int32_t)
NPULENS_UNROUNDED(asc_int322uint16, NPULENS_SATURABLE, 2, uint16_t, int32_t)
NPULENS_UNROUNDED(asc_int322uint8, NPULENS_SATURABLE, 4, uint8_t, int32_t)
NPULENS_UNROUNDED(asc_int4x22bfloat16, NPULENS_PLAIN, 4, bfloat16_t, int4x2_t)
NPULENS_UNROUNDED(asc_int4x22half, NPULENS_PLAIN, 4, half, int4x2_t)
NPULENS_UNROUNDED(asc_int4x22int16, NPULENS_PLAIN, 4, int16_t, int4x2_t)
NPULENS_ROUNDED(asc_int642float, NPULENS_PLAIN, 2, float, int64_t)
NPULENS_UNROUNDED(asc_int642int32, NPULENS_SATURABLE, 2, int32_t, int64_t)
NPULENS_UNROUNDED(asc_int82half, NPULENS_PLAIN, 2, half, int8_t)
NPULENS_UNROUNDED(asc_int82int16, NPULENS_PLAIN, 2, int16_t, int8_t)
NPULENS_UNROUNDED(asc_int82int32, NPULENS_PLAIN, 4, int32_t, int8_t)
NPULENS_UNROUNDED(asc_uint162uint32, NPULENS_PLAIN, 2, uint32_t, uint16_t)
NPULENS_UNROUNDED(asc_uint162uint8, NPULENS_SATURABLE, 2, uint8_t, uint16_t)
NPULENS_UNROUNDED(asc_uint322int16, NPULENS_SATURABLE, 2, int16_t, uint32_t)
NPULENS_UNROUNDED(asc_uint322uint16, NPULENS_SATURABLE, 2, uint16_t, uint32_t)
NPULENS_UNROUNDED(asc_uint322uint8, NPULENS_SATURABLE, 4, uint8_t, uint32_t)
NPULENS_UNROUNDED(asc_uint82half, NPULENS_PLAIN, 2, half, uint8_t)
NPULENS_UNROUNDED(asc_uint82uint16, NPULENS_PLAIN, 2, uint16_t, uint8_t)
NPULENS_UNROUNDED(asc_uint82uint32, NPULENS_PLAIN, 4, uint32_t, uint8_t)

#undef NPULENS_CAST
#undef NPULENS_PARTS_1
#undef NPULENS_PARTS_2
#undef NPULENS_PARTS_4
#undef NPULENS_PLAIN
#undef NPULENS_SATURABLE
#undef NPULENS_UNROUNDED
#undef NPULENS_TO_EVEN
#undef NPULENS_TO_ODD
#undef NPULENS_HYBRID
#undef NPULENS_ROUNDED
