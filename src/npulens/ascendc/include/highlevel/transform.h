// Calls that rearrange or fill tensors.
#pragma once

#include "basic/init_output.h"
#include "basic/vector_cast.h"
#include "basic/vector_move.h"
#include "highlevel/scratch.h"

namespace npulens::highlevel {

// Writes `rows` rows that are whole blocks apart. Strides are in blocks; one of 0 repeats the source.
template <class T>
void repeat_into_rows(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, uint32_t rows,
                      uint32_t columns, uint32_t source_block_stride, uint32_t source_row_stride) {
  constexpr uint32_t kPerBlock = kBlockBytes / sizeof(T),
                     kPerRepeat = AscendC::ONE_REPEAT_BYTE_SIZE / sizeof(T);
  const uint32_t row_blocks = ceil_div(columns, kPerBlock);
  for (uint32_t row = 0; row < rows; row += AscendC::MAX_REPEAT_TIMES) {
    const uint32_t repeats = std::min<uint32_t>(AscendC::MAX_REPEAT_TIMES, rows - row);
    for (uint32_t column = 0; column < columns; column += kPerRepeat)
      AscendC::Copy(dst[row * row_blocks * kPerBlock + column],
                    src[row * source_row_stride * kPerBlock + column * source_block_stride],
                    std::min(kPerRepeat, columns - column), repeats,
                    {1, source_block_stride, row_blocks, source_row_stride});
  }
  then();
}

// Each element becomes a block, and each block a row. Rows that are not whole blocks are then closed up.
template <class T>
void broadcast_column(const AscendC::LocalTensor<T>& dst, const AscendC::LocalTensor<T>& src, uint32_t rows,
                      uint32_t columns, Scratch scratch) {
  if constexpr (sizeof(T) == 1) {
    const auto column = carve<half>(scratch, rows, "Broadcast"),
               wide = carve<half>(scratch, rows * columns, "Broadcast");
    AscendC::Cast(column, src, AscendC::RoundMode::CAST_NONE, rows), then();
    broadcast_column(wide, column, rows, columns, scratch);
    AscendC::Cast(dst, wide, AscendC::RoundMode::CAST_NONE, rows * columns), then();
  } else {
    constexpr uint32_t kPerBlock = kBlockBytes / sizeof(T), kPerBrcb = 8, kMostRows = 248 * kPerBrcb;
    constexpr uint8_t kAllElements = 7;
    const bool ragged = columns % kPerBlock;
    const uint32_t row_blocks = ceil_div(columns, kPerBlock),
                   bytes_per_row = kBlockBytes * (1 + ragged * row_blocks);
    const uint32_t step =
        std::min(kMostRows, units_in(scratch, kPerBlock * bytes_per_row, "Broadcast") * kPerBlock);
    const auto blocks = scratch.ReinterpretCast<T>();
    for (uint32_t first = 0; first < rows; first += step) {
      const uint32_t count = std::min(step, rows - first);
      const auto padded = ragged ? blocks[step * kPerBlock] : dst[first * columns];
      AscendC::Brcb(blocks, src[first], ceil_div(count, kPerBrcb), {}), then();
      repeat_into_rows(padded, blocks, count, columns, 0, 1);
      uint64_t gathered = 0;
      if (ragged)
        AscendC::GatherMask(dst[first * columns], padded, kAllElements, true, columns,
                            {1, count, row_blocks, 0}, gathered),
            then();
    }
  }
}

}  // namespace npulens::highlevel

namespace AscendC {

template <class T, int32_t dim, int32_t axis, bool isReuseSource = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape,
               const LocalTensor<uint8_t>& sharedTmpBuffer = npulens::highlevel::free_ub()) {
  using namespace npulens::highlevel;
  static_assert((dim == 1 || dim == 2) && 0 <= axis && axis < dim,
                "Broadcast takes one or two dimensions, and an axis among them.");
  const uint32_t rows = dim == 2 ? dstShape[0] : 1, columns = dstShape[dim - 1];
  const uint32_t source_rows = dim == 2 ? srcShape[0] : 1, source_columns = srcShape[dim - 1];
  const bool same = source_rows == rows && source_columns == columns;
  if (!same && (srcShape[axis] != 1 || (dim == 2 && srcShape[dim - 1 - axis] != dstShape[dim - 1 - axis])))
    npulens::fault(
        "bad-argument",
        "Broadcast cannot turn %u by %u into %u by %u along axis %d, where the source must be 1 long.",
        source_rows, source_columns, rows, columns, axis);
  const auto words = [](const LocalTensor<T>& tensor) { return tensor.template ReinterpretCast<uint16_t>(); };
  if (same)
    return repeat_into_rows(words(dst), words(src), 1, npulens::ceil_div(rows * columns * sizeof(T), 2), 1,
                            0);
  if (axis == dim - 1) return broadcast_column(dst, src, rows, columns, sharedTmpBuffer);
  if (columns * sizeof(T) % ONE_BLK_SIZE)
    npulens::fault("misaligned",
                   "Broadcast along axis 0 needs rows of whole 32-byte blocks, but these have %zu bytes.",
                   columns * sizeof(T));
  repeat_into_rows(words(dst), words(src), rows, columns * sizeof(T) / 2, 1, 0);
}

template <class T, int32_t dim, int32_t axis, bool isReuseSource = false, class... Scratch>
void BroadCast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape, const Scratch&... sharedTmpBuffer) {
  Broadcast<T, dim, axis, isReuseSource>(dst, src, dstShape, srcShape, sharedTmpBuffer...);
}

template <class T>
void Fill(const GlobalTensor<T>& gm, uint64_t size, T value) {
  InitOutput(gm, size, value);
}
template <class T>
void InitGlobalMemory(const GlobalTensor<T>& gm, uint64_t size, T value) {
  Fill(gm, size, value);
}

}  // namespace AscendC
