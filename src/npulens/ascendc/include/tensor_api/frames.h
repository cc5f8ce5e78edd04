// The standard layouts, and MakeFrameLayout. A pattern gives a shape and strides for its lengths and C0.
#pragma once

#include "tensor_api/layout.h"

namespace npulens::te {

template <class Extent, class Step>
struct Frame {
  Extent shape;
  Step stride;
};
template <class Extent, class Step>
Frame(Extent, Step) -> Frame<Extent, Step>;

// Fractals of `height` by `width`, each row-major. They follow each other down the columns if `by_columns`.
template <size_t height, size_t width, bool by_columns>
constexpr auto fractals(int64_t rows, int64_t columns) {
  using AscendC::Std::Int, std::make_tuple;
  constexpr int64_t area = height * width;
  const int64_t down = ceil_div(rows, height), across = ceil_div(columns, width);
  return Frame{make_tuple(make_tuple(Int<height>{}, down), make_tuple(Int<width>{}, across)),
               make_tuple(make_tuple(Int<(height > 1) * width>{}, by_columns ? area : across * area),
                          make_tuple(Int<(width > 1)>{}, by_columns ? down * area : area))};
}

// `height` and `width` are those of a fractal, where 0 stands for C0.
template <size_t height, size_t width, bool by_columns>
struct Fractals {
  template <size_t c0>
  static constexpr auto frame(int64_t rows, int64_t columns) {
    return fractals<height, width ? width : c0, by_columns>(rows, columns);
  }
};

struct Rows {
  template <size_t>
  static constexpr auto frame(int64_t rows, int64_t columns) {
    return Frame{std::make_tuple(rows, columns), std::make_tuple(columns, AscendC::Std::Int<1>{})};
  }
};

template <class Pattern>
struct Transposed {
  template <size_t c0>
  static constexpr auto frame(int64_t rows, int64_t columns) {
    const auto [shape, stride] = Pattern::template frame<c0>(columns, rows);
    return Frame{std::make_tuple(std::get<1>(shape), std::get<0>(shape)),
                 std::make_tuple(std::get<1>(stride), std::get<0>(stride))};
  }
};

// Row-major, in any number of axes.
struct Image {
  template <size_t, class... Rest>
  static constexpr auto frame(int64_t first, Rest... rest) {
    if constexpr (sizeof...(Rest) == 0) {
      return Frame{std::make_tuple(first), std::make_tuple(int64_t{1})};
    } else {
      const auto [shape, stride] = frame<0>(rest...);
      return Frame{std::tuple_cat(std::make_tuple(first), shape),
                   std::tuple_cat(std::make_tuple((int64_t(rest) * ...)), stride)};
    }
  }
};

template <class T, class = void>
constexpr size_t kC0 = dtype_of<T>() == DType::kFp8E8M0 ? 2 : elements_in<T>(kBlockBytes);
template <class Trait>
constexpr size_t kC0<Trait, std::void_t<decltype(Trait::C0_ELEMENT)>> = Trait::C0_ELEMENT;
template <size_t c0>
inline constexpr size_t kC0<AscendC::Std::Int<c0>> = c0;

}  // namespace npulens::te

namespace AscendC::Te {

struct NDLayoutPtn : npulens::te::Rows {};
struct DNLayoutPtn : npulens::te::Transposed<NDLayoutPtn> {};
struct NDExtLayoutPtn : npulens::te::Fractals<1, 1, false> {};
struct DNExtLayoutPtn : npulens::te::Transposed<NDExtLayoutPtn> {};
struct NZLayoutPtn : npulens::te::Fractals<16, 0, true> {};
struct ZNLayoutPtn : npulens::te::Transposed<NZLayoutPtn> {};
struct ZZLayoutPtn : npulens::te::Fractals<16, 0, false> {};
struct NNLayoutPtn : npulens::te::Transposed<npulens::te::Fractals<16, 2, false>> {};
struct ScaleANDLayoutPtn : NDExtLayoutPtn {};
struct ScaleBDNLayoutPtn : DNExtLayoutPtn {};
struct ScaleADNLayoutPtn : npulens::te::Fractals<1, 2, true> {};
struct ScaleBNDLayoutPtn : npulens::te::Transposed<ScaleADNLayoutPtn> {};
struct NCHWLayoutPtn : npulens::te::Image {};
struct NHWCLayoutPtn : npulens::te::Image {};
struct NC1HWC0LayoutPtn : npulens::te::Image {};

template <class T, class C0 = Std::Int<npulens::te::kC0<T>>>
struct LayoutTrait {
  static constexpr auto C0_ELEMENT = C0{};
};
template <class T = half>
using LayoutTraitDefault = LayoutTrait<T>;

// Three lengths make a batch of matrices.
template <class Pattern, class Trait = _16, class First, class... Rest>
constexpr auto MakeFrameLayout(const First& first, const Rest&... rest) {
  if constexpr (sizeof...(Rest) == 2) {
    const auto one = MakeFrameLayout<Pattern, Trait>(rest...);
    return MakePatternLayout<Pattern, Trait>(MakeShape(int64_t(first), one.Shape()),
                                             MakeStride(int64_t(one.Size()), one.Stride()));
  } else {
    const auto frame = Pattern::template frame<npulens::te::kC0<Trait>>(first, rest...);
    return MakePatternLayout<Pattern, Trait>(frame.shape, frame.stride);
  }
}
template <class Pattern, size_t c0, class... Lengths>
constexpr auto MakeFrameLayout(const Lengths&... lengths) {
  return MakeFrameLayout<Pattern, Std::Int<c0>>(lengths...);
}

}  // namespace AscendC::Te
