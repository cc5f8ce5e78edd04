// The vendor compiler's intrinsics of the cube core: loads into L0, `mad`, and results out of L0C.
#pragma once

#include "basic/cube_fixpipe.h"
#include "basic/cube_load.h"
#include "intrinsics/pointer.h"

// Its other value, `dec`, would hide std::dec from host code. Write addr_cal_mode_t(1).
enum addr_cal_mode_t : bool { inc };

namespace npulens::raw {

// The form without a gap is that of older chips.
template <class Target>
void load_fractals(Target dst, L1 src, uint16_t start, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap,
                   uint8_t sid, bool transpose, bool descending) {
  load_2d(dst.place, src.place, src.dtype, {start, repeats, src_stride, sid, dst_gap, transpose, descending});
}
template <class Target>
void load_fractals(Target dst, L1 src, uint16_t start, uint8_t repeats, uint16_t src_stride, uint8_t sid,
                   bool transpose, addr_cal_mode_t mode = inc) {
  load_fractals(dst, src, start, repeats, src_stride, 0, sid, transpose, mode);
}

template <class Target>
void load_fractals_from_gm(Target dst, Gm src, uint16_t start, uint8_t repeats, uint16_t src_stride,
                           uint16_t dst_gap, uint8_t sid = 0, bool descending = false) {
  load_2d(dst.place, src.place, src.dtype, {start, repeats, src_stride, sid, dst_gap, false, descending});
}

template <class Target>
void load_squares(Target dst, L1 src, uint16_t start, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap,
                  bool descending, uint16_t fractal_gap) {
  load_transposed(
      dst.place, src.place, src.dtype,
      AscendC::LoadData2dTransposeParams(start, repeats, src_stride, dst_gap, fractal_gap, descending));
}

template <class Target>
void load_columns(Target dst, L1 src, uint16_t k, uint16_t m, uint16_t k_start, uint16_t m_start,
                  uint8_t stride_w, uint8_t stride_h, uint8_t filter_w, uint8_t filter_h, uint8_t dilation_w,
                  uint8_t dilation_h, bool wide, bool tall, bool transpose, bool right_map,
                  uint16_t channels) {
  load_3d(dst.place, src.place, src.dtype, {stride_w, stride_h, filter_w, filter_h, dilation_w, dilation_h},
          {k, m, k_start, m_start}, {channels, transpose, false, wide, tall, right_map});
}

// `config` holds the repeats, the blocks of each and the gap, 16 bits apart.
template <class Target, class Value>
void fill_blocks(Target dst, uint64_t config, Value value) {
  constexpr uint64_t kField = 0x7FFF;
  fill(dst.place, dst.dtype, config & kField, config >> 16 & kField, config >> 32 & kField, word_of(value));
}

// `dtype` is that of A and B where their pointers cannot say it. On dav-3510, `k_aligned` turns GEMV off.
template <DType dtype = DType::kNone, Mode mode = Mode::kNone>
void multiply(L0C c, L0A a, L0B b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag, bool k_aligned,
              bool from_bias_table, bool from_zero) {
  if (dtype != DType::kNone) a.dtype = b.dtype = dtype;
  AscendC::MmadParams params(m, n, k, unit_flag, from_bias_table, from_zero);
  (is_dav_3510() ? params.disableGemv : params.kDirectionAlign) = k_aligned;
  mmad(c, a, b, params, nullptr, mode);
}
template <DType dtype = DType::kNone>
void multiply(L0C c, L0A a, L0B b, uint16_t m, uint16_t k, uint16_t n, uint8_t map_offset, uint8_t,
              uint8_t unit_flag, bool k_aligned, bool offsets_weights, bool from_bias_table, bool from_zero) {
  if (map_offset || offsets_weights) unsupported("a matrix multiplication with offsets");
  multiply<dtype>(c, a, b, m, k, n, unit_flag, k_aligned, from_bias_table, from_zero);
}
template <DType dtype = DType::kNone>
void multiply(L0C c, L0A a, L0B b, uint16_t m, uint16_t k, uint16_t n, bool from_zero) {
  multiply<dtype>(c, a, b, m, k, n, 0, false, false, from_zero);
}

inline void multiply_sparse(L0C c, L0A a, L0B b, uint16_t m, uint16_t k, uint16_t n, uint8_t unit_flag,
                            bool from_bias_table, bool from_zero) {
  multiply<DType::kInt8, Mode::kSparse>(c, a, b, m, k, n, unit_flag, false, from_bias_table, from_zero);
}

template <class Target>
void store_results(Target dst, L0C src, uint8_t, uint16_t n, uint16_t m, uint32_t dst_stride,
                   uint16_t src_stride, uint8_t unit_flag, uint64_t quant_mode, uint8_t relu,
                   bool splits_channels, bool to_row_major) {
  AscendC::DataCopyCO12DstParams params(n, m, dst_stride, src_stride, QuantMode_t(quant_mode), relu,
                                        splits_channels, to_row_major);
  params.unitFlag = unit_flag;
  fixpipe(dst, src, result_move(params, dst.dtype));
}

// `config` holds the width, the height, and the padding at the left, right, top and bottom.
template <AscendC::FmatrixMode side>
void set_feature_map(uint64_t config) {
  const uint8_t pads[] = {uint8_t(config >> 32), uint8_t(config >> 40), uint8_t(config >> 48),
                          uint8_t(config >> 56)};
  AscendC::SetFmatrix(config >> 16, config, pads, side);
}

}  // namespace npulens::raw

#define NPULENS_INTO(name, form, Target) NPULENS_INTRINSIC(name, form<::npulens::raw::Target>)
NPULENS_INTO(load_cbuf_to_ca, load_fractals, L0A)
NPULENS_INTO(load_cbuf_to_cb, load_fractals, L0B)
NPULENS_INTO(load_gm_to_ca, load_fractals_from_gm, L0A)
NPULENS_INTO(load_gm_to_cb, load_fractals_from_gm, L0B)
NPULENS_INTO(load_gm_to_cbuf, load_fractals_from_gm, L1)
NPULENS_INTO(load_cbuf_to_ca_transpose, load_squares, L0A)
NPULENS_INTO(load_cbuf_to_cb_transpose, load_squares, L0B)
NPULENS_INTO(img2colv2_cbuf_to_ca, load_columns, L0A)
NPULENS_INTO(img2colv2_cbuf_to_cb, load_columns, L0B)
NPULENS_INTO(create_cbuf_matrix, fill_blocks, L1)
NPULENS_INTO(create_ca_matrix, fill_blocks, L0A)
NPULENS_INTO(create_cb_matrix, fill_blocks, L0B)
NPULENS_INTO(copy_matrix_cc_to_gm, store_results, Gm)
NPULENS_INTO(copy_matrix_cc_to_cbuf, store_results, L1)
#undef NPULENS_INTO

NPULENS_INTRINSIC(mad, multiply)
NPULENS_INTRINSIC(mad_s4, multiply<::npulens::DType::kInt4>)
NPULENS_INTRINSIC(mad_sp, multiply_sparse)
NPULENS_INTRINSIC(set_fmatrix, set_feature_map<::AscendC::FmatrixMode::FMATRIX_LEFT>)
NPULENS_INTRINSIC(set_fmatrix_b, set_feature_map<::AscendC::FmatrixMode::FMATRIX_RIGHT>)

// A value of 16 bits is repeated; a wider one is the register's bits.
template <class T>
void set_padding(T value) {
  AscendC::SetLoadDataPaddingValue(value);
}
inline void set_l1_3d_size(uint64_t bytes) { AscendC::SetLoadDataBoundary(bytes); }
inline void set_l3d_rpt(uint64_t config) {
  AscendC::SetLoadDataRepeat(
      {uint16_t(config), uint8_t(config >> 16), uint8_t(config >> 24 & 1), uint16_t(config >> 32)});
}
inline void set_nd_para(uint64_t config) { AscendC::SetFixpipeNz2ndFlag(config, config >> 16, config >> 32); }
inline void set_quant_pre(uint64_t word) { AscendC::SetFixpipePreQuantFlag(word); }
// Bits 8 to 15 place the quantisation words in FB, in units of 128 bytes.
inline void set_fpc(uint64_t config) {
  npulens::write_cube_registers().quant_words =
      npulens::on_chip(npulens::Memory::kFb, (config >> 8 & 0xFF) * 128);
}
