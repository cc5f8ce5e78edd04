// On the way to Mmad: copies that change the layout, Fill, and LoadData in all its forms.
#pragma once

#include "npulens/cube.h"

namespace AscendC {

template <class T, bool enableSmallC0 = false>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Nd2NzParams& params) {
  constexpr npulens::DType dtype = npulens::dtype_of<PrimT<T>>();
  npulens::NdToNz shape(params, dtype);
  shape.has_small_rows = enableSmallC0;
  npulens::copy_nd_to_nz(dst.place(), src.place(), dtype, shape);
}
template <class T>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Nd2NzParams& params) {
  constexpr npulens::DType dtype = npulens::dtype_of<PrimT<T>>();
  npulens::copy_nd_to_nz(dst.place(), src.place(), dtype, {params, dtype});
}
template <class T>
void DataCopyPad(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& rows,
                 const Nd2NzParams& params) {
  constexpr npulens::DType dtype = npulens::dtype_of<PrimT<T>>();
  npulens::copy_padded_nd_to_nz(dst.place(), src.place(), dtype, rows, {params, dtype});
}
template <class T>
void DataCopy(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const Nz2NdParamsFull& params) {
  npulens::copy_nz_to_nd(dst.place(), src.place(), npulens::dtype_of<PrimT<T>>(), params);
}
template <class T, class U, std::enable_if_t<!std::is_same_v<T, U>, int> = 0>
void DataCopy(const LocalTensor<T>& dst, const LocalTensor<U>& src, const DataCopyParams& params) {
  npulens::copy_bias(dst.place(), npulens::dtype_of<PrimT<T>>(), src.place(), npulens::dtype_of<PrimT<U>>(),
                     params);
}

template <class T, class U = PrimT<T>>
void Fill(const LocalTensor<T>& dst, const InitConstValueParams<U>& params) {
  npulens::fill(dst.place(), npulens::dtype_of<U>(), params.repeatTimes, params.blockNum, params.dstGap,
                npulens::word_of(params.initValue));
}
template <class T, class U = PrimT<T>>
void InitConstValue(const LocalTensor<T>& dst, const InitConstValueParams<U>& params) {
  Fill(dst, params);
}

template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData2DParams& params) {
  npulens::load_2d(dst.place(), src.place(), npulens::dtype_of<PrimT<T>>(), params);
}
template <class T>
void LoadData(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const LoadData2DParams& params) {
  npulens::load_2d(dst.place(), src.place(), npulens::dtype_of<PrimT<T>>(), params);
}
// `Params` is deduced so that a braced list never means this overload.
template <class T, class Params, std::enable_if_t<std::is_same_v<Params, LoadData2DParamsV2>, int> = 0>
void LoadData(const LocalTensor<T>& dst, const npulens::TensorView& src, const Params& params) {
  npulens::load_block(dst.place(), src.place(), npulens::dtype_of<PrimT<T>>(), params);
}

template <class T, class Params = LoadData2dTransposeParams>
void LoadDataWithTranspose(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Params& params) {
  npulens::load_transposed(dst.place(), src.place(), npulens::dtype_of<PrimT<T>>(), params);
}

template <class T = int8_t, class U = uint8_t>
void LoadDataWithSparse(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LocalTensor<U>& idx,
                        const LoadData2DParams& params) {
  static_assert(std::is_same_v<PrimT<T>, int8_t> && std::is_same_v<PrimT<U>, uint8_t>,
                "LoadDataWithSparse takes int8_t weights and uint8_t indices.");
  npulens::load_sparse(dst.place(), src.place(), idx.place(), params);
}

inline void SetFmatrix(uint16_t l1H, uint16_t l1W, const uint8_t padList[PAD_SIZE], FmatrixMode mode) {
  npulens::write_cube_registers().feature_maps[int(mode)] = {padList, l1H, l1W};
}
template <class T>
void SetLoadDataPaddingValue(T value) {
  npulens::write_cube_registers().pad_word = npulens::word_of(value);
}
inline void SetLoadDataBoundary(uint32_t bytes) {
  if (bytes && npulens::is_dav_3510())
    npulens::fault("bad-argument",
                   "%s has no SetLoadDataBoundary. Split the load where it would wrap around.",
                   npulens::chip().name);
  npulens::write_cube_registers().l1_boundary_bytes = bytes;
}
inline void SetLoadDataRepeat(const LoadDataRepeatParam& params) {
  npulens::write_cube_registers().load_repeat = params;
}

}  // namespace AscendC

namespace npulens {

template <class Params>
void set_load_3d_registers(const AscendC::IsResetLoad3dConfig& config, const Params& params) {
  if (config.isSetFMatrix)
    AscendC::SetFmatrix(params.l1H, params.l1W, params.padList, AscendC::FmatrixMode::FMATRIX_LEFT);
  if (config.isSetPadding) AscendC::SetLoadDataPaddingValue(params.padValue);
}

}  // namespace npulens

namespace AscendC {

template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = PrimT<T>>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV1<U>& params) {
  npulens::set_load_3d_registers(config, params);
  npulens::load_3d(dst.place(), src.place(), npulens::dtype_of<U>(), params, params);
}
template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = PrimT<T>>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2<U>& params) {
  npulens::set_load_3d_registers(config, params);
  npulens::load_3d(dst.place(), src.place(), npulens::dtype_of<U>(), params, params, params);
}
template <class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const LoadData3DParamsV2Pro& params) {
  npulens::Filter filter;
  __builtin_memcpy(&filter, &params.filterConfig, sizeof filter);
  npulens::load_3d(dst.place(), src.place(), npulens::dtype_of<PrimT<T>>(), filter,
                   __builtin_bit_cast(npulens::ColumnWindow, params.extConfig), params);
}

}  // namespace AscendC
