// Conversions of tensors and of scalars.
#pragma once

#include "basic/vector_forms.h"

namespace AscendC {

enum class RoundMode : uint8_t {
  CAST_NONE,
  CAST_RINT,
  CAST_FLOOR,
  CAST_CEIL,
  CAST_ROUND,
  CAST_TRUNC,
  CAST_ODD,
  CAST_HYBRID,
  UNKNOWN  // In a CastTrait, for a conversion that loses nothing.
};

// The types are checked when it runs, with the mode: generic kernels name casts in branches they never take.
template <class T, class U>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode, uint32_t count) {
  using namespace npulens::vec;
  cast(first(int32_t(count)), stream(dst), stream(src), Rounding(roundMode));
}

template <class T, class U, bool isSetMask = true>
void Cast(const LocalTensor<T>& dst, const LocalTensor<U>& src, const RoundMode& roundMode,
          npulens::vec::MaskArgument mask, uint8_t repeatTime, const UnaryRepeatParams& params) {
  using namespace npulens::vec;
  cast(mask.over<isSetMask, T, U>(repeatTime), dst_of(dst, params), src_of(src, params), Rounding(roundMode));
}

// ---- With a scale ----

constexpr uint32_t VDEQ_TENSOR_SIZE = 16;

struct VdeqInfo {
  VdeqInfo() = default;
  VdeqInfo(const float scales[], const int16_t offsets[], const bool signModes[]) {
    for (uint32_t lane = 0; lane < VDEQ_TENSOR_SIZE; ++lane)
      vdeqScale[lane] = scales[lane], vdeqOffset[lane] = offsets[lane], vdeqSignMode[lane] = signModes[lane];
  }
  float vdeqScale[VDEQ_TENSOR_SIZE] = {};
  int16_t vdeqOffset[VDEQ_TENSOR_SIZE] = {};
  bool vdeqSignMode[VDEQ_TENSOR_SIZE] = {};
};

inline void SetDeqScale(half scale) { npulens::vec::set_dequant_scale(scale.bits); }

inline void SetDeqScale(float scale, int16_t offset, bool signMode) {
  npulens::vec::set_dequant_scale(npulens::vec::dequant_word(scale, offset, signMode));
}

template <class T>
void SetDeqScale(const LocalTensor<T>& vdeq, const VdeqInfo& info) {
  NPULENS_REQUIRE_TYPE(SetDeqScale, T, uint64_t);
  for (uint32_t lane = 0; lane < VDEQ_TENSOR_SIZE; ++lane)
    vdeq.SetValue(lane, npulens::vec::dequant_word(info.vdeqScale[lane], info.vdeqOffset[lane],
                                                   info.vdeqSignMode[lane]));
  npulens::order(npulens::Pipe::kS, npulens::Pipe::kV);
  npulens::vec::set_dequant_scale(vdeq.GetPhyAddr());
}

#define NPULENS_CAST_DEQUANT(api)                                                                         \
  template <class T, class U, bool isVecDeq = true, bool halfBlock = true>                                \
  void api(const LocalTensor<T>& dst, const LocalTensor<U>& src, uint32_t count) {                        \
    using namespace npulens::vec;                                                                         \
    NPULENS_REQUIRE_PAIR(api, int8_t(int16_t), uint8_t(int16_t), half(int32_t));                          \
    cast_dequant(first(int32_t(count)), stream(dst), stream(src), isVecDeq, halfBlock);                   \
  }                                                                                                       \
  template <class T, class U, bool isSetMask = true, bool isVecDeq = true, bool halfBlock = true>         \
  void api(const LocalTensor<T>& dst, const LocalTensor<U>& src, npulens::vec::MaskArgument mask,         \
           uint8_t repeatTime, const UnaryRepeatParams& params) {                                         \
    using namespace npulens::vec;                                                                         \
    NPULENS_REQUIRE_PAIR(api, int8_t(int16_t), uint8_t(int16_t), half(int32_t));                          \
    cast_dequant(mask.over<isSetMask, U>(repeatTime), dst_of(dst, params), src_of(src, params), isVecDeq, \
                 halfBlock);                                                                              \
  }
NPULENS_CAST_DEQUANT(CastDequant)
NPULENS_CAST_DEQUANT(CastDeq)
#undef NPULENS_CAST_DEQUANT

template <class T, class U>
void AddDeqRelu(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
                const int32_t& count) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_PAIR(AddDeqRelu, half(int32_t));
  add_dequant_relu(first(count), stream(dst), stream(src0), stream(src1));
}

template <class T, class U, bool isSetMask = true>
void AddDeqRelu(const LocalTensor<T>& dst, const LocalTensor<U>& src0, const LocalTensor<U>& src1,
                npulens::vec::MaskArgument mask, uint8_t repeatTime, const BinaryRepeatParams& params) {
  using namespace npulens::vec;
  NPULENS_REQUIRE_PAIR(AddDeqRelu, half(int32_t));
  add_dequant_relu(mask.over<isSetMask, U>(repeatTime), dst_of(dst, params), src0_of(src0, params),
                   src1_of(src1, params));
}

template <bool isSetMask>
void AddDeqRelu(const LocalTensor<half>& dst, const LocalTensor<int32_t>& src0,
                const LocalTensor<int32_t>& src1, npulens::vec::MaskArgument mask, uint8_t repeatTime,
                const BinaryRepeatParams& params) {
  AddDeqRelu<half, int32_t, isSetMask>(dst, src0, src1, mask, repeatTime, params);
}

// ---- Scalars ----

template <class T, class U, RoundMode roundMode>
U Cast(T valueIn) {
  using namespace npulens::vec;
  static_assert(npulens::is_one_of<U(T), half(float), int32_t(float)>,
                "A scalar Cast is from float to half or int32_t on dav-2201.");
  return scalar_from<U>(cast_scalar(valueIn, npulens::dtype_of<U>(), Rounding(roundMode)));
}

template <class T, class U, RoundMode roundMode>
U ScalarCast(T valueIn) {
  return Cast<T, U, roundMode>(valueIn);
}

constexpr bfloat16_t Cast(const float& value) { return value; }
constexpr float Cast(const bfloat16_t& value) { return value; }
constexpr bfloat16_t ToBfloat16(const float& value) { return value; }

template <class T, class U = float>
constexpr U ToFloat(const T& value) {
  return float(value);
}

}  // namespace AscendC
