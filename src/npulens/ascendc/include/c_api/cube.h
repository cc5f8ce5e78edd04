// The C API's calls on the cube core.
#pragma once

#include "c_api/synced.h"

constexpr uint64_t ASC_FILL_VALUE_DEFAULT_VALUE = 0, ASC_DEFAULT_LOAD3D_V2_CONFIG_VALUE = 1 << 16,
                   ASC_DEFAULT_L13D_FMATRIX_CONFIG_VALUE = 0;

// clang-format off
union asc_fill_value_config {
  uint64_t config = ASC_FILL_VALUE_DEFAULT_VALUE;
  struct { uint64_t repeat : 15, : 1, blk_num : 15, : 1, dst_gap : 15; };
};
union asc_load3d_v2_config {
  uint64_t config = ASC_DEFAULT_LOAD3D_V2_CONFIG_VALUE;
  struct { uint64_t rpt_stride : 16, rpt_time : 8, rpt_mode : 1; };
};
union asc_l13d_fmatrix_config {
  uint64_t config = ASC_DEFAULT_L13D_FMATRIX_CONFIG_VALUE;
  struct {
    uint16_t l1_height, l1_width;
    uint8_t padding_left_size, padding_right_size, padding_top_size, padding_bottom_size;
  };
};
// clang-format on

namespace npulens::raw {

// Of fractals, of a block of them on dav-3510 or, with more arguments, of an image's columns.
template <class Target, bool transposes = false>
void c_load(Target dst, L1 src, uint16_t m_start, uint16_t k_start, uint8_t m_step, uint8_t k_step,
            int16_t src_stride, uint16_t dst_stride) {
  load_block(dst.place, src.place, src.dtype,
             {m_start, k_start, m_step, k_step, src_stride, dst_stride, transposes});
}
template <class Target>
void c_load(Target dst, L1 src, uint16_t start, uint8_t repeats, uint16_t src_stride, uint16_t dst_gap) {
  load_fractals(dst, src, start, repeats, src_stride, dst_gap, 0, false, false);
}
template <class Target, class... Window>
auto c_load(Target dst, L1 src, Window... window) -> decltype(load_columns(dst, src, window...)) {
  load_columns(dst, src, window...);
}

inline void c_load_sparse(L0B dst, L1 src, L1 indices, uint16_t start, uint8_t repeats) {
  load_sparse(dst.place, src.place, indices.place, {start, repeats, 1, 0, 0, false, 0});
}

template <class Target, class Value>
void c_fill(Target dst, Value value, const asc_fill_value_config& config) {
  fill_blocks(dst, config.config, value);
}

// As asc_set_l0c2gm_config was last given them.
struct ResultConfig {
  uint64_t relu = 0, prequant = 0, unitflag = 0;
};

}  // namespace npulens::raw

NPULENS_C_NAME(asc_copy_gm2l0a, load_gm_to_ca)
NPULENS_C_NAME(asc_copy_gm2l0b, load_gm_to_cb)
NPULENS_C_NAME(asc_copy_l12l0a_trans, load_cbuf_to_ca_transpose)
NPULENS_C_NAME(asc_mmad, mad)
NPULENS_C_NAME(asc_mmad_s4, mad_s4)
NPULENS_C_NAME(asc_mmad_sparse, mad_sp)
#if __NPU_ARCH__ != 3510
NPULENS_C_NAME(asc_copy_l12l0b_trans, load_cbuf_to_cb_transpose)
NPULENS_C_STREAMLESS(asc_copy_l0c2gm, copy_matrix_cc_to_gm)
NPULENS_C_STREAMLESS(asc_copy_l0c2l1, copy_matrix_cc_to_cbuf)
#endif

NPULENS_C_CALL(asc_copy_l12l0a, c_load<::npulens::raw::L0A>)
NPULENS_C_CALL(asc_copy_l12l0b, c_load<::npulens::raw::L0B>)
NPULENS_C_CALL(asc_copy_l12l0b_sparse, c_load_sparse)
NPULENS_C_CALL(asc_fill_l1, c_fill<::npulens::raw::L1>)
NPULENS_C_CALL(asc_fill_l0a, c_fill<::npulens::raw::L0A>)
NPULENS_C_CALL(asc_fill_l0b, c_fill<::npulens::raw::L0B>)

inline void asc_enable_hf32() { AscendC::SetHF32Mode(true); }
inline void asc_set_fp32_mode() { AscendC::SetHF32Mode(false); }
inline void asc_enable_hf32_trans(uint32_t mode) { AscendC::SetHF32TransMode(mode != 0); }
NPULENS_ALIAS(asc_set_mmad_direction_m, AscendC::SetMMRowMajor)
NPULENS_ALIAS(asc_set_mmad_direction_n, AscendC::SetMMColumnMajor)
NPULENS_ALIAS(asc_set_l0c_copy_params, AscendC::SetFixpipeNz2ndFlag)
NPULENS_ALIAS(asc_set_l0c2gm_nz2nd, AscendC::SetFixpipeNz2ndFlag)
NPULENS_ALIAS(asc_set_l0c_copy_prequant, set_quant_pre)
NPULENS_ALIAS(asc_set_l13d_size, set_l1_3d_size)

inline void asc_set_l0c2gm_config(uint64_t relu_pre, uint64_t quant_pre, bool unit_flag) {
  npulens::core_state<npulens::raw::ResultConfig>() = {relu_pre, quant_pre, unit_flag};
  // dav-3510 counts in units of 128 bytes.
  npulens::write_cube_registers().quant_words =
      npulens::on_chip(npulens::Memory::kFb, quant_pre * (npulens::is_dav_3510() ? 128 : 1));
}
#define NPULENS_RESULT_CONFIG(field) \
  inline uint64_t asc_get_l0c2gm_##field() { return npulens::core_state<npulens::raw::ResultConfig>().field; }
NPULENS_RESULT_CONFIG(relu)
NPULENS_RESULT_CONFIG(prequant)
NPULENS_RESULT_CONFIG(unitflag)
#undef NPULENS_RESULT_CONFIG

// Nothing reads it: a copy out of L0C that asks for more than a plain ReLU is refused.
inline void asc_set_l0c2gm_lrelu_alpha(float) { npulens::set_register(); }

inline void asc_set_l13d_rpt(const asc_load3d_v2_config& config) { set_l3d_rpt(config.config); }
template <class T>
void asc_set_l13d_padding(T value) {
  set_padding(value);
}

// The intrinsic takes the width before the height.
#define NPULENS_FEATURE_MAP(name, intrinsic)                                          \
  inline void name(const asc_l13d_fmatrix_config& map) {                              \
    intrinsic(map.config >> 32 << 32 | uint64_t{map.l1_height} << 16 | map.l1_width); \
  }
NPULENS_FEATURE_MAP(asc_set_l13d_fmatrix, set_fmatrix)
NPULENS_FEATURE_MAP(asc_set_l13d_fmatrix_b, set_fmatrix_b)
#undef NPULENS_FEATURE_MAP

#if __NPU_ARCH__ == 3510
#include "c_api/cube_3510.h"
#endif
