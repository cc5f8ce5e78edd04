// Making masks, and logic on them.
#pragma once

#include "reg/types.h"

namespace AscendC::Reg {

enum class MaskPattern { ALL, VL1, VL2, VL3, VL4, VL8, VL16, VL32, VL64, VL128, M3, M4, H, Q, ALLF = 15 };

}  // namespace AscendC::Reg

namespace npulens::reg {

NPULENS_INLINE AscendC::Reg::MaskReg mask_of(AscendC::Reg::MaskPattern pattern, uint32_t lanes) {
  using Pattern = AscendC::Reg::MaskPattern;
  const uint32_t ends[] = {lanes, 1, 2, 3, 4, 8, 16, 32, 64, 128, lanes, lanes, lanes / 2, lanes / 4, 0, 0};
  AscendC::Reg::MaskReg mask;
  set_mask(RegisterOp::kPset, mask, lanes, ends[int(pattern)],
           pattern == Pattern::M3   ? 3
           : pattern == Pattern::M4 ? 4
                                    : 1);
  return mask;
}

}  // namespace npulens::reg

namespace AscendC::Reg {

template <class T, MaskPattern mode = MaskPattern::ALL, const RegTrait& regTrait = RegTraitNumOne>
NPULENS_INLINE MaskReg CreateMask() {
  return npulens::reg::mask_of(mode, regTrait.REG_NUM * GetVecLen() / sizeof(T));
}

template <class T, const RegTrait& regTrait = RegTraitNumOne>
NPULENS_INLINE MaskReg UpdateMask(uint32_t& scalarValue) {
  constexpr uint32_t lanes = regTrait.REG_NUM * GetVecLen() / sizeof(T);
  MaskReg mask;
  npulens::reg::set_mask(npulens::RegisterOp::kPlt, mask, lanes, scalarValue);
  scalarValue = scalarValue < lanes ? 0 : scalarValue - lanes;
  return mask;
}

template <class T>
NPULENS_INLINE MaskReg MoveMask() {
  MaskReg mask;
  npulens::reg::mask_from_vector_mask(mask, sizeof(T));
  return mask;
}

template <class T = DefaultType, int16_t offset, class U>
NPULENS_INLINE void MaskGenWithRegTensor(MaskReg& dst, const U& srcReg) {
  npulens::reg::mask_from_register(dst, srcReg, offset);
}

template <class T = DefaultType>
NPULENS_INLINE void Move(MaskReg& dst, const MaskReg& src) {
  npulens::reg::combine_masks(npulens::RegisterOp::kPmov, dst, src, src, nullptr);
}

#define NPULENS_UNARY(name, op)                                                     \
  template <class T = DefaultType>                                                  \
  NPULENS_INLINE void name(MaskReg& dst, const MaskReg& src, const MaskReg& mask) { \
    npulens::reg::combine_masks(npulens::RegisterOp::op, dst, src, src, &mask);     \
  }
NPULENS_UNARY(Move, kPmov)
NPULENS_UNARY(Not, kPnot)
#undef NPULENS_UNARY

#define NPULENS_BINARY(name, op)                                                                          \
  template <class T = DefaultType>                                                                        \
  NPULENS_INLINE void name(MaskReg& dst, const MaskReg& src0, const MaskReg& src1, const MaskReg& mask) { \
    npulens::reg::combine_masks(npulens::RegisterOp::op, dst, src0, src1, &mask);                         \
  }
NPULENS_BINARY(And, kPand)
NPULENS_BINARY(Or, kPor)
NPULENS_BINARY(Xor, kPxor)
NPULENS_BINARY(Select, kPsel)
#undef NPULENS_BINARY

#define NPULENS_INTERLEAVE(name, op)                                                                 \
  template <class T>                                                                                 \
  NPULENS_INLINE void name(MaskReg& dst0, MaskReg& dst1, const MaskReg& src0, const MaskReg& src1) { \
    npulens::reg::interleave_masks(npulens::RegisterOp::op, sizeof(T), dst0, dst1, src0, src1);      \
  }
NPULENS_INTERLEAVE(Interleave, kPintlv)
NPULENS_INTERLEAVE(DeInterleave, kPdintlv)
#undef NPULENS_INTERLEAVE

#define NPULENS_REPACK(name, op)                                                                \
  template <HighLowPart part = HighLowPart::LOWEST>                                             \
  NPULENS_INLINE void name(MaskReg& dst, const MaskReg& src) {                                  \
    npulens::reg::repack_mask(npulens::RegisterOp::op, dst, src, part == HighLowPart::HIGHEST); \
  }
NPULENS_REPACK(Pack, kPpack)
NPULENS_REPACK(UnPack, kPunpack)
#undef NPULENS_REPACK

}  // namespace AscendC::Reg
