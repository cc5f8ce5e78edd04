// dav-3510's copies between GM and UB with more than one stride: loop mode, and the N-D copy.
#pragma once

#include "basic/data_copy.h"
#include "npulens/nd_copy.h"

namespace AscendC {

enum class DataCopyMVType : uint8_t { UB_TO_OUT, OUT_TO_UB };

struct LoopModeParams {
  LoopModeParams() = default;
  template <class A, class B, class C, class D, class E, class F>
  constexpr LoopModeParams(A innerSize, B outerSize, C innerSrc, D innerDst, E outerSrc, F outerDst)
      : loop1Size(innerSize),
        loop2Size(outerSize),
        loop1SrcStride(innerSrc),
        loop1DstStride(innerDst),
        loop2SrcStride(outerSrc),
        loop2DstStride(outerDst) {}
  uint32_t loop1Size = 0, loop2Size = 0;
  uint64_t loop1SrcStride = 0, loop1DstStride = 0, loop2SrcStride = 0, loop2DstStride = 0;
};

inline void SetLoopModePara(const LoopModeParams& params, DataCopyMVType type) {
  npulens::set_copy_loops(type == DataCopyMVType::OUT_TO_UB) = {
      {params.loop1Size, int64_t(params.loop1SrcStride), int64_t(params.loop1DstStride)},
      {params.loop2Size, int64_t(params.loop2SrcStride), int64_t(params.loop2DstStride)}};
}

inline void ResetLoopModePara(DataCopyMVType type) {
  npulens::set_copy_loops(type == DataCopyMVType::OUT_TO_UB) = {};
}

struct NdDmaConfig {
  static constexpr uint16_t unsetPad = 0xffff;
  bool isNearestValueMode = false;
  uint16_t loopLpSize = unsetPad, loopRpSize = unsetPad;
  bool ascOptimize = false;
};
inline constexpr NdDmaConfig kDefaultNdDmaConfig{};

template <uint8_t dim>
struct NdDmaLoopInfo {
  static_assert(1 <= dim && dim <= npulens::kMostDimensions, "An N-D copy has 1 to 5 dimensions.");
  uint64_t loopSrcStride[dim] = {};
  uint32_t loopDstStride[dim] = {}, loopSize[dim] = {};
  uint8_t loopLpSize[dim] = {}, loopRpSize[dim] = {};
};

template <class T, uint8_t dim>
struct NdDmaParams {
  NdDmaLoopInfo<dim> loopInfo;
  T constantValue;
};

// Their older names.
using MultiCopyConfig = NdDmaConfig;
template <uint8_t dim>
using MultiCopyLoopInfo = NdDmaLoopInfo<dim>;
template <class T, uint8_t dim>
using MultiCopyParams = NdDmaParams<T, dim>;

template <class T, uint8_t dim, const NdDmaConfig& config = kDefaultNdDmaConfig>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const NdDmaParams<T, dim>& params) {
  const auto padding = [](uint16_t for_all, uint8_t own) -> uint8_t {
    return for_all == NdDmaConfig::unsetPad ? own : for_all;
  };
  const NdDmaLoopInfo<dim>& loops = params.loopInfo;
  npulens::NdCopy copy{{}, config.isNearestValueMode, npulens::scalar_bits(params.constantValue)};
  for (int i = 0; i < dim; ++i)
    copy.dimensions[i] = {loops.loopSize[i], loops.loopSrcStride[i], loops.loopDstStride[i],
                          padding(config.loopLpSize, loops.loopLpSize[i]),
                          padding(config.loopRpSize, loops.loopRpSize[i])};
  npulens::copy_dimensions(dst.place(), src.place(), npulens::dtype_of<T>(), sizeof(T), copy);
}

// The N-D copy's cache is always coherent here.
inline void NdDmaDci() { npulens::set_register(); }

}  // namespace AscendC
