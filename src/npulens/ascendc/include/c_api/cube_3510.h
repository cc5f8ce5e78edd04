// The C API's calls on the cube core that dav-3510 adds, or takes other arguments for.
#pragma once

#include "c_api/ub_transfer.h"

// The second stage of Fixpipe, of which only the first value is supported.
// clang-format off
enum QuantMode_post {
  NoConv, QS162B8_POST, VQS162B8_POST, QF162B8_POST, VQF162B8_POST, QS162S4_POST, VQS162S4_POST, QF162S4_POST,
  VQF162S4_POST, QS162S16_POST, VQS162S16_POST, QF162S16_POST, VQF162S16_POST
};
// clang-format on

namespace npulens::raw {

// The target's side of a copy into NZ. Its strides are in blocks.
struct NzLayout {
  uint16_t matrices, row_stride, column_stride, matrix_stride;
};

// The source's strides are in bytes.
template <bool is_column_major>
void c_load_as_nz(L1 dst, Gm src, uint64_t pitch, L2Policy l2, uint16_t rows, uint32_t columns,
                  uint64_t matrix_stride, bool small_rows) {
  const NzLayout& layout = core_state<NzLayout>();
  NdToNz shape(
      WideNd2NzParams(layout.matrices, rows, columns, 0, 0, layout.column_stride, layout.row_stride, 0),
      src.dtype);
  shape.source_pitch = pitch, shape.source_matrix_stride = matrix_stride;
  shape.matrix_stride = layout.matrix_stride * kBlockBytes;
  shape.is_column_major = is_column_major, shape.has_small_rows = small_rows;
  copy_nd_to_nz(dst.place, l2.applied_to(src.place), src.dtype, shape);
}

// Lengths and strides are in blocks.
inline void c_load_blocks(L1 dst, Gm src, uint32_t bursts, uint32_t length, uint8_t pad_mode,
                          uint64_t src_stride, uint32_t dst_stride) {
  if (pad_mode)
    return copy_channels(dst.place, src.place, src.dtype, pad_mode, bursts, length, src_stride, dst_stride);
  copy(dst.place, src.place, src.dtype,
       {bursts, length * kBlockBytes, int64_t(src_stride) * kBlockBytes, int64_t{dst_stride} * kBlockBytes});
}
inline void c_load_blocks(L1, Gm, uint32_t, uint32_t, uint16_t, uint16_t, uint16_t, uint8_t, uint8_t) {
  unsupported("the 2D form of asc_copy_gm2l1");
}

inline CopyLoops& set_l1_loops() {
  set_register();
  return core_state<TransferRegisters>().l1_loads;
}

inline void c_load_squares(L0B dst, L1 src, uint16_t start, uint8_t repeats, uint16_t src_stride,
                           uint16_t dst_gap, uint16_t dst_fractal_gap, uint16_t src_fractal_gap) {
  load_transposed(dst.place, src.place, src.dtype,
                  AscendC::LoadData2dTransposeParamsV2(start, repeats, src_stride, dst_gap, dst_fractal_gap,
                                                       src_fractal_gap));
}

// `dst` is a sixteenth of the matrix's address.
template <Memory memory>
void c_load_scales(uint64_t dst, L1 src, uint16_t x_start, uint16_t y_start, uint8_t x_step, uint8_t y_step,
                   uint16_t src_stride, uint16_t dst_stride) {
  load_scales(scales_of(on_chip(memory, dst * 16)), src.place,
              {x_start, y_start, x_step, y_step, src_stride, dst_stride});
}

inline void c_load_to_ub(Ub dst, L1 src, bool sub_block, uint16_t bursts, uint16_t length, uint16_t src_gap,
                         uint16_t dst_gap) {
  npulens::copy_blocks(in_vector_ub(sub_block, dst.place), src.place, src.dtype,
                       {bursts, length, src_gap, dst_gap});
}

inline void c_load_to_fb(Fb dst, L1 src, uint32_t bytes) {
  copy_count(dst.place, src.place, src.dtype, bytes);
}
inline void c_load_to_fb(Fb dst, L1 src, uint16_t bursts, uint16_t length, uint16_t src_gap,
                         uint16_t dst_gap) {
  constexpr uint32_t kUnitBytes = 64;
  const uint32_t bytes = length * kUnitBytes;
  copy(dst.place, src.place, src.dtype,
       {bursts, bytes, bytes + src_gap * kBlockBytes, bytes + dst_gap * kUnitBytes});
}

// The arguments that every copy out of L0C ends with.
inline void store_converted(TypedPlace dst, L0C src, ResultMove move, uint8_t clips, uint8_t unit_flag,
                            uint64_t quant_mode, uint8_t relu, bool splits_channels, bool to_row_major,
                            uint64_t later_quant_mode, uint8_t later_relu, bool later_clips,
                            uint8_t elementwise, bool dequantises, bool pads, bool broadcasts = false,
                            bool to_column_major = false) {
  if (clips || relu > 1 || later_quant_mode || later_relu || later_clips || elementwise || dequantises ||
      pads || broadcasts)
    unsupported("a copy out of L0C with more than quant_pre and a plain ReLU");
  const CubeRegisters& registers = core_state<CubeRegisters>();
  using Layout = AscendC::CO2Layout;
  move.layout = to_column_major ? Layout::COLUMN_MAJOR : to_row_major ? Layout::ROW_MAJOR : Layout::NZ;
  move.quant_mode = QuantMode_t(quant_mode), move.quant_word = registers.quant_word;
  move.relu = relu, move.unit_flag = unit_flag, move.splits_channels = splits_channels;
  move.matrices = registers.nd_count;
  move.source_matrix_stride = registers.nd_source_stride,
  move.target_matrix_stride = registers.nd_target_stride;
  if (to_column_major) move.source_row_stride = registers.dn_row_stride;
  fixpipe(dst, src, move);
}

// The shorter form, which only L1 has, lacks `cache_control`.
template <class Target, class... Rest>
void c_store(Target dst, L0C src, uint16_t n, uint16_t m, uint32_t dst_stride, uint16_t src_stride,
             uint8_t cache_control, Rest... rest) {
  const ResultMove move{{}, m, n, src_stride, dst_stride};
  if constexpr (sizeof...(Rest) == 11)
    store_converted(dst, src, move, cache_control, rest...);
  else
    store_converted({L2Policy(cache_control).applied_to(dst.place), dst.dtype}, src, move, rest...);
}

template <class... Rest>
void c_store_to_ub(Ub dst, L0C src, uint16_t n, uint16_t m, uint32_t dst_stride, uint16_t src_stride,
                   uint8_t split, bool sub_block, Rest... rest) {
  ResultMove move{{}, m, n, src_stride, dst_stride};
  move.split = Split(split), move.sub_block = sub_block;
  store_converted(dst, src, move, rest...);
}

}  // namespace npulens::raw

NPULENS_C_CALL(asc_copy_gm2l1, c_load_blocks)
NPULENS_C_CALL(asc_copy_gm2l1_align, load_padded<::npulens::raw::L1>)
NPULENS_C_CALL(asc_copy_gm2l1_nd2nz, c_load_as_nz<false>)
NPULENS_C_CALL(asc_copy_gm2l1_dn2nz, c_load_as_nz<true>)
NPULENS_C_CALL(asc_copy_l12fb, c_load_to_fb)
NPULENS_C_CALL(asc_copy_l12ub, c_load_to_ub)
NPULENS_C_CALL(asc_copy_l12l0a_transpose, c_load<::npulens::raw::L0A, true>)
NPULENS_C_CALL(asc_copy_l12l0b_transpose, c_load<::npulens::raw::L0B, true>)
NPULENS_C_CALL(asc_copy_l12l0b_trans, c_load_squares)
NPULENS_C_CALL(asc_copy_l12l0a_mx, c_load_scales<::npulens::Memory::kL0A>)
NPULENS_C_CALL(asc_copy_l12l0b_mx, c_load_scales<::npulens::Memory::kL0B>)
NPULENS_C_CALL(asc_mmad_mx, multiply<::npulens::DType::kNone, ::npulens::Mode::kMx>)
NPULENS_C_CALL(asc_copy_l0c2gm, c_store<::npulens::raw::Gm>)
NPULENS_C_CALL(asc_copy_l0c2l1, c_store<::npulens::raw::L1>)
NPULENS_C_CALL(asc_copy_l0c2ub, c_store_to_ub)

NPULENS_LOOPS(gm2l1, npulens::raw::set_l1_loops())
NPULENS_ALIAS(asc_set_gm2l1_pad, asc_set_gm2ub_pad)

inline void asc_set_gm2l1_nz_para(uint64_t config) {
  npulens::set_register();
  npulens::core_state<npulens::raw::NzLayout>() = __builtin_bit_cast(npulens::raw::NzLayout, config);
}
inline void asc_set_l0c2gm_channel_para(uint64_t config) {
  npulens::write_cube_registers().dn_row_stride = config >> 48;
}

inline void asc_set_l12l0_padding_val(uint64_t config) {
  if (config >> 32 & 3) npulens::unsupported("asc_set_l12l0_padding_val with a value for each channel");
  set_padding(uint32_t(config));
}
inline void asc_set_l3d_rpt_b(uint64_t config) {
  if (config >> 48) npulens::unsupported("asc_set_l3d_rpt_b with a starting row");
  set_l3d_rpt(config);
}

// Nothing reads these: store_converted refuses the modes that would.
inline void asc_set_l0c2gm_relu_alpha(uint64_t) { npulens::set_register(); }
inline void asc_set_l0c2gm_quant_post(uint64_t) { npulens::set_register(); }

// The pointers' types say which of the two an Mmad multiplies.
inline void asc_enable_fp8() { npulens::set_register(); }
inline void asc_enable_hif8() { npulens::set_register(); }
