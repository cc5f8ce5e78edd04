// The extreme values of a type, as a scalar or filling a tensor.
#pragma once

#include "basic/vector_move.h"

namespace AscendC {

template <class T>
struct NumericLimits {
 private:
  static constexpr bool kIsInteger = std::is_integral_v<T>;
  static constexpr int kFractionBits = std::is_same_v<T, half> ? 10 : std::is_same_v<T, float> ? 23 : 7;
  static constexpr uint64_t kTopBit = uint64_t(1) << (8 * sizeof(T) - 1), kLeastNormal = 1 << kFractionBits;
  static constexpr uint64_t kInfinity = kTopBit - kLeastNormal;
  static constexpr uint64_t kLeastInteger = std::is_signed_v<T> ? kTopBit : 0;

  static constexpr T with_bits(uint64_t bits) {
    static_assert(kIsInteger || npulens::is_one_of<T, half, bfloat16_t, float>,
                  "NumericLimits takes integers, half, bfloat16_t and float.");
    if constexpr (kIsInteger)
      return T(bits);
    else
      return __builtin_bit_cast(T, std::conditional_t<sizeof(T) == 2, uint16_t, uint32_t>(bits));
  }

 public:
#define NPULENS_LIMIT(name, bits)                       \
  static constexpr T name() { return with_bits(bits); } \
  static void name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, name(), count); }
#define NPULENS_FLOAT_LIMIT(name, bits)                              \
  static constexpr T name() {                                        \
    static_assert(!kIsInteger, "An integer type has no " #name "."); \
    return with_bits(bits);                                          \
  }                                                                  \
  static void name(const LocalTensor<T>& dst, uint32_t count) { Duplicate(dst, name(), count); }
  NPULENS_LIMIT(Max, (kIsInteger ? kLeastInteger : kInfinity) - 1)
  NPULENS_LIMIT(Lowest, kIsInteger ? kLeastInteger : kTopBit | (kInfinity - 1))
  NPULENS_LIMIT(Min, kIsInteger ? kLeastInteger : kLeastNormal)
  NPULENS_FLOAT_LIMIT(Infinity, kInfinity)
  NPULENS_FLOAT_LIMIT(NegativeInfinity, kTopBit | kInfinity)
  NPULENS_FLOAT_LIMIT(QuietNaN, kInfinity | kLeastNormal / 2)
  NPULENS_FLOAT_LIMIT(SignalingNaN, kInfinity | kLeastNormal / 4)
  NPULENS_FLOAT_LIMIT(DeNormMin, 1)
#undef NPULENS_LIMIT
#undef NPULENS_FLOAT_LIMIT
};

}  // namespace AscendC
