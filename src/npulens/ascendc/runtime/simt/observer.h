// What the threads' engine tells the recorder, which makes each block a SIMT_VF instruction. What the threads
// compute and touch it learns from probes, in npulens/probes.h.
//
// Lanes run in order, each until it ends or must wait, and a warp runs until all its lanes have ended, are at
// a barrier, or are polling. Another core's block runs in between only while this one is polling or has run
// for long, so keep a block's state in `core_state`. A launch that fails ends no block.
#pragma once

#include "npulens/threads.h"

namespace npulens::simt {

constexpr uint64_t kMostDataCacheBytes = 128 << 10;

struct BlockFacts {
  bool is_kernel;  // Or else a call from a hybrid kernel's scalar unit.
  dim3 shape;
  uint32_t thread_count, launch_bound;
};

// The running core's UB that is not left for the data cache. It grows as threads reach their declarations.
uint32_t shared_bytes();

namespace observer {

// ---- On the core's own stack, where instructions may be issued ----

void block_begins(const BlockFacts& block);
// Threads are about to run, on this core; and they have stopped, for now or for good.
void threads_resume();
void threads_pause();
// The threads wait for the scalar unit, which now goes on beside them. What it issues before `block_ends`
// comes after the call in program order.
void scalar_unit_goes_on();
void block_ends();

// ---- On the running thread's stack, which `current_stack` walks ----

// It starts, or goes on after a wait.
void thread_runs(uint32_t rank);
// Its loop has turned in vain, waiting for another's write. How often that happens says nothing of a board.
void polled_in_vain();

}  // namespace observer
}  // namespace npulens::simt
