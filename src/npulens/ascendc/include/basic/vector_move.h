// Filling, copying and gathering within UB.
#pragma once

#include "basic/vector_forms.h"

namespace AscendC {

// The destination's strides, for a call whose source has none.
struct BrcbRepeatParams {
  BrcbRepeatParams() = default;
  template <class A, class B>
  constexpr BrcbRepeatParams(A dstBlk, B dstRep) : dstBlkStride(dstBlk), dstRepStride(dstRep) {}
  uint16_t dstBlkStride = DEFAULT_BLK_STRIDE, dstRepStride = DEFAULT_REPEAT_STRIDE;
  // Reserved, and without effect.
  uint32_t blockNumber = DEFAULT_BLK_NUM;
  uint8_t src0BlkStride = 0, src1BlkStride = 0, src0RepStride = 0, src1RepStride = 0;
  bool repeatStrideMode = false, strideSizeMode = false;
};
using GatherRepeatParams = BrcbRepeatParams;

struct CopyRepeatParams {
  CopyRepeatParams() = default;
  template <class A, class B, class C, class D>
  constexpr CopyRepeatParams(A dstBlk, B srcBlk, C dstRep, D srcRep)
      : dstStride(dstBlk), srcStride(srcBlk), dstRepeatSize(dstRep), srcRepeatSize(srcRep) {}
  uint16_t dstStride = DEFAULT_BLK_STRIDE, srcStride = DEFAULT_BLK_STRIDE;
  uint16_t dstRepeatSize = DEFAULT_REPEAT_STRIDE, srcRepeatSize = DEFAULT_REPEAT_STRIDE;
};

struct GatherMaskParams {
  GatherMaskParams() = default;
  template <class A, class B, class C, class D>
  constexpr GatherMaskParams(A src0Blk, B repeats, C src0Rep, D src1Rep)
      : src0BlockStride(src0Blk),
        repeatTimes(repeats),
        src0RepeatStride(src0Rep),
        src1RepeatStride(src1Rep) {}
  uint8_t src0BlockStride = DEFAULT_BLK_STRIDE;
  uint16_t repeatTimes = 0, src0RepeatStride = DEFAULT_REPEAT_STRIDE;
  uint8_t src1RepeatStride = DEFAULT_REPEAT_STRIDE;
};

enum class GatherMaskMode : uint8_t { VERSION_V1, VERSION_V2 };
constexpr GatherMaskMode defaultGatherMaskMode = GatherMaskMode::VERSION_V2;

template <class T>
void Duplicate(const LocalTensor<T>& dst, const PrimT<T>& scalarValue, const int32_t& count) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_2_OR_4_BYTES(Duplicate, T);
  duplicate(first(count), stream(dst), scalar_bits(scalarValue));
}

template <class T, bool isSetMask = true>
void Duplicate(const LocalTensor<T>& dst, const PrimT<T>& scalarValue, npulens::vec::MaskArgument mask,
               uint8_t repeatTime, uint16_t dstBlockStride, uint8_t dstRepeatStride) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_2_OR_4_BYTES(Duplicate, T);
  duplicate(mask.over<isSetMask, T>(repeatTime), stream(dst, dstBlockStride, dstRepeatStride),
            scalar_bits(scalarValue));
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, const PrimT<T>& firstValue, uint32_t count) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(CreateVecIndex, T, half, float, int16_t, int32_t NPULENS_WIDER(int8_t, int64_t));
  count_up(first(int32_t(count)), stream(dst), scalar_bits(firstValue));
}

template <class T>
void CreateVecIndex(const LocalTensor<T>& dst, const PrimT<T>& firstValue, npulens::vec::MaskArgument mask,
                    uint8_t repeatTime, uint16_t dstBlkStride, uint8_t dstRepStride) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(CreateVecIndex, T, half, float, int16_t, int32_t NPULENS_WIDER(int8_t, int64_t));
  count_up(mask.over<true, T>(repeatTime), stream(dst, dstBlkStride, dstRepStride), scalar_bits(firstValue));
}

template <class T>
void Brcb(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint8_t repeatTime,
          const BrcbRepeatParams& params) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_2_OR_4_BYTES(Brcb, T);
  broadcast_blocks(dst_of(dst, params), src.place(), repeatTime);
}

template <class T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, npulens::vec::MaskArgument mask,
          uint8_t repeatTime, const CopyRepeatParams& params) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_2_OR_4_BYTES(Copy, T);
  copy_lanes(mask.over<isSetMask, T>(repeatTime), stream(dst, params.dstStride, params.dstRepeatSize),
             stream(src, params.srcStride, params.srcRepeatSize));
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
            uint32_t srcBaseAddr, uint32_t count) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_2_OR_4_BYTES(Gather, T);
  gather(first(int32_t(count)), stream(dst), src.place() + srcBaseAddr, srcOffset.place());
}

template <class T>
void Gather(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& srcOffset,
            uint32_t srcBaseAddr, npulens::vec::MaskArgument mask, uint8_t repeatTime,
            uint16_t dstRepStride) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_2_OR_4_BYTES(Gather, T);
  gather(mask.over<true, T>(repeatTime), stream(dst, 1, dstRepStride), src.place() + srcBaseAddr,
         srcOffset.place());
}

template <class T>
void Gatherb(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& offset,
             uint8_t repeatTime, const GatherRepeatParams& params) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_2_OR_4_BYTES(Gatherb, T);
  gather_blocks(dst_of(dst, params), src.place(), offset.place(), repeatTime);
}

// `reduceMode` makes `mask` the length of each repeat.
#define NPULENS_GATHER_MASK(Argument, ...)                                                                \
  void GatherMask(const LocalTensor<T>& dst, const LocalTensor<T>& src0, Argument src1Pattern,            \
                  bool reduceMode, uint32_t mask, const GatherMaskParams& params, uint64_t& rsvdCnt) {    \
    using namespace npulens::vec;                                                                         \
    NPULENS_REQUIRE_2_OR_4_BYTES(GatherMask, T);                                                          \
    static_assert(sizeof(PrimT<T>) <= 4, "GatherMask takes types of up to 4 bytes.");                     \
    rsvdCnt =                                                                                             \
        compress(dst.place(), stream(src0, params.src0BlockStride, params.src0RepeatStride), __VA_ARGS__, \
                 reduceMode ? mask : kRepeatBytes / sizeof(PrimT<T>), params.repeatTimes);                \
  }
template <class T, class U, GatherMaskMode = defaultGatherMaskMode>
NPULENS_GATHER_MASK(const LocalTensor<U>&, {0, src1Pattern.place(), params.src1RepeatStride})
template <class T, GatherMaskMode = defaultGatherMaskMode>
NPULENS_GATHER_MASK(uint8_t, {src1Pattern, {}})
#undef NPULENS_GATHER_MASK

}  // namespace AscendC
