// Short vectors. Each is aligned to its size, which for three members is that of four. Its
// operators work member by member.
#pragma once

#include "npulens/numbers.h"

namespace npulens::simt {

template <class T, int kLength>
struct ShortVector;

template <class T>
struct alignas(2 * sizeof(T)) ShortVector<T, 2> {
  using Element = T;
  T x, y;

  constexpr T& operator[](int index) { return index ? y : x; }
  constexpr T operator[](int index) const { return index ? y : x; }
};

template <class T>
struct alignas(4 * sizeof(T)) ShortVector<T, 3> {
  using Element = T;
  T x, y, z;

  constexpr T& operator[](int index) { return index < 2 ? (index ? y : x) : z; }
  constexpr T operator[](int index) const { return index < 2 ? (index ? y : x) : z; }
};

template <class T>
struct alignas(4 * sizeof(T)) ShortVector<T, 4> {
  using Element = T;
  T x, y, z, w;

  constexpr T& operator[](int index) { return index < 2 ? (index ? y : x) : (index == 2 ? z : w); }
  constexpr T operator[](int index) const { return index < 2 ? (index ? y : x) : (index == 2 ? z : w); }
};

template <class Result, class Function, class... T>
constexpr ShortVector<Result, 2> each(Function function, ShortVector<T, 2>... in) {
  return {Result(function(in.x...)), Result(function(in.y...))};
}
template <class Result, class Function, class... T>
constexpr ShortVector<Result, 3> each(Function function, ShortVector<T, 3>... in) {
  return {Result(function(in.x...)), Result(function(in.y...)), Result(function(in.z...))};
}
template <class Result, class Function, class... T>
constexpr ShortVector<Result, 4> each(Function function, ShortVector<T, 4>... in) {
  return {Result(function(in.x...)), Result(function(in.y...)), Result(function(in.z...)),
          Result(function(in.w...))};
}

// They are templates, so an operator that the kernel defines for itself takes precedence.
#define NPULENS_OPERATOR(op)                                                               \
  template <class T, int N>                                                                \
  constexpr auto operator op(ShortVector<T, N> a, ShortVector<T, N> b) {                   \
    return each<T>([](T x, T y) { return x op y; }, a, b);                                 \
  }                                                                                        \
  template <class T, int N>                                                                \
  constexpr auto operator op(ShortVector<T, N> a, typename ShortVector<T, N>::Element y) { \
    return each<T>([=](T x) { return x op y; }, a);                                        \
  }                                                                                        \
  template <class T, int N>                                                                \
  constexpr auto operator op(typename ShortVector<T, N>::Element x, ShortVector<T, N> b) { \
    return each<T>([=](T y) { return x op y; }, b);                                        \
  }                                                                                        \
  template <class T, int N, class Other>                                                   \
  constexpr ShortVector<T, N>& operator op## = (ShortVector<T, N> & a, Other b) {          \
    return a = a op b;                                                                     \
  }
NPULENS_OPERATOR(+)
NPULENS_OPERATOR(-)
NPULENS_OPERATOR(*)
NPULENS_OPERATOR(/)
#undef NPULENS_OPERATOR

template <class T, int N>
constexpr auto operator-(ShortVector<T, N> a) {
  return each<T>([](T x) { return -x; }, a);
}

}  // namespace npulens::simt

// The element types that come in twos, threes and fours, each with the stem of its names.
// clang-format off
#define NPULENS_SHORT_VECTORS(EACH)                                                                 \
  EACH(char, signed char) EACH(uchar, unsigned char) EACH(short, short) EACH(ushort, unsigned short) \
  EACH(int, int) EACH(uint, unsigned) EACH(long, long) EACH(ulong, unsigned long)                   \
  EACH(longlong, long long) EACH(ulonglong, unsigned long long) EACH(float, float)
// clang-format on

#define NPULENS_NAME(stem, T)                       \
  using stem##2 = npulens::simt::ShortVector<T, 2>; \
  using stem##3 = npulens::simt::ShortVector<T, 3>; \
  using stem##4 = npulens::simt::ShortVector<T, 4>;
NPULENS_SHORT_VECTORS(NPULENS_NAME)
#undef NPULENS_NAME

using half2 = npulens::simt::ShortVector<half, 2>;
using bfloat16x2_t = npulens::simt::ShortVector<bfloat16_t, 2>;
using float8_e4m3x2_t = npulens::simt::ShortVector<float8_e4m3_t, 2>;
using float8_e5m2x2_t = npulens::simt::ShortVector<float8_e5m2_t, 2>;
using hifloat8x2_t = npulens::simt::ShortVector<hifloat8_t, 2>;
