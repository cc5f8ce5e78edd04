// Transposing within UB.
#pragma once

#include "basic/vector_forms.h"

namespace AscendC {

constexpr int32_t NCHW_CONV_ADDR_LIST_SIZE = npulens::vec::kListBlocks;

enum class TransposeType : uint8_t {
  TRANSPOSE_TYPE_NONE,
  TRANSPOSE_NZ2ND_0213,
  TRANSPOSE_NZ2NZ_0213,
  TRANSPOSE_NZ2NZ_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITH_N,
  TRANSPOSE_NZ2ND_012_WITHOUT_N,
  TRANSPOSE_NZ2NZ_012_WITHOUT_N,
  TRANSPOSE_ND2ND_ONLY,
  TRANSPOSE_ND_UB_GM,
  TRANSPOSE_GRAD_ND_UB_GM,
  TRANSPOSE_ND2ND_B16,
  TRANSPOSE_NCHW2NHWC,
  TRANSPOSE_NHWC2NCHW,
  TRANSPOSE_ND2ND_021,
  TRANSPOSE_ND2ND_102,
  TRANSPOSE_ND2ND_210,
  TRANSPOSE_ND2NZ_WITH_INTLV
};

struct TransposeParamsExt {
  TransposeParamsExt() = default;
  template <class A, class B, class C, class D>
  constexpr TransposeParamsExt(A n, B c, C h, D w, TransposeType type)
      : nSize(n), cSize(c), hSize(h), wSize(w), transposeType(type) {}
  uint16_t nSize = 0, cSize = 0, hSize = 0, wSize = 0;
  TransposeType transposeType = TransposeType::TRANSPOSE_ND2ND_B16;
};

struct TransDataTo5HDParams {
  TransDataTo5HDParams() = default;
  template <class A, class B, class C>
  constexpr TransDataTo5HDParams(bool dstHigh, bool srcHigh, A repeats, B dstRep, C srcRep)
      : dstHighHalf(dstHigh),
        srcHighHalf(srcHigh),
        repeatTimes(repeats),
        dstRepStride(dstRep),
        srcRepStride(srcRep) {}
  bool dstHighHalf = false, srcHighHalf = false;
  uint8_t repeatTimes = 1;
  uint16_t dstRepStride = 0, srcRepStride = 0;
};

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src) {
  static_assert(sizeof(PrimT<T>) == 2, "Transpose of 16 by 16 elements takes types of 2 bytes on dav-2201.");
  npulens::vec::transpose_square(dst.place(), src.place(), npulens::vec::element_dtype<T>);
}

template <class T>
void Transpose(const LocalTensor<T>& dst, const LocalTensor<T>& src,
               const LocalTensor<uint8_t>& sharedTmpBuffer, const TransposeParamsExt& params) {
  using namespace npulens::vec;
  static_assert(sizeof(PrimT<T>) <= 4, "Transpose takes types of at most 4 bytes on dav-2201.");
  const TransposeType type = params.transposeType;
  if (type == TransposeType::TRANSPOSE_ND2ND_B16 && sizeof(PrimT<T>) == 2)
    transpose_square(dst.place(), src.place(), element_dtype<T>);
  else if (type == TransposeType::TRANSPOSE_NCHW2NHWC || type == TransposeType::TRANSPOSE_NHWC2NCHW)
    transpose_images(dst.place(), src.place(), sharedTmpBuffer.place(), element_dtype<T>,
                     {params.nSize, params.cSize, uint32_t(params.hSize) * params.wSize,
                      type == TransposeType::TRANSPOSE_NCHW2NHWC});
  else if (type != TransposeType::TRANSPOSE_TYPE_NONE)
    npulens::fault("bad-argument",
                   "Transpose has TRANSPOSE_NCHW2NHWC, TRANSPOSE_NHWC2NCHW and, for types of 2 bytes, "
                   "TRANSPOSE_ND2ND_B16.");
}

}  // namespace AscendC

namespace npulens::vec {

inline Place listed_block(const uint64_t* addresses, uint32_t index) {
  return on_chip(Memory::kUb, addresses[index]);
}
inline Place listed_block(const AscendC::LocalTensor<uint64_t>& addresses, uint32_t index) {
  return on_chip(Memory::kUb, addresses.GetValue(index));
}
template <class T>
Place listed_block(const AscendC::LocalTensor<T>* tensors, uint32_t index) {
  return tensors[index].place();
}

template <class T>
Place listed_block(T* const* pointers, uint32_t index) {
  return pointers[index];
}

template <class T, class List>
void transpose_listed(const List& targets, const List& sources, const AscendC::TransDataTo5HDParams& params) {
  static_assert(sizeof(AscendC::PrimT<T>) <= 4, "TransDataTo5HD takes types of at most 4 bytes on dav-2201.");
  BlockList target{{}, params.dstRepStride, params.dstHighHalf},
      source{{}, params.srcRepStride, params.srcHighHalf};
  for (uint32_t index = 0; index < kListBlocks; ++index)
    target.blocks[index] = listed_block(targets, index), source.blocks[index] = listed_block(sources, index);
  transpose_blocks(target, source, element_dtype<T>, params.repeatTimes);
}

}  // namespace npulens::vec

namespace AscendC {

template <class T>
void TransDataTo5HD(const uint64_t dstList[], const uint64_t srcList[], const TransDataTo5HDParams& params) {
  npulens::vec::transpose_listed<T>(dstList, srcList, params);
}

template <class T>
void TransDataTo5HD(const LocalTensor<T> dstList[], const LocalTensor<T> srcList[],
                    const TransDataTo5HDParams& params) {
  npulens::vec::transpose_listed<T>(dstList, srcList, params);
}

// The lists of addresses are themselves in UB.
template <class T>
void TransDataTo5HD(const LocalTensor<uint64_t>& dst, const LocalTensor<uint64_t>& src,
                    const TransDataTo5HDParams& params) {
  npulens::vec::transpose_listed<T>(dst, src, params);
}

}  // namespace AscendC
