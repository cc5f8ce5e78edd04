// Requests from a block's vector cores to its cube core.
#pragma once

#include <functional>

#include "npulens/machine.h"

namespace npulens::matmul {

enum class Turn {
  kAny,
  kKeepsCube,  // It leaves a tile in L0C, so the cube core serves nobody else until the next request.
  kPaired,     // Both vector cores make it, and it waits for both.
};

// Has the cube core do `work` once this core's stores so far have landed, as the caller's own line.
void post(std::function<void()> work, Turn turn = Turn::kAny);

// L1 of this vector core's own for object number `object`; the other vector core gets as much. Empty if that
// would leave less than `bytes_to_leave`.
Place borrow_l1(uint32_t object, uint64_t bytes, uint64_t bytes_to_leave);

// On the cube core: an instruction that finishes when all results so far have landed.
Link mark_results();

}  // namespace npulens::matmul
