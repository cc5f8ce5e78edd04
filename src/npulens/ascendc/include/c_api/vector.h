// The C API's vector calls, by name.
#pragma once

#include "c_api/synced.h"

constexpr uint32_t ASC_C_API_MRGSORT_ELEMENT_LEN = npulens::vec::kMergeWays,
                   ASC_VDEQ_SIZE = AscendC::VDEQ_TENSOR_SIZE;

NPULENS_ALIAS(asc_set_mask_count, set_mask_count)
NPULENS_ALIAS(asc_set_mask_norm, set_mask_norm)
NPULENS_ALIAS(asc_set_vector_mask, set_vector_mask)
NPULENS_ALIAS(asc_set_cmp_mask, set_cmpmask)
NPULENS_ALIAS(asc_get_cmp_mask, get_cmpmask)
NPULENS_ALIAS(asc_get_rsvd_count, get_rsvd_cnt)
NPULENS_INTRINSIC(asc_set_va_reg, set_list)

inline void asc_set_deq_scale(half scale) { AscendC::SetDeqScale(scale); }
inline void asc_set_deq_scale(float scale, int16_t offset, bool is_signed) {
  AscendC::SetDeqScale(scale, offset, is_signed);
}
inline void asc_set_deq_scale(npulens::raw::Ub table, const float scales[], const int16_t offsets[],
                              const bool are_signed[]) {
  const AscendC::LocalTensor<uint64_t> words(AscendC::TPosition::VECCALC,
                                             npulens::offset_of(table.place.data), ASC_VDEQ_SIZE);
  AscendC::SetDeqScale(words, {scales, offsets, are_signed});
}

inline void asc_get_vms4_sr(uint16_t counts[]) {
  AscendC::GetMrgSortResult(counts[0], counts[1], counts[2], counts[3]);
}

template <class T>
void asc_get_reduce_max_cnt(T& value, uint32_t& index) {
  const npulens::vec::Extreme extreme = npulens::vec::read_extreme();
  value = npulens::scalar_from<T>(extreme.value);
  index = extreme.index;
}
template <class T>
void asc_get_reduce_min_cnt(T& value, uint32_t& index) {
  asc_get_reduce_max_cnt(value, index);
}

#define NPULENS_VECTOR(name, form, opcode, ...) \
  NPULENS_C_CALL(asc_##name, form<::npulens::Opcode::opcode, ##__VA_ARGS__>)
NPULENS_VECTOR(abs, unary, kVabs)
NPULENS_VECTOR(exp, unary, kVexp)
NPULENS_VECTOR(log, unary, kVln)
NPULENS_C_CALL(asc_not, unary<::npulens::Opcode::kVnot>)
NPULENS_VECTOR(rcp, unary, kVrec)
NPULENS_VECTOR(relu, unary, kVrelu)
NPULENS_VECTOR(rsqrt, unary, kVrsqrt)
NPULENS_VECTOR(sqrt, unary, kVsqrt)
NPULENS_VECTOR(add, binary, kVadd)
NPULENS_VECTOR(sub, binary, kVsub)
NPULENS_VECTOR(mul, binary, kVmul)
NPULENS_VECTOR(div, binary, kVdiv)
NPULENS_VECTOR(max, binary, kVmax)
NPULENS_VECTOR(min, binary, kVmin)
NPULENS_C_CALL(asc_and, binary<::npulens::Opcode::kVand>)
NPULENS_C_CALL(asc_or, binary<::npulens::Opcode::kVor>)
NPULENS_VECTOR(fma, binary, kVmla)
NPULENS_VECTOR(mul_add, binary, kVmadd)
NPULENS_VECTOR(mul_add_relu, binary, kVmaddrelu)
NPULENS_VECTOR(mul_cast_half2int8, binary, kVmulconv)
NPULENS_VECTOR(mul_cast_half2uint8, binary, kVmulconv)
NPULENS_VECTOR(add_relu, binary, kVaddrelu, ::npulens::Opcode::kVaddreluconv)
NPULENS_VECTOR(sub_relu, binary, kVsubrelu, ::npulens::Opcode::kVsubreluconv)
NPULENS_VECTOR(add_scalar, with_scalar, kVadds)
NPULENS_VECTOR(mul_scalar, with_scalar, kVmuls)
NPULENS_VECTOR(max_scalar, with_scalar, kVmaxs)
NPULENS_VECTOR(min_scalar, with_scalar, kVmins)
NPULENS_VECTOR(leakyrelu, with_scalar, kVlrelu)
NPULENS_VECTOR(axpy, with_scalar, kVaxpy)
NPULENS_VECTOR(shiftleft, with_scalar, kVshl)
NPULENS_VECTOR(shiftright, with_scalar, kVshr)
NPULENS_VECTOR(shiftright_round, with_scalar, kVshr, true)
NPULENS_VECTOR(pair_reduce_sum, reduce, kVcpadd)
NPULENS_VECTOR(datablock_reduce_sum, reduce, kVcgadd)
NPULENS_VECTOR(datablock_reduce_max, reduce, kVcgmax)
NPULENS_VECTOR(datablock_reduce_min, reduce, kVcgmin)
NPULENS_VECTOR(repeat_reduce_sum, reduce, kVcadd)

#define NPULENS_EXTREMES(name, report)                                                     \
  NPULENS_VECTOR(repeat_reduce_max_##name, reduce, kVcmax, ::npulens::vec::Report::report) \
  NPULENS_VECTOR(repeat_reduce_min_##name, reduce, kVcmin, ::npulens::vec::Report::report)
NPULENS_EXTREMES(value_index, kValueIndex)
NPULENS_EXTREMES(index_value, kIndexValue)
NPULENS_EXTREMES(only_value, kValue)
NPULENS_EXTREMES(only_index, kIndex)
#undef NPULENS_EXTREMES
#undef NPULENS_VECTOR

NPULENS_C_CALL(asc_sub_scalar, minus_scalar)
NPULENS_C_CALL(asc_duplicate, duplicate)
NPULENS_C_CALL(asc_select, select)
NPULENS_C_CALL(asc_copy, copy_lanes)
NPULENS_C_CALL(asc_brcb, broadcast_blocks)
NPULENS_C_CALL(asc_gather, gather)
NPULENS_C_CALL(asc_gather_datablock, gather_blocks)
NPULENS_C_CALL(asc_reduce, compress)
#if __NPU_ARCH__ != 3510
// The result is packed, and the bits of a repeat fit one block, so three strides have nothing to step over.
inline void asc_squeeze(npulens::raw::Ub dst, npulens::raw::Ub src, npulens::raw::Ub bits, uint8_t repeats,
                        uint8_t /*dst_blk*/, uint8_t src_blk, uint8_t /*bits_blk*/, uint8_t /*dst_rep*/,
                        uint8_t src_rep, uint8_t bits_rep) {
  vreducev2(dst, src, bits, repeats, src_blk, 0, src_rep, bits_rep);
}
#endif
NPULENS_C_CALL(asc_transpose, transpose_square)
NPULENS_C_CALL(asc_transto5hd_b8, transpose_listed<::npulens::DType::kUint8>)
NPULENS_C_CALL(asc_transto5hd_b16, transpose_listed<::npulens::DType::kUint16>)
NPULENS_C_CALL(asc_transto5hd_b32, transpose_listed<::npulens::DType::kUint32>)
NPULENS_C_CALL(asc_bitsort, sort_runs)
NPULENS_C_CALL(asc_mrgsort4, merge)

#define NPULENS_COMPARE(name, relation)                                   \
  NPULENS_C_CALL(asc_##name, compare<::npulens::vec::Relation::relation>) \
  NPULENS_C_CALL(asc_##name##_scalar, compare_scalar<::npulens::vec::Relation::relation>)
NPULENS_RELATIONS(NPULENS_COMPARE)
#undef NPULENS_COMPARE

#define NPULENS_EXACT(raw_name, name, to, from) NPULENS_C_CALL(asc_##name, NPULENS_CONVERT(to, from, kNone))
#define NPULENS_ROUNDED(raw_name, name, to, from)                           \
  NPULENS_EXACT(raw_name, name, to, from)                                   \
  NPULENS_C_CALL(asc_##name##_rn, NPULENS_CONVERT(to, from, kNearestEven))  \
  NPULENS_C_CALL(asc_##name##_rna, NPULENS_CONVERT(to, from, kNearestAway)) \
  NPULENS_C_CALL(asc_##name##_rd, NPULENS_CONVERT(to, from, kFloor))        \
  NPULENS_C_CALL(asc_##name##_ru, NPULENS_CONVERT(to, from, kCeil))         \
  NPULENS_C_CALL(asc_##name##_rz, NPULENS_CONVERT(to, from, kTruncate))
NPULENS_CONVERSIONS(NPULENS_EXACT, NPULENS_ROUNDED)
#undef NPULENS_EXACT
#undef NPULENS_ROUNDED

NPULENS_C_CALL(asc_float2half_ro, NPULENS_CONVERT(kFp16, kFp32, kOdd))
NPULENS_C_CALL(asc_deq_int322half, dequantize<false, false>)
NPULENS_C_CALL(asc_deq_int162b8_l, dequantize<false, false>)
NPULENS_C_CALL(asc_deq_int162b8_h, dequantize<false, true>)
NPULENS_C_CALL(asc_vdeq_int162b8_l, dequantize<true, false>)
NPULENS_C_CALL(asc_vdeq_int162b8_h, dequantize<true, true>)
