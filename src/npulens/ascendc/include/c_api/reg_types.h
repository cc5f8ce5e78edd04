// The C API's registers are those of the C++ API, so a kernel may mix the two.
#pragma once

#include "kernel_operator.h"

#define NPULENS_VECTOR_OF(type) using vector_##type = AscendC::Reg::RegTensor<type>;
NPULENS_VECTOR_OF(int4x2_t)
NPULENS_VECTOR_OF(int8_t)
NPULENS_VECTOR_OF(uint8_t)
NPULENS_VECTOR_OF(int16_t)
NPULENS_VECTOR_OF(uint16_t)
NPULENS_VECTOR_OF(int32_t)
NPULENS_VECTOR_OF(uint32_t)
NPULENS_VECTOR_OF(int64_t)
NPULENS_VECTOR_OF(uint64_t)
NPULENS_VECTOR_OF(fp4x2_e2m1_t)
NPULENS_VECTOR_OF(fp4x2_e1m2_t)
NPULENS_VECTOR_OF(fp8_e4m3fn_t)
NPULENS_VECTOR_OF(fp8_e5m2_t)
NPULENS_VECTOR_OF(fp8_e8m0_t)
NPULENS_VECTOR_OF(hifloat8_t)
NPULENS_VECTOR_OF(half)
NPULENS_VECTOR_OF(bfloat16_t)
NPULENS_VECTOR_OF(float)
#undef NPULENS_VECTOR_OF

using vector_bool = AscendC::Reg::MaskReg;
using vector_load_unalign = AscendC::Reg::UnalignReg;
using vector_store_unalign = AscendC::Reg::UnalignReg;
using addr_reg = AscendC::Reg::AddrReg;
using iter_reg = addr_reg;

constexpr int64_t asc_get_vf_len() { return npulens::kRegisterBytes; }

#define NPULENS_PATTERN(name) PAT_##name = AscendC::Reg::MaskPattern::name
constexpr auto NPULENS_PATTERN(ALL), NPULENS_PATTERN(VL1), NPULENS_PATTERN(VL2), NPULENS_PATTERN(VL3),
    NPULENS_PATTERN(VL4), NPULENS_PATTERN(VL8), NPULENS_PATTERN(VL16), NPULENS_PATTERN(VL32),
    NPULENS_PATTERN(VL64), NPULENS_PATTERN(VL128), NPULENS_PATTERN(M3), NPULENS_PATTERN(M4),
    NPULENS_PATTERN(H), NPULENS_PATTERN(Q), NPULENS_PATTERN(ALLF);
#undef NPULENS_PATTERN

namespace npulens::reg {

// The counters of the loops around a call, innermost first. The rewriter passes them.
struct Counters {
  uint32_t values[4];
};

template <class... Outer>
NPULENS_INLINE addr_reg address_register(int bytes, Counters counters, uint32_t stride, Outer... outer) {
  static_assert(sizeof...(outer) < 4, "An address register follows at most four loops.");
  uint32_t offset = counters.values[0] * stride, level = 0;
  ((offset += counters.values[++level] * uint32_t(outer)), ...);
  return {int32_t(offset * bytes), stride * bytes};
}

}  // namespace npulens::reg

#define NPULENS_ADDRESS_REGISTER(name, bits)                                                    \
  template <class... Strides>                                                                   \
  NPULENS_INLINE addr_reg name##_b##bits(npulens::reg::Counters counters, Strides... strides) { \
    return npulens::reg::address_register(bits / 8, counters, strides...);                      \
  }
#define NPULENS_OF_WIDTH(bits)                                                                           \
  NPULENS_ADDRESS_REGISTER(asc_update_addr_reg, bits)                                                    \
  NPULENS_ADDRESS_REGISTER(asc_create_iter_reg, bits)                                                    \
  NPULENS_INLINE vector_bool asc_create_mask_b##bits(AscendC::Reg::MaskPattern pattern) {                \
    return npulens::reg::mask_of(pattern, npulens::kRegisterBytes * 8 / bits);                           \
  }                                                                                                      \
  NPULENS_INLINE vector_bool asc_update_mask_b##bits(uint32_t& value) {                                  \
    return AscendC::Reg::UpdateMask<uint##bits##_t>(value);                                              \
  }                                                                                                      \
  NPULENS_INLINE void asc_intlv_b##bits(vector_bool& dst0, vector_bool& dst1, const vector_bool& src0,   \
                                        const vector_bool& src1) {                                       \
    AscendC::Reg::Interleave<uint##bits##_t>(dst0, dst1, src0, src1);                                    \
  }                                                                                                      \
  NPULENS_INLINE void asc_deintlv_b##bits(vector_bool& dst0, vector_bool& dst1, const vector_bool& src0, \
                                          const vector_bool& src1) {                                     \
    AscendC::Reg::DeInterleave<uint##bits##_t>(dst0, dst1, src0, src1);                                  \
  }
NPULENS_OF_WIDTH(8)
NPULENS_OF_WIDTH(16)
NPULENS_OF_WIDTH(32)
#undef NPULENS_OF_WIDTH
#undef NPULENS_ADDRESS_REGISTER

NPULENS_INLINE vector_bool asc_get_mask_spr_b16() { return AscendC::Reg::MoveMask<uint16_t>(); }
NPULENS_INLINE vector_bool asc_get_mask_spr_b32() { return AscendC::Reg::MoveMask<uint32_t>(); }
inline int64_t asc_get_squeeze_status() { return AscendC::GetSpr<AscendC::SpecialPurposeReg::AR>(); }
inline int64_t asc_get_ar_spr() { return asc_get_squeeze_status(); }
NPULENS_INLINE void asc_clear_ar_spr() { AscendC::Reg::ClearSpr<AscendC::SpecialPurposeReg::AR>(); }

// Each is the BarrierScope bits that it orders.
enum MEM_TYPE {
  VST_VLD = npulens::kStoreThenLoad,
  VST_LD = VST_VLD,
  ST_VLD = VST_VLD,
  ST_LD = VST_VLD,
  VLD_VST = npulens::kLoadThenStore,
  VLD_ST = VLD_VST,
  LD_VST = VLD_VST,
  LD_ST = VLD_VST,
  VST_VST = npulens::kStoreThenStore,
  VST_ST = VST_VST,
  ST_VST = VST_VST,
  ST_ST = VST_VST,
  VV_ALL = VST_VLD | VLD_VST | VST_VST,
  VS_ALL = VV_ALL,
  SV_ALL = VV_ALL,
  SS_ALL = VV_ALL,
};
NPULENS_INLINE void asc_mem_bar(MEM_TYPE mem_type) { npulens::reg::memory_barrier(mem_type); }

// Gives a C name to a call of the C++ API, with the same arguments in the same order.
#define NPULENS_REGISTER_CALL(name, ...)                                       \
  template <class... Arguments, npulens::reg::IfAnyRegister<Arguments...> = 0> \
  NPULENS_INLINE void name(Arguments&&... arguments) {                         \
    using namespace AscendC::Reg;                                              \
    AscendC::Reg::__VA_ARGS__(arguments...);                                   \
  }
