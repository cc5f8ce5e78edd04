// What Fixpipe makes of an accumulator, in each quantisation mode.
#pragma once

#include <algorithm>

#include "core/quant_word.h"
#include "cube/fractal.h"

namespace npulens {

constexpr uint32_t kColumns = 16;  // Of a fractal in L0C.

struct Conversion {
  QuantMode_t mode;
  const char* name;
  DType source, target;  // INT8 stands for both kinds of byte.
  bool is_per_column;
  void (*convert)(uint8_t* target, const uint8_t* source, uint32_t rows, const QuantWord* words, bool relu);
};

// A fault if the mode does not turn `source` into `target` on this chip.
const Conversion& conversion_of(DType target, DType source, QuantMode_t mode);

}  // namespace npulens
