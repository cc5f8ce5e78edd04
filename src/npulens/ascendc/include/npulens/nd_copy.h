// dav-3510's copy of single elements from GM to UB, over up to five dimensions.
#pragma once

#include "npulens/machine.h"

namespace npulens {

constexpr int kMostDimensions = 5;

// In elements.
struct Dimension {
  uint32_t size = 1;
  uint64_t source_stride = 0, target_stride = 0;
  uint8_t left_padding = 0, right_padding = 0;
};

struct NdCopy {
  Dimension dimensions[kMostDimensions];  // Innermost first.
  bool pads_with_nearest = false;
  uint64_t pad_bits = 0;
};
void copy_dimensions(Place target, Place source, DType dtype, uint32_t element_bytes, const NdCopy& copy);

}  // namespace npulens
