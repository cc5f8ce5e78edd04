// The bitwise, logical and choosing calls of dav-3510, its further maths, and PhiloxRandom.
#pragma once

#include "basic/vector_forms.h"
#include "highlevel/forms.h"
#include "highlevel/functions.h"
#include "highlevel/register_calls.h"

namespace npulens::highlevel {

template <class T, class Element>
Source source_of(const AscendC::LocalTensor<Element>& tensor, bool is_single = false) {
  static_assert(std::is_same_v<T, Element>, "The tensors of this call must have one type.");
  return {tensor, 0, is_single};
}
template <class T, class Number>
Source source_of(const Number& number, bool = true) {
  return {{{}, dtype_of<T>()}, scalar_bits(T(number)), true};
}

template <class Operand>
struct ElementOf {
  using Type = Operand;
};
template <class Element>
struct ElementOf<AscendC::LocalTensor<Element>> {
  using Type = Element;
};
using vec::is_tensor;

}  // namespace npulens::highlevel

#define NPULENS_OF(T) const LocalTensor<T>&
#define NPULENS_CONFIG(name, NAME, ...) \
  struct name##Config {                 \
    bool isReuseSource;                 \
    __VA_ARGS__                         \
  };                                    \
  inline constexpr name##Config DEFAULT_##NAME##_CONFIG{};
#define NPULENS_CONFIGURED(name, NAME, ...)                                    \
  template <const name##Config& config = DEFAULT_##NAME##_CONFIG, __VA_ARGS__> \
  NPULENS_NAMED

#define NPULENS_BITWISE(name, NAME, op, second, ...)                                    \
  NPULENS_CONFIG(name, NAME, )                                                          \
  NPULENS_CONFIGURED(name, NAME, class T)                                               \
  void name(NPULENS_OF(T) dst, NPULENS_OF(T) src, __VA_ARGS__ uint32_t count) {         \
    static_assert(std::is_integral_v<T>, #name " takes integers.");                     \
    npulens::highlevel::combine_bits(npulens::RegisterOp::op, dst, src, second, count); \
  }
#define NPULENS_LOGICAL(name, NAME, op, second, ...)                                          \
  NPULENS_CONFIG(name, NAME, )                                                                \
  NPULENS_CONFIGURED(name, NAME, class T, class U)                                            \
  void name(NPULENS_OF(T) dst, NPULENS_OF(U) src, __VA_ARGS__ uint32_t count) {               \
    NPULENS_REQUIRE_TYPE(name, T, bool);                                                      \
    npulens::highlevel::combine_truths(npulens::RegisterOp::op, dst, {src}, {second}, count); \
  }
// Of two tensors, the config says which stands for its first element.
#define NPULENS_LOGICAL_WITH_SCALAR(name, NAME, op)                                                 \
  NPULENS_CONFIG(name, NAME, int8_t scalarTensorIndex = 1;)                                         \
  NPULENS_CONFIGURED(name, NAME, class T, class U, class S)                                         \
  void name(NPULENS_OF(T) dst, const U& src0, const S& src1, uint32_t count) {                      \
    using namespace npulens::highlevel;                                                             \
    NPULENS_REQUIRE_TYPE(name, T, bool);                                                            \
    static_assert(is_tensor<U> || is_tensor<S>, #name " needs a tensor among its sources.");        \
    using Element = typename ElementOf<std::conditional_t<is_tensor<U>, U, S>>::Type;               \
    combine_truths(npulens::RegisterOp::op, dst,                                                    \
                   source_of<Element>(src0, is_tensor<S> && config.scalarTensorIndex == 0),         \
                   source_of<Element>(src1, is_tensor<U> && config.scalarTensorIndex == 1), count); \
  }

namespace AscendC {

// clang-format off
NPULENS_BITWISE(BitwiseAnd, BITWISE_AND, kVand, src1, NPULENS_OF(T) src1, )
NPULENS_BITWISE(BitwiseOr, BITWISE_OR, kVor, src1, NPULENS_OF(T) src1, )
NPULENS_BITWISE(BitwiseXor, BITWISE_XOR, kVxor, src1, NPULENS_OF(T) src1, )
NPULENS_BITWISE(BitwiseNot, BITWISE_NOT, kVnot, {}, )
NPULENS_LOGICAL(LogicalAnd, LOGICAL_AND, kVand, src1, NPULENS_OF(U) src1, )
NPULENS_LOGICAL(LogicalOr, LOGICAL_OR, kVor, src1, NPULENS_OF(U) src1, )
NPULENS_LOGICAL(LogicalXor, LOGICAL_XOR, kVxor, src1, NPULENS_OF(U) src1, )
NPULENS_LOGICAL(LogicalNot, LOGICAL_NOT, kVnot, , )
NPULENS_LOGICAL_WITH_SCALAR(LogicalAnds, LOGICAL_ANDS, kVand)
NPULENS_LOGICAL_WITH_SCALAR(LogicalOrs, LOGICAL_ORS, kVor)

NPULENS_CONFIG(Clamp, CLAMP, )
NPULENS_CONFIG(Fma, FMA, )
NPULENS_CONFIG(IsInf, IS_INF, )
NPULENS_CONFIG(IsNan, IS_NAN, )
NPULENS_CONFIG(Rint, RINT, )
NPULENS_CONFIG(SinCos, SINCOS, )

NPULENS_CONFIGURED(Clamp, CLAMP, class T, class U, class S)
void Clamp(NPULENS_OF(T) dst, NPULENS_OF(T) src, const U& min, const S& max, uint32_t count) {
  // clang-format on
  using npulens::highlevel::source_of;
  npulens::highlevel::clamp(dst, src, source_of<T>(min), source_of<T>(max), count);
}

template <class T, class U, class S, class V>
void Where(NPULENS_OF(T) dst, const U& src0, const S& src1, NPULENS_OF(V) condition, uint32_t count) {
  using npulens::highlevel::source_of;
  NPULENS_REQUIRE_TYPE(Where, V, bool);
  npulens::highlevel::select_where(dst, source_of<T>(src0), source_of<T>(src1), condition, count);
}

#define NPULENS_CLASSIFY(name, wanted)                                                                      \
  NPULENS_REQUIRE_PAIR(name, bool(half), bool(bfloat16_t), bool(float), half(half), bfloat16_t(bfloat16_t), \
                       float(float));                                                                       \
  npulens::highlevel::classify(npulens::highlevel::NumberClass::wanted, dst, src, count)

template <class U, class T>
void IsFinite(NPULENS_OF(T) dst, NPULENS_OF(U) src, uint32_t count) {
  NPULENS_CLASSIFY(IsFinite, kFinite);
}

// None of these touches its sharedTmpBuffer.
#define NPULENS_FORM(workspace, ...)                                                                       \
  NPULENS_CONFIGURED(IsInf, IS_INF, class T, class U)                                                      \
  void IsInf(NPULENS_OF(T) dst, NPULENS_OF(U) src, __VA_ARGS__ uint32_t count) {                           \
    NPULENS_CLASSIFY(IsInf, kInfinite);                                                                    \
  }                                                                                                        \
  NPULENS_CONFIGURED(IsNan, IS_NAN, class T, class U)                                                      \
  void IsNan(NPULENS_OF(T) dst, NPULENS_OF(U) src, __VA_ARGS__ uint32_t count) {                           \
    NPULENS_CLASSIFY(IsNan, kNan);                                                                         \
  }                                                                                                        \
  NPULENS_CONFIGURED(Fma, FMA, class T)                                                                    \
  void Fma(NPULENS_OF(T) dst, NPULENS_OF(T) src0, NPULENS_OF(T) src1, NPULENS_OF(T) src2,                  \
           __VA_ARGS__ uint32_t count) {                                                                   \
    NPULENS_REQUIRE_TYPE(Fma, T, half, float);                                                             \
    npulens::highlevel::multiply_add(dst, src0, src1, src2, count);                                        \
  }                                                                                                        \
  NPULENS_CONFIGURED(Rint, RINT, class T)                                                                  \
  void Rint(NPULENS_OF(T) dst, NPULENS_OF(T) src, __VA_ARGS__ uint32_t count) {                            \
    NPULENS_REQUIRE_TYPE(Rint, T, half, float);                                                            \
    npulens::highlevel::evaluate({"Rint", npulens::highlevel::formulas::Round, dst, src}, count);          \
  }                                                                                                        \
  NPULENS_CONFIGURED(SinCos, SINCOS, class T)                                                              \
  void SinCos(NPULENS_OF(T) sines, NPULENS_OF(T) cosines, NPULENS_OF(T) src, __VA_ARGS__ uint32_t count) { \
    NPULENS_REQUIRE_TYPE(SinCos, T, half, float);                                                          \
    npulens::highlevel::sine_and_cosine(sines, cosines, src, count);                                       \
  }
NPULENS_BOTH_FORMS(NPULENS_FORM, )

using PhiloxKey = uint32_t[2];
using PhiloxCounter = uint32_t[4];
struct PhiloxRandomParams {
  uint32_t stride, row, column;
};

template <uint16_t Rounds = 7, class T>
void PhiloxRandom(NPULENS_OF(T) dst, const PhiloxKey& key, const PhiloxCounter& counter,
                  const PhiloxRandomParams& params) {
  static_assert(Rounds == 7 || Rounds == 10, "PhiloxRandom takes 7 or 10 rounds.");
  NPULENS_REQUIRE_TYPE(PhiloxRandom, T, uint32_t, int32_t, float);
  npulens::highlevel::fill_random(dst, {Rounds, key, counter, params.stride, params.row, params.column});
}
template <uint16_t Rounds = 7, class T>
void PhiloxRandom(NPULENS_OF(T) dst, const PhiloxKey& key, const PhiloxCounter& counter, uint16_t count) {
  PhiloxRandom<Rounds>(dst, key, counter, {count, 1, count});
}

}  // namespace AscendC

#undef NPULENS_OF
#undef NPULENS_CONFIG
#undef NPULENS_CONFIGURED
#undef NPULENS_BITWISE
#undef NPULENS_LOGICAL
#undef NPULENS_LOGICAL_WITH_SCALAR
#undef NPULENS_CLASSIFY
#undef NPULENS_FORM
