// Comparing tensors into bits, and selecting by those bits.
#pragma once

#include "basic/vector_forms.h"

#define NPULENS_COMPARED_TYPES \
  half, float,                 \
      int32_t NPULENS_WIDER(NPULENS_INT8S, int16_t, NPULENS_UINTS, bfloat16_t, NPULENS_INT64S, double)
#define NPULENS_SELECTED_TYPES                                                                          \
  half, float NPULENS_WIDER(NPULENS_INT8S, int16_t, int32_t, NPULENS_UINTS, bfloat16_t, NPULENS_INT64S, \
                            NPULENS_COMPLEX)

namespace AscendC {

enum class CMPMODE : uint8_t { LT, GT, EQ, LE, GE, NE };
enum class SELMODE : uint8_t { VSEL_CMPMASK_SPR, VSEL_TENSOR_SCALAR_MODE, VSEL_TENSOR_TENSOR_MODE };

template <class T, class U>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE cmpMode, uint32_t count) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Compare, T, NPULENS_COMPARED_TYPES);
  compare(Relation(cmpMode), first(int32_t(count)), dst.place(), stream(src0), stream(src1));
}

template <class T, class U, bool isSetMask = true>
void Compare(const LocalTensor<U>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
             CMPMODE cmpMode, npulens::vec::MaskArgument mask, uint8_t repeatTime,
             const BinaryRepeatParams& params) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Compare, T, NPULENS_COMPARED_TYPES);
  compare(Relation(cmpMode), mask.over<isSetMask, T>(repeatTime), dst.place(), src0_of(src0, params),
          src1_of(src1, params));
}

// Into the compare register.
template <class T, bool isSetMask = true>
void Compare(const LocalTensor<T>& src0, const LocalTensor<T>& src1, CMPMODE cmpMode,
             npulens::vec::MaskArgument mask, const BinaryRepeatParams& params) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Compare, T, half, float);
  compare_to_register(Relation(cmpMode), mask.over<isSetMask, T>(1), src0_of(src0, params),
                      src1_of(src1, params));
}

#define NPULENS_COMPARE_SCALAR(api)                                                                     \
  template <class T, class U>                                                                           \
  void api(const LocalTensor<U>& dst, const LocalTensor<T>& src0, PrimT<T> src1Scalar, CMPMODE cmpMode, \
           uint32_t count) {                                                                            \
    using namespace npulens::vec;                                                                       \
    NPULENS_REQUIRE_TYPE(api, T, NPULENS_COMPARED_TYPES);                                               \
    compare_scalar(Relation(cmpMode), first(int32_t(count)), dst.place(), stream(src0),                 \
                   scalar_bits(src1Scalar));                                                            \
  }                                                                                                     \
  template <class T, class U, bool isSetMask = true>                                                    \
  void api(const LocalTensor<U>& dst, const LocalTensor<T>& src0, PrimT<T> src1Scalar, CMPMODE cmpMode, \
           npulens::vec::MaskArgument mask, uint8_t repeatTime, const UnaryRepeatParams& params) {      \
    using namespace npulens::vec;                                                                       \
    NPULENS_REQUIRE_TYPE(api, T, NPULENS_COMPARED_TYPES);                                               \
    compare_scalar(Relation(cmpMode), mask.over<isSetMask, T>(repeatTime), dst.place(),                 \
                   src_of(src0, params), scalar_bits(src1Scalar));                                      \
  }
NPULENS_COMPARE_SCALAR(Compares)
NPULENS_COMPARE_SCALAR(CompareScalar)
#undef NPULENS_COMPARE_SCALAR

// `dst = src0 < src1` covers all of src0.
#define NPULENS_RELATION(symbol, mode)                                                      \
  template <class T>                                                                        \
  auto operator symbol(const LocalTensor<T>& src0, const LocalTensor<T>& src1) {            \
    return npulens::vec::Formula{                                                           \
        [=](const auto& dst) { Compare(dst, src0, src1, CMPMODE::mode, src0.GetSize()); }}; \
  }
NPULENS_RELATION(<, LT)
NPULENS_RELATION(>, GT)
NPULENS_RELATION(==, EQ)
NPULENS_RELATION(<=, LE)
NPULENS_RELATION(>=, GE)
NPULENS_RELATION(!=, NE)
#undef NPULENS_RELATION

template <class T>
void GetCmpMask(const LocalTensor<T>& dst) {
  npulens::vec::store_compare_register(dst.place());
}

template <class T>
void SetCmpMask(const LocalTensor<T>& src) {
  npulens::vec::load_compare_register(src.place());
}

template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE selMode, uint32_t count) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Select, T, NPULENS_SELECTED_TYPES);
  select_tensors(Selection(selMode), first(int32_t(count)), stream(dst), selMask.place(), stream(src0),
                 stream(src1));
}

template <class T, class U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            const LocalTensor<T>& src1, SELMODE selMode, npulens::vec::MaskArgument mask, uint8_t repeatTime,
            const BinaryRepeatParams& params) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Select, T, NPULENS_SELECTED_TYPES);
  select_tensors(Selection(selMode), mask.over<isSetMask, T>(repeatTime), dst_of(dst, params),
                 selMask.place(), src0_of(src0, params), src1_of(src1, params));
}

// With a scalar there is only one mode.
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            PrimT<T> src1, SELMODE, uint32_t count) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Select, T, NPULENS_SELECTED_TYPES);
  select_scalar(first(int32_t(count)), stream(dst), selMask.place(), stream(src0), scalar_bits(src1));
}

template <class T, class U, bool isSetMask = true>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            PrimT<T> src1, SELMODE, npulens::vec::MaskArgument mask, uint8_t repeatTime,
            const BinaryRepeatParams& params) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Select, T, NPULENS_SELECTED_TYPES);
  select_scalar(mask.over<isSetMask, T>(repeatTime), dst_of(dst, params), selMask.place(),
                src0_of(src0, params), scalar_bits(src1));
}

// These two follow SetVectorMask and SetCmpMask.
template <class T, class U>
void Select(const LocalTensor<T>& dst, const LocalTensor<U>& selMask, const LocalTensor<T>& src0,
            uint8_t repeatTime, const BinaryRepeatParams& params) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Select, T, NPULENS_SELECTED_TYPES);
  select(Selection::kOrScalar, as_masked(repeatTime), dst_of(dst, params), src0_of(src0, params),
         stream(selMask));
}

template <class T, SELMODE selMode>
void Select(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
            uint8_t repeatTime, const BinaryRepeatParams& params) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Select, T, NPULENS_SELECTED_TYPES);
  static_assert(selMode != SELMODE::VSEL_TENSOR_SCALAR_MODE, "Select with two tensors has modes 0 and 2.");
  select(Selection(selMode), as_masked(repeatTime), dst_of(dst, params), src0_of(src0, params),
         src1_of(src1, params));
}

}  // namespace AscendC
