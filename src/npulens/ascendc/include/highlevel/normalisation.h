// LayerNorm and the other normalisations, their gradients, and Welford's method.
#pragma once

#include "basic/vector_forms.h"
#include "highlevel/forms.h"
#include "highlevel/row_calls.h"
#include "kernel_tiling/row_tilings.h"
#include "kernel_tiling/tensor_tilings.h"

namespace AscendC {

struct LayerNormConfig {
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false, isOutputRstd = true;
};
inline constexpr LayerNormConfig LNCFG_NORM;

struct LayerNormPara {
  uint32_t aLength, rLength, rLengthWithPadding;
};
struct NormalizePara {
  uint32_t aLength, rLength, rLengthWithPadding;
};

struct NormalizeConfig {
  ReducePattern reducePattern = ReducePattern::AR;
  int32_t aLength = -1;
  bool isNoBeta = false, isNoGamma = false, isOnlyOutput = false;
};
inline constexpr NormalizeConfig NLCFG_NORM, NLCFG_NOBETA{ReducePattern::AR, -1, true, false},
    NLCFG_NOGAMMA{ReducePattern::AR, -1, false, true}, NLCFG_NOOPT{ReducePattern::AR, -1, true, true};

struct LayerNormGradShapeInfo {
  DataFormat dataFormat = DataFormat::ND;
};

struct WelfordUpdateConfig {
  bool isInplace = false;
};
inline constexpr WelfordUpdateConfig WFUPDATE_DEFAULT_CFG;

struct WelfordUpdateParam {
  uint32_t rnLength, abLength, abComputeLength;
  float nRec;
};

struct WelfordFinalizeConfig {
  bool isCorrection = false;
};
inline constexpr WelfordFinalizeConfig WFFINALIZE_DEFAULT_CFG;

struct WelfordFinalizePara {
  uint32_t rnLength, abLength, headCount, headCountLength, tailCount, tailCountLength;
  float abRec, rRec, rRecWithCorrection;
};

}  // namespace AscendC

namespace npulens::highlevel {

inline Array unless(bool absent, Array array) { return absent ? Array() : array; }

template <class Tiling>
Grid bsh_grid(const Tiling& tiling) {
  return {tiling.bLength * tiling.sLength, tiling.hLength,
          tiling.originalHLength ? tiling.originalHLength : tiling.hLength};
}

template <class Para>
Grid ar_grid(const Para& para) {
  return {para.aLength, para.rLengthWithPadding, para.rLength};
}

inline WelfordMerge welford_merge(Moments out, Moments in, Array counts,
                                  const AscendC::WelfordFinalizePara& para, bool corrects) {
  const bool even = !para.tailCountLength;
  return {out,
          in,
          counts,
          para.abLength,
          even ? para.abLength : para.headCountLength,
          even ? para.rnLength : para.headCount,
          para.tailCount,
          para.abRec,
          para.rRec,
          corrects ? para.rRecWithCorrection : para.rRec};
}

}  // namespace npulens::highlevel

#define NPULENS_OF(T) const LocalTensor<T>&
#define NPULENS_REUSE (class T, bool isReuseSource = false)
#define NPULENS_REUSE_AND_BLOCK (class T, bool isReuseSource = false, bool isBasicBlock = false)

// A call with sharedTmpBuffer between two lists of parameters, and one without. Both have it as `tmp`.
#define NPULENS_NORM_FORM(name, options, parameters, given, ...)          \
  template <NPULENS_UNWRAP options>                                       \
  void name parameters {                                                  \
    using namespace npulens::highlevel;                                   \
    NPULENS_REQUIRE_TYPE(name, T, half, float NPULENS_WIDER(bfloat16_t)); \
    const Workspace tmp{given};                                           \
    __VA_ARGS__;                                                          \
  }
#define NPULENS_NORM(name, options, before, after, ...)                                                 \
  NPULENS_NORM_FORM(name, options, (NPULENS_UNWRAP before, NPULENS_UNWRAP after), , __VA_ARGS__)        \
  NPULENS_NORM_FORM(name, options,                                                                      \
                    (NPULENS_UNWRAP before, NPULENS_OF(uint8_t) sharedTmpBuffer, NPULENS_UNWRAP after), \
                    sharedTmpBuffer, __VA_ARGS__)
#define NPULENS_RESULTS NPULENS_OF(T) y, NPULENS_OF(T) mean, NPULENS_OF(T) variance
#define NPULENS_INPUTS(U) NPULENS_OF(T) x, NPULENS_OF(U) gamma, NPULENS_OF(U) beta
#define NPULENS_MOMENTS(U) \
  NPULENS_OF(U) mean, NPULENS_OF(U) squares, NPULENS_OF(U) inMean, NPULENS_OF(U) inSquares
#define NPULENS_FINALIZE_OPTIONS \
  (bool isReuseSource = false, const WelfordFinalizeConfig& config = WFFINALIZE_DEFAULT_CFG, class T = float)

namespace AscendC {

// clang-format off
NPULENS_NORM(LayerNorm, NPULENS_REUSE,
  (NPULENS_RESULTS, NPULENS_INPUTS(T)), (PrimT<T> epsilon, const LayerNormTiling& tiling),
  layer_norm({"LayerNorm", bsh_grid(tiling), y, x, gamma, beta, epsilon, mean, variance},
             tmp.in_tiles_of(tiling.bsCurLength)))

NPULENS_NORM(LayerNorm, (class U, class T, bool isReuseSource = false, const LayerNormConfig& config = LNCFG_NORM),
  (NPULENS_OF(T) y, NPULENS_OF(float) mean, NPULENS_OF(float) rstd, NPULENS_INPUTS(U), float epsilon),
  (const LayerNormPara& para, const LayerNormSeparateTiling& tiling),
  static_assert(!config.isOnlyOutput, "LayerNorm needs isOnlyOutput to be false.");
  layer_norm({"LayerNorm", ar_grid(para), y, x, unless(config.isNoGamma, gamma), unless(config.isNoBeta, beta),
              epsilon, mean, unless(config.isOutputRstd, rstd), unless(!config.isOutputRstd, rstd)},
             tmp.in_tiles_of(tiling.aCurLength)))

NPULENS_NORM(Normalize, (class U, class T, bool isReuseSource = false, const NormalizeConfig& config = NLCFG_NORM),
  (NPULENS_OF(T) y, NPULENS_OF(float) rstd, NPULENS_OF(float) mean, NPULENS_OF(float) variance, NPULENS_INPUTS(U)),
  (float epsilon, const NormalizePara& para),
  static_assert(!config.isOnlyOutput && config.reducePattern == ReducePattern::AR,
                "Normalize needs isOnlyOutput to be false, and ReducePattern::AR.");
  normalize({"Normalize", ar_grid(para), y, x, unless(config.isNoGamma, gamma), unless(config.isNoBeta, beta),
             epsilon, mean, variance, rstd}, tmp))

// The manual calls the third result rstd, but the vendor's example checks it against the variance.
NPULENS_NORM(DeepNorm, NPULENS_REUSE_AND_BLOCK,
  (NPULENS_RESULTS, NPULENS_OF(T) x, NPULENS_OF(T) gx, NPULENS_OF(T) beta, NPULENS_OF(T) gamma),
  (PrimT<T> alpha, PrimT<T> epsilon, const DeepNormTiling& tiling),
  layer_norm({"DeepNorm", bsh_grid(tiling), y, x, gamma, beta, epsilon, mean, variance, {}, gx, alpha},
             tmp.in_tiles_of(tiling.bsCurLength)))

NPULENS_NORM(RmsNorm, (class T, bool isBasicBlock = false),
  (NPULENS_OF(T) y, NPULENS_OF(T) x, NPULENS_OF(T) gamma), (PrimT<T> epsilon, const RmsNormTiling& tiling),
  rms_norm({"RmsNorm", bsh_grid(tiling), y, x, gamma, {}, epsilon}, tmp.in_tiles_of(tiling.mainBsLength)))

NPULENS_NORM(BatchNorm, NPULENS_REUSE_AND_BLOCK,
  (NPULENS_RESULTS, NPULENS_INPUTS(T)), (PrimT<T> epsilon, const BatchNormTiling& tiling),
  batch_norm({"BatchNorm", {tiling.originalBLength, tiling.meanVarSize}, y, x, gamma, beta, epsilon, mean, variance},
             tmp.in_tiles_of(tiling.shCurLength)))

NPULENS_NORM(GroupNorm, NPULENS_REUSE,
  (NPULENS_RESULTS, NPULENS_INPUTS(T)), (PrimT<T> epsilon, const GroupNormTiling& tiling),
  group_norm({"GroupNorm", {tiling.d, tiling.hwAlignSize, tiling.hw}, y, x, gamma, beta, epsilon, mean, variance},
             tiling.n, tiling.g, tmp))

NPULENS_NORM(LayerNormGrad, NPULENS_REUSE,
  (NPULENS_OF(T) dx, NPULENS_OF(T) resForGamma, NPULENS_OF(T) dy, NPULENS_OF(T) x, NPULENS_OF(T) variance,
   NPULENS_OF(T) mean, NPULENS_OF(T) gamma),
  (PrimT<T> epsilon, const LayerNormGradTiling& tiling, const LayerNormGradShapeInfo& shape = {}),
  if (shape.dataFormat != DataFormat::ND) npulens::fault("bad-argument", "LayerNormGrad takes only DataFormat::ND.");
  layer_norm_grad({"LayerNormGrad", bsh_grid(tiling), dx, x, gamma, {}, epsilon, mean, variance}, dy, resForGamma,
                  tmp.in_tiles_of(tiling.nohCalSize)))

NPULENS_NORM(LayerNormGradBeta, NPULENS_REUSE,
  (NPULENS_OF(T) dGamma, NPULENS_OF(T) dBeta, NPULENS_OF(T) resForGamma, NPULENS_OF(T) dy),
  (const LayerNormGradBetaTiling& tiling),
  layer_norm_grad_beta(bsh_grid(tiling), dGamma, dBeta, resForGamma, dy, tmp))

NPULENS_NORM(WelfordUpdate,
  (class T, class U, bool isReuseSource = false, const WelfordUpdateConfig& config = WFUPDATE_DEFAULT_CFG),
  (NPULENS_MOMENTS(U), NPULENS_OF(T) x), (const WelfordUpdateParam& para),
  NPULENS_REQUIRE_TYPE(WelfordUpdate, U, float);
  welford_update({{mean, squares}, {inMean, inSquares}, x, para.abLength, para.abComputeLength, para.nRec,
                  config.isInplace}, tmp))

NPULENS_NORM(WelfordFinalize, NPULENS_FINALIZE_OPTIONS,
  (NPULENS_MOMENTS(float)), (const WelfordFinalizePara& para),
  welford_finalize(welford_merge({mean, squares}, {inMean, inSquares}, {}, para, config.isCorrection), tmp))

NPULENS_NORM(WelfordFinalize, NPULENS_FINALIZE_OPTIONS,
  (NPULENS_MOMENTS(float), NPULENS_OF(int32_t) counts), (const WelfordFinalizePara& para),
  welford_finalize(welford_merge({mean, squares}, {inMean, inSquares}, counts, para, config.isCorrection), tmp))
// clang-format on

}  // namespace AscendC

#undef NPULENS_OF
#undef NPULENS_REUSE
#undef NPULENS_REUSE_AND_BLOCK
#undef NPULENS_NORM_FORM
#undef NPULENS_NORM
#undef NPULENS_RESULTS
#undef NPULENS_INPUTS
#undef NPULENS_MOMENTS
#undef NPULENS_FINALIZE_OPTIONS
