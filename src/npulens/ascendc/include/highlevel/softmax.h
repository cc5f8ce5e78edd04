// SoftMax, its flash forms and its gradients. `T` is the type of the rows, and `S` that of their statistics.
#pragma once

#include "basic/vector_forms.h"
#include "highlevel/row_calls.h"
#include "kernel_tiling/row_tilings.h"

namespace AscendC {

struct SoftMaxShapeInfo {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0;
};

struct SoftMaxParams {
  uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0, loopCnt = 1, splitMeanCnt = 8;
  float alpha = 0.9375;
};

enum class SoftmaxMode { SOFTMAX_NORMAL, SOFTMAX_OUTPUT_WITHOUT_BRC };

struct SoftmaxConfig {
  bool isCheckTiling = true;
  uint32_t oriSrcM = 0, oriSrcK = 0;
  SoftmaxMode mode = SoftmaxMode::SOFTMAX_NORMAL;
};
inline constexpr SoftmaxConfig SOFTMAX_DEFAULT_CFG;

// A kernel's own tiling sets no limit on a tile: the temporary space of the call does.
constexpr SoftMaxTiling SoftMaxFlashV2TilingFuncImpl(uint32_t srcM, uint32_t srcK, uint32_t /*dataTypeSize1*/,
                                                     uint32_t dataTypeSize2, uint32_t /*localWorkSpaceSize*/,
                                                     bool /*isUpdate*/ = false, bool /*isBasicBlock*/ = false,
                                                     bool /*isDataFormatNZ*/ = false,
                                                     bool isFlashOutputBrc = false) {
  return npulens::tiling::softmax_tiling<SoftMaxTiling>(srcM, srcK, srcM,
                                                        isFlashOutputBrc ? 1 : ONE_BLK_SIZE / dataTypeSize2);
}
template <class... Options>
constexpr SoftMaxTiling SoftMaxFlashV2TilingFunc(const SoftMaxShapeInfo& shapeInfo, Options... options) {
  return SoftMaxFlashV2TilingFuncImpl(shapeInfo.srcM, shapeInfo.srcK, options...);
}

}  // namespace AscendC

namespace npulens::highlevel {

// The shape is the one given, or else the source's own, or else the tiling's. A config may have set how many
// columns count.
template <class T, class Tiling>
void run_softmax(Softmax call, const AscendC::LocalTensor<T>& src, Workspace workspace, const Tiling& tiling,
                 const AscendC::SoftMaxShapeInfo& given) {
  NPULENS_REQUIRE_TYPE(SoftMax, T, half, float);
  const AscendC::ShapeInfo own = src.GetShapeInfo();
  const uint32_t configured = call.grid.counted;
  call.source = src;
  if (given.srcM && given.srcK) {
    call.grid = {given.srcM, given.srcK, given.oriSrcK ? given.oriSrcK : given.srcK};
  } else if (const uint32_t columns = own.shapeDim ? own.shape[own.shapeDim - 1] : 0) {
    call.grid = {AscendC::GetShapeSize(own) / columns, columns,
                 own.originalShapeDim ? own.originalShape[own.originalShapeDim - 1] : columns};
  } else if (tiling.srcK || given.srcK) {
    call.grid = given.srcK ? Grid{0, given.srcK} : Grid{tiling.srcM, tiling.srcK};
  } else {
    fault("bad-argument", "This SoftMax call has no shape. Pass a SoftMaxShapeInfo.");
  }
  if (configured) call.grid.counted = configured;
  const bool tiling_fits = tiling.srcM == call.grid.rows && tiling.srcK == call.grid.columns;
  softmax(call, workspace.in_tiles_of(tiling_fits ? tiling.splitM : 0));
}

}  // namespace npulens::highlevel

#define NPULENS_ROWS const LocalTensor<T>&
#define NPULENS_STATISTIC const LocalTensor<S>&
#define NPULENS_SHAPE const SoftMaxShapeInfo& shape = {}
#define NPULENS_TILING_AND_SHAPE (const SoftMaxTiling& tiling, NPULENS_SHAPE)
#define NPULENS_CONFIG const SoftmaxConfig& config = SOFTMAX_DEFAULT_CFG
#define NPULENS_OPTIONS \
  bool isReuseSource = false, bool isBasicBlock = false, bool isNZ = false, NPULENS_CONFIG

// The lists are in parentheses. The statements after them fill in `call`.
#define NPULENS_SOFTMAX_FORM(name, kind, options, parameters, workspace, ...) \
  template <class T = half, NPULENS_UNWRAP options>                           \
  void name(NPULENS_ROWS dst, NPULENS_UNWRAP parameters) {                    \
    using npulens::highlevel::Softmax;                                        \
    Softmax call{Softmax::Kind::kind, {}, false, dst, {}};                    \
    __VA_ARGS__;                                                              \
    npulens::highlevel::run_softmax(call, src, workspace, tiling, shape);     \
  }
#define NPULENS_SOFTMAX(name, kind, options, tensors, rest, ...)                                            \
  NPULENS_SOFTMAX_FORM(name, kind, options, (NPULENS_UNWRAP tensors, NPULENS_UNWRAP rest), {}, __VA_ARGS__) \
  NPULENS_SOFTMAX_FORM(                                                                                     \
      name, kind, options,                                                                                  \
      (NPULENS_UNWRAP tensors, const LocalTensor<uint8_t>& sharedTmpBuffer, NPULENS_UNWRAP rest),           \
      sharedTmpBuffer, __VA_ARGS__)
#define NPULENS_FLASH_TENSORS                                                          \
  NPULENS_STATISTIC sum, NPULENS_STATISTIC max, NPULENS_ROWS src, NPULENS_ROWS expMax, \
      NPULENS_STATISTIC inSum, NPULENS_STATISTIC inMax
#define NPULENS_FLASH    \
  call.out = {sum, max}; \
  if (isUpdate) call.in = {inSum, inMax}, call.rescale = expMax
#define NPULENS_CONFIGURED call.grid.counted = config.oriSrcK
#define NPULENS_FLASH_V2                                                 \
  NPULENS_CONFIGURED;                                                    \
  call.fractal = isNZ;                                                   \
  call.compact = config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC; \
  NPULENS_FLASH

namespace AscendC {

// clang-format off
NPULENS_SOFTMAX(SoftMax, kPlain, (NPULENS_OPTIONS, class S = T),
                (NPULENS_STATISTIC sum, NPULENS_STATISTIC max, NPULENS_ROWS src), NPULENS_TILING_AND_SHAPE,
                NPULENS_CONFIGURED; call.fractal = isNZ; call.out = {sum, max})
NPULENS_SOFTMAX(SoftMax, kPlain, (bool isReuseSource = false, bool isBasicBlock = false, NPULENS_CONFIG),
                (NPULENS_ROWS src), NPULENS_TILING_AND_SHAPE, NPULENS_CONFIGURED)
NPULENS_SOFTMAX(LogSoftMax, kLog, (bool isReuseSource = false, bool isNZ = false),
                (NPULENS_ROWS sum, NPULENS_ROWS max, NPULENS_ROWS src),
                (const LogSoftMaxTiling& tiling, NPULENS_SHAPE),
                call.fractal = isNZ; call.out = {sum, max})
NPULENS_SOFTMAX(SimpleSoftMax, kSimple, (NPULENS_OPTIONS, class S = T),
                (NPULENS_STATISTIC inSum, NPULENS_STATISTIC inMax, NPULENS_ROWS src), NPULENS_TILING_AND_SHAPE,
                NPULENS_CONFIGURED; call.fractal = isNZ; call.in = {inSum, inMax})
NPULENS_SOFTMAX(SoftmaxFlash, kFlash, (bool isReuseSource = false, bool isBasicBlock = false, class S = T),
                (NPULENS_FLASH_TENSORS), (const SoftMaxTiling& tiling, bool isUpdate = false, NPULENS_SHAPE),
                NPULENS_FLASH)
NPULENS_SOFTMAX(SoftmaxFlashV2, kFlashV2, (bool isUpdate = false, NPULENS_OPTIONS, class S = T),
                (NPULENS_FLASH_TENSORS), NPULENS_TILING_AND_SHAPE,
                NPULENS_FLASH_V2)
NPULENS_SOFTMAX(SoftmaxFlashV2, kFlashV2, (bool isUpdate = false, NPULENS_OPTIONS),
                (NPULENS_ROWS reduceMax, NPULENS_ROWS sum, NPULENS_ROWS max, NPULENS_ROWS src,
                 NPULENS_ROWS expMax, NPULENS_ROWS inSum, NPULENS_ROWS inMax), NPULENS_TILING_AND_SHAPE,
                static_assert(sizeof(T) && config.mode == SoftmaxMode::SOFTMAX_OUTPUT_WITHOUT_BRC,
                              "With outReduceMax, SoftmaxFlashV2 does nothing unless its config has the mode "
                              "SOFTMAX_OUTPUT_WITHOUT_BRC.");
                call.own_max = reduceMax; NPULENS_FLASH_V2)
NPULENS_SOFTMAX(SoftmaxFlashV3, kFlashV3, (class S = float, bool isUpdate = false, NPULENS_OPTIONS),
                (NPULENS_STATISTIC mean, NPULENS_STATISTIC sum, NPULENS_STATISTIC max, NPULENS_ROWS src,
                 NPULENS_ROWS expMax, NPULENS_STATISTIC inMean, NPULENS_STATISTIC inSum, NPULENS_STATISTIC inMax),
                (const SoftMaxTiling& tiling, const SoftMaxParams& params),
                if (params.splitMeanCnt != 8) npulens::fault("bad-argument", "SoftmaxFlashV3 needs splitMeanCnt to be 8.");
                const SoftMaxShapeInfo shape{params.srcM, params.srcK, params.oriSrcM, params.oriSrcK};
                call.out = {sum, max, mean}; call.loop_count = params.loopCnt; call.alpha = params.alpha;
                if (isUpdate) call.in = {inSum, inMax, inMean}, call.rescale = expMax)
NPULENS_SOFTMAX(SoftmaxGrad, kGrad, (bool isReuseSource = false, bool isNZ = false),
                (NPULENS_ROWS grad, NPULENS_ROWS src),
                (const SoftMaxTiling& tiling, bool isFront = false, NPULENS_SHAPE),
                call.fractal = isNZ; call.gradient = grad; if (isFront) call.kind = Softmax::Kind::kGradFront)
NPULENS_SOFTMAX(SoftmaxGradFront, kGradFront, (bool isBasicBlock = false, bool isNZ = false),
                (NPULENS_ROWS grad, NPULENS_ROWS src), NPULENS_TILING_AND_SHAPE,
                call.fractal = isNZ; call.gradient = grad)

template <class T, class S, bool isNZ = false, uint8_t stepSizeMode = 0>
bool AdjustSoftMaxRes(NPULENS_ROWS softMaxRes, NPULENS_STATISTIC max, uint32_t from, PrimT<T> to,
                      const SoftMaxShapeInfo& shape) {
  // clang-format on
  NPULENS_REQUIRE_TYPE(AdjustSoftMaxRes, T, half, float);
  return npulens::highlevel::adjust_rows(
      {softMaxRes, max, {shape.srcM, shape.srcK}, isNZ, stepSizeMode != 0, from, to});
}

}  // namespace AscendC

#undef NPULENS_ROWS
#undef NPULENS_STATISTIC
#undef NPULENS_SHAPE
#undef NPULENS_TILING_AND_SHAPE
#undef NPULENS_CONFIG
#undef NPULENS_OPTIONS
#undef NPULENS_SOFTMAX_FORM
#undef NPULENS_SOFTMAX
#undef NPULENS_FLASH_TENSORS
#undef NPULENS_FLASH
#undef NPULENS_FLASH_V2
#undef NPULENS_CONFIGURED
