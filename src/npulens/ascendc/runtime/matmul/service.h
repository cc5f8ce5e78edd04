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

// On the cube core: an instruction that finishes when all results so far have landed.
Link mark_results();

}  // namespace npulens::matmul
