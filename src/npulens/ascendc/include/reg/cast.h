// Conversions, and the arithmetic that ends in one.
#pragma once

#include "reg/types.h"

namespace AscendC::Reg {

using AscendC::RoundMode;

enum class SatMode { UNKNOWN = -1, NO_SAT, SAT };

struct CastTrait {
  RegLayout layoutMode = RegLayout::UNKNOWN;
  SatMode satMode = SatMode::UNKNOWN;
  MaskMergeMode mrgMode = MaskMergeMode::UNKNOWN;
  RoundMode roundMode = RoundMode::UNKNOWN;
};

}  // namespace AscendC::Reg

namespace AscendC {
// The usual traits of a widening and of a narrowing cast, which kernels name without defining them.
inline constexpr Reg::CastTrait layoutZMrgZ{Reg::RegLayout::ZERO, Reg::SatMode::UNKNOWN,
                                            Reg::MaskMergeMode::ZEROING, RoundMode::UNKNOWN};
inline constexpr Reg::CastTrait LayoutZMrgZRndRSatNS{Reg::RegLayout::ZERO, Reg::SatMode::NO_SAT,
                                                     Reg::MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
}  // namespace AscendC

namespace npulens::reg {

inline constexpr AscendC::Reg::CastTrait kDefaultCast{};

constexpr Rounding rounding_of(AscendC::RoundMode mode) {
  return mode <= AscendC::RoundMode::CAST_ODD ? Rounding(mode) : Rounding::kNone;
}

constexpr Conversion conversion_of(const AscendC::Reg::CastTrait& trait) {
  return {rounding_of(trait.roundMode), trait.satMode == AscendC::Reg::SatMode::SAT,
          part_of(trait.layoutMode), trait.roundMode == AscendC::RoundMode::CAST_HYBRID,
          merges(trait.mrgMode)};
}

}  // namespace npulens::reg

namespace AscendC::Reg {

template <class T = DefaultType, class U = DefaultType, const CastTrait& trait = npulens::reg::kDefaultCast,
          class S, class V, npulens::reg::IfVector<S> = 0>
NPULENS_INLINE void Cast(S& dstReg, const V& srcReg, const MaskReg& mask) {
  npulens::reg::convert(dstReg, srcReg, mask, npulens::reg::conversion_of(trait));
}

template <class T = DefaultType, RoundMode roundMode = RoundMode::CAST_NONE,
          MaskMergeMode mode = MaskMergeMode::ZEROING, class S, npulens::reg::IfVector<S> = 0>
NPULENS_INLINE void Truncate(S& dstReg, const S& srcReg, const MaskReg& mask) {
  npulens::reg::compute(npulens::RegisterOp::kVtrc, dstReg, srcReg, npulens::reg::Vector{}, mask,
                        {npulens::reg::merges(mode), false, false, npulens::reg::rounding_of(roundMode)});
}

template <class T = DefaultType, class U = DefaultType, RegLayout layout = RegLayout::ZERO,
          MaskMergeMode mode = MaskMergeMode::ZEROING, class S, class V, npulens::reg::IfVector<S> = 0>
NPULENS_INLINE void ExpSub(S& dstReg, const V& srcReg0, const V& srcReg1, const MaskReg& mask) {
  static_assert(mode != MaskMergeMode::MERGING, "ExpSub has no MERGING mode.");
  npulens::reg::exponential_of_difference(dstReg, srcReg0, srcReg1, mask, npulens::reg::part_of(layout));
}

template <class T0 = DefaultType, class T1 = DefaultType, class T2, RegLayout layout = RegLayout::ZERO,
          class T3, class T4, npulens::reg::IfVector<T3> = 0>
NPULENS_INLINE void MulsCast(T3& dstReg, const T4& srcReg, T2 scalarValue, const MaskReg& mask) {
  npulens::reg::multiply_and_convert(dstReg, srcReg, scalarValue, mask, npulens::reg::part_of(layout));
}

}  // namespace AscendC::Reg
