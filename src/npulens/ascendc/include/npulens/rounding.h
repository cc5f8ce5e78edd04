// Rounding one number in any mode. Tensor calls, registers and threads all convert through these.
#pragma once

#include "npulens/numbers.h"

namespace npulens {

double round_to_integer(double value, Rounding rounding);
// Whether a result that its type cannot hold saturates. The control register may overrule what a call asks.
bool conversion_saturates(bool asked);
// To the numbers of half, bfloat16 or float.
float round_to_format(double value, DType dtype, Rounding rounding, bool asks_to_saturate);

// The bits that a double has no room for are folded into its last, so a later rounding is the only one.
template <class From>
constexpr double as_double(From value) {
  if constexpr (std::is_integral_v<From> && sizeof(From) == 8) {
    constexpr From kDropped = (1 << 11) - 1;
    const bool is_long = double(value) >= 0x1p53 || double(value) <= -0x1p53;
    if (is_long && value & kDropped) value = (value & ~kDropped) | (kDropped + 1);
  }
  return double(value);
}

// NaN gives zero.
template <class To>
constexpr To saturated_integer(double whole) {
  constexpr To kMost = std::make_unsigned_t<To>(-1) >> std::is_signed_v<To>, kLeast = ~kMost;
  return whole != whole ? 0 : whole >= double(kMost) ? kMost : whole <= double(kLeast) ? kLeast : To(whole);
}

inline float round_to_float(int64_t value, Rounding rounding) {
  if (rounding <= Rounding::kNearestEven) return float(value);
  return round_to_format(as_double(value), DType::kFp32, rounding, false);
}

// The mode in which hybrid rounding takes this value to HiFloat8.
Rounding hybrid_rounding(float value, DType source);

}  // namespace npulens
