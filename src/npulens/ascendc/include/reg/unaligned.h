// Loads and stores at any address, and by index.
#pragma once

#include "reg/aligned.h"

namespace AscendC::Reg {

template <class T>
NPULENS_INLINE void LoadUnAlignPre(UnalignReg& ureg, T* srcAddr, AddrReg areg = {}) {
  npulens::reg::start_unaligned(ureg, npulens::reg::moved(srcAddr, areg.offset_bytes));
}

template <class T = DefaultType, class U>
NPULENS_INLINE void LoadUnAlign(U& dstReg, UnalignReg& ureg, T* srcAddr) {
  npulens::reg::load_unaligned(dstReg, ureg, srcAddr);
}
template <class T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, class U>
NPULENS_INLINE void LoadUnAlign(U& dstReg, UnalignReg& ureg, T*& srcAddr, uint32_t postUpdateStride) {
  const int64_t bytes =
      postMode == PostLiteral::POST_MODE_UPDATE ? int32_t(postUpdateStride) * npulens::reg::kBytes<T> : 0;
  LoadUnAlign(dstReg, ureg, npulens::reg::stepped<postMode>(srcAddr, bytes));
}
template <class T = DefaultType, class U>
NPULENS_INLINE void LoadUnAlign(U& dstReg, UnalignReg& ureg, T* srcAddr, AddrReg& areg, uint32_t inc) {
  LoadUnAlign(dstReg, ureg, npulens::reg::moved(srcAddr, areg.offset_bytes));
  areg.offset_bytes += inc * sizeof(T);
}

template <class T = DefaultType, class U>
NPULENS_INLINE void Load(U& dstReg, T* srcAddr) {
  UnalignReg ureg;
  LoadUnAlignPre(ureg, srcAddr);
  LoadUnAlign(dstReg, ureg, srcAddr);
}

template <class T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, class U>
NPULENS_INLINE void StoreUnAlign(T*& dstAddr, const U& srcReg, UnalignReg& ureg, uint32_t postUpdateStride) {
  npulens::reg::store_unaligned(dstAddr, srcReg, ureg, postUpdateStride * sizeof(T));
  if (postMode == PostLiteral::POST_MODE_UPDATE) dstAddr += postUpdateStride;
}
// As many elements as the innermost loop's stride.
template <class T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, class U>
NPULENS_INLINE void StoreUnAlign(T* dstAddr, const U& srcReg, UnalignReg& ureg, AddrReg areg) {
  npulens::reg::store_unaligned(npulens::reg::moved(dstAddr, areg.offset_bytes), srcReg, ureg,
                                areg.innermost_stride_bytes);
}
// As many as the last Squeeze kept.
template <class T = DefaultType, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE, class U,
          npulens::reg::IfVector<U> = 0>
NPULENS_INLINE void StoreUnAlign(T* dstAddr, const U& srcReg, UnalignReg& ureg) {
  npulens::reg::store_squeezed(dstAddr, srcReg, ureg, postMode == PostLiteral::POST_MODE_UPDATE);
}
template <class T>
NPULENS_INLINE void StoreUnAlign(T*& dstAddr, const MaskReg& mask, UnalignReg& ureg) {
  npulens::reg::store_mask_unaligned(dstAddr, mask, ureg, sizeof(T));
  dstAddr = npulens::reg::moved(dstAddr, sizeof mask.words / sizeof(T));
}

// The register remembers where its bytes belong.
template <class T>
NPULENS_INLINE void StoreUnAlignPost(T*, UnalignReg& ureg, AddrReg = {}) {
  npulens::reg::finish_unaligned(ureg);
}
template <class T, PostLiteral postMode = PostLiteral::POST_MODE_UPDATE>
NPULENS_INLINE void StoreUnAlignPost(T*& dstAddr, UnalignReg& ureg, int32_t postUpdateStride) {
  StoreUnAlignPost(npulens::reg::stepped<postMode>(dstAddr, postUpdateStride * npulens::reg::kBytes<T>),
                   ureg);
}

template <class T = DefaultType, class U>
NPULENS_INLINE void Store(T* dstAddr, const U& srcReg,
                          uint32_t count = U::REG_NUM * GetVecLen() / sizeof(T)) {
  UnalignReg ureg;
  StoreUnAlign(dstAddr, srcReg, ureg, count);
  StoreUnAlignPost(dstAddr, ureg);
}

template <class T0 = DefaultType, class T1, class T2 = DefaultType, class T3, class T4>
NPULENS_INLINE void Gather(T3& dstReg, T1* baseAddr, const T4& index, const MaskReg& mask) {
  npulens::reg::gather(dstReg, baseAddr, sizeof(T1), index, mask);
}

template <class T = DefaultType, class U, class S>
NPULENS_INLINE void GatherB(U& dstReg, T* baseAddr, const S& index, const MaskReg& mask) {
  npulens::reg::gather_blocks(dstReg, baseAddr, index, &mask);
}

template <class T = DefaultType, class U = DefaultType, class S, class V>
NPULENS_INLINE void Scatter(T* baseAddr, const S& srcReg, const V& index, const MaskReg& mask) {
  npulens::reg::scatter(baseAddr, srcReg, index, mask);
}

}  // namespace AscendC::Reg
