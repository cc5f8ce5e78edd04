// A block of threads, and the order in which they run.
//
// A thread is a plain call, on the stack that the last one left. Only if it must wait does it keep that
// stack, and the next thread starts on another. So a kernel whose threads never wait uses one stack.
#pragma once

#include <memory>
#include <vector>

#include "observer.h"
#include "stacks.h"

namespace npulens::simt {

// For each call and loop that a thread is inside, outermost first: the turn, and the position within it.
struct Path {
  static constexpr uint32_t kDeepest = 24;
  uint32_t depth;
  uint64_t levels[kDeepest + 1];  // Those that are deeper still share the last.

  uint64_t& innermost() { return levels[std::min(depth, kDeepest)]; }
};

// It lives on its own stack.
struct Thread {
  void* context;
  Range stack;
  dim3 index;
  uint32_t rank;
  WarpOp operation;          // At which it waits for its warp.
  bool discards_result;      // Of its next atomic operation.
  uint32_t polling_depth;    // Of the path, in a loop that has turned in vain; or else 0.
  uint32_t barrier_threads;  // Of the barrier at which it waits.
  uint64_t progress_seen;
  uint64_t offer;
  Path path;

  uint32_t lane() const { return rank % kWarpLanes; }
};

// Each is a set of lanes. A lane that is in none has ended, or is running.
struct Warp {
  uint32_t ready, gathering, at_barrier, polling, preempted;

  // The lanes that met last, and what each offered.
  uint32_t active;
  uint64_t offers[kWarpLanes];
  bool is_reduced;
};

// Counts what may end another's wait: a thread's end, a barrier that opens, an atomic operation that changes
// memory, a wait that is over.
extern uint64_t progress;

class Block {
 public:
  Block(const BlockFacts& facts, Body body, dim3 index, dim3 grid);
  Block(const Block&) = delete;
  ~Block();

  // ---- For the core ----

  bool has_ended() const { return !live_threads_; }
  // Until all have ended, or a round of the warps has changed nothing. If `impatient`, lanes stop waiting for
  // those of their warp that poll.
  void run(bool impatient);
  bool has_preempted_threads() const;

  // ---- For the running thread ----

  static Block* running;
  static Thread* thread;

  const BlockFacts& facts() const { return facts_; }
  Warp& warp() { return warps_[thread->rank / kWarpLanes]; }
  uint64_t& exchange_slot(uint32_t rank);

  // Waits for the lanes that have yet to come this far. Those that are at the same place become `active`.
  Warp& gather(WarpOp operation, uint64_t offer);
  void synchronise(uint32_t first, uint32_t count);
  // Joins one of its warp's sets of lanes, and lets others run. `polling` and `preempted` lanes go on in the
  // next round.
  void wait(uint32_t Warp::* state);

 private:
  [[noreturn]] static void run_threads();
  void count_turns(uint64_t extra);
  void wake_paused();
  void enter(Thread& next);
  void* context_of(int32_t rank);
  int32_t next_rank();
  int32_t next_rank_after_round();
  bool release_earliest(Warp& warp, bool only_convergence);
  [[noreturn]] void report_deadlock(uint32_t first, uint32_t count);

  struct alignas(64) Line {
    char bytes[64];
  };

  const BlockFacts facts_;
  void (*const enter_)(void*);
  std::vector<Line> closure_;
  const dim3 index_, grid_;
  const uint32_t warp_count_;
  const std::unique_ptr<Warp[]> warps_;
  std::vector<Thread*> threads_;  // Null before it has had to wait, and after its end.
  std::vector<uint32_t> arrivals_;
  std::vector<uint64_t> exchange_;
  uint32_t live_threads_, started_threads_ = 0, current_warp_ = 0;
  dim3 next_index_{0, 0, 0};
  Range next_stack_{};
  void* core_context_ = nullptr;
  uint64_t round_progress_ = 0;
  bool impatient_ = false, deadlocked_ = false;
};

// The running thread. A fault, naming `what`, if there is none.
Thread& this_thread(const char* what);

}  // namespace npulens::simt
