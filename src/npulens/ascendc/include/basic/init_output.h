// InitOutput: one value throughout a range of GM.
#pragma once

#include <algorithm>

#include "basic/data_copy.h"
#include "basic/pipe.h"
#include "basic/vector_move.h"

namespace AscendC {

template <class T>
void InitOutput(const GlobalTensor<T>& output, uint32_t count, T value = 0) {
  if (!npulens::has_vector_unit() || !count) return;
  LocalTensor<T> filled;
  PopStackBuffer<T, TPosition::VECCALC>(filled);
  const uint32_t room = filled.GetSize(), most = MAX_REPEAT_TIMES * ONE_REPEAT_BYTE_SIZE / sizeof(T);
  if (!room) npulens::fault("capacity", "InitOutput needs some free UB, but the kernel's buffers fill it.");
  const uint32_t step = std::min({count, room, most});
  Duplicate(filled, value, step);
  npulens::order(npulens::Pipe::kV, npulens::Pipe::kMte3);
  for (uint64_t done = 0; done < count; done += step)
    DataCopyPad(output[done], filled,
                DataCopyExtParams(1, std::min<uint64_t>(step, count - done) * sizeof(T), 0, 0, 0));
  npulens::barrier(npulens::Pipe::kAll);
}

}  // namespace AscendC
