// One number to another type, in a given rounding mode. Every SIMT conversion is `convert`:
//
//   __float2half_ru_sat(x)  is  convert<half>(x, Rounding::kCeil, true)
#pragma once

#include "npulens/rounding.h"
#include "npulens/vector.h"
#include "simt_api/vector_types.h"

namespace npulens::simt {

// Between equal types, the result is a whole number.
template <class To, class From>
To convert(From value, Rounding rounding = Rounding::kNearestEven, bool asks_to_saturate = false) {
  if constexpr (std::is_integral_v<To>) {
    return saturated_integer<To>(round_to_integer(value, rounding));
  } else if constexpr (kSmallFloatType<To> != DType::kNone) {
    return To::from_bits(
        small_float_code(dtype_of<To>(), value, rounding, conversion_saturates(asks_to_saturate)));
  } else {
    const double exact = std::is_same_v<To, From> ? round_to_integer(value, rounding) : as_double(value);
    return round_to_format(exact, dtype_of<To>(), rounding, asks_to_saturate);
  }
}

template <class To, class From>
To convert(ShortVector<From, 2> pair, Rounding rounding = Rounding::kNearestEven,
           bool asks_to_saturate = false) {
  using Element = typename To::Element;
  return each<Element>([=](From x) { return convert<Element>(x, rounding, asks_to_saturate); }, pair);
}

}  // namespace npulens::simt

#define NPULENS_ROUNDING(name, To, From, rounding, saturates) \
  inline To name(From x) { return npulens::simt::convert<To>(x, npulens::Rounding::rounding, saturates); }

// A function for each rounding mode: `stem`_rn`suffix`, and so on.
#define NPULENS_IN_EACH_MODE(stem, suffix, To, From, saturates)          \
  NPULENS_ROUNDING(stem##_rn##suffix, To, From, kNearestEven, saturates) \
  NPULENS_ROUNDING(stem##_rz##suffix, To, From, kTruncate, saturates)    \
  NPULENS_ROUNDING(stem##_rd##suffix, To, From, kFloor, saturates)       \
  NPULENS_ROUNDING(stem##_ru##suffix, To, From, kCeil, saturates)        \
  NPULENS_ROUNDING(stem##_rna##suffix, To, From, kNearestAway, saturates)
#define NPULENS_ROUNDINGS(stem, To, From) NPULENS_IN_EACH_MODE(stem, , To, From, false)
#define NPULENS_SATURATING_ROUNDINGS(stem, To, From) NPULENS_IN_EACH_MODE(stem, _sat, To, From, true)

// Of a floating-point type: to whole numbers of its own, and to and from each integer type.
#define NPULENS_WHOLE_NUMBER_CONVERSIONS(word, T)          \
  NPULENS_ROUNDINGS(__##word##2##word, T, T)               \
  NPULENS_ROUNDINGS(__##word##2int, int, T)                \
  NPULENS_ROUNDINGS(__##word##2uint, unsigned, T)          \
  NPULENS_ROUNDINGS(__##word##2ll, long long, T)           \
  NPULENS_ROUNDINGS(__##word##2ull, unsigned long long, T) \
  NPULENS_ROUNDINGS(__int2##word, T, int)                  \
  NPULENS_ROUNDINGS(__uint2##word, T, unsigned)            \
  NPULENS_ROUNDINGS(__ll2##word, T, long long)             \
  NPULENS_ROUNDINGS(__ull2##word, T, unsigned long long)
