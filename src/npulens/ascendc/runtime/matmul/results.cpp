#include "matmul/results.h"

#include <algorithm>
#include <utility>

#include "matmul/moves.h"

namespace npulens::matmul {
namespace {

QuantMode_t conversion_for(const Job& job) {
  const DType input = job.kind->a.dtype, from = accumulator_of(input), to = job.kind->c.dtype;
  // Where a scale is not needed, only products of eight-bit floats take one.
  const bool ignores_scale = from == DType::kInt32 ? to == from : bits_in(input) != 8 && bits_in(to) > 8;
  const Scaling given = job.quant_vector.place.data ? Scaling::kPerColumn
                        : job.has_quant_scalar      ? Scaling::kScalar
                                                    : Scaling::kNone;
  return quant_mode_for(to, from, ignores_scale ? Scaling::kNone : given);
}

// One Fixpipe serves both vector cores, unless it converts.
void store_halves(TypedPlace target, TypedPlace sums, Place scales, ResultMove move) {
  if (move.quant_mode == NoQuant) return fixpipe(target, sums, move);
  const bool by_rows = std::exchange(move.split, Split::kNone) == Split::kRows;
  (by_rows ? move.rows : move.columns) /= 2;
  const uint32_t skipped = by_rows ? move.rows * kFractalRows : move.columns * move.source_stride;
  for (move.sub_block = 0; move.sub_block < 2; ++move.sub_block) {
    fixpipe(target, sums, scales, move);
    sums.place = sums.place + skipped * kAccumulatorBytes;
    if (scales.data && !by_rows) scales = scales + move.columns * sizeof(uint64_t);
  }
}

AscendC::CO2Layout layout_of(CubeFormat format) {
  if (format == CubeFormat::COLUMN_MAJOR) return AscendC::CO2Layout::COLUMN_MAJOR;
  return format == CubeFormat::NZ ? AscendC::CO2Layout::NZ : AscendC::CO2Layout::ROW_MAJOR;
}

uint32_t c_fractal_columns(const Job& job) {
  const uint32_t natural = elements_per_block(job.kind->c.dtype);
  return job.config().isEnableChannelSplit ? natural : std::max(natural, kFractalRows);
}

void set_atomic(AtomicOp op, DType dtype) {
  set_register();
  TransferRegisters& registers = core_state<TransferRegisters>();
  registers.atomic_op = op, registers.atomic_dtype = dtype;
}

}  // namespace

uint64_t offset_in_c(const Job& job, uint32_t pitch, uint32_t row, uint32_t column) {
  const bool nz = job.kind->c.format == CubeFormat::NZ;
  if (job.kind->c.format == CubeFormat::COLUMN_MAJOR) std::swap(row, column);
  return bytes_of(job.kind->c.dtype, nz ? uint64_t{column} * pitch + row * c_fractal_columns(job)
                                        : uint64_t{row} * pitch + column);
}

void store_tile(const Job& job, const Tile& tile, const Output& output, Place l0c, Place scales,
                bool unit_flagged) {
  const DType dtype = job.kind->c.dtype;
  Span rows = job.rows(tile), columns = job.columns(tile);
  const bool nz = job.kind->c.format == CubeFormat::NZ;
  const uint32_t padded_rows = rows_in_l0c(job, rows.count), fractals = ceil_div(columns.count, kFractalRows);
  const Split split = job.kind->split;
  const uint32_t row_parts = split == Split::kRows ? 2 : 1, column_parts = split == Split::kColumns ? 2 : 1;
  if (split != Split::kNone && output.place.memory() != Memory::kUb)
    fault("bad-argument", "The SplitM and SplitN policies need C in UB.");
  rows.count = round_up(rows.count, row_parts);
  if (split == Split::kColumns) columns.count = round_up(columns.count, 2 * kFractalRows);
  const bool packed = output.sequential || split != Split::kNone;
  const uint32_t pitch =
      packed ? job.packed_pitch(rows.count / row_parts, columns.count / column_parts) : job.c_pitch;
  const Place target =
      packed ? output.place : output.place + offset_in_c(job, pitch, rows.first, columns.first);
  const uint32_t stride = nz ? pitch * c_fractal_columns(job) : pitch;
  if (output.atomic > uint8_t(AtomicOp::kMin))
    fault("bad-argument", "enAtomic is %u, but must be from 0 to 3.", output.atomic);
  if (output.atomic) set_atomic(AtomicOp(output.atomic), dtype);
  if (job.kind->copy_out) {
    constexpr uint32_t kBlocksPerRow = kFractalRows * kAccumulatorBytes / kBlockBytes;
    const AscendC::DataCopyOutParams params{uint16_t(fractals),
                                            uint16_t(rows.count * kBlocksPerRow),
                                            uint16_t((padded_rows - rows.count) * kBlocksPerRow),
                                            nz ? stride / elements_per_block(dtype) : stride,
                                            uint16_t(columns.count),
                                            unit_flagged,
                                            job.quant_scalar,
                                            uint64_t(scales.data)};
    const AscendC::LocalTensor<int8_t> sums(l0c, padded_rows * fractals * kFractalRows * kAccumulatorBytes,
                                            AscendC::TPosition::CO1);
    call_back([&] { job.kind->copy_out(target.data, sums, &params, job.user_info, job.user_data); });
  } else {
    // NZ has room for the padding of a last, short fractal, and gets it.
    const uint32_t unit = nz ? std::min(c_fractal_columns(job), kFractalRows) : 1;
    ResultMove move{layout_of(job.kind->c.format),
                    rows.count,
                    uint32_t(round_up(columns.count, unit)),
                    padded_rows,
                    stride,
                    conversion_for(job),
                    job.quant_scalar,
                    job.config().enableRelu,
                    uint8_t(unit_flagged ? UnitFlag::kLast : UnitFlag::kOff),
                    nz && job.config().isEnableChannelSplit};
    move.split = split, move.sub_block = output.sub_block;
    const TypedPlace sums{l0c, accumulator_of(job.kind->a.dtype)};
    split == Split::kNone ? fixpipe({target, dtype}, sums, scales, move)
                          : store_halves({target, dtype}, sums, scales, move);
  }
  if (output.atomic) set_atomic(AtomicOp::kNone, dtype);
}

}  // namespace npulens::matmul
