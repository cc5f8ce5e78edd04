// Transposing small matrices.
#include <algorithm>

#include "sweep.h"

namespace npulens::vec {
namespace {

constexpr uint32_t kListBytes = kListBlocks * kBlockBytes;

struct Matrix {
  uint8_t* data;
  size_t pitch_bytes;
};

// The source has `rows` rows of `columns` elements.
void transpose(Matrix target, Matrix source, uint32_t rows, uint32_t columns, DType dtype) {
  const auto run = [&](auto word) {
    for (size_t row = 0; row < rows; ++row)
      for (size_t column = 0; column < columns; ++column)
        std::memcpy(target.data + column * target.pitch_bytes + row * sizeof word,
                    source.data + row * source.pitch_bytes + column * sizeof word, sizeof word);
  };
  bits_in(dtype) == 8 ? run(uint8_t()) : bits_in(dtype) == 16 ? run(uint16_t()) : run(uint32_t());
}

// The blocks of a list that an instruction uses: all of each, or one half for one-byte elements.
class ListedBlocks {
 public:
  ListedBlocks(const char* what, const BlockList& list, DType dtype, uint32_t repeats)
      : list_(list),
        bytes_(bits_in(dtype) == 8 ? kBlockBytes / 2 : kBlockBytes),
        repeats_(repeats),
        stride_(int64_t(list.repeat_stride) * kBlockBytes),
        // A lone repeat starts one stride in, as on the device.
        start_((repeats == 1 ? stride_ : 0) + (list.upper_half ? kBlockBytes - bytes_ : 0)) {
    for (const Place& block : list.blocks) require_place(what, block, Memory::kUb);
  }

  uint32_t bytes() const { return bytes_; }
  uint8_t* at(uint32_t repeat, uint32_t block) const {
    return list_.blocks[block].data + start_ + repeat * stride_;
  }

  // One operand if the blocks are evenly spaced in one buffer; two if the even and the odd ones are; else one
  // for each.
  Operand* describe(Operand* operands, Access access) const {
    const uint32_t groups = evenly_spaced(1) ? 1 : evenly_spaced(2) ? 2 : kListBlocks;
    for (uint32_t group = 0; group < groups; ++group)
      *operands++ = region(list_.blocks[group] + start_, access, bytes_, kListBlocks / groups,
                           at(0, groups % kListBlocks) - at(0, 0), repeats_, stride_);
    return operands;
  }

 private:
  bool evenly_spaced(uint32_t step) const {
    const int64_t spacing = at(0, step) - at(0, 0);
    for (uint32_t block = step; block < kListBlocks; ++block)
      if (at(0, block) - at(0, block - step) != spacing ||
          list_.blocks[block].buffer != list_.blocks[block - step].buffer)
        return false;
    return spacing >= 0;
  }

  const BlockList& list_;
  uint32_t bytes_, repeats_;
  int64_t stride_, start_;
};

}  // namespace

void transpose_square(Place target, Place source, DType dtype) {
  require_place("The destination", target, Memory::kUb);
  require_place("The source", source, Memory::kUb);
  if (!issue_vector(Opcode::kVtranspose, dtype, kListBytes / kRepeatBytes, Mode::kNone,
                    {packed_region(target, Access::kWrite, kListBytes),
                     packed_region(source, Access::kRead, kListBytes)}))
    return;
  uint8_t rows[kListBytes];
  std::memcpy(rows, source.data, kListBytes);
  transpose({target.data, kBlockBytes}, {rows, kBlockBytes}, kListBlocks, kListBlocks, dtype);
}

void transpose_blocks(const BlockList& target, const BlockList& source, DType dtype, uint32_t repeats) {
  const ListedBlocks to("A destination block", target, dtype, repeats),
      from("A source block", source, dtype, repeats);
  Operand operands[2 * kListBlocks];
  const Operand* const end = from.describe(to.describe(operands, Access::kWrite), Access::kRead);
  if (!issue_vector(Opcode::kVnchwconv, dtype, dtype, repeats, Mode::kNone, operands, end - operands)) return;
  const uint32_t bytes = from.bytes(), element_bytes = bits_in(dtype) / 8;
  uint8_t rows[kListBytes], columns[kListBytes];
  for (uint32_t repeat = 0; repeat < repeats; ++repeat) {
    for (uint32_t block = 0; block < kListBlocks; ++block)
      std::memcpy(rows + block * bytes, from.at(repeat, block), bytes);
    transpose({columns, kListBlocks * element_bytes}, {rows, bytes}, kListBlocks, bytes / element_bytes,
              dtype);
    for (uint32_t block = 0; block < kListBlocks; ++block)
      std::memcpy(to.at(repeat, block), columns + block * bytes, bytes);
  }
}

// Sixteen blocks of each channel at a time go through the work space, in two passes of a repeat per channel.
void transpose_images(Place target, Place source, Place work, DType dtype, const Images& images) {
  const uint32_t element_bytes = bits_in(dtype) / 8, channels = images.channels;
  const uint64_t plane_bytes = uint64_t(images.pixels) * element_bytes;
  if (plane_bytes % kBlockBytes)
    fault("misaligned",
          "Transpose needs hSize * wSize to fill whole blocks of 32 bytes, but it is %llu bytes.",
          (unsigned long long)plane_bytes);
  require_place("The destination", target, Memory::kUb);
  require_place("The source", source, Memory::kUb);
  require_place("sharedTmpBuffer", work, Memory::kUb);
  const Place planar = images.to_channels_last ? source : target,
              mixed = images.to_channels_last ? target : source;

  for (uint64_t image = 0; image < images.count && channels; ++image) {
    for (uint64_t done = 0; done < plane_bytes; done += kListBytes) {
      const uint32_t bytes = std::min<uint64_t>(kListBytes, plane_bytes - done),
                     pixels = bytes / element_bytes;
      const Place planes = planar + image * channels * plane_bytes + done;
      const Place interleaved = mixed + (image * plane_bytes + done) * channels;
      const auto side = [&](Place place, Access access, uint64_t pitch_bytes) {
        return region(place, access, kBlockBytes, bytes / kBlockBytes, kBlockBytes, channels, pitch_bytes);
      };
      const auto pass = [&](const Operand& written, const Operand& read) {
        const bool computes = issue_vector(Opcode::kVnchwconv, dtype, channels, Mode::kNone, {written, read});
        barrier(Pipe::kV);
        return computes;
      };
      const Matrix by_channel{planes.data, plane_bytes}, by_pixel{work.data, channels * element_bytes};
      if (images.to_channels_last) {
        if (pass(side(work, Access::kWrite, bytes), side(planes, Access::kRead, plane_bytes)))
          transpose(by_pixel, by_channel, channels, pixels, dtype);
        if (pass(side(interleaved, Access::kWrite, bytes), side(work, Access::kRead, bytes)))
          std::memmove(interleaved.data, work.data, bytes * channels);
      } else {
        if (pass(side(work, Access::kWrite, bytes), side(interleaved, Access::kRead, bytes)))
          std::memmove(work.data, interleaved.data, bytes * channels);
        if (pass(side(planes, Access::kWrite, plane_bytes), side(work, Access::kRead, bytes)))
          transpose(by_channel, by_pixel, pixels, channels, dtype);
      }
    }
  }
}

}  // namespace npulens::vec
