// Sums, maxima and minima: of pairs, of blocks, of repeats, and of a whole tensor.
#pragma once

#include "basic/vector_forms.h"

namespace AscendC {

enum class ReduceType : uint8_t { NONE, SUM, MAX, MIN };
enum class ReduceOrder : uint8_t { ORDER_VALUE_INDEX, ORDER_INDEX_VALUE, ORDER_ONLY_VALUE, ORDER_ONLY_INDEX };

// Only the maximum or minimum of a repeat heeds `order`.
#define NPULENS_REDUCE(api, sum, max, min, ...)                                                             \
  template <ReduceType reduceType, class T, class U, bool isSetMask = true>                                 \
  void api(const LocalTensor<T>& dst, const LocalTensor<U>& src, npulens::vec::MaskArgument mask,           \
           int32_t repeatTime, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,            \
           ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {                                            \
    using namespace npulens::vec;                                                                           \
    using npulens::Opcode;                                                                                  \
    NPULENS_REQUIRE_PAIR(api, __VA_ARGS__);                                                                 \
    static_assert(                                                                                          \
        reduceType == ReduceType::SUM || (reduceType != ReduceType::NONE && Opcode::max != Opcode::sum),    \
        #api " does not have this ReduceType.");                                                            \
    static_assert(!std::is_integral_v<PrimT<U>> ||                                                          \
                      sizeof(PrimT<T>) == (reduceType == ReduceType::SUM ? 4 : sizeof(PrimT<U>)),           \
                  #api " of integers gives a sum of 32 bits, or an extreme of the source's type.");         \
    reduce(reduceType == ReduceType::SUM   ? Opcode::sum                                                    \
           : reduceType == ReduceType::MAX ? Opcode::max                                                    \
                                           : Opcode::min,                                                   \
           mask.over<isSetMask, U>(checked_repeats(repeatTime)), dst.place(), checked_stride(dstRepStride), \
           stream(src, checked_stride(srcBlkStride), checked_stride(srcRepStride)), Report(order));         \
  }
NPULENS_REDUCE(ReducePairElem, kVcpadd, kVcpadd, kVcpadd, half(half), float(float))
NPULENS_REDUCE(ReduceDataBlock, kVcgadd, kVcgmax, kVcgmin, half(half), float(float))
NPULENS_REDUCE(ReduceRepeat, kVcadd, kVcmax, kVcmin, half(half),
               float(float) NPULENS_WIDER(int16_t(int16_t), uint16_t(uint16_t), int32_t(int32_t),
                                          uint32_t(uint32_t), int32_t(int16_t), uint32_t(uint16_t)))
#undef NPULENS_REDUCE

// ---- The older names, of which some take the repeats before the mask ----

#define NPULENS_WHOLE_REDUCE(api, type)                                                                     \
  template <class T, bool isSetMask = true>                                                                 \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src, npulens::vec::MaskArgument mask,           \
           int32_t repeatTime, int32_t dstRepStride, int32_t srcBlkStride, int32_t srcRepStride,            \
           ReduceOrder order = ReduceOrder::ORDER_VALUE_INDEX) {                                            \
    ReduceRepeat<ReduceType::type, T, T, isSetMask>(dst, src, mask, repeatTime, dstRepStride, srcBlkStride, \
                                                    srcRepStride, order);                                   \
  }
NPULENS_WHOLE_REDUCE(WholeReduceSum, SUM)
NPULENS_WHOLE_REDUCE(WholeReduceMax, MAX)
NPULENS_WHOLE_REDUCE(WholeReduceMin, MIN)
#undef NPULENS_WHOLE_REDUCE

#define NPULENS_PART_REDUCE(api, present, type)                                                        \
  template <class T, bool isSetMask = true>                                                            \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime,                   \
           npulens::vec::MaskArgument mask, int32_t dstRepStride, int32_t srcBlkStride,                \
           int32_t srcRepStride) {                                                                     \
    present<ReduceType::type, T, T, isSetMask>(dst, src, mask, repeatTime, dstRepStride, srcBlkStride, \
                                               srcRepStride);                                          \
  }
NPULENS_PART_REDUCE(BlockReduceSum, ReduceDataBlock, SUM)
NPULENS_PART_REDUCE(BlockReduceMax, ReduceDataBlock, MAX)
NPULENS_PART_REDUCE(BlockReduceMin, ReduceDataBlock, MIN)
NPULENS_PART_REDUCE(PairReduceSum, ReducePairElem, SUM)
#undef NPULENS_PART_REDUCE

template <class T, bool isSetMask = true>
void RepeatReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, int32_t mask,
                     int32_t /*dstBlkStride*/, int32_t srcBlkStride, int32_t dstRepStride,
                     int32_t srcRepStride) {
  WholeReduceSum<T, isSetMask>(dst, src, mask, repeatTime, dstRepStride, srcBlkStride, srcRepStride);
}

// ---- Of a whole tensor ----

template <class T, bool isSetMask = true>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,
               int32_t count) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(ReduceSum, T, half, float NPULENS_WIDER(int32_t, uint32_t, NPULENS_INT64S));
  sum_all(isSetMask || kIs3510 ? first(count) : as_masked(1), dst.place(), stream(src),
          sharedTmpBuffer.place());
}

template <class T>
void ReduceSum(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,
               npulens::vec::MaskArgument mask, int32_t repeatTime, int32_t srcRepStride) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(ReduceSum, T, half, float NPULENS_WIDER(int32_t, uint32_t, NPULENS_INT64S));
  sum_all(mask.over<true, T>(repeatTime), dst.place(), stream(src, 1, checked_stride(srcRepStride)),
          sharedTmpBuffer.place());
}

#define NPULENS_EXTREME(api, opcode)                                                                         \
  template <class T>                                                                                         \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,      \
           int32_t count, bool calIndex = false) {                                                           \
    using namespace npulens::vec;                                                                            \
    NPULENS_REQUIRE_TYPE(api, T, half,                                                                       \
                         float NPULENS_WIDER(int16_t, int32_t, NPULENS_UINTS, NPULENS_INT64S));              \
    extreme_of_all(npulens::Opcode::opcode, first(count), dst.place(), stream(src), sharedTmpBuffer.place(), \
                   calIndex);                                                                                \
  }                                                                                                          \
  template <class T>                                                                                         \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<T>& sharedTmpBuffer,      \
           npulens::vec::MaskArgument mask, int32_t repeatTime, int32_t srcRepStride,                        \
           bool calIndex = false) {                                                                          \
    using namespace npulens::vec;                                                                            \
    NPULENS_REQUIRE_TYPE(api, T, half,                                                                       \
                         float NPULENS_WIDER(int16_t, int32_t, NPULENS_UINTS, NPULENS_INT64S));              \
    extreme_of_all(npulens::Opcode::opcode, mask.over<true, T>(repeatTime), dst.place(),                     \
                   stream(src, 1, checked_stride(srcRepStride)), sharedTmpBuffer.place(), calIndex);         \
  }
NPULENS_EXTREME(ReduceMax, kVcmax)
NPULENS_EXTREME(ReduceMin, kVcmin)
#undef NPULENS_EXTREME

// ---- The registers that reductions leave ----

template <class T>
T GetReduceRepeatSumSpr() {
  NPULENS_REQUIRE_TYPE(GetReduceRepeatSumSpr, T, half, float);
  return npulens::scalar_from<T>(npulens::vec::read_accumulator());
}

// The index comes as the bits of a T.
template <class T>
void GetReduceRepeatMaxMinSpr(T& maxMinValue, T& maxMinIndex) {
  using namespace npulens::vec;
  static_assert(!(kIs3510 && sizeof(T)),
                "dav-3510 has no register of a reduction's extreme. Use ReduceMax or ReduceMin.");
  NPULENS_REQUIRE_TYPE(GetReduceRepeatMaxMinSpr, T, half, float);
  const Extreme extreme = read_extreme();
  maxMinValue = scalar_from<T>(extreme.value);
  maxMinIndex = scalar_from<T>(extreme.index);
}

template <class T>
T GetAccVal() {
  return GetReduceRepeatSumSpr<T>();
}
// The older form gives the register's bits.
inline int64_t GetAccVal() { return npulens::vec::read_accumulator(); }

template <class T>
void GetReduceMaxMinCount(T& maxMinValue, T& maxMinIndex) {
  GetReduceRepeatMaxMinSpr(maxMinValue, maxMinIndex);
}

}  // namespace AscendC
