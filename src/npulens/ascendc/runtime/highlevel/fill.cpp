// Broadcast, Arange, Pad and UnPad.
#include "highlevel/tensor_calls.h"
#include "views.h"

namespace npulens::highlevel {
namespace {

using vec::kRepeatBlocks;

Array as_words(Array array) { return {array.place, DType::kUint16}; }

uint32_t spreading_bytes_per_row(Array source, uint32_t columns) {
  return kBlockBytes * (1 + (fills_blocks(source, columns) ? 0 : blocks_in(source, columns)));
}

// Each element becomes a block, and each block a row. Rows that are not whole blocks are then closed up.
void spread(Array target, Array source, Extents to, Place spare) {
  const bool ragged = !fills_blocks(source, to.columns);
  const Array after_blocks{spare + round_up(to.rows, kRepeatBlocks) * kBlockBytes, source.dtype};
  const View rows = padded_rows(ragged ? after_blocks : target, to.rows, to.columns);
  vec::broadcast_blocks({spare, source.dtype}, source.place, ceil_div(to.rows, kRepeatBlocks));
  barrier(Pipe::kV);
  step({Opcode::kVcopy}, rows, {{spare, source.dtype}, to.rows, to.columns, 1, true});
  if (ragged) pack(target, rows);
}

// No instruction moves single bytes, so they go as halves.
void spread_bytes(Array target, Array source, Extents to, Place spare) {
  const View column{{spare, DType::kFp16}, 1, to.rows};
  const uint32_t room = round_up(to.rows, kBlockBytes / sizeof(half));
  const View wide{column.start + room, 1, to.rows * to.columns};
  step({Opcode::kVconv}, column, {source});
  spread(wide.start, column.start, to, (wide.start + room * to.columns).place);
  step({Opcode::kVconv}, {target, 1, wide.columns}, wide);
}

void broadcast_column(Array target, Array source, Extents to, Workspace workspace) {
  constexpr uint32_t kMostRows = 248 * kRepeatBlocks;
  const bool of_bytes = source.element_bytes() == 1;
  const uint32_t row_bytes =
      of_bytes ? sizeof(half) * (1 + to.columns) + spreading_bytes_per_row({{}, DType::kFp16}, to.columns)
               : spreading_bytes_per_row(source, to.columns);
  // Tiles after the first must start at a block, in the source and in the target.
  const uint32_t all_rows = round_up(to.rows, kRepeatBlocks * (1 + of_bytes));
  const uint32_t grain = smaller(all_rows, kBlockBytes / source.element_bytes());
  if (!reserve("Broadcast", workspace, grain * row_bytes, all_rows * row_bytes)) return;
  const LibraryCall call;
  const uint32_t room = smaller(kMostRows, workspace.bytes / row_bytes / grain * grain);
  for (uint32_t first = 0; first < to.rows; first += room)
    (of_bytes ? spread_bytes : spread)(target + first * to.columns, source + first,
                                       {smaller(room, to.rows - first), to.columns}, workspace.place);
}

// Lanes `first` to `first + count` of each row, which lie in one repeat from the row's start or last block.
void fill_columns(const View& rows, uint32_t first, uint32_t count, uint64_t value) {
  if (!count) return;
  const uint32_t lane = first % (kBlockBytes / rows.start.element_bytes());
  const uint64_t mask = ((uint64_t(1) << count) - 1) << lane;
  const uint32_t at_once = rows.row_blocks > kMostRepeats ? 1 : kMostRepeats;
  vec::set_counter_mode(false);
  for (uint32_t row = 0; row < rows.rows; row += at_once)
    vec::duplicate({vec::Extent::Mask::kBits, smaller(at_once, rows.rows - row), mask},
                   {(rows.from_row(row).start + (first - lane)).place, rows.start.dtype, 1, rows.row_blocks},
                   value);
  barrier(Pipe::kV);
}

}  // namespace

void broadcast(Array target, Array source, Extents to, Extents from, bool along_rows, Workspace workspace) {
  const bool same = from.rows == to.rows && from.columns == to.columns;
  const Extents thin = along_rows ? Extents{to.rows, 1} : Extents{1, to.columns};
  if (!same && (from.rows != thin.rows || from.columns != thin.columns))
    fault("bad-argument", "Broadcast to %u by %u along this axis needs a source of %u by %u, not %u by %u.",
          to.rows, to.columns, thin.rows, thin.columns, from.rows, from.columns);
  if (!to.rows || !to.columns) return;
  if (!same && along_rows) return broadcast_column(target, source, to, workspace);
  if (workspace.measured) return;
  if (same) to = {1, to.rows * to.columns};
  if (to.rows > 1 && !fills_blocks(source, to.columns))
    fault("misaligned", "Broadcast along axis 0 needs rows of whole 32-byte blocks, but these have %u bytes.",
          to.columns * source.element_bytes());
  const LibraryCall call;
  const uint32_t words = ceil_div(to.columns * source.element_bytes(), sizeof(uint16_t));
  step({Opcode::kVcopy}, padded_rows(as_words(target), to.rows, words), {as_words(source)});
}

// The scalar unit writes one block. Each further block, and then each further repeat, adds to the last.
void fill_progression(Array target, double first, double difference, uint32_t count) {
  const LibraryCall call;
  const uint32_t bytes = target.element_bytes(), block = kBlockBytes / bytes, repeat = block * kRepeatBlocks;
  require_place("The destination", target.place, Memory::kUb);
  order(Pipe::kV, Pipe::kS);
  for (uint32_t index = 0; index < smaller(count, block); ++index) {
    const uint64_t bits = bits_as(target.dtype, first + difference * index);
    scalar_access((target + index).place.data, bytes, target.place.buffer, Access::kWrite);
    __builtin_memcpy((target + index).place.data, &bits, bytes);
  }
  order(Pipe::kS, Pipe::kV);
  for (uint32_t done = block, span; done < count; done += span) {
    span = done < repeat ? block : repeat;
    step({Opcode::kVadds, true, bits_as(target.dtype, difference * span)},
         {target + done, 1, smaller(span, count - done)}, {target + (done - span)});
  }
}

void pad_rows(Array target, Array source, Extents from, uint32_t left, uint32_t right, int32_t value,
              Workspace workspace) {
  const bool aligned = fills_blocks(source, from.columns);
  const View rows = padded_rows(target, from.rows, from.columns);
  const uint32_t bytes = source.element_bytes(), block = kBlockBytes / bytes, width = rows.row_blocks * block;
  const uint32_t offset_bytes = aligned ? 0 : width * sizeof(int32_t);
  if (!reserve("Pad", workspace, offset_bytes, offset_bytes)) return;
  if (!from.columns || (aligned ? left || right > block : left + from.columns + right > width))
    fault(
        "bad-argument",
        "Pad cannot put %u columns on the left and %u on the right of rows of %u. Rows of whole blocks take "
        "at most a block on the right; others, no more than fills their last block.",
        left, right, from.columns);
  const Array offsets{workspace.place, DType::kInt32};
  if (!aligned) fill_progression(offsets, -double(left * bytes), bytes, left + from.columns);
  const LibraryCall call;
  if (aligned) {
    step({Opcode::kVcopy}, rows, padded_rows(source, from.rows, from.columns));
  } else {
    step({Opcode::kVmaxs, true, 0}, {offsets, 1, left + from.columns}, {offsets});
    for (uint32_t row = 0; row < from.rows; ++row)
      vec::gather(vec::first(left + from.columns), {rows.from_row(row).start.place, target.dtype},
                  (source + row * from.columns).place, offsets.place);
    barrier(Pipe::kV);
  }
  const uint64_t bits = bits_as(target.dtype, value);
  fill_columns(rows, 0, left, bits);
  fill_columns(rows, aligned ? width - right : left + from.columns, right, bits);
}

void unpad_rows(Array target, Array source, Extents from, uint32_t right) {
  if (!fills_blocks(source, from.columns) || right >= from.columns)
    fault("bad-argument", "UnPad needs rows of whole 32-byte blocks, longer than rightPad, not %u and %u.",
          from.columns, right);
  const LibraryCall call;
  pack(target, padded_rows(source, from.rows, from.columns).part(0, from.columns - right));
}

}  // namespace npulens::highlevel
