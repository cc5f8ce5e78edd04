#include "cube/conversions.h"

#include "core/dtypes.h"
#include "npulens/rounding.h"
#include "npulens/small_floats.h"

namespace npulens {
namespace {

template <class Sum>
Sum keep(Sum sum, QuantWord) {
  return sum;
}
template <class Narrow>
Narrow cast(float sum, QuantWord) {
  return sum;
}
half dequantise(int32_t sum, QuantWord word) {
  return std::clamp(word.scaled(sum), -kLargestHalf, kLargestHalf);
}
template <class Sum, class Result>
Result scale(Sum sum, QuantWord word) {
  return word.scaled(sum);
}
uint8_t scale_with_hybrid_rounding(float sum, QuantWord word) {
  const float value = word.scaled(sum);
  return small_float_code(DType::kHif8, value, hybrid_rounding(value, DType::kFp32));
}
template <class Sum>
uint8_t quantise(Sum sum, QuantWord word) {
  return word.quantised(sum);
}

// Converts rows of 16 accumulators into rows of 16 results.
template <class Sum, auto convert>
void convert_rows(uint8_t* target, const uint8_t* source, uint32_t rows, const QuantWord* words, bool relu) {
  auto* __restrict results = reinterpret_cast<decltype(convert(Sum{}, {}))*>(target);
  const Sum* __restrict sums = reinterpret_cast<const Sum*>(source);
  for (uint32_t row = 0; row < rows; ++row, sums += kColumns, results += kColumns)
    for (uint32_t i = 0; i < kColumns; ++i) results[i] = convert(relu && sums[i] < 0 ? 0 : sums[i], words[i]);
}

template <class Sum, class Result, auto convert>
constexpr Conversion conversion(QuantMode_t mode, const char* name, bool is_per_column = false) {
  return {mode, name, dtype_of<Sum>(), dtype_of<Result>(), is_per_column, convert_rows<Sum, convert>};
}

// A mode with one scale, and its twin with one for each column.
#define NPULENS_BOTH(mode, Sum, Result, ...)         \
  conversion<Sum, Result, __VA_ARGS__>(mode, #mode), \
      conversion<Sum, Result, __VA_ARGS__>(V##mode, "V" #mode, true)
#define NPULENS_SCALED(mode, Sum, Result) NPULENS_BOTH(mode, Sum, Result, scale<Sum, Result>)
constexpr Conversion kConversions[] = {
    conversion<float, float, keep<float>>(NoQuant, "NoQuant"),
    conversion<int32_t, int32_t, keep<int32_t>>(NoQuant, "NoQuant"),
    conversion<float, half, cast<half>>(F322F16, "F322F16"),
    conversion<float, bfloat16_t, cast<bfloat16_t>>(F322BF16, "F322BF16"),
    NPULENS_BOTH(DEQF16, int32_t, half, dequantise),
    NPULENS_BOTH(QF322B8_PRE, float, int8_t, quantise<float>),
    NPULENS_BOTH(REQ8, int32_t, int8_t, quantise<int32_t>),
    NPULENS_SCALED(QF322FP8_PRE, float, fp8_e4m3fn_t),
    NPULENS_SCALED(QF322HIF8_PRE, float, hifloat8_t),
    NPULENS_BOTH(QF322HIF8_PRE_HYBRID, float, hifloat8_t, scale_with_hybrid_rounding),
    NPULENS_SCALED(QS322BF16_PRE, int32_t, bfloat16_t),
    NPULENS_SCALED(QF322F16_PRE, float, half),
    NPULENS_SCALED(QF322BF16_PRE, float, bfloat16_t),
    NPULENS_SCALED(QF322F32_PRE, float, float),
};
#undef NPULENS_SCALED
#undef NPULENS_BOTH

bool can_turn(const Conversion& conversion, DType target, DType source) {
  return conversion.source == source &&
         conversion.target == (target == DType::kUint8 ? DType::kInt8 : target) &&
         (conversion.mode <= VREQ8 || is_dav_3510());
}

}  // namespace

QuantMode_t quant_mode_for(DType target, DType source, Scaling scaling, bool is_hybrid) {
  if (is_hybrid && target == DType::kHif8 && scaling != Scaling::kNone)
    return scaling == Scaling::kScalar ? QF322HIF8_PRE_HYBRID : VQF322HIF8_PRE_HYBRID;
  bool is_possible = false;
  for (const Conversion& each : kConversions) {
    if (!can_turn(each, target, source)) continue;
    is_possible = true;
    if (scaling == (each.is_per_column     ? Scaling::kPerColumn
                    : each.mode > F322BF16 ? Scaling::kScalar
                                           : Scaling::kNone))
      return each.mode;
  }
  if (!is_possible)
    fault("bad-argument", "Sums of %s cannot leave L0C as %s.", name_of(source), name_of(target));
  fault("bad-argument", "Sums of %s leave L0C as %s only %s.", name_of(source), name_of(target),
        scaling == Scaling::kNone ? "with a scale, such as that of SetQuantScalar or SetQuantVector"
                                  : "without a scale");
}

const Conversion& conversion_of(DType target, DType source, QuantMode_t mode) {
  const Conversion* fitting = nullptr;
  for (const Conversion& each : kConversions) {
    if (!can_turn(each, target, source)) continue;
    if (each.mode == mode) return each;
    if (!fitting) fitting = &each;
  }
  if (!fitting) fault("bad-argument", "Fixpipe cannot turn %s into %s.", name_of(source), name_of(target));
  fault("bad-argument", "Fixpipe's quantPre does not turn %s into %s. Use QuantMode_t::%s.", name_of(source),
        name_of(target), fitting->name);
}

}  // namespace npulens
