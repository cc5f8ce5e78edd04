// The forms that vector calls take (a count, or a mask with repeats and strides), and the mask register.
#pragma once

#include "basic/tensor.h"
#include "npulens/vector.h"

// Takes the brackets off a list that was passed to a macro as one argument.
#define NPULENS_UNWRAP(...) __VA_ARGS__

#if __NPU_ARCH__ == 3510
#define NPULENS_ARCH_NAME "dav-3510"
#define NPULENS_ON_3510(...) __VA_ARGS__
#else
#define NPULENS_ARCH_NAME "dav-2201"
#define NPULENS_ON_3510(...)
#endif
// Adds to a list of types those that only dav-3510 takes.
#define NPULENS_WIDER(...) NPULENS_ON_3510(, __VA_ARGS__)
#define NPULENS_INT8S int8_t, uint8_t
#define NPULENS_UINTS uint16_t, uint32_t
#define NPULENS_INT64S int64_t, uint64_t
#define NPULENS_COMPLEX complex32, complex64

namespace AscendC {

constexpr uint64_t MASK_PLACEHOLDER = 0, MASK_PLACEHOLDER_LIST[2] = {0, 0}, FULL_MASK = ~uint64_t(0);
constexpr uint8_t B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, ONE_REPEAT_HALF_SIZE = 128,
                  ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint8_t HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;

enum class MaskMode : uint8_t { NORMAL, COUNTER };
enum class SaturationMode : uint8_t { FLOAT, CAST };

// Constructors, not aggregates: kernels pass these fields wider integers in braces.
struct UnaryRepeatParams {
  UnaryRepeatParams() = default;
  template <class A, class B, class C, class D>
  constexpr UnaryRepeatParams(A dstBlk, B srcBlk, C dstRep, D srcRep, bool upperHalf = false)
      : dstBlkStride(dstBlk),
        srcBlkStride(srcBlk),
        dstRepStride(dstRep),
        srcRepStride(srcRep),
        halfBlock(upperHalf) {}
  uint32_t blockNumber = DEFAULT_BLK_NUM;
  uint16_t dstBlkStride = DEFAULT_BLK_STRIDE, srcBlkStride = DEFAULT_BLK_STRIDE;
  uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE, srcRepStride = DEFAULT_REPEAT_STRIDE;
  bool repeatStrideMode = false, strideSizeMode = false, halfBlock = false;
};

struct BinaryRepeatParams {
  BinaryRepeatParams() = default;
  template <class A, class B, class C, class D, class E, class F>
  constexpr BinaryRepeatParams(A dstBlk, B src0Blk, C src1Blk, D dstRep, E src0Rep, F src1Rep)
      : dstBlkStride(dstBlk),
        src0BlkStride(src0Blk),
        src1BlkStride(src1Blk),
        dstRepStride(dstRep),
        src0RepStride(src0Rep),
        src1RepStride(src1Rep) {}
  uint32_t blockNumber = DEFAULT_BLK_NUM;
  uint8_t dstBlkStride = DEFAULT_BLK_STRIDE, src0BlkStride = DEFAULT_BLK_STRIDE,
          src1BlkStride = DEFAULT_BLK_STRIDE;
  uint8_t dstRepStride = DEFAULT_REPEAT_STRIDE, src0RepStride = DEFAULT_REPEAT_STRIDE,
          src1RepStride = DEFAULT_REPEAT_STRIDE;
  bool repeatStrideMode = false, strideSizeMode = false;
};

inline void SetMaskCount() { npulens::vec::set_counter_mode(true); }
inline void SetMaskNorm() { npulens::vec::set_counter_mode(false); }
inline void ResetMask() { npulens::vec::set_mask(FULL_MASK, FULL_MASK); }

template <class T, MaskMode = MaskMode::NORMAL>
void SetVectorMask(uint64_t maskHigh, uint64_t maskLow) {
  npulens::vec::set_mask(maskHigh, maskLow);
}

template <class T, MaskMode mode = MaskMode::NORMAL>
void SetVectorMask(int32_t len) {
  mode == MaskMode::COUNTER ? npulens::vec::set_mask(0, len) : npulens::vec::set_mask_length(len);
}

template <int8_t startBit, int8_t endBit>
void SetCtrlSpr(int64_t value) {
  static_assert(0 <= startBit && startBit <= endBit && endBit < 64, "SetCtrlSpr has bits 0 to 63.");
  npulens::vec::set_control_bits(startBit, endBit, value);
}

template <int8_t startBit, int8_t endBit>
int64_t GetCtrlSpr() {
  static_assert(0 <= startBit && startBit <= endBit && endBit < 64, "GetCtrlSpr has bits 0 to 63.");
  return npulens::vec::control_register() << (63 - endBit) >> (63 - endBit + startBit);
}

template <int8_t startBit, int8_t endBit>
void ResetCtrlSpr() {
  SetCtrlSpr<startBit, endBit>(npulens::vec::default_control() >> startBit);
}

}  // namespace AscendC

namespace npulens::vec {

#if __NPU_ARCH__ == 3510
constexpr bool kIs3510 = true;
#else
constexpr bool kIs3510 = false;
#endif

// A set bit turns the saturation off.
constexpr int8_t control_bit(AscendC::SaturationMode mode) {
  return mode == AscendC::SaturationMode::FLOAT ? kKeepsInfinityBit : kCastsWrapBit;
}

// A call's `mask`: a number of lanes, or an array with a bit for each.
class MaskArgument {
 public:
  template <class Number, class = std::enable_if_t<std::is_convertible_v<Number, int64_t>>>
  MaskArgument(Number length) : length_(int64_t(length)) {}
  MaskArgument(const uint64_t* bits) : bits_(bits) {}

  // The array needs its second word only where the widest of the `Elements` has two bytes.
  template <bool sets_mask, class... Elements>
  Extent over(uint32_t repeats) const {
    if (!sets_mask) return as_masked(repeats);
    if (!bits_) return {Extent::Mask::kLeading, repeats, length_};
    return {Extent::Mask::kBits, repeats, bits_[0],
            ((sizeof(AscendC::PrimT<Elements>) <= 2) && ...) ? bits_[1] : 0};
  }

 private:
  const uint64_t* bits_ = nullptr;
  uint64_t length_ = 0;
};

// For a call that takes its repeats as a wider number than the instruction holds.
inline uint32_t checked_repeats(int32_t repeats) {
  if (repeats < 0 || repeats > AscendC::MAX_REPEAT_TIMES)
    fault("bad-argument",
          "repeatTime is %d, but it must be from 0 to 255. Split the work into several calls.", repeats);
  return repeats;
}

inline uint32_t checked_stride(int32_t stride) {
  if (stride < 0 || stride > UINT16_MAX)
    fault("bad-argument", "A stride is %d, but it must be from 0 to 65535.", stride);
  return stride;
}

template <class T>
constexpr bool is_tensor = std::is_base_of_v<TensorView, T>;

template <class T>
constexpr DType element_dtype = dtype_of<AscendC::PrimT<T>>();

template <class T>
Stream stream(const AscendC::LocalTensor<T>& tensor, uint32_t block_stride = 1,
              uint32_t repeat_stride = Stream::kPacked) {
  return {tensor.place(), element_dtype<T>, block_stride, repeat_stride};
}

// A tensor with the strides that a call's parameters give it.
#define NPULENS_STRIDED(role)                                                     \
  template <class T, class Params>                                                \
  Stream role##_of(const AscendC::LocalTensor<T>& tensor, const Params& params) { \
    return stream(tensor, params.role##BlkStride, params.role##RepStride);        \
  }
NPULENS_STRIDED(dst)
NPULENS_STRIDED(src)
NPULENS_STRIDED(src0)
NPULENS_STRIDED(src1)
#undef NPULENS_STRIDED

// The value of `src0 + src1`. Assigning it to a tensor issues the call.
template <class Call>
struct Formula {
  Call assign_to;
};
template <class Call>
Formula(Call) -> Formula<Call>;

}  // namespace npulens::vec

namespace AscendC {

template <SaturationMode mode>
void SetSaturationFlag(bool enableSat) {
  SetCtrlSpr<npulens::vec::control_bit(mode), npulens::vec::control_bit(mode)>(!enableSat);
}

template <SaturationMode mode>
bool GetSaturationFlag() {
  return !GetCtrlSpr<npulens::vec::control_bit(mode), npulens::vec::control_bit(mode)>();
}

}  // namespace AscendC

// Stops the compilation of `api` unless T is one of the listed types.
#define NPULENS_REQUIRE_TYPE(api, T, ...) NPULENS_REQUIRE_LISTED(api, AscendC::PrimT<T>, "", __VA_ARGS__)

// The same for a destination's T and a source's U, where each pair is listed as `to(from)`.
#define NPULENS_REQUIRE_PAIR(api, ...) \
  NPULENS_REQUIRE_LISTED(api, AscendC::PrimT<T>(AscendC::PrimT<U>), ", as dst(src)", __VA_ARGS__)

#define NPULENS_REQUIRE_LISTED(api, Type, form, ...)   \
  static_assert(npulens::is_one_of<Type, __VA_ARGS__>, \
                #api " takes these types on " NPULENS_ARCH_NAME form ": " #__VA_ARGS__ ".")

// For calls that only move bits, and so take any type of the right size. On dav-3510 every size is right.
#define NPULENS_REQUIRE_2_OR_4_BYTES(api, T)                                                               \
  static_assert(npulens::vec::kIs3510 || sizeof(AscendC::PrimT<T>) == 2 || sizeof(AscendC::PrimT<T>) == 4, \
                #api " takes types of 2 or 4 bytes on dav-2201.")
