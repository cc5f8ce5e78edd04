// TCubeTiling as kernels see it. Programs save and hard-code its bytes, so the order of fields is fixed.
#pragma once

#include <cstdint>

#include "kernel_tiling/row_tilings.h"
#include "kernel_tiling/tensor_tilings.h"

// clang-format off
#define NPULENS_CUBE_TILING_FIELDS(FIELD)                                                                    \
  FIELD(usedCoreNum) FIELD(M) FIELD(N) FIELD(Ka) FIELD(Kb)                                                   \
  FIELD(singleCoreM) FIELD(singleCoreN) FIELD(singleCoreK) FIELD(baseM) FIELD(baseN) FIELD(baseK)            \
  FIELD(depthA1) FIELD(depthB1) FIELD(stepM) FIELD(stepN)                                                    \
  FIELD(isBias) FIELD(transLength) FIELD(iterateOrder)                                                       \
  FIELD(shareMode) FIELD(shareL1Size) FIELD(shareL0CSize) FIELD(shareUbSize)                                 \
  FIELD(batchM) FIELD(batchN) FIELD(singleBatchM) FIELD(singleBatchN)                                        \
  FIELD(stepKa) FIELD(stepKb) FIELD(depthAL1CacheUB) FIELD(depthBL1CacheUB)                                  \
  FIELD(dbL0A) FIELD(dbL0B) FIELD(dbL0C)                                                                     \
  FIELD(ALayoutInfoB) FIELD(ALayoutInfoS) FIELD(ALayoutInfoN) FIELD(ALayoutInfoG) FIELD(ALayoutInfoD)        \
  FIELD(BLayoutInfoB) FIELD(BLayoutInfoS) FIELD(BLayoutInfoN) FIELD(BLayoutInfoG) FIELD(BLayoutInfoD)        \
  FIELD(CLayoutInfoB) FIELD(CLayoutInfoS1) FIELD(CLayoutInfoN) FIELD(CLayoutInfoG) FIELD(CLayoutInfoS2)      \
  FIELD(BatchNum) FIELD(mxTypePara)
// clang-format on

namespace AscendC::tiling {

struct TCubeTiling {
#define NPULENS_FIELD(name) int32_t name = 0;
  NPULENS_CUBE_TILING_FIELDS(NPULENS_FIELD)
#undef NPULENS_FIELD
};

}  // namespace AscendC::tiling

using AscendC::tiling::TCubeTiling;
