// Counting and finding the bits of a scalar, under their present names and their older ones.
#pragma once

#include <stdint.h>

namespace AscendC {

template <int countValue>
constexpr int64_t GetBitCount(uint64_t valueIn) {
  static_assert(countValue == 0 || countValue == 1, "GetBitCount counts the bits that are 0, or 1.");
  return __builtin_popcountll(countValue ? valueIn : ~valueIn);
}

// The place of the lowest such bit, or -1.
template <int countValue>
constexpr int64_t GetSFFValue(uint64_t valueIn) {
  static_assert(countValue == 0 || countValue == 1, "GetSFFValue finds a bit that is 0, or 1.");
  return __builtin_ffsll(countValue ? valueIn : ~valueIn) - 1;
}

constexpr int64_t CountLeadingZero(uint64_t valueIn) { return valueIn ? __builtin_clzll(valueIn) : 64; }

constexpr int64_t CountBitsCntSameAsSignBit(int64_t valueIn) {
  const uint64_t unlike_sign = valueIn < 0 ? ~valueIn : valueIn;
  return unlike_sign ? CountLeadingZero(unlike_sign) - 1 : -1;
}

template <int countValue>
constexpr int64_t ScalarGetCountOfValue(uint64_t valueIn) {
  return GetBitCount<countValue>(valueIn);
}

template <int countValue>
constexpr int64_t ScalarGetSFFValue(uint64_t valueIn) {
  return GetSFFValue<countValue>(valueIn);
}

constexpr int64_t ScalarCountLeadingZero(uint64_t valueIn) { return CountLeadingZero(valueIn); }

}  // namespace AscendC
