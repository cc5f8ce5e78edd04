// The device's number types. They are structs, so every compiler rounds them alike: to nearest even, at
// each operation.
#pragma once

#include <stdint.h>

#include <type_traits>

#include "npulens/generated.h"
#include "npulens/small_floats.h"

namespace npulens {

constexpr uint32_t bits_of(float value) { return __builtin_bit_cast(uint32_t, value); }
constexpr float float_of(uint32_t bits) { return __builtin_bit_cast(float, bits); }

// Rounding to odd lets a second rounding, to a narrower type, come out as if it were the only one.
constexpr float round_to_odd(double value) {
  const float nearest = float(value);
  if (nearest == value || value != value || bits_of(nearest) % 2) return nearest;
  const bool grew = value > 0 ? nearest > value : nearest < value;
  return float_of(bits_of(nearest) + (grew ? -1 : 1));
}

struct HalfFormat {
  static constexpr float widen(uint16_t bits) {
    const uint32_t sign = uint32_t(bits & 0x8000) << 16, rest = bits & 0x7fff;
    if (rest >= 0x7c00) return float_of(sign | 0x7f800000 | rest << 13);
    if (rest < 0x400) return float_of(sign | bits_of(float(rest) * 0x1p-24f));
    return float_of(sign | ((rest << 13) + 0x38000000));
  }
  static constexpr uint16_t narrow(float value) {
    const uint32_t sign = bits_of(value) >> 16 & 0x8000, rest = bits_of(value) & 0x7fffffff;
    if (rest >= 0x47800000) return sign | (rest > 0x7f800000 ? 0x7e00 : 0x7c00);
    // Adding a half leaves exactly the subnormal's bits, rounded, at the bottom of the float.
    if (rest < 0x38800000) return sign | (bits_of(float_of(rest) + 0.5f) - bits_of(0.5f));
    return sign | (rest - 0x38000000 + 0xfff + (rest >> 13 & 1)) >> 13;
  }
};

struct BFloatFormat {
  static constexpr float widen(uint16_t bits) { return float_of(uint32_t(bits) << 16); }
  static constexpr uint16_t narrow(float value) {
    const uint32_t bits = bits_of(value);
    return value != value ? bits >> 16 | 0x40 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  }
};

template <class Format>
struct Float16 {
  uint16_t bits;

  Float16() = default;
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T> || std::is_enum_v<T>>>
  constexpr Float16(T value)
      : bits(Format::narrow(std::is_same_v<T, float> ? float(value) : round_to_odd(double(value)))) {}
  template <class Other>
  constexpr Float16(Float16<Other> value) : Float16(float(value)) {}
  static constexpr Float16 from_bits(uint16_t bits) { return __builtin_bit_cast(Float16, bits); }

  constexpr operator float() const { return Format::widen(bits); }
  constexpr Float16 operator-() const { return from_bits(bits ^ 0x8000); }

  // With an integer the result stays narrow; with a float or a double, the built-in operator applies.
  template <class T>
  static constexpr bool kStaysNarrow = std::is_integral_v<T> || std::is_same_v<T, Float16>;

#define NPULENS_ARITHMETIC(op)                                                                          \
  template <class A, class T, std::enable_if_t<std::is_same_v<A, Float16> && kStaysNarrow<T>, int> = 0> \
  friend constexpr Float16 operator op(A a, T b) {                                                      \
    return float(a) op float(Float16(b));                                                               \
  }                                                                                                     \
  template <class T, std::enable_if_t<std::is_integral_v<T>, long> = 0>                                 \
  friend constexpr Float16 operator op(T a, Float16 b) {                                                \
    return float(Float16(a)) op float(b);                                                               \
  }                                                                                                     \
  template <class T>                                                                                    \
  constexpr Float16& operator op## = (T b) {                                                            \
    return *this = *this op b;                                                                          \
  }
  NPULENS_ARITHMETIC(+)
  NPULENS_ARITHMETIC(-)
  NPULENS_ARITHMETIC(*)
  NPULENS_ARITHMETIC(/)
#undef NPULENS_ARITHMETIC
};

// Two to a byte, the first in the low bits. Only tensors hold them.
struct Int4 {
  Int4() = default;
  constexpr Int4(int value) : storage(value & 15) {}
  uint8_t storage;
};

template <class Part>
struct Complex {
  Complex() = default;
  constexpr Complex(Part real, Part imag = Part(0)) : real(real), imag(imag) {}
  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  constexpr Complex(T value) : Complex(Part(value), Part(0)) {}
  Part real, imag;
};

}  // namespace npulens

using half = npulens::Float16<npulens::HalfFormat>;
using bfloat16_t = npulens::Float16<npulens::BFloatFormat>;
using int4b_t = npulens::Int4;
using complex32 = npulens::Complex<half>;
using complex64 = npulens::Complex<float>;

namespace npulens {

template <class Qualified>
constexpr DType dtype_of() {
  using T = std::remove_cv_t<Qualified>;
  constexpr bool sign = std::is_signed_v<T>;
  if (std::is_same_v<T, half>) return DType::kFp16;
  if (std::is_same_v<T, bfloat16_t>) return DType::kBf16;
  if (std::is_same_v<T, int4b_t>) return DType::kInt4;
  if (std::is_same_v<T, complex32>) return DType::kComplex32;
  if (std::is_same_v<T, complex64>) return DType::kComplex64;
  if (kSmallFloatType<T> != DType::kNone) return kSmallFloatType<T>;
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? DType::kFp32 : DType::kFp64;
  if (!std::is_integral_v<T>) return DType::kNone;
  if (sizeof(T) == 1) return sign ? DType::kInt8 : DType::kUint8;
  if (sizeof(T) == 2) return sign ? DType::kInt16 : DType::kUint16;
  if (sizeof(T) == 4) return sign ? DType::kInt32 : DType::kUint32;
  return sign ? DType::kInt64 : DType::kUint64;
}

constexpr uint32_t bits_in(DType dtype) { return kDTypeBits[int(dtype)]; }

template <class T>
constexpr uint64_t bytes_in(uint64_t elements) {
  return bits_in(dtype_of<T>()) == 4 ? elements / 2 : elements * sizeof(T);
}

template <class T>
constexpr uint64_t elements_in(uint64_t bytes) {
  return bits_in(dtype_of<T>()) == 4 ? bytes * 2 : bytes / sizeof(T);
}

template <class T, class... Options>
constexpr bool is_one_of = (std::is_same_v<T, Options> || ...);

// Calls `body` with a value of the C++ type behind `dtype`. False if that is none of `Types`.
template <class... Types, class Body>
bool with_type(DType dtype, Body&& body) {
  return ((dtype == dtype_of<Types>() && (body(Types{}), true)) || ...);
}

}  // namespace npulens
