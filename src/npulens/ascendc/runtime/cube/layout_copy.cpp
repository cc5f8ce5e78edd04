// Copies between row-major and fractal layouts, the bias copy, and Fill.
#include <algorithm>
#include <cstring>

#include "cube/fractal.h"

namespace npulens {
namespace {

// ND-to-NZ parameters in bytes. Four-bit elements are counted in pairs.
struct NdToNz {
  NdToNz(const AscendC::Nd2NzParams& params, DType dtype)
      : element_bytes(ceil_div(bits_in(dtype), 8)),
        matrices(params.ndNum),
        rows(params.nValue),
        row_bytes(params.dValue * element_bytes),
        column_blocks(ceil_div(row_bytes, kBlockBytes)),
        source_pitch(params.srcDValue * element_bytes),
        source_matrix_stride(params.srcNdMatrixStride * element_bytes),
        row_stride(params.dstNzNStride * kBlockBytes),
        column_stride(params.dstNzC0Stride * kBlockBytes),
        matrix_stride(params.dstNzMatrixStride * element_bytes) {}

  uint32_t element_bytes, matrices, rows, row_bytes, column_blocks;
  int64_t source_pitch, source_matrix_stride, row_stride, column_stride, matrix_stride;
};

bool issue_nd_to_nz(Place target, Place source, DType dtype, const NdToNz& shape) {
  Instruction copy = instruction(Opcode::kCopy, transfer_pipe(source.memory(), Memory::kL1), dtype);
  copy.mode = Mode::kNdToNz | source.cache;
  const Operand read = region(source, Access::kRead, shape.row_bytes, shape.rows, shape.source_pitch,
                              shape.matrices, shape.source_matrix_stride);
  if (shape.row_stride == kBlockBytes || shape.rows == 1)
    return issue(copy, {region(target, Access::kWrite, shape.rows * kBlockBytes, shape.column_blocks,
                               shape.column_stride, shape.matrices, shape.matrix_stride),
                        read});
  // Spaced rows take both of an operand's strides, so each matrix needs its own.
  std::vector<Operand> operands;
  for (uint32_t matrix = 0; matrix < shape.matrices; ++matrix)
    operands.push_back(region(target + matrix * shape.matrix_stride, Access::kWrite, kBlockBytes, shape.rows,
                              shape.row_stride, shape.column_blocks, shape.column_stride));
  operands.push_back(read);
  return issue(copy, operands.data(), operands.size());
}

void scatter_rows(uint8_t* target, const uint8_t* source, const NdToNz shape) {
  const uint32_t whole_blocks = shape.row_bytes / kBlockBytes, tail_bytes = shape.row_bytes % kBlockBytes;
  for (uint32_t row = 0; row < shape.rows; ++row) {
    const uint8_t* from = source + row * shape.source_pitch;
    uint8_t* to = target + row * shape.row_stride;
    for (uint32_t block = 0; block < whole_blocks; ++block, from += kBlockBytes, to += shape.column_stride)
      std::memcpy(to, from, kBlockBytes);
    if (tail_bytes) {
      std::memset(to, 0, kBlockBytes);
      std::memcpy(to, from, tail_bytes);
    }
  }
}

// No instruction changes the layout on the way into UB: the API makes one copy for each column of blocks.
void copy_columns_into_ub(Place target, Place source, DType dtype, const NdToNz& shape) {
  for (uint32_t block = 0; block < shape.column_blocks; ++block) {
    const uint32_t bytes = std::min(kBlockBytes, shape.row_bytes - block * kBlockBytes);
    const Place to = target + block * shape.column_stride, from = source + block * kBlockBytes;
    const Bursts bursts{shape.rows, bytes, shape.source_pitch, shape.row_stride};
    if (bytes == kBlockBytes)
      copy(to, from, dtype, bursts);
    else
      copy_padded(to, from, dtype, bursts, {0, kBlockBytes - bytes, shape.element_bytes, true, 0});
  }
}

}  // namespace

void copy_nd_to_nz(Place target, Place source, DType dtype, const AscendC::Nd2NzParams& params) {
  const NdToNz shape(params, dtype);
  if (!shape.matrices || !shape.rows || !shape.row_bytes) return;
  require_range("ndNum", params.ndNum, 0, 4095);
  require_range("nValue", params.nValue, 0, 16384);
  if (shape.column_blocks > 1) require_range("dstNzC0Stride", params.dstNzC0Stride, 1, 16384);
  if (shape.rows > 1) require_range("dstNzNStride", params.dstNzNStride, 1, 16384);
  const bool into_ub = target.memory() == Memory::kUb && source.memory() == Memory::kGm;
  require_place("The destination of an ND-to-NZ copy", target, into_ub ? Memory::kUb : Memory::kL1);
  if (!into_ub && !issue_nd_to_nz(target, source, dtype, shape)) return;
  for (uint32_t matrix = 0; matrix < shape.matrices; ++matrix) {
    const Place to = target + matrix * shape.matrix_stride;
    const Place from = source + matrix * shape.source_matrix_stride;
    if (into_ub)
      copy_columns_into_ub(to, from, dtype, shape);
    else
      scatter_rows(to.data, from.data, shape);
  }
}

// The device stages the rows in GM, so `params` describe them at their pitch there.
void copy_padded_nd_to_nz(Place target, Place source, DType dtype, const AscendC::DataCopyExtParams& rows,
                          AscendC::Nd2NzParams params) {
  require_range("ndNum", params.ndNum, 1, 1);
  const Bursts staged = padded_bursts(rows, false);
  const NdToNz shape(params, dtype);
  if (shape.source_pitch != staged.target_stride || shape.row_bytes > staged.bytes)
    unsupported("DataCopyPad from UB to L1 with rows that differ between its two sets of parameters");
  params.srcDValue = staged.source_stride / shape.element_bytes;
  copy_nd_to_nz(target, source, dtype, params);
}

// This too is one copy for each column of fractals, which are 16 elements wide whatever the type.
void copy_nz_to_nd(Place target, Place source, DType dtype, const AscendC::Nz2NdParamsFull& params) {
  require_place("The source of an NZ-to-ND copy", source, Memory::kUb);
  if (params.dValue % kFractalRows)
    fault("bad-argument", "dValue is %u, but must be a multiple of 16.", params.dValue);
  const int64_t element_bytes = bits_in(dtype) / 8;
  const uint32_t row_bytes = kFractalRows * element_bytes;
  if (row_bytes < kBlockBytes)
    fault("bad-argument", "An NZ-to-ND copy takes 16-bit or 32-bit elements, not %s.", name_of(dtype));
  const Bursts bursts{params.nValue, row_bytes, row_bytes, params.dstDStride * element_bytes};
  for (int64_t matrix = 0; matrix < params.ndNum; ++matrix)
    for (int64_t column = 0; column < params.dValue / kFractalRows; ++column) {
      const int64_t row = matrix * params.srcNdMatrixStride * kFractalRows + column * params.srcNStride;
      copy(target + matrix * params.dstNdMatrixStride * element_bytes + column * row_bytes,
           source + row * row_bytes, dtype, bursts);
    }
}

// Lengths count 64 bytes of the source.
void copy_bias(Place target, DType target_dtype, Place source, DType dtype,
               const AscendC::DataCopyParams& params) {
  if (dtype == target_dtype) return copy_blocks(target, source, dtype, params);
  if (dtype != DType::kFp16 || target_dtype != DType::kFp32)
    fault("bad-argument", "DataCopy cannot turn %s into %s. It only widens a half bias to float.",
          name_of(dtype), name_of(target_dtype));
  constexpr uint32_t kUnitBytes = 64;
  require_place("The destination of a converting DataCopy", target, Memory::kBt, kUnitBytes);
  require_place("The source of a converting DataCopy", source, Memory::kL1);
  if (!params.blockCount || !params.blockLen) return;
  const uint32_t bytes = params.blockLen * kUnitBytes;
  const int64_t source_stride = bytes + params.srcGap * kBlockBytes;
  const int64_t target_stride = 2 * bytes + params.dstGap * kUnitBytes;
  if (!issue(instruction(Opcode::kCopy, Pipe::kMte1, dtype, target_dtype),
             {region(target, Access::kWrite, 2 * bytes, params.blockCount, target_stride),
              region(source, Access::kRead, bytes, params.blockCount, source_stride)}))
    return;
  for (int64_t burst = 0; burst < params.blockCount; ++burst)
    std::copy_n((source + burst * source_stride).as<half>(), bytes / sizeof(half),
                (target + burst * target_stride).as<float>());
}

void fill(Place target, DType dtype, uint32_t repeats, uint32_t blocks, uint32_t gap_blocks, uint32_t word) {
  const bool in_l0 = target.memory() == Memory::kL0A || target.memory() == Memory::kL0B;
  const uint32_t block_bytes = in_l0 ? kFractalBytes : kBlockBytes;
  require_place("The destination of Fill", target, in_l0 ? target.memory() : Memory::kL1, block_bytes);
  require_range("repeatTimes", repeats, 0, 32767);
  require_range("blockNum", blocks, 0, 32767);
  if (!repeats || !blocks) return;
  const int64_t stride = (blocks + gap_blocks) * block_bytes;
  if (!issue(instruction(Opcode::kFill, in_l0 ? Pipe::kMte1 : Pipe::kMte2, dtype),
             {region(target, Access::kWrite, blocks * block_bytes, repeats, stride)}))
    return;
  for (uint32_t repeat = 0; repeat < repeats; ++repeat)
    std::fill_n((target + repeat * stride).as<uint32_t>(), blocks * block_bytes / sizeof word, word);
}

}  // namespace npulens
