// The C API's copies between GM and UB on dav-3510. Lengths are in bytes, and strides run from start to
// start.
#pragma once

#include "c_api/synced.h"

enum class asc_load_l2_cache_mode : uint8_t {
  NORMAL_FIRST_VICTIM = 0,
  NORMAL_LAST_VICTIM = 1,
  NORMAL_PERSISTENT = 2,
  NOTALLOC_KEEP = 4,
  NOTALLOC_CLEAN = 5,
  NOTALLOC_DROP = 6
};

enum class asc_store_l2_cache_mode : uint8_t {
  NORMAL_FIRST_VICTIM = 0,
  NORMAL_LAST_VICTIM = 1,
  NORMAL_PERSISTENT = 2,
  NOTALLOC_CLEAN = 4
};

constexpr uint64_t ASC_DEFAULT_NDIM_PAD_COUNT_CONFIG_VALUE = 0;
union asc_ndim_pad_count_config {
  uint64_t config = ASC_DEFAULT_NDIM_PAD_COUNT_CONFIG_VALUE;
  struct {
    uint8_t loop1_lp_count, loop1_rp_count, loop2_lp_count, loop2_rp_count;
    uint8_t loop3_lp_count, loop3_rp_count, loop4_lp_count, loop4_rp_count;
  };
};

namespace npulens::raw {

// Bursts that touch in UB need not be whole blocks.
inline bool is_compact(uint16_t bursts, uint32_t bytes, uint32_t ub_stride) {
  if (bursts < 2 || ub_stride % kBlockBytes == 0) return false;
  if (ub_stride != bytes)
    fault("misaligned",
          "The stride in UB is %u bytes, but it must be a multiple of 32 or the burst's length.", ub_stride);
  return true;
}

template <class Target>
void load_padded(Target dst, Gm src, uint32_t bursts, uint32_t bytes, uint8_t left, uint8_t right,
                 bool pads_with_constant, L2Policy l2, uint64_t src_stride, uint32_t dst_stride) {
  const uint32_t size = ceil_div(bits_in(src.dtype), 8);
  Padding padding{left * size, right * size, size, false, 0};
  padding.filler = pads_with_constant ? Filler::kValue : Filler::kFirstElement;
  padding.compact = is_compact(bursts, bytes, dst_stride);
  copy_padded(dst.place, l2.applied_to(src.place), src.dtype,
              {bursts, bytes, int64_t(src_stride), dst_stride}, padding);
}
inline void load_bursts(Ub dst, Gm src, uint16_t bursts, uint32_t bytes, uint8_t left, uint8_t right,
                        bool pads_with_constant, L2Policy l2, uint64_t src_stride, uint32_t dst_stride) {
  load_padded(dst, src, bursts, bytes, left, right, pads_with_constant, l2, src_stride, dst_stride);
}
inline void load_bursts(Ub dst, Gm src, uint16_t bursts, uint32_t bytes, uint64_t src_stride,
                        uint32_t dst_stride) {
  load_bursts(dst, src, bursts, bytes, 0, 0, false, 0, src_stride, dst_stride);
}
inline void load_bursts(Ub dst, Gm src, uint32_t bytes) { load_bursts(dst, src, 1, bytes, 0, 0); }

inline void store_bursts(Gm dst, Ub src, uint16_t bursts, uint32_t bytes, L2Policy l2, uint64_t dst_stride,
                         uint32_t src_stride) {
  copy(l2.applied_to(dst.place), src.place, src.dtype, {bursts, bytes, src_stride, int64_t(dst_stride)},
       Mode::kPadded | (is_compact(bursts, bytes, src_stride) ? Mode::kCompact : Mode::kNone));
}
inline void store_bursts(Gm dst, Ub src, uint16_t bursts, uint32_t bytes, uint64_t dst_stride,
                         uint32_t src_stride) {
  store_bursts(dst, src, bursts, bytes, 0, dst_stride, src_stride);
}
inline void store_bursts(Gm dst, Ub src, uint32_t bytes) { store_bursts(dst, src, 1, bytes, 0, 0); }

inline NdCopy& set_nd_registers() {
  set_register();
  return core_state<NdCopy>();
}

inline void load_dimensions(Ub dst, Gm src, uint32_t size0, uint32_t size1, uint32_t size2, uint32_t size3,
                            uint32_t size4, uint8_t left, uint8_t right, bool pads_with_constant,
                            L2Policy l2) {
  NdCopy copy = core_state<NdCopy>();
  const uint32_t sizes[] = {size0, size1, size2, size3, size4};
  for (int i = 0; i < kMostDimensions; ++i) copy.dimensions[i].size = sizes[i];
  copy.dimensions[0].left_padding = left;
  copy.dimensions[0].right_padding = right;
  copy.pads_with_nearest = !pads_with_constant;
  copy_dimensions(dst.place, l2.applied_to(src.place), src.dtype, ceil_div(bits_in(src.dtype), 8), copy);
}

}  // namespace npulens::raw

NPULENS_C_CALL(asc_copy_gm2ub, load_bursts)
NPULENS_C_CALL(asc_copy_gm2ub_align, load_bursts)
NPULENS_C_CALL(asc_copy_ub2gm, store_bursts)
NPULENS_C_CALL(asc_copy_ub2gm_align, store_bursts)
NPULENS_C_CALL(asc_ndim_copy_gm2ub, load_dimensions)

inline void asc_set_gm2ub_pad(uint32_t value) { AscendC::SetPadValue(value); }

#define NPULENS_LOOP_STRIDE(name, loop, registers)                  \
  inline void name(uint64_t src_stride, uint64_t dst_stride) {      \
    npulens::CopyLoop& set = registers.loop;                        \
    set.source_stride = src_stride, set.target_stride = dst_stride; \
  }
#define NPULENS_LOOPS(path, registers)                                     \
  inline void asc_set_##path##_loop_size(uint32_t inner, uint32_t outer) { \
    npulens::CopyLoops& loops = registers;                                 \
    loops.inner.count = inner, loops.outer.count = outer;                  \
  }                                                                        \
  NPULENS_LOOP_STRIDE(asc_set_##path##_loop1_stride, inner, registers)     \
  NPULENS_LOOP_STRIDE(asc_set_##path##_loop2_stride, outer, registers)
NPULENS_LOOPS(gm2ub, npulens::set_copy_loops(true))
NPULENS_LOOPS(ub2gm, npulens::set_copy_loops(false))

#define NPULENS_DIMENSION(i)                                                            \
  inline void asc_set_ndim_loop##i##_stride(uint64_t dst_stride, uint64_t src_stride) { \
    npulens::Dimension& set = npulens::raw::set_nd_registers().dimensions[i];           \
    set.source_stride = src_stride, set.target_stride = dst_stride;                     \
  }
NPULENS_DIMENSION(0)
NPULENS_DIMENSION(1)
NPULENS_DIMENSION(2)
NPULENS_DIMENSION(3)
NPULENS_DIMENSION(4)
#undef NPULENS_DIMENSION

inline void asc_set_ndim_pad_count(const asc_ndim_pad_count_config& counts) {
  npulens::Dimension* const outer = npulens::raw::set_nd_registers().dimensions + 1;
  for (int i = 0; i < npulens::kMostDimensions - 1; ++i)
    outer[i].left_padding = counts.config >> 16 * i, outer[i].right_padding = counts.config >> (16 * i + 8);
}

template <class T>
void asc_set_ndim_pad_value(T value) {
  npulens::raw::set_nd_registers().pad_bits = npulens::scalar_bits(value);
}
