// The parameters of Fixpipe on dav-3510, which can also write column-major, and into UB.
#pragma once

#include "npulens/cube.h"

namespace AscendC {

struct Nz2NdParams {
  Nz2NdParams() = default;
  constexpr Nz2NdParams(uint16_t matrices, uint16_t sourceStride, uint32_t targetStride)
      : ndNum(matrices), srcNdStride(sourceStride), dstNdStride(targetStride) {}
  uint16_t ndNum = 1, srcNdStride = 0;
  uint32_t dstNdStride = 0;
};

struct Nz2DnParams {
  Nz2DnParams() = default;
  constexpr Nz2DnParams(uint16_t matrices, uint16_t sourceStride, uint32_t targetStride, uint16_t rowStride)
      : dnNum(matrices),
        srcNzMatrixStride(sourceStride),
        dstDnMatrixStride(targetStride),
        srcNzC0Stride(rowStride) {}
  uint16_t dnNum = 1, srcNzMatrixStride = 0;
  uint32_t dstDnMatrixStride = 0;
  uint16_t srcNzC0Stride = 0;
};

template <CO2Layout format>
struct TransformParams {
  using PARAMS = std::conditional_t<format == CO2Layout::ROW_MAJOR, Nz2NdParams,
                                    std::conditional_t<format == CO2Layout::NZ, uint8_t, Nz2DnParams>>;
};

template <CO2Layout format = CO2Layout::ROW_MAJOR>
struct FixpipeParamsArch3510 {
  FixpipeParamsArch3510() = default;
  constexpr FixpipeParamsArch3510(uint16_t columns, uint16_t rows, uint16_t sourceStride,
                                  uint32_t targetStride)
      : nSize(columns), mSize(rows), srcStride(sourceStride), dstStride(targetStride) {}
  uint16_t nSize = 0, mSize = 0, srcStride = 0;
  uint32_t dstStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  bool reluEn = false;
  uint8_t unitFlag = 0, dualDstCtl = 0;
  bool subBlockId = false;
  typename TransformParams<format>::PARAMS params{};
  bool isChannelSplit = false;
};
// Its name in earlier releases.
template <CO2Layout format = CO2Layout::ROW_MAJOR>
using FixpipeParamsC310 = FixpipeParamsArch3510<format>;

}  // namespace AscendC

namespace npulens {

template <const AscendC::FixpipeConfig& config, class, AscendC::CO2Layout format>
ResultMove result_move(const AscendC::FixpipeParamsArch3510<format>& given) {
  static_assert(format == config.format, "Fixpipe's config and its parameters must have the same CO2Layout.");
  ResultMove move{format,         given.mSize,     given.nSize,  given.srcStride, given.dstStride,
                  given.quantPre, given.deqScalar, given.reluEn, given.unitFlag,  given.isChannelSplit};
  move.split = Split(given.dualDstCtl);
  move.sub_block = given.subBlockId;
  if constexpr (format == AscendC::CO2Layout::ROW_MAJOR) {
    move.matrices = given.params.ndNum;
    move.source_matrix_stride = given.params.srcNdStride;
    move.target_matrix_stride = given.params.dstNdStride;
  } else if constexpr (format == AscendC::CO2Layout::COLUMN_MAJOR) {
    move.matrices = given.params.dnNum;
    move.source_matrix_stride = given.params.srcNzMatrixStride;
    move.target_matrix_stride = given.params.dstDnMatrixStride;
    move.source_row_stride = given.params.srcNzC0Stride;
  }
  return move;
}

}  // namespace npulens
