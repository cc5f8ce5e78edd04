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
  npulens::vec::set_dequant_scale(npulens::scalar_bits(scale));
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

namespace npulens::raw {

// Where the C API takes a count, an intrinsic takes its repeats and strides packed into one word.
enum class Packing { kUnknown, kOneSource, kTwoSources };

template <Packing packing, class Form, class... Operands>
void with_config(Form form, uint64_t config, Operands... operands) {
  const uint8_t repeats = config >> 56;
  if constexpr (packing == Packing::kOneSource)
    form(operands..., repeats, uint16_t(config), uint16_t(config >> 16), uint8_t(config >> 32),
         config >> 40 & 0xFFF);
  else if constexpr (packing == Packing::kTwoSources)
    form(operands..., repeats, config, config >> 8, config >> 16, config >> 24, config >> 32, config >> 40);
  else
    unsupported("this intrinsic with its strides packed into one word");
}

template <Packing packing, class Form, class A, class B>
void unpack(Form form, A a, B b, uint64_t config) {
  with_config<packing>(form, config, a, b);
}
template <Packing packing, class Form, class A, class B, class C>
void unpack(Form form, A a, B b, C c, uint64_t config) {
  with_config<packing>(form, config, a, b, c);
}

}  // namespace npulens::raw

#define NPULENS_PACKED(name, packing, ...)                                                   \
  template <class... Arguments>                                                              \
  auto name(Arguments... arguments) -> decltype(::npulens::raw::__VA_ARGS__(arguments...)) { \
    if constexpr (sizeof...(Arguments) > 4)                                                  \
      ::npulens::raw::__VA_ARGS__(arguments...);                                             \
    else                                                                                     \
      ::npulens::raw::unpack<::npulens::raw::Packing::packing>(                              \
          [](auto... each) { ::npulens::raw::__VA_ARGS__(each...); }, arguments...);         \
  }

#define NPULENS_UNARY(name, opcode) NPULENS_PACKED(name, kOneSource, unary<::npulens::Opcode::opcode>)
#define NPULENS_BINARY(name, opcode) NPULENS_PACKED(name, kTwoSources, binary<::npulens::Opcode::opcode>)
#define NPULENS_SCALAR(name, opcode) NPULENS_PACKED(name, kOneSource, with_scalar<::npulens::Opcode::opcode>)
#define NPULENS_REDUCE(name, opcode) NPULENS_PACKED(name, kUnknown, reduce<::npulens::Opcode::opcode>)
NPULENS_UNARY(vabs, kVabs)
NPULENS_UNARY(vexp, kVexp)
NPULENS_UNARY(vln, kVln)
NPULENS_UNARY(vnot, kVnot)
NPULENS_UNARY(vrec, kVrec)
NPULENS_UNARY(vrelu, kVrelu)
NPULENS_UNARY(vrsqrt, kVrsqrt)
NPULENS_UNARY(vsqrt, kVsqrt)
NPULENS_BINARY(vadd, kVadd)
NPULENS_BINARY(vsub, kVsub)
NPULENS_BINARY(vmul, kVmul)
NPULENS_BINARY(vdiv, kVdiv)
NPULENS_BINARY(vmax, kVmax)
NPULENS_BINARY(vmin, kVmin)
NPULENS_BINARY(vand, kVand)
NPULENS_BINARY(vor, kVor)
NPULENS_BINARY(vmla, kVmla)
NPULENS_BINARY(vmadd, kVmadd)
NPULENS_BINARY(vmaddrelu, kVmaddrelu)
NPULENS_BINARY(vaddrelu, kVaddrelu)
NPULENS_BINARY(vsubrelu, kVsubrelu)
NPULENS_BINARY(vaddreluconv_f322f16, kVaddreluconv)
NPULENS_BINARY(vaddreluconv_f162s8, kVaddreluconv)
NPULENS_BINARY(vaddreluconv_s162s8, kVaddreluconv)
NPULENS_BINARY(vsubreluconv_f322f16, kVsubreluconv)
NPULENS_BINARY(vsubreluconv_f162s8, kVsubreluconv)
NPULENS_BINARY(vsubreluconv_s162s8, kVsubreluconv)
NPULENS_BINARY(vmulconv_f162s8, kVmulconv)
NPULENS_BINARY(vmulconv_f162u8, kVmulconv)
NPULENS_SCALAR(vadds, kVadds)
NPULENS_SCALAR(vmuls, kVmuls)
NPULENS_SCALAR(vmaxs, kVmaxs)
NPULENS_SCALAR(vmins, kVmins)
NPULENS_SCALAR(vlrelu, kVlrelu)
NPULENS_SCALAR(vaxpy, kVaxpy)
NPULENS_SCALAR(vshl, kVshl)
NPULENS_SCALAR(vshr, kVshr)
NPULENS_REDUCE(vcmax, kVcmax)
NPULENS_REDUCE(vcmin, kVcmin)
NPULENS_REDUCE(vcgadd, kVcgadd)
NPULENS_REDUCE(vcgmax, kVcgmax)
NPULENS_REDUCE(vcgmin, kVcgmin)
NPULENS_REDUCE(vcpadd, kVcpadd)
#undef NPULENS_UNARY
#undef NPULENS_BINARY
#undef NPULENS_SCALAR
#undef NPULENS_REDUCE

NPULENS_INTRINSIC(vcadd, sum_repeats)
NPULENS_PACKED(vector_dup, kOneSource, duplicate)
NPULENS_PACKED(vsel, kUnknown, select)
NPULENS_PACKED(vcopy, kOneSource, copy_lanes)
NPULENS_INTRINSIC(vbrcb, broadcast_blocks)
NPULENS_PACKED(vreducev2, kUnknown, compress)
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
  NPULENS_PACKED(vconv_##name, kOneSource, NPULENS_CONVERT(to, from, kNone))
#define NPULENS_ROUNDED(name, c_name, to, from)                                        \
  NPULENS_EXACT(name, c_name, to, from)                                                \
  NPULENS_PACKED(vconv_##name##r, kOneSource, NPULENS_CONVERT(to, from, kNearestEven)) \
  NPULENS_PACKED(vconv_##name##a, kOneSource, NPULENS_CONVERT(to, from, kNearestAway)) \
  NPULENS_PACKED(vconv_##name##f, kOneSource, NPULENS_CONVERT(to, from, kFloor))       \
  NPULENS_PACKED(vconv_##name##c, kOneSource, NPULENS_CONVERT(to, from, kCeil))        \
  NPULENS_PACKED(vconv_##name##z, kOneSource, NPULENS_CONVERT(to, from, kTruncate))
NPULENS_CONVERSIONS(NPULENS_EXACT, NPULENS_ROUNDED)
#undef NPULENS_EXACT
#undef NPULENS_ROUNDED

NPULENS_PACKED(vconv_f322f16o, kOneSource, NPULENS_CONVERT(kFp16, kFp32, kOdd))
NPULENS_PACKED(vconv_deq, kOneSource, dequantize<false, false>)
NPULENS_PACKED(vconv_deqs162b8l, kOneSource, dequantize<false, false>)
NPULENS_PACKED(vconv_deqs162b8h, kOneSource, dequantize<false, true>)
NPULENS_PACKED(vconv_vdeqs162b8l, kOneSource, dequantize<true, false>)
NPULENS_PACKED(vconv_vdeqs162b8h, kOneSource, dequantize<true, true>)
#undef NPULENS_PACKED
