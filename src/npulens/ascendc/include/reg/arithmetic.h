// Arithmetic, logic and comparison, lane by lane.
#pragma once

#include "reg/types.h"

namespace AscendC::Reg {

using AscendC::DivAlgo, AscendC::ExpAlgo, AscendC::SqrtAlgo;
using AscendC::LnAlgo, AscendC::Log10Algo, AscendC::Log2Algo, AscendC::LogAlgo;

struct ExpSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  ExpAlgo algo = ExpAlgo::INTRINSIC;
};
using LnSpecificMode = ExpSpecificMode;
using LogSpecificMode = ExpSpecificMode;
using Log2SpecificMode = ExpSpecificMode;
using Log10SpecificMode = ExpSpecificMode;

struct DivSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  DivAlgo algo = DivAlgo::INTRINSIC;
};
struct SqrtSpecificMode {
  MaskMergeMode mrgMode = MaskMergeMode::ZEROING;
  bool precisionMode = false;
  SqrtAlgo algo = SqrtAlgo::INTRINSIC;
};

}  // namespace AscendC::Reg

namespace npulens::reg {

constexpr Options options_of(AscendC::Reg::MaskMergeMode mode) { return {merges(mode)}; }

constexpr Options options_of(const AscendC::Reg::ExpSpecificMode* mode) {
  const bool keeps_subnormals = mode->algo == AscendC::ExpAlgo::PRECISION_1ULP_FTZ_FALSE;
  return {merges(mode->mrgMode), keeps_subnormals, keeps_subnormals};
}

constexpr Options options_of(const AscendC::Reg::DivSpecificMode* mode) {
  using Algo = AscendC::DivAlgo;
  const bool is_native = mode->algo == Algo::INTRINSIC || mode->algo == Algo::PRECISION_1ULP_FTZ_TRUE;
  return {merges(mode->mrgMode), mode->precisionMode || !is_native,
          mode->algo >= Algo::PRECISION_0ULP_FTZ_FALSE};
}

constexpr Options options_of(const AscendC::Reg::SqrtSpecificMode* mode) {
  using Algo = AscendC::SqrtAlgo;
  const bool precise =
      mode->precisionMode || (mode->algo != Algo::INTRINSIC && mode->algo != Algo::PRECISION_1ULP_FTZ_TRUE);
  return {merges(mode->mrgMode), precise, precise};
}

template <auto mode>
constexpr Options kOptions = options_of(mode);

}  // namespace npulens::reg

namespace AscendC::Reg {

#define NPULENS_ON_VECTORS                                                      \
  template <class T = DefaultType, auto mode = MaskMergeMode::ZEROING, class U, \
            npulens::reg::IfVector<U> = 0>                                      \
  NPULENS_INLINE void

#define NPULENS_UNARY(name, op)                                                                  \
  NPULENS_ON_VECTORS name(U& dstReg, const U& srcReg, const MaskReg& mask) {                     \
    npulens::reg::compute(npulens::RegisterOp::op, dstReg, srcReg, npulens::reg::Vector{}, mask, \
                          npulens::reg::kOptions<mode>);                                         \
  }
NPULENS_UNARY(Abs, kVabs)
NPULENS_UNARY(Exp, kVexp)
NPULENS_UNARY(Ln, kVln)
NPULENS_UNARY(Log, kVln)
NPULENS_UNARY(Neg, kVneg)
NPULENS_UNARY(Not, kVnot)
NPULENS_UNARY(Relu, kVrelu)
NPULENS_UNARY(Sqrt, kVsqrt)
#undef NPULENS_UNARY

NPULENS_ON_VECTORS Log2(U& dstReg, const U& srcReg, const MaskReg& mask) {
  npulens::reg::scaled_logarithm(dstReg, srcReg, 1.44269504f, mask, npulens::reg::kOptions<mode>);
}
NPULENS_ON_VECTORS Log10(U& dstReg, const U& srcReg, const MaskReg& mask) {
  npulens::reg::scaled_logarithm(dstReg, srcReg, 0.434294482f, mask, npulens::reg::kOptions<mode>);
}

template <class T = DefaultType, class U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING,
          class Part, const RegTrait& trait>
NPULENS_INLINE void Abs(RegTensor<Part>& dstReg, const RegTensor<npulens::Complex<Part>, trait>& srcReg,
                        const MaskReg& mask) {
  npulens::reg::compute(npulens::RegisterOp::kVabs, dstReg, srcReg, npulens::reg::Vector{}, mask,
                        npulens::reg::kOptions<mode>);
}

#define NPULENS_BINARY(name, op)                                                                \
  NPULENS_ON_VECTORS name(U& dstReg, const U& srcReg0, const U& srcReg1, const MaskReg& mask) { \
    npulens::reg::compute(npulens::RegisterOp::op, dstReg, srcReg0, srcReg1, mask,              \
                          npulens::reg::kOptions<mode>);                                        \
  }
NPULENS_BINARY(AbsSub, kVabsdif)
NPULENS_BINARY(Add, kVadd)
NPULENS_BINARY(And, kVand)
NPULENS_BINARY(Div, kVdiv)
NPULENS_BINARY(Max, kVmax)
NPULENS_BINARY(Min, kVmin)
NPULENS_BINARY(Mul, kVmul)
NPULENS_BINARY(MulAddDst, kVmula)
NPULENS_BINARY(MulDstAdd, kVmadd)
NPULENS_BINARY(Or, kVor)
NPULENS_BINARY(Prelu, kVprelu)
NPULENS_BINARY(Sub, kVsub)
NPULENS_BINARY(Xor, kVxor)
#undef NPULENS_BINARY
#undef NPULENS_ON_VECTORS

#define NPULENS_WITH_SCALAR(name, op)                                                                        \
  template <class T = DefaultType, class U, MaskMergeMode mode = MaskMergeMode::ZEROING, class S,            \
            npulens::reg::IfVector<S> = 0>                                                                   \
  NPULENS_INLINE void name(S& dstReg, const S& srcReg, U scalarValue, const MaskReg& mask) {                 \
    npulens::reg::compute(npulens::RegisterOp::op, dstReg, srcReg, npulens::reg::scalar_for<S>(scalarValue), \
                          mask, npulens::reg::kOptions<mode>);                                               \
  }
NPULENS_WITH_SCALAR(Adds, kVadds)
NPULENS_WITH_SCALAR(Axpy, kVaxpy)
NPULENS_WITH_SCALAR(LeakyRelu, kVlrelu)
NPULENS_WITH_SCALAR(Maxs, kVmaxs)
NPULENS_WITH_SCALAR(Mins, kVmins)
NPULENS_WITH_SCALAR(Muls, kVmuls)
NPULENS_WITH_SCALAR(ShiftLefts, kVshls)
NPULENS_WITH_SCALAR(ShiftRights, kVshrs)
#undef NPULENS_WITH_SCALAR

#define NPULENS_SHIFT(name, op)                                                                        \
  template <class T = DefaultType, class U = DefaultType, MaskMergeMode mode = MaskMergeMode::ZEROING, \
            class S, class V, npulens::reg::IfVector<V> = 0>                                           \
  NPULENS_INLINE void name(S& dstReg, const S& srcReg0, const V& srcReg1, const MaskReg& mask) {       \
    npulens::reg::compute(npulens::RegisterOp::op, dstReg, srcReg0, srcReg1, mask,                     \
                          npulens::reg::kOptions<mode>);                                               \
  }
NPULENS_SHIFT(ShiftLeft, kVshl)
NPULENS_SHIFT(ShiftRight, kVshr)
#undef NPULENS_SHIFT

#define NPULENS_WITH_CARRY(name, op, chained_op)                                                           \
  template <class T = DefaultType, class U, npulens::reg::IfVector<U> = 0>                                 \
  NPULENS_INLINE void name(MaskReg& carry, U& dstReg, const U& srcReg0, const U& srcReg1,                  \
                           const MaskReg& mask) {                                                          \
    npulens::reg::add_with_carry(npulens::RegisterOp::op, carry, dstReg, srcReg0, srcReg1, nullptr, mask); \
  }                                                                                                        \
  template <class T = DefaultType, class U>                                                                \
  NPULENS_INLINE void name##C(MaskReg& carry, U& dstReg, const U& srcReg0, const U& srcReg1,               \
                              const MaskReg& carrySrc, const MaskReg& mask) {                              \
    npulens::reg::add_with_carry(npulens::RegisterOp::chained_op, carry, dstReg, srcReg0, srcReg1,         \
                                 &carrySrc, mask);                                                         \
  }
NPULENS_WITH_CARRY(Add, kVaddc, kVaddcs)
NPULENS_WITH_CARRY(Sub, kVsubc, kVsubcs)
#undef NPULENS_WITH_CARRY

template <class T = DefaultType, class U>
NPULENS_INLINE void Mull(U& dstReg0, U& dstReg1, const U& srcReg0, const U& srcReg1, const MaskReg& mask) {
  npulens::reg::multiply_long(dstReg0, dstReg1, srcReg0, srcReg1, mask);
}

template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, class U, npulens::reg::IfVector<U> = 0>
NPULENS_INLINE void Compare(MaskReg& dst, const U& srcReg0, const U& srcReg1, const MaskReg& mask) {
  npulens::reg::compare(npulens::reg::Relation(mode), dst, srcReg0, srcReg1, mask);
}

template <class T = DefaultType, CMPMODE mode = CMPMODE::EQ, class U, class S, npulens::reg::IfVector<U> = 0>
NPULENS_INLINE void Compares(MaskReg& dst, const U& srcReg, S scalarValue, const MaskReg& mask) {
  npulens::reg::compare(npulens::reg::Relation(mode), dst, srcReg, npulens::reg::scalar_for<U>(scalarValue),
                        mask);
}

template <class T = DefaultType, class U, npulens::reg::IfVector<U> = 0>
NPULENS_INLINE void Select(U& dstReg, const U& srcReg0, const U& srcReg1, const MaskReg& mask) {
  npulens::reg::select(dstReg, srcReg0, srcReg1, mask);
}

}  // namespace AscendC::Reg
