// The registers of a vector function, and the modes that calls on them take.
#pragma once

#include "basic/precision.h"
#include "basic/vector_cast.h"
#include "basic/vector_compare.h"
#include "basic/vector_reduce.h"
#include "npulens/registers.h"

using int4x2_t = int4b_t;

namespace AscendC {

constexpr uint32_t VECTOR_REG_WIDTH = npulens::kRegisterBytes, VECTOR_REG_WIDTH_2XVL = 2 * VECTOR_REG_WIDTH;
constexpr uint32_t GetVecLen() { return VECTOR_REG_WIDTH; }

enum class SpecialPurposeReg { AR };

namespace Reg {

using AscendC::ReduceType;
using AscendC::SpecialPurposeReg;

// For an element type that the call is to take from its registers.
struct DefaultType {};

struct RegTrait {
  int REG_NUM = 1;
};
inline constexpr RegTrait RegTraitNumOne{1}, RegTraitNumTwo{2};

template <class T, const RegTrait& regTrait = RegTraitNumOne>
struct RegTensor {
  static_assert(regTrait.REG_NUM == 1 || sizeof(T) == 8 || std::is_same_v<T, complex32>,
                "RegTraitNumTwo is for complex32 and the 64-bit types.");
  using ActualT = T;
  using RegType = npulens::reg::Register;
  static constexpr RegTrait trait = regTrait;
  static constexpr int REG_NUM = regTrait.REG_NUM;
  static constexpr npulens::DType kType = npulens::dtype_of<T>();

  RegType reg[REG_NUM];

  RegTensor() = default;
  // The same bits, as in a cast between the compiler's vector types.
  template <class Other>
  explicit RegTensor(const RegTensor<Other>& other) : reg{other.reg[0]} {}

  NPULENS_INLINE operator npulens::reg::Vector() const { return {const_cast<RegType*>(reg), kType, REG_NUM}; }
};

struct MaskReg : npulens::reg::Mask {};
struct UnalignReg : npulens::reg::Unaligned {};
using UnalignRegForLoad = UnalignReg;
using UnalignRegForStore = UnalignReg;

struct AddrReg {
  int32_t offset_bytes = 0;
  uint32_t innermost_stride_bytes = 0;
};

enum class MaskMergeMode { UNKNOWN, MERGING, ZEROING };
enum class PostLiteral { POST_MODE_NORMAL, POST_MODE_UPDATE };
enum class HighLowPart { LOWEST, HIGHEST };
enum class RegLayout { UNKNOWN = -1, ZERO, ONE, TWO, THREE };

}  // namespace Reg

namespace MicroAPI = Reg;

}  // namespace AscendC

namespace npulens::reg {

template <class T>
constexpr bool kIsVector = false;
template <class T, const AscendC::Reg::RegTrait& trait>
constexpr bool kIsVector<AscendC::Reg::RegTensor<T, trait>> = true;

// These keep a call apart from others of its name: those on masks, on scalars and on tensors.
template <class T>
using IfVector = std::enable_if_t<kIsVector<T>, int>;
template <class T>
using IfScalar = std::enable_if_t<!kIsVector<T>, int>;

template <class Vector, class Scalar>
NPULENS_INLINE uint64_t scalar_for(Scalar value) {
  return scalar_bits(typename Vector::ActualT(value));
}

template <class T>
NPULENS_INLINE T* moved(T* pointer, int64_t bytes) {
  return (T*)((const char*)pointer + bytes);
}

constexpr bool merges(AscendC::Reg::MaskMergeMode mode) {
  return mode == AscendC::Reg::MaskMergeMode::MERGING;
}
constexpr bool is_upper(AscendC::Reg::HighLowPart part) { return part == AscendC::Reg::HighLowPart::HIGHEST; }
constexpr uint8_t part_of(AscendC::Reg::RegLayout layout) { return int(layout) < 0 ? 0 : int(layout); }

}  // namespace npulens::reg
