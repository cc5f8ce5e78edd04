// Choosing by a mask that has an element, or for DropOut a bit, for each element of a matrix.
#pragma once

#include "basic/vector_forms.h"
#include "highlevel/forms.h"
#include "highlevel/tensor_calls.h"

namespace AscendC {

struct SelectWithBytesMaskShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};
struct DropOutShapeInfo {
  uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0;
};

#define NPULENS_SELECT(api, zero_takes_source, ...)                                                     \
  template <class T, class U, bool isReuseMask = true>                                                  \
  void api(const LocalTensor<T>& dst, __VA_ARGS__, const LocalTensor<U>& mask,                          \
           const LocalTensor<uint8_t>& sharedTmpBuffer, const SelectWithBytesMaskShapeInfo& info) {     \
    NPULENS_REQUIRE_TYPE(api, T, half, float);                                                          \
    static_assert(std::is_integral_v<U> && sizeof(U) <= 4, #api " takes a mask of bools or integers."); \
    npulens::highlevel::select_by_mask(                                                                 \
        dst, src, scalar, zero_takes_source,                                                            \
        {mask, info.firstAxis, info.srcLastAxis, info.maskLastAxis, isReuseMask}, sharedTmpBuffer);     \
  }
#define NPULENS_SELECTS(api)                                            \
  NPULENS_SELECT(api, true, const LocalTensor<T>& src, PrimT<T> scalar) \
  NPULENS_SELECT(api, false, PrimT<T> scalar, const LocalTensor<T>& src)
NPULENS_SELECTS(Select)
NPULENS_SELECTS(SelectWithBytesMask)
#undef NPULENS_SELECTS
#undef NPULENS_SELECT

#define NPULENS_FORM(workspace, ...)                                                                      \
  template <class T, bool isInitBitMode = false, uint32_t dropOutMode = 0>                                \
  void DropOut(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint8_t>& mask,    \
               __VA_ARGS__ float keepProb, const DropOutShapeInfo& info) {                                \
    NPULENS_REQUIRE_TYPE(DropOut, T, half, float NPULENS_WIDER(bfloat16_t));                              \
    static_assert(dropOutMode <= 4, "DropOut has modes 0 to 4.");                                         \
    npulens::highlevel::drop_out(dst, src, keepProb, dropOutMode,                                         \
                                 {mask, info.firstAxis, info.srcLastAxis, info.maskLastAxis}, workspace); \
  }
NPULENS_BOTH_FORMS(NPULENS_FORM, )
#undef NPULENS_FORM

}  // namespace AscendC
