// A pack is as many 32-bit lanes as one of the host's SIMD registers holds. The compilers' vector
// extension turns this arithmetic into AVX, SSE or NEON at any optimisation level.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace npulens::vec {

#if defined(__AVX2__)
constexpr size_t kPackLanes = 8;
#else
constexpr size_t kPackLanes = 4;
#endif

using Floats = float __attribute__((vector_size(4 * kPackLanes)));
using Ints = int32_t __attribute__((vector_size(4 * kPackLanes)));
using Words = uint32_t __attribute__((vector_size(4 * kPackLanes)));

constexpr float kInfinity = __builtin_inff();
constexpr float kNan = __builtin_nanf("");
constexpr uint32_t kSignBit = 0x80000000;

template <typename T>
T load_as(const void* from) {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename T>
void put(void* to, T value) {
  std::memcpy(to, &value, sizeof value);
}

inline Floats splat(float value) { return value - Floats{}; }
inline Floats to_floats(Ints values) { return __builtin_convertvector(values, Floats); }
inline Ints to_ints(Floats values) { return __builtin_convertvector(values, Ints); }

inline Floats magnitude(Floats x) { return Floats(Words(x) & ~kSignBit); }
inline Floats with_sign_of(Floats x, Floats size) { return Floats(Words(size) | (Words(x) & kSignBit)); }
inline Floats power_of_two(Ints exponent) { return Floats((exponent + 127) << 23); }
inline Ints exponent_of(Floats x) { return (Ints(magnitude(x)) >> 23) - 127; }

// The even lanes of two packs, and the odd ones.
struct Unzipped {
  Floats evens, odds;
};
inline Unzipped unzip(Floats low, Floats high) {
#if defined(__clang__)
#define NPULENS_SHUFFLE(...) __builtin_shufflevector(low, high, __VA_ARGS__)
#else
#define NPULENS_SHUFFLE(...) __builtin_shuffle(low, high, Ints{__VA_ARGS__})
#endif
#if defined(__AVX2__)
  return {NPULENS_SHUFFLE(0, 2, 4, 6, 8, 10, 12, 14), NPULENS_SHUFFLE(1, 3, 5, 7, 9, 11, 13, 15)};
#else
  return {NPULENS_SHUFFLE(0, 2, 4, 6), NPULENS_SHUFFLE(1, 3, 5, 7)};
#endif
#undef NPULENS_SHUFFLE
}

// NaN passes through.
inline Floats clamp(Floats x, float low, float high) {
  x = x < low ? splat(low) : x;
  return x > high ? splat(high) : x;
}

// As on the device, NaN wins and -0 is less than +0.
inline Floats maximum(Floats a, Floats b) {
  Floats tied = a == b ? Floats(Words(a) & Words(b)) : splat(kNan);
  return a > b ? a : b > a ? b : tied;
}

inline Floats minimum(Floats a, Floats b) { return -maximum(-a, -b); }
inline Floats relu(Floats x) { return x <= 0 ? Floats{} : x; }

inline Floats square_root(Floats x) {
#if defined(__AVX2__)
  return __builtin_ia32_sqrtps256(x);
#else
  for (size_t lane = 0; lane < kPackLanes; ++lane) x[lane] = __builtin_sqrtf(x[lane]);
  return x;
#endif
}

// ln 2 in two parts, of which the first has so few bits that its multiples are exact.
constexpr float kLn2High = 0.693359375f;
constexpr float kLn2Low = -2.12194440e-4f;

// e^x = 2^k e^r with |r| <= ln(2) / 2, and e^r from its Taylor series.
inline Floats exponential(Floats x) {
  Floats bounded = x == x ? clamp(x, -105, 90) : Floats{};
  Ints k = to_ints(bounded * 1.44269504f + with_sign_of(bounded, splat(0.5f)));
  Floats exact = bounded - to_floats(k) * kLn2High, rest = to_floats(k) * kLn2Low, r = exact - rest;
  Floats series = splat(1.f / 5040);
  series = series * r + 1.f / 720;
  series = series * r + 1.f / 120;
  series = series * r + 1.f / 24;
  series = series * r + 1.f / 6;
  series = series * r + 1.f / 2;
  // 2^k comes in two factors because it alone may overflow or be subnormal.
  Floats result = (series * r * r - rest + exact + 1) * power_of_two(k >> 1) * power_of_two(k - (k >> 1));
  return x == x ? result : x;
}

// ln x = k ln 2 + ln(1 + f) with 1 + f within a factor of sqrt(2) of 1, and ln(1 + f) = 2 atanh(f / (2 + f)).
inline Floats logarithm(Floats x) {
  constexpr uint32_t kSqrtHalfBits = 0x3F3504F3;
  Ints subnormal = x < 0x1p-126f;
  Words shifted = Words(subnormal ? x * 0x1p23f : x) - kSqrtHalfBits;
  Floats k = to_floats((Ints(shifted) >> 23) - (subnormal & 23));
  Floats f = Floats((shifted & 0x7FFFFF) + kSqrtHalfBits) - 1;
  Floats s = f / (2 + f), z = s * s, half_square = 0.5f * f * f;
  Floats series = z * (2.f / 3 + z * (2.f / 5 + z * (2.f / 7 + z * (2.f / 9))));
  Floats result = k * kLn2High + (f - (half_square - (s * (half_square + series) + k * kLn2Low)));
  result = x == kInfinity ? x : result;
  return x > 0 ? result : x == 0 ? splat(-kInfinity) : splat(kNan);
}

}  // namespace npulens::vec
