#include "npulens/rounding.h"

#include <float.h>
#include <math.h>

#include "dtypes.h"
#include "npulens/vector.h"

namespace npulens {

namespace {

struct Format {
  int fraction_bits, least_exponent;
  double largest;
};

constexpr Format format_of(DType dtype) {
  if (dtype == DType::kFp16) return {10, -14, kLargestHalf};
  return dtype == DType::kBf16 ? Format{7, -126, kLargestBFloat} : Format{23, -126, FLT_MAX};
}

// Of the last bit that the format keeps of this value.
double last_place(double value, const Format& format) {
  const int64_t exponent = int64_t(__builtin_bit_cast(uint64_t, value) >> 52 & 0x7ff) - 1023;
  const int64_t place =
      (exponent < format.least_exponent ? format.least_exponent : exponent) - format.fraction_bits;
  return __builtin_bit_cast(double, (place + 1023) << 52);
}

}  // namespace

double round_to_integer(double value, Rounding rounding) {
  switch (rounding) {
    case Rounding::kFloor:
      return floor(value);
    case Rounding::kCeil:
      return ceil(value);
    case Rounding::kNearestAway:
      return round(value);
    case Rounding::kTruncate:
      return trunc(value);
    case Rounding::kOdd:
      return value == trunc(value) ? value : floor(value / 2) * 2 + 1;
    default:
      return rint(value);
  }
}

bool conversion_saturates(bool asked) {
  const uint64_t control = vec::control_register();
  return control >> vec::kControlDecidesBit & 1 ? !(control >> vec::kKeepsInfinityBit & 1) : asked;
}

float round_to_format(double value, DType dtype, Rounding rounding, bool asks_to_saturate) {
  const Format format = format_of(dtype);
  const double unit = last_place(value, format), rounded = round_to_integer(value / unit, rounding) * unit;
  if (fabs(rounded) <= format.largest) return rounded;
  if (dtype != DType::kFp32 && conversion_saturates(asks_to_saturate))
    return isnan(value) ? 0 : copysign(format.largest, value);
  if (!isfinite(value)) return value;
  const bool shrinks = rounding == Rounding::kTruncate || rounding == Rounding::kOdd ||
                       rounding == (value > 0 ? Rounding::kFloor : Rounding::kCeil);
  return copysign(shrinks ? format.largest : INFINITY, value);
}

// Far from 1, HiFloat8 rounds outwards if the first bits dropped are no less than the source's last bits.
Rounding hybrid_rounding(float value, DType source) {
  const int exponent = std::abs(int(bits_of(value) >> 23 & 0xff) - 127);
  if (exponent < 4) return Rounding::kNearestAway;
  const uint32_t bits = bits_of(value), dropped = bits << (exponent < 8 ? 11 : exponent < 16 ? 10 : 9);
  const bool outwards =
      source == DType::kFp16 ? dropped >> 30 >= ((bits >> 12 & 2) | 1) : dropped >> 18 >= (bits & 0x3fff);
  return !outwards ? Rounding::kTruncate : value < 0 ? Rounding::kFloor : Rounding::kCeil;
}

}  // namespace npulens
