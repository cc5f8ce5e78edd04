// Select and DropOut.
#include "formula.h"
#include "highlevel/tensor_calls.h"

namespace npulens::highlevel {
namespace {

enum DropOutMode : uint32_t { kInferred, kPaddedBytes, kBytes, kBits, kPaddedBits };

// Keeps the first `used_bytes` of each of the mask's rows.
void close_up(const char* api, Place target, const Filter& filter, uint32_t used_bytes) {
  const uint32_t row_bytes = filter.mask_columns * filter.mask.element_bytes();
  if (used_bytes > row_bytes || used_bytes % 2 || row_bytes % kBlockBytes)
    fault("bad-argument",
          "%s needs mask rows of whole 32-byte blocks, with an even number of bytes in use, but these use %u "
          "of %u.",
          api, used_bytes, row_bytes);
  const LibraryCall call;
  pack({target, DType::kUint16},
       {{filter.mask.place, DType::kUint16}, filter.rows, used_bytes / 2, row_bytes / kBlockBytes});
}

// Zero where the mask is zero. Its integers convert to the float type of their own width, bytes to halves.
Value mask_as(DType dtype, Formula& formula, Array mask) {
  const uint32_t bytes = mask.element_bytes();
  mask.dtype = bytes == 1 ? DType::kUint8 : bytes == 2 ? DType::kInt16 : DType::kInt32;
  const Value flags = convert(formula.load(mask), bytes == 4 ? DType::kFp32 : DType::kFp16);
  return flags.dtype() == dtype ? flags : convert(flags, dtype);
}

DropOutMode mode_for(const Filter& filter) {
  if (filter.mask_columns >= filter.columns)
    return filter.mask_columns > filter.columns ? kPaddedBytes : kBytes;
  return filter.mask_columns * 8 == filter.columns ? kBits : kPaddedBits;
}

}  // namespace

void select_by_mask(Array target, Array source, float scalar, bool zero_takes_source, const Filter& filter,
                    Workspace workspace) {
  Array mask = filter.mask;
  const bool padded = filter.rows > 1 && filter.mask_columns != filter.columns;
  const uint32_t count = filter.rows * filter.columns;
  const uint32_t copy_bytes = padded && !filter.may_overwrite_mask ? blocks_in(mask, count) * kBlockBytes : 0;
  if (padded && !workspace.measured) {
    workspace = claim("Select", workspace, copy_bytes);
    if (copy_bytes) mask.place = workspace.place;
    close_up("Select", mask.place, filter, filter.columns * mask.element_bytes());
    workspace.place = workspace.place + copy_bytes, workspace.bytes -= copy_bytes;
  }
  Formula formula("Select", count);
  const Condition is_zero = mask_as(target.dtype, formula, mask) == 0.0;
  const Value x = formula.load(source);
  formula.store(target, zero_takes_source ? where(is_zero, x, scalar) : where(is_zero, scalar, x));
  formula.run(workspace);
  if (Footprint* size = workspace.measured) size->least_bytes += copy_bytes, size->most_bytes += copy_bytes;
}

void drop_out(Array target, Array source, float kept_share, uint32_t mode, const Filter& filter,
              Workspace workspace) {
  if (mode == kInferred) mode = mode_for(filter);
  const uint32_t count = filter.rows * filter.columns;
  if (filter.rows > 1 && (mode == kPaddedBytes || mode == kPaddedBits))
    close_up("DropOut", filter.mask.place, filter, mode == kPaddedBits ? filter.columns / 8 : filter.columns);
  if (mode == kBits || mode == kPaddedBits) {
    const LibraryCall call;
    vec::select_scalar(vec::first(count), {target.place, target.dtype}, filter.mask.place,
                       {source.place, source.dtype}, 0);
    barrier(Pipe::kV);
    return step({Opcode::kVmuls, true, bits_as(target.dtype, 1 / kept_share)}, {target, 1, count}, {target});
  }
  Formula formula("DropOut", count);
  const Value kept = where(mask_as(target.dtype, formula, filter.mask) == 0.0, 0.0, formula.load(source));
  formula.store(target, kept * (1 / kept_share));
  formula.run(workspace);
}

}  // namespace npulens::highlevel
