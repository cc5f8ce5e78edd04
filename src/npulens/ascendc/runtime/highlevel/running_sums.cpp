// CumSum. Sums down columns are one add for each row. Sums along rows are the same on transposed strips.
#include "formula.h"
#include "highlevel/functions.h"

namespace npulens::highlevel {
namespace {

constexpr uint32_t kStripRows = vec::kListBlocks;

void add_down(const View& target, const View& source) {
  if (target.start.place.data != source.start.place.data) copy(target.first_rows(1), source);
  for (uint32_t row = 1; row < target.rows; ++row) {
    barrier(Pipe::kV);
    sweep({Opcode::kVadd}, target.from_row(row).first_rows(1), target.from_row(row - 1),
          source.from_row(row));
  }
}

// Between up to 16 rows from `first` and the same columns of `turned`. The last row stands in for missing
// ones.
void transpose_strip(const View& rows, const View& turned, uint32_t first, bool back) {
  const uint32_t block_lanes = kBlockBytes / rows.start.element_bytes(), pieces = kStripRows / block_lanes;
  const uint32_t repeats = rows.columns / block_lanes;
  for (uint32_t done = 0; done < repeats; done += kMostRepeats) {
    const uint32_t count = smaller(kMostRepeats, repeats - done), column = done * block_lanes;
    vec::BlockList of_rows{{}, count > 1, false},
        of_columns{{}, count > 1 ? block_lanes * turned.row_blocks : 0, false};
    for (uint32_t index = 0; index < kStripRows; ++index) {
      // Floats take two blocks for a column of the strip, and the instruction interleaves what it writes.
      const uint32_t interleaved = index % block_lanes * pieces + index / block_lanes;
      const uint32_t row = smaller(first + index, rows.rows - 1);
      of_rows.blocks[back ? interleaved : index] = (rows.from_row(row).start + column).place;
      of_columns.blocks[back ? index : interleaved] =
          (turned.from_row(column + index % block_lanes).start + (first + index / block_lanes * block_lanes))
              .place;
    }
    vec::transpose_blocks(back ? of_rows : of_columns, back ? of_columns : of_rows, rows.start.dtype, count);
  }
}

// `work` has room for the transposed rows and, after them if they are halves, for the same as floats.
void add_along(const View& target, const View& source, Place work) {
  const uint32_t height = round_up(source.rows, kStripRows), bytes = source.start.element_bytes();
  const View turned{{work, source.start.dtype}, source.columns, height, height * bytes / kBlockBytes};
  const bool widens = bytes < sizeof(float);
  const View sums{{work + widens * source.columns * height * bytes, DType::kFp32},
                  source.columns,
                  height,
                  height / vec::kRepeatBlocks};
  for (uint32_t row = 0; row < source.rows; row += kStripRows) transpose_strip(source, turned, row, false);
  if (widens) barrier(Pipe::kV), copy(sums, turned);
  add_down(sums, sums);
  if (widens) barrier(Pipe::kV), copy(turned, sums);
  barrier(Pipe::kV);
  for (uint32_t row = 0; row < source.rows; row += kStripRows) transpose_strip(target, turned, row, true);
}

void along_rows(const RunningSums& call, Workspace workspace) {
  const uint32_t bytes = call.source.element_bytes(), rows = call.grid.rows, columns = call.grid.columns;
  const uint32_t strip_bytes = kStripRows * columns * (bytes < sizeof(float) ? bytes + sizeof(float) : bytes);
  if (workspace.measured) {
    *workspace.measured = {strip_bytes, uint32_t(ceil_div(rows, kStripRows)) * strip_bytes, rows};
    return;
  }
  const LibraryCall scope;
  workspace = claim("CumSum", workspace, strip_bytes);
  const uint32_t step = workspace.bytes / strip_bytes * kStripRows;
  for (uint32_t row = 0; row < rows; row += step) {
    const auto tile = [&](Array array) {
      return View{array + row * columns, smaller(step, rows - row), columns, columns * bytes / kBlockBytes};
    };
    add_along(tile(call.target), tile(call.source), workspace.place);
    barrier(Pipe::kV);
  }
}

void down_columns(const RunningSums& call, Workspace workspace) {
  const auto emit = [](const Step&, const View* views) { add_down(views[0], views[1]); };
  Formula formula("CumSum", call.grid, Tiles::kOfColumns);
  formula.store(call.target,
                formula.add({emit, Shape::kFull, DType::kFp32, true}, {widen(formula.load(call.source))}));
  formula.run(workspace);
}

}  // namespace

void running_sums(const RunningSums& call, Workspace workspace) {
  const Grid& grid = call.grid;
  if (!workspace.measured &&
      (!grid.rows || !grid.columns || grid.columns * call.source.element_bytes() % kBlockBytes))
    fault("bad-argument",
          "CumSum needs at least one row, of whole 32-byte blocks, but has %u by %u elements.", grid.rows,
          grid.columns);
  (call.along_rows ? along_rows : down_columns)(call, workspace);
  if (!call.last_row) return;
  const LibraryCall scope;
  copy({call.last_row, 1, grid.columns}, {call.target + (grid.rows - 1) * grid.columns});
  barrier(Pipe::kV);
}

}  // namespace npulens::highlevel
