#include "block.h"

#include <cinttypes>
#include <cstdio>
#include <cstring>
#include <utility>

#include "core/core.h"
#include "core/sanitizer.h"
#include "hooks.h"
#include "watch.h"

namespace npulens::simt {

// The built-in variables, which kernels know as constants.
dim3 thread_index asm("npulens_thread_index");
dim3 block_index asm("npulens_block_index");
dim3 block_shape asm("npulens_block_shape");
dim3 grid_shape asm("npulens_grid_shape");

uint64_t progress;
Block* Block::running;
Thread* Block::thread;

namespace {

constexpr int64_t kTurnsPerSlice = 1 << 16;
// A wait takes as long as several turns of a loop, so an endless loop of them is stopped as soon.
constexpr uint64_t kTurnsPerWait = 8;
const uint64_t turn_limit = setting("NPULENS_MAX_LOOP_TURNS", 2'000'000'000);
uint64_t turns_since_an_end;

constexpr uint32_t lowest(uint32_t lanes) { return __builtin_ctz(lanes); }
constexpr uint32_t lanes_below(uint32_t count) { return count < kWarpLanes ? (1u << count) - 1 : ~0u; }

// After each switch.
void note_stack(Range stack) {
  current_core->fiber->stack = stack;
  sanitizer::moves_to(stack);
}

// Negative if a warp in lockstep runs `a` before `b`; zero if it runs them together.
int compare(const Thread& a, const Thread& b) {
  const uint32_t shared_depth = std::min({a.path.depth, b.path.depth, Path::kDeepest - 1});
  for (uint32_t level = 0; level <= shared_depth; ++level)
    if (a.path.levels[level] != b.path.levels[level])
      return a.path.levels[level] < b.path.levels[level] ? -1 : 1;
  if (a.path.depth != b.path.depth) return a.path.depth > b.path.depth ? -1 : 1;
  return int(a.operation) - int(b.operation);
}

}  // namespace

Block::Block(const BlockFacts& facts, Body body, dim3 index, dim3 grid)
    : facts_(facts),
      enter_(body.enter),
      closure_(ceil_div(body.bytes, sizeof(Line))),
      index_(index),
      grid_(grid),
      warp_count_(ceil_div(facts.thread_count, kWarpLanes)),
      warps_(std::make_unique<Warp[]>(warp_count_)),
      threads_(warp_count_ * kWarpLanes),
      live_threads_(facts.thread_count) {
  std::memcpy(closure_.data(), body.closure, body.bytes);
  for (uint32_t warp = 0; warp < warp_count_; ++warp)
    warps_[warp].ready = lanes_below(facts.thread_count - warp * kWarpLanes);
}

// Threads are left over only if the launch has failed.
Block::~Block() {
  if (running == this) {
    if (thread) threads_[thread->rank] = thread;
    running = nullptr;
    thread = nullptr;
  }
  if (has_ended()) return;
  for (const Thread* each : threads_)
    if (each) give_back(each->stack);
}

// ---- Choosing the next thread ----

bool Block::release_earliest(Warp& warp, bool only_convergence) {
  Thread* const* const lanes = &threads_[current_warp_ * kWarpLanes];
  const Thread* earliest = nullptr;
  uint32_t group = 0;
  for (uint32_t rest = warp.gathering; rest; rest &= rest - 1) {
    const int order = earliest ? compare(*lanes[lowest(rest)], *earliest) : -1;
    if (order < 0) earliest = lanes[lowest(rest)], group = 0;
    if (order <= 0) group |= 1u << lowest(rest);
  }
  if (only_convergence && earliest->operation != WarpOp::kConverge) return false;
  warp.gathering &= ~group;
  warp.active = warp.ready = group;
  warp.is_reduced = false;
  if (watch::is_on) watch::lanes_meet(current_warp_);
  if (earliest->operation == WarpOp::kConverge) return true;
  for (uint32_t lane = 0; lane < kWarpLanes; ++lane)
    warp.offers[lane] = group >> lane & 1 ? lanes[lane]->offer : 0;
  return true;
}

// kNone if it is the core's turn.
inline int32_t Block::next_rank() {
  for (; current_warp_ < warp_count_; ++current_warp_) {
    Warp& warp = warps_[current_warp_];
    const bool may_release = warp.gathering && !warp.preempted && (!warp.polling || impatient_);
    if (!warp.ready && !(may_release && release_earliest(warp, warp.polling))) continue;
    const uint32_t lane = lowest(warp.ready);
    warp.ready &= warp.ready - 1;
    return current_warp_ * kWarpLanes + lane;
  }
  return next_rank_after_round();
}

int32_t Block::next_rank_after_round() {
  current_warp_ = 0;
  if (has_ended()) return kNone;
  bool any_ready = false, any_paused = false;
  for (Warp* warp = &warps_[0]; warp != &warps_[warp_count_]; ++warp) {
    any_ready |= bool(warp->ready);
    any_paused |= warp->polling || warp->preempted;
  }
  if (!any_ready && !any_paused) {
    deadlocked_ = true;
    return std::find_if(threads_.begin(), threads_.end(), [](Thread* each) { return each; }) -
           threads_.begin();
  }
  if (!any_ready && progress == round_progress_) return kNone;
  round_progress_ = progress;
  impatient_ = false;
  wake_paused();
  return next_rank();
}

void Block::wake_paused() {
  for (Warp* warp = &warps_[0]; warp != &warps_[warp_count_]; ++warp)
    warp->ready |= std::exchange(warp->polling, 0) | std::exchange(warp->preempted, 0);
}

bool Block::has_preempted_threads() const {
  return std::any_of(&warps_[0], &warps_[warp_count_], [](const Warp& warp) { return warp.preempted; });
}

// ---- Running it ----

void Block::run(bool impatient) {
  wake_paused();
  impatient_ = impatient;
  round_progress_ = progress;
  block_index = index_;
  block_shape = facts_.shape;
  grid_shape = grid_;
  const int64_t core_turns = turns_until_pause;
  const Range core_stack = current_core->fiber->stack;
  observer::threads_resume();
  running = this;
  npulens_switch(&core_context_, context_of(next_rank()));
  running = nullptr;
  thread = nullptr;
  note_stack(core_stack);
  turns_until_pause = core_turns;
  observer::threads_pause();
}

inline void* Block::context_of(int32_t rank) {
  if (rank == kNone) return core_context_;
  if (uint32_t(rank) < started_threads_) return threads_[rank]->context;
  next_stack_ = take_stack();
  sanitizer::forget_frames(next_stack_);
  return context_on(next_stack_, run_threads);
}

inline void Block::enter(Thread& next) {
  thread = &next;
  thread_index = next.index;
  turns_until_pause = kTurnsPerSlice;
  observer::thread_runs(next.rank);
}

// Threads start in the order of their ranks.
void Block::run_threads() {
  Block& block = *running;
  Thread self;
  note_stack(self.stack = block.next_stack_);
  for (;;) {
    self.rank = block.started_threads_++;
    self.index = block.next_index_;
    if (dim3& next = block.next_index_; ++next.x == block.facts_.shape.x) {
      next.x = 0;
      if (++next.y == block.facts_.shape.y) next.y = 0, ++next.z;
    }
    self.path.levels[0] = self.path.depth = self.polling_depth = 0;
    self.discards_result = false;
    block.enter(self);
    block.enter_(block.closure_.data());
    if (watch::is_on) watch::settle();
    block.threads_[self.rank] = nullptr;
    --block.live_threads_;
    ++progress;
    turns_since_an_end = 0;
    const int32_t rank = block.next_rank();
    if (rank == int32_t(block.started_threads_)) continue;
    give_back(self.stack);
    npulens_switch(&self.context, block.context_of(rank));
  }
}

inline void Block::count_turns(uint64_t extra) {
  turns_since_an_end += kTurnsPerSlice - turns_until_pause + extra;
  if (turns_since_an_end > turn_limit)
    fault("endless-loop",
          "The threads' loops have turned more than %" PRIu64
          " times, and no thread has ended. If this one does end, raise NPULENS_MAX_LOOP_TURNS.",
          turn_limit);
}

void Block::wait(uint32_t Warp::* state) {
  Thread& self = *thread;
  count_turns(kTurnsPerWait);
  if (watch::is_on) watch::settle();
  threads_[self.rank] = &self;
  warp().*state |= 1u << self.lane();
  if (const int32_t rank = next_rank(); rank != int32_t(self.rank))
    npulens_switch(&self.context, context_of(rank));
  note_stack(self.stack);
  enter(self);
}

// ---- Waiting ----

Warp& Block::gather(WarpOp operation, uint64_t offer) {
  thread->operation = operation;
  thread->offer = offer;
  wait(&Warp::gathering);
  return warp();
}

void Block::synchronise(uint32_t first, uint32_t count) {
  // A tile's size is a power of two, and it starts at a multiple of that, so its middle is its own.
  if (arrivals_.empty()) arrivals_.resize(kMostThreads);
  uint32_t& arrivals = arrivals_[count == facts_.thread_count ? 0 : first + count / 2];
  thread->barrier_threads = count;
  if (++arrivals < count) {
    wait(&Warp::at_barrier);
    if (deadlocked_) report_deadlock(first, count);
    return;
  }
  arrivals = 0;
  if (watch::is_on) watch::barrier_opens(first, count);
  ++progress;
  for (uint32_t rank = first; rank < first + count; rank += kWarpLanes) {
    Warp& each = warps_[rank / kWarpLanes];
    each.ready |= std::exchange(each.at_barrier, 0);
  }
  current_warp_ = first / kWarpLanes;
  wait(&Warp::ready);
}

void Block::report_deadlock(uint32_t first, uint32_t count) {
  uint32_t here = 0, ended = 0;
  for (uint32_t rank = first; rank < std::min(first + count, facts_.thread_count); ++rank)
    threads_[rank] ? here += threads_[rank]->barrier_threads == count : ++ended;
  fault("deadlock",
        "In block (%u, %u, %u), only %u of %u threads reach this barrier: %s. Every thread must reach it, so "
        "take it out of the branch or loop that some skip, and let none return before it.",
        index_.x, index_.y, index_.z, here, count,
        ended ? "others have ended" : "others wait at another barrier, or do not exist");
}

uint64_t& Block::exchange_slot(uint32_t rank) {
  if (exchange_.empty()) exchange_.resize(kMostThreads);
  return exchange_[rank];
}

Thread& this_thread(const char* what) {
  if (!Block::thread) fault("bad-argument", "%s can only be used in a SIMT kernel or function.", what);
  return *Block::thread;
}

const char* thread_name() {
  static char name[96];
  if (!Block::thread) return nullptr;
  std::snprintf(name, sizeof name, "Thread (%u, %u, %u) of block (%u, %u, %u)", thread_index.x,
                thread_index.y, thread_index.z, block_index.x, block_index.y, block_index.z);
  return name;
}

}  // namespace npulens::simt
