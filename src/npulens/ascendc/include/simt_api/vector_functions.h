// Short vectors from their members.
#pragma once

#include "simt_api/vector_types.h"

#define NPULENS_MAKE(stem, T)                                           \
  constexpr stem##2 make_##stem##2(T x, T y) { return {x, y}; }         \
  constexpr stem##3 make_##stem##3(T x, T y, T z) { return {x, y, z}; } \
  constexpr stem##4 make_##stem##4(T x, T y, T z, T w) { return {x, y, z, w}; }
NPULENS_SHORT_VECTORS(NPULENS_MAKE)
#undef NPULENS_MAKE

constexpr half2 make_half2(half x, half y) { return {x, y}; }
constexpr bfloat16x2_t make_bfloat162(bfloat16_t x, bfloat16_t y) { return {x, y}; }
