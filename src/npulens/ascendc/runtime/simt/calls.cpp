// From a core to its threads: starting them, their shared memory, and who runs while they wait.
//
// A call returns when its threads have ended. If they only poll, the other cores run. If that changes nothing
// either, they may be waiting for their own scalar unit, which on a board does not wait for the call. Then
// the block is *detached*: the call returns, and the threads go on at each turn of the scalar unit's open
// loops.
#include <cinttypes>
#include <optional>
#include <utility>

#include "block.h"
#include "core/core.h"
#include "hooks.h"
#include "npulens/queues.h"
#include "npulens/side_tables.h"
#include "watch.h"

namespace npulens::simt {

Geometry geometry;
uint32_t detached_blocks;

namespace {

// Left free after each of a SIMT kernel's first variables, so that an overrun shows. It shifts no bank.
constexpr uint32_t kGapBytes = 512, kMostGaps = 32;
// In rounds of all the cores that changed nothing. A preempted thread is more likely at work than waiting.
constexpr uint32_t kRoundsToDetach = 2, kPreemptedRoundsToDetach = 64, kRoundsToDropPolls = 4,
                   kRoundsToImpatience = 16;
// A loop may be counting its turns towards a time-out, so it is given many before it is called a deadlock.
constexpr uint64_t kPollsToGiveUp = 10'000'000, kPollsPerRound = 32;
constexpr uint32_t kBusyTurnsPerRound = 8;

uint64_t preemptions;
std::optional<uint32_t>* wanted_bound;

// Counts for how long a figure has stayed the same.
class Standstill {
 public:
  uint64_t note(uint64_t figure, uint64_t step = 1) {
    return length_ = std::exchange(figure_, figure) == figure ? length_ + step : 0;
  }
  uint64_t length() const { return length_; }

 private:
  uint64_t figure_ = 0, length_ = 0;
};

Standstill vain_polls;

uint64_t changes() { return progress + current_launch->instruction_count; }

struct PlainPolls {
  bool dropped = false;
};

struct CoreThreads {
  std::optional<Block> block;
  bool detached = false;
  size_t issued = 0, busy_turns = 0;  // Of the scalar unit, while detached.
  Standstill unchanged_rounds, idle_rounds;

  std::vector<std::pair<const void*, void*>> variables;  // By site.
  uint32_t static_bytes = 0;
  uint32_t gap_bytes = 0;
  void* dynamic = nullptr;

  ~CoreThreads() { detached_blocks -= detached; }
};

CoreThreads* running_core;  // Of the running thread.

// A TPipe's buffers are the dynamic UB, whether or not the launch says how much there is.
uint64_t shared_bytes(const CoreThreads& core) {
  return std::max<uint64_t>(core.static_bytes + geometry.dynamic_ub_bytes,
                            pipe_arena(Memory::kUb).next - core.gap_bytes);
}

void require_data_cache(const CoreThreads& core) {
  const uint64_t most = chip().capacity_bytes(Memory::kUb) - kLeastDataCacheBytes;
  if (shared_bytes(core) > most)
    fault("capacity",
          "The block has %u bytes of static UB and %" PRIu64
          " of dynamic UB, but with threads %s allows %" PRIu64 " (%" PRIu64
          " KiB) in all: the rest is their data cache. Use smaller tiles.",
          core.static_bytes, shared_bytes(core) - core.static_bytes, chip().name, most, most >> 10);
}

void* place(CoreThreads& core, size_t bytes, const void* site) {
  void* const variable = place_array(Memory::kUb, bytes, site);
  if (!Block::thread || !Block::running->facts().is_kernel) return variable;
  watch::declare_shared(variable, bytes);
  if (core.gap_bytes < kMostGaps * kGapBytes) {
    take(pipe_arena(Memory::kUb), Memory::kUb, kGapBytes, "This variable");
    core.gap_bytes += kGapBytes;
  }
  return variable;
}

uint32_t bound_of(Body body) {
  std::optional<uint32_t> bound;
  wanted_bound = &bound;
  body.enter(const_cast<void*>(body.closure));
  wanted_bound = nullptr;
  if (!bound) fault("bad-argument", "A function that is called with a dim3 of threads must be __simt_vf__.");
  return *bound;
}

void require_shape(dim3 shape, uint32_t bound) {
  const uint64_t count = volume_of(shape);
  if (!bound || bound > kMostThreads)
    fault("bad-argument", "__launch_bounds__ is %u, but must be from 1 to %u.", bound, kMostThreads);
  if (!count || std::max<uint64_t>({count, shape.x, shape.y, shape.z}) > kMostThreads)
    fault("bad-argument", "A block has %u x %u x %u threads, but must have from 1 to %u.", shape.x, shape.y,
          shape.z, kMostThreads);
  if (count > bound)
    fault("bad-argument",
          "A block has %" PRIu64
          " threads, but the function's bound is %u. Start fewer, or declare it with "
          "__launch_bounds__(%" PRIu64 ").",
          count, bound, count);
}

// True if the block has ended. If it has not, the other cores have had their turn.
bool advance(CoreThreads& core) {
  running_core = &core;
  core.block->run(core.idle_rounds.length() >= kRoundsToImpatience);
  if (core.block->has_ended()) {
    detached_blocks -= std::exchange(core.detached, false);
    core.block.reset();
    observer::block_ends();
    return true;
  }
  block_until("its threads", [asked = false]() mutable { return std::exchange(asked, true); });
  core.unchanged_rounds.note(changes());
  core.idle_rounds.note(changes() + preemptions);
  vain_polls.note(changes() + preemptions, kPollsPerRound);
  return false;
}

CoreThreads& begin(bool is_kernel, dim3 shape, Body body, dim3 index, dim3 grid) {
  if (Block::thread) fault("bad-argument", "A thread cannot start threads. Call a __simt_callee__ function.");
  finish_detached();
  CoreThreads& core = core_state<CoreThreads>();
  const uint32_t bound = bound_of(body);
  require_shape(shape, bound);
  require_data_cache(core);
  const BlockFacts facts{is_kernel, shape, uint32_t(volume_of(shape)), bound};
  observer::block_begins(facts);
  watch::block_begins(is_kernel);
  core.block.emplace(facts, body, index, grid);
  core.unchanged_rounds = core.idle_rounds = {};
  return core;
}

}  // namespace

bool declare_bound(uint32_t threads) { return wanted_bound && (*wanted_bound = threads, true); }

void run_block(Body body) {
  const dim3 grid = geometry.grid;
  const uint32_t number = running.block;
  const dim3 index{number % grid.x, number / grid.x % grid.y, number / grid.x / grid.y};
  CoreThreads& core = begin(true, geometry.block, body, index, grid);
  while (!advance(core)) continue;
}

void call_function(dim3 shape, Body body) {
  this_core();
  if (!has_vector_unit()) {
    if (running.kernel_kind == KernelKind::kMix) return;
    fault("wrong-core", "Threads need a vector core, but the kernel runs on cube cores only.");
  }
  if (!Block::thread && !reach_pipe(Pipe::kV)) return;
  const uint32_t each = running.vectors_per_block;
  CoreThreads& core =
      begin(false, shape, body, {running.block * each + running.sub_block, 0, 0}, running.block_dim * each);
  while (!advance(core)) {
    const uint32_t patience =
        core.block->has_preempted_threads() ? kPreemptedRoundsToDetach : kRoundsToDetach;
    if (core.unchanged_rounds.length() < patience && !detached_blocks) continue;
    observer::scalar_unit_goes_on();
    core.detached = true;
    ++detached_blocks;
    return;
  }
}

void run_detached() {
  if (Block::thread) return;
  CoreThreads& core = core_state<CoreThreads>();
  if (!core.detached) return;
  // While the scalar unit has work, its threads would mostly poll.
  const size_t issued = current_core->instructions.size();
  if (std::exchange(core.issued, issued) != issued && ++core.busy_turns % kBusyTurnsPerRound) return;
  advance(core);
}

void finish_detached() {
  for (CoreThreads& core = core_state<CoreThreads>(); core.detached && !Block::thread;) advance(core);
}

bool preempt_thread() {
  if (!Block::thread) {
    if (detached_blocks) run_detached();
    return false;
  }
  ++preemptions;
  Block::running->wait(&Warp::preempted);
  return true;
}

bool drops_plain_poll() {
  if (!Block::thread) return false;
  bool& dropped = launch_state<PlainPolls>().dropped;
  if (!dropped && running_core->idle_rounds.length() >= kRoundsToDropPolls) {
    dropped = true;
    watch::note_dropped_poll();
  }
  return dropped;
}

void next_poll() {
  if (!Block::thread) return;
  Thread& self = *Block::thread;
  next_turn();
  if (self.path.innermost() >> 32 > 1 && self.progress_seen == progress) {
    if (vain_polls.note(changes() + preemptions) > kPollsToGiveUp)
      fault("deadlock",
            "%s polls here for ever: every other thread and core has ended or is waiting too. Only %" PRIu64
            " blocks run at once, and the lanes of a warp run in lockstep.",
            thread_name(), chip().vector_cores);
    observer::polled_in_vain();
    self.polling_depth = self.path.depth;
    Block::running->wait(&Warp::polling);
  }
  self.progress_seen = progress;
}

// ---- Shared memory ----

uint32_t shared_bytes() { return shared_bytes(core_state<CoreThreads>()); }

void* place_shared(size_t bytes, size_t alignment, const void* site) {
  CoreThreads& core = Block::thread ? *running_core : core_state<CoreThreads>();
  for (const auto& [known, variable] : core.variables)
    if (known == site) return variable;
  Arena& arena = pipe_arena(Memory::kUb);
  // A board puts all variables first. Here the scalar unit may be using the dynamic part already.
  if (Block::thread && !Block::running->facts().is_kernel && !core.dynamic)
    arena.next = std::max<uint64_t>(arena.next, core.static_bytes + geometry.dynamic_ub_bytes);
  core.static_bytes += round_up(bytes, kBlockBytes);
  if (Block::thread) require_data_cache(core);
  arena.next = std::min<uint64_t>(round_up(arena.next, std::max<size_t>(alignment, kBlockBytes)), arena.end);
  void* const variable = core.variables.emplace_back(site, place(core, bytes, site)).second;
  if (Block::thread) require_data_cache(core);  // Now on top of a TPipe's buffers.
  return variable;
}

void* dynamic_shared() {
  CoreThreads& core = Block::thread ? *running_core : core_state<CoreThreads>();
  if (!core.dynamic) core.dynamic = place(core, geometry.dynamic_ub_bytes, &geometry);
  return core.dynamic;
}

}  // namespace npulens::simt
