// Reductions along one axis of a matrix whose rows are padded to whole blocks.
#pragma once

#include "basic/vector_forms.h"
#include "highlevel/forms.h"
#include "highlevel/tensor_calls.h"

namespace AscendC {

// A stands for an axis that stays, and R for one that is reduced.
namespace Pattern::Reduce {
struct AR {};
struct RA {};
}  // namespace Pattern::Reduce

#define NPULENS_FORM(api, kind, types, workspace, ...)                                                     \
  template <class T, class pattern, bool isReuseSource = false>                                            \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ const uint32_t srcShape[],    \
           bool srcInnerPad) {                                                                             \
    using namespace npulens::highlevel;                                                                    \
    static_assert(npulens::is_one_of<T, NPULENS_UNWRAP types>,                                             \
                  #api " by pattern takes these types on this chip: " #types ".");                         \
    static_assert(npulens::is_one_of<pattern, Pattern::Reduce::AR, Pattern::Reduce::RA>,                   \
                  #api " takes the patterns AR and RA.");                                                  \
    reduce_axis(                                                                                           \
        {#api, Reduction::kind, std::is_same_v<pattern, Pattern::Reduce::AR>, isReuseSource, srcInnerPad}, \
        dst, src, srcShape[0], srcShape[1], workspace);                                                    \
  }
#define NPULENS_COMPARABLE                                                                               \
  (half, float NPULENS_WIDER(bfloat16_t, int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, \
                             uint64_t))
NPULENS_BOTH_FORMS(NPULENS_FORM, ReduceSum, kSum,
                   (float NPULENS_WIDER(int32_t, uint32_t, int64_t, uint64_t)), )
NPULENS_BOTH_FORMS(NPULENS_FORM, ReduceMean, kMean, (float), )
NPULENS_BOTH_FORMS(NPULENS_FORM, ReduceProd, kProduct, (float), )
NPULENS_BOTH_FORMS(NPULENS_FORM, ReduceMax, kMax, NPULENS_COMPARABLE, )
NPULENS_BOTH_FORMS(NPULENS_FORM, ReduceMin, kMin, NPULENS_COMPARABLE, )
NPULENS_BOTH_FORMS(NPULENS_FORM, ReduceAny, kAny, (uint8_t, float), )
NPULENS_BOTH_FORMS(NPULENS_FORM, ReduceAll, kAll, (uint8_t, float), )
#undef NPULENS_COMPARABLE
#undef NPULENS_FORM

// Rows are `inner` apart, and `n` of each count.
struct SumParams {
  uint32_t outter = 1, inner, n;
};
struct MeanParams {
  uint32_t outter = 1, inner, n;
};

#define NPULENS_FORM(workspace, ...)                                                                     \
  template <class T, int32_t reduceDim = -1, bool isReuseSource = false, bool isBasicBlock = false>      \
  void Sum(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ const SumParams& shape) {   \
    NPULENS_REQUIRE_TYPE(Sum, T, half, float);                                                           \
    npulens::highlevel::sum_each_row("Sum", dst, src, {shape.outter, shape.inner, shape.n},              \
                                     npulens::dtype_of<T>(), false, workspace);                          \
  }                                                                                                      \
  template <class T, class U = T, bool isReuseSource = false, bool isBasicBlock = false,                 \
            int32_t reduceDim = -1>                                                                      \
  void Mean(const LocalTensor<T>& dst, const LocalTensor<T>& src, __VA_ARGS__ const MeanParams& shape) { \
    static_assert(npulens::is_one_of<U(T), half(half), float(half), float(float)>,                       \
                  "Mean takes half or float, and an accType at least as wide.");                         \
    npulens::highlevel::sum_each_row("Mean", dst, src, {shape.outter, shape.inner, shape.n},             \
                                     npulens::dtype_of<U>(), true, workspace);                           \
  }                                                                                                      \
  template <class T, bool isReuseSource = false>                                                         \
  void ReduceXorSum(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,   \
                    __VA_ARGS__ uint32_t calCount) {                                                     \
    NPULENS_REQUIRE_TYPE(ReduceXorSum, T, int16_t);                                                      \
    npulens::highlevel::sum_of_xor(dst, src0, src1, calCount, isReuseSource, workspace);                 \
  }
NPULENS_BOTH_FORMS(NPULENS_FORM, )
#undef NPULENS_FORM

}  // namespace AscendC
