// Checking the accesses of threads as they happen. What is found goes into the table `thread_faults`.
#pragma once

#include "npulens/threads.h"

namespace npulens::simt::watch {

// True from the first block of a recorded launch, until it has made NPULENS_MAX_WATCHED_ACCESSES.
extern bool is_on;

void block_begins(bool is_kernel);
void declare_shared(const void* variable, size_t bytes);
void note_dropped_poll();

// ---- Only while `is_on` ----

struct PlainAccess {
  uint64_t address;
  uint32_t bytes, alignment_bytes;
  bool writes;
  bool is_fresh;  // Volatile, or past the data cache: it may be a signal between threads.
  uint32_t stack;
};

// Before the running thread makes it.
void access(const PlainAccess& access);
void atomic(uint64_t address, uint32_t bytes, Atomic operation, bool result_used);
// The running thread has made its last access by now.
void settle();

void fence();
void lanes_meet(uint32_t warp);
void barrier_opens(uint32_t first, uint32_t count);

}  // namespace npulens::simt::watch
