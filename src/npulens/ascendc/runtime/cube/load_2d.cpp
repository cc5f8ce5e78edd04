// Loads that move whole fractals.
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
  const bool from_gm = source.memory() == Memory::kGm;
  if (!from_gm) require_place("The source of LoadData", source, Memory::kL1);
  if (from_gm && target.memory() == Memory::kL1)
    require_place("The destination of LoadData", target, Memory::kL1);
  else
    require_l0_target("The destination of LoadData", target);
  const bool transposes = params.ifTranspose && !from_gm;
  if (transposes && bits_in(dtype) != 16)
    fault("bad-argument", "ifTranspose takes 16-bit elements, not %s. Use LoadDataWithTranspose.",
          name_of(dtype));
  if (!params.repeatTimes) return;

  source = source + params.startIndex * kFractalBytes;
  const int64_t source_stride = int64_t(params.addrMode ? -1 : 1) * params.srcStride * kFractalBytes;
  const int64_t target_stride = (params.dstGap + 1) * kFractalBytes;
  Instruction load = instruction(Opcode::kLoad2D, from_gm ? Pipe::kMte2 : Pipe::kMte1, dtype);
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
  require_element_bits("LoadDataWithTranspose", dtype);
  require_place("The source of LoadDataWithTranspose", source, Memory::kL1);
  require_l0_target("The destination of LoadDataWithTranspose", target);
  if (dtype == DType::kInt4 && target.memory() != Memory::kL0B)
    fault("bad-argument", "LoadDataWithTranspose takes int4b_t only into L0B.");
  if (!params.repeatTimes) return;

  const uint32_t fractals = fractals_per_square(dtype), square_bytes = fractals * kFractalBytes;
  source = source + params.startIndex * square_bytes;
  const int64_t source_stride = int64_t(params.addrMode ? -1 : 1) * params.srcStride * square_bytes;
  const int64_t target_stride = (params.dstGap + 1) * kFractalBytes;
  const int64_t fractal_stride = (params.dstFracGap + 1) * kFractalBytes;
  Instruction load = instruction(Opcode::kLoad2D, Pipe::kMte1, dtype);
  load.mode = Mode::kTranspose;
  if (!issue(load, {region(target, Access::kWrite, kFractalBytes, params.repeatTimes, target_stride, fractals,
                           fractal_stride),
                    region(source, Access::kRead, square_bytes, params.repeatTimes, source_stride)}))
    return;
  for (int64_t repeat = 0; repeat < params.repeatTimes; ++repeat)
    transpose_square(target.data + repeat * target_stride, fractal_stride,
                     source.data + repeat * source_stride, kFractalBytes, dtype);
}

void load_sparse(Place target, Place source, Place indices, const AscendC::LoadData2DParams& params) {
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
