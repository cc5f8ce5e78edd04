// dav-3510's BitMode forms of Mmad, LoadData and SetFmatrix: the same instructions, with parameters that are
// reached through Set and Get functions.
#pragma once

#include "basic/cube_load.h"

namespace AscendC {

#define NPULENS_FIELD(Name, field)                         \
  void Set##Name(decltype(field) value) { field = value; } \
  auto Get##Name() const { return field; }

struct MmadBitModeParams : MmadParams {
  MmadBitModeParams(const MmadParams& params = {}) : MmadParams(params) {}
  NPULENS_FIELD(M, m)
  NPULENS_FIELD(K, k)
  NPULENS_FIELD(N, n)
  NPULENS_FIELD(UnitFlag, unitFlag)
  NPULENS_FIELD(DisableGemv, disableGemv)
  NPULENS_FIELD(CmatrixSource, cmatrixSource)
  NPULENS_FIELD(CmatrixInitVal, cmatrixInitVal)
};

struct Load2DBitModeParam : LoadData2DParamsV2 {
  Load2DBitModeParam(const LoadData2DParamsV2& params = {}) : LoadData2DParamsV2(params) {}
  NPULENS_FIELD(MStartPosition, mStartPosition)
  NPULENS_FIELD(KStartPosition, kStartPosition)
  NPULENS_FIELD(MStep, mStep)
  NPULENS_FIELD(KStep, kStep)
  NPULENS_FIELD(SrcStride, srcStride)
  NPULENS_FIELD(DstStride, dstStride)
  NPULENS_FIELD(IfTranspose, ifTranspose)
};

struct Load3DBitModeParam : npulens::Filter, npulens::ColumnWindow, npulens::Load3dOptions {
  Load3DBitModeParam() = default;
  template <class T>
  Load3DBitModeParam(const LoadData3DParamsV2<T>& params)
      : Filter(params), ColumnWindow(params), Load3dOptions(params) {}
  NPULENS_FIELD(KExtension, kExtension)
  NPULENS_FIELD(MExtension, mExtension)
  NPULENS_FIELD(KStartPt, kStartPt)
  NPULENS_FIELD(MStartPt, mStartPt)
  NPULENS_FIELD(StrideW, strideW)
  NPULENS_FIELD(StrideH, strideH)
  NPULENS_FIELD(FilterW, filterW)
  NPULENS_FIELD(FilterH, filterH)
  NPULENS_FIELD(DilationFilterW, dilationFilterW)
  NPULENS_FIELD(DilationFilterH, dilationFilterH)
  NPULENS_FIELD(FilterSizeW, filterSizeW)
  NPULENS_FIELD(FilterSizeH, filterSizeH)
  NPULENS_FIELD(Transpose, enTranspose)
  NPULENS_FIELD(FmatrixCtrl, fMatrixCtrl)
  NPULENS_FIELD(ChannelSize, channelSize)
};

struct SetFMatrixBitModeParams : npulens::FeatureMap {
  SetFMatrixBitModeParams() = default;
  template <class T>
  SetFMatrixBitModeParams(const LoadData3DParamsV2<T>& params) : FeatureMap(params) {}
  NPULENS_FIELD(L1H, l1H)
  NPULENS_FIELD(L1W, l1W)
  void SetPadList(const uint8_t pads[PAD_SIZE]) { __builtin_memcpy(padList, pads, PAD_SIZE); }
};

#undef NPULENS_FIELD

inline void SetFmatrix(const SetFMatrixBitModeParams& params, FmatrixMode mode) {
  SetFmatrix(params.l1H, params.l1W, params.padList, mode);
}

template <TPosition, TPosition, class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load2DBitModeParam& params) {
  npulens::load_block(dst.place(), src.place(), npulens::dtype_of<PrimT<T>>(), params);
}

// The feature map and the padding are those of the registers.
template <TPosition, TPosition, class T>
void LoadData(const LocalTensor<T>& dst, const LocalTensor<T>& src, const Load3DBitModeParam& params) {
  npulens::load_3d(dst.place(), src.place(), npulens::dtype_of<PrimT<T>>(), params, params, params);
}

}  // namespace AscendC
