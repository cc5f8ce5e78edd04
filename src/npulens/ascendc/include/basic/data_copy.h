// DataCopy and DataCopyPad, where they keep the data's layout.
#pragma once

#include "basic/tensor.h"
#include "npulens/scalar.h"
#include "npulens/transfer.h"

namespace AscendC {

// Constructors, not aggregates: kernels pass these fields wider integers in braces.
struct DataCopyParams {
  DataCopyParams() = default;
  template <class A, class B, class C, class D>
  constexpr DataCopyParams(A count, B length, C sourceGap, D targetGap)
      : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(targetGap) {}
  uint16_t blockCount = 1, blockLen = 0;
  union {
    uint16_t srcStride = 0;
    uint16_t srcGap;
  };
  union {
    uint16_t dstStride = 0;
    uint16_t dstGap;
  };
};

struct DataCopyExtParams {
  DataCopyExtParams() = default;
  template <class A, class B, class C, class D>
  constexpr DataCopyExtParams(A count, B length, C sourceGap, D targetGap, uint32_t reserved)
      : blockCount(count), blockLen(length), srcStride(sourceGap), dstStride(targetGap), rsv(reserved) {}
  uint16_t blockCount = 1;
  uint32_t blockLen = 0;
  int64_t srcStride = 0, dstStride = 0;
  uint32_t rsv = 0;
};

enum class PaddingMode : uint8_t { Normal, Compact };

template <class T>
struct DataCopyPadExtParams {
  DataCopyPadExtParams() = default;
  constexpr DataCopyPadExtParams(bool pad, uint8_t left, uint8_t right, T value)
      : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}
  bool isPad = false;
  uint8_t leftPadding = 0, rightPadding = 0;
  T paddingValue{};
};

// Its value is the padding's bits.
struct DataCopyPadParams {
  DataCopyPadParams() = default;
  constexpr DataCopyPadParams(bool pad, uint8_t left, uint8_t right, uint64_t value)
      : isPad(pad), leftPadding(left), rightPadding(right), paddingValue(value) {}
  bool isPad = false;
  uint8_t leftPadding = 0, rightPadding = 0;
  uint64_t paddingValue = 0;
};

struct SliceInfo {
  SliceInfo() = default;
  constexpr SliceInfo(uint32_t start, uint32_t end, uint32_t gap, uint32_t blocks, uint32_t extent = 0)
      : startIndex(start), endIndex(end), stride(gap), burstLen(blocks), shapeValue(extent) {}
  uint32_t startIndex = 0, endIndex = 31, stride = 0, burstLen = 1, shapeValue = 0;
};

}  // namespace AscendC

namespace npulens {

// A block, but more into the bias table and into Fixpipe's.
uint32_t burst_unit_bytes(Memory target);
// `params` count in that unit.
void copy_blocks(Place target, Place source, DType dtype, const AscendC::DataCopyParams& params);
// The count form of DataCopy, which moves whole blocks only.
void copy_count(Place target, Place source, DType dtype, uint64_t bytes);

// Lengths are in bytes; a gap is in bytes in GM and in blocks on chip.
template <class Params>
Bursts padded_bursts(const Params& params, bool into_chip, uint32_t padding_bytes = 0) {
  if ((params.srcStride < 0 || params.dstStride < 0) && !is_dav_3510())
    fault("bad-argument", "A stride of DataCopyPad is negative, which only dav-3510 allows.");
  const int64_t on_chip_gap = into_chip ? params.dstStride : params.srcStride;
  const int64_t on_chip = round_up(params.blockLen + padding_bytes, kBlockBytes) + on_chip_gap * kBlockBytes;
  const int64_t in_gm = int64_t(params.blockLen) + (into_chip ? params.srcStride : params.dstStride);
  return {params.blockCount, params.blockLen, into_chip ? in_gm : on_chip, into_chip ? on_chip : in_gm};
}

template <AscendC::PaddingMode mode>
constexpr bool is_compact() {
#if __NPU_ARCH__ != 3510
  static_assert(mode == AscendC::PaddingMode::Normal, "PaddingMode::Compact needs --npu-arch=dav-3510.");
#endif
  return mode == AscendC::PaddingMode::Compact;
}

template <class T, class Params, class Pad>
void load_padded(Place target, Place source, const Params& params, const Pad& pad, bool compact) {
  constexpr uint32_t size = sizeof(T);
  const Padding padding{pad.leftPadding * size,        pad.rightPadding * size, size,   pad.isPad,
                        scalar_bits(pad.paddingValue), Filler::kAsAsked,        compact};
  copy_padded(target, source, dtype_of<T>(),
              padded_bursts(params, true, padding.left_bytes + padding.right_bytes), padding);
}

template <class T>
void copy_sliced(Place target, Place source, const AscendC::SliceInfo* to, const AscendC::SliceInfo* from,
                 uint32_t dimensions) {
  static_assert(sizeof(Slice) == sizeof(AscendC::SliceInfo));
  copy_slices(target, source, dtype_of<T>(), sizeof(T), reinterpret_cast<const Slice*>(to),
              reinterpret_cast<const Slice*>(from), dimensions);
}

}  // namespace npulens

namespace AscendC {

#define NPULENS_DATA_COPY(Target, Source)                                                       \
  template <class T>                                                                            \
  void DataCopy(const Target<T>& dst, const Source<T>& src, uint32_t count) {                   \
    npulens::copy_count(dst.place(), src.place(), npulens::dtype_of<PrimT<T>>(),                \
                        npulens::bytes_in<PrimT<T>>(count));                                    \
  }                                                                                             \
  template <class T>                                                                            \
  void DataCopy(const Target<T>& dst, const Source<T>& src, const DataCopyParams& params) {     \
    npulens::copy_blocks(dst.place(), src.place(), npulens::dtype_of<PrimT<T>>(), params);      \
  }                                                                                             \
  template <class T>                                                                            \
  void DataCopy(const Target<T>& dst, const Source<T>& src, const SliceInfo dstSlices[],        \
                const SliceInfo srcSlices[], uint32_t dimensions = 1) {                         \
    npulens::copy_sliced<PrimT<T>>(dst.place(), src.place(), dstSlices, srcSlices, dimensions); \
  }
NPULENS_DATA_COPY(LocalTensor, GlobalTensor)
NPULENS_DATA_COPY(GlobalTensor, LocalTensor)
NPULENS_DATA_COPY(LocalTensor, LocalTensor)
#undef NPULENS_DATA_COPY

template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyExtParams& params,
                 const DataCopyPadExtParams<PrimT<T>>& pad) {
  npulens::load_padded<PrimT<T>>(dst.place(), src.place(), params, pad, npulens::is_compact<mode>());
}
template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const LocalTensor<T>& dst, const GlobalTensor<T>& src, const DataCopyParams& params,
                 const DataCopyPadParams& pad) {
  npulens::load_padded<PrimT<T>>(dst.place(), src.place(), params, pad, npulens::is_compact<mode>());
}

template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyExtParams& params) {
  using npulens::Mode;
  npulens::Bursts bursts = npulens::padded_bursts(params, false);
  if (npulens::is_compact<mode>()) bursts.source_stride = bursts.bytes;
  npulens::copy(dst.place(), src.place(), npulens::dtype_of<PrimT<T>>(), bursts,
                npulens::is_compact<mode>() ? Mode::kPadded | Mode::kCompact : Mode::kPadded);
}
template <class T, PaddingMode mode = PaddingMode::Normal>
void DataCopyPad(const GlobalTensor<T>& dst, const LocalTensor<T>& src, const DataCopyParams& params) {
  DataCopyPad<T, mode>(
      dst, src, DataCopyExtParams(params.blockCount, params.blockLen, params.srcStride, params.dstStride, 0));
}

template <class T, TPosition = TPosition::MAX>
void SetPadValue(T value) {
  npulens::set_register();
  npulens::core_state<npulens::TransferRegisters>().pad_bits = npulens::scalar_bits(value);
}

}  // namespace AscendC
