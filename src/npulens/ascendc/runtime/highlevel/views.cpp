#include "views.h"

#include "npulens/queues.h"
#include "vector/registers.h"

namespace npulens::highlevel {
namespace {

using vec::Extent;
using vec::Stream;

constexpr uint32_t kLongestStride = 255, kWholeMask = 128;

void use_mask(bool counter_mode, vec::Lanes mask) {
  if (vec::registers().counter_mode != counter_mode) vec::set_counter_mode(counter_mode);
  if (vec::registers().mask != mask) vec::set_mask(mask >> 64, mask);
}

Extent elements(uint32_t count) { return use_mask(true, count), vec::as_masked(1); }

Extent lanes_by_repeats(uint32_t lanes, uint32_t repeats) {
  return use_mask(false, vec::leading_lanes(lanes)), vec::as_masked(repeats);
}

// Repeats follow each other along a row.
Stream along(const View& view) {
  if (view.one_block) return {view.start.place, view.start.dtype, 0, 0};
  return {view.start.place, view.start.dtype};
}

// Each repeat is in a row of its own.
Stream down(const View& view) {
  return {view.start.place, view.start.dtype, !view.one_block, view.row_blocks};
}

bool is_one_run(const View& view, uint32_t columns) {
  if (!view.start || (view.one_block && !view.row_blocks)) return true;
  return view.row_blocks * kBlockBytes == columns * view.start.element_bytes();
}

Stream as_one_run(View view) {
  view.one_block &= !view.row_blocks;
  return along(view);
}

// A block that is all that the instruction covers need not be repeated.
View covering(View view, uint32_t columns) {
  if (view.row_blocks && columns * view.start.element_bytes() <= kBlockBytes) view.one_block = false;
  return view;
}

void issue_operation(const Operation& operation, const Extent& extent, const Stream& target, const Stream& a,
                     const Stream& b) {
  if (operation.opcode == Opcode::kVconv) return vec::cast(extent, target, a, operation.rounding);
  if (operation.opcode == Opcode::kVectordup) return vec::duplicate(extent, target, operation.scalar);
  if (operation.opcode == Opcode::kVcopy) return vec::copy_lanes(extent, target, a);
  if (operation.has_scalar) return vec::with_scalar(operation.opcode, extent, target, a, operation.scalar);
  if (b.dtype == DType::kNone) return vec::unary(operation.opcode, extent, target, a);
  vec::binary(operation.opcode, extent, target, a, b);
}

}  // namespace

View View::from_row(uint32_t row) const {
  View rest = *this;
  rest.start.place = start.place + int64_t(row) * row_blocks * kBlockBytes;
  rest.rows -= row;
  return rest;
}

View View::part(uint32_t first_column, uint32_t count) const {
  return {one_block ? start : start + first_column, rows, count, row_blocks, one_block};
}

uint32_t lanes_in(const View& view) {
  return view.start ? vec::kRepeatBytes / view.start.element_bytes() : kWholeMask;
}

uint64_t bits_as(DType dtype, double number) {
  if (dtype == DType::kFp32) return bits_of(number);
  if (dtype == DType::kFp16) return half(number).bits;
  if (dtype == DType::kBf16) return bfloat16_t(number).bits;
  return bits_in(dtype) == 64 ? int64_t(number) : uint32_t(int64_t(number));
}

LibraryCall::LibraryCall() {
  attribute_to(current_stack());
  library_call(1);
}

LibraryCall::~LibraryCall() {
  use_mask(false, vec::kAllLanes);
  attribute_to(kNone);
}

uint32_t bytes_on_offer(const Workspace& workspace) {
  if (workspace.place.data || workspace.measured) return workspace.bytes;
  const Arena& free = pipe_arena(Memory::kUb);
  return free.end - free.next;
}

Workspace claim(const char* api, Workspace workspace, uint32_t least_bytes, uint32_t most_bytes) {
  workspace.bytes = smaller(bytes_on_offer(workspace), most_bytes);
  if (workspace.bytes < least_bytes)
    fault("capacity", "%s needs at least %u bytes of temporary UB, but has %u. %s", api, least_bytes,
          workspace.bytes,
          workspace.place.data ? "Pass a larger sharedTmpBuffer."
                               : "Leave more UB free, or pass a sharedTmpBuffer.");
  if (workspace.place.data || !least_bytes) return workspace;
  const uint32_t address = pipe_arena(Memory::kUb).next;
  workspace.place = {on_chip(Memory::kUb, address), declare_buffer(Memory::kUb, address, workspace.bytes)};
  return workspace;
}

bool reserve(const char* api, Workspace& workspace, uint32_t least_bytes, uint32_t most_bytes) {
  if (workspace.measured)
    *workspace.measured = {least_bytes, most_bytes};
  else
    workspace = claim(api, workspace, least_bytes);
  return !workspace.measured;
}

void step(const Operation& operation, const View& target, const View& a, const View& b) {
  sweep(operation, target, a, b);
  barrier(Pipe::kV);
}

void pack(Array target, const View& source, Kept kept) {
  vec::compress(target.place, down(source), {uint32_t(kept), {}}, source.columns, source.rows);
  barrier(Pipe::kV);
}

void sweep(const Operation& operation, const View& target, const View& first, const View& second) {
  const uint32_t rows = target.rows, columns = target.columns;
  const View z{target.start, rows, columns, target.row_blocks}, a = covering(first, columns),
                                                                b = covering(second, columns);
  if (is_one_run(z, columns) && is_one_run(a, columns) && is_one_run(b, columns))
    return issue_operation(operation, elements(rows * columns), along(z), as_one_run(a), as_one_run(b));

  const uint32_t lanes = smaller(lanes_in(z), lanes_in(a));
  const bool strides_fit = larger(z.row_blocks, larger(a.row_blocks, b.row_blocks)) <= kLongestStride;
  if (!strides_fit || rows <= ceil_div(columns, lanes)) {
    for (uint32_t row = 0; row < rows; ++row) {
      if (row && !z.row_blocks) barrier(Pipe::kV);
      issue_operation(operation, elements(columns), along(z.from_row(row)), along(a.from_row(row)),
                      along(b.from_row(row)));
    }
    return;
  }
  for (uint32_t row = 0; row < rows; row += kMostRepeats) {
    if (row && !z.row_blocks) barrier(Pipe::kV);
    for (uint32_t column = 0; column < columns; column += lanes) {
      const uint32_t count = smaller(lanes, columns - column);
      const auto strip = [&](const View& view) { return down(view.from_row(row).part(column, count)); };
      issue_operation(operation, lanes_by_repeats(count, smaller(kMostRepeats, rows - row)), strip(z),
                      strip(a), strip(b));
    }
  }
}

void copy(const View& target, const View& source) {
  const DType to = target.start.dtype;
  if (to == source.start.dtype) return sweep({Opcode::kVmuls, true, bits_as(to, 1)}, target, source);
  sweep({Opcode::kVconv, false, 0, to == DType::kBf16 ? Rounding::kNearestEven : Rounding::kNone}, target,
        source);
}

// A comparison into memory takes whole repeats, so a ragged end goes through the compare register.
void choose(Relation relation, const View& target, const View& left, const View& right, const View& yes,
            const View& no, Place bits) {
  const uint32_t rest = target.columns % lanes_in(target), whole = target.columns - rest;
  if (whole) {
    const Place address = bits, choices = bits + kBlockBytes;
    vec::duplicate(elements(kBlockBytes / 4), {address, DType::kUint32}, offset_of(choices.data));
    vec::compare(relation, elements(whole), choices, along(left), along(right));
    barrier(Pipe::kV);
    vec::load_compare_register(address);
    vec::registers().compare.set(offset_of(choices.data));  // Known even where vector values are skipped.
    barrier(Pipe::kV);
    vec::select(vec::Selection::kFreshBits, elements(whole), along(target), along(yes), along(no));
  }
  if (!rest) return;
  const auto end = [&](const View& view) { return along(view.part(whole, rest)); };
  vec::compare_to_register(relation, lanes_by_repeats(rest, 1), end(left), end(right));
  barrier(Pipe::kV);
  vec::select(vec::Selection::kSameBits, lanes_by_repeats(rest, 1), end(target), end(yes), end(no));
}

void fold_rows(Opcode opcode, const View& target, const View& source) {
  const uint32_t lanes = lanes_in(source), repeats = source.columns / lanes, rest = source.columns % lanes;
  const auto repeat = [&](uint32_t index) { return source.part(index * lanes, lanes); };
  const View total = target.part(0, lanes);
  if (repeats > 1)
    sweep({opcode}, total, repeat(0), repeat(1));
  else if (total.start.place.data != source.start.place.data)
    copy(total, repeat(0));

  if (repeats > 2 && (source.row_blocks > kLongestStride || source.rows < repeats - 2)) {
    barrier(Pipe::kV);
    for (uint32_t row = 0; row < source.rows; ++row) {
      const View into{total.from_row(row).start, repeats - 2, lanes, 0};
      sweep({opcode}, into, {repeat(2).from_row(row).start, repeats - 2, lanes, vec::kRepeatBlocks}, into);
    }
  } else {
    for (uint32_t index = 2; index < repeats; ++index)
      barrier(Pipe::kV), sweep({opcode}, total, total, repeat(index));
  }
  if (rest) barrier(Pipe::kV), sweep({opcode}, total.part(0, rest), total, repeat(repeats));
}

void reduce_rows(Opcode opcode, Place target, const View& source, uint32_t target_stride) {
  const uint32_t step = source.row_blocks > kLongestStride ? 1 : kMostRepeats;
  const uint32_t result_bytes =
      source.start.element_bytes() * (opcode == Opcode::kVcgadd ? vec::kRepeatBlocks : 1);
  for (uint32_t row = 0; row < source.rows; row += step)
    vec::reduce(opcode, lanes_by_repeats(source.columns, smaller(step, source.rows - row)),
                target + row * target_stride * result_bytes, target_stride,
                {source.from_row(row).start.place, source.start.dtype, 1, source.row_blocks});
}

// VBRCB takes eight floats from the start of a block. The other rows are gathered, by offsets made in place.
void fill_blocks(const View& target, Place floats) {
  constexpr uint32_t kEight = vec::kRepeatBlocks;
  const int64_t skew_bytes = offset_of(floats.data) % kBlockBytes;
  const uint32_t whole = skew_bytes ? 0 : target.rows / kEight * kEight;
  if (whole) vec::broadcast_blocks({target.start.place, DType::kFp32}, floats, whole / kEight);
  if (whole == target.rows) return;
  for (uint32_t row = whole; row < target.rows; ++row)
    vec::duplicate(elements(kEight), {target.from_row(row).start.place, DType::kUint32},
                   skew_bytes + (row - whole) * sizeof(float));
  barrier(Pipe::kV);
  const Place rest = target.from_row(whole).start.place;
  vec::gather(elements((target.rows - whole) * kEight), {rest, DType::kFp32},
              floats + (whole * sizeof(float) - skew_bytes), rest);
}

}  // namespace npulens::highlevel
