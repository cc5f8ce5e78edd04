#include "npulens/conversion.h"

#include <math.h>

#include "simt_api/narrow_functions.h"

namespace npulens::simt {
namespace {

struct Format {
  int fraction_bits, least_exponent;
  double largest;
};

constexpr Format format_of(DType dtype) {
  if (dtype == DType::kFp16) return {10, -14, 65504};
  return dtype == DType::kBf16 ? Format{7, -126, 0x1.fep127} : Format{23, -126, ASCRT_MAX_NORMAL_F};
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

bool saturates(bool asked) {
  const uint64_t control = vec::control_register();
  return control >> vec::kControlDecidesBit & 1 ? !(control >> vec::kKeepsInfinityBit & 1) : asked;
}

float round_to_format(double value, DType dtype, Rounding rounding, bool asks_to_saturate) {
  const Format format = format_of(dtype);
  const double unit = last_place(value, format), rounded = round_to_integer(value / unit, rounding) * unit;
  if (fabs(rounded) <= format.largest) return rounded;
  if (dtype != DType::kFp32 && saturates(asks_to_saturate))
    return isnan(value) ? 0 : copysign(format.largest, value);
  if (!isfinite(value)) return value;
  const bool shrinks = rounding == Rounding::kTruncate || rounding == Rounding::kOdd ||
                       rounding == (value > 0 ? Rounding::kFloor : Rounding::kCeil);
  return copysign(shrinks ? format.largest : INFINITY, value);
}

double fused_multiply_add(float x, float y, float z) {
  const double product = double(x) * y, sum = product + z;
  const double lost = fabs(product) > fabs(z) ? product - sum + z : z - sum + product;
  const bool is_odd = __builtin_bit_cast(uint64_t, sum) & 1;
  return !lost || is_odd || !isfinite(sum) ? sum : nextafter(sum, copysign(INFINITY, lost));
}

}  // namespace npulens::simt
