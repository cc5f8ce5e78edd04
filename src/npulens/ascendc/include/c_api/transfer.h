// The C API's copies. Each takes a size in bytes, or bursts as its intrinsic does.
#pragma once

#include "c_api/synced.h"
#if __NPU_ARCH__ == 3510
#include "c_api/ub_transfer.h"
#endif

namespace npulens::raw {

template <class T>
void c_load_unaligned(T* dst, Gm src, uint16_t bursts, uint32_t bytes, uint8_t left, uint8_t right,
                      uint32_t src_gap, uint32_t dst_gap) {
  load_unaligned<sizeof(T)>(dst, src, 0, bursts, bytes, left, right, src_gap, dst_gap);
}
template <class T>
void c_load_unaligned(T* dst, Gm src, uint32_t bytes) {
  c_load_unaligned(dst, src, 1, bytes, 0, 0, 0, 0);
}

template <class Target, class Source, pad_t mode = PAD_NONE>
void c_copy(Target dst, Source src, uint16_t bursts, uint16_t length, uint16_t src_gap, uint16_t dst_gap) {
  copy_blocks(dst, src, 0, bursts, length, src_gap, dst_gap, mode);
}
// With a padding mode, `bytes` counts the side that is in whole blocks.
template <class Target, class Source, pad_t mode = PAD_NONE>
void c_copy(Target dst, Source src, uint32_t bytes) {
  if (mode == PAD_NONE) return copy_count(dst.place, src.place, src.dtype, bytes);
  const uint32_t blocks = bytes / kBlockBytes;
  const bool pads = mode <= PAD_MODE5;
  copy_channels(dst.place, src.place, src.dtype, mode, pads ? blocks : 1, pads ? 1 : blocks, 1, 1);
}

// Four numbers describe bursts if a pointer is void*, and otherwise fractals.
template <class T, class U, class... Extent>
void c_copy_to_l1(T* dst, U* src, Extent... extent) {
  if constexpr (sizeof...(Extent) == 1 || std::is_void_v<T> || std::is_void_v<U>)
    c_copy<L1, Gm>(dst, src, extent...);
  else
    load_gm_to_cbuf(dst, src, extent...);
}

inline void c_copy_to_l0c(L0C dst, L1 src, uint16_t bursts, uint16_t length, uint16_t src_gap,
                          uint16_t dst_gap) {
  copy_to_accumulators(dst, src, {bursts, length, src_gap, dst_gap});
}

}  // namespace npulens::raw

#define NPULENS_COPY(name, Target, Source, ...) \
  NPULENS_C_CALL(name, c_copy<::npulens::raw::Target, ::npulens::raw::Source, ##__VA_ARGS__>)
NPULENS_COPY(asc_copy_ub2ub, Ub, Ub)
NPULENS_COPY(asc_copy_ub2l1, L1, Ub)
NPULENS_COPY(asc_copy_l12gm, Gm, L1)
#if __NPU_ARCH__ != 3510
NPULENS_COPY(asc_copy_l12fb, Fb, L1)
NPULENS_COPY(asc_copy_gm2ub, Ub, Gm)
NPULENS_COPY(asc_copy_ub2gm, Gm, Ub)
NPULENS_COPY(asc_copy_gm2l1_pad1, L1, Gm, PAD_MODE1)
NPULENS_COPY(asc_copy_gm2l1_pad2, L1, Gm, PAD_MODE2)
NPULENS_COPY(asc_copy_gm2l1_pad3, L1, Gm, PAD_MODE3)
NPULENS_COPY(asc_copy_gm2l1_pad4, L1, Gm, PAD_MODE4)
NPULENS_COPY(asc_copy_gm2l1_pad5, L1, Gm, PAD_MODE5)
NPULENS_COPY(asc_copy_gm2l1_pad6, L1, Gm, PAD_MODE6)
NPULENS_COPY(asc_copy_gm2l1_pad7, L1, Gm, PAD_MODE7)
NPULENS_COPY(asc_copy_gm2l1_pad8, L1, Gm, PAD_MODE8)
NPULENS_C_CALL(asc_copy_gm2l1, c_copy_to_l1)
NPULENS_C_CALL(asc_copy_l12l0c, c_copy_to_l0c)
NPULENS_C_STREAMLESS(asc_copy_gm2l1_nd2nz, copy_gm_to_cbuf_multi_nd2nz_b16)
NPULENS_C_CALL(asc_copy_gm2ub_align, c_load_unaligned)
inline void asc_copy_ub2gm_align(npulens::raw::Gm dst, npulens::raw::Ub src, uint32_t bytes) {
  copy_ubuf_to_gm_align_b8(dst, src, 0, 1, bytes, 0, 0, 0, 0);
}
NPULENS_C_STREAMLESS(asc_copy_ub2gm_align, copy_ubuf_to_gm_align_b8)
#endif
#undef NPULENS_COPY

template <class T>
void asc_set_copy_pad_val(T value) {
  AscendC::SetPadValue(value);
}

template <class... Bursts>
void asc_copy_l12bt(uint64_t dst, npulens::raw::L1 src, uint16_t widens, uint16_t count, Bursts... bursts) {
  copy_cbuf_to_bt(dst, src, widens, count, bursts...);
}
inline void asc_copy_l12bt(uint64_t dst, npulens::raw::L1 src, uint32_t bytes) {
  npulens::raw::c_copy(npulens::raw::Bt(dst, src.dtype), src, bytes);
}
NPULENS_SYNCED(asc_copy_l12bt)
