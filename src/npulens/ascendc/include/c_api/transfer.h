// The C API's copies. Each takes a size in bytes, or bursts as its intrinsic does.
#pragma once

#include "c_api/synced.h"
#if __NPU_ARCH__ == 3510
#include "c_api/ub_transfer.h"
#endif

namespace npulens::raw {

template <class Target, class Source>
void c_copy(Target dst, Source src, uint32_t bytes) {
  copy_count(dst.place, src.place, src.dtype, bytes);
}
template <class Target, class Source>
void c_copy(Target dst, Source src, uint16_t bursts, uint16_t length, uint16_t src_gap, uint16_t dst_gap) {
  copy_blocks(dst, src, 0, bursts, length, src_gap, dst_gap);
}

template <class T>
void c_load_unaligned(T* dst, Gm src, uint16_t bursts, uint32_t bytes, uint8_t left, uint8_t right,
                      uint32_t src_gap, uint32_t dst_gap) {
  load_unaligned<sizeof(T)>(dst, src, 0, bursts, bytes, left, right, src_gap, dst_gap);
}
template <class T>
void c_load_unaligned(T* dst, Gm src, uint32_t bytes) {
  c_load_unaligned(dst, src, 1, bytes, 0, 0, 0, 0);
}

inline void c_store_unaligned(Gm dst, Ub src, uint16_t bursts, uint32_t bytes, uint8_t left, uint8_t right,
                              uint32_t src_gap, uint32_t dst_gap) {
  store_unaligned(dst, src, 0, bursts, bytes, left, right, src_gap, dst_gap);
}
inline void c_store_unaligned(Gm dst, Ub src, uint32_t bytes) {
  c_store_unaligned(dst, src, 1, bytes, 0, 0, 0, 0);
}

// Four numbers describe bursts if a pointer is void*, and otherwise fractals.
template <class T, class U, class... Extent>
void c_copy_to_l1(T* dst, U* src, Extent... extent) {
  if constexpr (sizeof...(Extent) == 1 || std::is_void_v<T> || std::is_void_v<U>)
    c_copy<L1, Gm>(dst, src, extent...);
  else
    load_fractals_from_gm<L1>(dst, src, extent...);
}

}  // namespace npulens::raw

#define NPULENS_COPY(name, Target, Source) \
  NPULENS_C_CALL(name, c_copy<::npulens::raw::Target, ::npulens::raw::Source>)
#if __NPU_ARCH__ != 3510
NPULENS_COPY(asc_copy_l12fb, Fb, L1)
NPULENS_COPY(asc_copy_gm2ub, Ub, Gm)
NPULENS_COPY(asc_copy_ub2gm, Gm, Ub)
NPULENS_C_CALL(asc_copy_gm2ub_align, c_load_unaligned)
NPULENS_C_CALL(asc_copy_ub2gm_align, c_store_unaligned)
#endif
NPULENS_COPY(asc_copy_ub2ub, Ub, Ub)
NPULENS_COPY(asc_copy_ub2l1, L1, Ub)
NPULENS_COPY(asc_copy_l12gm, Gm, L1)
#undef NPULENS_COPY

template <class T>
void asc_set_copy_pad_val(T value) {
  AscendC::SetPadValue(value);
}

#if __NPU_ARCH__ != 3510
NPULENS_C_CALL(asc_copy_gm2l1, c_copy_to_l1)

template <class... Fields>
void asc_copy_gm2l1_nd2nz(npulens::raw::L1 dst, npulens::raw::Gm src, Fields... fields) {
  npulens::raw::load_nd_as_nz(dst, src, 0, fields...);
}
NPULENS_SYNCED(asc_copy_gm2l1_nd2nz)
#endif

template <class... Bursts>
void asc_copy_l12bt(uint64_t dst, npulens::raw::L1 src, uint16_t widens, uint16_t count, Bursts... bursts) {
  copy_cbuf_to_bt(dst, src, widens, count, bursts...);
}
inline void asc_copy_l12bt(uint64_t dst, npulens::raw::L1 src, uint32_t bytes) {
  npulens::raw::c_copy(npulens::raw::Bt(dst, src.dtype), src, bytes);
}
NPULENS_SYNCED(asc_copy_l12bt)
