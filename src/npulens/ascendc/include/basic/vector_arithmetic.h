// Element-wise arithmetic and logic. Each family of calls is one macro, and tables list them.
#pragma once

#include "basic/vector_forms.h"

// dav-3510 flushes subnormals unless a config of basic/vector_extras.h says otherwise.

// `types` is the call's template parameters, in brackets. T is the destination's, and U the sources'.
// Operators pass these calls as function pointers, so each must be able to take the manual's exact
// parameters.
#define NPULENS_BINARY_FORMS(api, opcode, types, U, check)                                             \
  template <NPULENS_UNWRAP types>                                                                      \
  void api(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,          \
           const int32_t& count) {                                                                     \
    using namespace npulens::vec;                                                                      \
    check;                                                                                             \
    binary(npulens::Opcode::opcode, first(count), stream(dst), stream(src0), stream(src1), {kIs3510}); \
  }                                                                                                    \
  NPULENS_BINARY_MASK_FORM(api, opcode, types, U, check)

#define NPULENS_BINARY_MASK_FORM(api, opcode, types, U, check)                                           \
  template <NPULENS_UNWRAP types, bool isSetMask = true, class Mask>                                     \
  void api(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, Mask mask, \
           uint8_t repeatTime, const BinaryRepeatParams& params) {                                       \
    using namespace npulens::vec;                                                                        \
    check;                                                                                               \
    binary(npulens::Opcode::opcode, MaskArgument(mask).over<isSetMask, T, U>(repeatTime),                \
           dst_of(dst, params), src0_of(src0, params), src1_of(src1, params), {kIs3510});                \
  }

#define NPULENS_BINARY(api, opcode, ...) \
  NPULENS_BINARY_FORMS(api, opcode, (class T), T, NPULENS_REQUIRE_TYPE(api, T, __VA_ARGS__))

#define NPULENS_MIXED_BINARY(api, opcode, ...) \
  NPULENS_BINARY_FORMS(api, opcode, (class T, class U), U, NPULENS_REQUIRE_PAIR(api, __VA_ARGS__))

#if __NPU_ARCH__ == 3510
#define NPULENS_BITWISE(api, opcode) \
  NPULENS_BINARY(api, opcode, NPULENS_INT8S, int16_t, int32_t, NPULENS_UINTS, NPULENS_INT64S)
#define NPULENS_BITWISE_LANE PrimT<T>
#else
// These also take 32-bit integers with a count, but as on the device it still counts 16-bit lanes.
#define NPULENS_BITWISE_LANE uint16_t
#define NPULENS_BITWISE(api, opcode)                                                             \
  template <class T>                                                                             \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,    \
           const int32_t& count) {                                                               \
    using namespace npulens::vec;                                                                \
    NPULENS_REQUIRE_TYPE(api, T, int16_t, uint16_t, int32_t, uint32_t);                          \
    constexpr auto kLanes = npulens::DType::kUint16;                                             \
    binary(npulens::Opcode::opcode, first(count), {dst.place(), kLanes}, {src0.place(), kLanes}, \
           {src1.place(), kLanes});                                                              \
  }                                                                                              \
  NPULENS_BINARY_MASK_FORM(api, opcode, (class T), T, NPULENS_REQUIRE_TYPE(api, T, int16_t, uint16_t))
#endif

#define NPULENS_UNARY(api, opcode, ...)                                                                    \
  template <class T>                                                                                       \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {                   \
    using namespace npulens::vec;                                                                          \
    NPULENS_REQUIRE_TYPE(api, T, __VA_ARGS__);                                                             \
    unary(npulens::Opcode::opcode, first(count), stream(dst), stream(src), {kIs3510});                     \
  }                                                                                                        \
  template <class T, bool isSetMask = true, class Mask>                                                    \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src, Mask mask, uint8_t repeatTime,            \
           const UnaryRepeatParams& params) {                                                              \
    using namespace npulens::vec;                                                                          \
    NPULENS_REQUIRE_TYPE(api, T, __VA_ARGS__);                                                             \
    unary(npulens::Opcode::opcode, MaskArgument(mask).over<isSetMask, T>(repeatTime), dst_of(dst, params), \
          src_of(src, params), {kIs3510});                                                                 \
  }

#define NPULENS_SCALAR_FORMS(api, opcode, types, U, check)                                                 \
  template <NPULENS_UNWRAP types, bool isSetMask = true>                                                   \
  void api(const LocalTensor<T>& dst, const LocalTensor<U>& src, const PrimT<U>& scalarValue,              \
           const int32_t& count) {                                                                         \
    using namespace npulens::vec;                                                                          \
    check;                                                                                                 \
    with_scalar(npulens::Opcode::opcode, isSetMask || kIs3510 ? first(count) : as_masked(1), stream(dst),  \
                stream(src), scalar_bits(scalarValue), Refinements{kIs3510});                              \
  }                                                                                                        \
  template <NPULENS_UNWRAP types, bool isSetMask = true, class Mask>                                       \
  void api(const LocalTensor<T>& dst, const LocalTensor<U>& src, const PrimT<U>& scalarValue, Mask mask,   \
           uint8_t repeatTime, const UnaryRepeatParams& params) {                                          \
    using namespace npulens::vec;                                                                          \
    check;                                                                                                 \
    with_scalar(npulens::Opcode::opcode, MaskArgument(mask).over<isSetMask, T, U>(repeatTime),             \
                dst_of(dst, params), src_of(src, params), scalar_bits(scalarValue), Refinements{kIs3510}); \
  }

// A call may also name the scalar's type after the tensors'.
#define NPULENS_SCALAR(api, opcode, ...)                                                     \
  NPULENS_SCALAR_FORMS(api, opcode, (class T), T, NPULENS_REQUIRE_TYPE(api, T, __VA_ARGS__)) \
  NPULENS_SCALAR_FORMS(api, opcode, (class T, class Scalar), T, NPULENS_REQUIRE_TYPE(api, T, __VA_ARGS__))

// `dst = src0 + src1` covers all of dst, in lanes of `Lane`.
#define NPULENS_OPERATOR(symbol, api, Lane)                                                        \
  template <class T>                                                                               \
  auto operator symbol(const LocalTensor<T>& src0, const LocalTensor<T>& src1) {                   \
    return npulens::vec::Formula{                                                                  \
        [=](const LocalTensor<T>& dst) { api(dst, src0, src1, dst.GetLength() / sizeof(Lane)); }}; \
  }

#define NPULENS_SHIFTED_TYPES int16_t, int32_t, NPULENS_UINTS NPULENS_WIDER(NPULENS_INT8S, NPULENS_INT64S)

namespace AscendC {

#define NPULENS_ELEMENTWISE(FORM, api, opcode, value, ...) NPULENS_##FORM(api, opcode, __VA_ARGS__)
#include "basic/elementwise_table.h"
#undef NPULENS_ELEMENTWISE

// These take only integers, or are steps of the table's instructions.
NPULENS_UNARY(Not, kVnot, int16_t,
              uint16_t NPULENS_WIDER(NPULENS_INT8S, half, float, int32_t, uint32_t, NPULENS_INT64S))

NPULENS_BINARY(AddRelu, kVaddrelu, half, float, int16_t NPULENS_WIDER(NPULENS_INT64S))
NPULENS_BINARY(SubRelu, kVsubrelu, half, float, int16_t NPULENS_WIDER(NPULENS_INT64S))
NPULENS_BINARY(FusedMulAdd, kVmadd, half, float NPULENS_WIDER(bfloat16_t, NPULENS_INT64S))
NPULENS_BINARY(MulAddRelu, kVmaddrelu, half, float NPULENS_WIDER(NPULENS_INT64S))
NPULENS_BINARY(FusedMulAddRelu, kVmaddrelu, half, float NPULENS_WIDER(NPULENS_INT64S))
NPULENS_BITWISE(And, kVand)
NPULENS_BITWISE(Or, kVor)

NPULENS_MIXED_BINARY(MulAddDst, kVmla, half(half), float(float),
                     float(half) NPULENS_WIDER(int64_t(int64_t), uint64_t(uint64_t)))
NPULENS_MIXED_BINARY(MulCast, kVmulconv, int8_t(half),
                     uint8_t(half) NPULENS_WIDER(float(int64_t), int32_t(int64_t)))
NPULENS_MIXED_BINARY(AddReluCast, kVaddreluconv, half(float), int8_t(half),
                     int8_t(int16_t) NPULENS_WIDER(float(int64_t), int32_t(int64_t)))
NPULENS_MIXED_BINARY(SubReluCast, kVsubreluconv, half(float), int8_t(half),
                     int8_t(int16_t) NPULENS_WIDER(float(int64_t), int32_t(int64_t)))

NPULENS_SCALAR(ShiftLeft, kVshl, NPULENS_SHIFTED_TYPES)
NPULENS_SCALAR(ShiftRight, kVshr, NPULENS_SHIFTED_TYPES)
NPULENS_SCALAR_FORMS(Axpy, kVaxpy, (class T, class U), U,
                     NPULENS_REQUIRE_PAIR(Axpy, half(half), float(float),
                                          float(half) NPULENS_WIDER(bfloat16_t(bfloat16_t), int64_t(int64_t),
                                                                    uint64_t(uint64_t))))

#if __NPU_ARCH__ == 3510
NPULENS_SCALAR(Subs, kVsub, half, float, int16_t, int32_t, bfloat16_t, NPULENS_INT64S, NPULENS_COMPLEX)
NPULENS_SCALAR(Divs, kVdiv, half, float, NPULENS_INT64S, NPULENS_COMPLEX)
NPULENS_SCALAR(Ands, kVand, int16_t, uint16_t, NPULENS_INT64S)
NPULENS_SCALAR(Ors, kVor, int16_t, uint16_t, NPULENS_INT64S)
#endif

NPULENS_OPERATOR(+, Add, PrimT<T>)
NPULENS_OPERATOR(-, Sub, PrimT<T>)
NPULENS_OPERATOR(*, Mul, PrimT<T>)
NPULENS_OPERATOR(/, Div, PrimT<T>)
NPULENS_OPERATOR(&, And, NPULENS_BITWISE_LANE)
NPULENS_OPERATOR(|, Or, NPULENS_BITWISE_LANE)

template <class T, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PrimT<T>& scalarValue,
                npulens::vec::MaskArgument mask, uint8_t repeatTime, const UnaryRepeatParams& params,
                bool roundEn) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(ShiftRight, T, NPULENS_SHIFTED_TYPES);
  with_scalar(npulens::Opcode::kVshr, mask.over<isSetMask, T>(repeatTime), dst_of(dst, params),
              src_of(src, params), scalar_bits(scalarValue), Refinements{kIs3510, roundEn});
}
template <class T, class Scalar, bool isSetMask = true>
void ShiftRight(const LocalTensor<T>& dst, const LocalTensor<T>& src, const PrimT<T>& scalarValue,
                npulens::vec::MaskArgument mask, uint8_t repeatTime, const UnaryRepeatParams& params,
                bool roundEn) {
  ShiftRight<T, isSetMask>(dst, src, scalarValue, mask, repeatTime, params, roundEn);
}

template <class T>
void BilinearInterpolation(const LocalTensor<T>& dst, const LocalTensor<T>& src0,
                           const LocalTensor<uint32_t>& src0Offset, const LocalTensor<T>& src1,
                           npulens::vec::MaskArgument mask, uint8_t hRepeat, bool repeatMode,
                           uint16_t dstBlkStride, uint16_t vROffset, uint8_t vRepeat,
                           const LocalTensor<uint8_t>& sharedTmpBuffer) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(BilinearInterpolation, T, half);
  constexpr uint32_t kBlockLanes = ONE_BLK_SIZE / sizeof(half);
  if (vROffset % kBlockLanes)
    npulens::fault("misaligned", "vROffset is %u, but it must be a multiple of %u elements.", vROffset,
                   kBlockLanes);
  interpolate(mask.over<true, T>(vRepeat), stream(dst, dstBlkStride, vROffset / kBlockLanes),
              {src0.place(), src0Offset.place(), src1.place(), sharedTmpBuffer.place(), hRepeat, repeatMode});
}

}  // namespace AscendC

#undef NPULENS_BINARY_FORMS
#undef NPULENS_BINARY_MASK_FORM
#undef NPULENS_BINARY
#undef NPULENS_MIXED_BINARY
#undef NPULENS_BITWISE
#undef NPULENS_BITWISE_LANE
#undef NPULENS_UNARY
#undef NPULENS_SCALAR_FORMS
#undef NPULENS_SCALAR
#undef NPULENS_OPERATOR
#undef NPULENS_SHIFTED_TYPES
