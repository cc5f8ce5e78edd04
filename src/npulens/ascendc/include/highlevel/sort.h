// Whole sorts and TopK. Sorted data are pairs of a score and an index, 8 bytes each, highest score first.
#pragma once

#include "basic/vector_sort.h"
#include "highlevel/forms.h"
#include "highlevel/tensor_calls.h"

namespace AscendC {

#if __NPU_ARCH__ != 2002  // There these take region proposals, not pairs.
// Both count elements of T.
template <class T>
constexpr uint32_t GetSortLen(uint32_t elemCount) {
  return elemCount * npulens::highlevel::kPairBytes / sizeof(T);
}
template <class T>
constexpr uint32_t GetSortOffset(uint32_t elemOffset) {
  return GetSortLen<T>(elemOffset);
}

// Scores are sorted as they lie.
template <class T>
void Concat(LocalTensor<T>& concat, const LocalTensor<T>& src, const LocalTensor<T>&, int32_t) {
  NPULENS_REQUIRE_TYPE(Concat, T, half, float);
  concat = src;
}

template <class T, bool isFullSort>
void Sort(const LocalTensor<T>& dst, const LocalTensor<T>& concat, const LocalTensor<uint32_t>& index,
          const LocalTensor<T>& tmp, int32_t repeatTime) {
  NPULENS_REQUIRE_TYPE(Sort, T, half, float);
  if (!isFullSort) return Sort32(dst, concat, index, repeatTime);
  npulens::highlevel::sort_pairs(dst.place(), concat, index.place(), tmp.place(),
                                 npulens::vec::checked_repeats(repeatTime));
}

template <class T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList, const uint16_t elementCountList[4],
             uint32_t sortedNum[4], uint16_t validBit, int32_t repeatTime) {
  MrgSort(dst, sortList,
          MrgSort4Info(elementCountList, isExhaustedSuspension, validBit,
                       uint16_t(npulens::vec::checked_repeats(repeatTime))));
  if (!isExhaustedSuspension) return;
  uint16_t taken[MRG_SORT_ELEMENT_LEN];
  GetMrgSortResult(taken[0], taken[1], taken[2], taken[3]);
  for (int list = 0; list < MRG_SORT_ELEMENT_LEN; ++list) sortedNum[list] = taken[list];
}

template <class T>
void Extract(const LocalTensor<T>& dstValue, const LocalTensor<uint32_t>& dstIndex,
             const LocalTensor<T>& sorted, int32_t repeatTime) {
  NPULENS_REQUIRE_TYPE(Extract, T, half, float);
  npulens::highlevel::split_pairs(dstValue, dstIndex.place(), sorted.place(),
                                  npulens::vec::checked_repeats(repeatTime));
}
#endif

// Rows are `inner` apart, and `n` of each count.
struct TopKInfo {
  int32_t outter = 1, inner, n;
};

#define NPULENS_FORM(workspace, ...)                                                                         \
  template <class T, bool isInitIndex = false, bool isHasfinish = false, bool isReuseSrc = false,            \
            TopKMode topkMode = TopKMode::TOPK_NORMAL>                                                       \
  void TopK(const LocalTensor<T>& dstValue, const LocalTensor<int32_t>& dstIndex, const LocalTensor<T>& src, \
            const LocalTensor<int32_t>& srcIndex, const LocalTensor<bool>& finish, __VA_ARGS__ int32_t k,    \
            const TopkTiling&, const TopKInfo& info, bool isLargest = true) {                                \
    using namespace npulens::highlevel;                                                                      \
    NPULENS_REQUIRE_TYPE(TopK, T, half, float);                                                              \
    constexpr bool small = topkMode == TopKMode::TOPK_NSMALL;                                                \
    top_k(dstValue, dstIndex, src, isInitIndex ? Array(srcIndex) : Array(),                                  \
          isHasfinish && !small ? Array(finish) : Array(),                                                   \
          {uint32_t(info.outter), uint32_t(info.inner), uint32_t(info.n), uint32_t(k), isLargest, small},    \
          workspace);                                                                                        \
  }
NPULENS_BOTH_FORMS(NPULENS_FORM, )
#undef NPULENS_FORM

#if __NPU_ARCH__ == 3510
inline constexpr SortConfig DEFAULT_SORT_CONFIG;
inline constexpr TopKConfig defaultTopKConfig;

#define NPULENS_SORT(types, workspace, indices, given_indices, ...)                                  \
  template <NPULENS_UNWRAP types, bool isReuseSource = false,                                        \
            const SortConfig& config = DEFAULT_SORT_CONFIG>                                          \
  NPULENS_NAMED void Sort(const LocalTensor<T>& dst, __VA_ARGS__ uint32_t count) {                   \
    npulens::highlevel::rank_any_type("Sort", dst, indices, src, given_indices,                      \
                                      {1, count, count, count, config.isDescend, false}, workspace); \
  }
#define NPULENS_FORM(workspace, ...)                                                                         \
  NPULENS_SORT((class T), workspace, {}, {}, const LocalTensor<T>& src, __VA_ARGS__)                         \
  NPULENS_SORT((class T), workspace, dstIndex, {}, const LocalTensor<uint32_t>& dstIndex,                    \
               const LocalTensor<T>& src, __VA_ARGS__)                                                       \
  NPULENS_SORT((class T, class U), workspace, dstIndex, srcIndex, const LocalTensor<U>& dstIndex,            \
               const LocalTensor<T>& src, const LocalTensor<U>& srcIndex, __VA_ARGS__)                       \
  template <class T, bool isInitIndex, bool isHasfinish, bool isReuseSrc, TopKMode topkMode,                 \
            const TopKConfig& config>                                                                        \
  NPULENS_NAMED void TopK(const LocalTensor<T>& dstValue, const LocalTensor<int32_t>& dstIndex,              \
                          const LocalTensor<T>& src, const LocalTensor<int32_t>& srcIndex,                   \
                          const LocalTensor<bool>& finish, __VA_ARGS__ int32_t k, const TopkTiling&,         \
                          const TopKInfo& info, bool isLargest = true) {                                     \
    using namespace npulens::highlevel;                                                                      \
    const Ranking ranking{uint32_t(info.outter),                                                             \
                          uint32_t(info.inner),                                                              \
                          uint32_t(info.n),                                                                  \
                          uint32_t(k),                                                                       \
                          config.order == TopKOrder::UNSET ? isLargest : config.order == TopKOrder::LARGEST, \
                          topkMode == TopKMode::TOPK_NSMALL};                                                \
    const Array given = isInitIndex ? Array(srcIndex) : Array();                                             \
    if constexpr (config.algo == TopKAlgo::RADIX_SELECT) {                                                   \
      static_assert(!isHasfinish, "TopK by RADIX_SELECT needs isHasfinish to be false.");                    \
      rank_any_type("TopK", dstValue, dstIndex, src, given, ranking, workspace);                             \
    } else {                                                                                                 \
      NPULENS_REQUIRE_TYPE(TopK, T, half, float);                                                            \
      top_k(dstValue, dstIndex, src, given, isHasfinish && !ranking.short_rows ? Array(finish) : Array(),    \
            ranking, workspace);                                                                             \
    }                                                                                                        \
  }
NPULENS_BOTH_FORMS(NPULENS_FORM, )
#undef NPULENS_FORM
#undef NPULENS_SORT
#endif

}  // namespace AscendC
