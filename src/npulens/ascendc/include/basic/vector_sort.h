// Sorting scores with their indices, 32 at a time, and merging sorted lists.
#pragma once

#include "basic/vector_forms.h"

namespace AscendC {

constexpr int32_t MRG_SORT_ELEMENT_LEN = npulens::vec::kMergeWays;

template <class T>
struct MrgSortSrcList {
  MrgSortSrcList() = default;
  MrgSortSrcList(const LocalTensor<T>& a, const LocalTensor<T>& b, const LocalTensor<T>& c,
                 const LocalTensor<T>& d)
      : src1(a), src2(b), src3(c), src4(d) {}
  LocalTensor<T> src1, src2, src3, src4;
};

struct MrgSort4Info {
  MrgSort4Info() = default;
  template <class A, class B>
  MrgSort4Info(const uint16_t (&lengths)[MRG_SORT_ELEMENT_LEN], bool stopsWhenOneEnds, A valid, B repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stopsWhenOneEnds),
        validBit(valid),
        repeatTimes(repeats) {}
  MrgSort4Info(const uint16_t* lengths, bool stopsWhenOneEnds, uint16_t valid, uint16_t repeats)
      : MrgSort4Info({lengths[0], lengths[1], lengths[2], lengths[3]}, stopsWhenOneEnds, valid, repeats) {}
  uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  uint8_t repeatTimes = 1;
};

template <class T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<uint32_t>& src1,
            int32_t repeatTime) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Sort32, T, half, float);
  sort_runs(dst.place(), src0.place(), src1.place(), element_dtype<T>, checked_repeats(repeatTime));
}

#define NPULENS_MERGE(api, of_proposals)                                                          \
  template <class T>                                                                              \
  void api(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params) { \
    using namespace npulens::vec;                                                                 \
    NPULENS_REQUIRE_TYPE(api, T, half, float);                                                    \
    const uint16_t* const lengths = params.elementLengths;                                        \
    merge(dst.place(), element_dtype<T>,                                                          \
          {{src.src1.place(), src.src2.place(), src.src3.place(), src.src4.place()},              \
           {lengths[0], lengths[1], lengths[2], lengths[3]},                                      \
           merge_ways(params.validBit),                                                           \
           params.repeatTimes,                                                                    \
           params.ifExhaustedSuspension,                                                          \
           of_proposals});                                                                        \
  }
NPULENS_MERGE(MrgSort, false)
#if __NPU_ARCH__ == 2002
NPULENS_MERGE(MrgSort4, true)
#endif
#undef NPULENS_MERGE

inline void GetMrgSortResult(uint16_t& list1, uint16_t& list2, uint16_t& list3, uint16_t& list4) {
  const uint64_t counts = npulens::vec::read_merge_counts();
  list1 = counts, list2 = counts >> 16, list3 = counts >> 32, list4 = counts >> 48;
}

}  // namespace AscendC
