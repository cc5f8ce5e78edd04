#pragma once

#include <algorithm>

#include "npulens/numbers.h"

namespace npulens {

// The fields of a 64-bit quantisation parameter, which Fixpipe and the vector unit read alike.
struct QuantWord {
  uint64_t bits;

  float scale() const { return float_of(uint32_t(bits) & ~0x1fffu); }  // With 10 bits of fraction.
  uint32_t shift() const { return (bits >> 32 & 15) + 1; }
  static constexpr uint64_t kShifts = uint64_t{1} << 36;
  bool shifts() const { return bits & kShifts; }
  int32_t offset() const { return int64_t(bits << 18) >> 55; }  // Bits 37 to 45, signed.
  bool is_signed() const { return bits >> 46 & 1; }

  float scaled(float sum) const { return sum * scale(); }
  float scaled(int32_t sum) const {
    return float(shifts() ? std::clamp(sum >> shift(), INT16_MIN, INT16_MAX) : sum) * scale();
  }

  // The product is rounded to nine bits before the offset.
  template <class Sum>
  uint8_t quantised(Sum sum) const {
    const float product = scaled(sum);
    const int32_t nine_bits = product == product ? __builtin_rintf(std::clamp(product, -256.f, 255.f)) : 0;
    const int32_t value = nine_bits + offset();
    return is_signed() ? std::clamp(value, INT8_MIN, INT8_MAX) : std::clamp(value, 0, UINT8_MAX);
  }
};

}  // namespace npulens
