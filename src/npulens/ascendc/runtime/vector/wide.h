// The element types that do not fit the 32-bit lanes of formats.h, or that only dav-3510 computes with. They
// go one element at a time.
#pragma once

#include <algorithm>

#include "operation.h"

namespace npulens::vec {

// It holds any integer of the device's.
using Wide = __int128;

inline uint64_t bits_at(const uint8_t* data, size_t index, uint32_t bits) {
  switch (bits) {
    case 4:
      return data[index / 2] >> index % 2 * 4 & 15;
    case 8:
      return data[index];
    case 16:
      return load_as<uint16_t>(data + 2 * index);
    case 32:
      return load_as<uint32_t>(data + 4 * index);
    default:
      return load_as<uint64_t>(data + 8 * index);
  }
}

// Keeps the low bits.
inline void put_bits(uint8_t* data, size_t index, uint32_t bits, uint64_t value) {
  switch (bits) {
    case 4:
      return put<uint8_t>(data + index / 2, (data[index / 2] & 0xf0 >> index % 2 * 4) | (value & 15)
                                                                                            << index % 2 * 4);
    case 8:
      return put<uint8_t>(data + index, value);
    case 16:
      return put<uint16_t>(data + 2 * index, value);
    case 32:
      return put<uint32_t>(data + 4 * index, value);
    default:
      return put(data + 8 * index, value);
  }
}

inline Wide integer_of(uint64_t bits, DType dtype) {
  const uint32_t spare = 64 - bits_in(dtype);
  return is_unsigned(dtype) ? Wide(bits << spare >> spare) : Wide(int64_t(bits << spare) >> spare);
}

inline Wide integer_at(const uint8_t* data, size_t index, DType dtype) {
  return integer_of(bits_at(data, index, bits_in(dtype)), dtype);
}

// Of integers and of complex numbers.
void compute_elements(const Operation& operation, const Steps& steps, const Batch& batch);

uint32_t reduce_integers(Opcode opcode, const Extent& extent, Place target, uint32_t target_stride,
                         const Stream& source, Report report);
// The index counts lanes of the sweep.
Extreme fold_integers(Opcode opcode, DType dtype, const Sweep& sweep, const Track& source);

}  // namespace npulens::vec
