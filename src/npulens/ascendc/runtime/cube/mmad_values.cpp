#include "cube/mmad_values.h"

#include <algorithm>
#include <cstring>

#if defined(__F16C__)
#include <immintrin.h>
#endif

#include "cube/multiply.h"

namespace npulens {
namespace {

// Room for floats that is kept from one instruction to the next.
class Scratch {
 public:
  float* reserve(size_t count) {
    if (rows_.size() * kPanelColumns < count) rows_.resize(ceil_div(count, kPanelColumns));
    return rows_.data()->values;
  }

 private:
  struct alignas(64) Row {
    float values[kPanelColumns];
  };
  std::vector<Row> rows_;
};
thread_local Scratch a_scratch, b_scratch, sum_scratch;

template <uint32_t Count, class T>
void widen(float* __restrict target, const T* __restrict source) {
#if defined(__F16C__)
  if constexpr (std::is_same_v<T, half>) {
    for (uint32_t i = 0; i < Count; i += 8)
      _mm256_storeu_ps(target + i, _mm256_cvtph_ps(_mm_loadu_si128((const __m128i*)(source + i))));
    return;
  }
#endif
  for (uint32_t i = 0; i < Count; ++i) target[i] = source[i];
}

// How the bytes of a type become floats.
template <class T>
struct Elements {
  static constexpr uint32_t kPerBlock = kBlockBytes / sizeof(T), kPerFractal = kFractalRows * kPerBlock;

  void widen_block(float* target, const uint8_t* block) const {
    widen<kPerBlock>(target, reinterpret_cast<const T*>(block));
  }

  void widen_transposed(float* target, const uint8_t* fractal) const {
    using Bits = std::conditional_t<sizeof(T) == 2, uint16_t, T>;
    alignas(64) Bits transposed[kPerFractal];
    transpose<kFractalRows, kPerFractal>(transposed, reinterpret_cast<const Bits*>(fractal));
    widen<kPerFractal>(target, reinterpret_cast<const T*>(transposed));
  }
};

// The same for a type whose codes are looked up.
template <uint32_t PerByte>
struct Codes {
  static constexpr uint32_t kPerBlock = kBlockBytes * PerByte, kPerFractal = kFractalRows * kPerBlock;
  const float* values;

  float at(const uint8_t* codes, uint32_t i) const {
    return values[PerByte == 1 ? codes[i] : codes[i / 2] >> i % 2 * 4 & 15];
  }

  void widen_block(float* __restrict target, const uint8_t* block) const {
    for (uint32_t i = 0; i < kPerBlock; ++i) target[i] = at(block, i);
  }

  void widen_transposed(float* __restrict target, const uint8_t* fractal) const {
    for (uint32_t i = 0; i < kPerBlock; ++i)
      for (uint32_t row = 0; row < kFractalRows; ++row) *target++ = at(fractal + row * kBlockBytes, i);
  }
};

template <class Use>
void with_elements(DType dtype, Use use) {
  static constexpr float kInt4Values[] = {0, 1, 2, 3, 4, 5, 6, 7, -8, -7, -6, -5, -4, -3, -2, -1};
  if (with_type<half, bfloat16_t, float, int8_t>(dtype, [&](auto type) { use(Elements<decltype(type)>{}); }))
    return;
  if (bits_in(dtype) == 8) return use(Codes<1>{small_float_values(dtype)});
  use(Codes<2>{dtype == DType::kInt4 ? kInt4Values : small_float_values(dtype)});
}

template <class Type>
void widen_a(float* target, const uint8_t* a, const MmadShape& shape, Type elements) {
  const uint32_t step = shape.is_gemv ? kBlockBytes : shape.a_column_bytes, pitch = shape.padded_k();
  for (uint32_t row = 0; row < shape.m; ++row) {
    const uint8_t* blocks = a + row / kFractalRows * shape.a_row_bytes + row % kFractalRows * kBlockBytes;
    for (uint32_t i = 0; i < shape.k_fractals; ++i)
      elements.widen_block(target + row * pitch + i * Type::kPerBlock, blocks + i * step);
  }
  std::fill(target + shape.m * pitch, target + shape.padded_m() * pitch, 0.f);
}

template <class Type>
void widen_b(Panels<float> target, const uint8_t* b, const MmadShape& shape, Type elements) {
  for (uint32_t i = 0; i < shape.k_fractals; ++i)
    for (uint32_t panel = 0; panel < shape.n_fractals; ++panel, b += kFractalBytes)
      elements.widen_transposed(target.data + panel * target.stride + i * Type::kPerFractal, b);
}

// Of row `outer` of A, or column of B. Fractals of scales follow each other along K.
uint32_t scale_index(const MmadShape& shape, uint32_t outer, uint32_t group) {
  return outer / kFractalRows * shape.scale_row_bytes() + group / kScalesPerRow * kBlockBytes +
         outer % kFractalRows * kScalesPerRow + group % kScalesPerRow;
}

void scale_a(float* a, const uint8_t* scales, const MmadShape& shape) {
  const float* values = small_float_values(DType::kFp8E8M0);
  for (uint32_t row = 0; row < shape.m; ++row, a += shape.padded_k())
    for (uint32_t group = 0; group < shape.k / kScaledElements; ++group) {
      const float scale = values[scales[shape.is_gemv ? group : scale_index(shape, row, group)]];
      for (uint32_t i = 0; i < kScaledElements; ++i) a[group * kScaledElements + i] *= scale;
    }
}

void scale_b(Panels<float> b, const uint8_t* scales, const MmadShape& shape) {
  const float* values = small_float_values(DType::kFp8E8M0);
  for (uint32_t panel = 0; panel < shape.n_fractals; ++panel)
    for (uint32_t group = 0; group < shape.k / kScaledElements; ++group) {
      float row[kPanelColumns];
      for (uint32_t i = 0; i < kPanelColumns; ++i)
        row[i] = values[scales[scale_index(shape, panel * kPanelColumns + i, group)]];
      float* elements = b.data + panel * b.stride + group * kScaledElements * kPanelColumns;
      for (uint32_t k = 0; k < kScaledElements; ++k, elements += kPanelColumns)
        for (uint32_t i = 0; i < kPanelColumns; ++i) elements[i] *= row[i];
    }
}

// A sparse B holds two weights for every four values of k. The index of the first picks one of the first
// three, and the index of the second one of the last three.
void expand_sparse_b(Panels<float> target, const uint8_t* b, const MmadShape& shape) {
  constexpr uint32_t kPerByte = SparseIndices::kPerByte;
  const uint8_t* indices = &core_state<SparseIndices>().bytes[offset_of(b) / kPerByte];
  std::fill_n(target.data, shape.n_fractals * target.stride, 0.f);
  for (uint32_t i = 0; i < shape.b_fractal_rows() * shape.n_fractals * kFractalBytes; ++i) {
    const uint32_t fractal = i / kFractalBytes, column = i / kBlockBytes % kPanelColumns;
    const uint32_t weight = fractal / shape.n_fractals * kBlockBytes + i % kBlockBytes;
    const uint32_t index = std::min(indices[i / kPerByte] >> i % kPerByte * 2 & 3, 2);
    const uint32_t k = weight / 2 * 4 + weight % 2 + index;
    target.data[fractal % shape.n_fractals * target.stride + k * kPanelColumns + column] += int8_t(b[i]);
  }
}

// HF32 keeps 11 bits of the fraction, or 10 on dav-3510.
void round_to_hf32(float* values, size_t count, bool ties_away) {
  const uint32_t dropped_bits = is_dav_3510() ? 13 : 12, halfway = 1 << (dropped_bits - 1);
  for (size_t i = 0; i < count; ++i) {
    const uint32_t bits = bits_of(values[i]), tie_breaker = ties_away | (bits >> dropped_bits & 1);
    const float rounded = float_of((bits + halfway - 1 + tie_breaker) >> dropped_bits << dropped_bits);
    values[i] = values[i] == values[i] ? rounded : values[i];
  }
}

// Floats hold a sum of up to 1024 products of bytes exactly.
void multiply_integers(Product product, int32_t* c) {
  constexpr uint32_t kExactDepth = 1024;
  const size_t count = product.panels * product.c.stride;
  if (!product.accumulates) std::fill_n(c, count, 0);
  float* sums = product.c.data = sum_scratch.reserve(count);
  product.accumulates = false;
  product.rows = product.c.stride / kPanelColumns;
  for (uint32_t left = product.depth; left; left -= product.depth) {
    product.depth = std::min(left, kExactDepth);
    multiply(product);
    for (size_t i = 0; i < count; ++i) {
      const int32_t term = sums[i];
      c[i] = std::clamp(c[i], INT32_MIN - std::min(term, 0), INT32_MAX - std::max(term, 0)) + term;
    }
    product.a += product.depth;
    product.b.data += product.depth * kPanelColumns;
  }
}

void spread_bias(uint8_t* c, const uint8_t* bias, const MmadShape& shape) {
  for (uint32_t panel = 0; panel < shape.n_fractals; ++panel, bias += kAccumulatorRowBytes)
    for (uint32_t row = 0; row < shape.padded_m(); ++row, c += kAccumulatorRowBytes)
      std::memcpy(c, bias, kAccumulatorRowBytes);
}

}  // namespace

void compute_mmad(TypedPlace c, TypedPlace a, TypedPlace b, const MmadShape& shape, Place start) {
  const bool accumulates = start.data;
  if (start.memory() == Memory::kBt)
    spread_bias(c.place.data, start.data, shape);
  else if (accumulates && start.data != c.place.data)
    std::memmove(c.place.data, start.data, shape.c_bytes());
  const size_t a_count = shape.padded_m() * shape.padded_k(), b_stride = shape.padded_k() * kPanelColumns;
  float* wide_a = a_scratch.reserve(a_count);
  float* wide_b = b_scratch.reserve(shape.n_fractals * b_stride);
  const Panels<float> b_panels{wide_b, b_stride};
  with_elements(a.dtype, [&](auto elements) { widen_a(wide_a, a.place.data, shape, elements); });
  if (has(shape.mode, Mode::kSparse))
    expand_sparse_b(b_panels, b.place.data, shape);
  else
    with_elements(b.dtype, [&](auto elements) { widen_b(b_panels, b.place.data, shape, elements); });
  if (has(shape.mode, Mode::kMx)) {
    scale_a(wide_a, scales_of(a.place).data, shape);
    scale_b(b_panels, scales_of(b.place).data, shape);
  }
  if (has(shape.mode, Mode::kHf32)) {
    const bool ties_away = core_state<CubeRegisters>().hf32_ties_away;
    round_to_hf32(wide_a, a_count, ties_away);
    round_to_hf32(wide_b, shape.n_fractals * b_stride, ties_away);
  }
  const Panels<float> sums{c.place.as<float>(), shape.padded_m() * kPanelColumns};
  const Product product{wide_a,  shape.padded_k(), {wide_b, b_stride}, sums,
                        shape.m, shape.k,          shape.n_fractals,   accumulates};
  if (c.dtype == DType::kInt32)
    multiply_integers(product, c.place.as<int32_t>());
  else
    multiply(product);
}

}  // namespace npulens
