// Fixpipe: accumulators leave L0C, converted and laid out anew on the way.
#include <algorithm>
#include <cstring>

#include "cube/conversions.h"
#include "npulens/queues.h"

namespace npulens {
namespace {

using AscendC::CO2Layout;

constexpr uint32_t kQuantWordBytes = sizeof(uint64_t);

// In their part of FB.
uint32_t most_quant_words() { return (is_dav_3510() ? 4096 : 2048) / kQuantWordBytes; }

// The result's layout. Columns come in groups, in each of which a row is contiguous. Row-major, there is one
// group, and column-major each column is one. In NZ a group is 16 columns, but 8 with channel split and 32
// for bytes, whose last may be 16.
struct Layout {
  Layout(DType dtype, const ResultMove& move)
      : is_row_major(move.layout == CO2Layout::ROW_MAJOR),
        element_bytes(bits_in(dtype) / 8),
        rows(move.rows),
        columns(move.columns),
        matrices(move.layout == CO2Layout::NZ ? 1 : move.matrices),
        stride(int64_t(move.target_stride) * element_bytes),
        matrix_stride(int64_t(move.target_matrix_stride) * element_bytes) {
    if (move.splits_channels && (move.layout != CO2Layout::NZ || dtype != DType::kFp32))
      fault("bad-argument", "Fixpipe splits channels only for float results in NZ layout.");
    if (move.layout == CO2Layout::COLUMN_MAJOR) group_columns = 1;
    if (move.layout != CO2Layout::NZ) return;
    group_columns = move.splits_channels ? 8 : std::max(kColumns, kBlockBytes / element_bytes);
    columns = round_up(columns, std::min(group_columns, kColumns));
  }

  int64_t offset(uint32_t column) const {
    if (is_row_major) return column * element_bytes;
    return column / group_columns * stride + column % group_columns * element_bytes;
  }
  int64_t pitch(uint32_t column) const {
    if (is_row_major) return stride;
    return std::min(group_columns, columns - column / group_columns * group_columns) * element_bytes;
  }

  Operand operand(Place target) const {
    const Access access = store_access(target);
    if (is_row_major)
      return region(target, access, columns * element_bytes, rows, stride, matrices, matrix_stride);
    Operand groups = region(target, access, rows * pitch(0), ceil_div(columns, group_columns), stride,
                            matrices, matrices > 1 ? matrix_stride : 0);
    groups.size_bytes = matrices * rows * columns * element_bytes;
    return groups;
  }

  bool is_row_major;
  uint32_t element_bytes, rows, columns, matrices, group_columns = kColumns;
  int64_t stride, matrix_stride;
};

// Stores the converted rows of the column of fractals that starts at `first`.
void store_columns(uint8_t* target, const uint8_t* results, const Layout& layout, uint32_t first) {
  const uint32_t last = std::min(first + kColumns, layout.columns),
                 row_bytes = kColumns * layout.element_bytes;
  std::vector<uint8_t> lone_column(layout.group_columns == 1 ? layout.rows * layout.element_bytes : 0);
  for (uint32_t column = first; column < last; column += layout.group_columns) {
    const uint32_t bytes = std::min(layout.group_columns, last - column) * layout.element_bytes;
    const int64_t pitch = layout.pitch(column);
    uint8_t* to = target + layout.offset(column);
    const uint8_t* from = results + (column - first) * layout.element_bytes;
    if (lone_column.empty()) {
      for (uint32_t row = 0; row < layout.rows; ++row, to += pitch, from += row_bytes) store(to, from, bytes);
    } else {
      copy_elements(lone_column.data(), from, row_bytes, layout.rows, bytes);
      store(to, lone_column.data(), lone_column.size());
    }
  }
}

Operand source_operand(Place source, const ResultMove& move, const Layout& layout) {
  const uint32_t rows = (layout.rows - 1) * move.source_row_stride + 1;
  return region(source, Access::kRead, rows * kAccumulatorRowBytes, ceil_div(layout.columns, kColumns),
                move.source_stride * kAccumulatorRowBytes, layout.matrices,
                move.source_matrix_stride * kAccumulatorRowBytes);
}

void convert_and_store(Place target, Place source, const ResultMove& move, const Layout& layout,
                       const Conversion& conversion) {
  std::vector<QuantWord> words(round_up(layout.columns, kColumns), {move.quant_word});
  if (conversion.is_per_column)
    std::copy_n(core_state<CubeRegisters>().quant_words.as<QuantWord>(), move.columns, words.begin());
  if (is_dav_3510())
    for (QuantWord& word : words) word.bits &= ~QuantWord::kShifts;
  std::vector<uint8_t> results(layout.rows * kAccumulatorRowBytes);
  std::vector<uint8_t> picked(move.source_row_stride == 1 ? 0 : results.size());
  for (int64_t matrix = 0; matrix < layout.matrices; ++matrix)
    for (uint32_t column = 0; column < layout.columns; column += kColumns) {
      const uint8_t* sums =
          source.data + (matrix * move.source_matrix_stride + column / kColumns * move.source_stride) *
                            kAccumulatorRowBytes;
      if (!picked.empty())
        copy_elements(picked.data(), sums, move.source_row_stride * kAccumulatorRowBytes, layout.rows,
                      kAccumulatorRowBytes);
      conversion.convert(results.data(), picked.empty() ? sums : picked.data(), layout.rows, &words[column],
                         move.relu);
      store_columns(target.data + matrix * layout.matrix_stride, results.data(), layout, column);
    }
}

// A coupled core has no path from L0C to GM, so strips of rows go by way of UB.
void relay_through_ub(TypedPlace target, TypedPlace source, const ResultMove& move) {
  const Layout layout(target.dtype, move);
  const CubeRegisters& registers = core_state<CubeRegisters>();
  const Arena& free_ub = pipe_arena(Memory::kUb);
  const Place relay = registers.relay_bytes ? registers.relay : on_chip(Memory::kUb, free_ub.next);
  const uint32_t row_bytes = layout.columns * layout.element_bytes, pitch = round_up(row_bytes, kBlockBytes);
  const uint32_t most_rows =
      (registers.relay_bytes ? registers.relay_bytes : free_ub.end - free_ub.next) / pitch;
  if (!most_rows)
    fault("capacity",
          "Results leave %s through UB, which needs %u bytes free. Leave more, or call SetLocalWorkspace.",
          chip().name, pitch);
  for (int64_t matrix = 0; matrix < layout.matrices; ++matrix)
    for (uint32_t row = 0; row < layout.rows; row += most_rows) {
      ResultMove strip = move;
      strip.matrices = 1;
      strip.rows = std::min(most_rows, layout.rows - row);
      const uint32_t group_bytes = strip.rows * layout.pitch(0);
      strip.target_stride = (layout.is_row_major ? pitch : group_bytes) / layout.element_bytes;
      const Place sums = source.place + (matrix * move.source_matrix_stride + row) * kAccumulatorRowBytes;
      fixpipe({relay, target.dtype}, {sums, source.dtype}, strip);
      order(Pipe::kV, Pipe::kMte3);
      copy(target.place + matrix * layout.matrix_stride + row * layout.pitch(0), relay, target.dtype,
           layout.is_row_major ? Bursts{strip.rows, row_bytes, pitch, layout.stride}
                               : Bursts{uint32_t(ceil_div(layout.columns, layout.group_columns)), group_bytes,
                                        group_bytes, layout.stride});
      order(Pipe::kMte3, Pipe::kV);
    }
}

void require_target(Place target, const ResultMove& move) {
  const bool to_ub = is_coupled() || (is_dav_3510() && target.memory() == Memory::kUb);
  if (target.memory() != Memory::kGm)
    require_place("Fixpipe's destination", target, to_ub ? Memory::kUb : Memory::kL1);
  if (move.layout == CO2Layout::COLUMN_MAJOR) {
    if (!is_dav_3510()) unsupported("Fixpipe with CFG_COLUMN_MAJOR before dav-3510");
    require_range("srcNzC0Stride", move.source_row_stride, 1, UINT16_MAX);
  }
  if (move.split == Split::kNone) return;
  require_range("dualDstCtl", uint32_t(move.split), 0, 2);
  if (!to_ub || move.layout == CO2Layout::COLUMN_MAJOR || move.quant_mode != NoQuant)
    fault("bad-argument", "dualDstCtl needs a destination in UB that is NZ or row-major, and no quantPre.");
  if (move.split == Split::kRows ? move.rows % 2 : move.columns % (2 * kColumns))
    fault("bad-argument", "dualDstCtl cannot halve %u by %u: mSize must be even, or nSize a multiple of 32.",
          move.rows, move.columns);
}

uint32_t matrix_stride_in_rows(uint32_t stride) { return is_dav_3510() ? stride : stride * kFractalRows; }

uint32_t stride_in_elements(CO2Layout layout, uint32_t stride, DType dtype) {
  return layout == CO2Layout::NZ ? stride * elements_per_block(dtype) : stride;
}

}  // namespace

ResultMove result_move(CO2Layout layout, const AscendC::FixpipeParamsV220& params, DType target) {
  return {layout,
          params.mSize,
          params.nSize,
          params.srcStride,
          stride_in_elements(layout, params.dstStride, target),
          params.quantPre,
          params.deqScalar,
          params.reluEn,
          params.unitFlag,
          params.isChannelSplit,
          params.ndNum,
          matrix_stride_in_rows(params.srcNdStride),
          params.dstNdStride};
}

ResultMove result_move(const AscendC::DataCopyCO12DstParams& params, DType target) {
  if (params.clipReluPre || params.eltWiseOp) unsupported("clipReluPre or eltWiseOp");
  require_range("reluPre", params.reluPre, 0, 1);
  const CubeRegisters& registers = core_state<CubeRegisters>();
  const CO2Layout layout = params.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ;
  return {layout,
          params.mSize,
          params.nSize,
          params.srcStride,
          stride_in_elements(layout, params.dstStride, target),
          params.quantPre,
          registers.quant_word,
          params.reluPre != 0,
          params.unitFlag,
          params.channelSplit,
          registers.nd_count,
          matrix_stride_in_rows(registers.nd_source_stride),
          registers.nd_target_stride};
}

void fixpipe(TypedPlace target, TypedPlace source, const ResultMove& move) {
  const Conversion& conversion = conversion_of(target.dtype, source.dtype, move.quant_mode);
  require_place("Fixpipe's source", source.place, Memory::kL0C, kAccumulatorRowBytes);
  require_target(target.place, move);
  require_range("nSize", move.columns, 0, 4095);
  const Layout whole(target.dtype, move);
  if (!whole.rows || !whole.columns || !whole.matrices) return;
  if (is_coupled() && target.place.memory() == Memory::kGm) return relay_through_ub(target, source, move);
  const Place quant_words = core_state<CubeRegisters>().quant_words;
  if (conversion.is_per_column && quant_words.memory() != Memory::kFb)
    fault("bad-argument",
          "%s needs a parameter for each column. Pass them to Fixpipe or to SetFixPipeConfig.",
          conversion.name);

  ResultMove part = move;
  if (move.split != Split::kNone) (move.split == Split::kRows ? part.rows : part.columns) /= 2;
  const Layout layout(target.dtype, part);
  const uint32_t parts = move.split == Split::kNone ? 1 : 2;
  const bool to_vector_core = !is_coupled() && target.place.memory() == Memory::kUb;
  Place targets[2];
  Operand operands[4];
  size_t count = 0;
  for (; count < parts; ++count) {
    targets[count] =
        to_vector_core ? in_vector_ub(parts == 2 ? count : move.sub_block, target.place) : target.place;
    operands[count] = layout.operand(targets[count]);
  }
  operands[count++] = source_operand(source.place, move, whole);
  if (conversion.is_per_column)
    operands[count++] = region(quant_words, Access::kRead, move.columns * kQuantWordBytes);
  Instruction made = instruction(Opcode::kFixpipe, result_pipe(), source.dtype, target.dtype);
  made.mode = unit_flag_mode(move.unit_flag) | target.place.cache;
  if (move.layout != CO2Layout::NZ) made.mode |= layout.is_row_major ? Mode::kNzToNd : Mode::kNzToDn;
  made.m = whole.rows * whole.matrices;
  made.n = move.columns;
  if (!issue(made, operands, count)) return;

  const uint32_t second_half =
      move.split == Split::kRows ? part.rows : part.columns / kColumns * move.source_stride;
  for (uint32_t i = 0; i < parts; ++i)
    convert_and_store(targets[i], source.place + i * second_half * kAccumulatorRowBytes, part, layout,
                      conversion);
}

// As many columns at a time as FB has words for.
void fixpipe(TypedPlace target, TypedPlace source, Place quant_words, const ResultMove& move) {
  if (!conversion_of(target.dtype, source.dtype, move.quant_mode).is_per_column)
    return fixpipe(target, source, move);
  require_place("Fixpipe's quantisation tensor", quant_words, Memory::kL1);
  const Layout layout(target.dtype, move);
  const Place buffer(on_chip(Memory::kFb, 0));
  for (uint32_t column = 0; column < move.columns; column += most_quant_words()) {
    ResultMove part = move;
    part.columns = std::min(most_quant_words(), move.columns - column);
    barrier(result_pipe());
    copy(buffer, quant_words + column * kQuantWordBytes, DType::kUint64,
         {1, part.columns * kQuantWordBytes, 0, 0});
    write_cube_registers().quant_words = buffer;
    barrier(result_pipe());
    fixpipe({target.place + layout.offset(column), target.dtype},
            {source.place + column / kColumns * move.source_stride * kAccumulatorRowBytes, source.dtype},
            part);
  }
}

}  // namespace npulens
