// Each small format is a ladder of magnitudes, and rounding chooses between two neighbouring rungs.
#include "npulens/small_floats.h"

#include <algorithm>
#include <cmath>

#include "npulens/numbers.h"

namespace npulens {

namespace {

// A prefix says how many bits the exponent has. Those are its sign, and its magnitude without the leading 1.
float hifloat8_magnitude(int code) {
  if (code == 0x6f) return INFINITY;
  if (code < 8) return code ? std::ldexp(1.0f, code - 23) : 0;
  const int exponent_bits = code >= 0x60 ? 4 : code >= 0x40 ? 3 : code >= 0x20 ? 2 : code >= 0x10 ? 1 : 0;
  const int fraction_bits = std::min(3, 5 - exponent_bits), steps = 1 << fraction_bits;
  const int top = (1 << exponent_bits) / 2, field = code >> fraction_bits;
  const int exponent = top ? (top + field % top) * (field & top ? -1 : 1) : 0;
  return std::ldexp(1 + float(code % steps) / steps, exponent);
}

float ieee_magnitude(int code, int fraction_bits, int bias) {
  const int steps = 1 << fraction_bits, exponent = code / steps;
  return std::ldexp((exponent ? 1 : 0) + float(code % steps) / steps, std::max(exponent, 1) - bias);
}

float value_of(DType dtype, int code) {
  const int low = code & 0x7f;
  const float sign = code & (bits_in(dtype) == 4 ? 0x08 : 0x80) ? -1 : 1;
  switch (dtype) {
    case DType::kFp8E4M3:
      return low == 0x7f ? NAN : sign * ieee_magnitude(low, 3, 7);
    case DType::kFp8E5M2:
      return low > 0x7c ? NAN : sign * (low == 0x7c ? INFINITY : ieee_magnitude(low, 2, 15));
    case DType::kFp8E8M0:
      return code == 0xff ? NAN : std::ldexp(1.0f, code - 127);
    case DType::kHif8:
      return code == 0x80 ? NAN : sign * hifloat8_magnitude(low);
    default:
      return sign * ieee_magnitude(code & 7, dtype == DType::kFp4E2M1 ? 1 : 2, 1);
  }
}

struct Format {
  float values[256];
  struct Rung {
    double magnitude;
    uint8_t code;
  } ladder[256];  // Its last rung is the step past the largest number.
  int rungs = 0;
  uint8_t sign_bit, nan;

  Format(DType dtype) {
    const bool is_scale = dtype == DType::kFp8E8M0, is_hif8 = dtype == DType::kHif8;
    sign_bit = is_scale ? 0 : 1 << (bits_in(dtype) - 1);
    nan = is_scale ? 0xff : is_hif8 ? 0x80 : bits_in(dtype) == 8 ? 0x7f : 0;
    int beyond = nan;
    for (int code = 0; code < 256; ++code) {
      values[code] = value_of(dtype, code);
      if (values[code] == INFINITY) beyond = code;
      if (std::isfinite(values[code]) && (is_scale || code < sign_bit))
        ladder[rungs++] = {values[code], uint8_t(code)};
    }
    std::sort(ladder, ladder + rungs, [](Rung a, Rung b) { return a.magnitude < b.magnitude; });
    const Rung last = ladder[rungs - 1];
    const double step = (last.magnitude - ladder[rungs - 2].magnitude) * (is_scale || is_hif8 ? 2 : 1);
    ladder[rungs++] = {last.magnitude + step, uint8_t(beyond ? beyond : last.code)};
  }
};

const Format& format_of(DType dtype) {
  static const Format formats[] = {DType::kFp8E4M3, DType::kFp8E5M2, DType::kFp8E8M0,
                                   DType::kHif8,    DType::kFp4E2M1, DType::kFp4E1M2};
  return formats[int(dtype) - int(DType::kFp8E4M3)];
}

// `excess` has the sign of the value's distance from the midpoint of the two rungs.
bool rounds_outward(Rounding rounding, double excess, bool negative, bool inner_is_odd) {
  switch (rounding) {
    case Rounding::kFloor:
      return negative;
    case Rounding::kCeil:
      return !negative;
    case Rounding::kTruncate:
      return false;
    case Rounding::kOdd:
      return !inner_is_odd;
    case Rounding::kNearestAway:
      return excess >= 0;
    default:
      return excess > 0 || (excess == 0 && inner_is_odd);
  }
}

}  // namespace

const float* small_float_values(DType dtype) { return format_of(dtype).values; }

uint8_t small_float_code(DType dtype, float value, Rounding rounding, bool saturate) {
  const Format& format = format_of(dtype);
  if (value != value) return saturate ? 0 : format.nan;
  if (rounding == Rounding::kNone && dtype == DType::kHif8) rounding = Rounding::kNearestAway;
  const double magnitude = std::fabs(value);
  const bool negative = std::signbit(value);
  const Format::Rung *const first = format.ladder, *const last = first + format.rungs - 1;
  const Format::Rung* rung = first;
  for (int step = 128; step; step /= 2)
    rung += step * (last - rung >= step && rung[step].magnitude <= magnitude);
  if (rung < last && magnitude > rung->magnitude)
    rung += rounds_outward(rounding, 2 * magnitude - rung[0].magnitude - rung[1].magnitude, negative,
                           rung->code % 2);
  if (saturate && rung == last) --rung;
  const bool has_sign = negative && (rung != first || dtype != DType::kHif8);
  return rung->code | (has_sign ? format.sign_bit : 0);
}

}  // namespace npulens
