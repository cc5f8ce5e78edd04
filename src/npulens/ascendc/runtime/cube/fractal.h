// The geometry of fractals, and what the cube's instructions have in common.
#pragma once

#include <cstdint>
#include <vector>

#include "npulens/cube.h"

namespace npulens {

constexpr uint32_t kFractalRows = 16, kFractalBytes = kFractalRows * kBlockBytes;
constexpr uint32_t kAccumulatorBytes = 4, kAccumulatorRowBytes = 16 * kAccumulatorBytes;
constexpr uint32_t kAccumulatorFractalBytes = kFractalRows * kAccumulatorRowBytes;
// Along K in an MX product: the values of one scale, the scales in a row of their fractal, and their values.
constexpr uint32_t kScaledElements = 32, kScalesPerRow = 2, kScaledRun = kScalesPerRow * kScaledElements;

inline uint64_t bytes_of(DType dtype, uint64_t elements) { return ceil_div(elements * bits_in(dtype), 8); }
// C0: the elements in one row of a fractal.
inline uint32_t elements_per_block(DType dtype) { return 8 * kBlockBytes / bits_in(dtype); }

// The two-bit indices that LoadDataWithSparse leaves beside L0B: one for each of its bytes.
struct SparseIndices {
  static constexpr uint32_t kPerByte = 4;
  std::vector<uint8_t> bytes = std::vector<uint8_t>(chip().capacity_bytes(Memory::kL0B) / kPerByte);
};

inline void require_dav_3510(const char* what) {
  if (!is_dav_3510()) fault("bad-argument", "%s needs dav-3510, which %s is not.", what, chip().name);
}
inline void refuse_on_dav_3510(const char* what, const char* remedy) {
  if (is_dav_3510()) fault("bad-argument", "%s has no %s. %s", chip().name, what, remedy);
}

inline void require_range(const char* name, uint32_t value, uint32_t lowest, uint32_t highest) {
  if (value < lowest || value > highest)
    fault("bad-argument", "%s is %u, but must be from %u to %u.", name, value, lowest, highest);
}

inline void require_element_bits(const char* what, DType dtype) {
  if (bits_in(dtype) < 4 || bits_in(dtype) > 32)
    fault("bad-argument", "%s takes elements of 4 to 32 bits, not %s.", what, name_of(dtype));
}

inline Mode unit_flag_mode(uint32_t unit_flag) {
  if (unit_flag == 0) return Mode::kNone;
  if (unit_flag == 2) return Mode::kUnitFlag;
  if (unit_flag == 3) return Mode::kUnitFlag | Mode::kUnitFlagLast;
  fault("bad-argument", "unitFlag is %u, but must be 0, 2 or 3.", unit_flag);
}

inline void require_l0_target(const char* what, Place target) {
  require_place(what, target, target.memory() == Memory::kL0B ? Memory::kL0B : Memory::kL0A, kFractalBytes);
}

// Interleaving the two halves of an array rotates each index left by a bit, so log2(Rows) rounds of it
// transpose a matrix. Unlike the plain double loop, this compiles to vector shuffles.
template <uint32_t Rows, uint32_t Count, class T>
void transpose(T* __restrict target, const T* __restrict source) {
  if constexpr (Rows == 2) {
    for (uint32_t i = 0; i < Count / 2; ++i) {
      target[2 * i] = source[i];
      target[2 * i + 1] = source[Count / 2 + i];
    }
  } else {
    alignas(64) T interleaved[Count];
    transpose<2, Count>(interleaved, source);
    transpose<Rows / 2, Count>(target, interleaved);
  }
}

// Brings elements that lie `stride` bytes apart next to each other.
inline void copy_elements(uint8_t* target, const uint8_t* source, int64_t stride, uint32_t count,
                          uint32_t element_bytes) {
  for (uint32_t i = 0; i < count; ++i, source += stride)
    for (uint32_t byte = 0; byte < element_bytes; ++byte) *target++ = source[byte];
}

inline void unpack_int4(int8_t* __restrict target, const uint8_t* __restrict source, uint32_t bytes) {
  for (uint32_t i = 0; i < bytes; ++i) {
    target[2 * i] = int8_t(source[i] << 4) >> 4;
    target[2 * i + 1] = int8_t(source[i]) >> 4;
  }
}

// Transposes the smallest square that whole fractals make. Those are side by side for 32-bit elements, and
// one above the other for narrower ones; in memory they are `source_stride` and `target_stride` apart.
void transpose_square(uint8_t* target, int64_t target_stride, const uint8_t* source, int64_t source_stride,
                      DType dtype);
inline uint32_t fractals_per_square(DType dtype) {
  return bits_in(dtype) == 32 ? 2 : elements_per_block(dtype) / kFractalRows;
}
// Its sides, in fractals.
struct Square {
  uint32_t down = 1, across = 1;
};
inline Square square_of(DType dtype) {
  return bits_in(dtype) == 32 ? Square{1, 2} : Square{fractals_per_square(dtype), 1};
}

}  // namespace npulens
