// Packs of halves, to and from floats.
#pragma once

#if defined(__F16C__) && defined(__AVX2__)
#include <immintrin.h>
#endif

#include "npulens/numbers.h"
#include "pack.h"

namespace npulens::vec {

using Halves = uint16_t __attribute__((vector_size(2 * kPackLanes)));

#if defined(__F16C__) && defined(__AVX2__)

inline Floats widen_halves(Halves halves) { return _mm256_cvtph_ps(__m128i(halves)); }
inline Halves narrow_to_halves(Floats x) { return Halves(_mm256_cvtps_ph(x, _MM_FROUND_TO_NEAREST_INT)); }

#else

// HalfFormat's conversions, with choices in place of branches.
inline Floats widen_halves(Halves halves) {
  const Ints bits = __builtin_convertvector(halves, Ints), rest = bits & 0x7FFF;
  const Ints finite = rest < 0x400 ? Ints(to_floats(rest) * 0x1p-24f) : (rest << 13) + 0x38000000;
  return with_sign_of(Floats(Words(bits) << 16), Floats(rest >= 0x7C00 ? rest << 13 | 0x7F800000 : finite));
}

inline Halves narrow_to_halves(Floats x) {
  const Floats size = magnitude(x);
  const Words rest = Words(size), normal = (rest - 0x38000000 + 0xFFF + (rest >> 13 & 1)) >> 13;
  const Words finite = size < 0x1p-14f ? Words(size + 0.5f) - bits_of(0.5f) : normal;
  const Words bits = size < 0x1p16f ? finite : (Words(x != x) & 0x200) | 0x7C00;
  return __builtin_convertvector(bits | (Words(x) >> 16 & 0x8000), Halves);
}

#endif

}  // namespace npulens::vec
