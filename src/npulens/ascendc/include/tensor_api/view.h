// The tensor API's pointers and tensors. An address tells which memory it is in, so no type needs to.
#pragma once

#include "npulens/matrix_view.h"
#include "tensor_api/frames.h"

namespace AscendC::Te {

namespace Location {
#define NPULENS_LOCATION(Name, memory)                                  \
  struct Name {                                                         \
    static constexpr npulens::Memory kMemory = npulens::Memory::memory; \
  };
NPULENS_LOCATION(GM, kGm)
NPULENS_LOCATION(UB, kUb)
NPULENS_LOCATION(L1, kL1)
NPULENS_LOCATION(L0A, kL0A)
NPULENS_LOCATION(L0B, kL0B)
NPULENS_LOCATION(L0C, kL0C)
NPULENS_LOCATION(L0ScaleA, kL0AMx)
NPULENS_LOCATION(L0ScaleB, kL0BMx)
NPULENS_LOCATION(BIAS, kBt)
NPULENS_LOCATION(FIXBUF, kFb)
#undef NPULENS_LOCATION
}  // namespace Location

using AscendC::CacheMode;

template <class T>
struct HardwareMemPtr {
  npulens::Place place;

  T* Get() const { return place.as<T>(); }
  HardwareMemPtr operator+(int64_t elements) const { return {place + npulens::bytes_in<T>(elements)}; }
};

template <class Hardware = void, class T>
HardwareMemPtr<std::remove_cv_t<T>> MakeMemPtr(T* pointer) {
  return {pointer};
}
// The address of MX scales is a sixteenth of their matrix's.
template <class Hardware, class T>
HardwareMemPtr<T> MakeMemPtr(uint64_t address) {
  using npulens::Memory;
  constexpr Memory memory = Hardware::kMemory;
  if (memory == Memory::kL0AMx || memory == Memory::kL0BMx) address = uint32_t(address * 16) / 16;
  return {memory == Memory::kGm ? (uint8_t*)address : npulens::on_chip(memory, address)};
}

template <class T, class LayoutType>
class BaseTensor {
 public:
  using elementType = T;
  using valueType = T;
  using layoutType = LayoutType;
  static constexpr int rank = LayoutType::rank;

  BaseTensor() = default;
  BaseTensor(HardwareMemPtr<T> data, const LayoutType& layout) : data_(data), layout_(layout) {}

  const BaseTensor& Tensor() const { return *this; }
  HardwareMemPtr<T> Data() const { return data_; }
  const LayoutType& Layout() const { return layout_; }
  auto Shape() const { return layout_.Shape(); }
  auto Stride() const { return layout_.Stride(); }
  auto Size() const { return layout_.Size(); }
  auto Capacity() const { return layout_.Capacity(); }
  void SetL2CacheHint(CacheMode mode) {
    data_.place.cache =
        mode == CacheMode::CACHE_MODE_DISABLE ? npulens::Mode::kL2Bypass : npulens::Mode::kNone;
  }

  template <class Position>
  NPULENS_INLINE T& operator[](const Position& coord) const {
    T* const element = (data_ + layout_(coord)).Get();
    npulens::scalar_access(element, sizeof(T), npulens::kNone, npulens::kByReference);
    return *element;
  }

  // `wanted` is a shape, or a layout that has one.
  template <class Position, class Wanted>
  auto Slice(const Position& coord, const Wanted& wanted) const {
    if constexpr (Std::is_tuple_v<Wanted>) {
      const auto part = layout_.with_shape(npulens::te::sliced(layout_.Shape(), coord, wanted));
      return BaseTensor<T, std::decay_t<decltype(part)>>(data_ + layout_(coord), part);
    } else {
      return Slice(coord, wanted.Shape());
    }
  }

 private:
  HardwareMemPtr<T> data_;
  LayoutType layout_;
};

template <class T, class LayoutType>
BaseTensor<T, LayoutType> MakeTensor(HardwareMemPtr<T> data, const LayoutType& layout) {
  return {data, layout};
}

template <class Tensor, class Position, class Wanted>
auto Slice(const Tensor& tensor, const Position& coord, const Wanted& wanted) {
  return tensor.Slice(coord, wanted);
}

}  // namespace AscendC::Te

namespace npulens::te {

template <size_t... path, class Layout>
MatrixAxis axis_of(const Layout& layout) {
  const auto& shape = layout.template Shape<path...>();
  const auto& stride = layout.template Stride<path...>();
  if constexpr (is_nested<std::decay_t<decltype(shape)>>)
    return {int64_t(std::get<0>(shape)), int64_t(std::get<0>(stride)), int64_t(std::get<1>(shape)),
            int64_t(std::get<1>(stride))};
  else
    return {1, 0, int64_t(shape), int64_t(stride)};
}

template <class Layout>
MatrixView view_of_image(TypedPlace data, const Layout& layout) {
  constexpr bool channels_last = std::is_same_v<typename Layout::Pattern, AscendC::Te::NHWCLayoutPtn>;
  const MatrixAxis batch = axis_of<0>(layout), y = axis_of<channels_last ? 1 : 2>(layout),
                   x = axis_of<channels_last ? 2 : 3>(layout);
  MatrixAxis channels = axis_of<channels_last ? 3 : 1>(layout);
  if constexpr (Layout::rank == 5) channels.inner = axis_of<4>(layout).outer, channels.inner_stride = 1;
  if (y.outer > 1 && y.outer_stride != x.outer * x.outer_stride)
    unsupported("a Copy of part of each row of a feature map");
  return {data,   {1, 0, y.outer * x.outer, x.outer_stride}, channels, batch.outer, batch.outer_stride,
          y.outer};
}

// A batch is (count, (rows, columns)), where a single matrix is (rows, columns).
template <class T, class Layout>
MatrixView view_of(const AscendC::Te::BaseTensor<T, Layout>& tensor) {
  const TypedPlace data{tensor.Data().place, dtype_of<T>()};
  const Layout& layout = tensor.Layout();
  using Extent = std::decay_t<decltype(layout.Shape())>;
  if constexpr (Layout::rank > 2)
    return view_of_image(data, layout);
  else if constexpr (kDepth<std::tuple_element_t<0, Extent>> < kDepth<std::tuple_element_t<1, Extent>>)
    return {data, axis_of<1, 0>(layout), axis_of<1, 1>(layout), axis_of<0>(layout).outer,
            axis_of<0>(layout).outer_stride};
  else
    return {data, axis_of<0>(layout), axis_of<1>(layout)};
}

}  // namespace npulens::te
