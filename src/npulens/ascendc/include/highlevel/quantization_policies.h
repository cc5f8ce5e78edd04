// dav-3510's quantisation of a matrix, with a scale for the whole, or for each channel, token or group.
#pragma once

#include "highlevel/elementwise.h"
#include "highlevel/quantization.h"

namespace AscendC {

#define NPULENS_POLICIES PER_TENSOR, PER_CHANNEL, PER_TOKEN, PER_GROUP
enum class QuantizePolicy : int32_t { NPULENS_POLICIES };
enum class DequantizePolicy : int32_t { NPULENS_POLICIES };
enum class AntiQuantizePolicy : int32_t { NPULENS_POLICIES };
enum class AscendQuantPolicy : int32_t { NPULENS_POLICIES, PER_CHANNEL_PER_GROUP, PER_TOKEN_PER_GROUP };
enum class AscendDeQuantPolicy : int32_t { NPULENS_POLICIES, PER_CHANNEL_PER_GROUP, PER_TOKEN_PER_GROUP };
enum class AscendAntiQuantPolicy : int32_t { NPULENS_POLICIES, PER_CHANNEL_PER_GROUP, PER_TOKEN_PER_GROUP };
#undef NPULENS_POLICIES

// Groups lie along the axis `kDim`.
struct QuantizeConfig {
  QuantizePolicy policy;
  bool hasOffset;
  RoundMode roundMode = RoundMode::CAST_RINT;
  int32_t kDim = 1;
};
struct DequantizeConfig {
  DequantizePolicy policy;
  bool hasOffset = false;
  int32_t kDim = 1;
};
struct AntiQuantizeConfig {
  AntiQuantizePolicy policy;
  bool hasOffset;
  int32_t kDim = 1;
};
struct AscendDeQuantConfig {
  bool hasOffset;
  int32_t kDim = 1;
};
struct AscendAntiQuantConfig {
  bool hasOffset, isTranspose;
  int32_t kDim = 1;
};

#define NPULENS_PARAMS(Newer, Older)        \
  struct Newer {                            \
    uint32_t m, n, groupSize = 0;           \
  };                                        \
  struct Older {                            \
    uint32_t m, n, calCount, groupSize = 0; \
  };
NPULENS_PARAMS(QuantizeParams, AscendQuantParam)
NPULENS_PARAMS(DequantizeParams, AscendDeQuantParam)
NPULENS_PARAMS(AntiQuantizeParams, AscendAntiQuantParam)
#undef NPULENS_PARAMS

}  // namespace AscendC

namespace npulens::highlevel {

template <class Config>
constexpr bool groups_down_columns(const Config& config) {
  return config.kDim == 0;
}
constexpr bool groups_down_columns(const AscendC::AscendAntiQuantConfig& config) {
  return (config.kDim == 0) != config.isTranspose;
}

template <auto policy, class Config, class Scale, class Offset>
Rescaling rescaling(const char* api, const Config& config, const Scale& scale, const Offset& offset,
                    Extents shape, uint32_t group, AscendC::RoundMode mode) {
  using Policy = decltype(policy);
  static_assert(policy <= Policy::PER_GROUP,
                "This quantisation policy is reserved: the device lacks it too.");
  static_assert(is_tensor<Scale> == (policy != Policy::PER_TENSOR),
                "The scale must be a number for PER_TENSOR, and a tensor for the other policies.");
  const bool down_columns = policy == Policy::PER_GROUP && groups_down_columns(config);
  return {api,
          Factor(scale),
          config.hasOffset ? Factor(offset) : Factor(),
          shape,
          down_columns ? Sharing::kPartOfColumn : Sharing(policy),
          group,
          Rounding(mode),
          mode == AscendC::RoundMode::CAST_HYBRID};
}

}  // namespace npulens::highlevel

#define NPULENS_TENSORS const LocalTensor<T>&dst, const LocalTensor<U>&src
#define NPULENS_QUANTISES(api, policy, rows)                      \
  static_assert(npulens::bits_in(npulens::dtype_of<T>()) <= 8,    \
                #api " gives int8_t, or floats of 8 or 4 bits."); \
  NPULENS_REQUIRE_TYPE(api, U, half, bfloat16_t, float);          \
  using namespace npulens::highlevel;                             \
  rescale(                                                        \
      dst, src,                                                   \
      rescaling<policy>(#api, config, scale, offset, {rows, params.n}, params.groupSize, config.roundMode))
#define NPULENS_RESTORES(api, policy, rows)                                                  \
  NPULENS_REQUIRE_TYPE(api, T, half, bfloat16_t, float);                                     \
  using namespace npulens::highlevel;                                                        \
  rescale(dst, src,                                                                          \
          rescaling<policy>(#api, config, scale, offset, {rows, params.n}, params.groupSize, \
                            RoundMode::CAST_RINT))
#define NPULENS_COUNTED_ROWS (params.n ? params.calCount / params.n : 0)

#define NPULENS_INVERSE(api, Older, Stem, ...)                                                         \
  template <const api##Config& config, class T, class U, class Scale, class Offset>                    \
  NPULENS_NAMED void api(NPULENS_TENSORS, const Scale& scale, const Offset& offset,                    \
                         __VA_ARGS__ const api##Params& params) {                                      \
    NPULENS_RESTORES(api, config.policy, params.m);                                                    \
  }                                                                                                    \
  template <class T, class U, class S, const Stem##Config& config, const Stem##Policy& policy>         \
  NPULENS_NAMED void Older(NPULENS_TENSORS, const LocalTensor<S>& scale, const LocalTensor<S>& offset, \
                           __VA_ARGS__ const Stem##Param& params) {                                    \
    NPULENS_RESTORES(Older, policy, NPULENS_COUNTED_ROWS);                                             \
  }
// None of these touches its sharedTmpBuffer.
#define NPULENS_FORM(workspace, ...)                                                                  \
  template <const QuantizeConfig& config, class T, class U, class Scale, class Offset>                \
  NPULENS_NAMED void Quantize(NPULENS_TENSORS, __VA_ARGS__ const Scale& scale, const Offset& offset,  \
                              const QuantizeParams& params) {                                         \
    NPULENS_QUANTISES(Quantize, config.policy, params.m);                                             \
  }                                                                                                   \
  template <class T, class U, class S, bool isReuseSource, const AscendQuantConfig& config,           \
            const AscendQuantPolicy& policy, class Offset>                                            \
  NPULENS_NAMED void AscendQuant(NPULENS_TENSORS, __VA_ARGS__ const LocalTensor<S>& scale,            \
                                 const Offset& offset, const AscendQuantParam& params) {              \
    NPULENS_QUANTISES(AscendQuant, policy, NPULENS_COUNTED_ROWS);                                     \
  }                                                                                                   \
  template <class U, class T, bool isTranspose>                                                       \
  void AscendAntiQuant(NPULENS_TENSORS, const LocalTensor<fp8_e8m0_t>& scale, __VA_ARGS__ uint32_t k, \
                       const AntiQuantShapeInfo& = {}) {                                              \
    using namespace npulens::highlevel;                                                               \
    constexpr uint32_t kGroup = 32;                                                                   \
    NPULENS_REQUIRE_TYPE(AscendAntiQuant, T, half, bfloat16_t);                                       \
    NPULENS_REQUIRE_TYPE(AscendAntiQuant, U, fp4x2_e2m1_t, fp4x2_e1m2_t);                             \
    antiquantise(dst, src, {}, Factor(scale), {src.GetSize(), k, k / kGroup, isTranspose}, {});       \
  }                                                                                                   \
  NPULENS_INVERSE(Dequantize, AscendDequant, AscendDeQuant, __VA_ARGS__)                              \
  NPULENS_INVERSE(AntiQuantize, AscendAntiQuant, AscendAntiQuant, __VA_ARGS__)

namespace AscendC {
NPULENS_BOTH_FORMS(NPULENS_FORM, )
}

#undef NPULENS_TENSORS
#undef NPULENS_QUANTISES
#undef NPULENS_RESTORES
#undef NPULENS_COUNTED_ROWS
#undef NPULENS_INVERSE
#undef NPULENS_FORM
