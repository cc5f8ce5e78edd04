// Filling registers, reducing them, and moving lanes within and between them.
#pragma once

#include "reg/types.h"

namespace AscendC::Reg {

enum class IndexOrder { INCREASE_ORDER, DECREASE_ORDER };
enum class PairReduce { SUM };
enum class GatherMaskMode { NO_STORE_REG, STORE_REG };
enum class HistogramsBinType { BIN0, BIN1 };
enum class HistogramsType { FREQUENCY, ACCUMULATE };

template <class T = DefaultType, class U, npulens::reg::IfVector<U> = 0>
NPULENS_INLINE void Move(U& dstReg, const U& srcReg) {
  npulens::reg::move(dstReg, srcReg, nullptr);
}
template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::MERGING, class U,
          npulens::reg::IfVector<U> = 0>
NPULENS_INLINE void Move(U& dstReg, const U& srcReg, const MaskReg& mask) {
  static_assert(mode == MaskMergeMode::MERGING, "Move has only the MERGING mode.");
  npulens::reg::move(dstReg, srcReg, &mask);
}

template <class T = DefaultType, class U, class S, npulens::reg::IfVector<S> = 0>
NPULENS_INLINE void Duplicate(S& dstReg, U scalarValue) {
  npulens::reg::duplicate(dstReg, npulens::reg::scalar_for<S>(scalarValue), nullptr, false);
}
template <class T = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, class U, class S,
          npulens::reg::IfScalar<U> = 0>
NPULENS_INLINE void Duplicate(S& dstReg, U scalarValue, const MaskReg& mask) {
  npulens::reg::duplicate(dstReg, npulens::reg::scalar_for<S>(scalarValue), &mask,
                          npulens::reg::merges(mode));
}
template <class T = DefaultType, HighLowPart pos = HighLowPart::LOWEST,
          MaskMergeMode mode = MaskMergeMode::ZEROING, class S, npulens::reg::IfVector<S> = 0>
NPULENS_INLINE void Duplicate(S& dstReg, const S& srcReg, const MaskReg& mask) {
  npulens::reg::duplicate_lane(dstReg, srcReg, npulens::reg::is_upper(pos), mask, npulens::reg::merges(mode));
}

template <class T = DefaultType, IndexOrder order = IndexOrder::INCREASE_ORDER, class U, class S,
          npulens::reg::IfVector<S> = 0>
NPULENS_INLINE void Arange(S& dstReg, U scalarValue) {
  npulens::reg::count_from(dstReg, npulens::reg::scalar_for<S>(scalarValue),
                           order == IndexOrder::DECREASE_ORDER);
}

// Each of these names its kind of reduction, as older kernels do. The documented calls follow.
#define NPULENS_REDUCTION(name, op)                                                                    \
  template <class T = DefaultType, class U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, \
            class S, class V, npulens::reg::IfVector<S> = 0>                                           \
  NPULENS_INLINE void name(S& dstReg, const V& srcReg, const MaskReg& mask) {                          \
    static_assert(mode != MaskMergeMode::MERGING, "A reduction has no MERGING mode.");                 \
    npulens::reg::reduce(npulens::RegisterOp::op, dstReg, srcReg, mask);                               \
  }                                                                                                    \
  template <class T, MaskMergeMode mode, class S>                                                      \
  NPULENS_INLINE void name(S& dstReg, const S& srcReg, const MaskReg& mask) {                          \
    name<T, T, mode>(dstReg, srcReg, mask);                                                            \
  }
NPULENS_REDUCTION(ReduceSum, kVcadd)
NPULENS_REDUCTION(ReduceMax, kVcmax)
NPULENS_REDUCTION(ReduceMin, kVcmin)
NPULENS_REDUCTION(ReduceSumWithDataBlock, kVcgadd)
NPULENS_REDUCTION(ReduceMaxWithDataBlock, kVcgmax)
NPULENS_REDUCTION(ReduceMinWithDataBlock, kVcgmin)
NPULENS_REDUCTION(PairReduceSum, kVcpadd)
#undef NPULENS_REDUCTION

template <ReduceType type = ReduceType::SUM, class T = DefaultType, class U = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, class S, class V>
NPULENS_INLINE void Reduce(S& dstReg, const V& srcReg, const MaskReg& mask) {
  static_assert(type != ReduceType::NONE, "Reduce takes ReduceType::SUM, MAX or MIN.");
  if constexpr (type == ReduceType::SUM) ReduceSum<T, U, mode>(dstReg, srcReg, mask);
  if constexpr (type == ReduceType::MAX) ReduceMax<T, U, mode>(dstReg, srcReg, mask);
  if constexpr (type == ReduceType::MIN) ReduceMin<T, U, mode>(dstReg, srcReg, mask);
}

template <ReduceType type = ReduceType::SUM, class T = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, class S, class V>
NPULENS_INLINE void ReduceDataBlock(S& dstReg, const V& srcReg, const MaskReg& mask) {
  static_assert(type != ReduceType::NONE, "ReduceDataBlock takes ReduceType::SUM, MAX or MIN.");
  if constexpr (type == ReduceType::SUM) ReduceSumWithDataBlock<T, T, mode>(dstReg, srcReg, mask);
  if constexpr (type == ReduceType::MAX) ReduceMaxWithDataBlock<T, T, mode>(dstReg, srcReg, mask);
  if constexpr (type == ReduceType::MIN) ReduceMinWithDataBlock<T, T, mode>(dstReg, srcReg, mask);
}

template <PairReduce type = PairReduce::SUM, class T = DefaultType,
          MaskMergeMode mode = MaskMergeMode::ZEROING, class U>
NPULENS_INLINE void PairReduceElem(U& dstReg, const U& srcReg, const MaskReg& mask) {
  PairReduceSum<T, T, mode>(dstReg, srcReg, mask);
}

template <class T = DefaultType, class U = DefaultType, HistogramsBinType mode, HistogramsType type, class S,
          class V>
NPULENS_INLINE void Histograms(V& dstReg, const S& srcReg, const MaskReg& mask) {
  constexpr auto op =
      type == HistogramsType::FREQUENCY ? npulens::RegisterOp::kDhist : npulens::RegisterOp::kChist;
  npulens::reg::add_histogram(op, dstReg, srcReg, mask, mode == HistogramsBinType::BIN1);
}

#define NPULENS_INTERLEAVE(name, op)                                                       \
  template <class T = DefaultType, class U, npulens::reg::IfVector<U> = 0>                 \
  NPULENS_INLINE void name(U& dstReg0, U& dstReg1, const U& srcReg0, const U& srcReg1) {   \
    npulens::reg::interleave(npulens::RegisterOp::op, dstReg0, dstReg1, srcReg0, srcReg1); \
  }
NPULENS_INTERLEAVE(Interleave, kVintlv)
NPULENS_INTERLEAVE(DeInterleave, kVdintlv)
#undef NPULENS_INTERLEAVE

#define NPULENS_REPACK(name, function)                                                                     \
  template <class T = DefaultType, class U = DefaultType, HighLowPart part = HighLowPart::LOWEST, class S, \
            class V, npulens::reg::IfVector<S> = 0>                                                        \
  NPULENS_INLINE void name(S& dstReg, const V& srcReg) {                                                   \
    static_assert(V::REG_NUM * S::REG_NUM == 1 || part == HighLowPart::LOWEST,                             \
                  "A register pair has only the LOWEST part.");                                            \
    npulens::reg::function(dstReg, srcReg, npulens::reg::is_upper(part));                                  \
  }
NPULENS_REPACK(Pack, pack)
NPULENS_REPACK(UnPack, unpack)
#undef NPULENS_REPACK

template <class T = DefaultType, class U = DefaultType, class S, class V, npulens::reg::IfVector<V> = 0>
NPULENS_INLINE void Gather(S& dstReg, const S& srcReg, const V& indexReg) {
  npulens::reg::permute(dstReg, srcReg, indexReg);
}

template <class T = DefaultType, GatherMaskMode store = GatherMaskMode::NO_STORE_REG, class U>
NPULENS_INLINE void Squeeze(U& dstReg, const U& srcReg, const MaskReg& mask) {
  npulens::reg::squeeze(dstReg, srcReg, mask, store == GatherMaskMode::STORE_REG);
}

template <class T = DefaultType, class U>
NPULENS_INLINE void Unsqueeze(U& dstReg, const MaskReg& mask) {
  npulens::reg::count_active(dstReg, mask);
}

}  // namespace AscendC::Reg
