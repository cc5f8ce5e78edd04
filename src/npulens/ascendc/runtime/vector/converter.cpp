#include "converter.h"

#include <cmath>

namespace npulens::vec {
namespace {

constexpr Rounding kHybrid = Rounding(7);

double real_of(uint64_t bits, DType dtype) {
  if (dtype == DType::kFp64) return scalar_from<double>(bits);
  return bits_in(dtype) <= 8 ? small_float_values(dtype)[bits] : read_float(bits, dtype);
}

// Of a value that `dtype` holds exactly.
uint64_t exact_bits(float value, DType dtype) {
  return dtype == DType::kFp16   ? HalfFormat::narrow(value)
         : dtype == DType::kBf16 ? BFloatFormat::narrow(value)
                                 : bits_of(value);
}

double to_double(int64_t value, Rounding rounding) {
  const int dropped = 11 - __builtin_clzll((value < 0 ? -uint64_t(value) : value) | 1);
  if (dropped <= 0) return value;
  // The last bit kept and those dropped are rounded as a number from 0 to 2.
  const int64_t tail = value % (int64_t(2) << dropped);
  const double units = npulens::round_to_integer(std::ldexp(tail, -dropped), rounding);
  return double(value - tail) + std::ldexp(units, dropped);
}

}  // namespace

Converter::Converter(DType from, DType to, Rounding rounding)
    : from_(from),
      to_(to),
      rounding_(rounding),
      wraps_(current_overflow().casts_wrap),
      saturates_(conversion_saturates(true)),
      keeps_nan_(to != DType::kHif8 && control_register() >> kKeepsNanBit & 1) {}

uint64_t Converter::operator()(uint64_t bits) const {
  return is_float(from_) ? from_real(real_of(bits, from_)) : from_integer(integer_of(bits, from_));
}

uint64_t Converter::from_integer(Wide value) const {
  if (to_ == DType::kFp64) return scalar_bits(to_double(value, rounding_));
  if (is_float(to_)) return from_real(as_double(int64_t(value)));
  return wraps_ ? value : saturated(value, to_);
}

uint64_t Converter::from_real(double value) const {
  if (!is_float(to_))
    return from_integer(saturated_integer<int64_t>(npulens::round_to_integer(value, rounding_)));
  if (from_ == to_) return exact_bits(npulens::round_to_integer(value, rounding_), to_);
  if (bits_in(to_) > 8) return exact_bits(round_to_format(value, to_, rounding_, true), to_);
  const Rounding rounding = rounding_ == kHybrid ? hybrid_rounding(value, from_) : rounding_;
  return small_float_code(to_, value, rounding, saturates_ && !(keeps_nan_ && std::isnan(value)));
}

}  // namespace npulens::vec
