// Layout: a shape and strides, as nested tuples, that turn a coordinate into an index.
#pragma once

#include "basic/positions.h"
#include "basic/standard_library.h"

namespace AscendC {

#define NPULENS_TUPLE(Name)                                    \
  template <class... Parts>                                    \
  using Name = Std::tuple<Parts...>;                           \
  template <class... Parts>                                    \
  constexpr Name<Parts...> Make##Name(const Parts&... parts) { \
    return {parts...};                                         \
  }
NPULENS_TUPLE(Shape)
NPULENS_TUPLE(Stride)
NPULENS_TUPLE(Coord)
#undef NPULENS_TUPLE

}  // namespace AscendC

namespace npulens {

template <class Extent>
constexpr auto elements_in_shape(const Extent& shape) {
  if constexpr (AscendC::Std::is_tuple_v<Extent>)
    return std::apply([](const auto&... parts) { return (elements_in_shape(parts) * ...); }, shape);
  else
    return +shape;
}

// Over the axes from `axis` on. One number for several axes counts through the first of them fastest.
template <size_t axis = 0, class Position, class Extent, class Step>
constexpr auto index_of(const Position& coord, const Extent& shape, const Step& stride) {
  if constexpr (!AscendC::Std::is_tuple_v<Extent>) {
    return coord * stride;
  } else {
    constexpr bool last = axis + 1 == std::tuple_size_v<Extent>;
    const auto on_axis = [&](const auto& part) {
      return index_of(part, std::get<axis>(shape), std::get<axis>(stride));
    };
    if constexpr (AscendC::Std::is_tuple_v<Position>) {
      if constexpr (last)
        return on_axis(std::get<axis>(coord));
      else
        return on_axis(std::get<axis>(coord)) + index_of<axis + 1>(coord, shape, stride);
    } else if constexpr (last) {
      return on_axis(coord);
    } else {
      const auto length = elements_in_shape(std::get<axis>(shape));
      return on_axis(coord % length) + index_of<axis + 1>(coord / length, shape, stride);
    }
  }
}

}  // namespace npulens

namespace AscendC {

template <class ShapeType, class StrideType>
class Layout {
 public:
  constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {})
      : shape_(shape), stride_(stride) {}

  constexpr const Layout& layout() const { return *this; }
  constexpr const ShapeType& GetShape() const { return shape_; }
  constexpr const StrideType& GetStride() const { return stride_; }
  template <class CoordType>
  constexpr auto operator()(const CoordType& coord) const {
    return npulens::index_of(coord, shape_, stride_);
  }

 private:
  ShapeType shape_;
  StrideType stride_;
};

template <class ShapeType, class StrideType>
constexpr auto MakeLayout(const ShapeType& shape, const StrideType& stride) {
  return Layout<ShapeType, StrideType>(shape, stride);
}

template <class CoordType, class ShapeType, class StrideType>
constexpr auto Crd2Idx(const CoordType& coord, const ShapeType& shape, const StrideType& stride) {
  return npulens::index_of(coord, shape, stride);
}
template <class CoordType, class ShapeType, class StrideType>
constexpr auto Crd2Idx(const CoordType& coord, const Layout<ShapeType, StrideType>& layout) {
  return layout(coord);
}

template <class T>
struct is_layout : Std::false_type {};
template <class ShapeType, class StrideType>
struct is_layout<Layout<ShapeType, StrideType>> : Std::true_type {};

// As a tensor's template argument, it stands for T.
template <class T, TPosition position = TPosition::GM, class LayoutType = Layout<Shape<>, Stride<>>>
class TensorTrait {
 public:
  using LiteType = T;
  using LiteLayoutType = LayoutType;
  static constexpr TPosition tPos = position;

  constexpr TensorTrait(const LayoutType& layout = {}) : layout_(layout) {}
  constexpr LayoutType& GetLayout() { return layout_; }
  constexpr const LayoutType& GetLayout() const { return layout_; }
  constexpr auto GetShape() const { return layout_.GetShape(); }
  constexpr auto GetStride() const { return layout_.GetStride(); }
  constexpr void SetLayout(const LayoutType& layout) { layout_ = layout; }

 private:
  LayoutType layout_;
};

template <class T, TPosition position, class LayoutType>
constexpr auto MakeTensorTrait(const LayoutType& layout) {
  return TensorTrait<T, position, LayoutType>(layout);
}

template <class T>
struct is_tensorTrait : Std::false_type {};
template <class T, TPosition position, class LayoutType>
struct is_tensorTrait<TensorTrait<T, position, LayoutType>> : Std::true_type {};

}  // namespace AscendC
