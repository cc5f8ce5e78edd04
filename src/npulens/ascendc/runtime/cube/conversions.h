// What Fixpipe makes of an accumulator, in each quantisation mode.
#pragma once

#include <algorithm>

#include "cube/fractal.h"

namespace npulens {

constexpr uint32_t kColumns = 16;  // Of a fractal in L0C.

// The fields of a 64-bit quantisation parameter.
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
};

struct Conversion {
  QuantMode_t mode;
  const char* name;
  DType source, target;  // INT8 stands for both kinds of byte.
  bool is_per_column;
  void (*convert)(uint8_t* target, const uint8_t* source, uint32_t rows, const QuantWord* words, bool relu);
};

// A fault if the mode does not turn `source` into `target` on this chip.
const Conversion& conversion_of(DType target, DType source, QuantMode_t mode);

}  // namespace npulens
