// The calls that only dav-2002 has: copies between L0C and UB, and region proposals.
#pragma once

#include "basic/vector_forms.h"
#include "npulens/cube.h"

namespace AscendC {

enum class BlockMode : uint8_t {
  BLOCK_MODE_NORMAL,
  BLOCK_MODE_MATRIX,
  BLOCK_MODE_VECTOR,
  BLOCK_MODE_SMALL_CHANNEL,
  BLOCK_MODE_DEPTHWISE
};
enum class DeqScale : uint8_t { DEQ_NONE, DEQ, VDEQ, DEQ8, VDEQ8, DEQ16, VDEQ16 };

struct DataCopyEnhancedParams {
  BlockMode blockMode = BlockMode::BLOCK_MODE_NORMAL;
  DeqScale deqScale = DeqScale::DEQ_NONE;
  uint64_t deqValue = 0;
  uint8_t sidStoreMode = 0;
  bool isRelu = false;
  int padMode = 0;
  uint64_t padValue = 0, deqTensorAddr = 0;
};

#if __NPU_ARCH__ == 2002

template <class T, class U>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params,
              const DataCopyEnhancedParams& enhanced) {
  constexpr bool kPlain =
      npulens::is_one_of<PrimT<T>(PrimT<U>), half(half), float(float), half(float), int32_t(int32_t)>;
  if (!kPlain || enhanced.deqScale != DeqScale::DEQ_NONE)
    npulens::unsupported("DataCopy that quantises on its way to UB");
  if (enhanced.blockMode != BlockMode::BLOCK_MODE_MATRIX)
    npulens::unsupported("DataCopy with a blockMode other than BLOCK_MODE_MATRIX");
  npulens::copy_results(npulens::typed_place(dst), npulens::typed_place(src), params, enhanced.isRelu);
}

template <class T, class U>
void BroadCastVecToMM(const LocalTensor<T>& dst, const LocalTensor<U>& src, int32_t blockCount,
                      uint8_t blockLen, uint8_t srcGap, uint8_t dstGap) {
  static_assert(npulens::is_one_of<PrimT<T>(PrimT<U>), half(half), float(float), int32_t(int32_t)>,
                "BroadCastVecToMM takes two tensors of half, of float or of int32_t.");
  npulens::broadcast_rows(dst.place(), src.place(), npulens::vec::element_dtype<T>,
                          {blockCount, blockLen, srcGap, dstGap});
}

#define NPULENS_PROPOSAL_FIELD(api, proposals, elements, extracts)                                         \
  template <class T>                                                                                       \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime, int32_t modeNumber) { \
    using namespace npulens::vec;                                                                          \
    static_assert(npulens::is_one_of<PrimT<T>, half, float>, #api " takes half or float.");                \
    move_proposal_field(proposals.place(), elements.place(), element_dtype<T>, modeNumber,                 \
                        checked_repeats(repeatTime), extracts);                                            \
  }
NPULENS_PROPOSAL_FIELD(ProposalConcat, dst, src, false)
NPULENS_PROPOSAL_FIELD(ProposalExtract, src, dst, true)
#undef NPULENS_PROPOSAL_FIELD

template <class T>
void RpSort16(const LocalTensor<T>& dst, const LocalTensor<T>& src, int32_t repeatTime) {
  using namespace npulens::vec;
  static_assert(npulens::is_one_of<PrimT<T>, half, float>, "RpSort16 takes half or float.");
  sort_proposals(dst.place(), src.place(), element_dtype<T>, checked_repeats(repeatTime));
}

#endif

}  // namespace AscendC
