// A tensor of the tensor API without its types, and the instructions that a copy between two of them comes
// to.
#pragma once

#include "npulens/cube.h"

namespace npulens {

// `outer` runs of `inner` elements. Strides are in elements.
struct MatrixAxis {
  int64_t inner, inner_stride, outer, outer_stride;
  int64_t length() const { return inner * outer; }
};

// A feature map is a matrix with a row for each pixel and a column for each channel.
struct MatrixView : TypedPlace {
  MatrixAxis rows, columns;
  int64_t count = 1, stride = 0;  // Of a batch.
  int64_t image_height = 0;
};

// Changes the layout if the two differ.
void copy_matrix(const MatrixView& target, const MatrixView& source);
void load_image(const MatrixView& target, const MatrixView& source, const uint8_t pads[],
                const Filter& filter, const ColumnWindow& window, Load3dOptions options);
// Out of L0C. The views give the shape and the strides of `move`, and `scaling` its mode.
void store_matrix(const MatrixView& target, const MatrixView& source, ResultMove move, Scaling scaling,
                  bool is_hybrid, Place quant_words);

}  // namespace npulens
