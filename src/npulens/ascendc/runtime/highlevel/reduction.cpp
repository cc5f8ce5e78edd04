// Reducing a matrix along its rows or its columns.
#include "highlevel/register_calls.h"
#include "views.h"

namespace npulens::highlevel {
namespace {

using vec::kRepeatBlocks;
using vec::kRepeatBytes;

struct Opcodes {
  Opcode pairwise, of_repeat;
};

Opcodes opcodes_of(Reduction kind) {
  if (kind == Reduction::kMax || kind == Reduction::kAny) return {Opcode::kVmax, Opcode::kVcmax};
  if (kind == Reduction::kMin || kind == Reduction::kAll) return {Opcode::kVmin, Opcode::kVcmin};
  return {kind == Reduction::kProduct ? Opcode::kVmul : Opcode::kVadd, Opcode::kVcadd};
}

void divide(Array values, uint32_t count, uint32_t divisor) {
  const View row{values, 1, count};
  step({Opcode::kVmuls, true, bits_as(values.dtype, 1.0 / divisor)}, row, row);
}

// Combines the lower half of the rows with the upper half, until one row is left.
void reduce_each_column(Opcode opcode, Array target, View rows, Array spare) {
  if (rows.rows == 1) return step({Opcode::kVcopy}, {target, 1, rows.columns}, rows);
  while (rows.rows > 1) {
    const uint32_t pairs = rows.rows / 2, kept = rows.rows - pairs;
    const View into{kept == 1 ? target : spare, kept, rows.columns, rows.row_blocks};
    if (kept > pairs && into.start.place.data != rows.start.place.data)
      sweep({Opcode::kVcopy}, into.from_row(pairs), rows.from_row(pairs));
    step({opcode}, into.first_rows(pairs), rows, rows.from_row(kept));
    rows = into;
  }
}

// `folded` has a repeat for each row, and may be the rows themselves.
void reduce_each_row(Opcodes opcodes, Array target, View rows, const View& folded) {
  if (rows.columns > lanes_in(rows)) {
    fold_rows(opcodes.pairwise, folded, rows);
    barrier(Pipe::kV);
    rows = folded.part(0, lanes_in(rows));
  }
  reduce_rows(opcodes.of_repeat, target.place, rows);
  barrier(Pipe::kV);
}

// No instruction multiplies a repeat's lanes together, so even lanes are multiplied by odd ones in rounds.
void multiply_each_row(Array target, const View& rows, Array spare) {
  const View folded{spare, rows.rows, kFloatLanes, kRepeatBlocks};
  const Array evens = spare + rows.rows * kFloatLanes;
  if (rows.columns > kFloatLanes) {
    fold_rows(Opcode::kVmul, folded, rows);
    barrier(Pipe::kV);
  } else {
    step({Opcode::kVectordup, true, bits_of(1)}, folded);
    step({Opcode::kVcopy}, folded.part(0, rows.columns), rows);
  }
  for (uint32_t count = rows.rows * kFloatLanes; count > rows.rows; count /= 2) {
    pack(evens, {spare, 1, count}, Kept::kEven);
    pack(spare, {spare, 1, count}, Kept::kOdd);
    step({Opcode::kVmul}, {count / 2 == rows.rows ? target : spare, 1, count / 2}, {evens}, {spare});
  }
}

void sum_as_tree(Array target, const View& rows, Place partial_sums) {
  if (rows.columns <= lanes_in(rows)) return reduce_each_row(opcodes_of(Reduction::kSum), target, rows, {});
  for (uint32_t row = 0; row < rows.rows; ++row) {
    vec::Stream terms{rows.from_row(row).start.place, target.dtype};
    for (uint32_t count = rows.columns; count > 1; terms.place = partial_sums) {
      const Place sums = count > lanes_in(rows) ? partial_sums : (target + row).place;
      count = vec::reduce(Opcode::kVcadd, vec::first(count), sums, 1, terms);
      barrier(Pipe::kV);
    }
  }
}

// Widens some rows at a time, for `reduce(results, rows)` to overwrite. A block of the target is then
// converted from their results.
template <class Reduce>
void reduce_widened(const char* api, Array target, const View& source, DType wide, uint32_t divisor,
                    Workspace workspace, Reduce reduce) {
  constexpr uint32_t kResultBytes = 2 * kBlockBytes;
  const uint32_t group = kBlockBytes / target.element_bytes();
  const uint32_t row_blocks = blocks_in({{}, wide}, source.columns), row_bytes = row_blocks * kBlockBytes;
  if (!reserve(api, workspace, kResultBytes + row_bytes, kResultBytes + group * row_bytes)) return;
  const LibraryCall call;
  const Array results{workspace.place, wide}, widened{workspace.place + kResultBytes, wide};
  const uint32_t room = (workspace.bytes - kResultBytes) / row_bytes;
  for (uint32_t first = 0; first < source.rows; first += group) {
    const uint32_t count = smaller(group, source.rows - first);
    for (uint32_t row = 0; row < count; row += room) {
      const View rows{widened, smaller(room, count - row), source.columns, row_blocks};
      step({Opcode::kVconv}, rows, source.from_row(first + row));
      reduce(results + row, rows);
    }
    if (divisor > 1) divide(results, count, divisor);
    step({Opcode::kVconv}, {target + first, 1, count}, {results});
  }
}

void reduce_columns_of(const AxisReduction& how, Array target, View source, Workspace workspace) {
  Opcode opcode = opcodes_of(how.kind).pairwise;
  if (target.element_bytes() == 1) {  // Zeros and ones, two at a time.
    opcode = opcode == Opcode::kVmax ? Opcode::kVor : Opcode::kVand;
    target.dtype = source.start.dtype = DType::kUint16;
    source.columns = ceil_div(source.columns, 2);
  }
  const uint32_t bytes =
      how.may_overwrite_source ? 0 : ceil_div(source.rows, 2) * source.row_blocks * kBlockBytes;
  if (!reserve(how.api, workspace, bytes, bytes)) return;
  const LibraryCall call;
  reduce_each_column(opcode, target, source, bytes ? Array{workspace.place, target.dtype} : source.start);
  if (how.kind == Reduction::kMean) divide(target, source.columns, source.rows);
}

void reduce_rows_of(const AxisReduction& how, Array target, View source, Workspace workspace) {
  const Opcodes opcodes = opcodes_of(how.kind);
  if (target.element_bytes() == 1)
    return reduce_widened(
        how.api, target, source, DType::kFp16, 1, workspace,
        [&](Array results, const View& rows) { reduce_each_row(opcodes, results, rows, rows); });

  const bool multiplies = how.kind == Reduction::kProduct;
  const bool in_place = !multiplies && (how.may_overwrite_source || source.columns <= lanes_in(source));
  const uint32_t row_bytes = in_place ? 0 : multiplies ? kRepeatBytes * 3 / 2 : kRepeatBytes;
  // A multiplication writes the target from the start of a block.
  const uint32_t grain = multiplies ? smaller(source.rows, kBlockBytes / sizeof(float)) : 1;
  if (!reserve(how.api, workspace, grain * row_bytes, source.rows * row_bytes)) return;
  const LibraryCall call;
  const Array spare{workspace.place, target.dtype};
  const uint32_t room = in_place ? source.rows : workspace.bytes / row_bytes / grain * grain;
  for (uint32_t first = 0; first < source.rows; first += room) {
    const View rows = source.from_row(first).first_rows(room);
    if (multiplies)
      multiply_each_row(target + first, rows, spare);
    else
      reduce_each_row(opcodes, target + first, rows,
                      in_place ? rows : View{spare, rows.rows, lanes_in(rows), kRepeatBlocks});
  }
  if (how.kind == Reduction::kMean) divide(target, source.rows, source.columns);
}

}  // namespace

void reduce_axis(const AxisReduction& how, Array target, Array source, uint32_t rows, uint32_t columns,
                 Workspace workspace) {
  if (!rows || !columns) return;
  const bool has_register_form =
      how.kind == Reduction::kSum || how.kind == Reduction::kMax || how.kind == Reduction::kMin;
  if (has_register_form && !workspace.measured && has_registers())
    return reduce_in_registers(how, target, source, {rows, columns});
  if (!how.rows_padded && !workspace.measured && rows > 1 && !fills_blocks(source, columns))
    fault("bad-argument",
          "%s needs rows of %u elements padded to whole 32-byte blocks, with srcInnerPad true.", how.api,
          columns);
  (how.of_each_row ? reduce_rows_of : reduce_columns_of)(how, target, padded_rows(source, rows, columns),
                                                         workspace);
}

void sum_each_row(const char* api, Array target, Array source, Grid grid, DType sum_dtype, bool mean,
                  Workspace workspace) {
  if (!workspace.measured && (grid.counted - 1 >= grid.columns || !fills_blocks(source, grid.columns)))
    fault("bad-argument", "%s needs inner to fill whole 32-byte blocks and n from 1 to inner, not %u and %u.",
          api, grid.columns, grid.counted);
  const View rows = padded_rows(source, grid.rows, grid.columns).part(0, grid.counted);
  if (sum_dtype != source.dtype)
    return reduce_widened(api, target, rows, sum_dtype, grid.counted, workspace,
                          [](Array sums, const View& wide) { sum_as_tree(sums, wide, wide.start.place); });
  const uint32_t bytes = blocks_in(source, ceil_div(grid.counted, lanes_in(rows))) * kBlockBytes;
  if (!reserve(api, workspace, bytes, bytes)) return;
  const LibraryCall call;
  sum_as_tree(target, rows, workspace.place);
  if (mean) divide(target, grid.rows, grid.counted);
}

void sum_of_xor(Array target, Array a, Array b, uint32_t count, bool may_overwrite_source,
                Workspace workspace) {
  const uint32_t narrow_bytes = blocks_in(a, count) * kBlockBytes;
  const uint32_t bytes = (may_overwrite_source ? 2 : 3) * narrow_bytes;
  if (!reserve("ReduceXorSum", workspace, bytes, bytes) || !count) return;
  const LibraryCall call;
  const View both{{workspace.place, a.dtype}, 1, count}, wide{{workspace.place, DType::kFp32}, 1, count};
  const View either{may_overwrite_source ? a : Array{workspace.place + 2 * narrow_bytes, a.dtype}, 1, count};
  step({Opcode::kVand}, both, {a}, {b});
  sweep({Opcode::kVor}, either, {a}, {b});
  step({Opcode::kVnot}, both, both);
  step({Opcode::kVand}, either, either, both);
  step({Opcode::kVconv}, wide, either);
  sum_as_tree(wide.start, wide, wide.start.place);
  step({Opcode::kVconv, false, 0, Rounding::kNearestEven}, {target, 1, 1}, wide);
}

}  // namespace npulens::highlevel
