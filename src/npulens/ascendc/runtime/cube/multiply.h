// The matrix product in floats, which every type of Mmad is brought to.
#pragma once

#include <cstddef>
#include <cstdint>

namespace npulens {

constexpr uint32_t kPanelColumns = 16;

// A matrix cut into panels of 16 columns, each of them row-major. This is also the layout of L0C.
template <class T>
struct Panels {
  T* data;
  size_t stride;  // From one panel to the next, in elements.
};

struct Product {
  const float* a;  // Row-major, with its rows padded to a multiple of 16, as those of `c` are.
  size_t a_pitch;
  Panels<const float> b;
  Panels<float> c;
  uint32_t rows, depth, panels;
  bool accumulates;
};

void multiply(const Product& product);

}  // namespace npulens
