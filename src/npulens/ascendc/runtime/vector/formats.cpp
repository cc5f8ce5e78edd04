#include "formats.h"

#include "halves.h"

namespace npulens::vec {
namespace {

Floats saturate(Floats x, float largest) { return x == x ? clamp(x, -largest, largest) : Floats{}; }

// Scaled so that a half's last bit is worth one, rounding to a half is rounding to an integer.
Floats round_to_half(Floats x, Rounding rounding) {
  constexpr float kJustUnderOverflow = 0x1.FFFFFEp15f;
  const Floats bounded = clamp(x, -kJustUnderOverflow, kJustUnderOverflow);
  const Ints exponent = to_ints(clamp(to_floats(exponent_of(bounded)), -14, 15));
  const Floats units = round_to_integer(bounded * power_of_two(10 - exponent), rounding);
  return magnitude(x) < kInfinity ? units * power_of_two(exponent - 10) : x;
}

// The last bit kept and the sixteen dropped are rounded as a number from 0 to 2.
Halves narrow_to_bfloats(Floats x, Rounding rounding) {
  const Words bits = Words(x);
  const Floats tail = with_sign_of(x, to_floats(Ints(bits & 0x1FFFF)) * 0x1p-16f);
  const Words rounded = (bits >> 16 & 0xFFFE) + Words(to_ints(magnitude(round_to_integer(tail, rounding))));
  return __builtin_convertvector(x == x ? rounded : bits >> 16 | 0x40, Halves);
}

void write_halves(uint16_t* data, size_t lanes, const float* values, bool saturates, Rounding rounding) {
  if (!saturates && rounding <= Rounding::kNearestEven)
    return map_packs<uint16_t, Floats>(data, values, lanes, narrow_to_halves);
  map_packs<uint16_t, Floats>(data, values, lanes, [=](Floats x) {
    return narrow_to_halves(round_to_half(saturates ? saturate(x, kLargestHalf) : x, rounding));
  });
}

void write_rounded_ints(void* data, DType dtype, size_t lanes, const float* values, bool wraps,
                        Rounding rounding) {
  Run<float> rounded;
  Run<int32_t> ints;
  map_packs<float, Floats>(rounded, values, lanes, [=](Floats x) { return round_to_integer(x, rounding); });
  if (dtype == DType::kInt64) {
    for (size_t lane = 0; lane < lanes; ++lane)
      static_cast<int64_t*>(data)[lane] = saturated_integer<int64_t>(rounded[lane]);
    return;
  }
  if (wraps) {
    for (size_t lane = 0; lane < lanes; ++lane)
      ints[lane] = int32_t(saturated_integer<int64_t>(rounded[lane]));
    return write_ints(data, dtype, lanes, ints);
  }
  const bool is_signed = dtype != DType::kUint8;
  const int64_t limit = int64_t(1) << (bits_in(dtype) - is_signed);
  const Ints highest = Ints{} + int32_t(limit - 1);
  map_packs<int32_t, Floats>(ints, rounded, lanes, [=](Floats x) {
    const Floats held = x < float(limit) ? clamp(x, is_signed ? -limit : 0, kInfinity) : Floats{};
    return x >= float(limit) ? highest : to_ints(held);
  });
  write_ints(data, dtype, lanes, ints);
}

}  // namespace

Floats round_to_integer(Floats x, Rounding rounding) {
  // Floats of this size and above are all integers, so adding it rounds a smaller one to nearest even.
  constexpr float kAllIntegers = 0x1p23f;
  const Floats size = magnitude(x);
  const Floats nearest = size < kAllIntegers ? size + kAllIntegers - kAllIntegers : size;
  const Floats down = nearest > size ? nearest - 1 : nearest;
  const Ints inexact = down < size;
  const auto up_where = [&](Ints up) { return with_sign_of(x, up ? down + 1 : down); };
  switch (rounding) {
    case Rounding::kFloor:
      return up_where(inexact & (x < 0));
    case Rounding::kCeil:
      return up_where(inexact & (x > 0));
    case Rounding::kNearestAway:
      return up_where(size - down >= 0.5f);
    case Rounding::kTruncate:
      return with_sign_of(x, down);
    case Rounding::kOdd:
      return up_where(inexact & ((Ints(down + kAllIntegers) & 1) == 0));
    default:
      return with_sign_of(x, nearest);
  }
}

const int32_t* read_ints(const void* data, DType dtype, size_t lanes, int32_t* __restrict spare) {
  if (bits_in(dtype) == 32) return static_cast<const int32_t*>(data);
  if (dtype == DType::kInt4)
    for (size_t lane = 0; lane < lanes; ++lane)
      spare[lane] = int8_t(static_cast<const uint8_t*>(data)[lane / 2] << (lane % 2 ? 0 : 4)) >> 4;
  with_type<int8_t, uint8_t, int16_t, uint16_t>(dtype, [&](auto type) {
    for (size_t lane = 0; lane < lanes; ++lane) spare[lane] = static_cast<const decltype(type)*>(data)[lane];
  });
  return spare;
}

void write_ints(void* data, DType dtype, size_t lanes, const int32_t* values) {
  auto* const bytes = static_cast<uint8_t*>(data);
  if (bits_in(dtype) == 4)
    for (size_t lane = 0; lane < lanes; lane += 2)
      bytes[lane / 2] = (values[lane] & 15) | uint8_t(values[lane + 1]) << 4;
  else if (bits_in(dtype) == 8)
    for (size_t lane = 0; lane < lanes; ++lane) bytes[lane] = values[lane];
  else if (bits_in(dtype) == 16)
    for (size_t lane = 0; lane < lanes; ++lane) static_cast<uint16_t*>(data)[lane] = values[lane];
  else if (data != values)
    std::memmove(data, values, lanes * sizeof *values);
}

const float* read_floats(const void* data, DType dtype, size_t lanes, float* spare) {
  const auto* const halves = static_cast<const uint16_t*>(data);
  if (dtype == DType::kFp32) return static_cast<const float*>(data);
  if (dtype == DType::kFp16) {
    for (size_t lane = 0; lane < lanes; lane += kPackLanes)
      put(spare + lane, widen_halves(load_as<Halves>(halves + lane)));
  } else if (dtype == DType::kBf16) {
    for (size_t lane = 0; lane < lanes; ++lane) spare[lane] = BFloatFormat::widen(halves[lane]);
  } else {
    Run<int32_t> ints;
    map_packs<float, Ints>(spare, read_ints(data, dtype, lanes, ints), lanes, to_floats);
  }
  return spare;
}

float read_float(uint64_t bits, DType dtype) {
  if (dtype == DType::kBf16) return BFloatFormat::widen(bits);
  return dtype == DType::kFp16 ? HalfFormat::widen(bits) : float_of(bits);
}

void write_floats(void* data, DType dtype, size_t lanes, const float* values, const Overflow& overflow,
                  Rounding rounding) {
  auto* const halves = static_cast<uint16_t*>(data);
  if (dtype == DType::kFp16) {
    write_halves(halves, lanes, values, overflow.floats_saturate, rounding);
  } else if (dtype == DType::kBf16) {
    map_packs<uint16_t, Floats>(halves, values, lanes, [=](Floats x) {
      return narrow_to_bfloats(overflow.floats_saturate ? saturate(x, kLargestBFloat) : x, rounding);
    });
  } else if (dtype != DType::kFp32) {
    write_rounded_ints(data, dtype, lanes, values, overflow.casts_wrap, rounding);
  } else if (data != values) {
    std::memmove(data, values, lanes * sizeof *values);
  }
}

void settle(float* values, DType dtype, size_t lanes, const Overflow& overflow) {
  if (dtype != DType::kFp16) return;
  map_packs<float, Floats>(values, values, lanes, [&](Floats x) {
    return widen_halves(narrow_to_halves(overflow.floats_saturate ? saturate(x, kLargestHalf) : x));
  });
}

}  // namespace npulens::vec
