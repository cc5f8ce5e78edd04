// Runs of elements, between their own format and the 32-bit lanes that arithmetic is done in.
// A run holds at most kRunLanes elements, and a whole number of packs.
#pragma once

#include "core/dtypes.h"
#include "npulens/rounding.h"
#include "npulens/vector.h"
#include "pack.h"

namespace npulens::vec {

constexpr size_t kRunLanes = 512;

template <class Lane>
struct alignas(64) Run {
  Lane lanes[kRunLanes];
  operator Lane*() { return lanes; }
};

// What happens to a value that its format cannot hold.
struct Overflow {
  bool floats_saturate = false;  // For half and bfloat16: infinity becomes the largest number, and NaN zero.
  bool integers_saturate = false;
  bool casts_wrap = false;
};
Overflow current_overflow();

constexpr float smallest_normal(DType dtype) { return dtype == DType::kFp16 ? 0x1p-14f : 0x1p-126f; }
// The exponential, logarithm, root and division units of dav-3510 take and give subnormal numbers as zero.
inline Floats flushed(Floats x, float least) { return magnitude(x) < least ? with_sign_of(x, Floats{}) : x; }

constexpr uint32_t repeated_in_word(uint64_t scalar, DType dtype) {
  if (bits_in(dtype) <= 8) return uint8_t(scalar) * 0x01010101u;
  return bits_in(dtype) == 16 ? uint16_t(scalar) * 0x10001u : uint32_t(scalar);
}

constexpr uint64_t repeated(uint64_t scalar, DType dtype) {
  return bits_in(dtype) == 64 ? scalar : repeated_in_word(scalar, dtype) * uint64_t(0x100000001);
}

// Each gives `spare`, filled, or the data itself if that is already in the format.
const int32_t* read_ints(const void* data, DType dtype, size_t lanes, int32_t* spare);
const float* read_floats(const void* data, DType dtype, size_t lanes, float* spare);
float read_float(uint64_t bits, DType dtype);

// Keeps the low bits.
void write_ints(void* data, DType dtype, size_t lanes, const int32_t* values);
void write_floats(void* data, DType dtype, size_t lanes, const float* values, const Overflow& overflow,
                  Rounding rounding = Rounding::kNone);

// Rounds the results of one step of arithmetic to what `dtype` holds, if that is half.
void settle(float* values, DType dtype, size_t lanes, const Overflow& overflow);

Floats round_to_integer(Floats x, Rounding rounding);

template <class Lane, class Pack, class Function>
void map_packs(Lane* results, const void* sources, size_t lanes, Function function) {
  for (size_t lane = 0; lane < lanes; lane += kPackLanes)
    put(results + lane, function(load_as<Pack>(static_cast<const uint32_t*>(sources) + lane)));
}

}  // namespace npulens::vec
