// Floating-point formats of eight and four bits.
#pragma once

#include <stdint.h>

#include "npulens/generated.h"

namespace npulens {

enum class Rounding : uint8_t { kNone, kNearestEven, kFloor, kCeil, kNearestAway, kTruncate, kOdd };

// What each of the 256 codes stands for. A four-bit format looks only at the low four bits.
const float* small_float_values(DType dtype);
// kNone is the format's usual rounding. Past the largest number the result is that number if `saturate` is
// set, and else infinity or NaN where the format has one. Saturation also turns NaN into zero.
uint8_t small_float_code(DType dtype, float value, Rounding rounding = Rounding::kNone,
                         bool saturate = false);

// A four-bit type holds two elements, the first in the low bits, and converts as that one.
template <DType dtype>
struct SmallFloat {
  uint8_t bits;

  SmallFloat() = default;
  SmallFloat(float value) : bits(small_float_code(dtype, value)) {}
  static constexpr SmallFloat from_bits(uint8_t bits) { return __builtin_bit_cast(SmallFloat, bits); }
  operator float() const { return small_float_values(dtype)[bits]; }
};

template <class T>
constexpr DType kSmallFloatType = DType::kNone;
template <DType dtype>
constexpr DType kSmallFloatType<SmallFloat<dtype>> = dtype;

}  // namespace npulens

using fp8_e4m3fn_t = npulens::SmallFloat<npulens::DType::kFp8E4M3>;
using fp8_e5m2_t = npulens::SmallFloat<npulens::DType::kFp8E5M2>;
using fp8_e8m0_t = npulens::SmallFloat<npulens::DType::kFp8E8M0>;
using hifloat8_t = npulens::SmallFloat<npulens::DType::kHif8>;
using fp4x2_e2m1_t = npulens::SmallFloat<npulens::DType::kFp4E2M1>;
using fp4x2_e1m2_t = npulens::SmallFloat<npulens::DType::kFp4E1M2>;

// The compiler's own names for them.
using fp8_e4m3_t = fp8_e4m3fn_t;
using float8_e4m3_t = fp8_e4m3fn_t;
using float8_e5m2_t = fp8_e5m2_t;
using float8_e8m0_t = fp8_e8m0_t;
using float4_e2m1x2_t = fp4x2_e2m1_t;
using float4_e1m2x2_t = fp4x2_e1m2_t;
