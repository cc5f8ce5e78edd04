// Loads and stores at aligned addresses. Each has a plain form, one that moves the pointer on, and one
// that adds an address register.
#pragma once

#include "reg/types.h"

namespace AscendC::Reg {

// The kind, and the bytes of an element in UB; 0 stands for those of the register's type.
#define NPULENS_DISTRIBUTION(kind, bytes) (npulens::reg::Distribution::kind << 4 | bytes)
enum class LoadDist {
  DIST_NORM = NPULENS_DISTRIBUTION(kWhole, 0),
  DIST_BRC_B8 = NPULENS_DISTRIBUTION(kOne, 1),
  DIST_BRC_B16 = NPULENS_DISTRIBUTION(kOne, 2),
  DIST_BRC_B32 = NPULENS_DISTRIBUTION(kOne, 4),
  DIST_US_B8 = NPULENS_DISTRIBUTION(kTwice, 1),
  DIST_US_B16 = NPULENS_DISTRIBUTION(kTwice, 2),
  DIST_DS_B8 = NPULENS_DISTRIBUTION(kEverySecond, 1),
  DIST_DS_B16 = NPULENS_DISTRIBUTION(kEverySecond, 2),
  DIST_UNPACK_B8 = NPULENS_DISTRIBUTION(kHalves, 1),
  DIST_UNPACK_B16 = NPULENS_DISTRIBUTION(kHalves, 2),
  DIST_UNPACK_B32 = NPULENS_DISTRIBUTION(kHalves, 4),
  DIST_UNPACK4_B8 = NPULENS_DISTRIBUTION(kQuarters, 1),
  DIST_BLK = NPULENS_DISTRIBUTION(kBlock, 1),
  DIST_E2B_B16 = NPULENS_DISTRIBUTION(kToBlocks, 2),
  DIST_E2B_B32 = NPULENS_DISTRIBUTION(kToBlocks, 4),
  DIST_DINTLV_B8 = NPULENS_DISTRIBUTION(kInTurn, 1),
  DIST_DINTLV_B16 = NPULENS_DISTRIBUTION(kInTurn, 2),
  DIST_DINTLV_B32 = NPULENS_DISTRIBUTION(kInTurn, 4),
};
enum class StoreDist {
  DIST_NORM = NPULENS_DISTRIBUTION(kWhole, 0),
  DIST_NORM_B8 = NPULENS_DISTRIBUTION(kWhole, 1),
  DIST_NORM_B16 = NPULENS_DISTRIBUTION(kWhole, 2),
  DIST_NORM_B32 = NPULENS_DISTRIBUTION(kWhole, 4),
  DIST_FIRST_ELEMENT_B8 = NPULENS_DISTRIBUTION(kOne, 1),
  DIST_FIRST_ELEMENT_B16 = NPULENS_DISTRIBUTION(kOne, 2),
  DIST_FIRST_ELEMENT_B32 = NPULENS_DISTRIBUTION(kOne, 4),
  DIST_PACK_B16 = NPULENS_DISTRIBUTION(kHalves, 1),
  DIST_PACK_B32 = NPULENS_DISTRIBUTION(kHalves, 2),
  DIST_PACK_B64 = NPULENS_DISTRIBUTION(kHalves, 4),
  DIST_PACK4_B32 = NPULENS_DISTRIBUTION(kQuarters, 1),
  DIST_INTLV_B8 = NPULENS_DISTRIBUTION(kInTurn, 1),
  DIST_INTLV_B16 = NPULENS_DISTRIBUTION(kInTurn, 2),
  DIST_INTLV_B32 = NPULENS_DISTRIBUTION(kInTurn, 4),
};
enum class MaskDist {
  DIST_NORM = NPULENS_DISTRIBUTION(kWhole, 0),
  DIST_US = NPULENS_DISTRIBUTION(kTwice, 0),
  DIST_DS = NPULENS_DISTRIBUTION(kEverySecond, 0),
  DIST_PACK = NPULENS_DISTRIBUTION(kHalves, 0),
};
#undef NPULENS_DISTRIBUTION

enum class DataCopyMode { DATA_BLOCK_COPY = 1 };

}  // namespace AscendC::Reg

namespace npulens::reg {

template <auto dist, class Element = uint8_t>
constexpr Distribution kDistribution{Distribution::Kind(int(dist) >> 4),
                                     uint8_t(int(dist) % 16 ? int(dist) % 16 : sizeof(Element))};

// Where to load or store now. POST_MODE_UPDATE moves the pointer afterwards; otherwise `bytes` is an offset.
template <AscendC::Reg::PostLiteral mode, class T>
NPULENS_INLINE T* stepped(T*& pointer, int64_t bytes) {
  if (mode == AscendC::Reg::PostLiteral::POST_MODE_NORMAL) return moved(pointer, bytes);
  T* const now = pointer;
  pointer = moved(pointer, bytes);
  return now;
}

template <class T>
constexpr int64_t kBytes = sizeof(T);

}  // namespace npulens::reg

namespace AscendC::Reg {

template <class T>
NPULENS_INLINE AddrReg CreateAddrReg(uint16_t index, uint32_t stride) {
  return {int32_t(index * stride * sizeof(T)), uint32_t(stride * sizeof(T))};
}
// An index and a stride for each loop, the outermost first.
template <class T, class... Inner>
NPULENS_INLINE AddrReg CreateAddrReg(uint16_t index0, uint32_t stride0, uint16_t index1, uint32_t stride1,
                                     Inner... inner) {
  AddrReg sum = CreateAddrReg<T>(index1, stride1, inner...);
  sum.offset_bytes += index0 * stride0 * sizeof(T);
  return sum;
}

// ---- One register ----

template <class T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, class U, npulens::reg::IfVector<U> = 0>
NPULENS_INLINE void LoadAlign(U& dstReg, T* srcAddr) {
  constexpr auto distribution = npulens::reg::kDistribution<dist, typename U::ActualT>;
  static_assert(distribution.kind != distribution.kInTurn, "A DINTLV load fills two registers.");
  npulens::reg::load(dstReg, srcAddr, distribution);
}
template <class T = DefaultType, PostLiteral postMode, LoadDist dist = LoadDist::DIST_NORM, class U,
          npulens::reg::IfVector<U> = 0>
NPULENS_INLINE void LoadAlign(U& dstReg, T*& srcAddr, int32_t postUpdateStride) {
  LoadAlign<T, dist>(dstReg,
                     npulens::reg::stepped<postMode>(srcAddr, postUpdateStride * npulens::reg::kBytes<T>));
}
template <class T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, class U, npulens::reg::IfVector<U> = 0>
NPULENS_INLINE void LoadAlign(U& dstReg, T* srcAddr, AddrReg offset) {
  LoadAlign<T, dist>(dstReg, npulens::reg::moved(srcAddr, offset.offset_bytes));
}

template <class T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, class U,
          npulens::reg::IfVector<U> = 0>
NPULENS_INLINE void StoreAlign(T* dstAddr, const U& srcReg, const MaskReg& mask) {
  constexpr auto distribution = npulens::reg::kDistribution<dist, typename U::ActualT>;
  static_assert(distribution.kind != distribution.kInTurn, "An INTLV store takes two registers.");
  npulens::reg::store(dstAddr, srcReg, &mask, distribution);
}
template <class T = DefaultType, PostLiteral postMode, StoreDist dist = StoreDist::DIST_NORM, class U>
NPULENS_INLINE void StoreAlign(T*& dstAddr, const U& srcReg, int32_t postUpdateStride, const MaskReg& mask) {
  StoreAlign<T, dist>(npulens::reg::stepped<postMode>(dstAddr, postUpdateStride * npulens::reg::kBytes<T>),
                      srcReg, mask);
}
template <class T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, class U>
NPULENS_INLINE void StoreAlign(T* dstAddr, const U& srcReg, AddrReg offset, const MaskReg& mask) {
  StoreAlign<T, dist>(npulens::reg::moved(dstAddr, offset.offset_bytes), srcReg, mask);
}

// ---- Two registers, whose elements alternate in UB. A store ignores its mask. ----

template <class T = DefaultType, LoadDist dist, class U>
NPULENS_INLINE void LoadAlign(U& dstReg0, U& dstReg1, T* srcAddr) {
  constexpr auto distribution = npulens::reg::kDistribution<dist>;
  static_assert(distribution.kind == distribution.kInTurn, "Only a DINTLV load fills two registers.");
  npulens::reg::load_two(dstReg0, dstReg1, srcAddr, distribution.element_bytes);
}
template <class T = DefaultType, PostLiteral postMode, LoadDist dist, class U>
NPULENS_INLINE void LoadAlign(U& dstReg0, U& dstReg1, T*& srcAddr, int32_t postUpdateStride) {
  LoadAlign<T, dist>(dstReg0, dstReg1,
                     npulens::reg::stepped<postMode>(srcAddr, postUpdateStride * npulens::reg::kBytes<T>));
}
template <class T = DefaultType, LoadDist dist, class U>
NPULENS_INLINE void LoadAlign(U& dstReg0, U& dstReg1, T* srcAddr, AddrReg offset) {
  LoadAlign<T, dist>(dstReg0, dstReg1, npulens::reg::moved(srcAddr, offset.offset_bytes));
}

template <class T = DefaultType, StoreDist dist, class U>
NPULENS_INLINE void StoreAlign(T* dstAddr, const U& srcReg0, const U& srcReg1, const MaskReg&) {
  constexpr auto distribution = npulens::reg::kDistribution<dist>;
  static_assert(distribution.kind == distribution.kInTurn, "Only an INTLV store takes two registers.");
  npulens::reg::store_two(dstAddr, srcReg0, srcReg1, distribution.element_bytes);
}
template <class T = DefaultType, StoreDist dist, class U>
NPULENS_INLINE void StoreAlign(T* dstAddr, const U& srcReg0, const U& srcReg1, AddrReg offset,
                               const MaskReg& mask) {
  StoreAlign<T, dist>(npulens::reg::moved(dstAddr, offset.offset_bytes), srcReg0, srcReg1, mask);
}

// ---- Block by block. Strides count blocks. ----

template <class T = DefaultType, DataCopyMode dataMode, class U>
NPULENS_INLINE void LoadAlign(U& dstReg, T* srcAddr, uint32_t dataBlockStride, const MaskReg& mask) {
  npulens::reg::load_blocks(dstReg, srcAddr, dataBlockStride, mask);
}
template <class T = DefaultType, DataCopyMode dataMode, PostLiteral postMode, class U>
NPULENS_INLINE void LoadAlign(U& dstReg, T*& srcAddr, uint32_t dataBlockStride, uint32_t repeatStride,
                              const MaskReg& mask) {
  const int64_t bytes = int16_t(repeatStride) * int64_t(npulens::kBlockBytes);
  npulens::reg::load_blocks(dstReg, npulens::reg::stepped<postMode>(srcAddr, bytes), dataBlockStride, mask);
}

template <class T = DefaultType, DataCopyMode dataMode, class U>
NPULENS_INLINE void StoreAlign(T* dstAddr, const U& srcReg, uint32_t dataBlockStride, const MaskReg& mask) {
  npulens::reg::store_blocks(dstAddr, srcReg, dataBlockStride, mask);
}
template <class T = DefaultType, DataCopyMode dataMode, PostLiteral postMode, class U>
NPULENS_INLINE void StoreAlign(T*& dstAddr, const U& srcReg, uint32_t dataBlockStride, uint32_t repeatStride,
                               const MaskReg& mask) {
  const int64_t bytes = int16_t(repeatStride) * int64_t(npulens::kBlockBytes);
  npulens::reg::store_blocks(npulens::reg::stepped<postMode>(dstAddr, bytes), srcReg, dataBlockStride, mask);
}

// ---- Masks. An offset counts bytes. ----

template <class T, MaskDist dist = MaskDist::DIST_NORM>
NPULENS_INLINE void LoadAlign(MaskReg& mask, T* srcAddr, AddrReg offset = {}) {
  static_assert(dist != MaskDist::DIST_PACK, "DIST_PACK is for storing a mask.");
  npulens::reg::load_mask(mask, npulens::reg::moved(srcAddr, offset.offset_bytes),
                          npulens::reg::kDistribution<dist>.kind);
}
template <class T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM>
NPULENS_INLINE void LoadAlign(MaskReg& mask, T*& srcAddr, int32_t offset) {
  LoadAlign<T, dist>(mask, npulens::reg::stepped<postMode>(srcAddr, offset));
}

template <class T, MaskDist dist = MaskDist::DIST_NORM>
NPULENS_INLINE void StoreAlign(T* dstAddr, const MaskReg& mask, AddrReg offset = {}) {
  static_assert(dist == MaskDist::DIST_NORM || dist == MaskDist::DIST_PACK,
                "A mask is stored whole or packed.");
  npulens::reg::store_mask(npulens::reg::moved(dstAddr, offset.offset_bytes), mask,
                           npulens::reg::kDistribution<dist>.kind);
}
template <class T, PostLiteral postMode, MaskDist dist = MaskDist::DIST_NORM>
NPULENS_INLINE void StoreAlign(T*& dstAddr, const MaskReg& mask, int32_t offset) {
  StoreAlign<T, dist>(npulens::reg::stepped<postMode>(dstAddr, offset), mask);
}

}  // namespace AscendC::Reg
