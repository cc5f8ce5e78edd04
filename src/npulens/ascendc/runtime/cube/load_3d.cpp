// The image-to-column load.
//
// A feature map lies in L1 as [C1][H][W][C0]. Unfolded, it is a matrix with a row for each position of the
// filter, and a column of blocks for each (c1, filter row, filter column). The load cuts a window out of that
// matrix and writes it as fractals. With a 1 by 1 filter the matrix is the NZ matrix in L1 itself, which is
// how matmuls use it.
#include <algorithm>
#include <cstring>

#include "cube/fractal.h"

namespace npulens {
namespace {

// One direction of the image.
struct Axis {
  Axis(int32_t size, int32_t pad_before, int32_t pad_after, int32_t taps, int32_t stride, int32_t dilation)
      : size(size), pad_before(pad_before), taps(taps), stride(std::max(stride, 1)), dilation(dilation) {
    const int32_t slack = size + pad_before + pad_after - (taps - 1) * dilation - 1;
    if (slack < 0)
      fault("bad-argument", "LoadData's filter spans %d pixels, but the padded feature map only %d.",
            (taps - 1) * dilation + 1, size + pad_before + pad_after);
    positions = slack / this->stride + 1;
  }
  int32_t pixel(int32_t position, int32_t tap) const {
    return position * stride + tap * dilation - pad_before;
  }
  bool holds(int32_t pixel) const { return pixel >= 0 && pixel < size; }
  bool is_identity() const { return taps == 1 && stride == 1 && positions == size; }

  int32_t size, pad_before, taps, stride, dilation, positions;
};

// Rows or columns of blocks of the unfolded matrix: `count` of them, in runs that start `stride` apart.
struct Selection {
  uint32_t first, run, stride, count;

  Selection(uint32_t first, uint32_t count) : first(first), run(count), stride(count), count(count) {}
  void repeat(uint32_t times, uint32_t run_length, uint32_t run_stride) {
    count += (times - 1) * run_length;
    run = run_length;
    stride = run_stride;
  }
  uint32_t operator[](uint32_t index) const { return first + index / run * stride + index % run; }
  bool is_one_run() const { return count <= run || stride == run; }
};

class Image {
 public:
  Image(Place source, DType dtype, const Filter& filter, const Load3dOptions& options)
      : registers_(core_state<CubeRegisters>()),
        map_(registers_.feature_maps[options.fMatrixCtrl]),
        x_(map_.l1W, map_.padList[0], map_.padList[1], filter.filterW + 256 * options.filterSizeW,
           filter.strideW, filter.dilationFilterW),
        y_(map_.l1H, map_.padList[2], map_.padList[3], filter.filterH + 256 * options.filterSizeH,
           filter.strideH, filter.dilationFilterH),
        source_(source),
        plane_bytes_(int64_t(map_.l1H) * map_.l1W * kBlockBytes),
        pad_word_(padding_word(dtype)) {
    const uint32_t pixel_bytes = options.channelSize * bits_in(dtype) / 8, rest = pixel_bytes % kBlockBytes;
    // A last few channels that fill a half, a quarter or an eighth of a block are stored without padding.
    tail_bytes_ = rest == 4 || rest == 8 || rest == 16 ? rest : 0;
    planes_ = ceil_div(pixel_bytes - tail_bytes_, kBlockBytes);
  }

  uint32_t row_at(int32_t left, int32_t top) const {
    return (top + y_.pad_before) / y_.stride * x_.positions + (left + x_.pad_before) / x_.stride;
  }
  uint32_t taps() const { return x_.taps * y_.taps; }

  // Whether the window is plain fractals of an NZ matrix.
  bool is_matrix(const Selection& rows, const Selection& columns) const {
    return x_.is_identity() && y_.is_identity() && !registers_.l1_boundary_bytes && rows.is_one_run() &&
           columns.is_one_run() && rows.first + rows.count <= plane_bytes_ / kBlockBytes &&
           columns.first + columns.count <= planes_;
  }

  // Exactly what the window reads if it is a matrix, and otherwise all the planes that it may read.
  Operand operand(const Selection& rows, const Selection& columns) const {
    if (is_matrix(rows, columns))
      return region(corner(rows, columns), Access::kRead, rows.count * kBlockBytes, columns.count,
                    plane_bytes_);
    const int64_t image_bytes = planes_ * plane_bytes_ + plane_bytes_ / kBlockBytes * tail_bytes_;
    const int64_t end = std::min((columns[columns.count - 1] / taps() + 1) * plane_bytes_, image_bytes);
    const int64_t start = std::min(columns.first / taps() * plane_bytes_, end);
    const int64_t address = offset_of(source_.data), boundary = registers_.l1_boundary_bytes;
    if (boundary && address + end > boundary) return region(source_ + -address, Access::kRead, boundary);
    return region(source_ + start, Access::kRead, std::min<int64_t>(end - start, UINT32_MAX));
  }

  // Writes the fractal at (row, column) of the window. What lies outside the window is padding.
  void read_fractal(uint8_t* target, const Selection& rows, const Selection& columns, uint32_t row,
                    uint32_t column) const {
    const uint32_t height =
        column < columns.count && row < rows.count ? std::min(kFractalRows, rows.count - row) : 0;
    const bool is_plain = is_matrix(rows, columns);
    if (!is_plain || height < kFractalRows)
      std::fill_n(reinterpret_cast<uint32_t*>(target), kFractalBytes / 4, pad_word_);
    if (is_plain)
      std::memcpy(target, corner(rows, columns).data + column * plane_bytes_ + row * kBlockBytes,
                  height * kBlockBytes);
    else
      for (uint32_t i = 0; i < height; ++i)
        read_block(target + i * kBlockBytes, rows[row + i], columns[column]);
  }

 private:
  Place corner(const Selection& rows, const Selection& columns) const {
    return source_ + columns.first * plane_bytes_ + rows.first * kBlockBytes;
  }

  void read_block(uint8_t* target, uint32_t row, uint32_t column) const {
    if (column < planes_ * taps())
      return read_pixel(target, kBlockBytes, column / taps(), row, column % taps());
    if (!tail_bytes_) return;
    const uint32_t per_block = kBlockBytes / tail_bytes_, first = (column - planes_ * taps()) * per_block;
    for (uint32_t tap = first; tap < std::min(first + per_block, taps()); ++tap)
      read_pixel(target + (tap - first) * tail_bytes_, tail_bytes_, planes_, row, tap);
  }

  void read_pixel(uint8_t* target, uint32_t bytes, uint32_t plane, uint32_t row, uint32_t tap) const {
    const int32_t x = x_.pixel(row % x_.positions, tap % x_.taps);
    const int32_t y = y_.pixel(row / x_.positions, tap / x_.taps);
    if (!x_.holds(x) || !y_.holds(y)) return;
    const uint8_t* pixel = source_.data + plane * plane_bytes_ + (int64_t(y) * x_.size + x) * bytes;
    if (const uint32_t boundary = registers_.l1_boundary_bytes)
      pixel -= offset_of(pixel) / boundary * boundary;
    std::memcpy(target, pixel, bytes);
  }

  const CubeRegisters& registers_;
  const FeatureMap& map_;
  const Axis x_, y_;
  const Place source_;
  const int64_t plane_bytes_;
  const uint32_t pad_word_;
  uint32_t planes_, tail_bytes_;
};

// Where a window's fractals go. Transposed, they go in squares, of two unless elements have 16 bits.
struct Tiling {
  uint32_t row_stride, column_stride;  // Between squares, or fractals, that are neighbours in the window.
  uint32_t pair_stride;
  uint32_t run_bytes, runs = 1, run_stride = 0;  // All that is written.
};

Tiling tiling_of(uint32_t rows, uint32_t columns, Square square, Memory memory, bool transposes) {
  const uint32_t down = ceil_div(rows, kFractalRows), across = ceil_div(columns, square.across);
  const uint32_t square_bytes = square.across * kFractalBytes, row_bytes = across * kFractalBytes;
  if (transposes && memory == Memory::kL0A)
    return {square_bytes, down * square_bytes, kFractalBytes, down * across * square_bytes};
  return {square.across * row_bytes, kFractalBytes, row_bytes, down * square.across * row_bytes};
}

// dav-3510 writes an NZ matrix, whose columns of fractals are `stride` apart, or adjacent if that is 0.
Tiling nz_tiling_of(uint32_t rows, uint32_t columns, Square square, uint32_t stride, bool transposes) {
  const uint32_t down = ceil_div(rows, square.down * kFractalRows), across = ceil_div(columns, square.across);
  const uint32_t run_bytes = (transposes ? across * square.down : down) * kFractalBytes;
  const uint32_t pitch = stride ? stride * kFractalBytes : run_bytes;
  if (!transposes) return {kFractalBytes, pitch, 0, run_bytes, across, pitch};
  return {square.across * pitch,
          square.down * kFractalBytes,
          square.across > 1 ? pitch : kFractalBytes,
          run_bytes,
          down * square.across,
          pitch};
}

bool is_empty(const Filter& filter, const Load3dOptions& options) {
  const FeatureMap& map = core_state<CubeRegisters>().feature_maps[options.fMatrixCtrl];
  return !map.l1H || !map.l1W || !options.channelSize || !(filter.filterW || options.filterSizeW) ||
         !(filter.filterH || options.filterSizeH);
}

void require_operands(Place target, Place source, DType dtype) {
  require_place("The source of LoadData", source, Memory::kL1);
  require_l0_target("The destination of LoadData", target);
  require_element_bits("LoadData", dtype);
}

bool issue_load(const Operand& written, const Image& image, DType dtype, const Selection& rows,
                const Selection& columns, Mode mode) {
  Instruction load = instruction(Opcode::kLoad3D, Pipe::kMte1, dtype);
  load.mode = image.is_matrix(rows, columns) ? mode : mode | Mode::kIndexed;
  load.m = rows.count;
  load.k = columns.count * elements_per_block(dtype);
  return issue(load, {written, image.operand(rows, columns)});
}

}  // namespace

void load_3d(Place target, Place source, DType dtype, const Filter& filter, const ColumnWindow& window,
             const Load3dOptions& options) {
  require_operands(target, source, dtype);
  const bool transposes = options.enTranspose || target.memory() == Memory::kL0B;
  if (transposes && bits_in(dtype) < (is_dav_3510() ? 8 : 16))
    fault("bad-argument",
          "A 3D LoadData cannot transpose %s, or bring it into L0B. Use LoadDataWithTranspose.",
          name_of(dtype));
  const uint32_t c0 = elements_per_block(dtype);
  if (window.kStartPt % c0)
    fault("bad-argument", "kStartPt is %u, but must be a multiple of %u for %s.", window.kStartPt, c0,
          name_of(dtype));
  const AscendC::LoadDataRepeatParam repeat = core_state<CubeRegisters>().load_repeat;
  if (is_empty(filter, options) || !window.kExtension || !window.mExtension || !repeat.repeatTime) return;

  const Image image(source, dtype, filter, options);
  Selection rows(window.mStartPt, window.mExtension);
  Selection columns(window.kStartPt / c0, ceil_div(window.kExtension, c0));
  if (repeat.repeatMode)
    columns.repeat(repeat.repeatTime, columns.count, repeat.repeatStride);
  else
    rows.repeat(repeat.repeatTime, round_up(rows.count, kFractalRows), repeat.repeatStride * kFractalRows);
  const Square square = transposes ? square_of(dtype) : Square{};
  const Tiling tiling = is_dav_3510()
                            ? nz_tiling_of(rows.count, columns.count, square, repeat.dstStride, transposes)
                            : tiling_of(rows.count, columns.count, square, target.memory(), transposes);
  if (!issue_load(region(target, Access::kWrite, tiling.run_bytes, tiling.runs, tiling.run_stride), image,
                  dtype, rows, columns, transposes ? Mode::kTranspose : Mode::kNone))
    return;

  const uint32_t height = square.down * kFractalRows;
  alignas(64) uint8_t fractals[2 * kFractalBytes];
  for (uint32_t row = 0; row < rows.count; row += height)
    for (uint32_t column = 0; column < columns.count; column += square.across) {
      uint8_t* to =
          target.data + row / height * tiling.row_stride + column / square.across * tiling.column_stride;
      for (uint32_t i = 0; i < square.down * square.across; ++i)
        image.read_fractal(transposes ? fractals + i * kFractalBytes : to, rows, columns,
                           row + i % square.down * kFractalRows, column + i % square.across);
      if (transposes) transpose_square(to, tiling.pair_stride, fractals, kFractalBytes, dtype);
    }
}

// The first version writes one row or one column of fractals, and is not told how many channels there are.
void load_3d(Place target, Place source, DType dtype, const Filter& filter, const FractalWalk& walk) {
  require_operands(target, source, dtype);
  refuse_on_dav_3510("LoadData with LoadData3DParamsV1", "Use LoadData3DParamsV2.");
  if (target.memory() == Memory::kL0B) unsupported("LoadData with LoadData3DParamsV1 into L0B");
  Load3dOptions options;
  options.channelSize = walk.cSize ? elements_per_block(dtype) / 4 : UINT16_MAX / 64 * 64;
  if (is_empty(filter, options) || !walk.repeatTime) return;

  const Image image(source, dtype, filter, options);
  const uint32_t tap = walk.fetchFilterH * filter.filterW + walk.fetchFilterW;
  const uint32_t down = walk.repeatMode ? walk.repeatTime : 1, across = walk.repeatTime / down;
  const Selection rows(image.row_at(walk.leftTopW, walk.leftTopH), down * kFractalRows);
  const Selection columns(walk.cSize ? tap / 4 : walk.c1Index * image.taps() + tap, across);
  const uint32_t stride = walk.jumpStride * kFractalBytes;
  if (!issue_load(region(target, Access::kWrite, kFractalBytes, walk.repeatTime, stride), image, dtype, rows,
                  columns, Mode::kNone))
    return;
  for (uint32_t i = 0; i < walk.repeatTime; ++i)
    image.read_fractal(target.data + i * stride, rows, columns, i % down * kFractalRows, i % across);
}

}  // namespace npulens
