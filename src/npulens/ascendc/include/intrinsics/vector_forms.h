// The argument lists that vector intrinsics share with the C API. A form with strides follows the mask
// register; one with a count, which only the C API has, covers that many elements.
#pragma once

#include "intrinsics/pointer.h"
#include "npulens/vector.h"

enum ub_addr8_t { VA0, VA1, VA2, VA3, VA4, VA5, VA6, VA7 };

namespace npulens::raw {

using vec::as_masked, vec::first, vec::Relation, vec::Report, vec::Rounding, vec::Selection, vec::Stream;

// `_blk` is the stride between the blocks of a repeat, and `_rep` that between repeats.
#define NPULENS_TWO_STRIDES \
  uint8_t repeats, uint16_t dst_blk, uint16_t src_blk, uint16_t dst_rep, uint16_t src_rep
#define NPULENS_THREE_STRIDES                                                                     \
  uint8_t repeats, uint8_t dst_blk, uint8_t a_blk, uint8_t b_blk, uint8_t dst_rep, uint8_t a_rep, \
      uint8_t b_rep
#define NPULENS_STREAM(name) stream(name, name##_blk, name##_rep)

struct VectorRegisters {
  uint64_t kept_count = 0;
  Place lists[VA7 + 1][vec::kListBlocks / 2];
};

inline Stream stream(const TypedPlace& at, uint32_t block_stride = 1,
                     uint32_t repeat_stride = Stream::kPacked) {
  return {at.place, at.dtype, block_stride, repeat_stride};
}

// A scalar takes the type of the source.
template <class T, class Value>
uint64_t bits_as(Value value) {
  return scalar_bits(std::remove_cv_t<T>(value));
}

// ---- Element by element ----

// Logic works on 16-bit lanes, whatever the pointers' type.
template <Opcode opcode>
Stream lanes(Stream operand) {
  if (opcode == Opcode::kVand || opcode == Opcode::kVor || opcode == Opcode::kVnot)
    operand.dtype = DType::kUint16;
  return operand;
}

template <Opcode opcode>
void unary(const vec::Extent& extent, const Stream& dst, const Stream& src) {
  vec::unary(opcode, extent, lanes<opcode>(dst), lanes<opcode>(src));
}
template <Opcode opcode>
void unary(Ub dst, Ub src, uint32_t count) {
  unary<opcode>(first(count), stream(dst), stream(src));
}
template <Opcode opcode>
void unary(Ub dst, Ub src, NPULENS_TWO_STRIDES) {
  unary<opcode>(as_masked(repeats), NPULENS_STREAM(dst), NPULENS_STREAM(src));
}

// `converting` is the instruction where the result's type is not the sources'.
template <Opcode opcode, Opcode converting = opcode>
void binary(const vec::Extent& extent, const Stream& dst, const Stream& a, const Stream& b) {
  vec::binary(dst.dtype == a.dtype ? opcode : converting, extent, lanes<opcode>(dst), lanes<opcode>(a),
              lanes<opcode>(b));
}
template <Opcode... opcodes>
void binary(Ub dst, Ub a, Ub b, uint32_t count) {
  binary<opcodes...>(first(count), stream(dst), stream(a), stream(b));
}
template <Opcode... opcodes>
void binary(Ub dst, Ub a, Ub b, NPULENS_THREE_STRIDES) {
  binary<opcodes...>(as_masked(repeats), NPULENS_STREAM(dst), NPULENS_STREAM(a), NPULENS_STREAM(b));
}

template <Opcode opcode, bool rounds = false, class T, class Value>
void with_scalar(Ub dst, T* src, Value value, uint32_t count) {
  vec::with_scalar(opcode, first(count), stream(dst), stream(Ub(src)), bits_as<T>(value), rounds);
}
template <Opcode opcode, bool rounds = false, class T, class Value>
void with_scalar(Ub dst, T* src, Value value, NPULENS_TWO_STRIDES, bool round = rounds) {
  vec::with_scalar(opcode, as_masked(repeats), NPULENS_STREAM(dst), stream(Ub(src), src_blk, src_rep),
                   bits_as<T>(value), round);
}

template <class T, class Value, class... Extent>
void minus_scalar(Ub dst, T* src, Value value, Extent... extent) {
  with_scalar<Opcode::kVadds>(dst, src, -T(value), extent...);
}

template <class T, class Value>
void duplicate(T* dst, Value value, uint32_t count) {
  vec::duplicate(first(count), stream(Ub(dst)), bits_as<T>(value));
}
template <class T, class Value>
void duplicate(T* dst, Value value, uint8_t repeats, uint16_t dst_blk, uint16_t dst_rep) {
  vec::duplicate(as_masked(repeats), stream(Ub(dst), dst_blk, dst_rep), bits_as<T>(value));
}
template <class T, class Value>
void duplicate(T* dst, Value value, uint8_t repeats, uint16_t dst_blk, uint16_t, uint16_t dst_rep, uint16_t) {
  duplicate(dst, value, repeats, dst_blk, dst_rep);
}

// ---- Conversions ----

template <DType to, DType from, Rounding rounding>
void convert(Ub dst, Ub src, uint32_t count) {
  vec::cast(first(count), {dst.place, to}, {src.place, from}, rounding);
}
template <DType to, DType from, Rounding rounding>
void convert(Ub dst, Ub src, NPULENS_TWO_STRIDES) {
  vec::cast(as_masked(repeats), {dst.place, to, dst_blk, dst_rep}, {src.place, from, src_blk, src_rep},
            rounding);
}

// Each row has the intrinsic's name, the C API's, and the two types. ROUNDED ones come in every rounding.
#define NPULENS_CONVERSIONS(EXACT, ROUNDED)        \
  EXACT(f162f32, half2float, kFp32, kFp16)         \
  EXACT(bf162f32, bfloat162float, kFp32, kBf16)    \
  EXACT(s42f16, int42half, kFp16, kInt4)           \
  EXACT(s82f16, int82half, kFp16, kInt8)           \
  EXACT(u82f16, uint82half, kFp16, kUint8)         \
  EXACT(s162f32, int162float, kFp32, kInt16)       \
  EXACT(s322s16, int322int16, kInt16, kInt32)      \
  EXACT(s322s64, int322int64, kInt64, kInt32)      \
  EXACT(s642s32, int642int32, kInt32, kInt64)      \
  ROUNDED(f162s4, half2int4, kInt4, kFp16)         \
  ROUNDED(f162s8, half2int8, kInt8, kFp16)         \
  ROUNDED(f162u8, half2uint8, kUint8, kFp16)       \
  ROUNDED(f162s16, half2int16, kInt16, kFp16)      \
  ROUNDED(f162s32, half2int32, kInt32, kFp16)      \
  ROUNDED(bf162s32, bfloat162int32, kInt32, kBf16) \
  ROUNDED(f322f16, float2half, kFp16, kFp32)       \
  ROUNDED(f322bf16, float2bfloat16, kBf16, kFp32)  \
  ROUNDED(f322f32, float2float, kFp32, kFp32)      \
  ROUNDED(f322s16, float2int16, kInt16, kFp32)     \
  ROUNDED(f322s32, float2int32, kInt32, kFp32)     \
  ROUNDED(f322s64, float2int64, kInt64, kFp32)     \
  ROUNDED(s162f16, int162half, kFp16, kInt16)      \
  ROUNDED(s322f32, int322float, kFp32, kInt32)     \
  ROUNDED(s642f32, int642float, kFp32, kInt64)

#define NPULENS_CONVERT(to, from, rounding) \
  convert<::npulens::DType::to, ::npulens::DType::from, ::npulens::vec::Rounding::rounding>

template <bool scale_per_lane, bool upper_half>
void dequantize(Ub dst, Ub src, uint32_t count) {
  vec::cast_dequant(first(count), stream(dst), stream(src), scale_per_lane, upper_half);
}
template <bool scale_per_lane, bool upper_half>
void dequantize(Ub dst, Ub src, NPULENS_TWO_STRIDES) {
  vec::cast_dequant(as_masked(repeats), NPULENS_STREAM(dst), NPULENS_STREAM(src), scale_per_lane, upper_half);
}

// ---- Comparing and selecting ----

#define NPULENS_RELATIONS(ROW) \
  ROW(eq, kEqual)              \
  ROW(ne, kNotEqual) ROW(lt, kLess) ROW(le, kLessEqual) ROW(gt, kGreater) ROW(ge, kGreaterEqual)

template <Relation relation>
void compare(Ub bits, Ub a, Ub b, NPULENS_THREE_STRIDES) {
  vec::compare(relation, as_masked(repeats), bits.place, NPULENS_STREAM(a), NPULENS_STREAM(b));
}
// Into the compare register.
template <Relation relation>
void compare(Ub a, Ub b, NPULENS_THREE_STRIDES) {
  vec::compare_to_register(relation, as_masked(repeats), NPULENS_STREAM(a), NPULENS_STREAM(b));
}
template <Relation relation, class T, class Value>
void compare_scalar(Ub bits, T* src, Value value, NPULENS_TWO_STRIDES) {
  vec::compare_scalar(relation, as_masked(repeats), bits.place, stream(Ub(src), src_blk, src_rep),
                      bits_as<T>(value));
}

inline void select(Ub dst, Ub a, Ub b, uint32_t count) {
  vec::select(Selection::kSameBits, first(count), stream(dst), stream(a), stream(b));
}
inline void select(Ub dst, Ub a, Ub b, NPULENS_THREE_STRIDES, uint8_t mode = 0) {
  if (mode > uint8_t(Selection::kFreshBits))
    fault("bad-argument", "vsel has modes 0, 1 and 2, not %u.", mode);
  vec::select(Selection(mode), as_masked(repeats), NPULENS_STREAM(dst), NPULENS_STREAM(a), NPULENS_STREAM(b));
}

// ---- Reducing ----

template <Opcode opcode, Report report = Report::kValue>
void reduce(Ub dst, Ub src, uint32_t count) {
  vec::reduce(opcode, first(count), dst.place, 1, stream(src), report);
}
template <Opcode opcode, Report report = Report::kValue>
void reduce(Ub dst, Ub src, uint8_t repeats, uint16_t dst_rep, uint16_t src_blk, uint16_t src_rep,
            int order = int(report)) {
  vec::reduce(opcode, as_masked(repeats), dst.place, dst_rep, NPULENS_STREAM(src), Report(order));
}

inline void sum_repeats(Ub dst, Ub src, uint8_t repeats, uint16_t dst_rep, uint16_t src_blk, uint16_t src_rep,
                        bool accumulates = false) {
  if (accumulates) return vec::accumulate(as_masked(repeats), dst.place, NPULENS_STREAM(src));
  reduce<Opcode::kVcadd>(dst, src, repeats, dst_rep, src_blk, src_rep);
}

// ---- Moving ----

inline void copy_lanes(Ub dst, Ub src, NPULENS_TWO_STRIDES) {
  vec::copy_lanes(as_masked(repeats), NPULENS_STREAM(dst), NPULENS_STREAM(src));
}
inline void copy_lanes(Ub dst, Ub src, uint32_t count) {
  vec::set_counter_mode(true);
  vec::set_mask(0, count);
  copy_lanes(dst, src, 1, 1, 1, vec::kRepeatBlocks, vec::kRepeatBlocks);
  vec::set_counter_mode(false);
  vec::set_mask(~uint64_t(0), ~uint64_t(0));
}

inline void broadcast_blocks(Ub dst, Ub src, uint16_t dst_blk, uint16_t dst_rep, uint8_t repeats) {
  vec::broadcast_blocks(NPULENS_STREAM(dst), src.place, repeats);
}

inline void gather(Ub dst, Ub src, Ub offsets, uint32_t count) {
  vec::gather(first(count), stream(dst), src.place, offsets.place);
}
inline void gather(Ub dst, Ub src, Ub offsets, uint16_t dst_rep, uint8_t repeats) {
  vec::gather(as_masked(repeats), stream(dst, 1, dst_rep), src.place, offsets.place);
}
inline void gather_blocks(Ub dst, Ub src, Ub offsets, uint16_t dst_rep, uint8_t dst_blk, uint8_t repeats) {
  vec::gather_blocks(NPULENS_STREAM(dst), src.place, offsets.place, repeats);
}

inline void compress(Ub dst, Ub src, Ub bits, uint32_t count) {
  core_state<VectorRegisters>().kept_count = vec::compress(dst.place, stream(src), {0, bits.place}, count, 1);
}
// In counter mode the mask is the length of each repeat. The call leaves the mask as it was.
inline void compress(Ub dst, Ub src, Ub bits, uint16_t repeats, uint8_t src_blk, uint8_t pattern,
                     uint16_t src_rep, uint8_t bits_rep) {
  core_state<VectorRegisters>().kept_count =
      vec::compress_as_masked(dst.place, NPULENS_STREAM(src), {pattern, bits.place, bits_rep}, repeats);
}

inline void transpose_square(Ub dst, Ub src) { vec::transpose_square(dst.place, src.place, src.dtype); }

// Of pointers, or of addresses.
template <class Entry>
void set_list(ub_addr8_t list, const Entry* entries) {
  set_register();
  for (Place& block : core_state<VectorRegisters>().lists[list])
    block = on_chip(Memory::kUb, uint64_t(*entries++));
}

// Each operand's sixteen blocks are in the named list and the next.
template <DType dtype>
void transpose_listed(ub_addr8_t dst, ub_addr8_t src, uint8_t repeats, uint16_t dst_rep, uint16_t src_rep,
                      bool dst_high = false, bool src_high = false) {
  if (dst % 2 || src % 2) fault("bad-argument", "A transpose's lists start at VA0, VA2, VA4 or VA6.");
  constexpr uint32_t kLength = vec::kListBlocks / 2;
  const auto& lists = core_state<VectorRegisters>().lists;
  vec::BlockList target{{}, dst_rep, dst_high}, source{{}, src_rep, src_high};
  for (uint32_t i = 0; i < vec::kListBlocks; ++i) {
    target.blocks[i] = lists[dst + i / kLength][i % kLength];
    source.blocks[i] = lists[src + i / kLength][i % kLength];
  }
  vec::transpose_blocks(target, source, dtype, repeats);
}

// ---- Sorting ----

inline void sort_runs(Ub dst, Ub scores, Ub indices, uint8_t repeats) {
  vec::sort_runs(dst.place, scores.place, indices.place, scores.dtype, repeats);
}

template <class T>
void merge(Ub dst, T* const* lists, uint8_t repeats, uint16_t length0, uint16_t length1, uint16_t length2,
           uint16_t length3, bool stops_when_one_ends, uint8_t valid_bits) {
  vec::Merge work{
      {}, {length0, length1, length2, length3}, vec::merge_ways(valid_bits), repeats, stops_when_one_ends};
  for (uint32_t way = 0; way < work.ways; ++way) work.lists[way] = Ub(lists[way]).place;
  vec::merge(dst.place, dst.dtype, work);
}
// `config` holds the repeats, from bit 8 the valid lists, and in bit 12 whether it stops when one ends.
template <class T>
void merge(Ub dst, T* const* lists, uint64_t lengths, uint64_t config) {
  merge(dst, lists, config, lengths, lengths >> 16, lengths >> 32, lengths >> 48, config >> 12 & 1,
        config >> 8 & 15);
}

#undef NPULENS_TWO_STRIDES
#undef NPULENS_THREE_STRIDES
#undef NPULENS_STREAM

}  // namespace npulens::raw
