// A scalar as the bits that an instruction or a register takes, and back.
#pragma once

#include <stdint.h>

namespace npulens {

template <class T>
uint64_t scalar_bits(T value) {
  uint64_t bits = 0;
  __builtin_memcpy(&bits, &value, sizeof value < sizeof bits ? sizeof value : sizeof bits);
  return bits;
}

template <class T>
T scalar_from(uint64_t bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

}  // namespace npulens
