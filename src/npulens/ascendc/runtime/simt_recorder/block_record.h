// Everything that one block of threads does, on its way to becoming a SIMT_VF instruction.
#pragma once

#include <deque>
#include <map>
#include <tuple>

#include "tally.h"

namespace npulens::probe {

// What the blocks of a launch share.
struct LaunchRecord {
  struct Entry {
    ThreadSiteRow row;
    uint32_t number;
  };
  // By site, operation, memory and size of object.
  std::map<std::tuple<const Site*, ThreadOp, Memory, uint32_t>, Entry> sites;
  TouchedLines lines;
  std::vector<uint32_t> atomics;  // By line, modulo its length.
  uint64_t passes = 0, sampled_passes = 0;
  bool wants_sample = true;  // A site has turned up that no sample had.
};

class BlockRecord {
 public:
  explicit BlockRecord(uint32_t thread_count);

  void step(Site& site, ThreadOp op, uint64_t address);
  void access(Site& site, uint64_t address, Shape shape);
  void switch_to(uint32_t thread);
  // The running thread's loop has turned while it waited for another, which on a board takes no extra time.
  void discount_turn();
  // Lets go of the sites, so that another block can use them.
  void release_sites();

  // Enters the block in the side tables, and gives its footprint.
  std::vector<Operand> finish(ThreadBlockRow& row);

 private:
  Tally& bind(Site& site, ThreadOp op, Memory memory, Shape shape, Range window);
  void release(Site& site);
  int64_t sample(Tally& tally, uint64_t address);
  void count_atomic(ThreadSiteRow& row, uint64_t address);
  static bool loosens(const Tally& tally);
  std::vector<Operand> footprint() const;

  LaunchRecord& launch_;
  const uint32_t thread_count_;
  uint32_t thread_ = 0;
  std::deque<Tally> tallies_;  // In the order in which they were first reached.
  std::map<std::pair<const ThreadSiteRow*, uint64_t>, Tally*> by_row_and_window_;
  std::vector<Trace> traces_;  // By thread. Empty unless the block is in the sample.
  std::vector<Tally*> muted_;  // The running thread has passed them often enough.
  // By thread: what it has passed since its loop last turned in vain.
  std::map<uint32_t, std::vector<Tally*>> polls_;
  std::vector<Tally*>* poll_ = nullptr;
};

}  // namespace npulens::probe
