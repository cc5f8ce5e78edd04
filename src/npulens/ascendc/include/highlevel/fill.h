// Calls that fill a tensor, or spread a smaller one over it.
#pragma once

#include "basic/init_output.h"
#include "highlevel/forms.h"
#include "highlevel/tensor_calls.h"

namespace AscendC {

#if __NPU_ARCH__ == 3510
#define NPULENS_SPREAD_OUT npulens::highlevel::broadcast_axes(dst, src, dstShape, srcShape, dim)

struct BroadcastTiling {
  uint32_t rank = 0;
};

template <class T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr>
void GetBroadcastTilingInfo(uint32_t rank, const uint32_t* /*dstShape*/, const uint32_t* /*srcShape*/,
                            bool srcInnerPad, BroadcastTiling& tiling) {
  if (srcInnerPad) npulens::fault("bad-argument", "GetBroadcastTilingInfo needs srcInnerPad to be false.");
  tiling = {rank};
}

template <class T, int constRank = -1, uint32_t* constDstShape = nullptr, uint32_t* constSrcShape = nullptr,
          bool constSrcInnerPad = false>
void Broadcast(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape,
               const uint32_t* srcShape, const BroadcastTiling* tiling) {
  static_assert(!constSrcInnerPad, "Broadcast needs constSrcInnerPad to be false.");
  npulens::highlevel::broadcast_axes(dst, src, dstShape, srcShape, tiling->rank);
}
#else
#define NPULENS_SPREAD_OUT                                                                        \
  static_assert(sizeof(T) <= 4, "Broadcast takes types of at most 4 bytes on dav-2201.");         \
  npulens::highlevel::broadcast(dst, src, {dim == 2 ? dstShape[0] : 1, dstShape[dim - 1]},        \
                                {dim == 2 ? srcShape[0] : 1, srcShape[dim - 1]}, axis == dim - 1, \
                                sharedTmpBuffer)
#endif

#define NPULENS_BROADCAST(api)                                                             \
  template <class T, int32_t dim, int32_t axis, bool isReuseSource = false>                \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src, const uint32_t* dstShape, \
           const uint32_t* srcShape, npulens::highlevel::Workspace sharedTmpBuffer = {}) { \
    static_assert((dim == 1 || dim == 2) && 0 <= axis && axis < dim,                       \
                  #api " takes one or two dimensions, and an axis among them.");           \
    NPULENS_SPREAD_OUT;                                                                    \
  }
NPULENS_BROADCAST(Broadcast)
NPULENS_BROADCAST(BroadCast)
#undef NPULENS_BROADCAST
#undef NPULENS_SPREAD_OUT

template <class T>
void Fill(const GlobalTensor<T>& gm, uint64_t size, T value) {
  InitOutput(gm, size, value);
}
template <class T>
void InitGlobalMemory(const GlobalTensor<T>& gm, uint64_t size, T value) {
  Fill(gm, size, value);
}

template <class T>
void Arange(const LocalTensor<T>& dst, PrimT<T> firstValue, PrimT<T> diffValue, int32_t count) {
  NPULENS_REQUIRE_TYPE(Arange, T, int16_t, half, int32_t, float NPULENS_WIDER(int64_t));
  if (count <= 0) npulens::fault("bad-argument", "Arange needs a count above 0, not %d.", count);

#if __NPU_ARCH__ == 3510
  using npulens::scalar_bits;
  npulens::highlevel::count_up(dst, scalar_bits(firstValue), scalar_bits(diffValue), count);
#else
  npulens::highlevel::fill_progression(dst, firstValue, diffValue, count);
#endif
}
template <class T>
void ArithProgression(const LocalTensor<T>& dst, PrimT<T> firstValue, PrimT<T> diffValue, int32_t count) {
  Arange(dst, firstValue, diffValue, count);
}

// Constructors, not aggregates: kernels pass these fields wider integers in braces.
struct PadParams {
  constexpr PadParams(uint64_t left = 0, uint64_t right = 0, int32_t value = 0)
      : leftPad(left), rightPad(right), padValue(value) {}
  uint16_t leftPad, rightPad;
  int32_t padValue;
};
struct UnPadParams {
  constexpr UnPadParams(uint64_t left = 0, uint64_t right = 0) : leftPad(left), rightPad(right) {}
  uint16_t leftPad, rightPad;
};

// UnPad needs no temporary space, and its leftPad has no effect on the device.
#define NPULENS_FORM(workspace, ...)                                                                         \
  template <class T>                                                                                         \
  void Pad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PadParams& pads,                      \
           __VA_ARGS__ const PadTiling& tiling) {                                                            \
    NPULENS_REQUIRE_2_OR_4_BYTES(Pad, T);                                                                    \
    npulens::highlevel::pad_rows(dst, src, {tiling.srcHeight, tiling.srcWidth}, pads.leftPad, pads.rightPad, \
                                 pads.padValue, workspace);                                                  \
  }                                                                                                          \
  template <class T>                                                                                         \
  void UnPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const UnPadParams& pads,                  \
             __VA_ARGS__ const UnPadTiling& tiling) {                                                        \
    NPULENS_REQUIRE_2_OR_4_BYTES(UnPad, T);                                                                  \
    npulens::highlevel::unpad_rows(dst, src, {tiling.srcHeight, tiling.srcWidth}, pads.rightPad);            \
  }
NPULENS_BOTH_FORMS(NPULENS_FORM, )
#undef NPULENS_FORM

}  // namespace AscendC
