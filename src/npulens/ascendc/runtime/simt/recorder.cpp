// One SIMT_VF instruction for each block of threads.
#include "npulens/generated_threads.h"
#include "npulens/side_tables.h"
#include "observer.h"

namespace npulens::simt::observer {

void block_begins(const BlockFacts& block) {
  Instruction call = instruction(Opcode::kSimtVf, Pipe::kV);
  call.count = block.thread_count;
  ThreadBlockRow row{};
  row.thread_count = block.thread_count;
  call.m = side_table<ThreadBlockRow>("thread_blocks").add(row);
  issue(call);
}

void threads_resume() {}
void threads_pause() {}
void scalar_unit_goes_on() {}
void block_ends() {}
void thread_runs(uint32_t) {}
void thread_ends() {}
void barrier(uint32_t) {}
void fence(bool) {}
void warp_operation(WarpOp, uint32_t) {}
void atomic(const void*, uint32_t, DType, Atomic, bool) {}
void hinted_access(const void*, uint32_t, Access, Caching) {}
void invalidate(const void*) {}
void idle() {}
void polled_in_vain() {}

}  // namespace npulens::simt::observer
