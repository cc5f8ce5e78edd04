// Mmad: its operands are widened to floats, out of their fractals, and multiplied.
#include <algorithm>
#include <cstring>

#if defined(__F16C__)
#include <immintrin.h>
#endif

#include "cube/fractal.h"
#include "cube/multiply.h"

namespace npulens {
namespace {

constexpr uint32_t kLargestSide = 4095;

struct Shape {
  uint32_t m, k, n;
  uint32_t c0;
  uint32_t m_fractals, k_fractals, n_fractals;
  uint32_t a_row_bytes;  // From one row of A's fractals to the next.
  bool is_gemv;          // A is one plain row.
  Mode mode;

  uint32_t padded_m() const { return m_fractals * kFractalRows; }
  uint32_t padded_k() const { return round_up(k_fractals, 2) * c0; }
  uint32_t b_fractal_rows() const { return has(mode, Mode::kSparse) ? ceil_div(k_fractals, 2) : k_fractals; }
};

Shape shape_of(const AscendC::MmadParams& params, DType dtype, Mode mode) {
  Shape shape{params.m, params.k, params.n, elements_per_block(dtype)};
  shape.m_fractals = ceil_div(shape.m, kFractalRows);
  shape.k_fractals = ceil_div(shape.k, shape.c0);
  shape.n_fractals = ceil_div(shape.n, kFractalRows);
  const bool in_pairs = params.kDirectionAlign && dtype == DType::kFp32;
  shape.a_row_bytes = round_up(shape.k_fractals, in_pairs ? 2 : 1) * kFractalBytes;
  shape.is_gemv = shape.m == 1 && !has(mode, Mode::kSparse);
  shape.mode = mode;
  return shape;
}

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

// What the bytes of each type are read as: four-bit elements are first unpacked.
template <class T>
struct Elements {
  static constexpr uint32_t kPerBlock = elements_in<T>(kBlockBytes), kPerFractal = kFractalRows * kPerBlock;

  static void widen_block(float* target, const uint8_t* block) {
    if constexpr (std::is_same_v<T, int4b_t>) {
      int8_t values[kPerBlock];
      unpack_int4(values, block, kBlockBytes);
      widen<kPerBlock>(target, values);
    } else {
      widen<kPerBlock>(target, reinterpret_cast<const T*>(block));
    }
  }

  static void widen_transposed(float* target, const uint8_t* fractal) {
    if constexpr (std::is_same_v<T, int4b_t>) {
      alignas(64) int8_t values[kPerFractal], transposed[kPerFractal];
      unpack_int4(values, fractal, kFractalBytes);
      transpose<kFractalRows, kPerFractal>(transposed, values);
      widen<kPerFractal>(target, transposed);
    } else {
      using Bits = std::conditional_t<sizeof(T) == 2, uint16_t, T>;
      alignas(64) Bits transposed[kPerFractal];
      transpose<kFractalRows, kPerFractal>(transposed, reinterpret_cast<const Bits*>(fractal));
      widen<kPerFractal>(target, reinterpret_cast<const T*>(transposed));
    }
  }
};

template <class T>
void widen_a(float* target, const uint8_t* a, const Shape& shape) {
  const uint32_t step = shape.is_gemv ? kBlockBytes : kFractalBytes, pitch = shape.padded_k();
  for (uint32_t row = 0; row < shape.m; ++row) {
    const uint8_t* blocks = a + row / kFractalRows * shape.a_row_bytes + row % kFractalRows * kBlockBytes;
    for (uint32_t i = 0; i < shape.k_fractals; ++i)
      Elements<T>::widen_block(target + row * pitch + i * Elements<T>::kPerBlock, blocks + i * step);
  }
  std::fill(target + shape.m * pitch, target + shape.padded_m() * pitch, 0.f);
}

template <class T>
void widen_b(Panels<float> target, const uint8_t* b, const Shape& shape) {
  for (uint32_t i = 0; i < shape.k_fractals; ++i)
    for (uint32_t panel = 0; panel < shape.n_fractals; ++panel, b += kFractalBytes)
      Elements<T>::widen_transposed(target.data + panel * target.stride + i * Elements<T>::kPerFractal, b);
}

// A sparse B holds two weights for every four values of k. The index of the first picks one of the first
// three, and the index of the second one of the last three.
void expand_sparse_b(Panels<float> target, const uint8_t* b, const Shape& shape) {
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

// HF32 keeps 11 bits of the fraction.
void round_to_hf32(float* values, size_t count, bool ties_away) {
  constexpr uint32_t kDroppedBits = 12, kHalfway = 1 << (kDroppedBits - 1);
  for (size_t i = 0; i < count; ++i) {
    const uint32_t bits = bits_of(values[i]), tie_breaker = ties_away | (bits >> kDroppedBits & 1);
    const float rounded = float_of((bits + kHalfway - 1 + tie_breaker) >> kDroppedBits << kDroppedBits);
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

template <class T>
void compute(Place c, Place a, Place b, const Shape& shape, bool accumulates) {
  const size_t a_count = shape.padded_m() * shape.padded_k(), b_stride = shape.padded_k() * kPanelColumns;
  float* wide_a = a_scratch.reserve(a_count);
  float* wide_b = b_scratch.reserve(shape.n_fractals * b_stride);
  widen_a<T>(wide_a, a.data, shape);
  if (has(shape.mode, Mode::kSparse))
    expand_sparse_b({wide_b, b_stride}, b.data, shape);
  else
    widen_b<T>({wide_b, b_stride}, b.data, shape);
  if (has(shape.mode, Mode::kHf32)) {
    const bool ties_away = core_state<CubeRegisters>().hf32_ties_away;
    round_to_hf32(wide_a, a_count, ties_away);
    round_to_hf32(wide_b, shape.n_fractals * b_stride, ties_away);
  }
  const Panels<float> sums{c.as<float>(), shape.padded_m() * kPanelColumns};
  const Product product{wide_a,  shape.padded_k(), {wide_b, b_stride}, sums,
                        shape.m, shape.k,          shape.n_fractals,   accumulates};
  if constexpr (is_one_of<T, int8_t, int4b_t>)
    multiply_integers(product, c.as<int32_t>());
  else
    multiply(product);
}

void spread_bias(uint8_t* c, const uint8_t* bias, const Shape& shape) {
  for (uint32_t panel = 0; panel < shape.n_fractals; ++panel, bias += kAccumulatorRowBytes)
    for (uint32_t row = 0; row < shape.padded_m(); ++row, c += kAccumulatorRowBytes)
      std::memcpy(c, bias, kAccumulatorRowBytes);
}

void require_types(DType c, DType a, DType b) {
  const bool is_integer = a == DType::kInt8 || a == DType::kInt4;
  const bool is_float = a == DType::kFp16 || a == DType::kBf16 || a == DType::kFp32;
  if (a != b || !(is_integer || is_float) || c != (is_integer ? DType::kInt32 : DType::kFp32))
    fault(
        "bad-argument",
        "Mmad cannot multiply %s by %s into %s. It takes two of half, bfloat16_t or float into float, or two "
        "of int8_t or int4b_t into int32_t.",
        name_of(a), name_of(b), name_of(c));
}

void require_room(const char* matrix, uint32_t rows, uint32_t columns, Place place, uint64_t bytes) {
  const uint64_t capacity = chip().capacity_bytes(place.memory());
  if (bytes > capacity)
    fault("capacity", "Mmad's %s, %u by %u, needs %g KiB of %s, but %s has %g KiB. Use a smaller tile.",
          matrix, rows, columns, bytes / 1024., name_of(place.memory()), chip().name, capacity / 1024.);
}

// What the sums start from: nothing, a row in the bias table, or a matrix in L0C.
Place start_of(TypedPlace c, const AscendC::MmadParams& params, const TypedPlace* bias) {
  if (bias) {
    if (bias->dtype != c.dtype)
      fault("bad-argument", "Mmad's bias is %s, but its result is %s.", name_of(bias->dtype),
            name_of(c.dtype));
    if (bias->place.memory() != Memory::kL0C)
      require_place("Mmad's bias", bias->place, Memory::kBt, kAccumulatorRowBytes);
    return bias->place;
  }
  if (params.cmatrixInitVal && !params.isBias) return {};
  return params.cmatrixSource ? Place(on_chip(Memory::kBt, 0)) : c.place;
}

}  // namespace

void mmad(TypedPlace c, TypedPlace a, TypedPlace b, const AscendC::MmadParams& params, const TypedPlace* bias,
          Mode mode) {
  require_types(c.dtype, a.dtype, b.dtype);
  require_place("Mmad's result", c.place, Memory::kL0C, kAccumulatorBytes);
  require_place("Mmad's left matrix", a.place, Memory::kL0A, kFractalBytes);
  require_place("Mmad's right matrix", b.place, Memory::kL0B, kFractalBytes);
  require_range("m", params.m, 0, kLargestSide);
  require_range("n", params.n, 0, kLargestSide);
  // A lone row is not held to the limit: the documentation's own example has 4096 columns.
  if (params.m != 1) require_range("k", params.k, 0, kLargestSide);
  if (!params.m || !params.k || !params.n) return;

  if (a.dtype == DType::kFp32 && core_state<CubeRegisters>().hf32) mode |= Mode::kHf32;
  const Shape shape = shape_of(params, a.dtype, mode);
  const uint32_t c_bytes = shape.m_fractals * shape.n_fractals * kAccumulatorBytes;
  const uint32_t b_bytes = shape.b_fractal_rows() * shape.n_fractals * kFractalBytes;
  const Operand a_operand = shape.is_gemv ? region(a.place, Access::kRead, shape.k_fractals * kBlockBytes)
                                          : region(a.place, Access::kRead, shape.k_fractals * kFractalBytes,
                                                   shape.m_fractals, shape.a_row_bytes);
  require_room("left matrix", shape.m, shape.k, a.place, a_operand.size_bytes);
  require_room("right matrix", shape.k, shape.n, b.place, b_bytes);
  require_room("result", shape.m, shape.n, c.place, c_bytes);

  const Place start = start_of(c, params, bias);
  const bool from_bias_table = start.memory() == Memory::kBt;
  const Operand operands[] = {region(c.place, Access::kWrite, c_bytes), a_operand,
                              region(b.place, Access::kRead, b_bytes),
                              region(start, Access::kRead, from_bias_table ? shape.n * 4 : c_bytes)};
  Instruction product = instruction(Opcode::kMmad, Pipe::kM, a.dtype, c.dtype);
  product.mode = mode | unit_flag_mode(params.unitFlag);
  product.m = shape.m;
  product.k = shape.k;
  product.n = shape.n;
  if (!issue(product, operands, start.data ? 4 : 3)) return;

  if (from_bias_table)
    spread_bias(c.place.data, start.data, shape);
  else if (start.data && start.data != c.place.data)
    std::memmove(c.place.data, start.data, c_bytes);
  with_type<half, bfloat16_t, float, int8_t, int4b_t>(a.dtype, [&](auto element) {
    compute<decltype(element)>(c.place, a.place, b.place, shape, start.data != nullptr);
  });
}

}  // namespace npulens
