// Fixpipe: accumulators leave L0C, converted and laid out anew on the way.
#include <algorithm>
#include <cstring>

#include "cube/fractal.h"
#include "npulens/queues.h"

namespace npulens {
namespace {

using AscendC::CO2Layout;
using AscendC::FixpipeParamsV220;

constexpr uint32_t kColumns = 16;  // Of a fractal in L0C.
constexpr uint32_t kQuantWordBytes = sizeof(uint64_t);
constexpr uint32_t kMostQuantWords = 2048 / kQuantWordBytes;  // In their part of FB.

// The fields of a 64-bit quantisation parameter.
struct QuantWord {
  uint64_t bits;

  float scale() const { return float_of(uint32_t(bits) & ~0x1fffu); }  // With 10 bits of fraction.
  uint32_t shift() const { return (bits >> 32 & 15) + 1; }
  bool shifts() const { return bits >> 36 & 1; }
  int32_t offset() const { return int64_t(bits << 18) >> 55; }  // Bits 37 to 45, signed.
  bool is_signed() const { return bits >> 46 & 1; }

  float scaled(float sum) const { return sum * scale(); }
  float scaled(int32_t sum) const {
    return float(shifts() ? std::clamp(sum >> shift(), INT16_MIN, INT16_MAX) : sum) * scale();
  }
};

template <class Sum>
Sum keep(Sum sum, QuantWord) {
  return sum;
}
template <class Narrow>
Narrow cast(float sum, QuantWord) {
  return sum;
}
half dequantise(int32_t sum, QuantWord word) {
  constexpr float kLargestHalf = 65504;
  return std::clamp(word.scaled(sum), -kLargestHalf, kLargestHalf);
}
template <class Sum>
uint8_t quantise(Sum sum, QuantWord word) {
  const float scaled = word.scaled(sum);
  const int32_t nine_bits = scaled == scaled ? __builtin_rintf(std::clamp(scaled, -256.f, 255.f)) : 0;
  const int32_t value = nine_bits + word.offset();
  return word.is_signed() ? std::clamp(value, INT8_MIN, INT8_MAX) : std::clamp(value, 0, UINT8_MAX);
}

// Converts rows of 16 accumulators into rows of 16 results.
template <class Sum, auto convert>
void convert_rows(uint8_t* target, const uint8_t* source, uint32_t rows, const QuantWord* words, bool relu) {
  auto* __restrict results = reinterpret_cast<decltype(convert(Sum{}, {}))*>(target);
  const Sum* __restrict sums = reinterpret_cast<const Sum*>(source);
  for (uint32_t row = 0; row < rows; ++row, sums += kColumns, results += kColumns)
    for (uint32_t i = 0; i < kColumns; ++i) results[i] = convert(relu && sums[i] < 0 ? 0 : sums[i], words[i]);
}

struct Conversion {
  QuantMode_t mode;
  const char* name;
  DType source, target;  // INT8 stands for both kinds of byte.
  bool is_per_column;
  void (*convert)(uint8_t* target, const uint8_t* source, uint32_t rows, const QuantWord* words, bool relu);
};

template <class Sum, class Result, auto convert>
constexpr Conversion conversion(QuantMode_t mode, const char* name, bool is_per_column = false) {
  return {mode, name, dtype_of<Sum>(), dtype_of<Result>(), is_per_column, convert_rows<Sum, convert>};
}

constexpr Conversion kConversions[] = {
    conversion<float, float, keep<float>>(NoQuant, "NoQuant"),
    conversion<int32_t, int32_t, keep<int32_t>>(NoQuant, "NoQuant"),
    conversion<float, half, cast<half>>(F322F16, "F322F16"),
    conversion<float, bfloat16_t, cast<bfloat16_t>>(F322BF16, "F322BF16"),
    conversion<int32_t, half, dequantise>(DEQF16, "DEQF16"),
    conversion<int32_t, half, dequantise>(VDEQF16, "VDEQF16", true),
    conversion<float, int8_t, quantise<float>>(QF322B8_PRE, "QF322B8_PRE"),
    conversion<float, int8_t, quantise<float>>(VQF322B8_PRE, "VQF322B8_PRE", true),
    conversion<int32_t, int8_t, quantise<int32_t>>(REQ8, "REQ8"),
    conversion<int32_t, int8_t, quantise<int32_t>>(VREQ8, "VREQ8", true),
};

const Conversion& conversion_of(DType target, DType source, QuantMode_t mode) {
  const Conversion* fitting = nullptr;
  for (const Conversion& each : kConversions) {
    if (each.source != source || each.target != (target == DType::kUint8 ? DType::kInt8 : target)) continue;
    if (each.mode == mode) return each;
    if (!fitting) fitting = &each;
  }
  if (!fitting) fault("bad-argument", "Fixpipe cannot turn %s into %s.", name_of(source), name_of(target));
  fault("bad-argument", "Fixpipe's quantPre does not turn %s into %s. Use QuantMode_t::%s.", name_of(source),
        name_of(target), fitting->name);
}

// The result's layout. Columns come in groups, in each of which a row is contiguous. Row-major, there is one
// group. In NZ a group is 16 columns, but 8 with channel split and 32 for bytes, whose last may be 16.
struct Layout {
  Layout(DType dtype, CO2Layout layout, const FixpipeParamsV220& params)
      : is_row_major(layout == CO2Layout::ROW_MAJOR),
        element_bytes(bits_in(dtype) / 8),
        rows(params.mSize),
        columns(params.nSize),
        matrices(is_row_major ? params.ndNum : 1),
        stride(int64_t(params.dstStride) * (is_row_major ? element_bytes : kBlockBytes)),
        matrix_stride(params.dstNdStride * element_bytes) {
    if (layout == CO2Layout::COLUMN_MAJOR) unsupported("Fixpipe with CFG_COLUMN_MAJOR on dav-2201");
    if (params.isChannelSplit && (is_row_major || dtype != DType::kFp32))
      fault("bad-argument", "Fixpipe splits channels only for float results in NZ layout.");
    if (is_row_major) return;
    group_columns = params.isChannelSplit ? 8 : std::max(kColumns, kBlockBytes / element_bytes);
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
    Operand groups = region(target, access, rows * pitch(0), ceil_div(columns, group_columns), stride);
    groups.size_bytes = rows * columns * element_bytes;
    return groups;
  }

  bool is_row_major;
  uint32_t element_bytes, rows, columns, matrices, group_columns = kColumns;
  int64_t stride, matrix_stride;
};

// Stores the converted rows of the column of fractals that starts at `first`.
void store_columns(uint8_t* target, const uint8_t* results, const Layout& layout, uint32_t first) {
  const uint32_t last = std::min(first + kColumns, layout.columns);
  for (uint32_t column = first; column < last; column += layout.group_columns) {
    const uint32_t bytes = std::min(layout.group_columns, last - column) * layout.element_bytes;
    const int64_t pitch = layout.pitch(column);
    uint8_t* to = target + layout.offset(column);
    const uint8_t* from = results + (column - first) * layout.element_bytes;
    for (uint32_t row = 0; row < layout.rows; ++row, to += pitch, from += kColumns * layout.element_bytes)
      store(to, from, bytes);
  }
}

// A coupled core has no path from L0C to GM, so strips of rows go by way of UB.
void relay_through_ub(TypedPlace target, TypedPlace source, CO2Layout format,
                      const FixpipeParamsV220& params) {
  const Layout layout(target.dtype, format, params);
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
      FixpipeParamsV220 strip = params;
      strip.ndNum = 1;
      strip.mSize = std::min(most_rows, layout.rows - row);
      const uint32_t group_bytes = strip.mSize * layout.pitch(0);
      strip.dstStride = layout.is_row_major ? pitch / layout.element_bytes : group_bytes / kBlockBytes;
      const Place sums =
          source.place + matrix * params.srcNdStride * kAccumulatorBytes + row * kAccumulatorRowBytes;
      fixpipe({relay, target.dtype}, {sums, source.dtype}, format, strip);
      order(Pipe::kV, Pipe::kMte3);
      copy(target.place + matrix * layout.matrix_stride + row * layout.pitch(0), relay, target.dtype,
           layout.is_row_major ? Bursts{strip.mSize, row_bytes, pitch, layout.stride}
                               : Bursts{uint32_t(ceil_div(layout.columns, layout.group_columns)), group_bytes,
                                        group_bytes, layout.stride});
      order(Pipe::kMte3, Pipe::kV);
    }
}

}  // namespace

void fixpipe(TypedPlace target, TypedPlace source, CO2Layout format, const FixpipeParamsV220& params) {
  const Conversion& conversion = conversion_of(target.dtype, source.dtype, params.quantPre);
  require_place("Fixpipe's source", source.place, Memory::kL0C, kAccumulatorRowBytes);
  const bool to_gm = target.place.memory() == Memory::kGm;
  if (!to_gm) require_place("Fixpipe's destination", target.place, is_coupled() ? Memory::kUb : Memory::kL1);
  require_range("nSize", params.nSize, 0, 4095);
  const Layout layout(target.dtype, format, params);
  if (!layout.rows || !layout.columns || !layout.matrices) return;
  if (to_gm && is_coupled()) return relay_through_ub(target, source, format, params);

  const Place quant_words = core_state<CubeRegisters>().quant_words;
  if (conversion.is_per_column && quant_words.memory() != Memory::kFb)
    fault("bad-argument",
          "%s needs a parameter for each column. Pass them to Fixpipe or to SetFixPipeConfig.",
          conversion.name);
  const int64_t column_stride = params.srcStride * kAccumulatorRowBytes;
  const int64_t matrix_stride = params.srcNdStride * kAccumulatorBytes;
  const Operand operands[] = {
      layout.operand(target.place),
      region(source.place, Access::kRead, layout.rows * kAccumulatorRowBytes,
             ceil_div(layout.columns, kColumns), column_stride, layout.matrices, matrix_stride),
      region(quant_words, Access::kRead, params.nSize * kQuantWordBytes)};
  Instruction move = instruction(Opcode::kFixpipe, result_pipe(), source.dtype, target.dtype);
  move.mode = unit_flag_mode(params.unitFlag) | target.place.cache;
  if (layout.is_row_major) move.mode |= Mode::kNzToNd;
  move.m = layout.rows * layout.matrices;
  move.n = params.nSize;
  if (!issue(move, operands, conversion.is_per_column ? 3 : 2)) return;

  std::vector<QuantWord> words(round_up(layout.columns, kColumns), {params.deqScalar});
  if (conversion.is_per_column) std::copy_n(quant_words.as<QuantWord>(), params.nSize, words.begin());
  std::vector<uint8_t> results(layout.rows * kAccumulatorRowBytes);
  for (int64_t matrix = 0; matrix < layout.matrices; ++matrix)
    for (uint32_t column = 0; column < layout.columns; column += kColumns) {
      const uint8_t* sums = source.place.data + matrix * matrix_stride + column / kColumns * column_stride;
      conversion.convert(results.data(), sums, layout.rows, &words[column], params.reluEn);
      store_columns(target.place.data + matrix * layout.matrix_stride, results.data(), layout, column);
    }
}

// As many columns at a time as FB has words for.
void fixpipe(TypedPlace target, TypedPlace source, Place quant_words, CO2Layout format,
             const FixpipeParamsV220& params) {
  if (!conversion_of(target.dtype, source.dtype, params.quantPre).is_per_column)
    return fixpipe(target, source, format, params);
  require_place("Fixpipe's quantisation tensor", quant_words, Memory::kL1);
  const Layout layout(target.dtype, format, params);
  const Place buffer(on_chip(Memory::kFb, 0));
  for (uint32_t column = 0; column < params.nSize; column += kMostQuantWords) {
    FixpipeParamsV220 part = params;
    part.nSize = std::min(kMostQuantWords, params.nSize - column);
    barrier(result_pipe());
    copy(buffer, quant_words + column * kQuantWordBytes, DType::kUint64,
         {1, part.nSize * kQuantWordBytes, 0, 0});
    write_cube_registers().quant_words = buffer;
    barrier(result_pipe());
    fixpipe({target.place + layout.offset(column), target.dtype},
            {source.place + column / kColumns * params.srcStride * kAccumulatorRowBytes, source.dtype},
            format, part);
  }
}

void fixpipe(TypedPlace target, TypedPlace source, const AscendC::DataCopyCO12DstParams& params) {
  if (params.clipReluPre || params.eltWiseOp) unsupported("clipReluPre or eltWiseOp on dav-2201");
  require_range("reluPre", params.reluPre, 0, 1);
  const CubeRegisters& registers = core_state<CubeRegisters>();
  fixpipe(target, source, params.nz2ndEn ? CO2Layout::ROW_MAJOR : CO2Layout::NZ,
          {params.nSize, params.mSize, params.srcStride, params.dstStride, params.reluPre != 0,
           params.quantPre, registers.quant_word, registers.nd_count, registers.nd_source_stride,
           registers.nd_target_stride, params.unitFlag, params.channelSplit});
}

}  // namespace npulens
