// dav-3510's forms in which the scalar may come first, and may be one element of a tensor:
//
//   Subs(dst, 1.0f, src, count)                                      1 - src
//   Subs<BinaryDefaultType, true, kLeft>(dst, peak[0], src, count)   peak[0] - src, where kLeft is {0}
#pragma once

#include "basic/vector_compare.h"
#include "npulens/vector_extras.h"

namespace AscendC {

struct BinaryDefaultType;

struct BinaryConfig {
  int8_t scalarTensorIndex = 1;
};
inline constexpr BinaryConfig DEFAULT_BINARY_CONFIG{};

}  // namespace AscendC

namespace npulens::vec {

// A tensor followed by a number is left to the ordinary forms, unless the call names BinaryDefaultType.
template <class Named, class Left, class Right>
using IfFlexible = std::enable_if_t<std::is_same_v<Named, AscendC::BinaryDefaultType> || !is_tensor<Left> ||
                                    is_tensor<Right>>;

template <class T>
struct TensorAndScalar {
  const AscendC::LocalTensor<T>& tensor;
  Scalar scalar;
};

template <class T, class Value>
TensorAndScalar<T> paired(const AscendC::LocalTensor<T>& tensor, const Value& value, bool scalar_first) {
  Scalar scalar;
  if constexpr (is_tensor<Value>)
    scalar.element = value.place();
  else
    scalar.bits = scalar_bits(AscendC::PrimT<T>(value));
  scalar.comes_first = scalar_first;
  return {tensor, scalar};
}

template <const AscendC::BinaryConfig& config, class Left, class Right>
auto sorted(const Left& left, const Right& right) {
  static_assert(is_tensor<Left> || is_tensor<Right>, "One of the two sources must be a tensor.");
  if constexpr (!is_tensor<Left> || (is_tensor<Right> && config.scalarTensorIndex == 0))
    return paired(right, left, true);
  else
    return paired(left, right, false);
}

}  // namespace npulens::vec

namespace AscendC {

#define NPULENS_SOURCES const BinaryConfig &config = DEFAULT_BINARY_CONFIG, class Dst, class Left, class Right
#define NPULENS_FLEXIBLE npulens::vec::IfFlexible<Named, Left, Right>

#define NPULENS_SCALAR(api, opcode)                                                                          \
  template <class Named = void, bool isSetMask = true, NPULENS_SOURCES>                                      \
  NPULENS_FLEXIBLE api(const Dst& dst, const Left& src0, const Right& src1, const int32_t& count) {          \
    using namespace npulens::vec;                                                                            \
    const auto [src, scalar] = sorted<config>(src0, src1);                                                   \
    with_scalar(npulens::Opcode::opcode, first(count), stream(dst), stream(src), scalar, Refinements{true}); \
  }                                                                                                          \
  template <class Named = void, bool isSetMask = true, NPULENS_SOURCES>                                      \
  NPULENS_FLEXIBLE api(const Dst& dst, const Left& src0, const Right& src1, npulens::vec::MaskArgument mask, \
                       uint8_t repeatTime, const UnaryRepeatParams& params) {                                \
    using namespace npulens::vec;                                                                            \
    const auto [src, scalar] = sorted<config>(src0, src1);                                                   \
    with_scalar(npulens::Opcode::opcode, mask.over<isSetMask, typename Dst::PrimType>(repeatTime),           \
                dst_of(dst, params), src_of(src, params), scalar, Refinements{true});                        \
  }
NPULENS_SCALAR(Adds, kVadds)
NPULENS_SCALAR(Subs, kVsub)
NPULENS_SCALAR(Muls, kVmuls)
NPULENS_SCALAR(Divs, kVdiv)
NPULENS_SCALAR(Maxs, kVmaxs)
NPULENS_SCALAR(Mins, kVmins)
NPULENS_SCALAR(Ands, kVand)
NPULENS_SCALAR(Ors, kVor)
#undef NPULENS_SCALAR

template <class = void, class = void, NPULENS_SOURCES>
void MulsCast(const Dst& dst, const Left& src0, const Right& src1, uint32_t count) {
  using namespace npulens::vec;
  const auto [src, scalar] = sorted<config>(src0, src1);
  static_assert(std::is_same_v<typename Dst::PrimType, half> &&
                    std::is_same_v<typename std::decay_t<decltype(src)>::PrimType, float>,
                "MulsCast is from float to half.");
  with_scalar(npulens::Opcode::kVmulconv, first(int32_t(count)), stream(dst), stream(src), scalar,
              {false, false, {}, Rounding::kNearestAway, "VMULSCVT"});
}

template <class Named = void, class = void, bool isSetMask = true, NPULENS_SOURCES>
NPULENS_FLEXIBLE Compares(const Dst& dst, const Left& src0, const Right& src1, CMPMODE cmpMode,
                          uint32_t count) {
  using namespace npulens::vec;
  const auto [src, scalar] = sorted<config>(src0, src1);
  compare_scalar(Relation(cmpMode), first(int32_t(count)), dst.place(), stream(src), scalar);
}

template <class Named = void, class = void, bool isSetMask = true, NPULENS_SOURCES>
NPULENS_FLEXIBLE Compares(const Dst& dst, const Left& src0, const Right& src1, CMPMODE cmpMode,
                          npulens::vec::MaskArgument mask, uint8_t repeatTime,
                          const UnaryRepeatParams& params) {
  using namespace npulens::vec;
  const auto [src, scalar] = sorted<config>(src0, src1);
  using T = typename std::decay_t<decltype(src)>::PrimType;
  compare_scalar(Relation(cmpMode), mask.over<isSetMask, T>(repeatTime), dst.place(), src_of(src, params),
                 scalar);
}

// Two tensors are left to the ordinary forms too.
#define NPULENS_FLEXIBLE_SELECT \
  std::enable_if_t<std::is_same_v<Named, BinaryDefaultType> || !npulens::vec::is_tensor<Left>>

template <class Named = void, class Bits = void, bool isSetMask = true, NPULENS_SOURCES>
NPULENS_FLEXIBLE_SELECT Select(const Dst& dst, const LocalTensor<Bits>& selMask, const Left& src0,
                               const Right& src1, SELMODE selMode, npulens::vec::MaskArgument mask,
                               uint8_t repeatTime, const BinaryRepeatParams& params) {
  using namespace npulens::vec;
  if constexpr (is_tensor<Left> && is_tensor<Right>)
    if (selMode != SELMODE::VSEL_TENSOR_SCALAR_MODE)
      return Select<typename Dst::PrimType, Bits, isSetMask>(dst, selMask, src0, src1, selMode, mask,
                                                             repeatTime, params);
  const auto [src, scalar] = sorted<config>(src0, src1);
  select_by(selMask.place(), false, mask.over<isSetMask, typename Dst::PrimType>(repeatTime),
            dst_of(dst, params), scalar.comes_first ? src1_of(src, params) : src0_of(src, params), {},
            scalar);
}

template <class Named = void, class Bits = void, NPULENS_SOURCES>
NPULENS_FLEXIBLE_SELECT Select(const Dst& dst, const LocalTensor<Bits>& selMask, const Left& src0,
                               const Right& src1, SELMODE selMode, uint32_t count) {
  using namespace npulens::vec;
  if constexpr (is_tensor<Left> && is_tensor<Right>)
    if (selMode != SELMODE::VSEL_TENSOR_SCALAR_MODE) return Select(dst, selMask, src0, src1, selMode, count);
  const auto [src, scalar] = sorted<config>(src0, src1);
  select_by(selMask.place(), false, first(int32_t(count)), stream(dst), stream(src), {}, scalar);
}

#undef NPULENS_FLEXIBLE_SELECT
#undef NPULENS_FLEXIBLE
#undef NPULENS_SOURCES

}  // namespace AscendC
