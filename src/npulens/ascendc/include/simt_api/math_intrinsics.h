// The intrinsics of floats and integers: conversions, bit counts and parts of products.
#pragma once

#include "npulens/conversion.h"

NPULENS_WHOLE_NUMBER_CONVERSIONS(float, float)

constexpr int __float_as_int(float x) { return npulens::bits_of(x); }
constexpr unsigned __float_as_uint(float x) { return npulens::bits_of(x); }
constexpr float __int_as_float(int x) { return npulens::float_of(x); }
constexpr float __uint_as_float(unsigned x) { return npulens::float_of(x); }

constexpr float __fdividef(float x, float y) { return x / y; }
constexpr float __saturatef(float x) { return x >= 1 ? 1 : x > 0 ? x : 0; }

namespace npulens::simt {

constexpr uint64_t reversed_bits(uint64_t x) {
  x = (x & 0x5555555555555555) << 1 | (x >> 1 & 0x5555555555555555);
  x = (x & 0x3333333333333333) << 2 | (x >> 2 & 0x3333333333333333);
  return __builtin_bswap64((x & 0x0f0f0f0f0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f0f0f0f0f));
}

}  // namespace npulens::simt

#define NPULENS_BIT_FUNCTIONS(T, bits)                                                                 \
  constexpr unsigned T __brev(unsigned T x) { return npulens::simt::reversed_bits(x) >> (64 - bits); } \
  constexpr int __popc(unsigned T x) { return __builtin_popcountll(x); }                               \
  constexpr int __clz(unsigned T x) { return x ? __builtin_clzll(x) - (64 - bits) : bits; }            \
  constexpr int __ffs(unsigned T x) { return __builtin_ffsll(x); }                                     \
  constexpr unsigned T __brev(T x) { return __brev(static_cast<unsigned T>(x)); }                      \
  constexpr int __popc(T x) { return __popc(static_cast<unsigned T>(x)); }                             \
  constexpr int __clz(T x) { return __clz(static_cast<unsigned T>(x)); }                               \
  constexpr int __ffs(T x) { return __builtin_ffsll(x); }
NPULENS_BIT_FUNCTIONS(int, 32)
NPULENS_BIT_FUNCTIONS(long, 64)
NPULENS_BIT_FUNCTIONS(long long, 64)
#undef NPULENS_BIT_FUNCTIONS

// Each of the selector's four low digits picks one of the eight bytes of y and x.
constexpr unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  const auto byte = [=](int place) {
    return unsigned(uint8_t((uint64_t(y) << 32 | x) >> (selector >> place * 4 & 7) * 8)) << place * 8;
  };
  return byte(0) | byte(1) | byte(2) | byte(3);
}

// `u` is empty or the letter u. `Wide` and `Widest` have twice and four times the bits of T.
#define NPULENS_INTEGER_ARITHMETIC(u, T, Wide, Widest)                                                    \
  constexpr T __##u##hadd(T x, T y) { return ((Wide)x + y) >> 1; }                                        \
  constexpr T __##u##rhadd(T x, T y) { return ((Wide)x + y + 1) >> 1; }                                   \
  constexpr unsigned __##u##sad(T x, T y, unsigned z) { return z + (x < y ? (Wide)y - x : (Wide)x - y); } \
  constexpr T __##u##mul24(T x, T y) {                                                                    \
    return (Wide)(T(unsigned(x) << 8) >> 8) * (T(unsigned(y) << 8) >> 8);                                 \
  }                                                                                                       \
  constexpr T __##u##mulhi(T x, T y) { return (Wide)x * y >> 32; }                                        \
  constexpr Wide __##u##mul64hi(Wide x, Wide y) { return Widest(x) * y >> 64; }                           \
  constexpr Wide __mul_i32toi64(T x, T y) { return (Wide)x * y; }
NPULENS_INTEGER_ARITHMETIC(, int, long long, __int128_t)
NPULENS_INTEGER_ARITHMETIC(u, unsigned, unsigned long long, __uint128_t)
#undef NPULENS_INTEGER_ARITHMETIC
