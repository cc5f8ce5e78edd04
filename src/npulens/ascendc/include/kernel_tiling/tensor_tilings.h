// What the host tells TopK, Pad, UnPad, Transpose and TransData. A tiling holds the shape that its call
// needs. Programs hard-code some of their sizes, so `unused` stands for the rest of the vendor's fields.
#pragma once

#include "basic/data_format.h"

namespace AscendC::tiling {

struct TopkTiling {
  int32_t tmpLocalSize = 0, allDataSize = 0;  // In elements.
  uint32_t unused[26] = {};
};

struct PadTiling {
  uint32_t srcHeight = 0, srcWidth = 0, srcOriWidth = 0;
};

struct UnPadTiling {
  uint32_t srcHeight = 0, srcWidth = 0;
};

// `columns` are those of one head.
struct ConfusionTransposeTiling {
  uint32_t batches = 0, heads = 0, rows = 0, columns = 0;
  uint32_t unused[14] = {};
};

}  // namespace AscendC::tiling

using AscendC::tiling::ConfusionTransposeTiling, AscendC::tiling::PadTiling, AscendC::tiling::TopkTiling,
    AscendC::tiling::UnPadTiling;

namespace optiling {
using ::ConfusionTransposeTiling, ::PadTiling, ::TopkTiling, ::UnPadTiling;
}

namespace AscendC {

enum class ReducePattern : uint32_t { AR, RA };
enum class TopKMode { TOPK_NORMAL, TOPK_NSMALL };

enum class TopKAlgo { RADIX_SELECT, MERGE_SORT };
enum class TopKOrder { UNSET, LARGEST, SMALLEST };
struct TopKConfig {
  TopKAlgo algo = TopKAlgo::MERGE_SORT;
  TopKOrder order = TopKOrder::UNSET;
  bool sorted = true;
};

enum class SortType { RADIX_SORT, MERGE_SORT };
struct SortConfig {
  SortType type = SortType::RADIX_SORT;
  bool isDescend = false, hasSrcIndex = false, hasDstIndex = false;
};

struct TransDataConfig {
  DataFormat srcFormat, dstFormat;

  constexpr DataFormat other_than_planes() const {
    return srcFormat == DataFormat::NCDHW ? dstFormat : srcFormat;
  }
  constexpr bool is_supported() const {
    return (srcFormat == DataFormat::NCDHW || dstFormat == DataFormat::NCDHW) &&
           (other_than_planes() == DataFormat::NDC1HWC0 || other_than_planes() == DataFormat::FRACTAL_Z_3D);
  }
};

}  // namespace AscendC
