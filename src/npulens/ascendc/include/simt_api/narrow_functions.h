// What half and bfloat16 share, alone and in pairs. They are overloads and not templates, so that arguments
// convert: asc_fp16.h and asc_bf16.h each expand NPULENS_NARROW_FUNCTIONS once.
#pragma once

#include "simt_api/math_functions.h"
#include "simt_api/vector_functions.h"

namespace npulens::simt {

// A result, rounded to nearest even. Only an infinity or a NaN can be one that saturates.
template <class T, class Exact>
T narrowed(Exact value) {
  constexpr uint16_t kExponent = T(__builtin_inff()).bits;
  const T nearest = value;
  return (nearest.bits & kExponent) == kExponent ? convert<T>(value) : nearest;
}

// x y + z, where a sum that a double cannot hold is rounded to odd.
double fused_multiply_add(float x, float y, float z);

// Zero is larger than minus zero, and a NaN loses to a number.
template <class T>
constexpr T larger_number(T x, T y) {
  return x == y ? T::from_bits(x.bits & y.bits) : x > y || y != y ? x : y;
}

}  // namespace npulens::simt

#define NPULENS_PAIRWISE(function, T, ...) \
  npulens::simt::each<T>([](auto... members) { return function(members...); }, __VA_ARGS__)
#define NPULENS_NARROW_OF_ONE(name, pair_name, T, T2, result) \
  inline T name(T x) { return result; }                       \
  inline T2 pair_name(T2 x) { return NPULENS_PAIRWISE(name, T, x); }
#define NPULENS_NARROW_OF_TWO(stem, suffix, T, T2, result) \
  inline T __h##stem##suffix(T x, T y) { return result; }  \
  inline T2 __h##stem##x2##suffix(T2 x, T2 y) { return NPULENS_PAIRWISE(__h##stem##suffix, T, x, y); }
#define NPULENS_NARROW_OF_THREE(stem, suffix, T, T2, result)   \
  inline T __h##stem##suffix(T x, T y, T z) { return result; } \
  inline T2 __h##stem##x2##suffix(T2 x, T2 y, T2 z) {          \
    return NPULENS_PAIRWISE(__h##stem##suffix, T, x, y, z);    \
  }
#define NPULENS_NARROW_MATHS(stem, T, T2, result) \
  NPULENS_NARROW_OF_ONE(h##stem, h2##stem, T, T2, npulens::simt::narrowed<T>(result))

// Of pairs: as ones and zeros, as a mask of 16 bits each, and whether it holds for both members.
#define NPULENS_PAIR_COMPARISON(stem, T, T2, holds)                       \
  inline T2 __h##stem##x2(T2 a, T2 b) {                                   \
    return npulens::simt::each<T>([](T x, T y) { return holds; }, a, b);  \
  }                                                                       \
  inline unsigned __h##stem##x2_mask(T2 a, T2 b) {                        \
    const T2 ones = __h##stem##x2(a, b);                                  \
    return (ones.x.bits ? 0xffffu : 0) | (ones.y.bits ? 0xffff0000u : 0); \
  }                                                                       \
  inline bool __hb##stem##x2(T2 a, T2 b) { return __h##stem##x2_mask(a, b) == ~0u; }
// A NaN meets the comparisons that end in u. Of the others it meets only __hne of single numbers.
#define NPULENS_NARROW_COMPARISON(stem, op, T, T2)                          \
  inline bool __h##stem(T x, T y) { return x op y; }                        \
  inline bool __h##stem##u(T x, T y) { return x op y || x != x || y != y; } \
  NPULENS_PAIR_COMPARISON(stem, T, T2, x op y&& x == x && y == y)           \
  NPULENS_PAIR_COMPARISON(stem##u, T, T2, __h##stem##u(x, y))

// `word` and `pair_word` stand for the two types in the names of conversions.
// clang-format off
#define NPULENS_NARROW_FUNCTIONS(T, T2, word, pair_word)                                                     \
  NPULENS_NARROW_OF_ONE(__hneg, __hnegx2, T, T2, -x)                                                         \
  NPULENS_NARROW_OF_ONE(__habs, __habsx2, T, T2, T::from_bits(x.bits & 0x7fff))                              \
  NPULENS_NARROW_OF_TWO(add, , T, T2, npulens::simt::narrowed<T>(float(x) + float(y)))                       \
  NPULENS_NARROW_OF_TWO(sub, , T, T2, npulens::simt::narrowed<T>(float(x) - float(y)))                       \
  NPULENS_NARROW_OF_TWO(mul, , T, T2, npulens::simt::narrowed<T>(float(x) * float(y)))                       \
  NPULENS_NARROW_OF_TWO(div, , T, T2, npulens::simt::narrowed<T>(float(x) / float(y)))                       \
  NPULENS_NARROW_OF_TWO(max, , T, T2, npulens::simt::larger_number(x, y))                                    \
  NPULENS_NARROW_OF_TWO(min, , T, T2, -__hmax(-x, -y))                                                       \
  NPULENS_NARROW_OF_TWO(max, _nan, T, T2, x != x ? x : y != y ? y : __hmax(x, y))                            \
  NPULENS_NARROW_OF_TWO(min, _nan, T, T2, -__hmax_nan(-x, -y))                                               \
  NPULENS_NARROW_OF_THREE(fma, , T, T2, npulens::simt::narrowed<T>(npulens::simt::fused_multiply_add(x, y, z))) \
  NPULENS_NARROW_OF_THREE(fma, _relu, T, T2, __hmax_nan(__hfma(x, y, z), T(0)))                              \
  inline T2 __hcmadd(T2 a, T2 b, T2 c) {                                                                     \
    return {__hfma(-a.y, b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};              \
  }                                                                                                          \
                                                                                                             \
  NPULENS_NARROW_COMPARISON(eq, ==, T, T2) NPULENS_NARROW_COMPARISON(ne, !=, T, T2)                          \
  NPULENS_NARROW_COMPARISON(lt, <, T, T2) NPULENS_NARROW_COMPARISON(le, <=, T, T2)                           \
  NPULENS_NARROW_COMPARISON(gt, >, T, T2) NPULENS_NARROW_COMPARISON(ge, >=, T, T2)                           \
  inline bool __hisnan(T x) { return x != x; }                                                               \
  inline bool __hisinf(T x) { return __habs(x) == ASCRT_INF_F; }                                             \
  inline T2 __isnanx2(T2 x) { return NPULENS_PAIRWISE(__hisnan, T, x); }                                     \
                                                                                                             \
  NPULENS_NARROW_MATHS(ceil, T, T2, ceilf(x)) NPULENS_NARROW_MATHS(floor, T, T2, floorf(x))                  \
  NPULENS_NARROW_MATHS(rint, T, T2, rintf(x)) NPULENS_NARROW_MATHS(trunc, T, T2, truncf(x))                  \
  NPULENS_NARROW_MATHS(sin, T, T2, sinf(x)) NPULENS_NARROW_MATHS(cos, T, T2, cosf(x))                        \
  NPULENS_NARROW_MATHS(exp, T, T2, expf(x)) NPULENS_NARROW_MATHS(log, T, T2, logf(x))                        \
  NPULENS_NARROW_MATHS(exp2, T, T2, exp2f(x)) NPULENS_NARROW_MATHS(log2, T, T2, log2f(x))                    \
  NPULENS_NARROW_MATHS(exp10, T, T2, exp10f(x)) NPULENS_NARROW_MATHS(log10, T, T2, log10f(x))                \
  NPULENS_NARROW_MATHS(sqrt, T, T2, sqrtf(x)) NPULENS_NARROW_MATHS(rsqrt, T, T2, rsqrtf(x))                  \
  NPULENS_NARROW_MATHS(tanh, T, T2, tanhf(x)) NPULENS_NARROW_MATHS(rcp, T, T2, 1 / float(x))                 \
                                                                                                             \
  NPULENS_WHOLE_NUMBER_CONVERSIONS(word, T)                                                                  \
  NPULENS_ROUNDINGS(__float2##word, T, float)                                                                \
  NPULENS_ROUNDINGS(__float22##pair_word, T2, float2)                                                        \
  NPULENS_SATURATING_ROUNDINGS(__float2##word, T, float)                                                     \
  NPULENS_SATURATING_ROUNDINGS(__float22##pair_word, T2, float2)                                             \
  inline T __float2##word(float x) { return npulens::simt::narrowed<T>(x); }                                 \
  inline T2 __floats2##pair_word##_rn(float x, float y) { return {__float2##word(x), __float2##word(y)}; }   \
  inline T2 __float2##pair_word##_rn(float x) { return __floats2##pair_word##_rn(x, x); }                    \
  constexpr float __##word##2float(T x) { return x; }                                                        \
  constexpr float2 __##pair_word##2float2(T2 a) { return {a.x, a.y}; }                                       \
  constexpr T __ushort_as_##word(unsigned short bits) { return T::from_bits(bits); }                         \
                                                                                                             \
  constexpr T __low2##word(T2 a) { return a.x; }                                                             \
  constexpr T __high2##word(T2 a) { return a.y; }                                                            \
  constexpr float __low2float(T2 a) { return a.x; }                                                          \
  constexpr float __high2float(T2 a) { return a.y; }                                                         \
  constexpr T2 __##word##2##pair_word(T x) { return {x, x}; }                                                \
  constexpr T2 __halves2##pair_word(T x, T y) { return {x, y}; }                                             \
  constexpr T2 __low2##pair_word(T2 a) { return {a.x, a.x}; }                                                \
  constexpr T2 __high2##pair_word(T2 a) { return {a.y, a.y}; }                                               \
  constexpr T2 __lows2##pair_word(T2 a, T2 b) { return {a.x, b.x}; }                                         \
  constexpr T2 __highs2##pair_word(T2 a, T2 b) { return {a.y, b.y}; }                                        \
  constexpr T2 __lowhigh2highlow(T2 a) { return {a.y, a.x}; }
// clang-format on
