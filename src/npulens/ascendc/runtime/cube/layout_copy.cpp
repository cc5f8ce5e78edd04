// Copies between row-major and fractal layouts, the bias copy, and Fill.
#include <algorithm>
#include <cstring>

#include "cube/fractal.h"

namespace npulens {
namespace {

constexpr uint32_t kSmallRowElements = 4;

// The bytes that a row takes in the target's last column of blocks.
uint32_t padded_tail_bytes(const NdToNz& shape) {
  return shape.has_small_rows ? kSmallRowElements * shape.element_bytes : kBlockBytes;
}

bool issue_nd_to_nz(Place target, Place source, DType dtype, const NdToNz& shape) {
  Instruction copy = instruction(Opcode::kCopy, transfer_pipe(source.memory(), Memory::kL1), dtype);
  copy.mode = (shape.is_column_major ? Mode::kDnToNz : Mode::kNdToNz) | source.cache;
  Operand read = region(source, Access::kRead, shape.row_bytes, shape.rows, shape.source_pitch,
                        shape.matrices, shape.source_matrix_stride);
  if (shape.is_column_major)
    read.burst_bytes = shape.rows * shape.element_bytes,
    read.burst_count = shape.row_bytes / shape.element_bytes;
  if (shape.row_stride == padded_tail_bytes(shape) || shape.rows == 1)
    return issue(copy,
                 {region(target, Access::kWrite, round_up(shape.rows * padded_tail_bytes(shape), kBlockBytes),
                         shape.column_blocks(), shape.column_stride, shape.matrices, shape.matrix_stride),
                  read});
  // Spaced rows take both of an operand's strides, so each matrix needs its own.
  std::vector<Operand> operands;
  for (uint32_t matrix = 0; matrix < shape.matrices; ++matrix)
    operands.push_back(region(target + matrix * shape.matrix_stride, Access::kWrite, kBlockBytes, shape.rows,
                              shape.row_stride, shape.column_blocks(), shape.column_stride));
  operands.push_back(read);
  return issue(copy, operands.data(), operands.size());
}

void scatter_row(uint8_t* to, const uint8_t* from, const NdToNz& shape) {
  for (uint32_t block = 0; block < shape.row_bytes / kBlockBytes;
       ++block, from += kBlockBytes, to += shape.column_stride)
    std::memcpy(to, from, kBlockBytes);
  if (const uint32_t tail_bytes = shape.row_bytes % kBlockBytes) {
    std::memset(to, 0, padded_tail_bytes(shape));
    std::memcpy(to, from, tail_bytes);
  }
}

void scatter_rows(uint8_t* target, const uint8_t* source, const NdToNz shape) {
  if (shape.has_small_rows) std::memset(target, 0, round_up(shape.rows * shape.row_stride, kBlockBytes));
  std::vector<uint8_t> gathered(shape.is_column_major ? shape.row_bytes : 0);
  for (uint32_t row = 0; row < shape.rows; ++row) {
    if (shape.is_column_major)
      copy_elements(gathered.data(), source + row * shape.element_bytes, shape.source_pitch,
                    shape.row_bytes / shape.element_bytes, shape.element_bytes);
    scatter_row(target + row * shape.row_stride,
                shape.is_column_major ? gathered.data() : source + row * shape.source_pitch, shape);
  }
}

// No instruction changes the layout on the way into UB: the API makes one copy for each column of blocks.
void copy_columns_into_ub(Place target, Place source, DType dtype, const NdToNz& shape) {
  for (uint32_t block = 0; block < shape.column_blocks(); ++block) {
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

void copy_nd_to_nz(Place target, Place source, DType dtype, const NdToNz& given) {
  NdToNz shape = given;
  if (!shape.matrices || !shape.rows || !shape.row_bytes) return;
  require_range("ndNum", shape.matrices, 0, 4095);
  require_range("nValue", shape.rows, 0, 16384);
  if (shape.column_blocks() > 1) require_range("dstNzC0Stride", shape.column_stride / kBlockBytes, 1, 16384);
  if (shape.has_small_rows) {
    require_dav_3510("enableSmallC0");
    require_range("With enableSmallC0, dValue", shape.row_bytes / shape.element_bytes, 1, kSmallRowElements);
    shape.row_stride = padded_tail_bytes(shape);
  } else if (shape.rows > 1) {
    require_range("dstNzNStride", shape.row_stride / kBlockBytes, 1, 16384);
  }
  const bool into_ub = target.memory() == Memory::kUb && source.memory() == Memory::kGm &&
                       !shape.is_column_major && !shape.has_small_rows;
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

// The device stages the rows in GM, so `shape` describes them at their pitch there.
void copy_padded_nd_to_nz(Place target, Place source, DType dtype, const AscendC::DataCopyExtParams& rows,
                          NdToNz shape) {
  require_range("ndNum", shape.matrices, 1, 1);
  const Bursts staged = padded_bursts(rows, false);
  if (shape.source_pitch != staged.target_stride || shape.row_bytes > staged.bytes)
    unsupported("DataCopyPad from UB to L1 with rows that differ between its two sets of parameters");
  shape.source_pitch = staged.source_stride;
  copy_nd_to_nz(target, source, dtype, shape);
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

// Lengths are those of the source.
void copy_bias(Place target, DType target_dtype, Place source, DType dtype,
               const AscendC::DataCopyParams& params) {
  if (dtype == target_dtype) return copy_blocks(target, source, dtype, params);
  if ((dtype != DType::kFp16 && !(dtype == DType::kBf16 && is_dav_3510())) || target_dtype != DType::kFp32)
    fault("bad-argument", "DataCopy cannot turn %s into %s. It only widens a half bias to float.",
          name_of(dtype), name_of(target_dtype));
  const uint32_t unit_bytes = burst_unit_bytes(Memory::kBt);
  require_place("The destination of a converting DataCopy", target, Memory::kBt, kAccumulatorRowBytes);
  require_place("The source of a converting DataCopy", source, Memory::kL1);
  if (!params.blockCount || !params.blockLen) return;
  const uint32_t bytes = params.blockLen * unit_bytes;
  const int64_t source_stride = bytes + params.srcGap * kBlockBytes;
  const int64_t target_stride = 2 * bytes + params.dstGap * unit_bytes;
  if (!issue(instruction(Opcode::kCopy, Pipe::kMte1, dtype, target_dtype),
             {region(target, Access::kWrite, 2 * bytes, params.blockCount, target_stride),
              region(source, Access::kRead, bytes, params.blockCount, source_stride)}))
    return;
  with_type<half, bfloat16_t>(dtype, [&](auto element) {
    for (int64_t burst = 0; burst < params.blockCount; ++burst)
      std::copy_n((source + burst * source_stride).as<decltype(element)>(), bytes / sizeof element,
                  (target + burst * target_stride).as<float>());
  });
}

void fill(Place target, DType dtype, uint32_t repeats, uint32_t blocks, uint32_t gap_blocks, uint32_t word) {
  const bool in_l0 = target.memory() == Memory::kL0A || target.memory() == Memory::kL0B;
  if (in_l0) refuse_on_dav_3510("Fill of L0A or L0B", "Fill L1, and load that.");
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
