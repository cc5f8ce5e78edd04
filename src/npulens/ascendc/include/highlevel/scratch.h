// The temporary space of a high-level vector call: the caller's sharedTmpBuffer, or else all free UB.
#pragma once

#include <algorithm>

#include "basic/pipe.h"

namespace npulens::highlevel {

using Scratch = AscendC::LocalTensor<uint8_t>;

inline Scratch free_ub() {
  Scratch scratch;
  AscendC::PopStackBuffer<uint8_t, AscendC::TPosition::VECCALC>(scratch);
  return scratch;
}

// How many units of work the scratch has room for. A fault if not even one.
inline uint32_t units_in(const Scratch& scratch, uint64_t unit_bytes, const char* api) {
  if (scratch.GetSize() < unit_bytes)
    fault("capacity",
          "%s needs at least %lu bytes of temporary UB, but has %u. Pass a larger sharedTmpBuffer, or leave "
          "more UB free.",
          api, unit_bytes, scratch.GetSize());
  return scratch.GetSize() / unit_bytes;
}

// Takes a tensor off the front of the scratch.
template <class T>
AscendC::LocalTensor<T> carve(Scratch& scratch, uint32_t elements, const char* api) {
  const uint32_t bytes = round_up(bytes_in<T>(elements), kBlockBytes);
  units_in(scratch, bytes, api);
  AscendC::LocalTensor<T> tensor = scratch.ReinterpretCast<T>();
  tensor.SetSize(elements);
  scratch = scratch[bytes];
  return tensor;
}

// Between two steps of which the second reads what the first wrote.
inline void then() { barrier(Pipe::kV); }

}  // namespace npulens::highlevel
