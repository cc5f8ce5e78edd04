// Layout changes, as transposes of squares of 16 by 16 elements whose lines may lie anywhere.
#include "basic/vector_transpose.h"
#include "highlevel/register_calls.h"
#include "views.h"

namespace npulens::highlevel {
namespace {

using AscendC::TransposeType;

constexpr uint32_t kSide = vec::kListBlocks;

// The lines of a square, and how many elements further on the next square lies.
struct Lines {
  Array starts[kSide];
  uint32_t square_stride;

  Lines(Array first, uint32_t line_stride, uint32_t square_stride) : square_stride(square_stride) {
    for (uint32_t line = 0; line < kSide; ++line) starts[line] = first + line * line_stride;
  }
  Lines from_square(uint32_t square) const {
    Lines rest = *this;
    for (Array& start : rest.starts) start = start + square * square_stride;
    return rest;
  }
  Lines with_stand_in(uint32_t first_line, Array stand_in) const {
    Lines changed = *this;
    for (uint32_t line = first_line; line < kSide; ++line) changed.starts[line] = stand_in;
    return changed;
  }
};

// With four-byte elements a line is two blocks, and an instruction takes half of the source's columns.
void transpose_squares(const Lines& target, const Lines& source, uint32_t squares) {
  const Array first = source.starts[0];
  const uint32_t line_blocks = blocks_in(first, kSide);
  for (uint32_t done = 0; done < squares; done += kMostRepeats) {
    const uint32_t repeats = smaller(kMostRepeats, squares - done);
    const Lines to = target.from_square(done), from = source.from_square(done);
    for (uint32_t part = 0; part < line_blocks; ++part) {
      // A lone repeat would start one stride in.
      vec::BlockList written{{}, repeats > 1 ? blocks_in(first, to.square_stride) : 0, false};
      vec::BlockList read{{}, repeats > 1 ? blocks_in(first, from.square_stride) : 0, false};
      for (uint32_t block = 0; block < kSide; ++block) {
        written.blocks[block] =
            to.starts[(part * kSide + block) / line_blocks].place + block % line_blocks * kBlockBytes;
        read.blocks[block] = from.starts[block].place + part * kBlockBytes;
      }
      vec::transpose_blocks(written, read, first.dtype, repeats);
      barrier(Pipe::kV);
    }
  }
}

// Where a batch's rows lie. Their columns come in groups, each padded to whole panels of 16 columns.
struct HeadLayout {
  uint32_t group_columns, batch_stride, group_stride, panel_stride, row_stride;

  Lines panel_of(Array tensor, uint32_t batch, uint32_t column) const {
    const uint32_t group = column / group_columns, panel = column % group_columns / kSide;
    return {tensor + (batch * batch_stride + group * group_stride + panel * panel_stride), row_stride,
            kSide * row_stride};
  }
  uint32_t lane_of(uint32_t column) const { return column % group_columns % kSide; }
  uint32_t left_in_panel(uint32_t column) const {
    return smaller(kSide - lane_of(column), group_columns - column % group_columns);
  }
};

struct HeadChange {
  HeadLayout from, to;
};

HeadChange change_for(TransposeType type, const ConfusionTransposeTiling& shape) {
  const uint32_t heads = shape.heads, rows = shape.rows, width = shape.columns, hidden = heads * width;
  const uint32_t padded = round_up(width, kSide), padded_hidden = round_up(hidden, kSide),
                 padded_heads = round_up(heads, kSide), batch = heads * rows * padded;
  const HeadLayout split{width, batch, rows * padded, rows * kSide, kSide};
  const HeadLayout merged{hidden, rows * padded_hidden, 0, rows * kSide, kSide};
  switch (type) {
    case TransposeType::TRANSPOSE_NZ2ND_0213:
      return {split, {width, batch, padded, kSide, heads * padded}};
    case TransposeType::TRANSPOSE_NZ2NZ_0213:
      return {split,
              {width, rows * padded * padded_heads, kSide, padded_heads * kSide, padded * padded_heads}};
    case TransposeType::TRANSPOSE_NZ2NZ_012_WITH_N:
      return {merged, split};
    case TransposeType::TRANSPOSE_NZ2ND_012_WITH_N:
      return {merged, {width, batch, rows * padded, kSide, padded}};
    case TransposeType::TRANSPOSE_NZ2ND_012_WITHOUT_N:
      return {split, {hidden, rows * padded_hidden, 0, kSide, padded_hidden}};
    case TransposeType::TRANSPOSE_NZ2NZ_012_WITHOUT_N:
      return {split, merged};
    default:
      fault("bad-argument", "Transpose with a tiling has TransposeType 1 to 7 on dav-2201, not %d.",
            int(type));
  }
}

// The columns of one panel of the target become lines of `spare`, and then its columns again. A line that is
// not wanted goes to a 17th.
void move_panel(Array target, Array source, const HeadChange& change, uint32_t batch, uint32_t first,
                uint32_t rows, Array spare) {
  const uint32_t count = change.to.left_in_panel(first);
  if (count < kSide) step({Opcode::kVectordup, true, 0}, {spare + count * rows, 1, (kSide - count) * rows});
  for (uint32_t done = 0, run; done < count; done += run) {
    run = smaller(count - done, change.from.left_in_panel(first + done));
    Lines columns(spare + kSide * rows, 0, kSide);
    for (uint32_t index = 0; index < run; ++index)
      columns.starts[change.from.lane_of(first + done) + index] = spare + (done + index) * rows;
    transpose_squares(columns, change.from.panel_of(source, batch, first + done), rows / kSide);
  }
  transpose_squares(change.to.panel_of(target, batch, first), {spare, rows, kSide}, rows / kSide);
}

void transpose_matrix(Array target, Array source, uint32_t rows, uint32_t columns) {
  const LibraryCall call;
  for (uint32_t row = 0; row < rows; row += kSide)
    transpose_squares({target + row, rows, kSide * rows}, {source + row * columns, columns, kSide},
                      columns / kSide);
}

// Between 16 channels' planes and their pixels. The last square may have fewer pixels than 16.
void regroup(const Lines& planes, const Lines& pixels, const Volumes& volumes, Array spare_pixel) {
  const auto move = [&](const Lines& by_channel, const Lines& by_pixel, uint32_t squares) {
    volumes.to_planes ? transpose_squares(by_channel, by_pixel, squares)
                      : transpose_squares(by_pixel, by_channel, squares);
  };
  const uint32_t whole = volumes.pixels / kSide, rest = volumes.pixels % kSide;
  move(planes, pixels, whole);
  if (rest) move(planes.from_square(whole), pixels.from_square(whole).with_stand_in(rest, spare_pixel), 1);
}

}  // namespace

void rearrange(Array target, Array source, TransposeType type, const ConfusionTransposeTiling& shape,
               Workspace workspace) {
  if (type >= TransposeType::TRANSPOSE_ND2ND_021 && workspace.measured) return;
  if (type >= TransposeType::TRANSPOSE_ND2ND_021 && has_registers())
    return permute_axes(target, source, type, shape);
  if (source.element_bytes() == 1 && !workspace.measured)
    fault("bad-argument", "Transpose takes single bytes only with TransposeType 13 to 16.");
  const bool is_matrix = type == TransposeType::TRANSPOSE_ND2ND_ONLY;
  const uint32_t hidden = shape.heads * shape.columns;
  const bool ragged = shape.columns % kSide;
  const uint32_t bytes = is_matrix ? 0 : (kSide + ragged) * shape.rows * source.element_bytes();
  if (!reserve("Transpose", workspace, bytes, bytes)) return;
  if (!hidden || shape.rows % kSide || (is_matrix && ragged))
    fault("bad-argument",
          "Transpose needs a tiling from GetTransposeTilingInfo, whose rows (and a matrix's columns) are a "
          "multiple of 16. This one has %u rows and %u columns.",
          shape.rows, shape.columns);
  if (is_matrix) return transpose_matrix(target, source, shape.rows, shape.columns);
  const HeadChange change = change_for(type, shape);
  const LibraryCall call;
  for (uint32_t batch = 0; batch < shape.batches; ++batch)
    for (uint32_t column = 0; column < hidden; column += change.to.left_in_panel(column))
      move_panel(target, source, change, batch, column, shape.rows, {workspace.place, source.dtype});
}

void regroup_channels(Array target, Array source, const Volumes& volumes, Workspace workspace) {
  const auto [count, channels, depth, pixels, fractal, to_planes] = volumes;
  const uint32_t plane = round_up(pixels, kSide), groups = ceil_div(channels, kSide);
  // A plane and a pixel stand in for those that are missing: zeros to read, or a place to write.
  const uint32_t bytes = (plane + kSide) * source.element_bytes();
  if (!reserve("TransData", workspace, bytes, bytes)) return;
  const LibraryCall call;
  const Array spare{workspace.place, source.dtype};
  step({Opcode::kVectordup, true, 0}, {spare, 1, plane + kSide});

  const Array planes = to_planes ? target : source, grouped = to_planes ? source : target;
  const uint32_t padded_count = fractal ? round_up(count, kSide) : count;
  const uint32_t pixel_stride = fractal ? padded_count * kSide : kSide;
  const uint32_t volume_stride = fractal ? kSide : depth * groups * pixels * kSide;
  for (uint32_t volume = 0; volume < (to_planes ? count : padded_count); ++volume)
    for (uint32_t slice = 0; slice < depth * groups; ++slice) {
      const uint32_t layer = slice / groups, channel = slice % groups * kSide;
      const Lines by_channel(planes + ((volume * channels + channel) * depth + layer) * plane, depth * plane,
                             kSide);
      regroup(by_channel.with_stand_in(volume < count ? channels - channel : 0, spare),
              {grouped + (volume * volume_stride + slice * pixels * pixel_stride), pixel_stride,
               kSide * pixel_stride},
              volumes, spare + plane);
    }
}

}  // namespace npulens::highlevel
