// The calls of the cube core that only dav-3510 has.
#pragma once

#include "basic/cube_load.h"
#include "basic/ssbuf.h"

namespace AscendC {

struct Dn2NzParams {
  Dn2NzParams() = default;
  constexpr Dn2NzParams(uint16_t matrices, uint16_t rows, uint32_t columns, uint64_t sourceMatrixStride,
                        uint64_t sourcePitch, uint16_t columnBlockStride, uint16_t rowStride,
                        uint32_t targetMatrixStride)
      : dnNum(matrices),
        nValue(rows),
        dValue(columns),
        srcDnMatrixStride(sourceMatrixStride),
        srcDValue(sourcePitch),
        dstNzC0Stride(columnBlockStride),
        dstNzNStride(rowStride),
        dstNzMatrixStride(targetMatrixStride) {}
  uint16_t dnNum = 0, nValue = 0;
  uint32_t dValue = 0;
  uint64_t srcDnMatrixStride = 0, srcDValue = 0;
  uint16_t dstNzC0Stride = 0, dstNzNStride = 0;
  uint32_t dstNzMatrixStride = 0;
};

// `Params` is deduced so that a braced list never means this overload.
template <class T, bool enableSmallC0 = false, class Params,
          std::enable_if_t<std::is_same_v<Params, Dn2NzParams>, int> = 0>
void DataCopy(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const Params& params) {
  constexpr npulens::DType dtype = npulens::dtype_of<PrimT<T>>();
  npulens::NdToNz shape(
      Nd2NzParams(params.dnNum, params.nValue, params.dValue, params.srcDnMatrixStride, params.srcDValue,
                  params.dstNzC0Stride, params.dstNzNStride, params.dstNzMatrixStride),
      dtype);
  shape.is_column_major = true, shape.has_small_rows = enableSmallC0;
  npulens::copy_nd_to_nz(dst.place(), src.place(), dtype, shape);
}

template <class T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
  npulens::copy_blocks(npulens::in_vector_ub(subBlockId, dst.place()), src.place(),
                       npulens::dtype_of<PrimT<T>>(), params);
}
template <class T, uint8_t subBlockId = 0>
void DataCopyL1ToUB(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
  npulens::copy_count(npulens::in_vector_ub(subBlockId, dst.place()), src.place(),
                      npulens::dtype_of<PrimT<T>>(), npulens::bytes_in<PrimT<T>>(count));
}

template <class T, class U>
void LoadData(const LocalTensor<U>& dst, const LocalTensor<T>& src, const LocalTensor<fp8_e8m0_t>& scales,
              const LoadData2DParamsV2& params, const LoadData2DMxParams& scaleParams) {
  npulens::load_block(dst.place(), src.place(), npulens::dtype_of<PrimT<T>>(), params);
  npulens::load_scales(npulens::scales_of(dst.place()), scales.place(), scaleParams);
}

using LoadDataRepeatParamWithStride = LoadDataRepeatParam;
inline void SetLoadDataRepeatWithStride(const LoadDataRepeatParamWithStride& params) {
  SetLoadDataRepeat(params);
}

template <class T, const IsResetLoad3dConfig& config = IS_RESER_LOAD3D_DEFAULT_CONFIG, class U = PrimT<T>>
void LoadDataWithStride(const LocalTensor<T>& dst, const LocalTensor<T>& src,
                        const LoadData3DParamsV2<U>& params) {
  LoadData<T, config, U>(dst, src, params);
}

template <class T, class U, class S>
void MmadMx(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
            const MmadParams& params) {
  npulens::mmad(npulens::typed_place(dst), npulens::typed_place(fm), npulens::typed_place(filter), params,
                nullptr, npulens::Mode::kMx);
}
template <class T, class U, class S, class V>
void MmadMx(const LocalTensor<T>& dst, const LocalTensor<U>& fm, const LocalTensor<S>& filter,
            const LocalTensor<V>& bias, const MmadParams& params) {
  const npulens::TypedPlace start = npulens::typed_place(bias);
  npulens::mmad(npulens::typed_place(dst), npulens::typed_place(fm), npulens::typed_place(filter), params,
                &start, npulens::Mode::kMx);
}

}  // namespace AscendC
