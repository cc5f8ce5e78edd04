// The C API's calls on registers, by name.
#pragma once

#include "c_api/reg_types.h"

NPULENS_REGISTER_CALL(asc_abs, Abs)
NPULENS_REGISTER_CALL(asc_add, Add)
NPULENS_REGISTER_CALL(asc_add_scalar, Adds)
NPULENS_REGISTER_CALL(asc_addc, AddC)
NPULENS_REGISTER_CALL(asc_div, Div)
NPULENS_REGISTER_CALL(asc_exp, Exp)
NPULENS_REGISTER_CALL(asc_leakyrelu, LeakyRelu)
NPULENS_REGISTER_CALL(asc_ln, Ln)
NPULENS_REGISTER_CALL(asc_max, Max)
NPULENS_REGISTER_CALL(asc_max_scalar, Maxs)
NPULENS_REGISTER_CALL(asc_min, Min)
NPULENS_REGISTER_CALL(asc_min_scalar, Mins)
NPULENS_REGISTER_CALL(asc_mul, Mul)
NPULENS_REGISTER_CALL(asc_mul_scalar, Muls)
NPULENS_REGISTER_CALL(asc_mull, Mull)
NPULENS_REGISTER_CALL(asc_neg, Neg)
NPULENS_REGISTER_CALL(asc_prelu, Prelu)
NPULENS_REGISTER_CALL(asc_relu, Relu)
NPULENS_REGISTER_CALL(asc_sqrt, Sqrt)
NPULENS_REGISTER_CALL(asc_sub, Sub)
NPULENS_REGISTER_CALL(asc_subc, SubC)
NPULENS_REGISTER_CALL(asc_abs_sub, AbsSub)
NPULENS_REGISTER_CALL(asc_axpy, Axpy)
NPULENS_REGISTER_CALL(asc_madd, MulDstAdd)
NPULENS_REGISTER_CALL(asc_exp_sub, ExpSub)
NPULENS_REGISTER_CALL(asc_muls, MulsCast)
NPULENS_REGISTER_CALL(asc_and, And)
NPULENS_REGISTER_CALL(asc_not, Not)
NPULENS_REGISTER_CALL(asc_or, Or)
NPULENS_REGISTER_CALL(asc_xor, Xor)
NPULENS_REGISTER_CALL(asc_shiftleft, ShiftLeft)
NPULENS_REGISTER_CALL(asc_shiftleft_scalar, ShiftLefts)
NPULENS_REGISTER_CALL(asc_shiftright, ShiftRight)
NPULENS_REGISTER_CALL(asc_shiftright_scalar, ShiftRights)
NPULENS_REGISTER_CALL(asc_select, Select)
NPULENS_REGISTER_CALL(asc_squeeze, Squeeze)
NPULENS_REGISTER_CALL(asc_unsqueeze, Unsqueeze)
NPULENS_REGISTER_CALL(asc_duplicate, Duplicate)
NPULENS_REGISTER_CALL(asc_duplicate_scalar, Duplicate)
NPULENS_REGISTER_CALL(asc_intlv, Interleave)
NPULENS_REGISTER_CALL(asc_deintlv, DeInterleave)
NPULENS_REGISTER_CALL(asc_arange, Arange)
NPULENS_REGISTER_CALL(asc_pair_reduce_sum, PairReduceSum)
NPULENS_REGISTER_CALL(asc_reduce_sum, ReduceSum)
NPULENS_REGISTER_CALL(asc_reduce_max, ReduceMax)
NPULENS_REGISTER_CALL(asc_reduce_min, ReduceMin)
NPULENS_REGISTER_CALL(asc_reduce_sum_datablock, ReduceSumWithDataBlock)
NPULENS_REGISTER_CALL(asc_reduce_max_datablock, ReduceMaxWithDataBlock)
NPULENS_REGISTER_CALL(asc_reduce_min_datablock, ReduceMinWithDataBlock)

NPULENS_REGISTER_CALL(asc_exp_sub_v2, ExpSub<DefaultType, DefaultType, RegLayout::ONE>)
NPULENS_REGISTER_CALL(asc_muls_v2, MulsCast<half, float, float, RegLayout::ONE>)
NPULENS_REGISTER_CALL(asc_squeeze_with_status, Squeeze<DefaultType, GatherMaskMode::STORE_REG>)
NPULENS_REGISTER_CALL(asc_squeeze_v2, Squeeze<DefaultType, GatherMaskMode::STORE_REG>)

template <class U, class Scalar>
NPULENS_INLINE void asc_arange_descend(U& dst, Scalar value) {
  npulens::reg::count_from(dst, npulens::reg::scalar_for<U>(value), true);
}

template <class U, class... Mask>
NPULENS_INLINE auto asc_copy(U& dst, const U& src, const Mask&... mask)
    -> decltype(AscendC::Reg::Move(dst, src, mask...)) {
  AscendC::Reg::Move(dst, src, mask...);
}
template <class T>
NPULENS_INLINE void asc_copy(vector_bool& dst, const AscendC::Reg::RegTensor<T>& src, int part) {
  npulens::reg::mask_from_register(dst, src, part);
}

#define NPULENS_COMPARE(name, mode)                                               \
  NPULENS_REGISTER_CALL(asc_##name, Compare<DefaultType, AscendC::CMPMODE::mode>) \
  NPULENS_REGISTER_CALL(asc_##name##_scalar, Compares<DefaultType, AscendC::CMPMODE::mode>)
NPULENS_COMPARE(eq, EQ)
NPULENS_COMPARE(ne, NE)
NPULENS_COMPARE(lt, LT)
NPULENS_COMPARE(le, LE)
NPULENS_COMPARE(gt, GT)
NPULENS_COMPARE(ge, GE)
#undef NPULENS_COMPARE

#define NPULENS_ROUND(name, mode) NPULENS_REGISTER_CALL(name, Truncate<DefaultType, RoundMode::mode>)
NPULENS_ROUND(asc_rint, CAST_RINT)
NPULENS_ROUND(asc_floor, CAST_FLOOR)
NPULENS_ROUND(asc_ceil, CAST_CEIL)
NPULENS_ROUND(asc_round, CAST_ROUND)
NPULENS_ROUND(asc_trunc, CAST_TRUNC)
#undef NPULENS_ROUND

#define NPULENS_HISTOGRAM(name, type, bin)         \
  NPULENS_REGISTER_CALL(name##_histogram_bin##bin, \
                        Histograms<uint8_t, uint16_t, HistogramsBinType::BIN##bin, HistogramsType::type>)
NPULENS_HISTOGRAM(asc_frequency, FREQUENCY, 0)
NPULENS_HISTOGRAM(asc_frequency, FREQUENCY, 1)
NPULENS_HISTOGRAM(asc_cumulative, ACCUMULATE, 0)
NPULENS_HISTOGRAM(asc_cumulative, ACCUMULATE, 1)
#undef NPULENS_HISTOGRAM

#define NPULENS_REPACK(name, call, part)                                         \
  NPULENS_REGISTER_CALL(name, call<DefaultType, DefaultType, HighLowPart::part>) \
  NPULENS_INLINE void name(vector_bool& dst, vector_bool src) {                  \
    AscendC::Reg::call<AscendC::Reg::HighLowPart::part>(dst, src);               \
  }
NPULENS_REPACK(asc_pack_to_low, Pack, LOWEST)
NPULENS_REPACK(asc_pack_to_high, Pack, HIGHEST)
NPULENS_REPACK(asc_pack, Pack, LOWEST)
NPULENS_REPACK(asc_pack_v2, Pack, HIGHEST)
NPULENS_REPACK(asc_unpack_lower, UnPack, LOWEST)
NPULENS_REPACK(asc_unpack_upper, UnPack, HIGHEST)
#undef NPULENS_REPACK
