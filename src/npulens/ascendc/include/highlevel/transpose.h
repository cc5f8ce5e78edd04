// Changing the layout of attention heads, matrices and volumes.
#pragma once

#include "basic/layout.h"
#include "basic/vector_transpose.h"
#include "highlevel/forms.h"
#include "highlevel/tensor_calls.h"

namespace AscendC {

template <class Source, class Target>
struct TransDataParams {
  Source srcLayout;
  Target dstLayout;
};

#define NPULENS_TRANSPOSE(api, workspace, ...)                                                            \
  template <class T>                                                                                      \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ TransposeType transposeType, \
           const ConfusionTransposeTiling& tiling) {                                                      \
    static_assert(sizeof(T) == 2 || sizeof(T) == 4 NPULENS_ON_3510(|| sizeof(T) == 1),                    \
                  #api " does not take types of this size.");                                             \
    npulens::highlevel::rearrange(dst, src, transposeType, tiling, workspace);                            \
  }
NPULENS_BOTH_FORMS(NPULENS_TRANSPOSE, Transpose, )
NPULENS_BOTH_FORMS(NPULENS_TRANSPOSE, ConfusionTranspose, )
#undef NPULENS_TRANSPOSE

#define NPULENS_FORM(workspace, ...)                                                                    \
  template <const TransDataConfig& config, class T, class U, class S>                                   \
  void TransData(const LocalTensor<T>& dst, const LocalTensor<T>& src,                                  \
                 __VA_ARGS__ const TransDataParams<U, S>& params) {                                     \
    static_assert(sizeof(T) == 2, "TransData takes types of 2 bytes.");                                 \
    static_assert(config.is_supported(), "TransData goes between NCDHW and NDC1HWC0 or FRACTAL_Z_3D."); \
    constexpr bool to_planes = config.dstFormat == DataFormat::NCDHW;                                   \
    const auto [n, c, d, h, w] =                                                                        \
        std::get<to_planes>(std::tie(params.srcLayout, params.dstLayout)).GetShape();                   \
    npulens::highlevel::regroup_channels(                                                               \
        dst, src,                                                                                       \
        {uint32_t(n), uint32_t(c), uint32_t(d), uint32_t(h * w),                                        \
         config.other_than_planes() == DataFormat::FRACTAL_Z_3D, to_planes},                            \
        workspace);                                                                                     \
  }
NPULENS_BOTH_FORMS(NPULENS_FORM, )
#undef NPULENS_FORM

}  // namespace AscendC
