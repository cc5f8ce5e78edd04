// What a high-level call hands to the runtime: tensors without their C++ types, and temporary space.
#pragma once

#include "npulens/machine.h"
#include "tiling/footprint.h"

namespace npulens::highlevel {

// A tensor in UB. The default one is an operand that the call does without.
struct Array {
  Place place;
  DType dtype = DType::kNone;

  Array() = default;
  Array(Place place, DType dtype) : place(place), dtype(dtype) {}
  template <class Tensor, class Element = typename Tensor::PrimType>
  Array(const Tensor& tensor) : place(tensor.place()), dtype(dtype_of<Element>()) {}

  explicit operator bool() const { return dtype != DType::kNone; }
  uint32_t element_bytes() const { return bits_in(dtype) / 8; }
  Array operator+(int64_t elements) const { return {place + elements * bits_in(dtype) / 8, dtype}; }
};

using tiling::Footprint;

// The caller's sharedTmpBuffer. The default one is all free UB.
struct Workspace {
  Place place;
  uint32_t bytes = 0;
  uint32_t tile_rows = 0;         // The most rows at a time, where the caller's tiling has chosen.
  Footprint* measured = nullptr;  // For host tiling functions: the call fills this in and issues nothing.

  Workspace() = default;
  template <class Tensor, class = typename Tensor::PrimType>
  Workspace(const Tensor& tensor) : place(tensor.place()), bytes(tensor.GetLength()) {}

  Workspace in_tiles_of(uint32_t rows) const {
    Workspace limited = *this;
    limited.tile_rows = rows;
    return limited;
  }
};

// Rows are `columns` apart, and computed that wide. Only the first `counted` go into a sum or a maximum.
struct Grid {
  uint32_t rows, columns, counted = columns;
};

}  // namespace npulens::highlevel
