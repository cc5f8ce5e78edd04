// The parameter structures of the cube API, with the vendor's field names and constructors.
#pragma once

#include <stdint.h>

// clang-format off
enum QuantMode_t {
  NoQuant, F322F16, F322BF16, DEQF16, VDEQF16, QF322B8_PRE, VQF322B8_PRE, REQ8, VREQ8,
  // Only on dav-3510:
  QF322FP8_PRE, VQF322FP8_PRE, QF322HIF8_PRE, VQF322HIF8_PRE, QF322HIF8_PRE_HYBRID, VQF322HIF8_PRE_HYBRID,
  QS322BF16_PRE, VQS322BF16_PRE, QF322F16_PRE, VQF322F16_PRE, QF322BF16_PRE, VQF322BF16_PRE, QF322F32_PRE,
  VQF322F32_PRE
};
// clang-format on

namespace AscendC {

using ::QuantMode_t;

// ---- Copies that change the layout ----

template <class Length, class Stride>
struct Nd2NzFields {
  Nd2NzFields() = default;
  constexpr Nd2NzFields(uint16_t matrices, uint16_t rows, Length columns, Stride sourceMatrixStride,
                        Stride sourcePitch, uint16_t columnBlockStride, uint16_t rowStride,
                        Length targetMatrixStride)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(sourceMatrixStride),
        srcDValue(sourcePitch),
        dstNzC0Stride(columnBlockStride),
        dstNzNStride(rowStride),
        dstNzMatrixStride(targetMatrixStride) {}
  uint16_t ndNum = 0, nValue = 0;
  Length dValue = 0;
  Stride srcNdMatrixStride = 0, srcDValue = 0;
  uint16_t dstNzC0Stride = 0, dstNzNStride = 0;
  Length dstNzMatrixStride = 0;
};
#if __NPU_ARCH__ == 3510
using Nd2NzParams = Nd2NzFields<uint32_t, uint64_t>;
#else
using Nd2NzParams = Nd2NzFields<uint16_t, uint16_t>;
#endif

struct Nz2NdParamsFull {
  Nz2NdParamsFull() = default;
  constexpr Nz2NdParamsFull(uint16_t matrices, uint16_t rows, uint16_t columns, uint16_t sourceMatrixStride,
                            uint16_t columnBlockStride, uint16_t targetPitch, uint16_t targetMatrixStride)
      : ndNum(matrices),
        nValue(rows),
        dValue(columns),
        srcNdMatrixStride(sourceMatrixStride),
        srcNStride(columnBlockStride),
        dstDStride(targetPitch),
        dstNdMatrixStride(targetMatrixStride) {}
  uint16_t ndNum = 1, nValue = 0, dValue = 0, srcNdMatrixStride = 1, srcNStride = 0;
  uint16_t dstDStride = 0, dstNdMatrixStride = 1;
};

template <class T>
struct InitConstValueParams {
  InitConstValueParams() = default;
  constexpr InitConstValueParams(uint16_t repeats, uint16_t blocks, uint16_t gap, T value)
      : repeatTimes(repeats), blockNum(blocks), dstGap(gap), initValue(value) {}
  constexpr InitConstValueParams(uint16_t repeats, T value) : repeatTimes(repeats), initValue(value) {}
  uint16_t repeatTimes = 0, blockNum = 0, dstGap = 0;
  T initValue{};
};

// ---- LoadData ----

struct LoadData2DParams {
  LoadData2DParams() = default;
  constexpr LoadData2DParams(uint16_t start, uint8_t repeats, uint16_t sourceStride, uint8_t stream,
                             uint16_t targetGap, bool transpose, uint8_t descending)
      : startIndex(start),
        dstGap(targetGap),
        srcStride(sourceStride),
        ifTranspose(transpose),
        repeatTimes(repeats),
        sid(stream),
        addrMode(descending) {}
  uint16_t startIndex = 0, dstGap = 0, srcStride = 0;
  bool ifTranspose = false;
  uint8_t repeatTimes = 0, sid = 0, addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;

// Portable kernels name it in code that only dav-3510 runs.
struct LoadData2DParamsV2 {
  LoadData2DParamsV2() = default;
  constexpr LoadData2DParamsV2(uint32_t firstRow, uint32_t firstColumn, uint16_t rows, uint16_t columns,
                               int32_t sourceStride, uint16_t targetStride, bool transpose = false,
                               uint8_t stream = 0)
      : mStartPosition(firstRow),
        kStartPosition(firstColumn),
        mStep(rows),
        kStep(columns),
        srcStride(sourceStride),
        dstStride(targetStride),
        ifTranspose(transpose),
        sid(stream) {}
  uint32_t mStartPosition = 0, kStartPosition = 0;
  uint16_t mStep = 0, kStep = 0;
  int32_t srcStride = 0;
  uint16_t dstStride = 0;
  bool ifTranspose = false;
  uint8_t sid = 0;
};

struct LoadData2DMxParams {
  LoadData2DMxParams() = default;
  constexpr LoadData2DMxParams(uint16_t firstRow, uint16_t firstColumn, uint8_t rows, uint8_t columns,
                               uint16_t sourceStride, uint16_t targetStride)
      : xStartPosition(firstRow),
        yStartPosition(firstColumn),
        xStep(rows),
        yStep(columns),
        srcStride(sourceStride),
        dstStride(targetStride) {}
  uint16_t xStartPosition = 0, yStartPosition = 0;
  uint8_t xStep = 0, yStep = 0;
  uint16_t srcStride = 0, dstStride = 0;
};

struct LoadData2dTransposeParams {
  LoadData2dTransposeParams() = default;
  constexpr LoadData2dTransposeParams(uint16_t start, uint8_t repeats, uint16_t sourceStride,
                                      uint16_t targetGap, uint16_t fractalGap, uint8_t descending = 0)
      : startIndex(start),
        repeatTimes(repeats),
        srcStride(sourceStride),
        dstGap(targetGap),
        dstFracGap(fractalGap),
        addrMode(descending) {}
  uint16_t startIndex = 0;
  uint8_t repeatTimes = 0;
  uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
  uint8_t addrMode = 0;
};

// It counts the source in fractals, not in squares.
struct LoadData2dTransposeParamsV2 : LoadData2dTransposeParams {
  LoadData2dTransposeParamsV2() = default;
  constexpr LoadData2dTransposeParamsV2(uint16_t start, uint8_t repeats, uint16_t sourceStride,
                                        uint16_t targetGap, uint16_t fractalGap, uint16_t sourceFractalGap,
                                        uint8_t descending = 0)
      : LoadData2dTransposeParams(start, repeats, sourceStride, targetGap, fractalGap, descending),
        srcFracGap(sourceFractalGap) {}
  uint16_t srcFracGap = 0;
};

constexpr int32_t PAD_SIZE = 4;
enum class FmatrixMode : uint8_t { FMATRIX_LEFT, FMATRIX_RIGHT };

struct IsResetLoad3dConfig {
  bool isSetFMatrix = true, isSetPadding = true;
};
inline constexpr IsResetLoad3dConfig IS_RESER_LOAD3D_DEFAULT_CONFIG{true, true};

struct LoadDataRepeatParam {
  LoadDataRepeatParam() = default;
  constexpr LoadDataRepeatParam(uint16_t stride, uint8_t repeats, uint8_t alongK, uint16_t targetStride = 0)
      : repeatStride(stride), repeatTime(repeats), repeatMode(alongK), dstStride(targetStride) {}
  uint16_t repeatStride = 0;
  uint8_t repeatTime = 1, repeatMode = 0;
  uint16_t dstStride = 0;  // Of dav-3510.
};

}  // namespace AscendC

namespace npulens {

// The parts that the three forms of the image-to-column load are made of.

struct FeatureMap {
  FeatureMap() = default;
  constexpr FeatureMap(const uint8_t pads[], uint16_t height, uint16_t width)
      : padList{pads[0], pads[1], pads[2], pads[3]}, l1H(height), l1W(width) {}
  uint8_t padList[AscendC::PAD_SIZE] = {};  // Left, right, top, bottom.
  uint16_t l1H = 0, l1W = 0;
};

struct Filter {
  uint8_t strideW = 1, strideH = 1, filterW = 1, filterH = 1, dilationFilterW = 1, dilationFilterH = 1;
};

struct ColumnWindow {
  uint16_t kExtension = 0, mExtension = 0, kStartPt = 0, mStartPt = 0;
};

struct Load3dOptions {
  uint16_t channelSize = 0;
  bool enTranspose = false, enSmallK = false, filterSizeW = false, filterSizeH = false, fMatrixCtrl = false;
};

struct FractalWalk {
  uint16_t c1Index = 0;
  uint8_t fetchFilterW = 0, fetchFilterH = 0;
  int16_t leftTopW = 0, leftTopH = 0;
  uint8_t jumpStride = 0, repeatMode = 0, repeatTime = 0, cSize = 0;
};

}  // namespace npulens

namespace AscendC {

template <class T>
struct LoadData3DParamsV1 : npulens::FeatureMap, npulens::Filter, npulens::FractalWalk {
  LoadData3DParamsV1() = default;
  constexpr LoadData3DParamsV1(const uint8_t pads[], uint16_t height, uint16_t width, uint16_t c1,
                               uint8_t fetchW, uint8_t fetchH, int16_t left, int16_t top, uint8_t stepW,
                               uint8_t stepH, uint8_t sizeW, uint8_t sizeH, uint8_t dilationW,
                               uint8_t dilationH, uint8_t jump, uint8_t alongM, uint8_t repeats,
                               uint8_t smallChannels, T value)
      : FeatureMap(pads, height, width),
        Filter{stepW, stepH, sizeW, sizeH, dilationW, dilationH},
        FractalWalk{c1, fetchW, fetchH, left, top, jump, alongM, repeats, smallChannels},
        padValue(value) {}
  T padValue{};
};

template <class T>
struct LoadData3DParamsV2 : npulens::FeatureMap,
                            npulens::Filter,
                            npulens::ColumnWindow,
                            npulens::Load3dOptions {
  LoadData3DParamsV2() = default;
  constexpr LoadData3DParamsV2(const uint8_t pads[], uint16_t height, uint16_t width, uint16_t channels,
                               uint16_t k, uint16_t m, uint16_t kStart, uint16_t mStart, uint8_t stepW,
                               uint8_t stepH, uint8_t sizeW, uint8_t sizeH, uint8_t dilationW,
                               uint8_t dilationH, bool transpose, bool smallK, T value, bool wide = false,
                               bool tall = false, bool rightMap = false)
      : FeatureMap(pads, height, width),
        Filter{stepW, stepH, sizeW, sizeH, dilationW, dilationH},
        ColumnWindow{k, m, kStart, mStart},
        Load3dOptions{channels, transpose, smallK, wide, tall, rightMap},
        padValue(value) {}
  T padValue{};
};

// Its two words hold a ColumnWindow and a Filter, first field lowest.
struct LoadData3DParamsV2Pro : npulens::Load3dOptions {
  LoadData3DParamsV2Pro() = default;
  constexpr LoadData3DParamsV2Pro(uint16_t channels, bool transpose, bool smallK, bool wide, bool tall,
                                  bool rightMap, uint64_t window, uint64_t filter)
      : Load3dOptions{channels, transpose, smallK, wide, tall, rightMap},
        extConfig(window),
        filterConfig(filter) {}
  uint64_t extConfig = 0, filterConfig = 0x010101010101;
};

// ---- Mmad ----

enum class HF32Mode { DISABLE, ENABLE };
enum class HF32TransMode { NEAREST_EVEN, NEAREST_ZERO };

struct MmadParams {
  MmadParams() = default;
  constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, bool accumulate, int32_t offset,
                       bool sparse, bool winogradA, bool winogradB)
      : m(rows),
        n(columns),
        k(depth),
        isBias(accumulate),
        fmOffset(offset),
        enSsparse(sparse),
        enWinogradA(winogradA),
        enWinogradB(winogradB) {}
  constexpr MmadParams(uint16_t rows, uint16_t columns, uint16_t depth, uint8_t flag, bool fromBiasTable,
                       bool fromZero)
      : m(rows),
        n(columns),
        k(depth),
        unitFlag(flag),
        cmatrixSource(fromBiasTable),
        cmatrixInitVal(fromZero) {}
  uint16_t m = 0, n = 0, k = 0;
  bool isBias = false;
  int32_t fmOffset = 0;
  bool enSsparse = false, enWinogradA = false, enWinogradB = false;
  uint8_t unitFlag = 0;
  bool kDirectionAlign = false, cmatrixSource = false, cmatrixInitVal = true, disableGemv = false;
};

// ---- Fixpipe ----

enum class CO2Layout : uint8_t { NZ, ROW_MAJOR, COLUMN_MAJOR };
struct FixpipeConfig {
  CO2Layout format;
  bool isToUB = false;
};
inline constexpr FixpipeConfig CFG_NZ{CO2Layout::NZ}, CFG_ROW_MAJOR{CO2Layout::ROW_MAJOR},
    CFG_COLUMN_MAJOR{CO2Layout::COLUMN_MAJOR};

struct FixpipeParamsV220 {
  FixpipeParamsV220() = default;
  constexpr FixpipeParamsV220(uint16_t columns, uint16_t rows, uint16_t sourceStride, uint32_t targetStride,
                              bool relu, QuantMode_t mode = NoQuant, uint64_t scale = 0,
                              uint16_t matrices = 1, uint16_t sourceMatrixStride = 0,
                              uint16_t targetMatrixStride = 0, uint8_t flag = 0, bool split = false)
      : nSize(columns),
        mSize(rows),
        srcStride(sourceStride),
        dstStride(targetStride),
        quantPre(mode),
        deqScalar(scale),
        ndNum(matrices),
        srcNdStride(sourceMatrixStride),
        dstNdStride(targetMatrixStride),
        reluEn(relu),
        unitFlag(flag),
        isChannelSplit(split) {}
  uint16_t nSize = 0, mSize = 0, srcStride = 0;
  uint32_t dstStride = 0;
  QuantMode_t quantPre = NoQuant;
  uint64_t deqScalar = 0;
  uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
  bool reluEn = false;
  uint8_t unitFlag = 0;
  union {
    bool isChannelSplit = false;
    bool channelSplit;
  };
};

struct DataCopyCO12DstParams {
  DataCopyCO12DstParams() = default;
  constexpr DataCopyCO12DstParams(uint16_t columns, uint16_t rows, uint32_t targetStride,
                                  uint16_t sourceStride, QuantMode_t mode, uint8_t relu, bool split,
                                  bool toRowMajor)
      : nSize(columns),
        mSize(rows),
        dstStride(targetStride),
        srcStride(sourceStride),
        quantPre(mode),
        reluPre(relu),
        channelSplit(split),
        nz2ndEn(toRowMajor) {}
  uint8_t sid = 0;
  uint16_t nSize = 0, mSize = 0;
  uint32_t dstStride = 0;
  uint16_t srcStride = 0;
  uint8_t unitFlag = 0, clipReluPre = 0, eltWiseOp = 0;
  QuantMode_t quantPre = NoQuant;
  uint8_t reluPre = 0;
  bool channelSplit = false, nz2ndEn = false;
};

}  // namespace AscendC
