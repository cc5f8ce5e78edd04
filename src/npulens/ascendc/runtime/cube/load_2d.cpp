// Loads that move whole fractals.
#include <cstdlib>
#include <cstring>

#include "cube/fractal.h"

namespace npulens {
namespace {

// Each of these transposes a square whose fractals are contiguous.

void transpose_words(uint8_t* target, const uint8_t* source) {
  // Transposing the left and the right fractal gives the upper and the lower half, in rows of 16.
  constexpr uint32_t kCount = kFractalBytes / 4;
  alignas(64) uint32_t rows[2 * kCount];
  transpose<kFractalRows, kCount>(rows, reinterpret_cast<const uint32_t*>(source));
  transpose<kFractalRows, kCount>(rows + kCount, reinterpret_cast<const uint32_t*>(source) + kCount);
  for (uint32_t block = 0; block < 2 * kFractalRows; ++block)
    std::memcpy(target + block % 2 * kFractalBytes + block / 2 * kBlockBytes, rows + 8 * block, kBlockBytes);
}

void transpose_nibbles(uint8_t* target, const uint8_t* source) {
  constexpr uint32_t kSide = 64, kCount = kSide * kSide;
  alignas(64) int8_t values[kCount], transposed[kCount];
  unpack_int4(values, source, kCount / 2);
  transpose<kSide, kCount>(transposed, values);
  for (uint32_t i = 0; i < kCount / 2; ++i)
    target[i] = (transposed[2 * i] & 15) | uint8_t(transposed[2 * i + 1]) << 4;
}

// Where the squares of a transposing load lie in L1.
struct Squares {
  Place first;
  int64_t stride, fractal_stride;
};

void load_squares(Place target, Squares source, DType dtype,
                  const AscendC::LoadData2dTransposeParams& params) {
  require_element_bits("LoadDataWithTranspose", dtype);
  require_place("The source of LoadDataWithTranspose", source.first, Memory::kL1);
  require_l0_target("The destination of LoadDataWithTranspose", target);
  if (target.memory() != Memory::kL0B) {
    refuse_on_dav_3510("LoadDataWithTranspose into L0A",
                       "Use LoadData with LoadData2DParamsV2 and ifTranspose.");
    if (dtype == DType::kInt4) fault("bad-argument", "LoadDataWithTranspose takes int4b_t only into L0B.");
  }
  if (!params.repeatTimes) return;

  if (params.addrMode) source.stride = -source.stride;
  const uint32_t fractals = fractals_per_square(dtype);
  const int64_t target_stride = (params.dstGap + 1) * kFractalBytes;
  const int64_t fractal_stride = (params.dstFracGap + 1) * kFractalBytes;
  const uint32_t pieces = source.fractal_stride == kFractalBytes ? 1 : fractals;
  Instruction load = instruction(Opcode::kLoad2D, Pipe::kMte1, dtype);
  load.mode = Mode::kTranspose;
  if (!issue(load, {region(target, Access::kWrite, kFractalBytes, params.repeatTimes, target_stride, fractals,
                           fractal_stride),
                    region(source.first, Access::kRead, fractals / pieces * kFractalBytes, params.repeatTimes,
                           source.stride, pieces, pieces > 1 ? source.fractal_stride : 0)}))
    return;
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat)
    transpose_square(target.data + repeat * target_stride, fractal_stride,
                     source.first.data + repeat * source.stride, source.fractal_stride, dtype);
}

// Of fractals: out of GM they go to L1 or, before dav-3510, to L0; out of L1 they go to L0.
Pipe require_path(Place target, Place source) {
  const bool from_gm = source.memory() == Memory::kGm;
  if (!from_gm) require_place("The source of LoadData", source, Memory::kL1);
  if (from_gm && target.memory() == Memory::kL1)
    require_place("The destination of LoadData", target, Memory::kL1);
  else
    require_l0_target("The destination of LoadData", target);
  return transfer_pipe(source.memory(), target.memory());
}

void copy_runs(const Operand& target, const Operand& source) {
  for (int64_t run = 0; run < source.burst_count; ++run)
    std::memcpy((void*)(target.address + run * target.burst_stride),
                (const void*)(source.address + run * source.burst_stride), source.burst_bytes);
}

}  // namespace

void transpose_square(uint8_t* target, int64_t target_stride, const uint8_t* source, int64_t source_stride,
                      DType dtype) {
  if (bits_in(dtype) == 16)
    return transpose<kFractalRows, kFractalBytes / 2>(reinterpret_cast<uint16_t*>(target),
                                                      reinterpret_cast<const uint16_t*>(source));
  alignas(64) uint8_t square[4 * kFractalBytes], transposed[4 * kFractalBytes];
  const uint32_t fractals = fractals_per_square(dtype);
  for (uint32_t i = 0; i < fractals; ++i)
    std::memcpy(square + i * kFractalBytes, source + i * source_stride, kFractalBytes);
  if (bits_in(dtype) == 32)
    transpose_words(transposed, square);
  else if (bits_in(dtype) == 8)
    transpose<kBlockBytes, 2 * kFractalBytes>(transposed, square);
  else
    transpose_nibbles(transposed, square);
  for (uint32_t i = 0; i < fractals; ++i)
    std::memcpy(target + i * target_stride, transposed + i * kFractalBytes, kFractalBytes);
}

void load_2d(Place target, Place source, DType dtype, const AscendC::LoadData2DParams& params) {
  const Pipe pipe = require_path(target, source);
  const bool from_gm = source.memory() == Memory::kGm;
  const bool transposes = params.ifTranspose && !from_gm;
  if (transposes && bits_in(dtype) != 16)
    fault("bad-argument", "ifTranspose takes 16-bit elements, not %s. Use LoadDataWithTranspose.",
          name_of(dtype));
  if (!params.repeatTimes) return;

  source = source + params.startIndex * kFractalBytes;
  const int64_t source_stride = int64_t(params.addrMode ? -1 : 1) * params.srcStride * kFractalBytes;
  const int64_t target_stride = (params.dstGap + 1) * kFractalBytes;
  Instruction load = instruction(Opcode::kLoad2D, pipe, dtype);
  load.mode = transposes ? Mode::kTranspose : source.cache;
  if (!issue(load, {region(target, Access::kWrite, kFractalBytes, params.repeatTimes, target_stride),
                    region(source, Access::kRead, kFractalBytes, params.repeatTimes, source_stride)}))
    return;
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat) {
    uint8_t* to = target.data + repeat * target_stride;
    const uint8_t* from = source.data + repeat * source_stride;
    if (transposes)
      transpose_square(to, 0, from, 0, dtype);
    else
      std::memcpy(to, from, kFractalBytes);
  }
}

void load_transposed(Place target, Place source, DType dtype,
                     const AscendC::LoadData2dTransposeParams& params) {
  const int64_t square_bytes = fractals_per_square(dtype) * kFractalBytes;
  load_squares(target,
               {source + params.startIndex * square_bytes, params.srcStride * square_bytes, kFractalBytes},
               dtype, params);
}

void load_transposed(Place target, Place source, DType dtype,
                     const AscendC::LoadData2dTransposeParamsV2& params) {
  require_dav_3510("LoadData2dTransposeParamsV2");
  if (bits_in(dtype) == 32) unsupported("LoadData2dTransposeParamsV2 with 32-bit elements");
  load_squares(target,
               {source + params.startIndex * kFractalBytes, params.srcStride * kFractalBytes,
                (params.srcFracGap + 1) * kFractalBytes},
               dtype, params);
}

void load_block(Place target, Place source, DType dtype, const AscendC::LoadData2DParamsV2& params) {
  if (!is_dav_3510()) unsupported("LoadData with LoadData2DParamsV2 before dav-3510");
  require_element_bits("LoadData", dtype);
  Instruction load = instruction(Opcode::kLoad2D, require_path(target, source), dtype);
  const bool transposes = params.ifTranspose && source.memory() != Memory::kGm;
  const Square square = transposes ? square_of(dtype) : Square{};
  if (params.mStep % square.down || params.kStep % square.across)
    fault("bad-argument",
          "To transpose %s, mStep must be a multiple of %u and kStep of %u, but they are %u and %u.",
          name_of(dtype), square.down, square.across, params.mStep, params.kStep);
  if (!params.mStep || !params.kStep) return;

  const int64_t source_stride = int64_t{params.srcStride} * kFractalBytes,
                target_stride = params.dstStride * kFractalBytes;
  source = source + params.kStartPosition * std::abs(source_stride) +
           int64_t{params.mStartPosition} * kFractalBytes;
  const uint32_t down = params.mStep / square.down, across = params.kStep / square.across;
  const Operand read =
      region(source, Access::kRead, params.mStep * kFractalBytes, params.kStep, source_stride);
  const Operand written =
      region(target, Access::kWrite, (transposes ? across * square.down : down) * kFractalBytes,
             transposes ? down * square.across : across, target_stride);
  load.mode = transposes ? Mode::kTranspose : source.cache;
  if (!issue(load, {written, read})) return;
  if (!transposes) return copy_runs(written, read);
  const bool is_wide = square.across > 1;
  for (int64_t row = 0; row < down; ++row)
    for (int64_t column = 0; column < across; ++column)
      transpose_square(
          target.data + row * square.across * target_stride + column * square.down * kFractalBytes,
          is_wide ? target_stride : kFractalBytes,
          source.data + column * square.across * source_stride + row * square.down * kFractalBytes,
          is_wide ? source_stride : kFractalBytes, dtype);
}

// A fractal of scales is one block: two for each of 16 rows.
void load_scales(Place target, Place source, const AscendC::LoadData2DMxParams& params) {
  require_place("The source of MX scales", source, Memory::kL1);
  if (!params.xStep || !params.yStep) return;
  source = source + (params.xStartPosition * params.srcStride + params.yStartPosition) * kBlockBytes;
  const uint32_t bytes = params.yStep * kBlockBytes;
  const Operand written = region(target, Access::kWrite, bytes, params.xStep, params.dstStride * kBlockBytes);
  const Operand read = region(source, Access::kRead, bytes, params.xStep, params.srcStride * kBlockBytes);
  if (issue(instruction(Opcode::kLoadScales, Pipe::kMte1, DType::kFp8E8M0), {written, read}))
    copy_runs(written, read);
}

void load_sparse(Place target, Place source, Place indices, const AscendC::LoadData2DParams& params) {
  refuse_on_dav_3510("sparse products", "Make B dense.");
  require_place("The destination of LoadDataWithSparse", target, Memory::kL0B, kFractalBytes);
  require_place("The source of LoadDataWithSparse", source, Memory::kL1);
  require_place("The index tensor of LoadDataWithSparse", indices, Memory::kL1);
  if (!params.repeatTimes) return;

  constexpr uint32_t kPerByte = SparseIndices::kPerByte;
  const uint32_t bytes = params.repeatTimes * kFractalBytes, start = params.startIndex * kFractalBytes;
  source = source + start;
  indices = indices + start / kPerByte;
  Instruction load = instruction(Opcode::kLoad2D, Pipe::kMte1, DType::kInt8);
  load.mode = Mode::kSparse;
  if (!issue(load, {region(target, Access::kWrite, bytes), region(source, Access::kRead, bytes),
                    region(indices, Access::kRead, bytes / kPerByte)}))
    return;
  std::memcpy(target.data, source.data, bytes);
  std::memcpy(&core_state<SparseIndices>().bytes[offset_of(target.data) / kPerByte], indices.data,
              bytes / kPerByte);
}

}  // namespace npulens
