// The state of a launch and of its cores, private to the runtime's core.
#pragma once

#include <ucontext.h>

#include <array>
#include <chrono>
#include <deque>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "npulens/machine.h"
#include "ranges.h"

namespace npulens {

constexpr int kPipeCount = int(Pipe::kAll), kCrossCoreEvents = 16;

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

// A loop that may be waiting on flags in GM.
struct Poll {
  bool looping = false, blocked = false, fresh = false;
  std::vector<Range> flags, last_flags;  // Read in this turn, and in the one before.
  uint32_t repeats = 0;
  size_t turn_start = 0, first_turn_start = 0;  // In the core's instructions.
};

struct GmWrite {
  Range range;
  Link writer;
};

// What a core needs only while it runs.
struct Fiber {
  ucontext_t context;
  Range stack;
  std::vector<ScalarSite> sites;
  Unordered before_scalar[kPipeCount], after_scalar[kPipeCount], vector;
  Poll poll;
  RangeSet skipped;
  std::vector<std::shared_ptr<void>> state;
  std::deque<CrossCoreScope> signals[kCrossCoreEvents];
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
  std::unordered_map<uint64_t, std::vector<GmWrite>> small_writes;  // By cache line.
  std::map<const void*, std::vector<Link>> flag_writes;             // Of the flags in GM that the API polls.
  std::vector<WrittenRow> written_before;
  std::map<std::string, std::vector<uint8_t>> side_tables;
  std::map<const void*, std::shared_ptr<void>> state;
  // Sets that still wait for those of other cores, by scope, event, kind and block; counted by core.
  std::map<std::tuple<CrossCoreScope, uint32_t, CoreKind, uint32_t>, std::map<int32_t, uint32_t>> gathering;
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

// memory.cpp
void prepare_on_chip_memory(const Core& core);
// The stretch around `range` that the same access would not leave. A fault if `range` itself does.
Range permitted_range(Memory memory, Range range, Access access);
// The vector core whose UB a cube core's operand is in, or else the running core.
Core& owner_of(Memory memory, uint64_t address);
// What lies past the capacity: the end of UB that dav-3510 keeps for spills and the API, which a kernel that
// needs neither can fill.
uint64_t reserved_bytes(Memory memory);
std::vector<AllocationRow> live_allocations();
extern RangeSet written_gm, skipped_gm;

// issue.cpp
// Adds the instruction to the running core's record, and does nothing else.
void append(Instruction instruction, const Operand* operands, size_t count, uint32_t stack);
bool is_foreign(Pipe pipe);
bool is_foreign(Memory memory);
std::vector<uint64_t> return_addresses(const void* frame);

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
void note_small_write(const GmWrite& write);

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
