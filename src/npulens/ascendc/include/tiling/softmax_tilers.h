// The temporary space and the tiling of SoftMax and its relatives. A size does for each form of its call, so
// most flags change nothing.
#pragma once

#include "kernel_tiling/row_tilings.h"
#include "tiling/function_sizes.h"

namespace npulens::tiling {

constexpr uint32_t kBasicBlockRows = 8;

// A basic block is the least that a call so marked takes at a time.
inline Footprint softmax_footprint(const char* api, const ge::Shape& shape, uint32_t type_bytes,
                                   bool basic_block = false) {
  const Query query = by_last_axis(shape, type_bytes);
  Footprint found = footprint(api, query);
  if (basic_block && query.rows >= kBasicBlockRows)
    found.least_bytes = footprint(api, {kBasicBlockRows, query.columns, type_bytes}).most_bytes;
  return found;
}

template <class Tiling>
void tile_softmax(const char* api, const ge::Shape& shape, uint32_t type_bytes, uint32_t statistic_bytes,
                  uint32_t offered_bytes, Tiling& tiling) {
  const Query query = by_last_axis(shape, type_bytes, offered_bytes);
  tiling = softmax_tiling<Tiling>(query.rows, query.columns, footprint(api, query).tile_rows,
                                  statistic_bytes == 2 ? 16 : 8);
}

}  // namespace npulens::tiling

namespace AscendC {

#define NPULENS_SIZES(name, api, basic_block, ...)                                                  \
  inline uint32_t Get##name##MaxTmpSize(const TensorShape& shape, uint32_t typeSize, __VA_ARGS__) { \
    return npulens::tiling::softmax_footprint(api, shape, typeSize, basic_block).most_bytes;        \
  }                                                                                                 \
  inline uint32_t Get##name##MinTmpSize(const TensorShape& shape, uint32_t typeSize, __VA_ARGS__) { \
    return npulens::tiling::softmax_footprint(api, shape, typeSize, basic_block).least_bytes;       \
  }
#define NPULENS_TILER(name, api, ...)                                                                    \
  inline void name##TilingFunc(const TensorShape& shape, uint32_t typeSize, uint32_t localWorkSpaceSize, \
                               __VA_ARGS__) {                                                            \
    npulens::tiling::tile_softmax(api, shape, typeSize, typeSize, localWorkSpaceSize, tiling);           \
  }
#define NPULENS_FLASH_TILER(name, api)                                                                \
  inline void name##TilingFunc(const TensorShape& shape, uint32_t typeSize, uint32_t statisticSize,   \
                               uint32_t localWorkSpaceSize, SoftMaxTiling& tiling, bool /*isUpdate*/, \
                               bool /*isBasicBlock*/ = false, bool /*isFlashOutputBrc*/ = false) {    \
    npulens::tiling::tile_softmax(api, shape, typeSize, statisticSize, localWorkSpaceSize, tiling);   \
  }
// clang-format off
NPULENS_SIZES(SoftMax, "SoftMax", false, bool /*isReuseSource*/)
NPULENS_SIZES(LogSoftMax, "SoftMax", false, bool /*isReuseSource*/)
NPULENS_SIZES(SoftMaxFlash, "SoftmaxFlash", false, bool /*isUpdate*/, bool /*isReuseSource*/)
NPULENS_SIZES(SoftMaxGrad, "SoftmaxGrad", false, bool /*isFront*/, bool /*isReuseSource*/)
NPULENS_SIZES(SoftMaxFlashV2, "SoftmaxFlashV2", isBasicBlock, uint32_t /*statisticSize*/, bool /*isUpdate*/,
              bool isBasicBlock = false, bool /*isFlashOutputBrc*/ = false)
NPULENS_TILER(SoftMax, "SoftMax", SoftMaxTiling& tiling)
NPULENS_TILER(LogSoftMax, "SoftMax", LogSoftMaxTiling& tiling)
NPULENS_TILER(SoftMaxFlash, "SoftmaxFlash", SoftMaxTiling& tiling, bool /*isUpdate*/ = false)
NPULENS_TILER(SoftMaxGrad, "SoftmaxGrad", SoftMaxTiling& tiling, bool /*isFront*/ = false)
NPULENS_FLASH_TILER(SoftMaxFlashV2, "SoftmaxFlashV2")
NPULENS_FLASH_TILER(SoftMaxFlashV3, "SoftmaxFlashV3")
#undef NPULENS_SIZES
#undef NPULENS_TILER
#undef NPULENS_FLASH_TILER

inline void GetSoftMaxFlashV3MaxMinTmpSize(const TensorShape& shape, uint32_t typeSize,
                                           uint32_t /*statisticSize*/, uint32_t& maxValue, uint32_t& minValue,
                                           bool /*isUpdate*/, bool /*isBasicBlock*/ = false) {
  // clang-format on
  npulens::tiling::softmax_footprint("SoftmaxFlashV3", shape, typeSize).give(maxValue, minValue);
}

inline bool IsBasicBlockInSoftMax(const SoftMaxTiling& tiling, uint32_t dataTypeSize = 2) {
  return tiling.splitM % npulens::tiling::kBasicBlockRows == 0 && !tiling.tailM && tiling.srcK % 64 == 0 &&
         tiling.srcK * dataTypeSize >= 256 && tiling.srcK < 2048;
}

}  // namespace AscendC
