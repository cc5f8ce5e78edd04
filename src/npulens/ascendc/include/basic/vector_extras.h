// The vector calls that only dav-3510 has, and the configs that choose its precision.
#pragma once

#include "basic/precision.h"
#include "basic/vector_cast.h"
#include "basic/vector_move.h"
#include "npulens/vector_extras.h"

namespace npulens::vec {

template <class Algo>
constexpr bool flushes(Algo algo) {
  return algo == Algo::INTRINSIC || algo == Algo::PRECISION_1ULP_FTZ_TRUE;
}
constexpr bool flushes(AscendC::DivAlgo algo) { return algo < AscendC::DivAlgo::PRECISION_0ULP_FTZ_FALSE; }

}  // namespace npulens::vec

namespace AscendC {

using npulens::Complex;

// ---- Precision. Results are always the nearest that npulens can give, so only the subnormals differ ----

#define NPULENS_CONFIG(api, NAME)          \
  struct api##Config {                     \
    api##Algo algo = api##Algo::INTRINSIC; \
  };                                       \
  inline constexpr api##Config DEFAULT_##NAME##_CONFIG{};

#define NPULENS_PRECISE_UNARY(api, NAME, opcode)                                                    \
  NPULENS_CONFIG(api, NAME)                                                                         \
  template <class T, const api##Config& config>                                                     \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {            \
    using namespace npulens::vec;                                                                   \
    unary(npulens::Opcode::opcode, first(count), stream(dst), stream(src), {flushes(config.algo)}); \
  }                                                                                                 \
  template <class T, bool isSetMask, const api##Config& config>                                     \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src, npulens::vec::MaskArgument mask,   \
           uint8_t repeatTime, const UnaryRepeatParams& params) {                                   \
    using namespace npulens::vec;                                                                   \
    unary(npulens::Opcode::opcode, mask.over<isSetMask, T>(repeatTime), dst_of(dst, params),        \
          src_of(src, params), {flushes(config.algo)});                                             \
  }
NPULENS_PRECISE_UNARY(Exp, EXP, kVexp)
NPULENS_PRECISE_UNARY(Ln, LN, kVln)
NPULENS_PRECISE_UNARY(Reciprocal, RECIPROCAL, kVrec)
NPULENS_PRECISE_UNARY(Sqrt, SQRT, kVsqrt)
NPULENS_PRECISE_UNARY(Rsqrt, RSQRT, kVrsqrt)
NPULENS_CONFIG(Div, DIV)
#undef NPULENS_PRECISE_UNARY
#undef NPULENS_CONFIG

template <class T, const DivConfig& config>
void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
         const int32_t& count) {
  using namespace npulens::vec;
  binary(npulens::Opcode::kVdiv, first(count), stream(dst), stream(src0), stream(src1),
         {flushes(config.algo)});
}

template <class T, bool isSetMask, const DivConfig& config>
void Div(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<T>& src1,
         npulens::vec::MaskArgument mask, uint8_t repeatTime, const BinaryRepeatParams& params) {
  using namespace npulens::vec;
  binary(npulens::Opcode::kVdiv, mask.over<isSetMask, T>(repeatTime), dst_of(dst, params),
         src0_of(src0, params), src1_of(src1, params), {flushes(config.algo)});
}

// ---- Element by element ----

// `then` is a second opcode, or nothing.
#define NPULENS_NAMED_BINARY(api, opcode, name, then, ...)                                    \
  template <class T, class U = T>                                                             \
  void api(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1, \
           uint32_t count) {                                                                  \
    using namespace npulens::vec;                                                             \
    using npulens::Opcode;                                                                    \
    NPULENS_REQUIRE_PAIR(api, __VA_ARGS__);                                                   \
    binary(Opcode::opcode, first(int32_t(count)), stream(dst), stream(src0), stream(src1),    \
           {false, false, then, Rounding::kNone, name});                                      \
  }
NPULENS_NAMED_BINARY(Prelu, kVlrelu, "VPRELU", {}, half(half), float(float))
NPULENS_NAMED_BINARY(AbsSub, kVsub, "VABSDIF", Opcode::kVabs, half(half), float(float))
NPULENS_NAMED_BINARY(ExpSub, kVsub, "VEXPDIF", Opcode::kVexp, half(half), float(float), float(half))
#undef NPULENS_NAMED_BINARY

// By a distance for each element.
#define NPULENS_SHIFT(api, opcode)                                                                         \
  template <class T, class U>                                                                              \
  void api(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<U>& src1,              \
           const int32_t& count) {                                                                         \
    using namespace npulens::vec;                                                                          \
    NPULENS_REQUIRE_TYPE(api, T, NPULENS_INT8S, int16_t, int32_t, NPULENS_UINTS, NPULENS_INT64S);          \
    static_assert(sizeof(PrimT<T>) == sizeof(PrimT<U>), #api "'s distances are as wide as its elements."); \
    binary(npulens::Opcode::opcode, first(count), stream(dst), stream(src0), stream(src1));                \
  }
NPULENS_SHIFT(ShiftLeft, kVshl)
NPULENS_SHIFT(ShiftRight, kVshr)
#undef NPULENS_SHIFT

template <class T>
void Neg(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Neg, T, half, float, int8_t, int16_t, int32_t, int64_t);
  with_scalar(npulens::Opcode::kVmuls, first(int32_t(count)), stream(dst), stream(src),
              scalar_bits(PrimT<T>(-1)), {false, false, {}, Rounding::kNone, "VNEG"});
}

template <class T, class Part>
void Abs(const LocalTensor<T>& dst, const LocalTensor<npulens::Complex<Part>>& src, const int32_t& count) {
  using namespace npulens::vec;
  static_assert(std::is_same_v<T, Part>, "Abs of a complex number has the type of its parts.");
  unary(npulens::Opcode::kVabs, first(count), stream(dst), stream(src));
}

template <class T, RoundMode roundMode>
void Truncate(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Truncate, T, half, float, bfloat16_t);
  static_assert(RoundMode::CAST_RINT <= roundMode && roundMode <= RoundMode::CAST_TRUNC,
                "Truncate has CAST_RINT, CAST_FLOOR, CAST_CEIL, CAST_ROUND and CAST_TRUNC.");
  round_off(first(int32_t(count)), stream(dst), stream(src), Rounding(roundMode));
}

template <class T, class U = float,
          std::enable_if_t<npulens::kSmallFloatType<T> != npulens::DType::kNone, int> = 0>
U Cast(T value) {
  return float(value);
}

// ---- With two destinations ----

#define NPULENS_PAIRS(api, instruction, ...)                                                          \
  template <class T>                                                                                  \
  void api(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src0,        \
           const LocalTensor<T>& src1, int32_t count) {                                               \
    using namespace npulens::vec;                                                                     \
    NPULENS_REQUIRE_TYPE(api, T, __VA_ARGS__);                                                        \
    instruction({dst0.place(), dst1.place()}, {src0.place(), src1.place()}, element_dtype<T>, count); \
  }
#define NPULENS_MOVED_TYPES \
  half, bfloat16_t, float, NPULENS_INT8S, int16_t, int32_t, NPULENS_UINTS, NPULENS_INT64S
NPULENS_PAIRS(Mull, multiply_long, int32_t, uint32_t)
NPULENS_PAIRS(Interleave, interleave, NPULENS_MOVED_TYPES)
NPULENS_PAIRS(DeInterleave, deinterleave, NPULENS_MOVED_TYPES)
#undef NPULENS_PAIRS

template <class T>
void DeInterleave(const LocalTensor<T>& dst0, const LocalTensor<T>& dst1, const LocalTensor<T>& src,
                  int32_t srcCount) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(DeInterleave, T, NPULENS_MOVED_TYPES);
  if (srcCount % 2)
    npulens::fault("bad-argument", "DeInterleave's srcCount is %d, but it must be even.", srcCount);
  deinterleave({dst0.place(), dst1.place()}, {src.place(), {}}, element_dtype<T>, srcCount / 2);
}

// ---- Moving ----

template <class T, bool isSetMask = true>
void Copy(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  using namespace npulens::vec;
  copy_lanes(first(int32_t(count)), stream(dst), stream(src));
}

// Of the source's first element.
template <class T>
void Duplicate(const LocalTensor<T>& dst, const LocalTensor<T>& src, const int32_t& count) {
  using namespace npulens::vec;
  Scalar scalar;
  scalar.element = src.place();
  duplicate(first(count), stream(dst), scalar);
}

template <class T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& dstOffset,
             uint32_t dstBaseAddr, uint32_t count) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Scatter, T, NPULENS_MOVED_TYPES);
  scatter(first(int32_t(count)), dst.place() + dstBaseAddr, stream(src), dstOffset.place());
}

template <class T>
void Scatter(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<uint32_t>& dstOffset,
             uint32_t dstBaseAddr, npulens::vec::MaskArgument mask, uint8_t repeatTime,
             uint8_t srcRepStride) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_TYPE(Scatter, T, NPULENS_MOVED_TYPES);
  scatter(mask.over<true, T>(repeatTime), dst.place() + dstBaseAddr, stream(src, 1, srcRepStride),
          dstOffset.place());
}
#undef NPULENS_MOVED_TYPES

}  // namespace AscendC
