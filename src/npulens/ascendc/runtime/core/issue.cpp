// Recording an instruction: whether this core runs it, its call stack and its operands.
#include <cinttypes>

#include "core.h"
#include "npulens/queues.h"
#include "simt/hooks.h"

namespace npulens {

namespace {

constexpr size_t kDeepestStack = 64;
constexpr uint64_t kInstructionsPerClockRead = 1024;
const uint64_t instruction_limit = setting("NPULENS_MAX_INSTRUCTIONS", 32'000'000);
uint64_t operand_total;  // Of the running launch. An operand takes as much memory as an instruction.

template <class Visit>
inline void walk_frames(const void* frame, Visit visit) {
  const Range stack = this_core().fiber->stack;
  auto* record = static_cast<const uint64_t*>(frame);
  for (size_t depth = 0; depth < kDeepestStack; ++depth) {
    if (!stack.holds({uint64_t(record), uint64_t(record + 2)}) || uint64_t(record) % 8) return;
    visit(record[1]);
    if (record[0] <= uint64_t(record)) return;
    record = reinterpret_cast<const uint64_t*>(record[0]);
  }
}

std::vector<uint64_t> return_addresses(const void* frame) {
  std::vector<uint64_t> addresses;
  walk_frames(frame, [&](uint64_t address) { addresses.push_back(address); });
  return addresses;
}

uint32_t last_byte_of(const MaskRow& mask) {
  for (int word = 3; word >= 0; --word)
    if (mask.words[word]) return word * 64 + 63 - __builtin_clzll(mask.words[word]);
  return 0;
}

// Only these may be taken back with the turns of a waiting loop.
bool may_poll(const Instruction& instruction, size_t operand_count) {
  if (operand_count) return instruction.pipe == Pipe::kMte2 || instruction.pipe == Pipe::kS;
  return instruction.opcode != Opcode::kSetCrossCore && instruction.opcode != Opcode::kWaitCrossCore &&
         instruction.opcode != Opcode::kLibraryCall;
}

// The other side's code runs on both kinds of core in a mix kernel, and the device skips it.
bool is_skipped(const Instruction& instruction, const Operand* operands, size_t count) {
  bool foreign = false, own = false;
  for (size_t i = 0; i < count; ++i)
    if (operands[i].memory != Memory::kGm) (is_foreign(operands[i].memory) ? foreign : own) = true;
  // A copy from UB to L1 is the vector core's alone.
  own &= instruction.pipe != Pipe::kMte3 || running.kind != CoreKind::kCube;
  if (!is_foreign(instruction.pipe) && (own || !foreign)) return false;
  if (running.kernel_kind != KernelKind::kMix && count)
    fault("wrong-core",
          "This call needs a %s core, but the kernel runs on %s cores only. Declare it __mix__(1, 2).",
          word_for(other_than(running.kind)), word_for(running.kind));
  return true;
}

// By the instruction that is about to be recorded.
void note_shared_write(const Operand& operand) {
  const Range extent = extent_of(operand);
  note_small_write({extent, {current_core->index, uint32_t(current_core->instructions.size())}});
  if (operand.memory != Memory::kGm) return;
  Launch& launch = *current_launch;
  if (launch.last_stored.size()) launch.stored.add(launch.last_stored);
  launch.last_stored = extent;
}

}  // namespace

bool is_foreign(Pipe pipe) {
  if (is_coupled()) return pipe == Pipe::kFix;
  return running.kind == CoreKind::kCube ? pipe == Pipe::kV
                                         : pipe == Pipe::kM || pipe == Pipe::kMte1 || pipe == Pipe::kFix;
}

bool is_foreign(Memory memory) {
  return !is_coupled() && !is_shared(memory) && (memory == Memory::kUb) == (running.kind == CoreKind::kCube);
}

Range extent_of(const Operand& operand) {
  if (!operand.size_bytes) return {operand.address, operand.address};
  const int64_t burst_bytes = operand.burst_bytes, repeat_bytes = burst_bytes * operand.burst_count;
  int64_t low = 0, high = 0;
  // Widens the extent to the first `bytes` of each repeat from `first` to `last`.
  const auto cover = [&](int64_t first, int64_t last, int64_t bytes) {
    const int64_t burst = bytes == repeat_bytes ? operand.burst_count - 1 : (bytes - 1) / burst_bytes;
    const int64_t offset = burst * operand.burst_stride;
    int64_t end = offset + bytes - burst * burst_bytes;
    if (burst) end = std::max({end, burst_bytes, offset - operand.burst_stride + burst_bytes});
    for (const int64_t repeat : {first, last}) {
      low = std::min(low, repeat * operand.repeat_stride + std::min<int64_t>(offset, 0));
      high = std::max(high, repeat * operand.repeat_stride + end);
    }
  };
  if (operand.mask != kNone) {
    const int64_t bytes = last_byte_of(current_launch->masks[operand.mask]) + 1;
    cover(0, operand.repeat_count - 1, std::min(bytes, repeat_bytes));
  } else if (operand.size_bytes == uint32_t(repeat_bytes * operand.repeat_count)) {
    cover(0, operand.repeat_count - 1, repeat_bytes);
  } else {
    const int64_t whole = operand.size_bytes / repeat_bytes, rest = operand.size_bytes % repeat_bytes;
    if (whole) cover(0, whole - 1, repeat_bytes);
    if (rest) cover(whole, whole, rest);
  }
  return {operand.address + low, operand.address + high};
}

__attribute__((noinline)) int32_t current_stack() {
  if (const int32_t given = this_core().fiber->attributed_stack; given != kNone) return given;
  Launch& launch = *current_launch;
  if (!launch.recorded) return 0;
  uint64_t hash = 0;
  walk_frames(__builtin_frame_address(0), [&](uint64_t address) {
    hash = (hash ^ address) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 29;
  });
  const auto [row, fresh] = launch.stack_by_hash.try_emplace(hash, launch.stacks.size());
  if (fresh) launch.stacks.push_back(return_addresses(__builtin_frame_address(0)));
  return row->second;
}

void attribute_to(int32_t stack) { this_core().fiber->attributed_stack = stack; }

void append(Instruction instruction, const Operand* operands, size_t count, uint32_t stack) {
  Core& core = *current_core;
  operand_total = (current_launch->instruction_count ? operand_total : 0) + count;
  if (std::max(++current_launch->instruction_count, operand_total) > instruction_limit)
    fault("limit",
          "The launch has issued more than %" PRIu64
          " %s. If this loop does end, raise NPULENS_MAX_INSTRUCTIONS or use a smaller input.",
          instruction_limit, operand_total > instruction_limit ? "operands" : "instructions");
  if (current_launch->instruction_count % kInstructionsPerClockRead == 0) report_progress();
  instruction.stack = stack;
  instruction.first_operand = core.operands.size();
  instruction.operand_count = count;
  for (size_t i = 0; i < count; ++i) {
    Operand& operand = core.operands.emplace_back(operands[i]);
    if (operand.access != Access::kRead && is_shared(operand.memory) && operand.size_bytes)
      note_shared_write(operand);
    if (operand.memory == Memory::kGm) continue;
    if (operand.memory == Memory::kUb && core.row.kind == CoreKind::kCube)
      operand.sub_block = owner_of(operand.memory, operand.address).row.sub_block;
    operand.address = uint32_t(operand.address);
  }
  core.instructions.push_back(instruction);
}

bool issue(const Instruction& instruction, const Operand* operands, size_t count) {
  Fiber& fiber = *this_core().fiber;
  if (is_skipped(instruction, operands, count)) {
    const auto forward = count && operands->memory == Memory::kL1 ? core_state<ServingCube>().issue : nullptr;
    return forward && instruction.pipe == Pipe::kMte2 && forward(instruction, operands, count);
  }
  const bool is_held = !fiber.open_waits.empty() && !follow_open_waits(instruction, count);
  if (simt::detached_blocks && (instruction.pipe == Pipe::kV || instruction.pipe == Pipe::kAll))
    simt::finish_detached();
  const bool scalar = instruction.pipe == Pipe::kS;
  for (const Operand* operand = operands; operand != operands + count && !scalar; ++operand) {
    if (!operand->size_bytes) continue;
    const Range extent = extent_of(*operand);
    permitted_range(operand->memory, extent, operand->access);
    if (operand->memory != Memory::kGm) continue;
    operand->access == Access::kRead ? watch_read(extent, instruction.pipe, instruction.mode)
                                     : stop_watching();
  }
  if (fiber.poll.looping && !may_poll(instruction, count)) stop_watching();
  if (!fiber.sites.empty()) close_scalar_run();
  if (count && !scalar) order_before(instruction.pipe, operands, count);
  append(instruction, operands, count, current_stack());
  return !is_held && (!timing_only || scalar || is_performed(instruction, operands, count));
}

Link last_issued() {
  stop_watching();
  close_scalar_run();
  const Core& core = this_core();
  return core.instructions.empty() ? Link{} : Link{core.index, uint32_t(core.instructions.size() - 1)};
}

}  // namespace npulens
