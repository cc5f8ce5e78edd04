// Running a kernel. Each core is a fiber that runs until it ends or must wait for another, always in the same
// order, so every run is alike. No more blocks are under way than the chip has cores for.
#include <sys/mman.h>

#include <cinttypes>
#include <cstdio>
#include <utility>

#include "core.h"
#include "failure.h"
#include "sanitizer.h"
#include "simt/hooks.h"

namespace npulens {

Identity running;
Launch* current_launch;
Core* current_core;
uint8_t* system_workspace;

constexpr int64_t kTurnsPerPause = 1 << 16;
int64_t turns_until_pause = kTurnsPerPause;

namespace {

constexpr size_t kStackBytes = 1 << 20, kGuardBytes = 64 << 10;
constexpr uint32_t kMostBlocks = 65535;
const uint64_t turn_limit = setting("NPULENS_MAX_LOOP_TURNS", 2'000'000'000);

ucontext_t dispatcher;
KernelEntry entries[2];
void* kernel_arguments;
uint64_t launch_turns;
std::optional<Failure> failure;

Range stack_for(const Core& core) {
  static std::map<std::pair<uint32_t, uint32_t>, Range> stacks;
  Range& stack = stacks[{core.slot, core.index % current_launch->cores_per_block}];
  if (!stack.size()) {
    void* const base = mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (base == MAP_FAILED) fault("limit", "There is no memory left for a core's stack.");
    mprotect(base, kGuardBytes, PROT_NONE);
    stack = {uint64_t(base) + kGuardBytes, uint64_t(base) + kStackBytes};
  }
  return stack;
}

void run_core() {
  entries[int(running.kind)](kernel_arguments);
  if (simt::detached_blocks) simt::finish_detached();
  finish_open_waits(Pipe::kAll);
  close_scalar_run();
  current_core->instructions.shrink_to_fit();
  current_core->operands.shrink_to_fit();
  current_core = nullptr;
}

void start(Core& core, uint32_t slot) {
  core.slot = slot;
  core.fiber = std::make_unique<Fiber>();
  core.fiber->stack = stack_for(core);
  sanitizer::forget_frames(core.fiber->stack);
  ucontext_t& context = core.fiber->context;
  getcontext(&context);
  context.uc_stack = {(void*)core.fiber->stack.begin, 0, core.fiber->stack.size()};
  context.uc_link = &dispatcher;
  makecontext(&context, run_core, 0);
  prepare_on_chip_memory(core);
}

void resume(Core& core) {
  const LaunchConfig& config = current_launch->config;
  const uint32_t vectors = config.kind == KernelKind::kMix ? config.vectors_per_block : 1;
  running = {true, core.row.kind, config.kind, core.row.block, config.block_dim, core.row.sub_block, vectors};
  current_core = &core;
  turns_until_pause = kTurnsPerPause;
  const Range host_stack = sanitizer::moves_to(core.fiber->stack);
  swapcontext(&dispatcher, &core.fiber->context);
  sanitizer::moves_to(host_stack);
  core.row.loop_turns += kTurnsPerPause - turns_until_pause;
  launch_turns += kTurnsPerPause - turns_until_pause;
  if (!current_core) core.fiber.reset();
  current_core = nullptr;
  running = {};
}

// The blocks under way, by slot.
class Dispatcher {
 public:
  explicit Dispatcher(Launch& launch) : launch_(launch), blocks_(launch.slot_count, kNone) {}

  void run() {
    for (bool alive = true; alive && !failure;) {
      bool moved = false;
      for (uint32_t slot = 0; slot < blocks_.size() && !failure; ++slot) moved |= advance(slot);
      alive = std::any_of(blocks_.begin(), blocks_.end(), [](int32_t block) { return block != kNone; });
      if (alive && !moved) break_standstill();
    }
  }

 private:
  // Runs the slot's cores once each, and goes on to further blocks while they end.
  bool advance(uint32_t slot) {
    for (bool moved = false;; blocks_[slot] = kNone) {
      if (blocks_[slot] == kNone) {
        if (next_block_ == launch_.config.block_dim) return moved;
        blocks_[slot] = next_block_++;
        for (uint32_t i = 0; i < launch_.cores_per_block; ++i)
          start(launch_.cores_of(blocks_[slot])[i], slot);
      }
      bool alive = false;
      for (uint32_t i = 0; i < launch_.cores_per_block; ++i) {
        Core& core = launch_.cores_of(blocks_[slot])[i];
        if (core.fiber && (!core.fiber->ready || core.fiber->ready(core.fiber->ready_context))) {
          resume(core);
          if (failure) return true;
          moved = true;
        }
        alive |= bool(core.fiber);
      }
      if (alive) return moved;
    }
  }

  // The least patient core goes on. If all would wait for ever, the first reports the deadlock.
  void break_standstill() {
    Core* first = nullptr;
    for (Core& core : launch_.cores)
      if (core.fiber && (!first || core.fiber->patience < first->fiber->patience)) first = &core;
    if (first->fiber->patience == Patience::kEndless) return resume(*first);
    first->fiber->patience = Patience::kSpent;
  }

  Launch& launch_;
  std::vector<int32_t> blocks_;
  uint32_t next_block_ = 0;
};

void add_cores(Launch& launch) {
  const LaunchConfig& config = launch.config;
  const uint32_t cubes = config.kind != KernelKind::kVector;
  const uint32_t vectors = config.kind == KernelKind::kMix ? config.vectors_per_block : !cubes;
  launch.cores_per_block = cubes + vectors;
  launch.slot_count = cubes ? chip().cube_cores : chip().vector_cores;
  launch.cores.resize(config.block_dim * launch.cores_per_block);
  for (uint32_t index = 0; index < launch.cores.size(); ++index) {
    const uint32_t place = index % launch.cores_per_block;
    Core& core = launch.cores[index];
    core.index = index;
    core.row.block = index / launch.cores_per_block;
    core.row.kind = place < cubes ? CoreKind::kCube : CoreKind::kVector;
    core.row.sub_block = place < cubes ? 0 : place - cubes;
  }
}

}  // namespace

void launch(const LaunchConfig& config, KernelEntry cube_entry, KernelEntry vector_entry, void* arguments) {
  if (in_kernel()) unsupported("launching a kernel from a kernel");
  if (!config.block_dim || config.block_dim > kMostBlocks)
    fault("bad-argument", "%s is launched on %u blocks, but the count must be from 1 to %u.", config.name,
          config.block_dim, kMostBlocks);
  catch_crashes();
  Launch launch{};
  launch.config = config;
  launch.recorded = is_recording(config);
  for (const auto [begin, end] : written_gm.ends_by_begin())
    launch.written_before.push_back({begin, end - begin});
  add_cores(launch);
  entries[int(CoreKind::kCube)] = cube_entry;
  entries[int(CoreKind::kVector)] = vector_entry;
  kernel_arguments = arguments;
  launch_turns = 0;
  failure.reset();

  current_launch = &launch;
  Dispatcher(launch).run();
  current_launch = nullptr;

  std::fflush(stdout);
  system_workspace = nullptr;
  if (launch.last_stored.size()) written_gm.add(launch.last_stored);
  for (const auto [begin, end] : launch.stored.ends_by_begin()) written_gm.add({begin, end});
  if (launch.recorded && !failure) write_recording(launch, true);
  launch.cores.clear();  // The state of one that was cut short still points into the launch's.
}

void abandon_launch() {
  failure = {running.kind};
  setcontext(&dispatcher);
  __builtin_unreachable();
}

std::optional<Failure> take_failure() { return std::exchange(failure, std::nullopt); }

static void yield() { swapcontext(&this_core().fiber->context, &dispatcher); }

void fault_in_deadlock(const char* what) {
  fault("deadlock", "Block %u's %s core waits here for %s, but every other core has ended or is waiting too.",
        running.block, word_for(running.kind), what);
}

void block_until(const char* what, bool (*ready)(void*), void* context) {
  Fiber& fiber = *this_core().fiber;
  if (ready(context)) return;
  close_scalar_run();
  fiber.ready = ready;
  fiber.ready_context = context;
  yield();
  fiber.ready = nullptr;
  if (!ready(context)) fault_in_deadlock(what);
}

void pause_loop() {
  if (simt::preempt_thread()) return;
  if (!current_core) {
    turns_until_pause = kTurnsPerPause;
  } else if (launch_turns > turn_limit) {
    fault("endless-loop",
          "The kernel's loops have turned more than %" PRIu64
          " times. If this one does end, raise NPULENS_MAX_LOOP_TURNS.",
          turn_limit);
  } else {
    close_scalar_run();
    yield();
  }
}

}  // namespace npulens
