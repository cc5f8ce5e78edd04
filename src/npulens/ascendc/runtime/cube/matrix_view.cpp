// The tensor API's copies. Strides tell which form a matrix has, and the two forms which instruction to
// issue.
#include "npulens/matrix_view.h"

#include <algorithm>
#include <utility>

#include "cube/fractal.h"

namespace npulens {
namespace {

// Row-major or NZ, of the matrix or, if `transposed`, of its transpose. Lengths are of what is stored.
struct Stored : TypedPlace {
  bool is_nz, transposed;
  uint32_t rows, columns;
  int64_t pitch_bytes;  // Between rows, or between the columns of fractals.
  uint32_t count;
  int64_t stride_bytes;

  uint32_t row_bytes() const { return ceil_div(uint64_t{columns} * bits_in(dtype), 8); }
  Place matrix(uint32_t index) const { return place + index * stride_bytes; }
};

bool runs_along(const MatrixAxis& axis) {
  return (axis.inner > 1 ? axis.inner_stride : axis.outer_stride) == 1;
}

// MX scales are 16-bit pairs, with a row for each pair along K.
Stored stored_scales(const MatrixView& view) {
  const bool k_is_columns = view.columns.inner == 2 || (view.rows.inner != 2 && runs_along(view.columns));
  const MatrixAxis &k = k_is_columns ? view.columns : view.rows,
                   &outer = k_is_columns ? view.rows : view.columns;
  const bool is_nz = outer.inner > 1, transposed = k.inner == 1;
  Stored stored{{view.place, DType::kUint16},
                is_nz,
                transposed,
                uint32_t(ceil_div(k.length(), 2)),
                uint32_t(outer.length()),
                (is_nz || transposed ? outer : k).outer_stride,
                uint32_t(view.count),
                view.stride};
  if (transposed) std::swap(stored.rows, stored.columns);
  return stored;
}

Stored stored(const MatrixView& view) {
  if (view.dtype == DType::kFp8E8M0) return stored_scales(view);
  const bool is_nz = view.rows.inner > 1 || view.columns.inner > 1, transposed = !runs_along(view.columns);
  const MatrixAxis &rows = transposed ? view.columns : view.rows,
                   &columns = transposed ? view.rows : view.columns;
  if (!runs_along(columns) || (is_nz && rows.outer > 1 && rows.outer_stride != rows.inner * columns.inner))
    unsupported("a Copy of a matrix whose layout is none of ND, DN, NZ and ZN");
  const int64_t bits = bits_in(view.dtype);
  return {view,
          is_nz,
          transposed,
          uint32_t(rows.length()),
          uint32_t(columns.length()),
          (is_nz ? columns : rows).outer_stride * bits / 8,
          uint32_t(view.count),
          view.stride * bits / 8};
}

// Cuts the source down to what the target has room for.
void fit(Stored& source, const Stored& target) {
  const bool crosses = source.transposed != target.transposed;
  source.rows = std::min(source.rows, crosses ? target.columns : target.rows);
  source.columns = std::min(source.columns, crosses ? target.rows : target.columns);
  source.count = std::min(source.count, target.count);
}

void copy_into_nz(const Stored& target, const Stored& source) {
  const bool crosses = source.transposed != target.transposed;
  if (crosses && bits_in(source.dtype) == 4)
    fault("bad-argument", "A Copy into L1 cannot transpose %s.", name_of(source.dtype));
  NdToNz shape(WideNd2NzParams(source.count, crosses ? source.columns : source.rows, 0, 0, 0, 0, 1, 0),
               source.dtype);
  shape.row_bytes = crosses ? source.rows * shape.element_bytes : source.row_bytes();
  shape.source_pitch = source.pitch_bytes, shape.source_matrix_stride = source.stride_bytes;
  shape.column_stride = target.pitch_bytes, shape.matrix_stride = target.stride_bytes;
  shape.is_column_major = crosses;
  copy_nd_to_nz(target.place, source.place, source.dtype, shape);
}

void copy_alike(const Stored& target, const Stored& source) {
  if (source.is_nz != target.is_nz || source.transposed != target.transposed)
    unsupported("a Copy that changes the layout on this path");
  Bursts bursts{source.rows, source.row_bytes(), source.pitch_bytes, target.pitch_bytes};
  if (source.is_nz)
    bursts.count = ceil_div(source.row_bytes(), kBlockBytes), bursts.bytes = source.rows * kBlockBytes;
  const bool as_one = bursts.count == 1;
  if (as_one) bursts = {source.count, bursts.bytes, source.stride_bytes, target.stride_bytes};
  for (uint32_t i = 0; i < (as_one ? 1 : source.count); ++i)
    copy(target.matrix(i), source.matrix(i), source.dtype, bursts,
         bursts.bytes % kBlockBytes ? Mode::kPadded : Mode::kNone);
}

void load_matrix(const Stored& target, const Stored& source, uint32_t index) {
  const Memory memory = target.place.memory();
  const Place to = target.matrix(index), from = source.matrix(index);
  if (memory == Memory::kBt)
    return copy_bias(to, target.dtype, from, source.dtype,
                     {1, round_up(source.row_bytes(), kAccumulatorRowBytes) / kBlockBytes, 0, 0});
  const bool holds_scales = memory == Memory::kL0AMx || memory == Memory::kL0BMx;
  if (!source.is_nz || !target.is_nz || target.transposed != (memory == Memory::kL0B))
    fault("bad-argument",
          "A Copy into %s takes fractals in L1, and makes NZ in L0A, ZN in L0B, and ZZ or NN of scales.",
          name_of(memory));
  if (holds_scales)
    return load_scales(
        to, from,
        AscendC::LoadData2DMxParams(0, 0, source.columns / kFractalRows, source.rows,
                                    source.pitch_bytes / kBlockBytes, target.pitch_bytes / kBlockBytes));
  const bool transposes = source.transposed != target.transposed;
  const Square square = transposes ? square_of(source.dtype) : Square{};
  load_block(to, from, source.dtype,
             AscendC::LoadData2DParamsV2(0, 0, round_up(ceil_div(source.rows, kFractalRows), square.down),
                                         round_up(ceil_div(source.row_bytes(), kBlockBytes), square.across),
                                         source.pitch_bytes / kFractalBytes,
                                         target.pitch_bytes / kFractalBytes, transposes));
}

}  // namespace

void copy_matrix(const MatrixView& target_view, const MatrixView& source_view) {
  Stored target = stored(target_view), source = stored(source_view);
  fit(source, target);
  const Memory from = source.place.memory(), to = target.place.memory();
  if (target.dtype != source.dtype && to != Memory::kBt)
    fault("bad-argument", "This Copy cannot turn %s into %s.", name_of(source_view.dtype),
          name_of(target_view.dtype));
  if (from == Memory::kL1 && to == Memory::kUb) target.place = in_vector_ub(0, target.place);
  if (from == Memory::kL1 && to != Memory::kUb && to != Memory::kFb) {
    for (uint32_t i = 0; i < source.count; ++i) load_matrix(target, source, i);
  } else if (target.is_nz && !source.is_nz) {
    copy_into_nz(target, source);
  } else {
    copy_alike(target, source);
  }
}

void load_image(const MatrixView& target, const MatrixView& source, const uint8_t pads[],
                const Filter& filter, const ColumnWindow& window, Load3dOptions options) {
  if (!source.image_height || source.columns.inner == 1)
    fault("bad-argument", "A Copy with Img2ColParams needs a source in the layout NC1HWC0.");
  write_cube_registers().feature_maps[options.fMatrixCtrl] =
      FeatureMap(pads, source.image_height, source.rows.length() / source.image_height);
  write_cube_registers().load_repeat =
      AscendC::LoadDataRepeatParam(0, 1, 0, stored(target).pitch_bytes / kFractalBytes);
  options.channelSize = source.columns.length();
  load_3d(target.place, source.place, source.dtype, filter, window, options);
}

void store_matrix(const MatrixView& target_view, const MatrixView& source_view, ResultMove move,
                  Scaling scaling, bool is_hybrid, Place quant_words) {
  using AscendC::CO2Layout;
  Stored target = stored(target_view), source = stored(source_view);
  if (!source.is_nz || source.transposed || (target.is_nz && target.transposed))
    fault("bad-argument", "A Copy out of L0C takes NZ, and makes NZ, ND or DN.");
  fit(source, target);
  const uint32_t element_bytes = bits_in(target.dtype) / 8;
  move.layout = target.is_nz        ? CO2Layout::NZ
                : target.transposed ? CO2Layout::COLUMN_MAJOR
                                    : CO2Layout::ROW_MAJOR;
  move.rows = source.rows, move.columns = source.columns;
  move.source_stride = source.pitch_bytes / kAccumulatorRowBytes,
  move.target_stride = target.pitch_bytes / element_bytes;
  move.matrices = source.count;
  move.source_matrix_stride = source.stride_bytes / kAccumulatorRowBytes,
  move.target_matrix_stride = target.stride_bytes / element_bytes;
  move.quant_mode = quant_mode_for(target.dtype, source.dtype, scaling, is_hybrid);
  // Only the row-major and column-major forms take a batch at once.
  for (uint32_t i = 0; i < (target.is_nz ? source.count : 1); ++i)
    fixpipe({target.matrix(i), target.dtype}, {source.matrix(i), source.dtype}, quant_words, move);
}

}  // namespace npulens
