// The tensor API's layouts. A matrix has two levels on each axis; NZ halves, 32 by 48, are
//
//   shape ((16, 2), (16, 3))    stride ((16, 256), (1, 512))
#pragma once

#include "basic/layout.h"

namespace npulens::te {

template <size_t first, size_t... rest, class Tuple>
constexpr const auto& part_of(const Tuple& whole) {
  if constexpr (sizeof...(rest) > 0)
    return part_of<rest...>(std::get<first>(whole));
  else
    return std::get<first>(whole);
}
template <size_t... path, class Tuple>
constexpr const auto& at(const Tuple& whole) {
  if constexpr (sizeof...(path) > 0)
    return part_of<path...>(whole);
  else
    return whole;
}

template <class T>
constexpr bool is_nested = AscendC::Std::is_tuple_v<T>;

template <class T>
constexpr size_t kDepth = 0;
template <class... Parts>
constexpr size_t kDepth<std::tuple<Parts...>> = [] {
  size_t deepest = 0;
  ((deepest = kDepth<Parts> > deepest ? kDepth<Parts> : deepest), ...);
  return deepest + 1;
}();

// Calls `visit` with each length and its stride.
template <size_t axis = 0, class Extent, class Step, class Visit>
constexpr void for_each_axis(const Extent& shape, const Step& stride, Visit&& visit) {
  if constexpr (!is_nested<Extent>) {
    visit(int64_t(shape), int64_t(stride));
  } else if constexpr (axis < std::tuple_size_v<Extent>) {
    for_each_axis(std::get<axis>(shape), std::get<axis>(stride), visit);
    for_each_axis<axis + 1>(shape, stride, visit);
  }
}

// The shape of what lies `wanted` from `start`, cut short at the end of `shape`, and nested as that is.
template <class Extent, class Position, class Wanted>
constexpr auto sliced(const Extent& shape, const Position& start, const Wanted& wanted);

template <class Extent, class Position, class Wanted, size_t... axes>
constexpr auto sliced_axes(const Extent& shape, const Position& start, const Wanted& wanted,
                           std::index_sequence<axes...>) {
  return std::make_tuple(sliced(std::get<axes>(shape), std::get<axes>(start), std::get<axes>(wanted))...);
}

template <class Extent, class Position, class Wanted>
constexpr auto sliced(const Extent& shape, const Position& start, const Wanted& wanted) {
  if constexpr (is_nested<Position>) {
    return sliced_axes(shape, start, wanted, std::make_index_sequence<std::tuple_size_v<Extent>>());
  } else {
    const int64_t left = int64_t(elements_in_shape(shape)) - int64_t(start);
    const int64_t length =
        AscendC::Std::max(AscendC::Std::min(int64_t(elements_in_shape(wanted)), left), int64_t{0});
    if constexpr (is_nested<Extent>)
      return std::make_tuple(std::get<0>(shape), int64_t(ceil_div(length, std::get<0>(shape))));
    else
      return length;
  }
}

}  // namespace npulens::te

namespace AscendC::Te {

using AscendC::Coord, AscendC::MakeCoord, AscendC::MakeShape, AscendC::MakeStride, AscendC::Shape,
    AscendC::Stride;
using _0 = Std::Int<0>;
using _1 = Std::Int<1>;
using _2 = Std::Int<2>;
using _4 = Std::Int<4>;
using _8 = Std::Int<8>;
using _16 = Std::Int<16>;
using _32 = Std::Int<32>;
using _64 = Std::Int<64>;

// `Info` holds the pattern and the trait that it was made from.
template <class ShapeType, class StrideType, class Info = Std::tuple<void*, void*>>
class Layout {
 public:
  using Pattern = std::tuple_element_t<0, Info>;
  static constexpr size_t depth = npulens::te::kDepth<ShapeType>, rank = Std::tuple_size_v<ShapeType>;

  constexpr Layout(const ShapeType& shape = {}, const StrideType& stride = {}) : parts_(shape, stride) {}

  constexpr const Layout& layout() const { return *this; }
  template <size_t... path>
  constexpr const auto& Get() const {
    return npulens::te::at<path...>(parts_);
  }
  template <size_t... path>
  constexpr const auto& Shape() const {
    return Get<0, path...>();
  }
  template <size_t... path>
  constexpr const auto& Stride() const {
    return Get<1, path...>();
  }
  template <size_t... path>
  constexpr size_t Rank() const {
    using Part = std::decay_t<decltype(Shape<path...>())>;
    return Std::tuple_size_v<std::conditional_t<Std::is_tuple_v<Part>, Part, Std::tuple<Part>>>;
  }
  template <size_t... path>
  constexpr auto Size() const {
    return npulens::elements_in_shape(Shape<path...>());
  }
  template <size_t... path>
  constexpr int64_t Capacity() const {
    int64_t most = 0;
    npulens::te::for_each_axis(Shape<path...>(), Stride<path...>(),
                               [&](int64_t length, int64_t step) { most = Std::max(most, length * step); });
    return most;
  }
  template <class Position>
  constexpr auto operator()(const Position& coord) const {
    return npulens::index_of(coord, Shape(), Stride());
  }

  template <class Other>
  constexpr Layout<Other, StrideType, Info> with_shape(const Other& shape) const {
    return {shape, Stride()};
  }

 private:
  Std::tuple<ShapeType, StrideType> parts_;
};

template <class ShapeType, class StrideType>
constexpr auto MakeLayout(const ShapeType& shape, const StrideType& stride) {
  return Layout<ShapeType, StrideType>(shape, stride);
}
template <class Pattern, class Trait, class ShapeType, class StrideType>
constexpr auto MakePatternLayout(const ShapeType& shape, const StrideType& stride) {
  return Layout<ShapeType, StrideType, Std::tuple<Pattern, Trait>>(shape, stride);
}
template <class T>
using GetLayoutPattern = typename std::decay_t<T>::Pattern;

#define NPULENS_QUERY(name, member)                     \
  template <size_t... path, class... Parts>             \
  constexpr auto name(const Layout<Parts...>& layout) { \
    return layout.template member<path...>();           \
  }
NPULENS_QUERY(GetShape, Shape)
NPULENS_QUERY(GetStride, Stride)
NPULENS_QUERY(Get, Get)
NPULENS_QUERY(Rank, Rank)
NPULENS_QUERY(Size, Size)
NPULENS_QUERY(Capacity, Capacity)
#undef NPULENS_QUERY

template <size_t... path, class... Parts>
constexpr int64_t Cosize(const Layout<Parts...>& layout) {
  int64_t last = 0;
  npulens::te::for_each_axis(GetShape<path...>(layout), GetStride<path...>(layout),
                             [&](int64_t length, int64_t step) { last += (length - 1) * step; });
  return last + 1;
}
template <size_t... path, class... Parts>
constexpr int64_t Coshape(const Layout<Parts...>& layout) {
  return Cosize<path...>(layout);
}

}  // namespace AscendC::Te
