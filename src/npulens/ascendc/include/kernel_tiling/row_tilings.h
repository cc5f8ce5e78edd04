// The tiling structures of SoftMax and the normalisations. Programs save their bytes and fill them in by
// position, so the order of fields is fixed. One type serves kernels, by field, and hosts, by accessor.
#pragma once

#include <cstdint>

#define NPULENS_FIELD(type, name)               \
  type name = 0;                                \
  void set_##name(type value) { name = value; } \
  type get_##name() const { return name; }
#define NPULENS_TILING(name, fields) \
  namespace AscendC::tiling {        \
  struct name {                      \
    fields                           \
  };                                 \
  }                                  \
  namespace optiling {               \
  using AscendC::tiling::name;       \
  }                                  \
  using AscendC::tiling::name;

// clang-format off
#define NPULENS_U(name) NPULENS_FIELD(uint32_t, name)

#define NPULENS_SOFTMAX_FIELDS \
  NPULENS_U(srcM) NPULENS_U(srcK) NPULENS_U(srcSize) NPULENS_U(outMaxM) NPULENS_U(outMaxK) \
  NPULENS_U(outMaxSize) NPULENS_U(splitM) NPULENS_U(splitK) NPULENS_U(splitSize) NPULENS_U(reduceM) \
  NPULENS_U(reduceK) NPULENS_U(reduceSize) NPULENS_U(rangeM) NPULENS_U(tailM) NPULENS_U(tailSplitSize) \
  NPULENS_U(tailReduceSize)
NPULENS_TILING(SoftMaxTiling, NPULENS_SOFTMAX_FIELDS)
NPULENS_TILING(LogSoftMaxTiling, NPULENS_SOFTMAX_FIELDS)

#define NPULENS_LAYER_NORM_FIELDS \
  NPULENS_U(bLength) NPULENS_U(sLength) NPULENS_U(hLength) NPULENS_U(originalHLength) \
  NPULENS_U(inputXSize) NPULENS_U(meanVarSize) NPULENS_U(numberOfTmpBuf) NPULENS_U(meanTmpTensorPos) \
  NPULENS_U(meanTmpTensorSize) NPULENS_U(varianceTmpTensorPos) NPULENS_U(varianceTmpTensorSize) \
  NPULENS_U(tmpBufSize) NPULENS_U(oneTmpSize) NPULENS_U(firstTmpStartPos) NPULENS_U(secondTmpStartPos) \
  NPULENS_U(thirdTmpStartPos) NPULENS_U(loopRound) NPULENS_U(inputRoundSize) NPULENS_U(inputTailSize) \
  NPULENS_U(inputTailPos) NPULENS_U(meanVarRoundSize) NPULENS_U(meanVarTailSize) NPULENS_U(meanVarTailPos) \
  NPULENS_U(bshCurLength) NPULENS_U(bsCurLength) NPULENS_FIELD(float, lastDimValueBack)
NPULENS_TILING(LayerNormTiling, NPULENS_LAYER_NORM_FIELDS)
NPULENS_TILING(DeepNormTiling, NPULENS_LAYER_NORM_FIELDS)

NPULENS_TILING(BatchNormTiling,
  NPULENS_U(originalBLength) NPULENS_U(meanVarSize) NPULENS_U(meanTmpTensorPos)
  NPULENS_U(varianceTmpTensorPos) NPULENS_U(tmpBufSize) NPULENS_U(oneTmpSize) NPULENS_U(firstTmpStartPos)
  NPULENS_U(secondTmpStartPos) NPULENS_U(thirdTmpStartPos) NPULENS_U(loopRound) NPULENS_U(inputTailSize)
  NPULENS_U(inputTailPos) NPULENS_U(meanVarTailSize) NPULENS_U(meanVarTailPos) NPULENS_U(bshCurLength)
  NPULENS_U(shCurLength) NPULENS_FIELD(float, firstDimValueBack) NPULENS_U(castHalfRepStride)
  NPULENS_U(shCurLengthBlockNum) NPULENS_U(castHalfOutRepStride))

NPULENS_TILING(GroupNormTiling,
  NPULENS_U(n) NPULENS_U(c) NPULENS_U(hw) NPULENS_U(g) NPULENS_U(d) NPULENS_U(hwAlignSize)
  NPULENS_U(dhwAlignSize) NPULENS_U(inputXSize) NPULENS_U(meanVarSize) NPULENS_U(numberOfTmpBuf)
  NPULENS_U(meanTmpTensorPos) NPULENS_U(meanTmpTensorSize) NPULENS_U(varianceTmpTensorPos)
  NPULENS_U(varianceTmpTensorSize) NPULENS_U(tmpBufSize) NPULENS_U(oneTmpSize) NPULENS_U(firstTmpStartPos)
  NPULENS_U(secondTmpStartPos) NPULENS_U(thirdTmpStartPos) NPULENS_U(loopRound) NPULENS_U(inputRoundSize)
  NPULENS_U(inputTailSize) NPULENS_U(inputTailPos) NPULENS_U(meanVarRoundSize) NPULENS_U(meanVarTailSize)
  NPULENS_U(meanVarTailPos) NPULENS_U(bshCurLength) NPULENS_U(bsCurLength) NPULENS_FIELD(float, factor)
  NPULENS_FIELD(bool, smallShape))

NPULENS_TILING(LayerNormGradBetaTiling,
  NPULENS_U(stackBufferSize) NPULENS_U(bLength) NPULENS_U(sLength) NPULENS_U(hLength)
  NPULENS_U(originalHLength) NPULENS_U(bshLength) NPULENS_U(bsLength) NPULENS_U(oneCalSize)
  NPULENS_U(numberOfTmpBuf) NPULENS_U(loopRound) NPULENS_U(inputTailSize) NPULENS_U(inputTailPos)
  NPULENS_U(bsTailSize) NPULENS_U(bshCurLength) NPULENS_U(bsCurLength) NPULENS_U(gammaTempTensorPos)
  NPULENS_U(betaTempTensorPos) NPULENS_U(inputDyTmpTensorPos) NPULENS_U(resForGammaTmpTensorPos)
  NPULENS_U(reserved))

NPULENS_TILING(LayerNormGradTiling,
  NPULENS_U(stackBufferSize) NPULENS_U(bLength) NPULENS_U(sLength) NPULENS_U(hLength)
  NPULENS_U(originalHLength) NPULENS_U(oneCalSize) NPULENS_U(nohCalSize) NPULENS_U(loopNum)
  NPULENS_U(tailSize) NPULENS_U(nohTailSize) NPULENS_U(tmpTensorBSHPos) NPULENS_U(tmpTensorBSHSize)
  NPULENS_U(pdVarTensorPos) NPULENS_U(pdVarTensorSize) NPULENS_U(pdMeanTensorPos)
  NPULENS_U(pdMeanTensorSize) NPULENS_U(x1TensorPos) NPULENS_U(x1TensorSize) NPULENS_U(x2TensorPos)
  NPULENS_U(x2TensorSize) NPULENS_U(x3TensorPos) NPULENS_U(x3TensorSize) NPULENS_U(tmpTensorPos)
  NPULENS_U(tmpTensorSize) NPULENS_U(tmpTensor1Pos) NPULENS_U(tmpTensor1Size) NPULENS_U(tmpTensor2Pos)
  NPULENS_U(tmpTensor2Size) NPULENS_U(lastDimValueBack) NPULENS_U(lastDimValueBackMulTwo))

NPULENS_TILING(LayerNormSeparateTiling,
  NPULENS_U(aLength) NPULENS_U(rLength) NPULENS_U(halfAddRepeatTimes) NPULENS_U(rHeadLength)
  NPULENS_FIELD(float, k2Rec) NPULENS_FIELD(float, k2RRec) NPULENS_U(inputXSize) NPULENS_U(meanVarSize)
  NPULENS_U(numberOfTmpBuf) NPULENS_U(varianceTmpTensorPos) NPULENS_U(varianceTmpTensorSize)
  NPULENS_U(tmpBufSize) NPULENS_U(oneTmpSize) NPULENS_U(firstTmpStartPos) NPULENS_U(secondTmpStartPos)
  NPULENS_U(thirdTmpStartPos) NPULENS_U(loopRound) NPULENS_U(inputRoundSize) NPULENS_U(inputTailSize)
  NPULENS_U(inputTailPos) NPULENS_U(meanVarRoundSize) NPULENS_U(meanVarTailSize) NPULENS_U(meanVarTailPos)
  NPULENS_U(arCurLength) NPULENS_U(aCurLength) NPULENS_FIELD(float, rValueBack))

NPULENS_TILING(RmsNormTiling,
  NPULENS_U(bLength) NPULENS_U(sLength) NPULENS_U(hLength) NPULENS_U(originalHLength)
  NPULENS_FIELD(float, reciprocalOfHLength) NPULENS_U(mainBshLength) NPULENS_U(mainBsLength)
  NPULENS_U(mainBsLengthAlign) NPULENS_U(loopRound) NPULENS_U(inputTailPos) NPULENS_U(tailBshLength)
  NPULENS_U(tailBsLength))
// clang-format on

#undef NPULENS_FIELD
#undef NPULENS_TILING
#undef NPULENS_U
#undef NPULENS_SOFTMAX_FIELDS
#undef NPULENS_LAYER_NORM_FIELDS

namespace npulens::tiling {

// For `m` rows of `k` elements, `tile_m` at a time, with `lanes` elements for each row's statistic.
template <class Tiling>
constexpr Tiling softmax_tiling(uint32_t m, uint32_t k, uint32_t tile_m, uint32_t lanes) {
  const uint32_t tiles = tile_m ? m / tile_m : 0, tail_m = m - tiles * tile_m;
  // clang-format off
  return {m, k, m * k,                 m, lanes, m * lanes,
          tile_m, k, tile_m * k,       tile_m, lanes, tile_m * lanes,
          tiles, tail_m, tail_m * k, tail_m * lanes};
  // clang-format on
}

}  // namespace npulens::tiling
