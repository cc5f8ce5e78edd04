// What kind of number each DType is, and what it can hold.
#pragma once

#include <algorithm>

#include "npulens/numbers.h"

namespace npulens {

constexpr float kLargestHalf = 65504, kLargestBFloat = 0x1.FEp127f;

constexpr bool is_float(DType dtype) { return dtype >= DType::kFp16; }
constexpr bool is_integer(DType dtype) { return !is_float(dtype); }
constexpr bool is_small_float(DType dtype) { return is_float(dtype) && bits_in(dtype) <= 8; }
constexpr bool is_complex(DType dtype) { return dtype == DType::kComplex32 || dtype == DType::kComplex64; }
constexpr bool is_unsigned(DType dtype) {
  return dtype == DType::kUint8 || dtype == DType::kUint16 || dtype == DType::kUint32 ||
         dtype == DType::kUint64;
}
constexpr DType part_type(DType complex) {
  return complex == DType::kComplex32 ? DType::kFp16 : DType::kFp32;
}

// The nearest value that an integer type holds, if that is narrower than `Int`.
template <class Int>
Int saturated(Int value, DType dtype) {
  if (bits_in(dtype) == 8 * sizeof value) return value;
  const Int limit = Int(1) << (bits_in(dtype) - !is_unsigned(dtype));
  return std::clamp<Int>(value, is_unsigned(dtype) ? 0 : -limit, limit - 1);
}

}  // namespace npulens
