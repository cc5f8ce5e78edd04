// The vendor compiler's intrinsics that copy. Each takes a stream id after its pointers, which changes
// nothing.
#pragma once

#include "intrinsics/pointer.h"
#include "npulens/l1_copies.h"

enum pad_t {
  PAD_NONE,
  PAD_MODE1,
  PAD_MODE2,
  PAD_MODE3,
  PAD_MODE4,
  PAD_MODE5,
  PAD_MODE6,
  PAD_MODE7,
  PAD_MODE8
};

namespace npulens::raw {

template <class Target, class Source>
void copy_blocks(Target dst, Source src, uint8_t, uint16_t bursts, uint16_t length, uint16_t src_gap,
                 uint16_t dst_gap, int pad_mode = PAD_NONE) {
  if (pad_mode == PAD_NONE)
    return npulens::copy_blocks(dst.place, src.place, src.dtype, {bursts, length, src_gap, dst_gap});
  copy_channels(dst.place, src.place, src.dtype, pad_mode, bursts, length, length + src_gap,
                length + dst_gap);
}

// `config` holds the stream id in 4 bits, the bursts in 12, and their length and two gaps in 16 each.
template <class Target, class Source>
void copy_blocks(Target dst, Source src, uint64_t config, int pad_mode = PAD_NONE) {
  copy_blocks(dst, src, 0, config >> 4 & 0xFFF, config >> 16, config >> 32, config >> 48, pad_mode);
}

// Lengths are in bytes and padding in elements; a gap is in bytes in GM and in blocks in UB.
template <uint32_t element_bytes>
void load_unaligned(Ub dst, Gm src, uint8_t, uint16_t bursts, uint32_t bytes, uint8_t left, uint8_t right,
                    uint32_t src_gap, uint32_t dst_gap) {
  const Padding padding{left * element_bytes, right * element_bytes, element_bytes, false, 0};
  const AscendC::DataCopyExtParams rows(bursts, bytes, src_gap, dst_gap, 0);
  copy_padded(dst.place, src.place, src.dtype,
              padded_bursts(rows, true, padding.left_bytes + padding.right_bytes), padding);
}

inline void store_unaligned(Gm dst, Ub src, uint8_t, uint16_t bursts, uint32_t bytes, uint8_t left,
                            uint8_t right, uint32_t src_gap, uint32_t dst_gap) {
  if (left || right) unsupported("padding in a copy from UB to GM");
  const AscendC::DataCopyExtParams rows(bursts, bytes, src_gap, dst_gap, 0);
  copy(dst.place, src.place, src.dtype, padded_bursts(rows, false), Mode::kPadded);
}

// After the stream id come the fields of Nd2NzParams.
template <class... Fields>
void load_nd_as_nz(L1 dst, Gm src, uint8_t, Fields... fields) {
  copy_nd_to_nz(dst.place, src.place, src.dtype, {AscendC::Nd2NzParams(fields...), src.dtype});
}

}  // namespace npulens::raw

#define NPULENS_COPY(name, Target, Source) \
  NPULENS_INTRINSIC(name, copy_blocks<::npulens::raw::Target, ::npulens::raw::Source>)
NPULENS_COPY(copy_gm_to_ubuf, Ub, Gm)
NPULENS_COPY(copy_ubuf_to_gm, Gm, Ub)
NPULENS_COPY(copy_ubuf_to_ubuf, Ub, Ub)
NPULENS_COPY(copy_gm_to_cbuf, L1, Gm)
NPULENS_COPY(copy_cbuf_to_gm, Gm, L1)
NPULENS_COPY(copy_ubuf_to_cbuf, L1, Ub)
NPULENS_COPY(copy_cbuf_to_ubuf, Ub, L1)
#undef NPULENS_COPY

NPULENS_INTRINSIC(copy_gm_to_ubuf_align_b8, load_unaligned<1>)
NPULENS_INTRINSIC(copy_gm_to_ubuf_align_b16, load_unaligned<2>)
NPULENS_INTRINSIC(copy_gm_to_ubuf_align_b32, load_unaligned<4>)
NPULENS_INTRINSIC(copy_ubuf_to_gm_align_b8, store_unaligned)
NPULENS_INTRINSIC(copy_ubuf_to_gm_align_b16, store_unaligned)
NPULENS_INTRINSIC(copy_ubuf_to_gm_align_b32, store_unaligned)
NPULENS_INTRINSIC(copy_gm_to_cbuf_multi_nd2nz_b8, load_nd_as_nz)
NPULENS_INTRINSIC(copy_gm_to_cbuf_multi_nd2nz_b16, load_nd_as_nz)
NPULENS_INTRINSIC(copy_gm_to_cbuf_multi_nd2nz_b32s, load_nd_as_nz)

inline void set_mov_pad_val(uint64_t bits) { AscendC::SetPadValue(bits); }

// With `widens`, halves become floats.
inline void copy_cbuf_to_bt(uint64_t dst, npulens::raw::L1 src, uint16_t widens, uint16_t bursts,
                            uint16_t length, uint16_t src_gap, uint16_t dst_gap) {
  using namespace npulens;
  const Place table = on_chip(Memory::kBt, dst);
  const AscendC::DataCopyParams params(bursts, length, src_gap, dst_gap);
  widens ? copy_bias(table, DType::kFp32, src.place, src.dtype == DType::kBf16 ? src.dtype : DType::kFp16,
                     params)
         : copy_blocks(table, src.place, src.dtype, params);
}

inline void copy_cbuf_to_fbuf(npulens::raw::Fb dst, npulens::raw::L1 src, uint16_t bursts, uint16_t length,
                              uint16_t src_gap, uint16_t dst_gap) {
  npulens::raw::copy_blocks(dst, src, 0, bursts, length, src_gap, dst_gap);
}
