// The vendor compiler's vector intrinsics, by name.
#pragma once

#include "intrinsics/vector_forms.h"

enum Order_t { VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX };

inline void set_mask_count() { npulens::vec::set_counter_mode(true); }
inline void set_mask_norm() { npulens::vec::set_counter_mode(false); }
inline void set_vector_mask(uint64_t high, uint64_t low) { npulens::vec::set_mask(high, low); }
inline void set_cmpmask(npulens::raw::Ub bits) { npulens::vec::load_compare_register(bits.place); }
inline void get_cmpmask(npulens::raw::Ub bits) { npulens::vec::store_compare_register(bits.place); }
// A half, or the register's bits.
template <class T>
void set_deqscale(T scale) {
  npulens::vec::set_dequant_scale(npulens::vec::scalar_bits(scale));
}

inline int64_t get_acc_val() { return npulens::vec::read_accumulator(); }
inline int64_t get_vms4_sr() { return npulens::vec::read_merge_counts(); }
inline int64_t get_max_min_cnt() {
  const npulens::vec::Extreme extreme = npulens::vec::read_extreme();
  return extreme.value | extreme.index << 32;
}
inline int64_t get_rsvd_cnt() {
  npulens::await_result_register(npulens::Pipe::kV);
  return npulens::core_state<npulens::raw::VectorRegisters>().kept_count;
}

#define NPULENS_VECTOR(name, form, opcode) NPULENS_INTRINSIC(name, form<::npulens::Opcode::opcode>)
NPULENS_VECTOR(vabs, unary, kVabs)
NPULENS_VECTOR(vexp, unary, kVexp)
NPULENS_VECTOR(vln, unary, kVln)
NPULENS_VECTOR(vnot, unary, kVnot)
NPULENS_VECTOR(vrec, unary, kVrec)
NPULENS_VECTOR(vrelu, unary, kVrelu)
NPULENS_VECTOR(vrsqrt, unary, kVrsqrt)
NPULENS_VECTOR(vsqrt, unary, kVsqrt)
NPULENS_VECTOR(vadd, binary, kVadd)
NPULENS_VECTOR(vsub, binary, kVsub)
NPULENS_VECTOR(vmul, binary, kVmul)
NPULENS_VECTOR(vdiv, binary, kVdiv)
NPULENS_VECTOR(vmax, binary, kVmax)
NPULENS_VECTOR(vmin, binary, kVmin)
NPULENS_VECTOR(vand, binary, kVand)
NPULENS_VECTOR(vor, binary, kVor)
NPULENS_VECTOR(vmla, binary, kVmla)
NPULENS_VECTOR(vmadd, binary, kVmadd)
NPULENS_VECTOR(vmaddrelu, binary, kVmaddrelu)
NPULENS_VECTOR(vaddrelu, binary, kVaddrelu)
NPULENS_VECTOR(vsubrelu, binary, kVsubrelu)
NPULENS_VECTOR(vaddreluconv_f322f16, binary, kVaddreluconv)
NPULENS_VECTOR(vaddreluconv_f162s8, binary, kVaddreluconv)
NPULENS_VECTOR(vaddreluconv_s162s8, binary, kVaddreluconv)
NPULENS_VECTOR(vsubreluconv_f322f16, binary, kVsubreluconv)
NPULENS_VECTOR(vsubreluconv_f162s8, binary, kVsubreluconv)
NPULENS_VECTOR(vsubreluconv_s162s8, binary, kVsubreluconv)
NPULENS_VECTOR(vmulconv_f162s8, binary, kVmulconv)
NPULENS_VECTOR(vmulconv_f162u8, binary, kVmulconv)
NPULENS_VECTOR(vadds, with_scalar, kVadds)
NPULENS_VECTOR(vmuls, with_scalar, kVmuls)
NPULENS_VECTOR(vmaxs, with_scalar, kVmaxs)
NPULENS_VECTOR(vmins, with_scalar, kVmins)
NPULENS_VECTOR(vlrelu, with_scalar, kVlrelu)
NPULENS_VECTOR(vaxpy, with_scalar, kVaxpy)
NPULENS_VECTOR(vshl, with_scalar, kVshl)
NPULENS_VECTOR(vshr, with_scalar, kVshr)
NPULENS_VECTOR(vcmax, reduce, kVcmax)
NPULENS_VECTOR(vcmin, reduce, kVcmin)
NPULENS_VECTOR(vcgadd, reduce, kVcgadd)
NPULENS_VECTOR(vcgmax, reduce, kVcgmax)
NPULENS_VECTOR(vcgmin, reduce, kVcgmin)
NPULENS_VECTOR(vcpadd, reduce, kVcpadd)
#undef NPULENS_VECTOR

NPULENS_INTRINSIC(vcadd, sum_repeats)
NPULENS_INTRINSIC(vector_dup, duplicate)
NPULENS_INTRINSIC(vsel, select)
NPULENS_INTRINSIC(vcopy, copy_lanes)
NPULENS_INTRINSIC(vbrcb, broadcast_blocks)
NPULENS_INTRINSIC(vreducev2, compress)
NPULENS_INTRINSIC(vtranspose, transpose_square)
NPULENS_INTRINSIC(set_va_reg_sb, set_list)
NPULENS_INTRINSIC(scatter_vnchwconv_b8, transpose_listed<::npulens::DType::kUint8>)
NPULENS_INTRINSIC(scatter_vnchwconv_b16, transpose_listed<::npulens::DType::kUint16>)
NPULENS_INTRINSIC(scatter_vnchwconv_b32, transpose_listed<::npulens::DType::kUint32>)
NPULENS_INTRINSIC(vbitsort, sort_runs)
NPULENS_INTRINSIC(vmrgsort4, merge)

// These take their source as an address in UB.
inline void vgather(npulens::raw::Ub dst, npulens::raw::Ub offsets, uint32_t base, uint16_t dst_rep,
                    uint8_t repeats) {
  npulens::raw::gather(dst, {base, dst.dtype}, offsets, dst_rep, repeats);
}
inline void vgatherb(npulens::raw::Ub dst, npulens::raw::Ub offsets, uint32_t base, uint16_t dst_rep,
                     uint8_t dst_blk, uint8_t repeats) {
  npulens::raw::gather_blocks(dst, {base, dst.dtype}, offsets, dst_rep, dst_blk, repeats);
}

#define NPULENS_COMPARE(name, relation)                                        \
  NPULENS_INTRINSIC(vcmp_##name, compare<::npulens::vec::Relation::relation>)  \
  NPULENS_INTRINSIC(vcmpv_##name, compare<::npulens::vec::Relation::relation>) \
  NPULENS_INTRINSIC(vcmpvs_##name, compare_scalar<::npulens::vec::Relation::relation>)
NPULENS_RELATIONS(NPULENS_COMPARE)
#undef NPULENS_COMPARE

#define NPULENS_EXACT(name, c_name, to, from) \
  NPULENS_INTRINSIC(vconv_##name, NPULENS_CONVERT(to, from, kNone))
#define NPULENS_ROUNDED(name, c_name, to, from)                               \
  NPULENS_EXACT(name, c_name, to, from)                                       \
  NPULENS_INTRINSIC(vconv_##name##r, NPULENS_CONVERT(to, from, kNearestEven)) \
  NPULENS_INTRINSIC(vconv_##name##a, NPULENS_CONVERT(to, from, kNearestAway)) \
  NPULENS_INTRINSIC(vconv_##name##f, NPULENS_CONVERT(to, from, kFloor))       \
  NPULENS_INTRINSIC(vconv_##name##c, NPULENS_CONVERT(to, from, kCeil))        \
  NPULENS_INTRINSIC(vconv_##name##z, NPULENS_CONVERT(to, from, kTruncate))
NPULENS_CONVERSIONS(NPULENS_EXACT, NPULENS_ROUNDED)
#undef NPULENS_EXACT
#undef NPULENS_ROUNDED

NPULENS_INTRINSIC(vconv_f322f16o, NPULENS_CONVERT(kFp16, kFp32, kOdd))
NPULENS_INTRINSIC(vconv_deq, dequantize<false, false>)
NPULENS_INTRINSIC(vconv_deqs162b8l, dequantize<false, false>)
NPULENS_INTRINSIC(vconv_deqs162b8h, dequantize<false, true>)
NPULENS_INTRINSIC(vconv_vdeqs162b8l, dequantize<true, false>)
NPULENS_INTRINSIC(vconv_vdeqs162b8h, dequantize<true, true>)
