// The C API's loads and stores. An offset counts elements, or bytes for a mask, or is an address register.
#pragma once

#include "c_api/reg_types.h"

namespace npulens::reg {

template <class T>
NPULENS_INLINE T* offset_by(T* pointer, int32_t count, int64_t unit_bytes = sizeof(T)) {
  return moved(pointer, count * unit_bytes);
}
template <class T>
NPULENS_INLINE T* offset_by(T* pointer, addr_reg offset, int64_t = 0) {
  return moved(pointer, offset.offset_bytes);
}

// Gives the pointer as it was.
template <class T>
NPULENS_INLINE T* updated(T*& pointer, int32_t count, int64_t unit_bytes = sizeof(T)) {
  return stepped<AscendC::Reg::PostLiteral::POST_MODE_UPDATE>(pointer, count * unit_bytes);
}

}  // namespace npulens::reg

#define NPULENS_LOAD(name, suffix, kind)                                                                    \
  template <class E, class T, class Offset = int32_t>                                                       \
  NPULENS_INLINE void name##suffix(AscendC::Reg::RegTensor<E>& dst, T* src, Offset offset = 0) {            \
    npulens::reg::load(dst, npulens::reg::offset_by(src, offset),                                           \
                       {npulens::reg::Distribution::kind, sizeof(E)});                                      \
  }                                                                                                         \
  template <class E, class T>                                                                               \
  NPULENS_INLINE void name##_postupdate##suffix(AscendC::Reg::RegTensor<E>& dst, T*& src, int32_t offset) { \
    name##suffix(dst, npulens::reg::updated(src, offset));                                                  \
  }
NPULENS_LOAD(asc_loadalign, , kWhole)
NPULENS_LOAD(asc_loadalign_brc_elem, , kOne)
NPULENS_LOAD(asc_loadalign_brc_datablock, , kBlock)
NPULENS_LOAD(asc_loadalign_brc_elem2datablock, , kToBlocks)
NPULENS_LOAD(asc_loadalign_upsample, , kTwice)
NPULENS_LOAD(asc_loadalign_downsample, , kEverySecond)
NPULENS_LOAD(asc_loadalign_unpack, , kHalves)
NPULENS_LOAD(asc_loadalign_unpack4, , kQuarters)
NPULENS_LOAD(asc_loadalign_brc, , kOne)
NPULENS_LOAD(asc_loadalign_brc, _v2, kBlock)
NPULENS_LOAD(asc_loadalign_brc, _v3, kToBlocks)
NPULENS_LOAD(asc_loadalign_unpack, _v2, kQuarters)
#undef NPULENS_LOAD

// UB has one of each `fraction` parts of a lane.
#define NPULENS_STORE(name, suffix, kind, fraction)                                                          \
  template <class T, class E>                                                                                \
  NPULENS_INLINE void name##suffix(T* dst, const AscendC::Reg::RegTensor<E>& src, const vector_bool& mask) { \
    static_assert(sizeof(E) >= fraction, "These elements are too narrow to pack.");                          \
    npulens::reg::store(dst, src, &mask, {npulens::reg::Distribution::kind, sizeof(E) / fraction});          \
  }                                                                                                          \
  template <class T, class E, class Offset>                                                                  \
  NPULENS_INLINE void name##suffix(T* dst, const AscendC::Reg::RegTensor<E>& src, Offset offset,             \
                                   const vector_bool& mask) {                                                \
    name##suffix(npulens::reg::offset_by(dst, offset), src, mask);                                           \
  }                                                                                                          \
  template <class T, class E>                                                                                \
  NPULENS_INLINE void name##_postupdate##suffix(T*& dst, const AscendC::Reg::RegTensor<E>& src,              \
                                                int32_t offset, const vector_bool& mask) {                   \
    name##suffix(npulens::reg::updated(dst, offset), src, mask);                                             \
  }
NPULENS_STORE(asc_storealign, , kWhole, 1)
NPULENS_STORE(asc_storealign_pack, , kHalves, 2)
NPULENS_STORE(asc_storealign_pack_quarter, , kQuarters, 4)
NPULENS_STORE(asc_storealign_pack, _v2, kQuarters, 4)
#undef NPULENS_STORE

template <class T, class E, class Offset = int32_t>
NPULENS_INLINE void asc_storealign_1st(T* dst, const AscendC::Reg::RegTensor<E>& src, Offset offset = 0) {
  npulens::reg::store(npulens::reg::offset_by(dst, offset), src, nullptr,
                      {npulens::reg::Distribution::kOne, sizeof(E)});
}
template <class T, class U>
NPULENS_INLINE void asc_storealign_1st_postupdate(T*& dst, const U& src, int32_t offset) {
  asc_storealign_1st(npulens::reg::updated(dst, offset), src);
}

// ---- Two registers ----

template <class U, class T, class Offset = int32_t>
NPULENS_INLINE void asc_loadalign_deintlv(U& dst0, U& dst1, T* src, Offset offset = 0) {
  npulens::reg::load_two(dst0, dst1, npulens::reg::offset_by(src, offset), sizeof(typename U::ActualT));
}
template <class U, class T>
NPULENS_INLINE void asc_loadalign_deintlv_postupdate(U& dst0, U& dst1, T*& src, int32_t offset) {
  asc_loadalign_deintlv(dst0, dst1, npulens::reg::updated(src, offset));
}
template <class T, class U, class Offset = int32_t>
NPULENS_INLINE void asc_storealign_intlv(T* dst, const U& src0, const U& src1, Offset offset = 0) {
  npulens::reg::store_two(npulens::reg::offset_by(dst, offset), src0, src1, sizeof(typename U::ActualT));
}

// ---- Block by block ----

#define NPULENS_BY_BLOCKS(name, call, mode, First, Second)                                                \
  template <class U, class T>                                                                             \
  NPULENS_INLINE void name(First first, Second second, uint16_t block_stride, uint16_t repeat_stride,     \
                           const vector_bool& mask) {                                                     \
    using namespace AscendC::Reg;                                                                         \
    call<T, DataCopyMode::DATA_BLOCK_COPY, PostLiteral::mode>(first, second, block_stride, repeat_stride, \
                                                              mask);                                      \
  }
NPULENS_BY_BLOCKS(asc_loadalign, LoadAlign, POST_MODE_NORMAL, U&, T*)
NPULENS_BY_BLOCKS(asc_loadalign_postupdate, LoadAlign, POST_MODE_UPDATE, U&, T*&)
NPULENS_BY_BLOCKS(asc_storealign, StoreAlign, POST_MODE_NORMAL, T*, const U&)
NPULENS_BY_BLOCKS(asc_storealign_postupdate, StoreAlign, POST_MODE_UPDATE, T*&, const U&)
#undef NPULENS_BY_BLOCKS

// ---- Masks ----

#define NPULENS_LOAD_MASK(name, kind)                                                                        \
  template <class T, class Offset = int32_t>                                                                 \
  NPULENS_INLINE void name(vector_bool& dst, T* src, Offset offset = 0) {                                    \
    npulens::reg::load_mask(dst, npulens::reg::offset_by(src, offset, 1), npulens::reg::Distribution::kind); \
  }                                                                                                          \
  template <class T>                                                                                         \
  NPULENS_INLINE void name##_postupdate(vector_bool& dst, T*& src, int32_t offset) {                         \
    name(dst, npulens::reg::updated(src, offset, 1));                                                        \
  }
NPULENS_LOAD_MASK(asc_loadalign, kWhole)
NPULENS_LOAD_MASK(asc_loadalign_upsample, kTwice)
NPULENS_LOAD_MASK(asc_loadalign_downsample, kEverySecond)
#undef NPULENS_LOAD_MASK

#define NPULENS_STORE_MASK(name, kind)                                                     \
  template <class T, class Offset = int32_t>                                               \
  NPULENS_INLINE void name(T* dst, const vector_bool& src, Offset offset = 0) {            \
    npulens::reg::store_mask(npulens::reg::offset_by(dst, offset, 1), src,                 \
                             npulens::reg::Distribution::kind);                            \
  }                                                                                        \
  template <class T>                                                                       \
  NPULENS_INLINE void name##_postupdate(T*& dst, const vector_bool& src, int32_t offset) { \
    name(npulens::reg::updated(dst, offset, 1), src);                                      \
  }
NPULENS_STORE_MASK(asc_storealign, kWhole)
NPULENS_STORE_MASK(asc_storealign_pack, kHalves)
#undef NPULENS_STORE_MASK

// ---- At any address, and by index ----

NPULENS_REGISTER_CALL(asc_load, Load)
NPULENS_REGISTER_CALL(asc_store, Store)
NPULENS_REGISTER_CALL(asc_loadunalign_pre, LoadUnAlignPre)
NPULENS_REGISTER_CALL(asc_loadunalign, LoadUnAlign)
NPULENS_REGISTER_CALL(asc_loadunalign_postupdate, LoadUnAlign)
NPULENS_REGISTER_CALL(asc_storeunalign_post_postupdate, StoreUnAlignPost)
NPULENS_REGISTER_CALL(asc_gather, Gather)

template <class T, class U>
NPULENS_INLINE void asc_storeunalign(T* dst, vector_store_unalign& state, const U& src, uint32_t count) {
  AscendC::Reg::StoreUnAlign(dst, src, state, count);
}
template <class Pointer, class U, class... Count>
NPULENS_INLINE void asc_storeunalign_postupdate(Pointer&& dst, vector_store_unalign& state, const U& src,
                                                Count... count) {
  AscendC::Reg::StoreUnAlign(dst, src, state, count...);
}
template <class T, class... Offset>
NPULENS_INLINE void asc_storeunalign_post(T* dst, vector_store_unalign& state, Offset...) {
  AscendC::Reg::StoreUnAlignPost(dst, state);
}

template <class E, class T, class... Mask>
NPULENS_INLINE void asc_gather_datablock(AscendC::Reg::RegTensor<E>& dst, T* src,
                                         const vector_uint32_t& index, const Mask&... mask) {
  npulens::reg::gather_blocks(dst, src, index, &mask...);
}

template <class T, class U, class V>
NPULENS_INLINE void asc_scatter(T* dst, const U& src, const V& index, const vector_bool& mask) {
  npulens::reg::scatter(dst, src, index, mask);
}
template <class E, class T, class V>
NPULENS_INLINE void asc_scatter(const AscendC::Reg::RegTensor<E>& src, T* dst, const V& index,
                                const vector_bool& mask) {
  asc_scatter(dst, src, index, mask);
}
