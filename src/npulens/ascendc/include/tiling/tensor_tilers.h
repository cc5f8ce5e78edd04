// The temporary space and the tilings of the calls that reduce, sort, quantise and rearrange tensors.
#pragma once

#include "graph/tensor.h"
#include "graph/types.h"
#include "kernel_tiling/tensor_tilings.h"
#include "tiling/platform/platform_ascendc.h"

namespace AscendC {

#define NPULENS_RANGE uint32_t &maxValue, uint32_t &minValue
#define NPULENS_FACTORS uint32_t &maxLiveNodeCount, uint32_t &extraBuffer
#define NPULENS_PLATFORM const platform_ascendc::PlatformAscendC&
// Each end of the range on its own.
#define NPULENS_ENDS(name)                                        \
  template <class... Rest>                                        \
  uint32_t Get##name##MaxTmpSize(const Rest&... rest) {           \
    uint32_t most, least;                                         \
    return Get##name##MaxMinTmpSize(rest..., most, least), most;  \
  }                                                               \
  template <class... Rest>                                        \
  uint32_t Get##name##MinTmpSize(const Rest&... rest) {           \
    uint32_t most, least;                                         \
    return Get##name##MaxMinTmpSize(rest..., most, least), least; \
  }

// ---- Reductions ----

#define NPULENS_SIZES(name)                                                                          \
  void GetReduce##name##MaxMinTmpSize(const TensorShape& shape, TensorDataType dataType,             \
                                      ReducePattern pattern, bool isSrcInnerPad, bool isReuseSource, \
                                      NPULENS_RANGE)
NPULENS_SIZES(Sum);
NPULENS_SIZES(Mean);
NPULENS_SIZES(Prod);
NPULENS_SIZES(Max);
NPULENS_SIZES(Min);
NPULENS_SIZES(Any);
NPULENS_SIZES(All);
#undef NPULENS_SIZES

void GetSumMaxMinTmpSize(uint32_t n, uint32_t typeSize, bool isReuseSource, NPULENS_RANGE);
void GetMeanMaxMinTmpSize(uint32_t n, uint32_t typeSize, uint32_t accTypeSize, bool isReuseSource,
                          NPULENS_RANGE);
void GetMeanTmpBufferFactorSize(uint32_t typeSize, NPULENS_FACTORS);
void GetReduceXorSumMaxMinTmpSize(const TensorShape& shape, uint32_t typeSize, bool isReuseSource,
                                  NPULENS_RANGE);

// ---- Sorting ----

inline uint32_t GetConcatTmpSize(NPULENS_PLATFORM, uint32_t /*elemCount*/, uint32_t /*typeSize*/) {
  return 0;
}
uint32_t GetSortTmpSize(NPULENS_PLATFORM, uint32_t elemCount, uint32_t typeSize);

void GetSortMaxMinTmpSize(const TensorShape& shape, TensorDataType valueType, TensorDataType indexType,
                          bool isReuseSource, const SortConfig& config, NPULENS_RANGE);
bool GetTopKMaxMinTmpSize(NPULENS_PLATFORM, int32_t inner, int32_t outter, bool isReuseSource,
                          bool isInitIndex, TopKMode mode, bool isLargest, uint32_t typeSize, NPULENS_RANGE);
bool GetTopKMaxMinTmpSize(int32_t inner, int32_t outter, int32_t k, bool isReuseSource, bool isInitIndex,
                          TopKMode mode, bool isLargest, TensorDataType dataType, const TopKConfig& config,
                          NPULENS_RANGE);
bool TopKTilingFunc(NPULENS_PLATFORM, int32_t inner, int32_t outter, int32_t k, uint32_t typeSize,
                    bool isInitIndex, TopKMode mode, bool isLargest, TopkTiling& tiling);

// ---- Quantisation ----

void GetAscendQuantMaxMinTmpSize(const TensorShape& shape, uint32_t typeSize, NPULENS_RANGE);
void GetAscendQuantTmpBufferFactorSize(NPULENS_FACTORS);
void GetAscendDequantMaxMinTmpSize(const TensorShape& shape, uint32_t typeSize, NPULENS_RANGE);
void GetAscendDequantTmpBufferFactorSize(const TensorShape& shape, NPULENS_FACTORS);
void GetAscendAntiQuantMaxMinTmpSize(const TensorShape& shape, const TensorShape& scaleShape,
                                     bool isTranspose, TensorDataType inputType, TensorDataType outputType,
                                     NPULENS_RANGE);
void GetAscendAntiQuantTmpBufferFactorSize(const TensorShape& shape, const TensorShape& scaleShape,
                                           bool isTranspose, TensorDataType inputType,
                                           TensorDataType outputType, NPULENS_FACTORS);
NPULENS_ENDS(AscendAntiQuant)

// ---- Filters ----

void GetSelectMaxMinTmpSize(const TensorShape& src0Shape, const TensorShape& src1Shape, uint32_t typeSize,
                            const TensorShape& maskShape, uint32_t maskTypeSize, bool isReuseMask,
                            NPULENS_RANGE);
inline constexpr auto& GetSelectWithBytesMaskMaxMinTmpSize = GetSelectMaxMinTmpSize;
void GetDropOutMaxMinTmpSize(const TensorShape& shape, uint32_t typeSize, bool isReuseSource, NPULENS_RANGE);
NPULENS_ENDS(Select)
NPULENS_ENDS(SelectWithBytesMask)
NPULENS_ENDS(DropOut)

// ---- Filling and padding ----

void GetBroadCastMaxMinTmpSize(NPULENS_PLATFORM, const TensorShape& srcShape, const TensorShape& dstShape,
                               uint32_t typeSize, bool isReuseSource, NPULENS_RANGE);
inline void GetArangeMaxMinTmpSize(NPULENS_RANGE) { maxValue = minValue = 0; }
inline constexpr auto& GetArithProgressionMaxMinTmpSize = GetArangeMaxMinTmpSize;
void GetPadMaxMinTmpSize(const TensorShape& shape, uint32_t typeSize, NPULENS_RANGE);
void PadTilingFunc(const TensorShape& shape, const TensorShape& originalShape, uint32_t stackBufferSize,
                   uint32_t typeSize, PadTiling& tiling);
inline void GetUnPadMaxMinTmpSize(NPULENS_PLATFORM, const TensorShape&, uint32_t /*typeSize*/,
                                  NPULENS_RANGE) {
  maxValue = minValue = 0;
}
void UnPadTilingFunc(const TensorShape& shape, uint32_t stackBufferSize, uint32_t typeSize,
                     UnPadTiling& tiling);

// ---- Layout changes. The shape is {B, N, S, H / N}, or else that of the source. ----

void GetTransposeMaxMinTmpSize(const TensorShape& shape, uint32_t typeSize, uint32_t transposeType,
                               NPULENS_RANGE);
void GetTransposeTilingInfo(const TensorShape& shape, uint32_t stackBufferSize, uint32_t typeSize,
                            uint32_t transposeType, ConfusionTransposeTiling& tiling);
inline constexpr auto& GetConfusionTransposeMaxMinTmpSize = GetTransposeMaxMinTmpSize;
inline constexpr auto& GetConfusionTransposeTilingInfo = GetTransposeTilingInfo;
void GetConfusionTransposeOnlyTilingInfo(const TensorShape& shape, uint32_t stackBufferSize,
                                         uint32_t typeSize, ConfusionTransposeTiling& tiling);
bool GetTransDataMaxMinTmpSize(NPULENS_PLATFORM, const TensorShape& srcShape, const TensorShape& dstShape,
                               TensorDataType dataType, const TransDataConfig& config, NPULENS_RANGE);

#undef NPULENS_RANGE
#undef NPULENS_FACTORS
#undef NPULENS_PLATFORM
#undef NPULENS_ENDS

}  // namespace AscendC
