// Quantisation and its inverses, in the types and the order of the vendor's reference.
#include "formula.h"
#include "highlevel/register_calls.h"

namespace npulens::highlevel {
namespace {

Value in_type(Value value, DType dtype) { return value.dtype() == dtype ? value : convert(value, dtype); }

// `opcode` is VMUL or VADD.
Value combine(Opcode opcode, Value x, const Factor& factor, Shape shape) {
  if (factor.array) return apply(opcode, x, in_type(x.formula->load(factor.array, shape), x.dtype()));
  if (!factor.is_given) return x;
  return apply(opcode == Opcode::kVmul ? Opcode::kVmuls : Opcode::kVadds, x, factor.number);
}

Factor from_element(Factor factor, uint32_t index) {
  if (factor.array) factor.array = factor.array + index;
  return factor;
}

// Of a uint64 scale, the low half is the float.
Array float_scales(Array scales, uint32_t count, Place spare) {
  if (!scales || scales.dtype == DType::kFp32) return scales;
  const Array floats{spare, DType::kFp32};
  if (scales.dtype == DType::kUint64)
    pack(floats, {{scales.place, DType::kFp32}, 1, 2 * count}, Kept::kEven);
  else
    step({Opcode::kVconv}, {floats, 1, count}, {scales});
  return floats;
}

}  // namespace

void quantise(Array target, Array source, const Factor& scale, const Factor& offset, uint32_t channels,
              uint32_t count, Workspace workspace) {
  if (scale.array && (!channels || count % channels))
    fault("bad-argument",
          "AscendQuant needs calCount to be a multiple of scaleCount, but they are %u and %u.", count,
          channels);
  const bool goes_through_halves = target.dtype == DType::kInt8 && source.dtype != DType::kBf16;
  if (!goes_through_halves && !scale.array)
    return rescale(target, source, {"AscendQuant", scale, offset, {1, count}, Sharing::kTensor});
  if (!goes_through_halves)
    return rescale(target, source,
                   {"AscendQuant", scale, offset, {count / channels, channels}, Sharing::kColumn});
  // A tile of rows needs room for one of values, of scales and of offsets. With less, each row goes in
  // pieces.
  const bool by_rows =
      scale.array && count > channels && bytes_on_offer(workspace) >= 3 * channels * sizeof(half);
  const Grid grid = by_rows ? Grid{count / channels, channels} : Grid{1, scale.array ? channels : count};
  for (uint32_t first = 0; first < count; first += grid.rows * grid.columns) {
    Formula formula("AscendQuant", grid, by_rows ? Tiles::kOfRows : Tiles::kOfColumns);
    const Value x = in_type(formula.load(source + first), DType::kFp16);
    const Value scaled = combine(Opcode::kVmul, x, scale, Shape::kColumns);
    formula.store(target + first, combine(Opcode::kVadd, scaled, offset, Shape::kColumns));
    formula.run(workspace);
  }
}

void dequantise(Array target, Array source, const Factor& scale, Grid grid, bool may_split_row,
                Workspace workspace) {
  if (!workspace.measured && (grid.counted - 1 >= grid.columns || !fills_blocks(source, grid.columns)))
    fault("bad-argument",
          "AscendDequant needs n to be a multiple of 8 and calCount from 1 to n, but they are %u and %u.",
          grid.columns, grid.counted);
  if (may_split_row && grid.rows == 1 && fills_blocks(target, grid.counted) &&
      grid.columns % grid.counted == 0)
    grid = {grid.columns / grid.counted, grid.counted};
  const bool is_dense = grid.counted == grid.columns && fills_blocks(target, grid.columns);
  if (!workspace.measured && has_registers() && is_dense &&
      (!scale.array || scale.array.dtype == DType::kFp32))
    return rescale(target, source,
                   {"AscendDequant",
                    scale,
                    {},
                    {grid.rows, grid.columns},
                    scale.array ? Sharing::kColumn : Sharing::kTensor});
  const View sums = padded_rows(source, grid.rows, grid.columns).part(0, grid.counted);
  const View results = padded_rows(target, grid.rows, grid.columns).part(0, grid.counted);
  const uint32_t row_bytes = blocks_in(source, grid.counted) * kBlockBytes;
  const uint32_t scale_bytes = scale.array && scale.array.dtype != DType::kFp32 ? row_bytes : 0;
  const bool narrows = target.dtype != DType::kFp32;
  if (!reserve("AscendDequant", workspace, scale_bytes + narrows * row_bytes,
               scale_bytes + narrows * row_bytes * grid.rows))
    return;
  const LibraryCall call;
  const Array scales = float_scales(scale.array, grid.counted, workspace.place);
  const uint32_t room = narrows ? (workspace.bytes - scale_bytes) / row_bytes : grid.rows;
  for (uint32_t first = 0; first < grid.rows; first += room) {
    const View into = results.from_row(first).first_rows(room);
    const View wide =
        narrows ? padded_rows({workspace.place + scale_bytes, DType::kFp32}, into.rows, grid.counted) : into;
    step({Opcode::kVconv, false, 0, Rounding::kNearestEven}, wide, sums.from_row(first));
    if (scales)
      step({Opcode::kVmul}, wide, wide, {scales});
    else
      step({Opcode::kVmuls, true, bits_of(scale.number)}, wide, wide);
    if (narrows) step({Opcode::kVconv, false, 0, Rounding::kNearestEven}, into, wide);
  }
}

void antiquantise(Array target, Array source, const Factor& offset, const Factor& scale,
                  const Weights& weights, Workspace workspace) {
  const auto [count, k, groups, k_is_last] = weights;
  if (!k || !groups || count % k || k % groups)
    fault("bad-argument",
          "AscendAntiQuant needs k to divide the source's size, and the groups of scales to divide k, but "
          "there are %u elements, k is %u, and there are %u groups.",
          count, k, groups);
  const uint32_t n = count / k, depth = k / groups;
  if (!workspace.measured && has_registers()) {
    const Sharing of_tensor = !k_is_last    ? Sharing::kPartOfColumn
                              : groups == 1 ? Sharing::kRow
                                            : Sharing::kPartOfRow;
    return rescale(target, source,
                   {"AscendAntiQuant", scale, offset, k_is_last ? Extents{n, k} : Extents{k, n},
                    scale.array ? of_tensor : Sharing::kTensor, depth});
  }
  // Halves are as wide as either result, so the target can hold them meanwhile.
  const Array halves{target.place, DType::kFp16};
  if (!workspace.measured) {
    const LibraryCall call;
    vec::cast(vec::first(count), {halves.place, halves.dtype}, {source.place, source.dtype}, Rounding::kNone);
    barrier(Pipe::kV);
  }
  const Grid grid = !scale.array ? Grid{1, count} : k_is_last ? Grid{n * groups, depth} : Grid{depth, n};
  const Shape shape = k_is_last ? Shape::kCompact : Shape::kColumns;
  for (uint32_t first = 0, group = 0; first < count; first += grid.rows * grid.columns, ++group) {
    Formula formula("AscendAntiQuant", grid, scale.array ? Tiles::kOfRows : Tiles::kOfColumns);
    const Value x =
        in_type(formula.load(halves + first), target.dtype == DType::kFp16 ? DType::kFp16 : DType::kFp32);
    const Value shifted = combine(Opcode::kVadd, x, from_element(offset, group * n), shape);
    formula.store(target + first, combine(Opcode::kVmul, shifted, from_element(scale, group * n), shape));
    formula.run(workspace);
  }
}

}  // namespace npulens::highlevel
