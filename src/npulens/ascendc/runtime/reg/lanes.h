// Reading and writing the lanes of registers, whatever their type, pairing and mask.
#pragma once

#include <algorithm>
#include <cstring>

#include "npulens/registers.h"
#include "vector/formats.h"

namespace npulens::reg {

using vec::Floats;
using vec::load_as;
using vec::put;
using vec::unsigned_type;

constexpr uint32_t kRegisterBlocks = kRegisterBytes / kBlockBytes;

// Room for the elements of a pair, one after the other, or for each lane as an arithmetic type.
template <class T, size_t count>
struct alignas(32) Room {
  T values[count];
  operator T*() { return values; }
};
using Bytes = Room<uint8_t, 2 * kRegisterBytes>;
using FloatLanes = Room<float, kRegisterBytes>;
using IntLanes = Room<int64_t, kRegisterBytes>;

// Calls `body` with an unsigned integer of that many bytes.
template <class Body>
void with_width(uint32_t bytes, Body body) {
  bytes == 4   ? body(uint32_t{})
  : bytes == 2 ? body(uint16_t{})
  : bytes == 1 ? body(uint8_t{})
               : body(uint64_t{});
}

// A mask, as seen by a register of some number of lanes.
class Active {
 public:
  Active(const Mask& mask, uint32_t lanes) : words_(mask.words), shift_(8 - __builtin_ctz(lanes)) {}

  // The bits of a word that stand for lanes.
  static uint64_t lane_bits(uint32_t lanes) {
    constexpr uint64_t kByWidth[] = {~0ull, 0x5555555555555555, 0x1111111111111111, 0x0101010101010101};
    return kByWidth[8 - __builtin_ctz(lanes)];
  }
  bool operator[](uint32_t lane) const { return words_[lane << shift_ >> 6] >> (lane << shift_ & 63) & 1; }
  bool all() const {
    return !(~(words_[0] & words_[1] & words_[2] & words_[3]) & lane_bits(kRegisterBytes >> shift_));
  }

 private:
  const uint64_t* words_;
  uint32_t shift_;
};

inline void set_bit(uint64_t* words, uint32_t bit, bool value) {
  words[bit / 64] |= uint64_t(value) << bit % 64;
}

// The recorder knows a pair by its first register.
inline RegisterTag* tag_of(Vector vector) { return &vector.parts->tag; }
inline RegisterStep step_of(RegisterOp op, Vector source, DType result = DType::kNone) {
  return {op, source.dtype, result == source.dtype ? DType::kNone : result, source.count};
}
// Stands in for a mask that the call does not have.
extern const Mask kAllLanes;

// `count` pieces of `bytes`, with strides in bytes.
void copy_strided(void* to, uint32_t to_stride, const void* from, uint32_t from_stride, uint32_t bytes,
                  uint32_t count);

// The elements in order: in `spare` for a pair, and else where they are.
const uint8_t* join_pair(Vector pair, uint8_t* spare);
inline const uint8_t* elements_of(Vector vector, uint8_t* spare) {
  return vector.count == 1 ? vector.parts->bytes : join_pair(vector, spare);
}
void fill(uint8_t* elements, Vector like, uint64_t scalar);

void assign(Vector target, const void* elements);
// Lanes that are not active get those of `others`, or else zero.
void assign_where(Vector target, const void* elements, const Mask& mask, const void* others);
void assign(Vector target, const void* elements, const Mask& mask, bool merges);

void read_integers(const void* elements, DType dtype, uint32_t count, int64_t* values);
// Keeps the low bits.
void write_integers(void* elements, DType dtype, uint32_t count, const int64_t* values);

// Only halves and integers heed the control register.
inline vec::Overflow overflow_of(DType dtype) {
  return dtype == DType::kFp32 || dtype == DType::kBf16 ? vec::Overflow{} : vec::current_overflow();
}

// Its first bits are one for each lane.
Mask lane_bits_of(const Mask& source, uint32_t lane_bytes);

[[noreturn]] void refuse_type(RegisterOp op, DType dtype);

// The AR register, and the last squeeze's part of it.
struct Squeezed {
  uint32_t total_bytes = 0, last_bytes = 0;
};

}  // namespace npulens::reg
