// The cube does not round its products, so here alone a multiply and an add may fuse.
#if defined(__clang__)
#pragma clang fp contract(fast)
#define NPULENS_WHOLE_VECTORS __attribute__((min_vector_width(512)))  // Or clang splits them in two.
#else
#pragma GCC optimize("fp-contract=fast")
#define NPULENS_WHOLE_VECTORS
#endif

#include "cube/multiply.h"

namespace npulens {
namespace {

// A block of sums that fills about half of the host's vector registers.
#if defined(__AVX512F__)
constexpr uint32_t kLanes = 16, kBlockRows = 8, kBlockPanels = 2;
#elif defined(__AVX__)
constexpr uint32_t kLanes = 8, kBlockRows = 4, kBlockPanels = 1;
#else
constexpr uint32_t kLanes = 4, kBlockRows = 4, kBlockPanels = 1;
#endif

typedef float Lanes __attribute__((vector_size(4 * kLanes), aligned(4), may_alias));

template <class T>
T* lanes_at(Panels<T> matrix, size_t row, size_t column) {
  return matrix.data + column / kPanelColumns * matrix.stride + row * kPanelColumns + column % kPanelColumns;
}

template <uint32_t PanelCount>
NPULENS_WHOLE_VECTORS void multiply_block(const Product& product, size_t first_row, size_t first_panel) {
  constexpr uint32_t kVectors = PanelCount * kPanelColumns / kLanes;
  const float* a = product.a + first_row * product.a_pitch;
  const Panels<const float> b{product.b.data + first_panel * product.b.stride, product.b.stride};
  const Panels<float> c{product.c.data + first_panel * product.c.stride, product.c.stride};
  Lanes sums[kBlockRows][kVectors] = {};
  for (size_t k = 0; k < product.depth; ++k)
#pragma GCC unroll 8
    for (uint32_t row = 0; row < kBlockRows; ++row)
#pragma GCC unroll 4
      for (uint32_t i = 0; i < kVectors; ++i)
        sums[row][i] += a[row * product.a_pitch + k] * *(const Lanes*)lanes_at(b, k, i * kLanes);
  const bool accumulates = product.accumulates;
#pragma GCC unroll 8
  for (uint32_t row = 0; row < kBlockRows; ++row)
#pragma GCC unroll 4
    for (uint32_t i = 0; i < kVectors; ++i) {
      Lanes& result = *(Lanes*)lanes_at(c, first_row + row, i * kLanes);
      result = accumulates ? result + sums[row][i] : sums[row][i];
    }
}

}  // namespace

void multiply(const Product& product) {
  for (uint32_t panel = 0; panel < product.panels; panel += kBlockPanels)
    for (uint32_t row = 0; row < product.rows; row += kBlockRows) {
      if (panel + kBlockPanels <= product.panels)
        multiply_block<kBlockPanels>(product, row, panel);
      else
        multiply_block<1>(product, row, panel);
    }
}

}  // namespace npulens
