// Mmad: what it accepts, and what it reads and writes.
#include <algorithm>

#include "cube/mmad_values.h"

namespace npulens {
namespace {

constexpr uint32_t kLargestSide = 4095;

MmadShape shape_of(const AscendC::MmadParams& params, DType dtype, Mode mode) {
  MmadShape shape{params.m, params.k, params.n, elements_per_block(dtype)};
  shape.m_fractals = ceil_div(shape.m, kFractalRows);
  shape.k_fractals = ceil_div(shape.k, shape.c0);
  shape.n_fractals = ceil_div(shape.n, kFractalRows);
  const bool in_pairs = params.kDirectionAlign && dtype == DType::kFp32;
  shape.a_row_bytes = round_up(shape.k_fractals, in_pairs ? 2 : 1) * kFractalBytes;
  shape.a_column_bytes = kFractalBytes;
  if (is_dav_3510())
    shape.a_row_bytes = kFractalBytes, shape.a_column_bytes = shape.m_fractals * kFractalBytes;
  shape.is_gemv = shape.m == 1 && !has(mode, Mode::kSparse) && !(params.disableGemv && is_dav_3510());
  shape.mode = mode;
  return shape;
}

bool is_fp8(DType dtype) { return dtype == DType::kFp8E4M3 || dtype == DType::kFp8E5M2; }
bool is_fp4(DType dtype) { return dtype == DType::kFp4E2M1 || dtype == DType::kFp4E1M2; }

void require_types(DType c, DType a, DType b, Mode mode) {
  const bool is_integer = a == DType::kInt8 || a == DType::kInt4, both_fp8 = is_fp8(a) && is_fp8(b);
  bool takes = a == b && (is_integer || a == DType::kFp16 || a == DType::kBf16 || a == DType::kFp32);
  const char* choices =
      "two of half, bfloat16_t or float into float, or two of int8_t or int4b_t into int32_t";
  if (has(mode, Mode::kMx)) {
    takes = both_fp8 || (is_fp4(a) && is_fp4(b));
    choices = "two fp8 types or two fp4 types into float";
  } else if (is_dav_3510()) {
    takes = (takes && a != DType::kInt4) || both_fp8 || (a == b && a == DType::kHif8);
    choices = "two of half, bfloat16_t, float, fp8 or hifloat8_t into float, or two of int8_t into int32_t";
  }
  if (!takes || c != (is_integer ? DType::kInt32 : DType::kFp32))
    fault("bad-argument", "%s cannot multiply %s by %s into %s. It takes %s.",
          has(mode, Mode::kMx) ? "MmadMx" : "Mmad", name_of(a), name_of(b), name_of(c), choices);
  if (has(mode, Mode::kSparse)) refuse_on_dav_3510("sparse products", "Make B dense.");
}

Operand left_operand(Place a, const MmadShape& shape) {
  if (shape.is_gemv) return region(a, Access::kRead, shape.k_fractals * kBlockBytes);
  const uint32_t row_bytes = shape.k_fractals * kFractalBytes;
  return region(a, Access::kRead, row_bytes, shape.m_fractals, std::max(shape.a_row_bytes, row_bytes));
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
  require_types(c.dtype, a.dtype, b.dtype, mode);
  const uint32_t alignment_bytes =
      has(mode, Mode::kMx) && is_fp8(a.dtype) ? 2 * kFractalBytes : kFractalBytes;
  require_place("Mmad's result", c.place, Memory::kL0C, kAccumulatorFractalBytes);
  require_place("Mmad's left matrix", a.place, Memory::kL0A, alignment_bytes);
  require_place("Mmad's right matrix", b.place, Memory::kL0B, alignment_bytes);
  require_range("m", params.m, 0, kLargestSide);
  require_range("n", params.n, 0, kLargestSide);
  // A lone row is not held to the limit: the documentation's own example has 4096 columns.
  if (params.m != 1) require_range("k", params.k, 0, kLargestSide);
  if (has(mode, Mode::kMx) && params.k % kScaledRun)
    fault("bad-argument", "MmadMx's k is %u, but must be a multiple of 64. Pad both matrices with zeros.",
          params.k);
  if (!params.m || !params.k || !params.n) return;

  if (a.dtype == DType::kFp32 && core_state<CubeRegisters>().hf32) mode |= Mode::kHf32;
  const MmadShape shape = shape_of(params, a.dtype, mode);
  const uint32_t c_bytes = shape.c_bytes();
  const uint32_t b_bytes = shape.b_fractal_rows() * shape.n_fractals * kFractalBytes;
  const Operand a_operand = left_operand(a.place, shape);
  require_room("left matrix", shape.m, shape.k, a.place, a_operand.size_bytes);
  require_room("right matrix", shape.k, shape.n, b.place, b_bytes);
  require_room("result", shape.m, shape.n, c.place, c_bytes);

  const Place start = start_of(c, params, bias);
  const bool from_bias_table = start.memory() == Memory::kBt;
  Operand operands[6] = {region(c.place, Access::kWrite, c_bytes), a_operand,
                         region(b.place, Access::kRead, b_bytes)};
  size_t count = 3;
  if (start.data)
    operands[count++] = region(start, Access::kRead, from_bias_table ? shape.n * kAccumulatorBytes : c_bytes);
  if (has(mode, Mode::kMx)) {
    operands[count++] =
        region(scales_of(a.place), Access::kRead,
               shape.is_gemv ? shape.k / kScaledElements : shape.m_fractals * shape.scale_row_bytes());
    operands[count++] = region(scales_of(b.place), Access::kRead, shape.n_fractals * shape.scale_row_bytes());
  }
  Instruction product = instruction(Opcode::kMmad, Pipe::kM, a.dtype, c.dtype);
  product.mode = mode | unit_flag_mode(params.unitFlag);
  product.m = shape.m;
  product.k = shape.k;
  product.n = shape.n;
  if (!issue(product, operands, count)) return;

  compute_mmad(c, a, b, shape, start);
}

}  // namespace npulens
