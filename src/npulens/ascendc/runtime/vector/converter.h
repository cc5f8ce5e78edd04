#pragma once

#include "wide.h"

namespace npulens::vec {

// One element to another type. Between equal floating-point types, the result is a whole number.
class Converter {
 public:
  Converter(DType from, DType to, Rounding rounding);
  uint64_t operator()(uint64_t bits) const;

 private:
  uint64_t from_integer(Wide value) const;
  uint64_t from_real(double value) const;

  DType from_, to_;
  Rounding rounding_;
  bool wraps_, saturates_, keeps_nan_;
};

}  // namespace npulens::vec
