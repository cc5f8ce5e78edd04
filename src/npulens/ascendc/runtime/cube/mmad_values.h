// The values of an Mmad: its operands are widened to floats, out of their fractals, and multiplied.
#pragma once

#include "cube/fractal.h"

namespace npulens {

struct MmadShape {
  uint32_t m, k, n;
  uint32_t c0;
  uint32_t m_fractals, k_fractals, n_fractals;
  uint32_t a_row_bytes, a_column_bytes;  // From one row, or column, of A's fractals to the next.
  bool is_gemv;                          // A is one plain row.
  Mode mode;

  uint32_t padded_m() const { return m_fractals * kFractalRows; }
  uint32_t padded_k() const { return round_up(k_fractals, 2) * c0; }
  uint32_t c_bytes() const { return m_fractals * n_fractals * kAccumulatorFractalBytes; }
  uint32_t scale_row_bytes() const { return k / kScaledElements * (kBlockBytes / kScalesPerRow); }
  uint32_t b_fractal_rows() const { return has(mode, Mode::kSparse) ? ceil_div(k_fractals, 2) : k_fractals; }
};

// The sums start from nothing, from a row in the bias table, or from a matrix in L0C.
void compute_mmad(TypedPlace c, TypedPlace a, TypedPlace b, const MmadShape& shape, Place start);

}  // namespace npulens
