// The state of a launch and of its cores, private to the runtime's core.
#pragma once

#include <ucontext.h>

#include <array>
#include <chrono>
#include <deque>
#include <memory>
#include <set>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "npulens/machine.h"
#include "ranges.h"

namespace npulens {

constexpr int kPipeCount = int(Pipe::kAll);
// Mapped past the end of each memory and allocation, for accesses that run a little over.
constexpr uint64_t kPaddingBytes = 512;

// Every core can read and write it, so one may poll for what another writes.
constexpr bool is_shared(Memory memory) { return memory == Memory::kGm || memory == Memory::kSsbuf; }
constexpr CoreKind other_than(CoreKind kind) {
  return kind == CoreKind::kCube ? CoreKind::kVector : CoreKind::kCube;
}
constexpr const char* word_for(CoreKind kind) { return kind == CoreKind::kCube ? "cube" : "vector"; }
constexpr const char* verb_for(Access access) { return access == Access::kRead ? "reads" : "writes"; }

// The open run of element accesses from one place in the user's code.
struct ScalarSite {
  const void* caller;
  Range window;  // Known to need no check or synchronisation.
  Range current;
  uint32_t count;
  Access access;
  Mode mode;
  int32_t buffer;
  uint32_t stack;
  std::vector<Range> earlier;
  size_t merged_size = 0;
  // For `tensor(i)`: the last element and what it held.
  Range referred{};
  uint64_t referred_bits = 0;
  bool changed = false;
};

// What a pipe has touched that the vendor's compiler has not yet ordered.
struct Unordered {
  Footprint reads, writes;
};

// A loop that may be waiting on flags in shared memory.
struct Poll {
  bool looping = false, fresh = false;
  std::vector<Range> flags, last_flags;  // Read in this turn, and in the one before.
  uint32_t repeats = 0;
  size_t turn_start = 0, first_turn_start = 0;  // In the core's instructions.
};

struct SharedWrite {
  Range range;
  Link writer;
};

// A wait for another core that has not ended. See open_waits.cpp.
struct OpenWait {
  using Flag = std::tuple<Pipe, Pipe, uint32_t>;
  uint32_t index, signal;  // In the core's instructions, and in its signals.
  uint32_t pipes;          // A bit for each that it holds.
  std::set<Flag> flags{};  // Those that are set behind it.
  bool has_left_out_work = false, is_signalled = false;
};

// When no core can run, the waiting one that comes first in this order gives up.
enum class Patience : uint8_t { kSpent, kOtherPipes, kPolling, kLeavingOut, kLast, kEndless };

// What a core needs only while it runs.
struct Fiber {
  ucontext_t context;
  Range stack;
  std::vector<ScalarSite> sites;
  Unordered before_scalar[kPipeCount], after_scalar[kPipeCount], vector;
  Poll poll;
  RangeSet skipped;
  std::vector<std::shared_ptr<void>> state;
  std::map<uint32_t, std::deque<CrossCoreScope>> signals;  // The sets that have reached it, by flag.
  std::vector<OpenWait> open_waits;
  Patience patience = Patience::kEndless;
  int32_t attributed_stack = kNone;
  bool (*ready)(void*) = nullptr;
  void* ready_context = nullptr;
};

struct Core {
  int32_t index;
  CoreRow row;
  uint32_t slot = 0;  // The physical block that runs it.
  std::vector<Instruction> instructions;
  std::vector<Operand> operands;
  std::vector<std::pair<uint32_t, Link>> links;
  std::unique_ptr<Fiber> fiber;
};

struct Launch {
  LaunchConfig config;
  uint32_t cores_per_block, slot_count;
  bool recorded;
  std::vector<Core> cores;
  uint64_t instruction_count = 0;
  std::chrono::steady_clock::time_point last_report = std::chrono::steady_clock::now();
  std::vector<std::vector<uint64_t>> stacks;
  std::unordered_map<uint64_t, uint32_t> stack_by_hash;
  std::vector<std::string> labels{""};
  std::vector<MaskRow> masks;
  std::map<std::array<uint64_t, 4>, int32_t> mask_rows;
  std::vector<BufferRow> buffers;
  std::map<std::tuple<uint32_t, uint32_t, int32_t, Memory>, int32_t> buffer_rows;
  RangeSet stored;  // The extents of its writes to GM but the last, which is kept apart.
  Range last_stored{};
  std::unordered_map<uint64_t, std::vector<SharedWrite>> small_writes;  // By cache line.
  std::map<const void*, std::vector<Link>> flag_writes;  // Of the flags in GM that the API polls.
  std::vector<WrittenRow> written_before;
  std::map<std::string, std::vector<uint8_t>> side_tables;
  std::map<const void*, std::shared_ptr<void>> state;
  // Sets that still wait for those of other cores, by scope, event, kind and block; counted by core.
  std::map<std::tuple<CrossCoreScope, uint32_t, CoreKind, uint32_t>, std::map<int32_t, uint32_t>> gathering;

  Core* cores_of(uint32_t block) { return &cores[block * cores_per_block]; }
};

extern Launch* current_launch;
extern Core* current_core;
[[noreturn]] void fault_outside_kernel();
inline Core& this_core() {
  if (!current_core) fault_outside_kernel();
  return *current_core;
}

uint64_t setting(const char* variable, uint64_t otherwise);
extern const bool timing_only;

// launch.cpp
[[noreturn]] void fault_in_deadlock(const char* awaited);
// Lets other cores run until `ready()`. False if they all came to a stop first.
template <class Ready>
bool block_while_others_run(Patience patience, Ready ready) {
  Fiber& fiber = *current_core->fiber;
  fiber.patience = patience;
  block_until("", [&] { return fiber.patience == Patience::kSpent || ready(); });
  fiber.patience = Patience::kEndless;
  return ready();
}

// device_memory.cpp
bool map_at(uint64_t address, uint64_t bytes);
Range permitted_in_gm(Range range, Access access);
std::vector<AllocationRow> live_allocations();
extern RangeSet written_gm, skipped_gm;

// on_chip_memory.cpp
void prepare_on_chip_memory(const Core& core);
// The stretch around `range` that the same access would not leave. A fault if `range` itself does.
Range permitted_range(Memory memory, Range range, Access access);
// The vector core whose UB a cube core's operand is in, or else the running core.
Core& owner_of(Memory memory, uint64_t address);
// The capacity, and the end of UB that dav-3510 keeps for spills and the API, which a kernel that needs
// neither can fill.
uint64_t physical_bytes(Memory memory);

// issue.cpp
// Adds the instruction to the running core's record, and does nothing else.
void append(Instruction instruction, const Operand* operands, size_t count, uint32_t stack);
bool is_foreign(Pipe pipe);
bool is_foreign(Memory memory);

// flags.cpp
void require_one_pipe(Pipe pipe);

// open_waits.cpp
// The instruction just issued waits for this of the core's signals.
void open_wait(uint32_t signal);
// Before work on the pipe is computed. False if it is to be left out.
bool reach_pipe(Pipe pipe);
// The same, before any instruction.
bool follow_open_waits(const Instruction& issued, size_t operand_count);
// The scalar unit waits for the pipe, or for kAll.
void finish_open_waits(Pipe pipe);

// skipping.cpp
bool is_performed(const Instruction& instruction, const Operand* operands, size_t count);
RangeSet& skipped_in(Memory memory);

// auto_sync.cpp
void order_before(Pipe pipe, const Operand* operands, size_t count);
void order_before_scalar(Range range, bool writes, Range& window);
void note_scalar_run(Range range, bool writes);
void note_barrier(Pipe pipe);

// scalar_access.cpp
void close_scalar_run();

// polling.cpp
void watch_read(Range range, Pipe pipe, Mode mode);
// The core does something that a waiting loop would not.
void stop_watching();
void note_small_write(const SharedWrite& write);

// recording.cpp
bool is_recording(const LaunchConfig& config);
void write_recording(const Launch& launch, bool complete);
void write_fault(const char* rule, int exit_status, const char* message, const std::vector<uint64_t>& stack);

// progress.cpp
// Says how far the launch has got, unless it has lately.
void report_progress();

// fault.cpp
void catch_crashes();

// division.cpp
// Finishes the integer division by zero at which a signal's `context` stopped. False if it is not at one.
bool step_over_division(void* context);

}  // namespace npulens
