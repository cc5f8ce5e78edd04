// Where the runtime's core hands over to the threads' engine.
#pragma once

#include "npulens/threads.h"

namespace npulens::simt {

// What `<<<>>>` gave the running launch.
struct Geometry {
  dim3 grid, block;
  uint64_t dynamic_ub_bytes = 0;
};
extern Geometry geometry;

// How many cores have a scalar unit that runs beside their threads.
extern uint32_t detached_blocks;
// If this is such a core: gives its threads a turn; runs them to their end.
void run_detached();
void finish_detached();

// The loops have used up `turns_until_pause`. True if they were a thread's, and others have now had a turn.
bool preempt_thread();

// For a fault's message: "Thread (3, 0, 0) of block (1, 0, 0)", or null outside a thread.
const char* thread_name();
bool is_past_stack(const void* address);

}  // namespace npulens::simt
