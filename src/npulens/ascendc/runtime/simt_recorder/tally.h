// What is known of one site while a block runs.
#pragma once

#include <vector>

#include "npulens/probes.h"
#include "regions.h"

namespace npulens::probe {

// A site that touches several allocations, or types, has a tally for each.
struct Tally {
  Site* site;
  ThreadSiteRow* row;
  uint32_t row_number;
  Range window;  // Where its accesses may go.
  Regions regions;
  uint64_t count = 0, vain = 0;           // Its passes, and those of them made while polling.
  int64_t granted = 0;                    // The site's quota, when `count` was last brought up to date.
  uint64_t run_start = 0, run_first = 0;  // The open run of evenly spaced accesses: its address and `count`.
  uint32_t number = 0;                    // Among those of its block.
  std::vector<uint32_t> sampled;          // By thread: how many of its passes are in the sample.
  bool is_muted = false;
};

struct Event {
  const Tally* tally;
  uint64_t address;
};
using Trace = std::vector<Event>;

// Runs the threads' traces as warps, and adds what that takes to the rows of their sites.
void replay(const std::vector<Trace>& traces, size_t tally_count, uint64_t dcache_bytes);

}  // namespace npulens::probe
