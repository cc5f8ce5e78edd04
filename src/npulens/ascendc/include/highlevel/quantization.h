// Quantisation to int8, and back from int32 sums or from small integer weights.
#pragma once

#include "basic/vector_cast.h"
#include "basic/vector_forms.h"
#include "highlevel/forms.h"
#include "highlevel/tensor_calls.h"

namespace AscendC {

// These stand in for a call's arguments, where they are not 0.
struct AscendQuantConfig {
  uint32_t calcCount = 0, offsetCount = 0, scaleCount = 0, workLocalSize = 0;
#if __NPU_ARCH__ == 3510  // There the forms with a policy take the same type, with other fields.
  bool hasOffset = false;
  int32_t kDim = 1;
  RoundMode roundMode = RoundMode::CAST_RINT;

  constexpr AscendQuantConfig() = default;
  constexpr AscendQuantConfig(uint32_t count, uint32_t offsets, uint32_t scales, uint32_t work_bytes)
      : calcCount(count), offsetCount(offsets), scaleCount(scales), workLocalSize(work_bytes) {}
  constexpr AscendQuantConfig(bool offsets, int32_t axis = 1, RoundMode mode = RoundMode::CAST_RINT)
      : hasOffset(offsets), kDim(axis), roundMode(mode) {}
#endif
};
inline constexpr AscendQuantConfig ASCEND_QUANT_DEFAULT_CFG;

#define NPULENS_QUANT(buffer, workspace, channels, count, ...)                                               \
  template <class T, bool isReuseSource = false, const AscendQuantConfig& config = ASCEND_QUANT_DEFAULT_CFG> \
  void AscendQuant(const LocalTensor<int8_t>& dst, const LocalTensor<T>& src,                                \
                   NPULENS_UNWRAP buffer __VA_ARGS__) {                                                      \
    using namespace npulens::highlevel;                                                                      \
    NPULENS_REQUIRE_TYPE(AscendQuant, T, half, float NPULENS_WIDER(bfloat16_t));                             \
    quantise(dst, src, Factor(scale), Factor(offset), config.scaleCount ? config.scaleCount : channels,      \
             config.calcCount ? config.calcCount : count, workspace);                                        \
  }                                                                                                          \
  NPULENS_ON_3510(template <class dstT, class T, bool isReuseSource = false> void AscendQuant(               \
      const LocalTensor<dstT>& dst, const LocalTensor<T>& src, NPULENS_UNWRAP buffer __VA_ARGS__) {          \
    using namespace npulens::highlevel;                                                                      \
    NPULENS_REQUIRE_TYPE(AscendQuant, dstT, int8_t, fp8_e4m3fn_t, fp8_e5m2_t, hifloat8_t);                   \
    quantise(dst, src, Factor(scale), Factor(offset), channels, count, workspace);                           \
  })
#define NPULENS_FORM(workspace, ...)                                                                   \
  NPULENS_QUANT((__VA_ARGS__), workspace, 0, calCount, float scale, float offset, uint32_t calCount)   \
  NPULENS_QUANT((__VA_ARGS__), workspace, 0, src.GetSize(), float scale, float offset)                 \
  NPULENS_QUANT((__VA_ARGS__), workspace, scaleCount, calCount, const LocalTensor<T>& scale,           \
                PrimT<T> offset, uint32_t scaleCount, uint32_t calCount)                               \
  NPULENS_QUANT((__VA_ARGS__), workspace, scaleCount, calCount, const LocalTensor<T>& scale,           \
                const LocalTensor<T>& offset, uint32_t scaleCount, uint32_t /*offsetCount*/,           \
                uint32_t calCount)                                                                     \
  NPULENS_QUANT((__VA_ARGS__), workspace, scale.GetSize(), src.GetSize(), const LocalTensor<T>& scale, \
                PrimT<T> offset)                                                                       \
  NPULENS_QUANT((__VA_ARGS__), workspace, scale.GetSize(), src.GetSize(), const LocalTensor<T>& scale, \
                const LocalTensor<T>& offset)
NPULENS_BOTH_FORMS(NPULENS_FORM, )
#undef NPULENS_FORM
#undef NPULENS_QUANT

enum class DeQuantMode { DEQUANT_WITH_SINGLE_ROW, DEQUANT_WITH_MULTI_ROW };

// `m` rows of `n` elements, of which the first `calCount` count.
struct DequantParams {
  uint32_t m, n, calCount;
};

#define NPULENS_DEQUANT(Scale, workspace, grid, ...)                                           \
  template <class dstT, class scaleT, DeQuantMode mode = DeQuantMode::DEQUANT_WITH_SINGLE_ROW> \
  void AscendDequant(const LocalTensor<dstT>& dst, const LocalTensor<int32_t>& src,            \
                     const Scale& deqScale __VA_ARGS__) {                                      \
    using namespace npulens::highlevel;                                                        \
    NPULENS_REQUIRE_TYPE(AscendDequant, dstT, half, bfloat16_t, float);                        \
    NPULENS_REQUIRE_TYPE(AscendDequant, scaleT, float, bfloat16_t, uint64_t);                  \
    dequantise(dst, src, Factor(deqScale), {NPULENS_UNWRAP grid},                              \
               mode == DeQuantMode::DEQUANT_WITH_SINGLE_ROW, workspace);                       \
  }
// The older forms take one row, as long as the source.
#define NPULENS_FORM(workspace, ...)                                                                        \
  NPULENS_DEQUANT(scaleT, workspace, (shape.m, shape.n, shape.calCount), , __VA_ARGS__ DequantParams shape) \
  NPULENS_DEQUANT(LocalTensor<scaleT>, workspace, (shape.m, shape.n, shape.calCount), ,                     \
                  __VA_ARGS__ DequantParams shape)                                                          \
  NPULENS_DEQUANT(LocalTensor<scaleT>, workspace, (1, src.GetSize(), calCount), ,                           \
                  __VA_ARGS__ uint32_t calCount)
NPULENS_BOTH_FORMS(NPULENS_FORM, )
NPULENS_DEQUANT(LocalTensor<scaleT>, workspace, (1, src.GetSize(), deqScale.GetSize()), ,
                npulens::highlevel::Workspace workspace = {})
#undef NPULENS_FORM
#undef NPULENS_DEQUANT

struct AntiQuantShapeInfo {
  uint32_t offsetHeight = 0, offsetWidth = 0, scaleHeight = 0, scaleWidth = 0;
};

}  // namespace AscendC

namespace npulens::highlevel {

// How many scales lie along K: as the call says, or else as the tensor's shape does, or else by its size.
template <class T>
uint32_t groups_along_k(const AscendC::LocalTensor<T>& scale, const AscendC::AntiQuantShapeInfo& given,
                        bool k_is_last, uint32_t n) {
  if (const uint32_t groups = k_is_last ? given.scaleWidth : given.scaleHeight) return groups;
  const AscendC::ShapeInfo shape = scale.GetShapeInfo();
  return shape.shapeDim == 2 ? shape.shape[k_is_last] : n ? scale.GetSize() / n : 0;
}

}  // namespace npulens::highlevel

namespace AscendC {

#define NPULENS_ANTIQUANT(workspace, offset, groups, ...)                                            \
  template <class U, class T, bool isTranspose>                                                      \
  void AscendAntiQuant(const LocalTensor<T>& dst, const LocalTensor<U>& src, __VA_ARGS__ uint32_t k, \
                       [[maybe_unused]] const AntiQuantShapeInfo& shapeInfo = {}) {                  \
    using namespace npulens::highlevel;                                                              \
    NPULENS_REQUIRE_TYPE(AscendAntiQuant, T, half, bfloat16_t);                                      \
    NPULENS_REQUIRE_TYPE(AscendAntiQuant, U, int8_t,                                                 \
                         int4b_t NPULENS_WIDER(fp8_e4m3fn_t, fp8_e5m2_t, hifloat8_t));               \
    antiquantise(dst, src, Factor{offset}, Factor(scale), {src.GetSize(), k, groups, isTranspose},   \
                 workspace);                                                                         \
  }
#define NPULENS_GROUPS groups_along_k(scale, shapeInfo, isTranspose, k ? src.GetSize() / k : 0)
#define NPULENS_FORM(workspace, ...)                                                           \
  NPULENS_ANTIQUANT(workspace, offset, NPULENS_GROUPS, const LocalTensor<T>& offset,           \
                    const LocalTensor<T>& scale, __VA_ARGS__)                                  \
  NPULENS_ANTIQUANT(workspace, , NPULENS_GROUPS, const LocalTensor<T>& scale, __VA_ARGS__)     \
  NPULENS_ANTIQUANT(workspace, float(offset), 1, PrimT<T> offset, PrimT<T> scale, __VA_ARGS__) \
  NPULENS_ANTIQUANT(workspace, , 1, PrimT<T> scale, __VA_ARGS__)
NPULENS_BOTH_FORMS(NPULENS_FORM, )
#undef NPULENS_FORM
#undef NPULENS_GROUPS
#undef NPULENS_ANTIQUANT

}  // namespace AscendC
